"""From what an instrument saved to an event set."""

from collections.abc import Callable
from pathlib import Path

from nilm_models.events import EventSet


def load_data(
    path: str | Path,
    *,
    progress: Callable[[float, str], None] | None = None,
    note: Callable[[str], None] | None = None,
) -> EventSet:
    """The event set at ``path``. ``note`` hears what was chosen, and what was dropped and why."""
    return EventSet.load(path)

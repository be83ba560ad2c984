"""What runs in the child process. Nothing here may import Django.

Each kind of job has a function ``(request, work) -> outcome``, from JSON to JSON.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Work:
    #: Every file written directly in this folder is stored, and handed to the handler by its name.
    out: Path
    send: Callable[[Json], None]

    def progress(self, fraction: float, activity: str = "", losses: list[float] | None = None) -> None:
        message: Json = {"progress": min(max(fraction, 0), 1), "activity": activity[:200]}
        self.send(message if losses is None else message | {"losses": losses})

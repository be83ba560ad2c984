"""The one error that is meant for users' eyes."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something a user gave cannot be used. The message names the cause and, where it can, the fix.

    Pages, the API and the command show the message as it is. ``field`` is the form field or config key
    at fault, when there is one.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


def first_few(items: Iterable[object], limit: int = 5) -> str:
    """List the first few items for a message: ``'a', 'b' and 7 more``."""
    names = [repr(str(item)[:60]) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest

"""Users' bytes as text."""

import math
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from nilm_models.errors import InputError

#: What Windows, Excel and instruments save in, the least likely to fit by chance first.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_text(content: bytes, field: str | None = None) -> CharsetMatch:
    """``str()`` of the result is the text, and its ``encoding`` reads on in a file that begins so."""
    if not (readings := from_bytes(content, threshold=math.inf, cp_isolation=ENCODINGS)):
        raise InputError("It is not text in a known encoding. Save it as UTF-8.", field)
    # Not the library's best, which on a short sheet takes '€' in UTF-8 for 'â‚¬'.
    return min(readings, key=lambda reading: ENCODINGS.index(reading.encoding))


def first_bytes(path: Path, size: int) -> bytes:
    """Up to ``size`` of them, not ending inside a character."""
    with path.open("rb") as file:
        head = file.read(size)
    return head.rstrip(bytes(range(128, 256))) if len(head) == size else head

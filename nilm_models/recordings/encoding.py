"""The encoding of a text file."""

from pathlib import Path

import charset_normalizer

from nilm_models.errors import InputError


def encoding_of(path: Path, size: int = 4096) -> str:
    """Judged on the first ``size`` bytes, among the encodings that Windows, Excel and instruments save in."""
    with path.open("rb") as file:
        head = file.read(size)
    # The cut must not fall inside a character.
    head = head.rstrip(bytes(range(128, 256))) if len(head) == size else head
    found = charset_normalizer.from_bytes(
        head, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if found is None:
        raise InputError("It is not text in a known encoding. Save it as UTF-8.")
    return "utf_8_sig" if found.encoding == "utf_8" else found.encoding

"""Finding a corpus's files, wherever its archives were unpacked."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from nilm_models.errors import InputError

MAX_METADATA_BYTES = 20 << 20


def matching(files: Iterable[str], pattern: str) -> Iterator[tuple[str, re.Match[str]]]:
    """The paths that end in a folder or file name of that pattern, in any case."""
    compiled = re.compile(f"(?:^|/){pattern}$", re.IGNORECASE)
    return ((name, found) for name in files if (found := compiled.search(name)))


def metadata_text(files: Mapping[str, Path], name: str) -> str:
    if files[name].stat().st_size > MAX_METADATA_BYTES:
        raise InputError(f"{name} is over {MAX_METADATA_BYTES >> 20} MB, which no corpus's metadata is.")
    return files[name].read_text("utf-8-sig", errors="replace")

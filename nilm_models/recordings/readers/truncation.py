"""Whether a file is as long as it says. Its library would read what is there, and say nothing."""

import struct
from pathlib import Path

from nilm_models.errors import InputError

#: Where each kind of WAV states its length, and the bytes that this leaves out.
WAV_LENGTHS = {b"RIFF": ("<4xI", 8), b"RIFX": (">4xI", 8), b"RF64": ("<20xQ", 8), b"riff": ("<16xQ", 0)}
#: Some writers count the header twice, and some add a tag or padding.
SHORT_BYTES, SPARE_BYTES = 44, 4096
TDMS_LEAD_IN = 28
TDMS_BIG_ENDIAN = 64


def check_wav(path: Path) -> None:
    with path.open("rb") as file:
        head, size = file.read(28), path.stat().st_size
    if head[:4] not in WAV_LENGTHS:
        return
    layout, uncounted = WAV_LENGTHS[head[:4]]
    stated = struct.unpack_from(layout, head)[0] + uncounted
    # Writers to a pipe cannot know the length, and state about the greatest that they can.
    unknown = min(abs(stated - 2**31), abs(stated - 2**32)) < 2**16
    if size < stated - SHORT_BYTES and not unknown:
        raise InputError(
            f"It is cut short: it has {size:,} of its {stated:,} bytes. Copy it again or, to keep what is "
            "there, save it anew in an audio editor."
        )
    if size > 1.01 * stated + SPARE_BYTES:
        raise InputError(
            f"Its header covers only {stated:,} of its {size:,} bytes, as when a recorder stops abruptly. "
            "Repair it, for example with `sox --ignore-length`."
        )


def check_tdms(path: Path) -> None:
    """Each segment states its length. A file that is cut just between two cannot be told from a whole one."""
    size, end = path.stat().st_size, 0
    with path.open("rb") as file:
        while end < size:
            file.seek(end)
            lead = file.read(TDMS_LEAD_IN)
            if not b"TDSm".startswith(lead[:4]):
                return
            big_endian = int.from_bytes(lead[4:5]) & TDMS_BIG_ENDIAN
            end += TDMS_LEAD_IN + int.from_bytes(lead[12:20], "big" if big_endian else "little")
    if end > size:
        raise InputError(
            "It is cut short: its last segment is unfinished. Copy it again or, to keep what is there, "
            "rewrite it with npTDMS's `TdmsWriter.defragment`."
        )

"""Opening a file by its kind. Each reader's library is imported only when a file needs it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from nilm_models.cycles import Array
from nilm_models.errors import InputError
from nilm_models.recordings.signal import Signal, side_by_side

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".asc", ".lvm")
READERS = {
    **dict.fromkeys(TEXT_SUFFIXES, ("text", "open_text")),
    **dict.fromkeys((".wav", ".flac", ".w64", ".rf64"), ("audio", "open_audio")),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), ("containers", "open_hdf5")),
    **dict.fromkeys((".npy", ".npz"), ("containers", "open_numpy")),
    ".mat": ("containers", "open_mat"),
    ".parquet": ("containers", "open_parquet"),
    ".tdms": ("containers", "open_tdms"),
}
CHANNEL_IN_NAME = re.compile(r"(?<=ch)[1-8](?=\.\w+$)", re.IGNORECASE)


def open_signal(paths: Path | Sequence[Path]) -> Signal:
    """The channels of a file, or of several that hold one each. The caller closes it.

    A one-channel ``…CH1.csv`` brings the ``…CH2.csv`` beside it along. Errors leave naming the file to the caller.
    """
    if isinstance(paths, Path):
        signal = _open(paths)
        if len(signal.names) > 1 or len(files := channel_files(paths)) == 1:
            return signal
        return side_by_side([signal if f == paths else _open(f) for f in files], [f.stem[-3:] for f in files])
    return side_by_side([_open(path) for path in paths], [path.stem for path in paths])


def channel_files(path: Path) -> list[Path]:
    """This file and those beside it whose names differ only in the number of a channel."""
    names = dict.fromkeys(CHANNEL_IN_NAME.sub(str(number), path.name) for number in range(1, 9))
    return [path.with_name(name) for name in names if path.with_name(name).is_file()]


def _open(path: Path) -> Signal:
    if not path.is_file():
        raise InputError("It is a folder, not a recording." if path.is_dir() else "There is no such file.")
    if path.suffix.lower() not in READERS:
        raise InputError(f"Its kind of file is not read. Save it as one of {', '.join(READERS)}.")
    module, function = READERS[path.suffix.lower()]
    reader = getattr(import_module(f"{__name__}.{module}"), function)
    with _damage(f"It is damaged, or is not a {path.suffix} file"):
        signal: Signal = reader(path)

    def read(start: int, stop: int) -> Array:
        with _damage(f"It is damaged after sample {start:,}"), np.errstate(over="ignore"):
            block = np.asarray(signal.read(start, stop), dtype=np.float32)
        if block.shape != (len(signal.names), stop - start):
            raise InputError(f"It is cut short after sample {start:,} of {signal.samples:,}.")
        return block

    return replace(signal, read=read)


@contextmanager
def _damage(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    # The libraries of these formats raise anything from KeyError to a bare Exception on a damaged file.
    except Exception as error:
        cause = re.sub(r"'/[^']*'", "it", str(error)).partition("\n")[0][:200]
        raise InputError(f"{what} ({cause or type(error).__name__}).") from error

"""WAV and FLAC."""

from pathlib import Path

import numpy as np
import soundfile

from nilm_models.cycles import Array
from nilm_models.recordings.signal import Signal

BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}


def open_audio(path: Path) -> Signal:
    file = soundfile.SoundFile(path)
    bits = BITS.get(file.subtype)
    full_scale = 2.0 ** (bits - 1) if bits else None

    def read(start: int, stop: int) -> Array:
        if file.tell() != start:
            file.seek(start)
        frames = file.read(stop - start, dtype="float32", always_2d=True)
        frames *= full_scale or 1
        return np.asarray(frames.T)

    return Signal(
        format=file.format.lower(),
        names=[f"channel {number}" for number in range(file.channels)],
        units=[""] * file.channels,
        samples=file.frames,
        read=read,
        sample_rate=float(file.samplerate),
        rate_source="The rate is from the file's header.",
        full_scale=full_scale,
        close=file.close,
    )

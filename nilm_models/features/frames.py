"""A cycle as a sequence."""

from typing import Literal

import numpy as np
from pydantic import Field

from nilm_models.cycles import Array, Cycles
from nilm_models.features.base import Featuriser


class CycleFrames(Featuriser):
    """The cycle cut into consecutive pieces.

    A frame holds, for each phase, its samples of voltage and of current, both scaled to the event's peak,
    and the same current compressed by arsinh, which keeps the amplitude.
    """

    kind: Literal["frames"] = "frames"
    frames: int = Field(16, ge=4, le=500, description="Pieces in the cycle.")
    samples: int = Field(3, ge=1, le=32, description="Samples in a piece.")

    def shape(self, phases: int) -> tuple[int, ...]:
        return 3 * phases * self.samples, self.frames

    def __call__(self, cycles: Cycles) -> Array:
        cycle = cycles.aligned(self.frames * self.samples)
        scaled = [x / np.maximum(np.abs(x).max(axis=(1, 2), keepdims=True), 1e-12) for x in (cycle.voltage, cycle.current)]
        signals = np.concatenate([*scaled, np.arcsinh(10 * cycle.current) / 3], axis=1)
        pieces = signals.reshape(len(cycles), -1, self.frames, self.samples).swapaxes(2, 3)
        return pieces.reshape(len(cycles), *self.shape(cycles.phases))

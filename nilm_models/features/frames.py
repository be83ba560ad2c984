"""A cycle as a sequence."""

from typing import Literal

import numpy as np
from pydantic import Field

from nilm_models.cycles import Array, Cycles
from nilm_models.features.base import Featuriser
from nilm_models.features.images import peak


class CycleFrames(Featuriser):
    """The cycle cut into consecutive pieces.

    A frame holds, for each phase, its samples of voltage and of current, both scaled to the event's peak,
    and the same current compressed by arsinh, which keeps the amplitude.
    """

    kind: Literal["frames"] = "frames"
    frames: int = Field(16, ge=4, le=500, description="Pieces in the cycle.")
    samples: int = Field(3, ge=1, le=32, description="Samples in a piece.")
    non_active: bool = Field(
        False,
        description="Whether to add the current that is not in proportion to the voltage (Fryze's non-active "
        "current), magnified. It is all that tells nearly resistive loads apart.",
    )

    def shape(self, phases: int) -> tuple[int, ...]:
        return phases * (3 + self.non_active) * self.samples, self.frames

    def _compute(self, cycles: Cycles) -> Array:
        cycle = cycles.aligned(self.frames * self.samples)
        voltage, current = (x / peak(x) for x in (cycle.voltage, cycle.current))
        signals = [voltage, current, np.arcsinh(10 * cycle.current) / 3]
        if self.non_active:
            power, square = ((voltage * x).sum(axis=2, keepdims=True) for x in (current, voltage))
            signals.append(np.arcsinh(50 * (current - voltage * power / np.maximum(square, 1e-12))) / 2)
        pieces = np.stack(signals, axis=2).reshape(len(cycles), -1, self.frames, self.samples)
        return pieces.swapaxes(2, 3).reshape(len(cycles), *self.shape(cycles.phases))

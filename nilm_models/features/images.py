"""Cycles as pictures: the V-I trajectory and the distance matrix of the current."""

from typing import Literal

import numpy as np
from pydantic import Field

from nilm_models.cycles import Array, Cycles, synthesise
from nilm_models.features.base import Featuriser


def peak(signal: Array) -> Array:
    """Each event's largest magnitude over all its phases, never zero, shaped to divide the signal by."""
    return np.asarray(np.maximum(np.abs(signal).max(axis=(1, 2), keepdims=True), 1e-12))


class VIImage(Featuriser):
    """The path of current against voltage over one cycle, each scaled to its peak.

    Voltage runs along the columns and current down the rows, lowest first. The phases of an event share
    one scale, so an idle phase stays a flat line.
    """

    kind: Literal["vi-image"] = "vi-image"
    size: int = Field(50, ge=8, le=128, description="Pixels a side.")
    style: Literal["binary", "weighted", "coloured"] = Field(
        "binary",
        description="Binary marks the path; weighted counts visits (De Baets 2018); coloured gives it three "
        "channels, for active power, reactive power and peak current (Xiang 2022).",
    )

    def shape(self, phases: int) -> tuple[int, ...]:
        return phases * (3 if self.style == "coloured" else 1), self.size, self.size

    def __call__(self, cycles: Cycles) -> Array:
        spectra = cycles.harmonics()
        # Enough points that the path of a smooth load has no gaps, whatever the sample rate.
        voltage, current = (synthesise(spectrum, 10 * self.size) for spectrum in spectra)
        pixels = self._pixel(current) * self.size + self._pixel(voltage)
        pixels += np.arange(len(cycles) * cycles.phases).reshape(-1, cycles.phases, 1) * self.size**2
        image = np.zeros((len(cycles), cycles.phases, self.size, self.size), dtype=np.float32)
        if self.style == "weighted":
            np.add.at(image.reshape(-1), pixels.ravel(), np.float32(1))
            return image / image.max(axis=(2, 3), keepdims=True)
        image.reshape(-1)[pixels] = 1
        if self.style == "binary":
            return image
        power = spectra[0][..., 1] * spectra[1][..., 1].conj() / 2
        colours = np.stack([power.real, power.imag, 100 * np.abs(current).max(axis=-1)], axis=-1)
        coloured = image[:, :, None] * (np.arcsinh(colours) / 8)[..., None, None]
        return coloured.reshape(len(cycles), *self.shape(cycles.phases))

    def _pixel(self, signal: Array) -> Array:
        return np.minimum(((signal / peak(signal) + 1) * (self.size / 2)).astype(np.int64), self.size - 1)


class DistanceMatrix(Featuriser):
    """|x_i − x_j| for the current of one cycle, brought to ``size`` points (Zhang 2023, section 4.3)."""

    kind: Literal["distance-matrix"] = "distance-matrix"
    size: int = Field(50, ge=8, le=128, description="Points in the cycle, and so pixels a side.")
    threshold: float | None = Field(
        0.35,
        gt=0,
        le=1e6,
        description="Distances above this many amps become 1, the rest 0. Empty keeps them raw.",
    )

    def shape(self, phases: int) -> tuple[int, ...]:
        return phases, self.size, self.size

    def __call__(self, cycles: Cycles) -> Array:
        current = cycles.aligned(self.size).current
        distance = current[..., :, None] - current[..., None, :]
        np.abs(distance, out=distance)
        return distance if self.threshold is None else np.greater(distance, self.threshold, out=distance)

"""Cycles as pictures: the V-I trajectory and the distance matrix of the current."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field
from scipy import fft

from nilm_models.cycles import Array, Cycles, synthesise
from nilm_models.features.base import Featuriser

#: Events drawn at a time, so that each pass over them finds them in the processor's cache.
BLOCK = 64
#: Points on the V-I path for each pixel of a side: enough that a smooth load's has no gaps.
POINTS_A_PIXEL = 10
#: Up to this many entries, one product of matrices resamples faster than two FFTs.
MAX_RESAMPLING_MATRIX = 30_000


def peak(signal: Array) -> Array:
    """Each event's largest magnitude over all its phases, never zero, shaped to divide the signal by."""
    return np.asarray(np.maximum(np.abs(signal).max(axis=(1, 2), keepdims=True), 1e-12))


def _blocks(events: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, events, BLOCK))


def _resampled(signal: Array, periods: int, points: int) -> Array:
    """The mean of each row's ``periods`` cycles, band-limited, at ``points`` points from the same start."""
    samples = signal.shape[-1]
    if (periods, samples) == (1, points):
        return signal
    if samples * points > MAX_RESAMPLING_MATRIX:
        return _by_fft(signal, periods, points)
    rows = signal.reshape(-1, samples) @ _resampling_matrix(samples, periods, points)
    return rows.reshape(*signal.shape[:-1], points)


def _by_fft(signal: Array, periods: int, points: int) -> Array:
    harmonics = fft.rfft(signal, norm="forward")[..., : (signal.shape[-1] + 1) // 2 : periods]
    return np.asarray(fft.irfft(harmonics[..., : (points + 1) // 2], points, norm="forward"))


@lru_cache(maxsize=8)
def _resampling_matrix(samples: int, periods: int, points: int) -> Array:
    return _by_fft(np.eye(samples, dtype=np.float32), periods, points)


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
        image = np.zeros((len(cycles), cycles.phases, self.size, self.size), dtype=np.float32)
        for block in _blocks(len(cycles)):
            self._draw(image[block], cycles[block])
        if self.style != "coloured":
            return image
        voltage, current = cycles.harmonics()
        power = voltage[..., 1] * current[..., 1].conj() / 2
        amps = np.abs(self._path(cycles)[1]).max(axis=-1)
        colours = np.arcsinh(np.stack([power.real, power.imag, 100 * amps], axis=-1)) / 8
        return (image[:, :, None] * colours[..., None, None]).reshape(len(cycles), *self.shape(cycles.phases))

    def _path(self, cycles: Cycles) -> tuple[Array, ...]:
        """Voltage and current at enough points. A closed path needs no aligning."""
        points, samples = POINTS_A_PIXEL * self.size, cycles.samples // cycles.periods
        if samples < 2 * points:
            # A whole number of points a sample, so that the sample on which a row starts makes no difference.
            points = samples * math.ceil(points / samples)
        return tuple(_resampled(x, cycles.periods, points) for x in (cycles.voltage, cycles.current))

    def _draw(self, image: Array, cycles: Cycles) -> None:
        columns, pixels = map(self._pixel, self._path(cycles))
        pixels *= self.size
        pixels += columns
        pixels += np.arange(0, image.size, self.size**2, dtype=np.int32).reshape(*image.shape[:2], 1)
        if self.style == "weighted":
            np.add.at(image.reshape(-1), pixels.ravel(), np.float32(1))
            image /= image.max(axis=(2, 3), keepdims=True)
        else:
            image.reshape(-1)[pixels.ravel().astype(np.intp)] = 1

    def _pixel(self, signal: Array) -> Array:
        # A hair under half the side, so that the peak falls in the last pixel and not beyond it.
        scaled = signal * (self.size / 2 * (1 - 1e-6) / peak(signal))
        scaled += self.size / 2
        return np.asarray(scaled.astype(np.int32))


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
        if cycles.samples > self.size:
            # Aligning costs by the harmonic, so those that the picture cannot hold go first.
            voltage, current = (
                _resampled(x, cycles.periods, self.size) for x in (cycles.voltage, cycles.current)
            )
            cycles = replace(
                cycles, voltage=voltage, current=current, sample_rate=self.size * cycles.mains_frequency
            )
        current = synthesise(cycles.harmonics()[1], self.size)
        if cycles.units != "si" and self.threshold is not None:
            # Nearly any two counts differ by more than a threshold in amps, which would leave a blank picture.
            current /= peak(current)
        # x_i·1 − 1·x_j as a product of matrices is exact, and faster than broadcasting over such short rows.
        ones = np.ones_like(current)
        left, right = np.stack([current, -ones], axis=-1), np.stack([ones, current], axis=-2)
        distance = np.empty((len(cycles), *self.shape(cycles.phases)), dtype=np.float32)
        for block in _blocks(len(cycles)):
            part = np.matmul(left[block], right[block], out=distance[block])
            np.abs(part, out=part)
            if self.threshold is not None:
                part[...] = part > self.threshold
        return distance

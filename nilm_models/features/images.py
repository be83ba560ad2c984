"""Cycles as pictures: the V-I trajectory and the distance matrix of the current."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field
from scipy import fft

from nilm_models.cycles import Array, Cycles
from nilm_models.features.base import Featuriser

#: Events drawn at a time, so that each pass over them finds them in the processor's cache.
BLOCK = 192
#: Points on the V-I path for each pixel of a side: enough that a smooth load's has no gaps.
POINTS_A_PIXEL = 10
#: Up to this many entries, one product of matrices resamples faster than two FFTs.
MAX_RESAMPLING_MATRIX = 30_000
#: From this many samples a cycle, straight lines between them stray from the path by well under a pixel.
STRAIGHT_FROM = 80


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


def _joined(signal: Array, steps: int) -> Array:
    """``steps`` points on the straight line from each sample of a cycle to the next, in no order."""
    if steps == 1:
        return signal
    rise = np.roll(signal, -1, axis=-1) - signal
    return np.concatenate([signal, *(signal + rise * (step / steps) for step in range(1, steps))], axis=-1)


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

    def _compute(self, cycles: Cycles) -> Array:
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
        # A whole number of points a sample, so that the sample on which a row starts makes no difference.
        steps = math.ceil(points / samples)

        def path(signal: Array) -> Array:
            if samples < STRAIGHT_FROM:
                return _resampled(signal, cycles.periods, samples * steps)
            return _joined(
                _resampled(signal, cycles.periods, samples if samples < 2 * points else points), steps
            )

        return path(cycles.voltage), path(cycles.current)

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

    def _compute(self, cycles: Cycles) -> Array:
        distance = np.empty((len(cycles), *self.shape(cycles.phases)), dtype=np.float32)
        for block in _blocks(len(cycles)):
            self._draw(distance[block], self._current(cycles[block]))
        return distance

    def _current(self, cycles: Cycles) -> Array:
        current = cycles.aligned_current(self.size)
        if cycles.units != "si" and self.threshold is not None:
            # Nearly any two counts differ by more than a threshold in amps, which would leave a blank picture.
            current /= peak(current)
        return current

    def _draw(self, distance: Array, current: Array) -> None:
        # x_i·1 − 1·x_j as a product of matrices is exact, and faster than broadcasting over such short rows.
        ones = np.ones_like(current)
        np.matmul(np.stack([current, -ones], axis=-1), np.stack([ones, current], axis=-2), out=distance)
        np.abs(distance, out=distance)
        if self.threshold is not None:
            distance[...] = distance > self.threshold

"""The shape of the V-I trajectory, in a few numbers (after Wang 2018)."""

from typing import Literal

import numpy as np

from nilm_models.cycles import Array, Cycles, synthesise
from nilm_models.features.base import Featuriser
from nilm_models.features.electrical import FLOOR, ranked_harmonics

POINTS = 256
#: The middle segment is where the voltage is under this share of its peak.
MIDDLE = 0.5
#: Branches nearer than this share of the peak current have not parted, so noise makes no crossings.
APART = 0.02

NAMES = (
    "span",
    "area",
    "signed area",
    "asymmetry",
    "curvature",
    "intersections",
    "middle peak",
    "middle slope",
    "end area",
    "admittance variation",
)


class ShapeFeatures(Featuriser):
    """For each phase, the most loaded first: the span of the current, and nine measures of the loop that
    it makes against the voltage once both are scaled to their peaks."""

    kind: Literal["shape"] = "shape"

    def shape(self, phases: int) -> tuple[int, ...]:
        return (phases * len(NAMES),)

    def _compute(self, cycles: Cycles) -> Array:
        voltage, current = (synthesise(spectrum, POINTS) for spectrum in ranked_harmonics(cycles, 49))
        span = np.log(np.ptp(current, axis=-1) + FLOOR)
        voltage /= np.abs(voltage).max(axis=-1, keepdims=True) + FLOOR
        current /= np.abs(current).max(axis=(1, 2), keepdims=True) + FLOOR
        features = np.stack([span, *_measures(voltage, current)], axis=-1, dtype=np.float32)
        return features.reshape(len(cycles), *self.shape(cycles.phases))


def _measures(voltage: Array, current: Array) -> list[Array]:
    level, _ = _branches(voltage)
    rising, falling = _branches(current)
    gap, mean_line = falling - rising, (rising + falling) / 2
    middle = np.abs(np.linspace(-1, 1, level.shape[-1])) <= np.arcsin(MIDDLE) / (np.pi / 2)
    strips = _between(np.abs(gap)) * np.diff(level)
    # The shoelace formula. A lagging current runs anticlockwise, and so is positive.
    signed_area = (voltage * np.roll(current, -1, axis=-1) - current * np.roll(voltage, -1, axis=-1)).sum(
        -1
    ) / 2
    chord = mean_line[..., :1] + (mean_line[..., -1:] - mean_line[..., :1]) * (level + 1) / 2
    loaded = np.abs(np.sin(np.arange(POINTS) * 2 * np.pi / POINTS)) > MIDDLE
    admittance = current[..., loaded] / np.copysign(
        np.abs(voltage[..., loaded]) + FLOOR, voltage[..., loaded]
    )
    return [
        strips.sum(axis=-1),
        signed_area,
        np.abs(current + np.roll(current, POINTS // 2, axis=-1)).max(axis=-1),
        np.abs(mean_line - chord).max(axis=-1),
        _crossings(gap),
        np.maximum(np.abs(rising), np.abs(falling))[..., middle].max(axis=-1),
        (mean_line * level)[..., middle].sum(axis=-1) / ((level**2)[..., middle].sum(axis=-1) + FLOOR),
        (strips * (1 - _between(middle.astype(np.float32)))).sum(axis=-1),
        admittance.std(axis=-1),
    ]


def _branches(signal: Array) -> tuple[Array, Array]:
    """The halves of a cycle in which the voltage rises and falls, both from its trough to its crest."""
    steps = np.arange(-POINTS // 4, POINTS // 4 + 1)
    return signal[..., steps], signal[..., POINTS // 2 - steps]


def _between(values: Array) -> Array:
    return (values[..., 1:] + values[..., :-1]) / 2


def _crossings(gap: Array) -> Array:
    """How often the branches change sides."""
    side = np.sign(gap) * (np.abs(gap) > APART)
    latest = np.maximum.accumulate(np.where(side != 0, np.arange(gap.shape[-1]), 0), axis=-1)
    held = np.take_along_axis(side, latest, axis=-1)
    return np.asarray((held[..., 1:] * held[..., :-1] < 0).sum(axis=-1))

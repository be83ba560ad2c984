"""Power, cycle by cycle, in one pass over a recording of any length."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Self

import numpy as np

from nilm_models.cycles import Array
from nilm_models.errors import InputError
from nilm_models.recordings.mains import rising_zeros
from nilm_models.recordings.recording import Recording

FORMAT_VERSION = 1
# A capture of fewer cycles cannot spare the parts before its first zero and after its last.
SHORT_CAPTURE = 8


@dataclass(frozen=True, eq=False)
class Power:
    """Active power and RMS values, float32, phases × cycles, with the probes' offsets removed.

    Cycle k runs from ``edges[k]`` to ``edges[k + 1]``, in fractional samples.
    """

    edges: Array
    active: Array
    voltage_rms: Array
    current_rms: Array
    sample_rate: float

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def times(self) -> Array:
        """The second at which each cycle starts."""
        return np.maximum(self.edges[:-1], 0) / self.sample_rate

    @cached_property
    def total(self) -> Array:
        """Active power, summed over the phases."""
        return np.asarray(self.active.sum(axis=0))

    @cached_property
    def mains_frequency(self) -> float:
        return float(self.sample_rate * len(self) / (self.edges[-1] - self.edges[0]))

    def cycle_at(self, time: float) -> int:
        return int(np.clip(np.searchsorted(self.times, time + 1e-6) - 1, 0, len(self) - 1))

    def cycles_in(self, seconds: float) -> int:
        return max(1, round(seconds * self.mains_frequency))

    def turned(self, signs: Array) -> Self:
        return replace(self, active=self.active * signs[:, None].astype(np.float32))

    def outline(self, start: float, stop: float, points: int = 2000) -> tuple[Array, Array, Array]:
        """For a chart of those seconds: at most ``points`` times, with the least and greatest power at each."""
        first, last = self.cycle_at(start), self.cycle_at(stop) + 1
        starts = np.arange(0, max(last - first, 1), max(1, -(-(last - first) // points)))
        total = self.total[first : max(last, first + 1)]
        return (
            self.times[first + starts],
            np.minimum.reduceat(total, starts),
            np.maximum.reduceat(total, starts),
        )

    def save(self, target: Path | IO[bytes]) -> None:
        arrays = {name: getattr(self, name) for name in self.__dataclass_fields__}
        np.savez(target, format_version=FORMAT_VERSION, **arrays)

    @classmethod
    def load(cls, source: Path | IO[bytes]) -> Self:
        with np.load(source, allow_pickle=False) as arrays:
            if arrays["format_version"] > FORMAT_VERSION:
                raise InputError("It was written by a newer NILM Arena. Upgrade to read it.")
            return cls(**{name: arrays[name][()] for name in cls.__dataclass_fields__})


def measure_power(recording: Recording, progress: Callable[[float], None] | None = None) -> Power:
    period = recording.period
    if recording.samples < SHORT_CAPTURE * period:
        edges = _whole_cycles(recording.samples, period)
        active, volts, amps = _cycle_values(recording.read_stacked(0, recording.samples), edges)
        return Power(edges, active, volts, amps, recording.sample_rate)
    all_edges, values = [], []
    # What is left of a block after its last whole cycle is carried into the next.
    carried, offset, last_edge = np.empty((2 * len(recording.wiring.current), 0), np.float32), 0, np.empty(0)
    for block in recording.blocks():
        block = np.concatenate([carried, block], axis=1)
        zeros = rising_zeros(block[0], period) if block.shape[1] > period + 1 else np.empty(0)
        edges = np.r_[last_edge, zeros[zeros > last_edge[0] + period / 2]] if len(last_edge) else zeros
        if len(edges) > 1:
            values.append(_cycle_values(block, edges))
            all_edges.append(edges[len(last_edge) :] + offset)
        kept = int(edges[-1])
        carried, offset, last_edge = block[:, kept:], offset + kept, edges[-1:] - kept
        if progress:
            progress(offset / recording.samples)
    active, volts, amps = np.concatenate(values, axis=2)
    return Power(np.concatenate(all_edges), active, volts, amps, recording.sample_rate)


def _whole_cycles(samples: int, period: float) -> Array:
    """Two nominal cycles of slightly slow mains count as two."""
    count = int(samples / period + 0.02)
    if count < 1:
        raise InputError("It is shorter than one mains cycle.")
    return np.linspace(0, min(count * period, samples), count + 1) - 0.5


def _cycle_values(block: Array, edges: Array) -> Array:
    """Active power, RMS voltage and RMS current (3 × phases × cycles) between fractional edges."""
    # Sample n stands for n - 0.5 to n + 0.5, so the sample under an edge is shared between two cycles.
    under = np.minimum(np.floor(edges + 0.5).astype(np.intp), block.shape[1] - 1)
    share, lengths = edges + 0.5 - under, np.diff(edges)

    def mean(samples: Array) -> Array:
        sums = np.add.reduceat(samples, under, axis=1)[:, :-1]
        return np.asarray((sums + np.diff(samples[:, under] * share)) / lengths)

    # Without a rough offset taken out first, float32 would lose a small current on a large ADC offset.
    block = block - block[:, under[0] : under[1]].mean(axis=1, keepdims=True)
    phases = len(block) // 2
    offsets = mean(block)
    active = mean(block[:phases] * block[phases:]) - offsets[:phases] * offsets[phases:]
    rms = np.sqrt(np.maximum(mean(np.square(block, out=block)) - offsets**2, 0))
    return np.stack([active, rms[:phases], rms[phases:]], dtype=np.float32)

"""A simulated whole-house recording, whose events and energy are known."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.random import Generator

from nilm_models.cycles import Array, Cycles
from nilm_models.errors import InputError
from nilm_models.simulator.appliances import BACKGROUND
from nilm_models.simulator.house import CURRENT_NOISE, VOLTAGE_NOISE, Device, House, Meter

#: Points in the tables that samples are read from. A power of two, so that a mask wraps the index.
TABLE = 1 << 14
MOST_RUNNING = 3
SHORTEST_GAP = 0.5
USUAL_GAP = 6.0
#: Time constants after which an inrush is over.
SETTLED = 12


@dataclass(frozen=True, eq=False)
class TrueEvent:
    """A switching ``time`` seconds into the recording. ``cycle`` is the steady cycle of that load alone."""

    time: float
    direction: Literal["on", "off"]
    label: str
    device: str
    cycle: Cycles


@dataclass(eq=False)
class Run:
    """A device on from sample ``start`` to ``stop``. ``inrush`` is what starting adds to ``steady``."""

    device: Device
    start: int
    stop: int
    steady: Array
    inrush: Array


@dataclass(frozen=True, eq=False)
class Aggregate:
    """A recording that is made as it is read, and is the same every time. See `simulate_aggregate`."""

    meter: Meter
    samples: int
    supply: Array
    background: Array
    runs: list[Run]
    drift_offset: float
    noise_seed: int

    @property
    def sample_rate(self) -> float:
        return self.meter.sample_rate

    @property
    def mains_frequency(self) -> float:
        """The nominal frequency. The true one wanders about it by up to 0.06 Hz."""
        return self.meter.mains_frequency

    @cached_property
    def events(self) -> list[TrueEvent]:
        """Every switching, in order of time. A device may still be on at the end."""
        events = []
        for run in self.runs:
            load = (
                run.device.appliance.label,
                run.device.name,
                self.meter.cycles(self.supply[None], run.steady[None]),
            )
            events.append(TrueEvent(run.start / self.sample_rate, "on", *load))
            if run.stop < self.samples:
                events.append(TrueEvent(run.stop / self.sample_rate, "off", *load))
        return sorted(events, key=lambda event: event.time)

    @cached_property
    def energy(self) -> dict[str, float]:
        """Watt-hours by appliance type, inrush included. The background belongs to none."""
        energy: dict[str, float] = defaultdict(float)
        for run in self.runs:
            times = np.linspace(run.start, run.stop, 1000) / self.sample_rate
            seconds, settling = times[-1] - times[0], run.device.appliance.settling
            steady, inrush = ((self.supply * x).mean(axis=1).sum() for x in (run.steady, run.inrush))
            joules = steady * seconds * np.mean(self._level(times) ** 2)
            joules += inrush * settling * -np.expm1(-seconds / settling)
            energy[run.device.appliance.label] += float(joules) / 3600
        return dict(energy)

    def arrays(self) -> tuple[Array, Array]:
        """The whole recording in memory: voltage and current, phases × samples."""
        voltage, current = zip(*self.blocks(), strict=True)
        return np.concatenate(voltage, axis=1), np.concatenate(current, axis=1)

    def blocks(self) -> Iterator[tuple[Array, Array]]:
        """Volts and amps, float32, phases × samples, a second at a time."""
        rng = np.random.default_rng(self.noise_seed)
        supply, background = (self.meter.sampled(x, TABLE) for x in (self.supply, self.background))
        waiting = self.runs[::-1]
        running: list[tuple[Run, Array, Array]] = []
        length = round(self.sample_rate)
        for first in range(0, self.samples, length):
            last = min(first + length, self.samples)
            while waiting and waiting[-1].start < last:
                run = waiting.pop()
                running.append(
                    (run, self.meter.sampled(run.steady, TABLE), self.meter.sampled(run.inrush, TABLE))
                )
            running = [tables for tables in running if tables[0].stop > first]
            index, level = self._mains(first, last)
            voltage, current = supply.take(index, axis=1), background.take(index, axis=1)
            for tables in running:
                self._add_run(current, index, first, *tables)
            for signal, noise in ((voltage, VOLTAGE_NOISE), (current, CURRENT_NOISE)):
                signal *= level
                signal += noise * rng.standard_normal(signal.shape, dtype=np.float32)
            yield voltage, current

    def _add_run(
        self, current: Array, index: Array, first: int, run: Run, steady: Array, inrush: Array
    ) -> None:
        start, stop = max(run.start - first, 0), run.stop - first
        current[:, start:stop] += steady.take(index[start:stop], axis=1)
        settling = run.device.appliance.settling * self.sample_rate
        stop = min(stop, len(index), run.start - first + int(SETTLED * settling))
        if stop > start:
            decay = np.exp((run.start - first - np.arange(start, stop)) / settling)
            current[:, start:stop] += inrush.take(index[start:stop], axis=1) * decay

    def _mains(self, first: int, last: int) -> tuple[Array, Array]:
        """For each sample of a block: its place in the tables, and the level of the voltage."""
        ends = np.array([first, last]) / self.sample_rate
        drifting = ends + self.drift_offset
        cycles = self.mains_frequency * drifting + 0.6 * np.sin(drifting / 15) + 0.07 * np.sin(drifting / 3.7)
        places, levels = cycles * TABLE, self._level(ends)
        index = np.linspace(places[0], places[1], last - first, endpoint=False).astype(np.int64) & (TABLE - 1)
        return index, np.linspace(levels[0], levels[1], last - first, endpoint=False, dtype=np.float32)

    def _level(self, times: Array) -> Array:
        return np.asarray(1 + 0.004 * np.sin((times + self.drift_offset) / 11))


def simulate_aggregate(
    duration: float = 60.0,
    house: int = 0,
    events: int | None = None,
    phases: int = 1,
    sample_rate: float = 6000.0,
    mains_frequency: float = 50.0,
    background_watts: float = 0.0,
    seed: int = 0,
) -> Aggregate:
    """``duration`` seconds of one house, with ``events`` switchings: by default one every six seconds.

    With the same seed, the house has the devices that `simulate_events` gives it; houses count from 0.
    Up to three of them run at once, over a steady load of about ``background_watts``.
    """
    meter = Meter(phases, sample_rate, mains_frequency)
    count = int(duration / USUAL_GAP) if events is None else events
    if count < 0 or background_watts < 0 or duration < SHORTEST_GAP * (count + 1):
        raise InputError(
            f"A recording needs {SHORTEST_GAP} s before and after each event, and neither the events nor "
            "the background can be negative."
        )
    home, rng = House.draw(house, meter, seed), np.random.default_rng([seed, house, 3])
    supply, samples = home.voltage(rng), round(duration * sample_rate)
    background = sum(share * circuit.current(supply / meter.volts) for share, circuit in BACKGROUND)
    background = np.asarray(background) * background_watts / meter.volts / phases
    drift_offset, noise_seed = rng.uniform(0, 1000), int(rng.integers(2**63))
    runs = _schedule(home, meter, supply, samples, count, rng)
    return Aggregate(meter, samples, supply, background, runs, drift_offset, noise_seed)


def _schedule(
    house: House, meter: Meter, supply: Array, samples: int, count: int, rng: Generator
) -> list[Run]:
    """Runs in order of their start. Devices take turns, so that a long recording has them all."""
    moments = (np.arange(1, count + 1) + rng.uniform(-0.15, 0.15, count)) * samples / (count + 1)
    idle = [house.devices[index] for index in rng.permutation(len(house.devices))]
    runs: list[Run] = []
    running: list[Run] = []
    for moment in moments.astype(int).tolist():
        if rng.random() < len(running) / MOST_RUNNING:
            run = running.pop(rng.integers(len(running)))
            run.stop = moment
            idle.append(run.device)
        else:
            device = idle.pop(0)
            steady = device.current(supply, meter.volts, device.draw_load(rng))
            running.append(
                Run(device, moment, samples, steady, device.current(supply, meter.volts, None) - steady)
            )
            runs.append(running[-1])
    return runs

"""An event set at a glance."""

import numpy as np
from pydantic import BaseModel

from nilm_models.cycles import Array, Cycles, Units
from nilm_models.events import EventSet

EXAMPLES = 5
PLOTTED_SAMPLES = 96


class Waveform(BaseModel):
    """One aligned cycle of an event's busiest phase, for plotting."""

    voltage: list[float]
    current: list[float]


class ClassSummary(BaseModel):
    label: str
    events: int
    houses: int | None
    devices: int | None
    median_power: float
    examples: list[Waveform]


class Summary(BaseModel):
    """What may be told of a dataset whose labels are hidden."""

    events: int
    houses: int | None
    devices: int | None
    phases: int
    samples: int
    sample_rate: float
    mains_frequency: float
    units: Units
    simulated: bool


def waveforms(cycles: Cycles) -> list[Waveform]:
    cycle = cycles.aligned(PLOTTED_SAMPLES)
    busiest = np.arange(len(cycle)), cycle.current.std(axis=-1).argmax(axis=1)
    return [
        Waveform(voltage=_short(v), current=_short(i))
        for v, i in zip(cycle.voltage[busiest], cycle.current[busiest], strict=True)
    ]


def _short(values: Array) -> list[float]:
    return [float(f"{value:.4g}") for value in values.tolist()]


def spread_over(rows: Array, count: int) -> Array:
    """Up to ``count`` of the rows, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]


def _distinct(events: EventSet, column: str) -> int | None:
    return len(np.unique(events.columns[column])) if column in events.columns else None


def summarise(events: EventSet) -> Summary:
    cycles = events.cycles
    return Summary(
        events=len(events),
        houses=_distinct(events, "house"),
        devices=_distinct(events, "device"),
        phases=cycles.phases,
        samples=cycles.samples,
        sample_rate=cycles.sample_rate,
        mains_frequency=cycles.mains_frequency,
        units=cycles.units,
        simulated=events.simulated,
    )


def summarise_classes(events: EventSet) -> list[ClassSummary]:
    summaries = []
    for label in events.classes:
        own = events[events.label == label]
        summaries.append(
            ClassSummary(
                label=label,
                events=len(own),
                houses=_distinct(own, "house"),
                devices=_distinct(own, "device"),
                median_power=float(np.median(own.cycles.power)),
                examples=waveforms(own.cycles[spread_over(np.arange(len(own)), EXAMPLES)]),
            )
        )
    return summaries

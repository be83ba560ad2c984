"""From switchings to what was on, and its share of the measured energy."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nilm_models.cycles import Array
from nilm_models.identification.results import ApplianceEnergy, Energy, NamedEvent, Spell
from nilm_models.recordings.power import Power

#: How much the currents of a switch-on and its switch-off may differ, as a share of the larger.
ALIKE = 0.25
#: A switch-off is sought a partner among so many of the latest switch-ons that are still open.
MOST_OPEN = 100
HOUR = 3600


@dataclass(frozen=True, eq=False)
class Stretches:
    """A recording cut at its events: stretch k ends at event k. ``level`` is the mean power of each."""

    edges: Array
    level: Array

    @classmethod
    def of(cls, power: Power, times: Sequence[float]) -> "Stretches":
        seconds = (power.edges - min(power.edges[0], 0)) / power.sample_rate
        joules = np.r_[0, np.cumsum(power.total * np.diff(seconds))]
        edges = np.r_[seconds[0], np.clip(times, seconds[0], seconds[-1]), seconds[-1]]
        return cls(edges, np.diff(np.interp(edges, seconds, joules)) / np.maximum(np.diff(edges), 1e-9))

    @property
    def hours(self) -> Array:
        return np.asarray(np.diff(self.edges) / HOUR)


def pair_events(
    events: Sequence[NamedEvent], currents: Sequence[Array | None], level: Array
) -> dict[int, int]:
    """The switch-off of each switch-on that has one, by their places in ``events``.

    They are matched by their currents' harmonics and not by name, so one wrong name leaves nothing on for ever.
    """
    pairs: dict[int, int] = {}
    running: dict[int, Array] = {}
    for k, (event, current) in enumerate(zip(events, currents, strict=True)):
        if current is not None and event.direction == "on":
            running[k] = current
        elif current is not None and running:
            others = np.array(list(running.values()))
            sizes = np.maximum(np.linalg.norm(others, axis=1), np.linalg.norm(current))
            gaps = np.linalg.norm(others - current, axis=1) / (sizes + 1e-30)
            if gaps.min() < ALIKE:
                pairs[on := list(running)[gaps.argmin()]] = k
                del running[on]
        latest = list(running.items())[-MOST_OPEN:]
        running = {on: each for on, each in latest if events[on].power_change < 2 * level[k + 1]}
    return pairs


def spells_of(events: Sequence[NamedEvent], pairs: dict[int, int], stretches: Stretches) -> list[Spell]:
    """Each appliance draws the power of its step, but never more than was measured and is still unexplained."""
    free, hours, spells = stretches.level.copy(), stretches.hours, []

    def allot(label: str, span: slice, power: float) -> None:
        drawn = free[span].clip(0, power)
        free[span] -= drawn
        if (energy := float(drawn @ hours[span])) > 0:
            start, stop = stretches.edges[[span.start, span.stop]].round(3)
            mean = energy / hours[span].sum()
            spells.append(Spell(label=label, start=start, stop=stop, power=mean, energy=energy))

    steps = np.array([abs(event.power_change) for event in events])
    # Small loads go first: a large one's error of a percent would otherwise be all of theirs.
    for on in sorted(pairs, key=steps.__getitem__):
        allot(events[on].label, slice(on + 1, pairs[on] + 1), (steps[on] + steps[pairs[on]]) / 2)
    alone = np.ones(len(events), dtype=bool)
    alone[[*pairs, *pairs.values()]] = False
    rising = np.array([event.direction == "on" for event in events], dtype=bool)
    rises, falls = alone & rising, alone & ~rising
    for k in np.flatnonzero(rises).tolist():
        if length := _lasts(free[k:], falls[k + 1 :], steps[k]):
            allot(events[k].label, slice(k + 1, k + 1 + length), steps[k])
    # Backwards in time, a switch-off is a switch-on.
    for k in np.flatnonzero(falls)[::-1].tolist():
        if length := _lasts(free[k + 1 :: -1], rises[:k][::-1], steps[k]):
            allot(events[k].label, slice(k + 1 - length, k + 1), steps[k])
    return sorted(spells, key=lambda spell: spell.start)


def _lasts(free: Array, may_end: Array, step: float) -> int:
    """How many stretches a load with no partner event stays on: until unexplained power is back where it was.

    ``free`` starts with the stretch before it came on, and ``may_end`` with the next event after that.
    """
    if free[1] - free[0] < step / 4:
        return 0  # The spell of another event has explained this one.
    gone = (np.abs(free[2:] - free[0]) < step / 2) | (free[2:] < step / 2)
    return 1 + int(np.append(gone & may_end, True).argmax())


def energy_of(spells: Sequence[Spell], stretches: Stretches) -> Energy:
    total = float(stretches.level @ stretches.hours)
    by_label: dict[str, float] = defaultdict(float)
    for spell in spells:
        by_label[spell.label] += spell.energy
    remainder = total - sum(by_label.values())

    def share(energy: float) -> float:
        return energy / total if total > 0 else 0.0

    appliances = [
        ApplianceEnergy(label=label, energy=energy, share=share(energy))
        for label, energy in sorted(by_label.items(), key=lambda item: -item[1])
    ]
    return Energy(total=total, appliances=appliances, remainder=remainder, remainder_share=share(remainder))

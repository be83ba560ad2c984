"""Which events must stay on one side of a split, and dealing such groups into parts."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from nilm_models.cycles import Array
from nilm_models.events import EventSet

Level = Literal["house", "device", "recording", "event"]
LEVELS: tuple[Level, ...] = ("house", "device", "recording", "event")


def groups_by(events: EventSet, level: Level) -> Array:
    """A group number an event, from 0 up.

    Events share a group if they share a ``level``, a recording or a waveform, directly or through other
    events. So two houses that hold the same waveform are one group.
    """
    # Dead channels are alike without being copies, and would chain unrelated houses together.
    flat = np.ptp(events.cycles.current, axis=(1, 2)) == 0
    links = [np.where(flat, np.arange(len(events), dtype=np.uint64), events.fingerprints)]
    if level in ("house", "device"):
        links.append(events.columns[level])
    if "recording" in events.columns:
        links.append(_recordings(events))
    firsts = []
    for values in links:
        _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
        firsts.append(first[inverse])
    rows = np.tile(np.arange(len(events)), len(links))
    graph = coo_array((np.ones(len(rows)), (rows, np.concatenate(firsts))), shape=(len(events),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def _recordings(events: EventSet) -> Array:
    """A recording is made in one house, so the same name in two houses is two recordings."""
    recording = events.columns["recording"]
    return events.columns["house"] + "\n" + recording if "house" in events.columns else recording


def widest_groups(events: EventSet, at_least: int = 2) -> tuple[Level, Array]:
    """Groups by house, else device, else recording: the first that gives ``at_least`` of them."""
    for level in LEVELS:
        if level in events.columns and (groups := groups_by(events, level)).max() + 1 >= at_least:
            return level, groups
    return "event", np.unique(events.fingerprints, return_inverse=True)[1]


def spans(events: EventSet, groups: Array) -> Array:
    """How many groups have each of the classes."""
    return np.bincount(np.unique([np.searchsorted(events.classes, events.label), groups], axis=1)[0])


def groups_that_share_classes(events: EventSet) -> tuple[Level, Array]:
    """The widest groups of which most classes have several. If each class is one device, devices show no variation."""
    for level in LEVELS:
        if level in events.columns and (spans(events, groups := groups_by(events, level)) > 1).mean() >= 0.5:
            return level, groups
    return "event", groups_by(events, "event")


def deal(target: Array, groups: Array, shares: Sequence[float], seed: int = 0) -> Array:
    """Deal whole groups into parts of the given ``shares``, spreading each class as evenly as they allow.

    Returns the part of each event. Groups that hold much of some class go first, each to the part where
    it lessens most the squared gap between the classes' shares and the part's own. Unlike scikit-learn's
    ``StratifiedGroupKFold``, this takes unequal shares and classes of any size, leaves no part empty, and
    cannot change with a library's version.
    """
    target, groups = (np.unique(values, return_inverse=True)[1] for values in (target, groups))
    held = np.zeros((groups.max() + 1, target.max() + 1))
    np.add.at(held, (groups, target), 1)
    held /= held.sum(axis=0)
    order = np.random.default_rng(seed).permutation(len(held))
    order = order[np.argsort(-held.max(axis=1)[order], kind="stable")]

    wanted = np.asarray(shares, dtype=float) / np.sum(shares)
    filled = np.zeros((len(wanted), held.shape[1]))
    part_of_group = np.empty(len(held), dtype=int)
    for dealt, group in enumerate(order):
        load = filled.sum(axis=1) / wanted
        cost = (filled + held[group] / 2) @ held[group] / wanted
        if (load == 0).sum() >= len(order) - dealt:
            cost[load > 0] = np.inf
        part_of_group[group] = part = np.lexsort((load, cost.round(12)))[0]
        filled[part] += held[group]
    return part_of_group[groups]


def inner_folds(target: Array, groups: Array, folds: int = 3, seed: int = 0) -> list[tuple[Array, Array]]:
    """Training and validation rows for choosing a setting inside a fit. Empty if there is only one group."""
    if (folds := min(folds, len(np.unique(groups)))) < 2:
        return []
    part = deal(target, groups, [1] * folds, seed)
    return [(np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in range(folds)]

"""Protocols, each named for the generalisation that it tests, and the plans that they make."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nilm_models.cycles import Array, Cycles
from nilm_models.errors import InputError
from nilm_models.evaluation import plan_warnings
from nilm_models.evaluation.groups import (
    Level,
    deal,
    groups_by,
    groups_that_share_classes,
    spans,
    widest_groups,
)
from nilm_models.evaluation.plan import NEVER, Plan
from nilm_models.evaluation.uncertainty import draw_resamples
from nilm_models.events import EventSet

MAX_CLASSES = 300
MAX_FOLDS = 200
TEST_SHARE = 0.3
CROSS_DATASET = "cross-dataset"


def _folds(count: int) -> Callable[[EventSet, Array], Array]:
    return lambda events, groups: deal(events.label, groups, [1] * count)


def _holdout(events: EventSet, groups: Array) -> Array:
    return np.where(deal(events.label, groups, [1 - TEST_SHARE, TEST_SHARE]) == 1, 0, NEVER)


def _each_group(events: EventSet, groups: Array) -> Array:
    if groups.max() >= MAX_FOLDS:
        raise InputError(
            f"Leaving out each of {groups.max() + 1:,} houses is over {MAX_FOLDS} folds. Use 'unseen-house'."
        )
    return groups


def _latest(events: EventSet, groups: Array) -> Array:
    if "time" not in events.columns:
        raise InputError("'chronological' needs the time of each event, and these events have no 'time'.")
    time = events.columns["time"]
    late = time > np.quantile(time, 1 - TEST_SHARE)
    places = len(np.unique(events.columns.get("house", 0)))
    cut_through = len(np.intersect1d(groups[late], groups[~late]))
    recordings = len(np.unique(events.columns.get("recording", 0)))
    if not late.any() or cut_through > places or np.ptp(time) < recordings / places:
        raise InputError(
            "'chronological' needs 'time' on one clock, such as Unix seconds, but it seems to start again "
            "in each recording."
        )
    return np.where(late, 0, NEVER)


@dataclass(frozen=True)
class Protocol:
    """``split`` gives the fold that tests each event, given groups by ``level``, of which it needs ``groups``."""

    summary: str
    level: Level
    groups: int
    split: Callable[[EventSet, Array], Array]
    holdout: bool = False


PROTOCOLS = {
    "stratified": Protocol(
        "Four random folds. The same appliance may be on both sides.", "recording", 4, _folds(4)
    ),
    "random-holdout": Protocol("One random split, 7:3.", "recording", 2, _holdout, holdout=True),
    "unseen-house": Protocol(
        "Five folds of whole houses: how a model does in a new home.", "house", 5, _folds(5)
    ),
    "unseen-device": Protocol(
        "Five folds of whole devices: how a model does on a new unit.", "device", 5, _folds(5)
    ),
    "leave-one-house-out": Protocol(
        "Each house is tested by a model of all the others.", "house", 2, _each_group
    ),
    "house-holdout": Protocol("One split of whole houses, about 7:3.", "house", 2, _holdout, holdout=True),
    "chronological": Protocol(
        "Train on the first 70% of events, test on the rest.", "recording", 1, _latest, holdout=True
    ),
    CROSS_DATASET: Protocol(
        "Train on one dataset, test on another.",
        "recording",
        1,
        lambda events, _: np.full(len(events), NEVER),
        holdout=True,
    ),
}


def make_plan(events: EventSet, protocol: str, test: EventSet | None = None, *, seal: bool = False) -> Plan:
    """Split ``events`` by a protocol, the same way every time.

    ``test`` is the other dataset of ``cross-dataset``. ``seal`` keeps about half of the test events, in
    whole houses, for a final score.
    """
    _check(events, protocol, test, seal)
    rules = PROTOCOLS[protocol]
    if test is None:
        test, groups = events, _groups(events, protocol)
        fold = held_out = rules.split(events, groups)
    else:
        groups = widest_groups(events, at_least=3)[1]
        fold, held_out = np.zeros(len(test), dtype=int), rules.split(events, groups)

    scored, warnings = fold != NEVER, plan_warnings.for_joined(events, groups, rules.level)
    classes = events.classes
    if rules.holdout:
        held_out = np.where(np.isin(events.fingerprints, test.fingerprints[scored]), 0, held_out)
        classes = np.unique(events.label[held_out == NEVER]).tolist()
        warnings += plan_warnings.for_holdout(classes, test.label[scored])
        scored &= np.isin(test.label, classes)
    else:
        warnings += plan_warnings.for_folds(events, groups, rules.level, rules.groups)
    if any(len(np.unique(events.label[held_out != k])) < 2 for k in range(fold.max() + 1)):
        raise InputError(
            f"'{protocol}' leaves fewer than two classes to train on once the test events, and every waveform "
            "identical to one of them, are set aside."
        )
    if not scored.any():
        raise InputError("No test event has a class that training has. Rename classes so that the two agree.")

    row = np.flatnonzero(scored)
    tested = test[row]
    sealed = _seal(test, tested) if seal else np.zeros(len(row), dtype=bool)
    warnings += plan_warnings.for_sealing(tested, sealed) if seal else []
    # What a protocol sets out to generalise over stays the unit, however few there are.
    unit_level, units = (widest_groups if rules.level != "recording" else groups_that_share_classes)(tested)
    unit, resamples = draw_resamples(units, sealed)
    return Plan(
        protocol=protocol,
        classes=classes,
        warnings=warnings,
        unit_level=unit_level,
        held_out=held_out,
        group=groups,
        row=row,
        id=_random_ids(len(row)),
        fold=fold[row],
        target=np.searchsorted(classes, tested.label),
        house=tested.columns.get("house", np.full(len(row), "")),
        unit=unit,
        sealed=sealed,
        resamples=resamples,
    )


def obstacle(events: EventSet, protocol: str) -> str | None:
    """Why a protocol cannot run on these events alone, or None if it can."""
    try:
        make_plan(events, protocol)
    except InputError as error:
        return str(error)
    return None


def check_classes(events: EventSet) -> None:
    if len(events.classes) < 2:
        raise InputError(
            f"Every event is '{events.classes[0]}'. With one class only there is nothing to tell apart."
        )
    if len(events.classes) > MAX_CLASSES:
        raise InputError(
            f"There are {len(events.classes):,} classes, over the limit of {MAX_CLASSES}. Is 'label' an id?"
        )


def _check(events: EventSet, protocol: str, test: EventSet | None, seal: bool) -> None:
    if protocol not in PROTOCOLS:
        raise InputError(
            f"There is no protocol {protocol!r}. Choose from: {', '.join(PROTOCOLS)}.", "protocol"
        )
    if (protocol == CROSS_DATASET) != (test is not None):
        raise InputError(f"A test dataset and the protocol '{CROSS_DATASET}' go together.", "protocol")
    if seal and not PROTOCOLS[protocol].holdout:
        holdouts = ", ".join(name for name, rules in PROTOCOLS.items() if rules.holdout)
        raise InputError(
            f"'{protocol}' trains on every label, so none can be hidden. Use: {holdouts}.", "protocol"
        )
    check_classes(events)
    if test is not None:
        _check_alike(events.cycles, test.cycles)


def _check_alike(train: Cycles, test: Cycles) -> None:
    for trait in ("phases", "units"):
        if (ours := getattr(train, trait)) != (theirs := getattr(test, trait)):
            raise InputError(f"The datasets differ in {trait}: {ours} for training, {theirs} for the test.")
    if np.median(train.power) * np.median(test.power) < 0:
        raise InputError("Power is negative in one dataset and positive in the other. Is a clamp reversed?")


def _groups(events: EventSet, protocol: str) -> Array:
    level, needed = PROTOCOLS[protocol].level, PROTOCOLS[protocol].groups
    if level != "recording" and level not in events.columns:
        raise InputError(
            f"'{protocol}' needs the {level} of each event, and these events have no '{level}'.", "protocol"
        )
    groups = groups_by(events, level)
    if (found := groups.max() + 1) < needed:
        joined = " ".join(plan_warnings.for_joined(events, groups, level))
        hint = "Try 'leave-one-house-out'." if level == "house" and found > 1 else ""
        problem = f"'{protocol}' needs at least {needed} {level}s, one a fold, and there are {found}."
        raise InputError(" ".join(filter(None, [problem, joined, hint])), "protocol")
    if protocol != "chronological" and (spans(events, groups) == 1).mean() > 0.5:
        raise InputError(
            f"Most classes have only one {level}, so '{protocol}' would test them unlearnt. If {level} names "
            "start again from place to place, make them distinct.",
            "protocol",
        )
    return groups


def _seal(test: EventSet, tested: EventSet) -> Array:
    level = widest_groups(test)[0]
    if (groups := groups_by(tested, level)).max() < 1:
        raise InputError(
            f"The public and the final score may share no {level}, and the test events have only one."
        )
    return np.asarray(deal(tested.label, groups, [1, 1]) == 1)


def _random_ids(count: int) -> Array:
    # Seeded by the system. The letter keeps a spreadsheet from reading an id as a number.
    return np.char.mod("x%012x", np.random.default_rng().choice(16**12, count, replace=False))

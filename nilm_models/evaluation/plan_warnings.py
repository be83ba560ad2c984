"""What a reader of scores should know about a split."""

import numpy as np

from nilm_models.cycles import Array
from nilm_models.errors import first_few
from nilm_models.evaluation.groups import Level, spans, widest_groups
from nilm_models.events import EventSet

NAMED = 20
FEW_UNITS = 3


def for_joined(events: EventSet, groups: Array, level: Level) -> list[str]:
    if level not in ("house", "device"):
        return []
    names, first = np.unique(events.columns[level], return_index=True)
    joined = names[np.bincount(groups[first])[groups[first]] > 1]
    if not len(joined):
        return []
    return [f"The {level}s {first_few(joined)} share a waveform or a recording, so they count as one."]


def for_holdout(trained: list[str], tested: Array) -> list[str]:
    warnings = []
    if len(lacking := np.setdiff1d(tested, trained)):
        count = np.isin(tested, lacking).sum()
        warnings.append(
            f"Training lacks {first_few(lacking, NAMED)}: {count:,} test events are left out of the score."
        )
    if len(untested := np.setdiff1d(trained, tested)):
        warnings.append(
            f"There is no test event of {first_few(untested, NAMED)}, so the score leaves them out."
        )
    return warnings


def for_folds(events: EventSet, groups: Array, level: Level, folds: int) -> list[str]:
    classes, spread, warnings = np.array(events.classes), spans(events, groups), []
    if len(alone := classes[spread == 1]):
        warnings.append(
            f"Only one {level} has {first_few(alone, NAMED)}: no model can learn them before the test."
        )
    if len(thin := classes[(spread > 1) & (spread < folds)]):
        warnings.append(f"Fewer {level}s than folds ({folds}) have {first_few(thin, NAMED)}.")
    return warnings


def for_sealing(tested: EventSet, sealed: Array) -> list[str]:
    (level, groups), warnings = widest_groups(tested), []
    for name, part in (("public", ~sealed), ("final", sealed)):
        if (units := len(np.unique(groups[part]))) < FEW_UNITS:
            warnings.append(f"The {name} score rests on {units} {level}(s), too few to tell entries apart.")
        if len(lacking := np.setdiff1d(tested.label, tested.label[part])):
            warnings.append(f"The {name} score has no event of {first_few(lacking, NAMED)}.")
    return warnings

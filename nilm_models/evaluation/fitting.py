"""One fit: a model trained on one fold with one seed. The command and the site's workers both run this."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from typing import Self

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from nilm_models.cycles import Array, Cycles
from nilm_models.errors import InputError
from nilm_models.evaluation.plan import Plan
from nilm_models.events import EventSet
from nilm_models.models.base import Model, ModelConfig, Step, Training

MAX_SEEDS = 10


class Cost(BaseModel):
    """What training took, and with what."""

    train_seconds: float
    model_size: int
    device: str
    versions: dict[str, str]
    notes: dict[str, float]

    @classmethod
    def of_one_fit(cls, costs: Sequence[Self]) -> Self:
        """The mean, so that it does not grow with the number of folds and seeds."""
        names = dict.fromkeys(name for cost in costs for name in cost.notes)
        return cls(
            train_seconds=float(np.mean([cost.train_seconds for cost in costs])),
            model_size=round(np.mean([cost.model_size for cost in costs])),
            device=", ".join(sorted({cost.device for cost in costs})),
            versions=costs[0].versions,
            notes={name: float(np.mean([c.notes[name] for c in costs if name in c.notes])) for name in names},
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """``probabilities`` are the fold's test events × the plan's classes."""

    fold: int
    seed: int
    probabilities: Array
    cost: Cost


@dataclass(frozen=True, eq=False)
class Trial:
    """A plan with its data. It holds the test cycles without their labels, so no model can be handed them."""

    plan: Plan
    train: EventSet
    test: Cycles
    backbones: Mapping[str, Model] = field(default_factory=dict)

    @cached_property
    def _shared(self) -> tuple[EventSet, Cycles]:
        """The training events and the test cycles, so that all folds and seeds featurise them once."""
        train = replace(self.train, cycles=self.train.cycles.sharing_features())
        return train, train.cycles if self.test is self.train.cycles else self.test.sharing_features()

    def fit(
        self, config: ModelConfig, fold: int, seed: int, report: Callable[[Step], None] = lambda step: None
    ) -> tuple[Fit, Model]:
        rows, (train, test) = self.plan.folds[fold], self._shared
        backbones = {name: self.backbones[name] for name in config.backbone_names()}
        model = config.build(seed)
        # Sums come out differently on different numbers of threads, and scores must not.
        with threadpool_limits(1):
            # Processor time, so that a busy worker does not make a model look dear.
            started = time.process_time()
            model.fit(train[rows.train], Training(self.plan.group[rows.train], report, backbones))
            seconds = time.process_time() - started + model.reused_seconds
            probabilities = probabilities_of(model, test[rows.test], self.plan.classes)
        libraries = ("nilm-arena", "numpy", "torch" if config.neural else "scikit-learn")
        cost = Cost(
            train_seconds=seconds,
            model_size=model.size,
            device=model.device,
            versions={name: _version(name) for name in libraries},
            notes=model.notes,
        )
        return Fit(fold, seed, probabilities, cost), model


@cache
def _version(package: str) -> str:
    try:
        return version(package)
    except ModuleNotFoundError:
        return "source"


def probabilities_of(model: Model, cycles: Cycles, classes: list[str]) -> Array:
    """Events × ``classes``, with 0 for a class that the model's training fold lacked."""
    probabilities = np.zeros((len(cycles), len(classes)), dtype=np.float32)
    probabilities[:, np.searchsorted(classes, model.classes)] = model.predict_proba(cycles)
    if not np.isfinite(probabilities).all():
        raise InputError("Training diverged: the model's outputs are not finite. Try a lower learning rate.")
    return probabilities


def pool(plan: Plan, by_fold_and_seed: Mapping[tuple[int, int], Array], seeds: int) -> Array:
    """Out-of-fold probabilities, seeds × the plan's events × classes. A missing fold means no score."""
    pooled = np.empty((seeds, len(plan.row), len(plan.classes)), dtype=np.float32)
    for seed in range(seeds):
        for k, fold in enumerate(plan.folds):
            pooled[seed, fold.positions] = by_fold_and_seed[k, seed]
    return pooled


def check_backbone(name: str, seen: Array, test_fingerprints: Array) -> None:
    """Refuse a backbone that was trained on any test event."""
    if count := np.isin(test_fingerprints, seen).sum():
        raise InputError(
            f"The backbone '{name}' was trained on {count:,} of the test events, so its score would be inflated. "
            "Use one trained on other data.",
            "config",
        )

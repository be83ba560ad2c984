"""`evaluate`: from events and a config to a report, with no server."""

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from pydantic import ConfigDict, Field

from nilm_models.errors import InputError
from nilm_models.evaluation.fitting import MAX_SEEDS, Cost, Fit, Trial, check_backbone, pool
from nilm_models.evaluation.plan import Plan
from nilm_models.evaluation.protocols import CROSS_DATASET, make_plan
from nilm_models.evaluation.renaming import rename_classes
from nilm_models.evaluation.scores import Scores, score
from nilm_models.events import EventSet
from nilm_models.models.base import Model, ModelConfig, Step
from nilm_models.models.registry import parse_config
from nilm_models.models.saving import load_model
from nilm_models.progress import Progress

#: About the time that a new process, or a first fit, spends on imports.
START_SECONDS = 1.2


class Report(Cost, Scores):
    """The scores, what they cost, and all that reproduces them."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    config: dict[str, Any]
    protocol: str
    data_hash: str
    test_data_hash: str | None
    simulated: bool
    resampled_units: int
    resampled_level: str
    warnings: list[str]
    plan: Plan = Field(exclude=True, repr=False)
    #: Seeds × the plan's events × classes.
    probabilities: np.ndarray = Field(exclude=True, repr=False)


def evaluate(
    events: EventSet,
    model: str | Mapping[str, Any] | ModelConfig,
    *,
    protocol: str | None = None,
    test: EventSet | None = None,
    seeds: int = 1,
    rename: Mapping[str, str] | None = None,
    processes: int | None = None,
    progress: Progress = lambda fraction, text: None,
) -> Report:
    """Train and score a preset or config by a ``protocol``, or on another dataset, ``test``.

    Seeds count from 0. ``rename`` maps class names to new ones, in both datasets. Folds run in up to
    ``processes`` at once, by default one a core; the scores do not depend on it.
    """
    config = parse_config(model)
    if protocol is None and test is None:
        raise InputError("Give a protocol, or a test dataset.", "protocol")
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"The number of seeds must be 1 to {MAX_SEEDS}.", "seeds")
    hashes = events.content_hash, None if test is None else test.content_hash
    events, test = rename_classes(events, test, rename or {})
    plan = make_plan(events, protocol or CROSS_DATASET, test)
    config.check(events=len(events), phases=events.cycles.phases, classes=len(plan.classes))
    tested = events if test is None else test
    backbones = load_backbones(config)
    for name, backbone in backbones.items():
        check_backbone(name, backbone.seen, tested.fingerprints[plan.row])

    fits = list(_fit_all(Trial(plan, events, tested.cycles, backbones), config, seeds, processes, progress))
    probabilities = pool(plan, {(fit.fold, fit.seed): fit.probabilities for fit in fits}, seeds)
    return Report(
        **dict(score(plan, probabilities.argmax(axis=-1))),
        **dict(Cost.of_one_fit([fit.cost for fit in fits])),
        config=config.model_dump(mode="json"),
        protocol=plan.protocol,
        data_hash=hashes[0],
        test_data_hash=hashes[1],
        simulated=events.simulated or tested.simulated,
        resampled_units=plan.units(),
        resampled_level=plan.unit_level,
        warnings=plan.warnings,
        plan=plan,
        probabilities=probabilities,
    )


def load_backbones(config: ModelConfig) -> dict[str, Model]:
    """The saved models that a config starts from. Away from the site, their names are paths."""
    return {name: load_model(Path(name)) for name in config.backbone_names()}


def _fit_all(
    trial: Trial, config: ModelConfig, seeds: int, processes: int | None, progress: Progress
) -> Iterator[Fit]:
    tasks = [(fold, seed) for seed in range(seeds) for fold in range(len(trial.plan.folds))]
    processes = processes or min(joblib.cpu_count(), 8)
    spread = config.neural
    for done, (fold, seed) in enumerate(tasks):
        if spread and min(processes, len(tasks) - done) > 1:
            yield from _fit_in_parallel(trial, config, tasks, done, processes, progress)
            return

        def show(step: Step, done: int = done) -> None:
            progress(
                (done + step.done / step.total) / len(tasks), f"Fit {done + 1} of {len(tasks)}: {step.stage}"
            )

        show(Step("starting", 0, 1))
        started = time.perf_counter()
        fit = trial.fit(config, fold, seed, show)[0]
        seconds = min(fit.cost.train_seconds, time.perf_counter() - started) - (0 if done else START_SECONDS)
        spread = seconds * (len(tasks) - done - 1) > 3 * START_SECONDS
        yield fit


def _fit_in_parallel(
    trial: Trial,
    config: ModelConfig,
    tasks: Sequence[tuple[int, int]],
    start: int,
    processes: int,
    progress: Progress,
) -> Iterator[Fit]:
    parallel = joblib.Parallel(min(processes, len(tasks) - start), return_as="generator", batch_size=1)
    fits = parallel(joblib.delayed(_fit)(trial, config, *task) for task in tasks[start:])
    for done in range(start, len(tasks)):
        progress(done / len(tasks), f"Fit {done + 1} of {len(tasks)}")
        yield next(fits)
    next(fits, None)


def _fit(trial: Trial, config: ModelConfig, fold: int, seed: int) -> Fit:
    return trial.fit(config, fold, seed)[0]

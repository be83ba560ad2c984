"""Featurising, training and predicting: a batch of a submission's folds and seeds."""

import math
from collections.abc import Callable

import numpy as np

from nilm_models.evaluation.fitting import Trial
from nilm_models.evaluation.sweeps import variants
from nilm_models.features import VIImage
from nilm_models.models.base import Model, Step
from nilm_models.models.registry import parse_config
from nilm_models.summary import waveforms
from nilm_workers.compute import Json, Work
from nilm_workers.compute.trials import open_trial

MAX_LOSSES = 300
ATTENTION_EXAMPLES = 12


def fit_batch(request: Json, work: Work) -> Json:
    """Writes ``fits``, with each fit's probabilities, and the first seed's models for the robustness test."""
    trial, sweep = open_trial(request), request["sweep"]
    configs = variants(parse_config(request["config"]), sweep)
    # A sweep's values follow one another within a fold, so that they find its pre-training in the cache.
    tasks = [(variant, fold, seed) for fold, seed in request["fits"] for variant in range(len(configs))]
    probabilities, costs, attention = {}, [], []
    for done, (variant, fold, seed) in enumerate(tasks):
        fit, model = trial.fit(configs[variant], fold, seed, reporter(work, done, len(tasks)))
        probabilities[f"{variant}-{fold}-{seed}"] = fit.probabilities
        costs.append(fit.cost.model_dump())
        if seed == 0 and not sweep:
            model.save(work.out / f"model-{fold}")
            attention += _attention(trial, model) if fold == 0 else []
    with (work.out / "fits").open("wb") as file:
        np.savez(file, allow_pickle=False, **probabilities)
    return {"costs": costs, "attention": attention}


def reporter(work: Work, done: int, total: int) -> Callable[[Step], None]:
    """Passes on the steps of one of ``total`` fits."""
    losses: list[float] = []
    work.progress(done / total, "training")

    def report(step: Step) -> None:
        if step.loss is not None and math.isfinite(step.loss):
            losses.append(round(step.loss, 5))
        thinned = losses[:: len(losses) // MAX_LOSSES + 1] or None
        work.progress((done + step.done / step.total) / total, step.stage, thinned)

    return report


def _attention(trial: Trial, model: Model) -> list[Json]:
    """Where the model looks in one test event a class. With hidden labels there are none to show."""
    plan = trial.plan
    positions = plan.folds[0].positions
    examples = positions[np.unique(plan.target[positions], return_index=True)[1][:ATTENTION_EXAMPLES]]
    cycles = trial.test[plan.row[examples]]
    if plan.sealed.any() or not (scales := model.attention(cycles)):
        return []
    along = "current" if isinstance(getattr(model.config, "features", None), VIImage) else "time"
    return [
        {
            "label": plan.classes[plan.target[position]],
            "along": along,
            "waveform": waveform.model_dump(),
            "scales": [
                {"name": name, "weights": w[k].astype(float).round(4).tolist()} for name, w in scales.items()
            ],
        }
        for k, (position, waveform) in enumerate(zip(examples, waveforms(cycles), strict=True))
    ]

"""Running models that are already trained: an ONNX entry, and every entry's robustness."""

from functools import partial
from pathlib import Path

import numpy as np

from nilm_models.evaluation import robustness
from nilm_models.evaluation.fitting import probabilities_of
from nilm_models.evaluation.onnx_models import OnnxModel
from nilm_models.models.saving import load_model
from nilm_workers.compute import Json, Work
from nilm_workers.compute.trials import open_trial


def run_onnx(request: Json, work: Work) -> Json:
    """Writes ``fits`` as training would for a single fold and seed."""
    trial = open_trial(request)
    model = OnnxModel(Path(request["onnx"]).read_bytes(), trial.plan.classes)
    shuffled = trial.plan.folds[0].shuffled
    probabilities = model(trial.test[trial.plan.row[shuffled]])[np.argsort(shuffled)]
    with (work.out / "fits").open("wb") as file:
        np.savez(file, allow_pickle=False, **{"0-0-0": probabilities})
    return {}


def measure_robustness(request: Json, work: Work) -> Json:
    trial = open_trial(request)
    classes = trial.plan.classes

    def predictor(path: str) -> robustness.Predictor:
        if request["onnx"]:
            return OnnxModel(Path(path).read_bytes(), classes)
        return partial(probabilities_of, load_model(path), classes=classes)

    return robustness.measure(
        trial.plan, trial.test, map(predictor, request["models"]), work.progress
    ).model_dump()

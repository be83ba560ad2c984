"""Opening a benchmark's files in the child."""

from nilm_models.evaluation.fitting import Trial
from nilm_models.evaluation.plan import Plan
from nilm_models.evaluation.renaming import rename_classes
from nilm_models.events import EventSet
from nilm_models.models.saving import load_model
from nilm_workers.compute import Json


def open_trial(request: Json) -> Trial:
    test = EventSet.load(request["test"]) if request["test"] else None
    train, test = rename_classes(EventSet.load(request["train"]), test, request["rename"])
    backbones = {name: load_model(path) for name, path in request.get("backbones", {}).items()}
    return Trial(Plan.load(request["plan"]), train, (test or train).cycles, backbones)

"""Training an entry's config once more, for use."""

from nilm_models.identification.training import train
from nilm_workers.compute import Json, Work
from nilm_workers.compute.trials import open_trial


def refit(request: Json, work: Work) -> Json:
    """Writes ``model``, trained and calibrated on all the events, or on the training part alone."""
    trial = open_trial(request)
    events = trial.train[trial.plan.folds[0].train] if request["training_part_only"] else trial.train
    train(events, request["config"], backbones=trial.backbones, progress=work.progress).save(
        work.out / "model"
    )
    return {}

"""The parent's side of identifying a recording."""

from nilm_arena.identifications.models import NO_MODEL, Identification
from nilm_arena.jobs import runs
from nilm_arena.jobs.models import Job, State
from nilm_arena.submissions.trained_models import usable_model
from nilm_models.errors import InputError
from nilm_workers.compute import Json
from nilm_workers.handlers.base import Fetch, Handler


def _prepare(job: Job, fetch: Fetch) -> Json:
    identification = job.run.identification
    # Asked again, since access can end while the job waits.
    model = usable_model(identification.user, identification.submission_id or 0)
    if model is None or not model.file:
        raise InputError(NO_MODEL)
    return {
        "name": identification.name,
        "file": fetch(identification.file.name),
        "model": fetch(model.file.name),
        "reading": identification.reading,
        "detection": identification.detection,
    }


def _store(job: Job, outcome: Json, files: dict[str, str]) -> None:
    problem = outcome.pop("problem", None)
    Identification.objects.filter(run=job.run_id).update(**outcome)
    if problem:
        runs.end(job.run_id, State.FAILED, problem)


HANDLERS = {"identify": Handler("nilm_workers.compute.identifying:identify_upload", _prepare, _store)}

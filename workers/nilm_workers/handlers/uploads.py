"""The parent's side of putting a large upload together."""

from nilm_arena.jobs.models import Job
from nilm_arena.uploads.receiving import record_whole
from nilm_workers.compute import Json
from nilm_workers.handlers.base import Fetch, Handler


def _prepare(job: Job, fetch: Fetch) -> Json:
    return {"chunks": [fetch(chunk.file.name) for chunk in job.run.upload.chunks.all()]}


def _store(job: Job, outcome: Json, files: dict[str, str]) -> None:
    record_whole(job.run.upload, files["whole"], outcome["sha256"])


HANDLERS = {"upload": Handler("nilm_workers.compute.uploads:join_chunks", _prepare, _store)}

"""One attempt at a claimed job, from fetching its inputs to storing its outcome."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypeVar

from botocore import exceptions as s3
from django.conf import settings
from django.db import connection

from nilm_arena.files import DATABASE_OUTAGE, local_path, stored
from nilm_arena.full_disk import disk_is_full
from nilm_arena.jobs import claims
from nilm_arena.jobs.models import Job
from nilm_workers.child import Child
from nilm_workers.child_main import failure
from nilm_workers.compute import Json
from nilm_workers.handlers import HANDLERS

HEARTBEAT_SECONDS = 0.5
WATCH_SECONDS = 0.1
RETRY_SECONDS = 0.5
#: How long finished work waits for a database or bucket that is away.
PATIENCE_SECONDS = 600
FOLDER_PREFIX = "nilm-arena-job-"
OUTAGE = (*DATABASE_OUTAGE, s3.ConnectionError, s3.HTTPClientError)
S3_BUSY = (500, 502, 503, 504)

logger = logging.getLogger(__name__)
T = TypeVar("T")


class ClaimLost(Exception):
    """The job was cancelled, or went to another worker."""


def _is_outage(error: Exception) -> bool:
    """The database or the bucket is away. A bucket that restarts or sheds load still answers, with a 5xx."""
    if isinstance(error, s3.ClientError):
        return bool(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) in S3_BUSY)
    return isinstance(error, OUTAGE) and not disk_is_full(error)


class Attempt:
    def __init__(self, job: Job, child: Child, stopping: threading.Event) -> None:
        self.job, self.child, self.stopping = job, child, stopping
        self.progress: Json = {}
        self.over = threading.Event()
        self.lost = threading.Event()
        facts = {
            "job": job.pk,
            "run": job.run_id,
            "kind": job.kind,
            "attempt": job.attempt,
            "worker": job.worker,
        }
        self.log = logging.LoggerAdapter(logger, facts)

    def run(self) -> None:
        self.log.info("Started %s", self.job)
        # A thread of its own renews the lease, also while large files move.
        threading.Thread(target=self._beat, daemon=True).start()
        try:
            self._record(self._ending())
        finally:
            self.over.set()

    def _ending(self) -> Json:
        try:
            with tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX, ignore_cleanup_errors=True) as folder:
                return self._run_in(Path(folder))
        except ClaimLost:
            return {"dropped": "it is cancelled or with another worker"}
        except Exception as error:
            if _is_outage(error):
                return {"crash": "the database or the storage was out of reach", "traceback": repr(error)}
            return failure(error)

    def _run_in(self, folder: Path) -> Json:
        handler, out = HANDLERS[self.job.kind], folder / "out"
        out.mkdir()
        request = self._patiently(
            lambda: handler.prepare(self.job, lambda name: str(local_path(name, folder)))
        )
        self.child.ask({"function": handler.compute, "request": request, "out": str(out)})
        answer = self._await_answer()
        # An unforeseen error can leave CUDA unusable, and memory that is kept would count against the next job.
        if (
            handler.untrusted
            or answer.get("our_fault")
            or self.child.memory() > settings.JOB_MEMORY_BYTES / 2
        ):
            self.child.kill()
        if "outcome" not in answer:
            return answer
        with ExitStack() as undo:
            paths = (path for path in sorted(out.iterdir()) if path.is_file())
            files = {path.name: self._patiently(partial(self._store, path, undo)) for path in paths}
            if not self._patiently(lambda: self._complete(answer["outcome"], files, undo)):
                raise ClaimLost
        return {"done": True}

    def _store(self, path: Path, undo: ExitStack) -> str:
        return undo.enter_context(
            stored(self.job.kind, path.open("rb"), self.job.run.user_id, past_quota=True)
        )

    def _complete(self, outcome: Json, files: dict[str, str], undo: ExitStack) -> bool:
        job, store, losses = self.job, HANDLERS[self.job.kind].store, self.progress.get("losses", [])
        try:
            if store is None:
                return claims.complete(job, lambda: None, losses=losses, outcome=outcome, files=files)
            # From a fresh row, since a try that was rolled back leaves its objects changed.
            return claims.complete(
                job, lambda: store(Job.objects.get(pk=job.pk), outcome, files), losses=losses
            )
        except DATABASE_OUTAGE:
            # The commit may have gone through, and then rows name these files: leave them in doubt.
            undo.pop_all()
            raise

    def _await_answer(self) -> Json:
        seconds = min(self.job.seconds or settings.JOB_SECONDS, settings.JOB_SECONDS)
        deadline = time.monotonic() + seconds
        while True:
            message = self.child.hear(WATCH_SECONDS)
            if message and "progress" not in message:
                return message
            self.progress = self.progress | message
            if self.lost.is_set():
                self.child.kill()
                raise ClaimLost
            if ending := self._reason_to_stop(seconds, deadline):
                self.child.kill()
                return ending

    def _reason_to_stop(self, seconds: int, deadline: float) -> Json | None:
        if self.stopping.is_set():
            return {"shutdown": True}
        if time.monotonic() > deadline:
            return {"failure": f"The job went past its time budget of {seconds:,} s.", "our_fault": False}
        if self.child.memory() > settings.JOB_MEMORY_BYTES:
            budget = settings.JOB_MEMORY_BYTES >> 20
            return {"failure": f"The job went past its memory budget of {budget:,} MiB.", "our_fault": False}
        return None

    def _record(self, ending: Json) -> None:
        if trace := ending.pop("traceback", None):
            self.log.error("An error in %s:\n%s", self.job, trace)
        self.log.log(logging.WARNING if "crash" in ending else logging.INFO, "Ended %s: %s", self.job, ending)
        if "failure" in ending:
            self._patiently(lambda: claims.fail(self.job, ending["failure"], ending["our_fault"]))
        elif "shutdown" in ending:
            claims.release(self.job)
        elif "crash" in ending:
            self._patiently(lambda: claims.crashed(self.job, ending["crash"]))

    def _beat(self) -> None:
        while not self.over.wait(HEARTBEAT_SECONDS):
            try:
                if not claims.heartbeat(self.job, **self.progress):
                    self.lost.set()
            except DATABASE_OUTAGE:
                connection.close()
        connection.close()

    def _patiently(self, action: Callable[[], T]) -> T:
        """Sit out a restart of the database or the bucket."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return action()
            except (*OUTAGE, s3.ClientError) as error:
                connection.close()
                if not _is_outage(error) or time.monotonic() > deadline or self.stopping.wait(RETRY_SECONDS):
                    raise

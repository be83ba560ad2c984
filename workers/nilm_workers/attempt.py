"""One attempt at a claimed job, from fetching its inputs to storing its outcome."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from nilm_arena.files import local_path, stored
from nilm_arena.jobs import claims
from nilm_arena.jobs.models import Job
from nilm_workers.child import Child
from nilm_workers.child_main import failure
from nilm_workers.compute import Json
from nilm_workers.handlers import HANDLERS

HEARTBEAT_SECONDS = 0.5
WATCH_SECONDS = 0.1
OUTAGE = (InterfaceError, OperationalError)

logger = logging.getLogger(__name__)
T = TypeVar("T")


class ClaimLost(Exception):
    """The job was cancelled, or went to another worker."""


class Attempt:
    def __init__(self, job: Job, child: Child, stopping: threading.Event) -> None:
        self.job, self.child, self.stopping = job, child, stopping
        self.progress: Json = {}
        self.over = threading.Event()
        self.lost = threading.Event()

    def run(self) -> None:
        # A thread of its own renews the lease, also while large files move.
        threading.Thread(target=self._beat, daemon=True).start()
        try:
            with tempfile.TemporaryDirectory(prefix="nilm-arena-job-") as folder:
                self._run_in(Path(folder))
        except ClaimLost:
            logger.info("Dropped %s: it is cancelled or with another worker", self.job)
        except Exception as error:
            self._end_badly(
                {"crash": "the database was out of reach"} if isinstance(error, OUTAGE) else failure(error)
            )
        finally:
            self.over.set()

    def _run_in(self, folder: Path) -> None:
        handler, out = HANDLERS[self.job.kind], folder / "out"
        out.mkdir()
        request = _patiently(lambda: handler.prepare(self.job, lambda name: str(local_path(name, folder))))
        self.child.ask({"function": handler.compute, "request": request, "out": str(out)})
        answer = self._await_answer()
        if handler.untrusted:
            self.child.kill()
        if "outcome" not in answer:
            return self._end_badly(answer)
        with ExitStack() as undo:
            paths = (path for path in sorted(out.iterdir()) if path.is_file())
            files = {
                path.name: undo.enter_context(stored(self.job.kind, path.open("rb"), self.job.run.user_id))
                for path in paths
            }
            if not _patiently(lambda: self._complete(answer["outcome"], files, undo)):
                raise ClaimLost
        return None

    def _complete(self, outcome: Json, files: dict[str, str], undo: ExitStack) -> bool:
        job, store, losses = self.job, HANDLERS[self.job.kind].store, self.progress.get("losses", [])
        try:
            if store is None:
                return claims.complete(job, lambda: None, losses=losses, outcome=outcome, files=files)
            return claims.complete(job, lambda: store(job, outcome, files), losses=losses)
        except OUTAGE:
            # The commit may have gone through, and then rows name these files: never remove them.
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

    def _end_badly(self, answer: Json) -> None:
        logger.info("%s ended with %s", self.job, answer)
        if "failure" in answer:
            _patiently(lambda: claims.fail(self.job, answer["failure"], answer["our_fault"]))
        elif "crash" in answer:
            _patiently(lambda: claims.crashed(self.job, answer["crash"]))
        else:
            claims.release(self.job)

    def _beat(self) -> None:
        while not self.over.wait(HEARTBEAT_SECONDS):
            try:
                if not claims.heartbeat(self.job, **self.progress):
                    self.lost.set()
            except OUTAGE:
                connection.close()
        connection.close()


def _patiently(action: Callable[[], T]) -> T:
    """Sit out a restart of the database, for as long as a lease lasts."""
    deadline = time.monotonic() + settings.JOB_LEASE_SECONDS
    while time.monotonic() < deadline:
        with suppress(*OUTAGE):
            return action()
        connection.close()
        time.sleep(HEARTBEAT_SECONDS)
    return action()

"""What the worker's parent process does for one kind of job."""

from collections.abc import Callable
from dataclasses import dataclass

from nilm_arena.jobs.models import Job
from nilm_workers.compute import Json

#: Turns a stored file's name into a path that the child can read.
Fetch = Callable[[str], str]


@dataclass(frozen=True)
class Handler:
    #: The child's function, as ``module:name``.
    compute: str
    #: Makes the child's request from the job.
    prepare: Callable[[Job, Fetch], Json]
    #: Writes the outcome, in the transaction that marks the job done, and takes over the stored files that it
    #: is handed by name. Without it, both wait on the job's row for later stages, until the run ends.
    store: Callable[[Job, Json, dict[str, str]], None] | None = None
    #: Whether the child runs a user's own model, and so must not be used again.
    untrusted: bool = False

"""How far a run has come, as its owner sees it."""

from dataclasses import dataclass

from django.db.models import Count, Q

from nilm_arena.jobs.models import Job, Run, State, Worker


@dataclass(frozen=True)
class Progress:
    state: str
    error: str
    fraction: float
    #: 1 for the next run to start; None once it has started.
    queue_position: int | None
    workers_alive: bool
    jobs: list[Job]


def progress_of(run: Run) -> Progress:
    jobs = list(run.jobs.defer("payload", "outcome", "files"))
    # Later stages only gather, so they would distort the fraction.
    main = [job for job in jobs if job.stage == 0]
    return Progress(
        state=run.state,
        error=run.error,
        fraction=sum(job.progress for job in main) / len(main),
        queue_position=_queue_position(run, main[0]) if run.state == State.QUEUED else None,
        workers_alive=Worker.objects.alive().exists(),
        jobs=jobs,
    )


def _queue_position(run: Run, first: Job) -> int:
    """Users take turns, so each other user is ahead by no more runs than this one has waiting."""
    waiting = Job.objects.filter(
        state=State.QUEUED, stage=0, lane=first.lane, background__lte=first.background
    )
    others = waiting.exclude(Q(run__user=run.user_id) & Q(run__gt=run.pk)).order_by().values_list("run__user")
    by_user = dict(others.annotate(runs=Count("run", distinct=True)))
    turn = by_user.get(run.user_id, 1)
    return max(1, sum(min(count, turn) for count in by_user.values()))

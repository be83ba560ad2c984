"""Which entries stand on the board: private, withdrawn, and each participant's choice for the final score."""

from django.db import transaction
from django.db.models import QuerySet

from nilm_arena.errors import check
from nilm_arena.jobs import runs
from nilm_arena.submissions.models import Choice, Score, Submission
from nilm_models.errors import InputError


def _check_not_picking(entry: Submission) -> None:
    """Once final scores show, nobody may influence which of their entries gets one."""
    if entry.benchmark.closed and not entry.choice:
        raise InputError("The deadline has passed, so your other entries stay as they are.")


@transaction.atomic
def change_entry(entry: Submission, name: str | None = None, private: bool | None = None) -> Submission:
    entry.user.lock()
    entry.refresh_from_db()
    if private not in (None, entry.private):
        _check_not_picking(entry)
    entry.name = entry.name if name is None else name
    entry.private = entry.private if private is None else private
    check(entry)
    entry.save(update_fields=["name", "private"])
    relist(entry)
    return entry


def cancel(entry: Submission) -> None:
    _check_not_picking(entry)
    runs.cancel(entry.run)


def withdraw(entry: Submission) -> None:
    """Take an entry off the board for good. It still counts as an attempt."""
    cancel(entry)
    with transaction.atomic():
        entry.user.lock()
        entry.withdrawn = True
        entry.save(update_fields=["withdrawn"])
        relist(entry)


@transaction.atomic
def choose_for_final(entry: Submission) -> None:
    entry.user.lock()
    entry.refresh_from_db()
    if not entry.benchmark.hidden:
        raise InputError("Only a benchmark with hidden labels has a final score to choose an entry for.")
    if entry.benchmark.closed:
        raise InputError("The deadline has passed, so the choice stands.")
    if entry.score is None or entry.withdrawn or entry.private:
        raise InputError("Choose an entry that is on the leaderboard.")
    _move_choice(entry, entry.pk, Choice.PICKED)
    relist(entry)


@transaction.atomic
def relist(entry: Submission) -> None:
    """Bring the board in line with an entry that is newly scored or changed."""
    entry.user.lock()
    entry.refresh_from_db(fields=["private", "withdrawn"])
    shown = not (entry.private or entry.withdrawn)
    Score.objects.filter(result__submission=entry, sealed=False).update(board=entry.board if shown else "")
    if entry.benchmark.hidden:
        _relist_final(entry)
        entry.refresh_from_db(fields=["choice"])


def _relist_final(entry: Submission) -> None:
    scores = Score.objects.filter(benchmark=entry.benchmark, result__submission__user=entry.user)
    listed = scores.filter(sealed=False).exclude(board="")
    chosen = entry.user.submissions.filter(benchmark=entry.benchmark).exclude(choice="").first()
    picked = chosen and chosen.choice == Choice.PICKED
    if not entry.benchmark.closed:
        if not (picked and listed.filter(result__submission=chosen).exists()):
            _choose_best(entry, listed)
    elif not picked and listed.filter(result__submission=entry).exists():
        # An entry that was still queued at the deadline counts, and contends with the chosen one alone.
        _choose_best(entry, scores.filter(sealed=False, result__submission__in=[entry, chosen or entry]))
    scores.filter(sealed=True).update(board="")
    for public in listed.exclude(result__submission__choice=""):
        scores.filter(sealed=True, result=public.result_id).update(board=public.board)


def _choose_best(entry: Submission, public_scores: QuerySet[Score]) -> None:
    best = public_scores.order_by("-standing", "id").values_list("result__submission", flat=True).first()
    _move_choice(entry, best, Choice.BEST)


def _move_choice(entry: Submission, chosen: int | None, why: Choice) -> None:
    entries = entry.user.submissions.filter(benchmark=entry.benchmark)
    entries.exclude(choice="").update(choice="")
    entries.filter(pk=chosen or 0).update(choice=why)

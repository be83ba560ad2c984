"""The staff's page of workers and queues."""

from django.contrib.auth.decorators import login_required
from django.db.models import Count, Min, Q, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from nilm_arena.accounts.models import StoredFile, signed_in
from nilm_arena.jobs.models import UNFINISHED, Job, Run, State, Worker
from nilm_arena.operations.health import CHECKS, passes

ROWS = 50


@login_required
def staff(request: HttpRequest) -> HttpResponse:
    if not signed_in(request).is_staff:
        raise Http404
    queued, running = Q(state=State.QUEUED), Q(state=State.RUNNING)
    queues = (
        Job.objects.filter(state__in=UNFINISHED)
        .values("lane", "neural", "background")
        .annotate(
            queued=Count("id", filter=queued),
            running=Count("id", filter=running),
            users=Count("run__user", distinct=True),
            oldest=Min("run__created", filter=queued),
        )
    )
    context = {
        "health": {name: passes(name) for name in CHECKS},
        "stored_bytes": StoredFile.objects.aggregate(sum=Sum("size", default=0))["sum"],
        "workers": Worker.objects.order_by("name"),
        "alive": set(Worker.objects.alive()),
        "queues": queues.order_by("background", "-lane", "neural"),
        "running": Job.objects.filter(running).select_related("run__user").order_by("started")[:ROWS],
        "failures": Run.objects.filter(our_fault=True).select_related("user").order_by("-finished")[:10],
    }
    return render(request, "operations/staff.html", context)

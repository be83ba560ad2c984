from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from nilm_arena.accounts.models import signed_in
from nilm_arena.benchmarks.changing import change_benchmark, delete_benchmark
from nilm_arena.benchmarks.creating import create_benchmark
from nilm_arena.benchmarks.forms import BenchmarkForm, SettingsForm
from nilm_arena.benchmarks.models import Benchmark
from nilm_arena.errors import shown_on
from nilm_arena.leaderboards.leaders import with_leaders
from nilm_arena.views import page_of


def visible_benchmark(request: HttpRequest, slug: str) -> Benchmark:
    return get_object_or_404(Benchmark.objects.visible_to(request.user).with_datasets(), slug=slug)


def benchmark_list(request: HttpRequest) -> HttpResponse:
    benchmarks = with_leaders(Benchmark.objects.visible_to(request.user).with_datasets())
    return render(request, "benchmarks/list.html", {"page": page_of(request, benchmarks)})


@login_required
def new_benchmark(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = BenchmarkForm(user, request.POST or None, request.GET.get("dataset"))
    if form.is_valid():
        with shown_on(form):
            return redirect(create_benchmark(user, **form.cleaned_data))
    return render(request, "benchmarks/new.html", {"form": form})


@login_required
def benchmark_settings(request: HttpRequest, slug: str) -> HttpResponse:
    benchmark = get_object_or_404(
        Benchmark.objects.visible_to(request.user).owned_by(request.user), slug=slug
    )
    form = SettingsForm(request.POST or None, benchmark)
    if form.is_valid():
        with shown_on(form):
            if "delete" not in request.POST:
                return redirect(change_benchmark(benchmark, **form.changes()))
            delete_benchmark(benchmark)
            return redirect("benchmarks")
    return render(request, "benchmarks/settings.html", {"benchmark": benchmark, "form": form})


def benchmark_data(request: HttpRequest, slug: str) -> HttpResponse:
    benchmark = visible_benchmark(request, slug)
    context = {
        "benchmark": benchmark,
        "folds": range(benchmark.folds),
        "readable": benchmark.readable_by(request.user),
    }
    return render(request, "benchmarks/data.html", context)

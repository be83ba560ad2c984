"""The parent's side of the jobs that an entry becomes."""

from nilm_arena.benchmarks.models import Benchmark
from nilm_arena.jobs import runs
from nilm_arena.jobs.models import Job
from nilm_arena.submissions import job_lists
from nilm_arena.submissions.models import Kind, Submission
from nilm_arena.submissions.results import record_result, record_robustness
from nilm_arena.submissions.trained_models import backbone
from nilm_models.evaluation.sweeps import variants
from nilm_models.models.registry import parse_config
from nilm_workers.compute import Json
from nilm_workers.handlers.base import Fetch, Handler


def _trial(benchmark: Benchmark, fetch: Fetch) -> Json:
    return {
        "plan": fetch(benchmark.plan_file.name),
        "train": fetch(benchmark.version.file.name),
        "test": fetch(benchmark.test_version.file.name) if benchmark.crosses_datasets else None,
        "rename": benchmark.rename,
    }


def _training(entry: Submission, fetch: Fetch) -> Json:
    names = {
        name
        for each in variants(parse_config(entry.config or {}), entry.sweep)
        for name in each.backbone_names()
    }
    backbones = {name: fetch(backbone(entry.user, name).file.name) for name in names}
    return _trial(entry.benchmark, fetch) | {
        "config": entry.config,
        "sweep": entry.sweep,
        "backbones": backbones,
    }


def _prepare_fits(job: Job, fetch: Fetch) -> Json:
    return _training(job.run.submission, fetch) | dict(job.payload)


def _prepare_onnx(job: Job, fetch: Fetch) -> Json:
    entry = job.run.submission
    return _trial(entry.benchmark, fetch) | {"onnx": fetch(entry.file.name)}


def _prepare_score(job: Job, fetch: Fetch) -> Json:
    entry = job.run.submission
    request = {"plan": fetch(entry.benchmark.plan_file.name)}
    if entry.kind == Kind.PREDICTIONS:
        return request | {"predictions": fetch(entry.file.name)}
    earlier = list(job.run.jobs.filter(stage=0))
    fits = {"fits": [fetch(each.files["fits"]) for each in earlier], "variants": entry.attempts}
    if entry.kind == Kind.ONNX:
        return (
            request | fits | {"seeds": 1, "cost": {"model_size": earlier[0].payload["size"], "device": "cpu"}}
        )
    outcomes = {
        name: [item for each in earlier for item in each.outcome[name]] for name in ("costs", "attention")
    }
    return request | fits | outcomes | {"seeds": entry.benchmark.seeds}


def _store_score(job: Job, outcome: Json, files: dict[str, str]) -> None:
    entry = job.run.submission
    result = record_result(entry, files["probabilities"], outcome)
    if entry.kind not in (Kind.CONFIG, Kind.ONNX):
        return
    # The folds' models pass to the robustness run, or they would be deleted as this one ends.
    models: dict[str, str] = {}
    earlier = list(job.run.jobs.filter(stage=0))
    for each in earlier:
        models |= {name: each.files.pop(name) for name in list(each.files) if name.startswith("model-")}
    Job.objects.bulk_update(earlier, ["files"])
    jobs = job_lists.for_robustness(models, onnx=entry.kind == Kind.ONNX, neural=earlier[0].neural)
    result.robustness_run = runs.start(entry.user, jobs)
    result.save(update_fields=["robustness_run"])


def _prepare_robustness(job: Job, fetch: Fetch) -> Json:
    entry = job.run.robustness_of.submission
    onnx = entry.kind == Kind.ONNX
    models = (
        [entry.file.name] if onnx else [job.files[f"model-{fold}"] for fold in range(entry.benchmark.folds)]
    )
    return _trial(entry.benchmark, fetch) | {"onnx": onnx, "models": [fetch(name) for name in models]}


def _store_robustness(job: Job, outcome: Json, files: dict[str, str]) -> None:
    record_robustness(job.run.robustness_of, outcome)


def _prepare_refit(job: Job, fetch: Fetch) -> Json:
    model = job.run.trained_model
    return _training(model.submission, fetch) | {"training_part_only": model.training_part_only}


def _store_refit(job: Job, outcome: Json, files: dict[str, str]) -> None:
    job.run.trained_model.file = files["model"]
    job.run.trained_model.save(update_fields=["file"])


_ROBUSTNESS = ("nilm_workers.compute.testing:measure_robustness", _prepare_robustness, _store_robustness)
HANDLERS = {
    "fits": Handler("nilm_workers.compute.fits:fit_batch", _prepare_fits),
    "refit": Handler("nilm_workers.compute.refitting:refit", _prepare_refit, _store_refit),
    "onnx": Handler("nilm_workers.compute.testing:run_onnx", _prepare_onnx, untrusted=True),
    "score": Handler("nilm_workers.compute.scoring:score_entry", _prepare_score, _store_score),
    "robustness": Handler(*_ROBUSTNESS),
    "onnx-robustness": Handler(*_ROBUSTNESS, untrusted=True),
}

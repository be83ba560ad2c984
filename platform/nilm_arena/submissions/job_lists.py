"""The jobs that each kind of entry becomes."""

import numpy as np

from nilm_arena.benchmarks.models import Benchmark
from nilm_arena.jobs.models import Job, Lane
from nilm_models.models.base import ModelConfig

# Neural fits are long and each gets a job, up to a point. Short ones are batched.
MAX_JOBS = {True: 60, False: 4}
ONNX_SECONDS = 600


def _score(stage: int) -> Job:
    return Job(kind="score", title="Scoring", stage=stage, lane=Lane.QUICK)


def for_config(benchmark: Benchmark, config: ModelConfig) -> list[Job]:
    fits = [(fold, seed) for seed in range(benchmark.seeds) for fold in range(benchmark.folds)]
    batches = np.array_split(fits, min(len(fits), MAX_JOBS[config.neural]))
    jobs = [
        Job(
            kind="fits",
            title=_title(batch.tolist(), benchmark),
            neural=config.neural,
            payload={"fits": batch.tolist()},
        )
        for batch in batches
    ]
    return [*jobs, _score(stage=1)]


def _title(fits: list[list[int]], benchmark: Benchmark) -> str:
    ends = [
        f"fold {fold}" + (f", seed {seed}" if benchmark.seeds > 1 else "")
        for fold, seed in (fits[0], fits[-1])
    ]
    return " to ".join(dict.fromkeys(ends)).capitalize()


def for_onnx(model_size: int) -> list[Job]:
    return [
        Job(kind="onnx", title="Running the model", seconds=ONNX_SECONDS, payload={"size": model_size}),
        _score(stage=1),
    ]


def for_predictions() -> list[Job]:
    return [_score(stage=0)]


def for_robustness(models: dict[str, str], onnx: bool, neural: bool) -> list[Job]:
    """``models`` are the stored files of each fold's model, which the job's run deletes when it ends."""
    kind, seconds = ("onnx-robustness", 6 * ONNX_SECONDS) if onnx else ("robustness", None)
    return [Job(kind=kind, title="Robustness", background=True, neural=neural, seconds=seconds, files=models)]

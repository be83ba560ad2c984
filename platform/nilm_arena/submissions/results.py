"""Recording what the workers found."""

from typing import Any

import numpy as np

from nilm_arena.submissions.listing import relist
from nilm_arena.submissions.models import Result, Score, Submission

PUBLIC_DECIMALS = 2


def record_result(entry: Submission, probabilities_file: str, outcome: dict[str, Any]) -> Result:
    """``outcome`` has ``cost``, ``attention``, and ``scores``: for each config, its public and final `Scores`."""
    benchmark = entry.benchmark
    result = Result(
        submission=entry,
        probabilities_file=probabilities_file,
        attention=outcome["attention"],
        **outcome["cost"],
    )
    by_config = [
        [
            _score(result, scores, sealed=bool(part), rounded=benchmark.hidden and not part)
            for part, scores in enumerate(parts)
        ]
        for parts in outcome["scores"]
    ]
    if entry.sweep:
        result.sweep_points = [
            {"value": value, "macro_f1": public.macro_f1, "macro_f1_interval": public.macro_f1_interval}
            for value, (public, *_) in zip(entry.sweep["values"], by_config, strict=True)
        ]
    result.save()
    # A sweep's best value was picked by its test score, so a sweep has no score of its own to rank.
    if not entry.sweep:
        Score.objects.bulk_create(by_config[0])
        relist(entry)
    return result


def _score(result: Result, scores: dict[str, Any], sealed: bool, rounded: bool) -> Score:
    details = dict(scores)
    low, high = details.pop("macro_f1_interval")
    figures = {name: details.pop(name) for name in ("macro_f1", "accuracy", "mcc", "kappa", "seed_sd")}
    figures |= {"low": low, "high": high}
    resampled = np.array(details.pop("resampled"), dtype="<f4").tobytes()
    if rounded:
        figures = {name: value and round(value, PUBLIC_DECIMALS) for name, value in figures.items()}
        details = {}
    return Score.of(
        result,
        sealed=sealed,
        rounded=rounded,
        standing=round(figures["macro_f1"] * 1e9),
        details=details,
        resampled_bytes=resampled,
        **figures,
    )


def record_robustness(result: Result, robustness: dict[str, Any]) -> None:
    result.robustness = robustness
    result.save(update_fields=["robustness"])
    result.scores.filter(rounded=False).update(robustness=robustness["summary"])

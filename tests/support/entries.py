"""Making entries in tests."""

import numpy as np

from nilm_arena.submissions.models import Submission


def predictions(benchmark, wrong=0):
    """A predictions file that is right but for its first `wrong` events."""
    plan = benchmark.plan()
    named = (plan.target + (np.arange(len(plan.id)) < wrong)) % len(plan.classes)
    return "\n".join(
        ["id,label", *(f"{event},{plan.classes[k]}" for event, k in zip(plan.id, named, strict=True))]
    ).encode()


def fresh(entry):
    return Submission.objects.get(pk=entry.pk)


def tiny(preset):
    """A neural config that trains in a moment."""
    return {
        "preset": preset,
        "training": {"epochs": 1, "min_batches": 1},
        **({"dro": {"epochs": 1}} if "-" in preset else {}),
    }

"""Copy what the leaderboard sorts and filters by onto each score."""

from typing import Any

from django.db import migrations, models
from django.utils import timezone

COPIES = {
    "submitter": "submission__user",
    "submitted": "submission__created",
    "method": "submission__method",
    "kind": "submission__kind",
    "train_seconds": "train_seconds",
    "model_size": "model_size",
}
KINDS = [
    ("config", "Trained here"),
    ("sweep", "Sweep"),
    ("onnx", "ONNX model"),
    ("predictions", "Predictions"),
]
FIELDS: dict[str, models.Field] = {
    "submitter": models.BigIntegerField(default=0, help_text="The user's key."),
    "submitted": models.DateTimeField(default=timezone.now),
    "method": models.CharField(default="", max_length=60),
    "kind": models.CharField(default="", max_length=12, choices=KINDS),
    "train_seconds": models.FloatField(null=True),
    "model_size": models.BigIntegerField(null=True),
}


def copy_facts(apps: Any, _: object) -> None:
    result = apps.get_model("submissions", "Result").objects.filter(pk=models.OuterRef("result"))
    copies = {name: models.Subquery(result.values(source)) for name, source in COPIES.items()}
    apps.get_model("submissions", "Score").objects.update(**copies)


class Migration(migrations.Migration):
    dependencies = [("submissions", "0001_initial")]

    operations = [
        *(
            migrations.AddField("score", name, field, preserve_default=False)
            for name, field in FIELDS.items()
        ),
        migrations.RemoveIndex("score", "submissions_benchma_1fe866_idx"),
        migrations.AddIndex(
            "score",
            models.Index(
                name="scores_for_the_leaderboard",
                fields=[
                    *("benchmark", "sealed", "-standing", "id", "board", "submitter", "submitted"),
                    *("method", "kind", "accuracy", "robustness", "train_seconds", "model_size"),
                ],
            ),
        ),
        migrations.RemoveIndex("submission", "attempts_by_user"),
        migrations.AddIndex(
            "submission",
            models.Index(name="attempts_by_user", fields=["benchmark", "user", "attempts", "run"]),
        ),
        migrations.RunPython(copy_facts, migrations.RunPython.noop),
    ]

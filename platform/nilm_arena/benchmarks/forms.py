from typing import Any

from django import forms

from nilm_arena.accounts.models import User
from nilm_arena.benchmarks.models import Benchmark
from nilm_arena.datasets.models import Dataset
from nilm_models.errors import InputError
from nilm_models.evaluation.protocols import PROTOCOLS
from nilm_models.evaluation.renaming import parse_renames

_FIELDS = forms.fields_for_model(
    Benchmark,
    ["slug", "title", "description", "seeds", "deadline", "daily_quota"],
    widgets={
        "description": forms.Textarea({"rows": 3}),
        "deadline": forms.DateTimeInput({"type": "datetime-local"}),
    },
)


class BenchmarkForm(forms.Form):
    dataset = forms.ChoiceField()
    protocol = forms.ChoiceField(
        choices=[(name, f"{name}: {rules.summary}") for name, rules in PROTOCOLS.items()],
        widget=forms.RadioSelect,
    )
    slug = _FIELDS["slug"]
    title = forms.CharField(max_length=120, required=False)
    seeds = _FIELDS["seeds"]
    description = _FIELDS["description"]
    test_dataset = forms.ChoiceField(required=False, help_text="For cross-dataset only.")
    rename = forms.CharField(
        label="Rename and merge classes",
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 3}),
        help_text="One a line, as 'Old name = New name'. Two classes with one new name are merged.",
    )
    deadline = _FIELDS["deadline"]
    daily_quota = _FIELDS["daily_quota"]

    def __init__(self, user: User, data: Any, chosen: str | None) -> None:
        published = Dataset.objects.readable_by(user).exclude(versions=None)
        choices = [
            (slug, f"{title} ({slug})") for slug, title in published.values_list("slug", "title")[:1000]
        ]
        super().__init__(
            data, initial=_suggestion(published.filter(slug=chosen).first() or published.first())
        )
        self.has_datasets = bool(choices)
        self.fields["dataset"] = forms.ChoiceField(choices=choices)
        self.fields["test_dataset"].choices = [("", "The same dataset"), *choices]  # type: ignore[attr-defined]

    def clean_rename(self) -> dict[str, str]:
        try:
            return parse_renames(self.cleaned_data["rename"].splitlines())
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class SettingsForm(forms.Form):
    title = _FIELDS["title"]
    description = _FIELDS["description"]
    daily_quota = _FIELDS["daily_quota"]
    deadline = _FIELDS["deadline"]

    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


def _suggestion(dataset: Dataset | None) -> dict[str, str]:
    """The most demanding protocol that the dataset supports."""
    if dataset is None:
        return {}
    obstacles = dataset.versions.all()[0].obstacles
    order = ["house-holdout", "random-holdout"] if dataset.labels_hidden else ["unseen-house", "stratified"]
    return {"dataset": dataset.slug, "protocol": order[1] if obstacles[order[0]] else order[0]}

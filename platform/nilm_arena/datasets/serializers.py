from rest_framework import serializers

from nilm_arena.api.fields import json_of
from nilm_arena.datasets.forms import DETAILS
from nilm_arena.datasets.models import Dataset, Version
from nilm_models.summary import Summary


class VersionSerializer(serializers.ModelSerializer):
    summary = json_of(Summary)

    class Meta:
        model = Version
        fields = ["number", "content_hash", "summary", "created"]


class VersionReportSerializer(VersionSerializer):
    class Meta(VersionSerializer.Meta):
        fields = [*VersionSerializer.Meta.fields, "classes", "report", "obstacles"]


class DatasetSerializer(serializers.ModelSerializer):
    owner = serializers.CharField(source="owner.username")
    versions = VersionSerializer(many=True, help_text="The latest first.")
    shared_with = serializers.SerializerMethodField(help_text="Only its owner is told.")

    class Meta:
        model = Dataset
        fields = ["slug", "owner", *DETAILS, "shared_with", "versions", "created"]

    def get_shared_with(self, dataset: Dataset) -> list[str] | None:
        is_owner = dataset.owner == self.context["request"].user
        return [user.username for user in dataset.shared_with.all()] if is_owner else None


class DatasetChangeSerializer(serializers.ModelSerializer):
    shared_with = serializers.ListField(
        child=serializers.CharField(max_length=150), max_length=500, required=False
    )

    class Meta:
        model = Dataset
        fields = [*DETAILS, "shared_with"]
        extra_kwargs = {"title": {"required": False}}


class NewDatasetSerializer(DatasetChangeSerializer):
    file = serializers.FileField(required=False, help_text="An event set (.npz) to be its first version.")

    class Meta(DatasetChangeSerializer.Meta):
        fields = ["slug", "file", *DatasetChangeSerializer.Meta.fields]


class NewVersionSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="An event set (.npz).")

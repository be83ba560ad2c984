"""The models that this host can train."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from nilm_models.models.registry import kinds, presets


class PresetSerializer(serializers.Serializer):
    name = serializers.CharField()
    summary = serializers.CharField()
    config = serializers.DictField()


class ModelKindSerializer(serializers.Serializer):
    kind = serializers.CharField()
    json_schema = serializers.DictField()


class Presets(APIView):
    @extend_schema(responses=PresetSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every preset, with its whole config."""
        return Response(
            [
                {"name": name, "summary": p.summary, "config": p.config.model_dump(mode="json")}
                for name, p in presets().items()
            ]
        )


class ModelKinds(APIView):
    @extend_schema(responses=ModelKindSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The JSON Schema of each kind of config."""
        return Response(
            [{"kind": kind, "json_schema": cls.model_json_schema()} for kind, cls in kinds().items()]
        )

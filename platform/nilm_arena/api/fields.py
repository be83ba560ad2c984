"""Fields that several serializers use."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers


def interval_field(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2, **options)


def json_of(model: Any, **options: Any) -> serializers.JSONField:
    """A field for JSON that a pydantic model wrote, which also gives its schema."""
    return extend_schema_field(model)(type("Field", (serializers.JSONField,), {}))(**options)

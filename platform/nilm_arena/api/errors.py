"""The API's one error shape: ``{"code", "message", "field"}``."""

import math
from typing import Any

from rest_framework import exceptions, views
from rest_framework.response import Response

from nilm_arena.errors import QuotaError
from nilm_models.errors import InputError


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, QuotaError):
        headers = {"Retry-After": str(math.ceil(error.retry_after))}
        return Response({"code": "quota", "message": str(error), "field": None}, 429, headers=headers)
    if isinstance(error, InputError):
        return Response({"code": "invalid", "message": str(error), "field": error.field}, 400)
    if (response := views.exception_handler(error, context)) is None:
        return None
    field, detail = first_problem(response.data)
    code = "invalid" if isinstance(error, exceptions.ValidationError) else getattr(detail, "code", "error")
    response.data = {"code": code, "message": f"{field}: {detail}" if field else str(detail), "field": field}
    return response


def first_problem(details: Any) -> tuple[str | None, Any]:
    """The first problem in DRF's nested report, with the dotted path of its field."""
    path = []
    while isinstance(details, dict | list):
        key, details = next(iter(details.items())) if isinstance(details, dict) else ("detail", details[0])
        if key not in ("detail", "non_field_errors"):
            path.append(str(key))
    return ".".join(path) or None, details

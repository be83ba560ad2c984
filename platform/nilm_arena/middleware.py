"""Refusing a request by its size, before a byte of its body is read."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

View = Callable[[HttpRequest], HttpResponse]


def refuse_oversized_requests(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        if not length.isdecimal() or int(length) <= settings.MAX_REQUEST_BYTES:
            return get_response(request)
        message = f"One request may carry {settings.MAX_REQUEST_BYTES >> 20:,} MiB, and this one is larger."
        if request.path.startswith("/api/"):
            return JsonResponse({"code": "too_large", "message": message, "field": None}, status=413)
        return render(request, "error.html", {"heading": "Too large", "message": message}, status=413)

    return middleware

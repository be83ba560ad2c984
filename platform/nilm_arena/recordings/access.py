"""A draft is labels: whoever may read the dataset's labels may see it, and only its owner change it."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from nilm_arena.datasets.models import Dataset
from nilm_arena.recordings.models import Draft


def allowed_draft(request: HttpRequest | Request, slug: str) -> Draft:
    allowed = Dataset.objects.readable_by if request.method in SAFE_METHODS else Dataset.objects.owned_by
    drafts = Draft.objects.filter(dataset__in=allowed(request.user)).select_related("dataset")
    return get_object_or_404(drafts, dataset__slug=slug)

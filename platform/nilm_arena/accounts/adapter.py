"""The host's choices, as django-allauth asks for them."""

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.http import HttpRequest


class Adapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return bool(settings.SIGN_UP_OPEN)


def account_options(request: HttpRequest) -> dict[str, bool]:
    """For every template."""
    return {"sign_up_open": settings.SIGN_UP_OPEN, "sends_email": settings.SENDS_EMAIL}

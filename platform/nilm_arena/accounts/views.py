from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from nilm_arena.accounts.models import TOKEN_DAYS, Token, signed_in
from nilm_arena.accounts.sign_in_links import user_of_link


class TokenForm(forms.ModelForm):
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=3650, initial=TOKEN_DAYS)
    field_order = ["name", "days", "read_only"]

    class Meta:
        model = Token
        fields = ["name", "read_only"]


@require_GET
def sign_in_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if user := user_of_link(user_id, token):
        login(request, user)
    elif request.user.pk != user_id:
        messages.error(
            request, "That sign-in link is used or out of date. Start the site again for a new one."
        )
        return redirect("account_login")
    return redirect("home")


@login_required
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user, secret = signed_in(request), None
    form = TokenForm(request.POST or None)
    if form.is_valid():
        secret, form = Token.issue(user, **form.cleaned_data)[1], TokenForm()
    return render(
        request, "accounts/account.html", {"form": form, "secret": secret, "tokens": user.tokens.all()}
    )


@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(signed_in(request).tokens, pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")

from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from nilm_arena.accounts.deleting import delete_account
from nilm_arena.accounts.forms import DeletionForm, TokenForm
from nilm_arena.accounts.models import Token, signed_in
from nilm_arena.accounts.sign_in_links import user_of_link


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
def delete(request: HttpRequest) -> HttpResponse:
    form = DeletionForm(request)
    if form.is_valid():
        delete_account(form.user)
        logout(request)
        messages.success(request, "Your account and your data are deleted.")
        return redirect("home")
    counts = {"datasets": form.user.datasets.count(), "entries": form.user.submissions.count()}
    return render(request, "accounts/delete.html", {"form": form, **counts})


@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(signed_in(request).tokens, pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")

from allauth.account.adapter import get_adapter
from django import forms
from django.contrib import messages
from django.contrib.auth import login, logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from nilm_arena.accounts.deleting import delete_account
from nilm_arena.accounts.models import TOKEN_DAYS, Token, signed_in
from nilm_arena.accounts.sign_in_links import user_of_link


class TokenForm(forms.ModelForm):
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=3650, initial=TOKEN_DAYS)
    field_order = ["name", "days", "read_only"]

    class Meta:
        model = Token
        fields = ["name", "read_only"]


class DeletionForm(forms.Form):
    username = forms.CharField(label="Your user name, to confirm")
    password = forms.CharField(widget=forms.PasswordInput({"autocomplete": "current-password"}), strip=False)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST or None)
        self.request, self.user = request, signed_in(request)
        if not self.user.has_usable_password():
            del self.fields["password"]

    def clean_username(self) -> None:
        if self.cleaned_data["username"] != self.user.username:
            raise forms.ValidationError(f"Type {self.user.username} to confirm.")

    def clean_password(self) -> None:
        # Through allauth, so that guesses here count towards the limit on sign-in attempts.
        if not get_adapter().authenticate(
            self.request, username=self.user.username, password=self.cleaned_data["password"]
        ):
            raise forms.ValidationError("That is not your password.")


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

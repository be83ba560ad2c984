from allauth.account.adapter import get_adapter
from django import forms
from django.http import HttpRequest

from nilm_arena.accounts.models import TOKEN_DAYS, Token, signed_in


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

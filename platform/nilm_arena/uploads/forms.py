from typing import Any
from uuid import UUID

from django import forms

from nilm_arena.accounts.models import User
from nilm_arena.uploads.taking import from_form
from nilm_models.errors import InputError


class DropZoneForm(forms.BaseForm):
    """Mix it into a form whose template includes ``uploads/_drop_zone.html``.

    The script sends files in chunks and posts only their ids. Without it they come whole, as ``file``.
    """

    data: Any
    files: Any

    def upload_ids(self, user: User) -> list[UUID]:
        try:
            ids = [UUID(each) for each in self.data.get("uploads", "").split()]
        except ValueError as error:
            raise InputError("Choose the files again.") from error
        ids += [from_form(user, file).pk for file in (self.files.getlist("file") if self.files else [])]
        if not ids:
            raise InputError("Choose a file first.")
        return ids

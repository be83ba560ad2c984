"""Stored files: named by chance, never by users, and removed with their rows."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import FileField, Model
from django.db.models.signals import post_delete
from django.http import FileResponse

Writer = Callable[[IO[bytes]], object]


def _written(write: Writer) -> IO[bytes]:
    draft = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    write(draft)
    draft.seek(0)
    return draft


@contextmanager
def stored(folder: str, content: IO[bytes] | Writer, user_id: int | None) -> Iterator[str]:
    """Store a user's file, or what a function writes, and yield its name. It is removed again if the block fails."""
    with _written(content) if callable(content) else content as source:
        name = default_storage.save(f"{folder}/{uuid.uuid4().hex}", File(source))
    try:
        yield name
    except Exception:
        default_storage.delete(name)
        raise


def local_path(name: str, folder: Path) -> Path:
    """Where a stored file can be read on this machine. One in a bucket is fetched into ``folder``."""
    try:
        return Path(default_storage.path(name))
    except NotImplementedError:
        with default_storage.open(name) as source, (copy := folder / uuid.uuid4().hex).open("wb") as target:
            shutil.copyfileobj(source, target)
        return copy


def download(write: Writer, filename: str) -> FileResponse:
    """What a function writes, as an attachment."""
    return FileResponse(_written(write), as_attachment=True, filename=filename)


def delete_after_commit(*names: str) -> None:
    for name in filter(None, names):
        transaction.on_commit(lambda name=name: default_storage.delete(name), robust=True)  # type: ignore[misc]


def delete_files_with_rows(*models: type[Model]) -> None:
    for model in models:
        post_delete.connect(_delete_files, model)


def _delete_files(instance: Model, **_: Any) -> None:
    fields = [field for field in instance._meta.fields if isinstance(field, FileField)]
    delete_after_commit(*(getattr(instance, field.name).name for field in fields))

"""Configs: bounded, frozen descriptions that drive validation, the web form and the reference alike."""

import hashlib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from nilm_models.errors import InputError


class Config(BaseModel):
    """Base of every config. Give each field a default, bounds and a ``description``."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, data: Mapping[str, Any]) -> Self:
        """Validate what a user wrote, or raise an `InputError` that names each key at fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            problems = [_describe(problem, data) for problem in error.errors(include_url=False)[:5]]
            raise InputError(" ".join(problems), "config") from error

    @property
    def content_hash(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def _describe(problem: Any, data: Any) -> str:
    keys = []
    for part in problem["loc"]:
        # pydantic puts the tag of a union's member into the path, where the user wrote no such key.
        if isinstance(data, Mapping) and part not in data and part == data.get("kind"):
            continue
        keys.append(str(part))
        data = data.get(part) if isinstance(data, Mapping) else data[part] if isinstance(data, list) else None
    key = ".".join(keys)
    if problem["type"] == "extra_forbidden":
        return f"Unknown config key '{key}'."
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"Config key '{key}': {message}." if key else f"{message}."

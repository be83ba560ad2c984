"""Configs: bounded, frozen descriptions that drive validation, the web form and the reference alike."""

import hashlib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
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
            known = list(_dotted_keys(cls.model_construct().model_dump(warnings=False)))
            problems = [_describe(problem, data, known) for problem in error.errors(include_url=False)[:5]]
            raise InputError(" ".join(problems), "config") from error

    @property
    def content_hash(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def _dotted_keys(values: Mapping[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        yield key
        if isinstance(value, Mapping):
            yield from (f"{key}.{inner}" for inner in _dotted_keys(value))


def _suggestion(key: str, dotted: bool, known: list[str]) -> str:
    """For a key that is misspelt, at the wrong depth, or written ``dotted``."""
    if dotted and key in known:
        return f" Nest it: '{key.rpartition('.')[2]}' goes inside '{key.rpartition('.')[0]}'."
    # The known keys are the defaults', so one may belong to another kind of featuriser than was chosen.
    by_name = {each.rpartition(".")[2]: each for each in known if each != key}
    close = get_close_matches(key.rpartition(".")[2], by_name, n=1, cutoff=0.8)
    return f" Did you mean '{by_name[close[0]]}'?" if close else ""


def _describe(problem: Any, data: Any, known: list[str]) -> str:
    keys = []
    for part in problem["loc"]:
        # pydantic puts the tag of a union's member into the path, where the user wrote no such key.
        if isinstance(data, Mapping) and part not in data and part == data.get("kind"):
            continue
        keys.append(str(part))
        data = data.get(part) if isinstance(data, Mapping) else data[part] if isinstance(data, list) else None
    key = ".".join(keys)
    if problem["type"] == "extra_forbidden":
        return f"Unknown config key '{key}'.{_suggestion(key, '.' in keys[-1], known)}"
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"Config key '{key}': {message}." if key else f"{message}."

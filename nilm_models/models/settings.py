"""A config as a flat list of settings, read off its own schema, for the web form and the reference."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from nilm_models.config import Config

BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


@dataclass(frozen=True)
class Setting:
    """``schema`` is the JSON Schema of the value, if that is of one type, and ``optional`` whether it may be null."""

    key: str
    value: Any
    description: str
    schema: dict[str, Any]
    optional: bool

    @property
    def text(self) -> str:
        """The value as one would type it."""
        if self.value is None:
            return ""
        return self.value if isinstance(self.value, str) else json.dumps(self.value)

    @property
    def allowed(self) -> str:
        if "enum" in self.schema:
            return ", ".join(map(str, self.schema["enum"]))
        return ", ".join(
            f"{sign} {self.schema[bound]:g}" for bound, sign in BOUNDS.items() if bound in self.schema
        )


@cache
def _properties(kind: type[Config]) -> dict[str, Any]:
    return dict(kind.model_json_schema()["properties"])


def settings_of(config: Config) -> list[Setting]:
    return list(_settings(config, ""))


def _settings(config: Config, prefix: str) -> Iterator[Setting]:
    values = config.model_dump(mode="json")
    for name, schema in _properties(type(config)).items():
        if isinstance(inner := getattr(config, name), Config):
            yield from _settings(inner, f"{prefix}{name}.")
        elif name != "kind":
            options = schema.get("anyOf", [schema])
            types = [option for option in options if option.get("type") != "null"]
            only = types[0] if len(types) == 1 else {}
            yield Setting(
                prefix + name, values[name], schema.get("description", ""), only, len(types) < len(options)
            )

"""A sweep: one config over a list of values for one key."""

from typing import Any

from pydantic import Field

from nilm_models.config import Config
from nilm_models.errors import InputError
from nilm_models.models.base import ModelConfig
from nilm_models.models.registry import with_value

MAX_VALUES = 20


class Sweep(Config):
    key: str = Field(
        pattern=r"^\w+(\.\w+){0,4}$", max_length=100, description="A dotted key, such as dro.strength."
    )
    values: list[Any] = Field(min_length=2, max_length=MAX_VALUES)

    def configs(self, config: ModelConfig) -> list[ModelConfig]:
        configs = [with_value(config, self.key, value) for value in self.values]
        if len({each.content_hash for each in configs}) < len(configs):
            raise InputError("The sweep has the same value twice.", "sweep")
        return configs


def variants(config: ModelConfig, sweep: dict[str, Any] | None) -> list[ModelConfig]:
    """Every config that a submission trains."""
    return [config] if sweep is None else Sweep.parse(sweep).configs(config)

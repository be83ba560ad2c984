"""The classical models."""

from nilm_models.models.base import ModelConfig

CONFIGS: tuple[type[ModelConfig], ...] = ()

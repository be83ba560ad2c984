"""The neural models."""

from nilm_models.models.base import ModelConfig

CONFIGS: tuple[type[ModelConfig], ...] = ()

"""The neural models. Their configs import no torch; `build` does."""

from nilm_models.models.base import ModelConfig
from nilm_models.models.neural.msam_config import MSAMConfig
from nilm_models.models.neural.stack_config import NetworkConfig

CONFIGS: tuple[type[ModelConfig], ...] = (NetworkConfig, MSAMConfig)

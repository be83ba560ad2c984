"""The models that need no neural network."""

from nilm_models.models.base import ModelConfig
from nilm_models.models.classical.knn import KnnConfig

CONFIGS: tuple[type[ModelConfig], ...] = (KnnConfig,)

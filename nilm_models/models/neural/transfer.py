"""Starting from the body of a network that was trained on other features or other data."""

from nilm_models.errors import InputError
from nilm_models.models.base import Model
from nilm_models.models.neural.classifier import Classifier
from nilm_models.models.neural.config import NeuralConfig
from nilm_models.models.neural.layers import describe


def transferred(config: NeuralConfig, backbone: Model | None, phases: int, classes: int) -> Classifier:
    """A copy of the backbone's body under a new head."""
    name = f"The backbone '{config.backbone}'"
    if backbone is None:
        raise InputError(f"{name} was not loaded. Pass it in Training.backbones.", "config")
    source = getattr(backbone, "network", None)
    if not isinstance(source, Classifier):
        raise InputError(f"{name} is a '{backbone.config.kind}' model, not a neural network.", "config")
    ours, theirs = config.architecture(), backbone.config.architecture()
    if key := next((key for key in ours if ours[key] != theirs.get(key)), None):
        raise InputError(
            f"{name} has another architecture. Copy '{key}' from its config into this one.", "config"
        )

    shape = config.features.shape(source.body_phases)
    if shape != source.shape:
        raise InputError(
            f"{name} takes {describe(source.shape)}, but these features are {describe(shape)}.", "config"
        )
    if (
        phases != source.body_phases
        and config.features.shape(phases)[0] * source.body_phases != shape[0] * phases
    ):
        raise InputError(
            f"{name} has another number of phases, and these features do not split by phase.", "config"
        )

    network = Classifier(config, phases, source.body_phases, classes)
    network.load_state_dict(source.state_dict() | network.head.state_dict(prefix="head."))
    return network

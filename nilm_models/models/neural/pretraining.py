"""Pre-training, done once for the same content: a DRO model, its control and a whole sweep of λ share it."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load

from nilm_models.cache import cache_folder
from nilm_models.models.neural.classifier import Classifier, layer_weights, serialise
from nilm_models.models.neural.config import NeuralConfig, Recipe
from nilm_models.models.neural.trainer import Examples, train

MAX_CACHE_BYTES = 2 << 30
_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def pretrain(
    network: Classifier, examples: Examples, config: NeuralConfig, seed: int, report: Callable[[float], None]
) -> float:
    """Train a network that was just made from ``seed``. Returns the seconds that the cache spared."""
    key = _key(network, examples, config, seed)
    if kept := _read(key):
        seconds = float(kept.pop("seconds"))
        for loss in kept.pop("losses").tolist():
            report(loss)
        network.load_state_dict(kept)
        return seconds

    losses = []

    def record(loss: float) -> None:
        losses.append(loss)
        report(loss)

    started = time.perf_counter()
    network.standardise(examples.inputs[0])
    train(network, examples, _optimiser(network, config.training), config.training, record)
    history = {"seconds": torch.tensor(time.perf_counter() - started), "losses": torch.tensor(losses)}
    _write(key, serialise(network.state_dict() | history))
    return 0.0


def _optimiser(network: Classifier, recipe: Recipe) -> torch.optim.Optimizer:
    scales = [parameter for parameter in network.parameters() if parameter.ndim <= 1]
    groups = [{"params": layer_weights(network)}, {"params": scales, "weight_decay": 0}]
    return torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)


def _key(network: Classifier, examples: Examples, config: NeuralConfig, seed: int) -> str:
    """Everything that the weights depend on. Only someone who holds the same data can arrive at a key."""
    machine = examples.inputs.device.type, torch.backends.cpu.get_cpu_capability(), torch.__version__
    sizes = examples.inputs.shape, network.head.out_features
    digest = hashlib.sha256(_SOURCE)
    digest.update(repr((config.architecture(), config.training, seed, sizes, machine)).encode())
    for tensor in (examples.inputs, examples.target):
        digest.update(tensor.cpu().contiguous().numpy().data)
    return digest.hexdigest()


def _read(key: str) -> dict[str, torch.Tensor] | None:
    with suppress(OSError, SafetensorError):
        path = cache_folder("pretraining") / f"{key}.safetensors"
        os.utime(path)
        return load(path.read_bytes())
    return None


def _write(key: str, content: bytes) -> None:
    """Keep an entry, and drop the least recently used ones beyond the limit.

    A full disk, or another process that is tidying too, must not cost a fit that has finished.
    """
    with suppress(OSError):
        folder = cache_folder("pretraining")
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as partial:
            partial.write(content)
        Path(partial.name).replace(folder / f"{key}.safetensors")
        total = 0
        for entry in sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime):
            total += entry.stat().st_size
            if total > MAX_CACHE_BYTES:
                Path(entry).unlink(missing_ok=True)

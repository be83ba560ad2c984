"""The one training loop, for pre-training and for the DRO stage of every network."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from nilm_models.cycles import Array
from nilm_models.errors import InputError
from nilm_models.models.neural.config import Recipe

WARM_UP = 0.15


@dataclass(frozen=True, eq=False)
class Examples:
    """``inputs`` is variants × events × shape; the first variant is each event as it was recorded."""

    inputs: Tensor
    target: Tensor

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.inputs[:, rows], self.target[rows])


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Make what runs inside depend on ``seed`` alone, and leave the caller's state of torch as it was."""
    threads = torch.get_num_threads()
    gpus = [torch.cuda.current_device()] if torch.cuda.is_available() else []
    with torch.random.fork_rng(gpus), torch.backends.cudnn.flags(enabled=True, deterministic=True):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        # Sums are split among threads, so their number changes the rounding.
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


@torch.enable_grad()
def train(
    module: nn.Module,
    examples: Examples,
    optimiser: torch.optim.Optimizer,
    recipe: Recipe,
    report: Callable[[float], None],
) -> None:
    """Minimise cross-entropy, reporting each epoch's mean. The optimiser's learning rate is the peak."""
    peak = optimiser.defaults["lr"]
    module.train()
    for epoch in range(recipe.epochs):
        batches, losses = _batches(examples, recipe), []
        for index, (variants, rows) in enumerate(batches):
            for group in optimiser.param_groups:
                group["lr"] = peak * _one_cycle((epoch + (index + 0.5) / len(batches)) / recipe.epochs)
            logits = module(examples.inputs[variants, rows])
            loss = nn.functional.cross_entropy(
                logits, examples.target[rows], label_smoothing=recipe.label_smoothing
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        report(finite(float(torch.stack(losses).mean())))
    optimiser.zero_grad()


def finite(value: float) -> float:
    if not math.isfinite(value):
        raise InputError("Training diverged. Lower 'training.learning_rate', or 'dro.step'.", "config")
    return value


def _batches(examples: Examples, recipe: Recipe) -> list[Tensor]:
    """One epoch's batches, each a variant and a row for every event in it.

    The remainder is spread over the batches: a last one of a single event would break batch normalisation.
    """
    count = max(1, len(examples) // recipe.batch_size)
    batches: list[Tensor] = []
    while len(batches) < recipe.min_batches:
        picks = torch.stack(
            [torch.randint(len(examples.inputs), (len(examples),)), torch.randperm(len(examples))]
        )
        batches += picks.to(examples.target.device).tensor_split(count, dim=1)
    return batches


def _one_cycle(done: float) -> float:
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))


@torch.no_grad()
def in_batches(function: Callable[[Tensor], Tensor], inputs: Tensor, recipe: Recipe) -> Tensor:
    return torch.cat([function(batch) for batch in inputs.split(recipe.batch_size)])

import numpy as np
import pytest
import torch
from scipy.optimize import minimize

from nilm_models.models.neural.operator_norms import operator_norm, proximal

ORDERS = {"spectral": 2, "one": 1, "infinity": np.inf}


def objective(x, weight, norm, t):
    return t * np.linalg.norm(x, ORDERS[norm]) + ((x - weight) ** 2).sum() / 2


def minimise(weight, norm, t):
    """SLSQP on a smooth form of the problem: X = P − N with P, N ≥ 0, and a bound on the norm."""

    def parts(z):
        return z[0], *z[1:].reshape(2, *weight.shape)

    def cost(z):
        bound, plus, minus = parts(z)
        return t * bound + ((plus - minus - weight) ** 2).sum() / 2

    def slack(z):
        bound, plus, minus = parts(z)
        if norm == "spectral":
            return bound - np.linalg.svd(plus - minus, compute_uv=False)
        return bound - (plus + minus).sum(axis=0 if norm == "one" else 1)

    start = np.r_[np.abs(weight).sum(), weight.clip(min=0).ravel(), (-weight).clip(min=0).ravel()]
    limits = {"bounds": [(0, None)] * len(start), "constraints": {"type": "ineq", "fun": slack}}
    # SLSQP now and then runs astray, depending on the BLAS, so the best of several starts counts.
    ends = (
        minimize(cost, k * start, **limits, options={"ftol": 1e-12, "maxiter": 300}).x for k in (1, 0.7, 0.3)
    )
    return min(
        (plus - minus for _, plus, minus in map(parts, ends)), key=lambda x: objective(x, weight, norm, t)
    )


@pytest.mark.parametrize("norm", ORDERS)
@pytest.mark.parametrize("shape", [(3, 5), (4, 2), (1, 4)])
@pytest.mark.parametrize("t", [0.01, 0.5, 2.0, 50.0])
def test_the_proximal_step_matches_a_numerical_minimiser(norm, shape, t):
    weight = np.random.default_rng(0).normal(size=shape)
    ours, numerical = proximal(torch.tensor(weight), norm, t).numpy(), minimise(weight, norm, t)
    assert objective(ours, weight, norm, t) <= objective(numerical, weight, norm, t) + 1e-9
    np.testing.assert_allclose(ours, numerical, atol=2e-3)


@pytest.mark.parametrize(("norm", "dual"), [("spectral", None), ("one", 0), ("infinity", 1)])
def test_a_small_step_on_a_full_sized_head_takes_off_t_in_the_dual_norm(norm, dual):
    weight = torch.randn(11, 1024, generator=torch.Generator().manual_seed(0)) / 32
    removed = (weight - proximal(weight, norm, 0.01)).double()
    size = torch.linalg.matrix_norm(removed, "nuc") if dual is None else removed.abs().amax(dim=dual).sum()
    assert size == pytest.approx(0.01, rel=1e-3)


@pytest.mark.parametrize("norm", ORDERS)
def test_zero_weights_stay_zero(norm):
    assert not proximal(torch.zeros(3, 4), norm, 0.1).any()


@pytest.mark.parametrize("norm", ORDERS)
def test_a_kernel_counts_as_filters_by_everything_else(norm):
    kernel = torch.randn(4, 2, 3, 3, generator=torch.Generator().manual_seed(0))
    assert operator_norm(kernel, norm) == pytest.approx(np.linalg.norm(kernel.reshape(4, 18), ORDERS[norm]))
    torch.testing.assert_close(
        proximal(kernel, norm, 1).reshape(4, 18), proximal(kernel.reshape(4, 18), norm, 1)
    )

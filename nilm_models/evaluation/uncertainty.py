"""How sure a score is: resampling whole houses, for intervals and for paired tests."""

import numpy as np
from scipy.special import stdtr, stdtrit

from nilm_models.cycles import Array

RESAMPLES = 1000
MAX_UNITS = 1000
ALPHA = 0.05


def draw_resamples(groups: Array, sealed: Array) -> tuple[Array, Array]:
    """Each event's independent unit, and resamples × units counts of draws.

    The sealed and the public events are resampled apart. Beyond `MAX_UNITS`, groups are pooled at random,
    which keeps them independent.
    """
    random = np.random.default_rng(0)
    pooled = random.permutation(groups.max() + 1)[groups] % MAX_UNITS
    unit = np.unique(pooled + MAX_UNITS * sealed, return_inverse=True)[1]
    sizes = [len(np.unique(unit[part])) for part in (~sealed, sealed) if part.any()]
    draws = [random.multinomial(size, np.full(size, 1 / size), RESAMPLES) for size in sizes]
    return unit, np.concatenate(draws, axis=1).astype(np.uint8)


def standard_error(resampled: Array, units: int) -> Array:
    """The bootstrap's, along the last axis, without its bias for few units."""
    return np.asarray(np.std(resampled, axis=-1, ddof=1) * np.sqrt(units / max(units - 1, 1)))


def score_interval(score: float, resampled: Array, units: int) -> tuple[float, float]:
    """A 95% interval for a score between 0 and 1.

    Percentiles of the resamples are too narrow for a few dozen houses, and collapse to a point on a perfect
    score. This is Wilson's interval, with Student's quantile, at the number of independent trials that
    would give the bootstrap's standard error. Where resampling shows no spread, each unit is one trial.
    """
    if units < 2:
        return 0.0, 1.0
    variance, most = float(standard_error(resampled, units)) ** 2, score * (1 - score)
    trials = most / variance if min(variance, most) > 1e-12 else units
    pull = stdtrit(units - 1, 1 - ALPHA / 2) ** 2 / trials
    centre, half = (score + pull / 2) / (1 + pull), np.sqrt(pull * most + pull**2 / 4) / (1 + pull)
    return float(np.clip(centre - half, 0, score)), float(np.clip(centre + half, score, 1))


def difference_margin(first: Array, second: Array, units: int) -> Array:
    """Half the width of the 95% interval for the difference of two scores on the same resamples."""
    if units < 2:
        return np.ones(np.shape(first)[:-1])
    return np.asarray(stdtrit(units - 1, 1 - ALPHA / 2) * standard_error(first - second, units))


def paired_p_value(difference: float, first: Array, second: Array, units: int, among: int = 2) -> float:
    """How likely a difference this large is between equal models, somewhere ``among`` that many.

    The leader is picked after the scores are seen, so Bonferroni's correction counts every pair.
    """
    if units < 2 or abs(difference) < 1e-12:
        return 1.0
    error = float(standard_error(first - second, units))
    # Where every unit shows the very same difference there is no spread to test with, only its sign.
    p_value = 2 * stdtr(units - 1, -abs(difference) / error) if error > 1e-7 else 2.0 ** (1 - units)
    return float(min(1, p_value * max(among * (among - 1) / 2, 1)))

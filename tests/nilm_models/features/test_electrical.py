from dataclasses import replace

import numpy as np
import pytest

from nilm_models.features import ElectricalFeatures, LoadSignature, ShapeFeatures
from nilm_models.simulator import simulate_events
from tests.support.waves import cycle_of

VECTORS = [ElectricalFeatures(), ElectricalFeatures(harmonics=30), ShapeFeatures(), LoadSignature()]


def distorted(angle):
    return 2 * np.sin(angle - 0.4) + 0.5 * np.sin(3 * angle + 1)


def test_powers_and_currents_follow_from_the_waveform():
    values = ElectricalFeatures()(cycle_of(distorted))[0]
    amps, active = np.sqrt(4.25 / 2), np.sqrt(2) * np.cos(0.4)
    crest = distorted(np.linspace(0, 2 * np.pi, 999)).max() / amps
    assert np.sinh(values[:2]) == pytest.approx([230 * active, 230 * np.sqrt(2) * np.sin(0.4)], rel=1e-3)
    assert values[2:4] == pytest.approx([active / amps, crest], rel=1e-3)
    assert np.exp(values[4:7]) == pytest.approx([amps, active, np.sqrt(amps**2 - active**2)], rel=1e-3)
    assert values[8:12] ** 2 == pytest.approx([0, 2 / amps, 0, 0.5 / amps], abs=1e-3)


@pytest.mark.parametrize("features", VECTORS)
def test_features_depend_neither_on_the_rate_nor_on_where_the_cycle_starts(features):
    slow, fast = cycle_of(distorted, samples=8), cycle_of(distorted, samples=501, start=2)
    np.testing.assert_allclose(features(slow), features(fast), atol=2e-3)


@pytest.mark.parametrize("features", VECTORS)
def test_features_do_not_depend_on_the_phase_that_a_load_is_wired_to(features):
    cycles = simulate_events(houses=1, events_per_device=1, phases=3).cycles
    rewired = replace(
        cycles, voltage=np.roll(cycles.voltage, 1, axis=1), current=np.roll(cycles.current, 1, axis=1)
    )
    assert features(cycles).shape == (len(cycles), *features.shape(3))
    np.testing.assert_allclose(features(cycles), features(rewired), atol=1e-4)


@pytest.mark.parametrize("features", VECTORS)
@pytest.mark.parametrize(("volts", "amps"), [(325, 0), (0, 1), (0, 0), (9e9, 9e9)])
def test_dead_channels_and_the_largest_counts_give_finite_features(features, volts, amps):
    values = features(cycle_of(lambda a: amps * np.sin(a - 1), lambda a: volts * np.sin(a)))
    assert values.dtype == np.float32
    assert np.isfinite(values).all()

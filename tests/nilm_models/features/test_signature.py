from dataclasses import replace

import numpy as np

from nilm_models.features import LoadSignature
from tests.support.waves import cycle_of, mains

signature = LoadSignature()


def half_wave(angle):
    return np.maximum(np.sin(angle), 0) + 0.1 * np.cos(angle)


def flat_topped(angle):
    return mains(angle) + 8 * np.sin(3 * angle) - 6 * np.sin(5 * angle)


def test_a_resistance_has_one_signature_on_clean_and_on_distorted_mains():
    clean, distorted = (
        cycle_of(lambda a, volts=volts: volts(a) / 30, volts) for volts in (mains, flat_topped)
    )
    np.testing.assert_allclose(signature(clean), signature(distorted), atol=0.01)
    kept = LoadSignature(remove_mains=False)
    assert np.abs(kept(clean) - kept(distorted)).max() > 1


def test_turning_the_plug_round_and_a_probes_offset_change_nothing():
    turned = cycle_of(lambda a: 0.3 - half_wave(a + np.pi))
    np.testing.assert_allclose(signature(turned), signature(cycle_of(half_wave)), atol=0.01)


def test_an_offset_on_an_idle_phase_does_not_hide_a_small_load():
    small = cycle_of(lambda a: 0.1 * half_wave(a))
    clean = replace(small, voltage=small.voltage.repeat(3, axis=1), current=small.current * [[1], [0], [0]])
    offset = replace(clean, current=clean.current + np.array([[0], [0.3], [0]]))
    np.testing.assert_allclose(signature(offset), signature(clean), atol=0.01)


def test_gain_shifts_only_the_sizes():
    change = signature(cycle_of(lambda a: 1000 * half_wave(a))) - signature(cycle_of(half_wave))
    np.testing.assert_allclose(change[0, :3], np.log(1000), atol=0.01)
    np.testing.assert_allclose(change[0, 3:], 0, atol=0.01)


def test_even_harmonics_of_the_voltage_probe_do_not_show():
    noisy = cycle_of(np.sin, lambda a: mains(a) + 3 * np.sin(2 * a) + 3 * np.cos(6 * a))
    np.testing.assert_allclose(signature(noisy), signature(cycle_of(np.sin)), atol=0.01)

import numpy as np
import pytest

from nilm_models.simulator.circuits import (
    ANGLE,
    Ballast,
    Dimmer,
    Heater,
    InductionMotor,
    Rectifier,
    ThreePhaseMotor,
)

SINE = np.sqrt(2) * np.sin(ANGLE)[None]
THREE_PHASES = np.sqrt(2) * np.sin(ANGLE - 2 * np.pi / 3 * np.arange(3)[:, None])


def power(current):
    return (SINE * current).mean()


def lag(current):
    return np.degrees(np.angle(np.fft.rfft(SINE)[0, 1] / np.fft.rfft(current)[0, 1]))


@pytest.mark.parametrize("circuit", [Heater(), InductionMotor(), Rectifier(), Ballast()])
def test_a_circuit_draws_about_its_rating(circuit):
    assert power(circuit.current(SINE)) == pytest.approx(1, abs=0.25)


def test_a_diode_halves_a_heaters_power():
    assert power(Heater(half_wave=1).current(SINE)) == pytest.approx(0.5)


@pytest.mark.parametrize("firing", [0.5, np.pi / 2, 2.2])
def test_a_dimmer_passes_the_power_that_its_firing_angle_leaves(firing):
    expected = 1 - firing / np.pi + np.sin(2 * firing) / (2 * np.pi)
    assert power(Dimmer(firing).current(SINE)) == pytest.approx(expected, abs=0.01)


def test_a_motor_lags_less_with_a_run_capacitor():
    assert lag(InductionMotor().current(SINE)) > 30 > lag(InductionMotor(capacitor=0.6).current(SINE)) > 0


def test_a_motor_starts_on_several_times_its_running_current():
    assert 4 < InductionMotor().starting(SINE).std() / InductionMotor().current(SINE).std() < 8


def test_a_rectifier_conducts_only_near_the_crests_and_equally_in_both():
    current = Rectifier(filter=0).current(SINE)[0]
    assert not current[np.abs(SINE[0]) < 1].any()
    np.testing.assert_allclose(current[:128], -current[128:], atol=0.01)


def test_a_choke_makes_a_lamp_lag_by_about_sixty_degrees():
    assert lag(Ballast().current(SINE)) == pytest.approx(60, abs=5)


def test_a_three_phase_motor_magnifies_unbalance_and_has_no_neutral_current():
    current = ThreePhaseMotor().current(THREE_PHASES * [[1.01], [1], [1]])
    assert np.ptp(current.std(axis=1)) / current.std() > 0.02
    np.testing.assert_allclose(current.sum(axis=0), 0, atol=1e-9)

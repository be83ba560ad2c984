import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nilm_models import Cycles


def load_current(angle):
    return 2 * np.sin(angle - 0.6) + 0.5 * np.sin(3 * angle + 1) + 0.1


def recorded(samples, periods=1, start=0.0):
    angle = np.asarray(start).reshape(1, -1, 1) + 2 * np.pi * periods * np.arange(samples) / samples
    signals = (x.astype(np.float32) for x in (325 * np.sin(angle), load_current(angle)))
    return Cycles(*signals, sample_rate=50 * samples / periods, mains_frequency=50)


@given(st.integers(40, 700), st.integers(1, 4), st.floats(0, 7), st.integers(8, 300))
def test_alignment_undoes_the_start_the_rate_and_the_number_of_cycles(samples, periods, start, length):
    cycle = recorded(samples, periods, start).aligned(length)
    angle = 2 * np.pi * np.arange(length) / length
    assert cycle.voltage[0, 0] == pytest.approx(325 * np.sin(angle), abs=1e-2)
    assert cycle.current[0, 0] == pytest.approx(load_current(angle), abs=1e-4)


def test_each_phase_is_aligned_on_its_own_voltage():
    cycle = recorded(100, start=[0, -2 * np.pi / 3, 2 * np.pi / 3]).aligned(50)
    assert cycle.current[0, 1:] == pytest.approx(cycle.current[0, [0, 0]], abs=1e-4)


def test_harmonics_that_do_not_fit_are_dropped_and_not_aliased():
    cycle = recorded(100).aligned(5)
    assert cycle.current[0, 0] == pytest.approx(
        2 * np.sin(2 * np.pi * np.arange(5) / 5 - 0.6) + 0.1, abs=1e-4
    )

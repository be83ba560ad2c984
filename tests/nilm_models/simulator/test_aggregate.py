import numpy as np
import pytest

from nilm_models import InputError
from nilm_models.simulator import simulate_aggregate, simulate_events


def watts(cycles):
    return (cycles.voltage * cycles.current).mean(axis=2).sum(axis=1)


def test_it_is_read_a_second_at_a_time_and_the_same_every_time():
    recording = simulate_aggregate(10.5, phases=3)
    shapes = [current.shape for _, current in recording.blocks()]
    assert shapes == [(3, 6000)] * 10 + [(3, 3000)]
    voltage, current = recording.arrays()
    assert (voltage.dtype, current.dtype, current.shape) == (np.float32, np.float32, (3, recording.samples))
    np.testing.assert_array_equal(current, simulate_aggregate(10.5, phases=3).arrays()[1])


@pytest.mark.parametrize("phases", [1, 3])
def test_the_power_steps_by_each_events_own_cycle(phases):
    recording = simulate_aggregate(80, events=20, phases=phases)
    power = np.prod(recording.arrays(), axis=0, dtype=float).sum(axis=0)
    assert len(recording.events) == 20
    for event in recording.events:
        at = round(event.time * 6000)
        before, after = power[at - 1200 : at].mean(), power[at + 6000 : at + 7200].mean()
        step = watts(event.cycle)[0] * (1 if event.direction == "on" else -1)
        assert after - before == pytest.approx(step, abs=0.02 * abs(step) + 0.004 * before)


def test_the_true_energy_is_what_the_samples_add_up_to():
    recording = simulate_aggregate(60, events=18, mains_frequency=60)
    measured = np.prod(recording.arrays(), axis=0, dtype=float).sum() / 6000 / 3600
    assert sum(recording.energy.values()) == pytest.approx(measured, rel=1e-3)
    assert set(recording.energy) == {event.label for event in recording.events}


def test_a_background_draws_its_watts_and_belongs_to_no_appliance():
    recording = simulate_aggregate(2, events=0, background_watts=500)
    assert np.prod(recording.arrays(), axis=0).mean() == pytest.approx(500, rel=0.1)
    assert (recording.events, recording.energy) == ([], {})


def test_a_motor_starts_with_an_inrush():
    recording = simulate_aggregate(80, events=20)
    at = round(next(event.time for event in recording.events if event.label == "Fridge") * 6000)
    current = recording.arrays()[1][0]
    first, steady = (current[start : start + 120] - current[at - 120 : at] for start in (at, at + 4800))
    assert first.std() > 2 * steady.std()


def test_the_mains_drifts_without_a_jump_between_blocks():
    voltage = simulate_aggregate(60, events=0).arrays()[0][0]
    rising = np.flatnonzero((voltage[:-1] < 0) & (voltage[1:] >= 0))
    times = (rising - voltage[rising] / np.diff(voltage)[rising]) / 6000
    frequency = 100 / np.diff(times[::100])
    assert np.abs(np.diff(times) - 0.02).max() < 1e-4
    assert 0.01 < np.ptp(frequency) < 0.12


def test_a_house_has_the_devices_that_the_event_set_gives_it():
    events = simulate_events(houses=3, seed=5)
    for event in simulate_aggregate(house=2, seed=5).events:
        same = events[events.columns["device"] == event.device]
        assert set(same.label) == {event.label}
        assert watts(event.cycle)[0] == pytest.approx(watts(same.cycles).mean(), rel=0.3)


def test_more_events_than_fit_are_refused():
    with pytest.raises(InputError, match="before and after each event"):
        simulate_aggregate(5, events=100)

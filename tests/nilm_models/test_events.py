import io

import numpy as np
import pytest

from nilm_models import EventSet, InputError
from tests.support.bad_event_sets import saved
from tests.support.needs import real_data


def reloaded(events, **changes):
    return EventSet.load(io.BytesIO(saved(events.arrays(), **changes)))


def test_a_saved_event_set_loads_whole(events, events_file):
    loaded = EventSet.load(events_file)
    assert loaded.content_hash == events.content_hash
    assert loaded.simulated
    assert set(loaded.columns) == {"house", "device", "recording", "direction", "time"}


@pytest.mark.parametrize(
    "other_way",
    [
        lambda a: {"current": a["current"].astype(">f8"), "voltage": np.asfortranarray(a["voltage"])},
        lambda a: {"current": a["current"][:, 0], "voltage": a["voltage"][:, 0]},
        lambda a: {"label": a["label"].astype("S"), "house": a["house"][:, None]},
        lambda a: {"label": np.char.add(a["label"], "  "), "direction": np.char.upper(a["direction"])},
        lambda a: {"sample_rate": np.full(len(a["label"]), int(a["sample_rate"])), "mains_frequency": [50]},
        lambda a: {"notes": np.array({"pickled": "but never opened"})},
    ],
)
def test_other_ways_of_saving_it_give_the_same_content(events, other_way):
    assert reloaded(events, **other_way(events.arrays())).content_hash == events.content_hash


def test_spellings_of_a_class_are_one_class(events):
    label = np.where(np.arange(len(events)) % 5, "Kettle", " kettle")
    assert reloaded(events, label=label).classes == ["Kettle"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda a: {"voltage": np.roll(a["voltage"], 1) ** 2}, "not a 50 Hz sine"),
        (lambda a: {"sample_rate": 2}, "Give it in hertz"),
        (lambda a: {"mains_frequency": 60}, "whole cycles"),
        (lambda a: {"sample_rate": a["sample_rate"] / 2}, "not a 50 Hz sine"),
        (lambda a: {"house": None, "houses": a["house"]}, "name it 'house'"),
        (
            lambda a: {"label": np.where(np.arange(len(a["label"])) == 2, "nan", a["label"])},
            "empty, NaN or None for events '2'",
        ),
        (lambda a: {"units": None, "Unit": "uncalibrated"}, "name it 'units'"),
        (lambda a: {"units": "mA"}, "'units' must be"),
        (lambda a: {"format_version": 99}, "newer"),
    ],
)
def test_what_would_be_misread_is_refused(events, mistake, message):
    with pytest.raises(InputError, match=message):
        reloaded(events, **mistake(events.arrays()))


def test_an_archive_that_unpacks_past_the_limit_is_refused(events_file, monkeypatch):
    monkeypatch.setattr("nilm_models.arrays.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match=r"simulated\.npz: It unpacks to"):
        EventSet.load(events_file)


def test_counts_are_not_taken_for_volts_and_lose_their_offset(events):
    counts = {
        name: (100 * events.arrays()[name] + 40_000).round().astype(np.uint32)
        for name in ("voltage", "current")
    }
    cycles = reloaded(events, units=None, **counts).cycles
    assert cycles.units == "uncalibrated"
    assert cycles.current == pytest.approx(100 * events.cycles.current, abs=2)


def test_devices_numbered_within_each_house_stay_distinct(events):
    house, device = events.columns["house"], events.columns["device"]
    random = np.random.default_rng(0)
    number = {
        name: k
        for each in np.unique(house)
        for k, name in enumerate(random.permutation(np.unique(device[house == each])))
    }
    loaded = reloaded(events, device=[number[name] for name in device])
    assert len(set(loaded.columns["device"])) == len(set(device))


@pytest.mark.parametrize("name", ["plaid-2014-cycles.npz", "plaid-lab-events.npz"])
def test_swapped_voltage_and_current_are_refused(name):
    events = EventSet.load(real_data(name))
    with pytest.raises(InputError, match="swapped"):
        reloaded(events, voltage=events.cycles.current, current=events.cycles.voltage)

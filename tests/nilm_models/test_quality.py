import numpy as np

from nilm_models.events import EventSet
from nilm_models.quality import report
from tests.support.needs import real_data


def rows_by_kind(events):
    return {finding.kind: finding.events for finding in report(events).findings}


def test_the_known_flaws_of_plaid_are_found():
    events = EventSet.load(real_data("plaid-2014-cycles.npz"))
    found = {
        kind: events.columns["recording"][rows].astype(int).tolist()
        for kind, rows in rows_by_kind(events).items()
    }
    assert found["duplicates"] == [*range(234, 239), *range(389, 394)]
    assert found["odd-voltage"] == [7, 39, 57, 77, 288, 691]


def test_each_fault_is_found_where_it_was_put_and_none_elsewhere():
    sine = np.sin(2 * np.pi * np.arange(100) / 100)
    voltage, current = np.tile(325 * sine, (20, 1)), np.r_[1:1.1:10j, 5:5.5:10j][:, None] * sine

    def events():
        label = ["Lamp"] * 10 + ["Iron"] * 10
        return EventSet.from_arrays(
            voltage=voltage, current=current, label=label, sample_rate=5000, mains_frequency=50
        )

    assert rows_by_kind(events()) == {}
    current[1], current[2], current[3] = current[1].clip(-0.8, 0.8), 0, 5.2 * sine
    voltage[4] *= 0.8
    current[5] *= -1
    expected = {"clipping": [1], "dead-channel": [2], "label": [3], "odd-voltage": [4], "negative-power": [5]}
    assert rows_by_kind(events()) == expected
    assert rows_by_kind(events()[6:13])["balance"] == list(range(7))

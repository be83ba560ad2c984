import pytest

from nilm_models.models.registry import parse_config
from nilm_models.simulator import simulate_events


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NILM_ARENA_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def events():
    return simulate_events(houses=6, events_per_device=2)


@pytest.fixture
def small():
    """Makes the config of a network that trains in a moment, with any keys changed."""
    keys = {
        "kind": "network",
        "features": {"kind": "distance-matrix", "size": 12},
        "layers": [{"kind": "conv2d", "channels": 4}, {"kind": "dense", "units": 32}, {"kind": "dropout"}],
        "training": {"epochs": 5, "learning_rate": 0.01},
        "dro": {"epochs": 3},
    }
    return lambda **changes: parse_config(keys | changes)

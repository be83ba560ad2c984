"""Simulated recordings to identify."""

import io

import numpy as np

from nilm_models.simulator import simulate_aggregate


def known_house(**options):
    """Half a minute of a house that the `events` fixture has too, with loads that are far apart."""
    return simulate_aggregate(30, house=2, events=6, sample_rate=2000, **options)


def as_npy(aggregate):
    """A file that does not tell its sample rate."""
    np.save(content := io.BytesIO(), np.vstack(aggregate.arrays()).T)
    return content.getvalue()

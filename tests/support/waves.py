"""Cycles written as formulas of the angle."""

import numpy as np

from nilm_models.cycles import Cycles


def mains(angle):
    return 230 * np.sqrt(2) * np.sin(angle)


def cycle_of(current, voltage=mains, samples=200, start=0.0):
    """One event on one phase of 50 Hz mains."""
    angle = start + 2 * np.pi * np.arange(samples) / samples
    return Cycles(*(np.float32(signal(angle))[None, None] for signal in (voltage, current)), 50 * samples, 50)

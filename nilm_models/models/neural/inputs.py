"""From cycles to a network's input."""

from dataclasses import replace

import numpy as np

from nilm_models.cycles import Array, Cycles
from nilm_models.features import Featuriser

#: RMS volts and amps that the median event of an uncalibrated training set is taken to have.
NOMINAL_RMS = (230.0, 1.0)


def nominal_gains(cycles: Cycles) -> Array:
    """Volts and amps to the unit of these training cycles.

    Thresholds and scales are set in amps. One pair of gains for a whole uncalibrated dataset brings it into
    their range, whatever the converter's own gain, and keeps the ratios between appliances.
    """
    if cycles.units == "si":
        return np.ones(2, dtype=np.float32)
    rms = np.array([np.median(x.std(axis=2).max(axis=1)) for x in (cycles.voltage, cycles.current)])
    return np.asarray(NOMINAL_RMS / np.where(rms > 0, rms, 1), dtype=np.float32)


def featurise(featuriser: Featuriser, cycles: Cycles, gains: Array) -> Array:
    """Features of the scaled cycles. Negative gains reverse the plug, which changes no appliance."""
    return featuriser(
        replace(cycles, voltage=cycles.voltage * gains[0], current=cycles.current * gains[1], units="si")
    )

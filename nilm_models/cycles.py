"""Steady mains cycles: what every model takes."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Array = NDArray[Any]
Units = Literal["si", "uncalibrated"]


@dataclass(frozen=True, eq=False)
class Cycles:
    """Whole mains cycles of voltage and current, one row an event, with no labels.

    ``voltage`` and ``current`` are float32, events × phases × samples, in volts and amps when ``units``
    is ``"si"``. A row may span several cycles and start at any phase.
    """

    voltage: Array
    current: Array
    sample_rate: float
    mains_frequency: float
    units: Units = "si"

    def __len__(self) -> int:
        return len(self.current)

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, voltage=self.voltage[rows], current=self.current[rows])

    @property
    def phases(self) -> int:
        return int(self.current.shape[1])

    @property
    def samples(self) -> int:
        return int(self.current.shape[2])

    @property
    def periods(self) -> int:
        """How many mains cycles a row spans."""
        return max(1, round(self.samples * self.mains_frequency / self.sample_rate))

    @property
    def power(self) -> Array:
        """Each event's active power, summed over its phases."""
        return np.asarray((self.voltage * self.current).mean(axis=-1).sum(axis=-1))

    def harmonics(self) -> tuple[Array, Array]:
        """Complex peak amplitudes of voltage and current, events × phases × orders (0 is DC).

        Time is counted from the rising zero of each phase's own voltage fundamental, so the result does
        not depend on where a row starts, nor on which phase an appliance is wired to. Keeping only the
        multiples of the mains frequency averages the cycles of a row. Orders stop below Nyquist.
        """
        bins = slice(0, (self.samples + 1) // 2, self.periods)
        voltage, current = (fft.rfft(x, norm="forward")[..., bins] for x in (self.voltage, self.current))
        orders = np.arange(voltage.shape[-1], dtype=np.float32)
        start = np.angle(voltage[..., 1:2]) + np.float32(np.pi / 2)
        turn = np.exp(-1j * orders * start) * np.where(orders > 0, np.float32(2), np.float32(1))
        return voltage * turn, current * turn

    def aligned(self, samples: int) -> Self:
        """One cycle a row, ``samples`` long, starting at the rising zero of the voltage.

        Resampling is band-limited: harmonics that the new length cannot hold are dropped, not aliased.
        """
        voltage, current = (synthesise(spectrum, samples) for spectrum in self.harmonics())
        return replace(self, voltage=voltage, current=current, sample_rate=samples * self.mains_frequency)


def synthesise(harmonics: Array, samples: int) -> Array:
    """One float32 cycle of ``samples`` from complex peak amplitudes (… × orders, 0 is DC)."""
    spectrum = harmonics[..., : (samples + 1) // 2] / 2
    spectrum[..., 0] *= 2
    return np.asarray(fft.irfft(spectrum, samples, norm="forward"), dtype=np.float32)

"""Circuit models: the steady current that each draws from one cycle of voltage.

Everything is per unit. Waveforms are phases × `POINTS`; a voltage has an RMS near 1, and a circuit at its
rated load draws an active power near 1 on each phase. Reactances are those at the mains frequency.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import fft

from nilm_models.cycles import Array

POINTS = 256
STEP = 2 * np.pi / POINTS
ANGLE = np.arange(POINTS) * STEP
ORDERS = np.arange(POINTS // 2 + 1)


class Circuit(ABC):
    @abstractmethod
    def current(self, voltage: Array, load: float = 1.0) -> Array:
        """The steady current when working at ``load`` times the rating."""

    def starting(self, voltage: Array) -> Array:
        """The current at the moment of switching on."""
        return self.current(voltage)


def _through(admittance: Array, voltage: Array) -> Array:
    """The current of a linear circuit, given its admittance at each of `ORDERS`."""
    return np.asarray(fft.irfft(admittance * fft.rfft(voltage), POINTS))


def _angle(voltage: Array) -> Array:
    """Radians since the rising zero of each phase's fundamental."""
    return np.asarray(ANGLE + np.angle(fft.rfft(voltage)[..., 1:2]) + np.pi / 2)


@dataclass(frozen=True)
class Heater(Circuit):
    """A resistance, with the share ``half_wave`` of it behind a diode, as for a low setting."""

    half_wave: float = 0.0

    def current(self, voltage: Array, load: float = 1.0) -> Array:
        return voltage - self.half_wave * np.minimum(voltage, 0)


@dataclass(frozen=True)
class InductionMotor(Circuit):
    """The Steinmetz equivalent circuit, with a core that saturates and an optional run capacitor."""

    slip: float = 0.04
    leakage: float = 0.15
    magnetising: float = 1.5
    saturation: float = 0.2
    capacitor: float = 0.0

    def current(self, voltage: Array, load: float = 1.0) -> Array:
        return self._at_slip(voltage, self.slip * load)

    def starting(self, voltage: Array) -> Array:
        return self._at_slip(voltage, 1.0)

    def _at_slip(self, voltage: Array, slip: float) -> Array:
        flux = _through(np.concatenate([[0], 1 / (1j * ORDERS[1:])]), voltage)
        core = (flux + self.saturation * flux**5 / 4) / self.magnetising
        capacitor = self.capacitor * 1j * ORDERS / (1 + 0.15j * ORDERS)
        return core + _through(self._rotor(slip) + capacitor, voltage)

    def _rotor(self, slip: float) -> Array:
        # A harmonic's field turns so fast that the rotor seems to it to stand still.
        slips = np.where(ORDERS == 1, slip, 1.0)
        return 1 / (0.05 + 0.9 * self.slip / slips + 1j * ORDERS * self.leakage)


@dataclass(frozen=True)
class ThreePhaseMotor(InductionMotor):
    """An induction motor in star with no neutral, so that no zero-sequence current flows."""

    def _at_slip(self, voltage: Array, slip: float) -> Array:
        lags = np.exp(-2j * np.pi * np.arange(3) / 3)[:, None]
        positive = (fft.rfft(voltage)[:, 1:2] / lags).mean() * lags
        balanced = 2 / POINTS * (positive * np.exp(1j * ANGLE)).real
        # Unbalance and harmonics meet only the small impedance of a rotor at rest.
        current = super()._at_slip(balanced, slip) + _through(self._rotor(1.0), voltage - balanced)
        return np.asarray(current - current.mean(axis=0))


@dataclass(frozen=True)
class Rectifier(Circuit):
    """A diode bridge that charges a capacitor through a small impedance, behind a filter capacitor.

    ``smoothing`` is ωRC of the capacitor and its load.
    """

    smoothing: float = 25.0
    resistance: float = 0.03
    reactance: float = 0.005
    filter: float = 0.05

    def current(self, voltage: Array, load: float = 1.0) -> Array:
        pulses = np.array([self._charge(np.abs(phase).tolist(), load) for phase in voltage])
        return pulses * np.sign(voltage) + _through(self.filter * 1j * ORDERS / (1 + 0.1j * ORDERS), voltage)

    def starting(self, voltage: Array) -> Array:
        return voltage / (self.resistance + 0.05)

    def _charge(self, rectified: list[float], load: float) -> list[float]:
        """Step by backward Euler until the ripple repeats, and keep the last cycle of current."""
        inertia, elastance = self.reactance / STEP, 1.8 * STEP / self.smoothing
        impedance, kept = inertia + self.resistance + elastance, 1 - load * STEP / self.smoothing
        current, stored, drawn = 0.0, 0.92 * max(rectified), []
        for supply in rectified * 6:
            current = max(0.0, (inertia * current + supply - stored) / impedance)
            stored = stored * kept + current * elastance
            drawn.append(current)
        return drawn[-POINTS:]


@dataclass(frozen=True)
class Ballast(Circuit):
    """A discharge lamp behind a choke. Its ``arc`` voltage opposes the current, whichever way it flows."""

    arc: float = 0.45
    capacitor: float = 0.0

    def current(self, voltage: Array, load: float = 1.0) -> Array:
        lag = np.arccos(np.pi * self.arc / (2 * np.sqrt(2)))
        arc = self.arc * np.tanh(20 * np.sin(_angle(voltage) - lag))
        lamp = _through(1 / (self.arc * (0.06 + 0.75j * ORDERS)), voltage - arc)
        return lamp + _through(self.capacitor * 1j * ORDERS / (1 + 0.15j * ORDERS), voltage)


@dataclass(frozen=True)
class Dimmer(Circuit):
    """A filament behind a triac, which fires ``firing`` radians into each half cycle."""

    firing: float = 1.2

    def current(self, voltage: Array, load: float = 1.0) -> Array:
        return voltage * np.clip((_angle(voltage) % np.pi - self.firing / load) / STEP, 0, 1)

    def starting(self, voltage: Array) -> Array:
        """A cold filament has a fraction of its working resistance."""
        return 5 * self.current(voltage)

"""A load's signature: what stays the same when it is plugged in at another house."""

from typing import Literal

import numpy as np
from pydantic import Field

from nilm_models.cycles import Array, Cycles, synthesise
from nilm_models.features.base import Featuriser
from nilm_models.features.electrical import FLOOR, ranked_harmonics, rms

HIGHEST = 15
#: Odd harmonics up to this order are given one by one.
SINGLY = 9
#: Distortion is told apart in proportion below this share of the current, and by ratio above it.
KNEE = 0.02
#: Shares of the current under which distortion is taken for noise.
NOISE = 0.003
#: The share of the apparent power under which P or Q is lost in a probe's phase error.
SKEW = 0.02


class LoadSignature(Featuriser):
    """The size, phase angle and distortion of the most loaded phase, and the share that the others carry.

    Distortion is on a scale that is fine near zero, as heaters and motors differ by a percent or two.
    Turning the plug round, an offset in a probe and the choice of phase change nothing. Gain shifts only
    the sizes.
    """

    kind: Literal["signature"] = "signature"
    harmonics: int = Field(HIGHEST, ge=3, le=HIGHEST, description="The highest order of harmonic to use.")
    remove_mains: bool = Field(
        True,
        description="Subtract the distortion that a plain resistance would take from this house's mains.",
    )

    def shape(self, phases: int) -> tuple[int, ...]:
        return (7 + 3 * (SINGLY // 2) + 4 + (HIGHEST + 1) + 2 * (phases - 1),)

    def _compute(self, cycles: Cycles) -> Array:
        voltage, current = ranked_harmonics(cycles, HIGHEST)
        for spectrum in (voltage, current):
            spectrum[..., 0] = spectrum[..., self.harmonics + 1 :] = 0
        amps = rms(current[:, :1]) + FLOOR
        # As shares of the first phase, with each voltage's fundamental turned to the real axis.
        fundamentals = 1j * current[..., 1] / (np.sqrt(2) * amps)
        size = np.log(amps[:, 0] * (rms(voltage[:, 0]) + FLOOR))
        distortion = self._distortion(voltage[:, 0], current[:, 0]) / (np.sqrt(2) * amps)
        others = fundamentals[:, 1:]
        parts = [_power(size, fundamentals[:, 0]), *_harmonics(distortion), others.real, others.imag]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def _distortion(self, voltage: Array, current: Array) -> Array:
        distortion = current.copy()
        if self.remove_mains:
            conductance = (current[:, 1] * voltage[:, 1].conj()).real / (np.abs(voltage[:, 1]) ** 2 + FLOOR)
            # Mains has next to no even harmonics. Subtracting what the probe shows there would add only its
            # noise, by which a model learns to tell instruments apart instead of appliances.
            distortion[:, 1::2] -= conductance[:, None] * voltage[:, 1::2]
        distortion[:, 1] = 0
        return distortion


def _power(size: Array, fundamental: Array) -> Array:
    angle = np.angle(fundamental)
    active, reactive = np.cos(angle), np.sin(angle)
    columns = [
        size,
        size + np.log(np.abs(active) + SKEW),
        size + np.log(np.abs(reactive) + SKEW),
        active,
        reactive,
        np.arcsinh(reactive / (5 * SKEW)),
        np.abs(fundamental),
    ]
    return np.stack(columns, axis=1)


def _harmonics(distortion: Array) -> list[Array]:
    odd = distortion * (np.arange(HIGHEST + 1) % 2)
    low = odd[:, 3 : SINGLY + 1 : 2]
    compressed = np.exp(1j * np.angle(low)) * np.arcsinh(np.abs(low) / KNEE)
    bands = odd, odd[:, SINGLY:], distortion[:, 2:3], distortion[:, 4::2]
    sizes = np.column_stack([np.abs(low), *(np.linalg.norm(band, axis=1) for band in bands)])
    half_cycle = synthesise(odd, 2 * (HIGHEST + 1))[:, : HIGHEST + 1]
    return [compressed.real, compressed.imag, np.log(sizes + NOISE), np.arcsinh(half_cycle / KNEE)]

"""Measuring the mains sine: its frequency, its phase, and where each of its cycles starts."""

import numpy as np
from scipy import fft

from nilm_models.cycles import Array

LOWEST_HZ, HIGHEST_HZ = 45.0, 65.0


def fit_sine(frames: Array, period: float) -> Array:
    """The complex peak amplitude, at the middle of each frame (… × samples), of the best sine plus offset."""
    angle = 2 * np.pi / period * (np.arange(frames.shape[-1]) - (frames.shape[-1] - 1) / 2)
    basis = np.stack([np.cos(angle, dtype=np.float32), -np.sin(angle, dtype=np.float32)])
    # About the middle, sine and cosine are orthogonal, and only the cosine can be mistaken for an offset.
    basis -= basis.mean(axis=1, keepdims=True)
    parts = frames @ (basis.T / (basis**2).sum(axis=1))
    return np.asarray(parts[..., 0] + 1j * parts[..., 1])


def strongest_period(wave: Array) -> float | None:
    """Samples a cycle of the strongest tone in a stretch, if it holds about a whole cycle of one."""
    length = fft.next_fast_len(4 * len(wave), real=True)
    peak = int(np.abs(fft.rfft(wave - wave.mean(), length)).argmax())
    return refined_period(wave, length / peak) if peak and 3 < length / peak < 1.5 * len(wave) else None


def refined_period(wave: Array, period: float) -> float:
    """Improve an estimate by how far the phase moves from the first cycle of a stretch to the last."""
    for reach in (2, 8, np.inf):
        length = round(period)
        lag = int(min(len(wave) - length, reach * period))
        if lag < period / 8:
            break
        first, last = fit_sine(np.stack([wave[:length], wave[lag : lag + length]]), period)
        slip = np.angle(last * np.conj(first) * np.exp(-2j * np.pi * lag / period)) / (2 * np.pi)
        period = 1 / float(np.clip(1 / period + slip / lag, 0.8 / period, 1.25 / period))
    return period


def rising_zeros(voltage: Array, period: float) -> Array:
    """Where the fundamental rises through zero, in fractional samples. Noise and harmonics do not move it."""
    length = round(period)
    count = len(voltage) // length
    middles = np.arange(count) * length + (length - 1) / 2
    phase = np.angle(fit_sine(voltage[: count * length].reshape(count, length), period)) / (2 * np.pi) + 0.25
    slip = np.unwrap(phase - middles / period, period=1)
    places = np.r_[0, middles, len(voltage) - 1]
    cycles = places / period + np.r_[slip[0], slip, slip[-1]]
    return np.asarray(
        np.interp(np.arange(np.ceil(cycles[0]), cycles[-1]), np.maximum.accumulate(cycles), places)
    )


def nominal_frequency(measured: float) -> float:
    return 50.0 if measured < 55 else 60.0

"""Simulated mains waveforms whose every value is known, and writing them as instruments do."""

import numpy as np
import polars as pl
import soundfile

HARMONICS = {1: (2.0, -0.4), 3: (0.8, 1.0), 5: (0.4, 2.0), 13: (0.1, 0.5)}


def load_current(angle):
    return sum(amps * np.sin(order * angle + shift) for order, (amps, shift) in HARMONICS.items())


def switched(rate=2000, seconds=3.0, on=1.0, off=np.inf, hertz=50.0, size=1.0, phases=1):
    """Volts and amps, phases × samples, of one load that runs from ``on`` to ``off`` seconds."""
    time = np.arange(round(rate * seconds)) / rate
    angle = 2 * np.pi * (hertz * time - np.arange(phases)[:, None] / 3) + 0.7
    noise = np.random.default_rng(0).normal(0, 0.002, angle.shape)
    return 325 * np.sin(angle), size * load_current(angle) * ((time >= on) & (time < off)) + noise


def write_csv(path, header=True, rate=2000, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = {name: np.ravel(values) for name, values in columns.items()}
    if header:
        table = {"time": np.arange(len(next(iter(table.values())))) / rate} | table
    pl.DataFrame(table).write_csv(path, include_header=header, float_precision=5)
    return path


def write_switched(path, **options):
    voltage, current = switched(**options)
    return write_csv(path, rate=options.get("rate", 2000), voltage=voltage, current=current)


def write_flac(path, rate, *channels):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.vstack(channels).T, rate, "PCM_24")
    return path


def assert_is_the_load(cycles, size=1.0, tolerance=0.01):
    """That every row holds the current of `switched`, in amps."""
    truth = size * load_current(2 * np.pi * np.arange(32) / 32)
    errors = np.linalg.norm(cycles.aligned(32).current - truth, axis=2) / np.linalg.norm(truth)
    assert errors.max() < tolerance

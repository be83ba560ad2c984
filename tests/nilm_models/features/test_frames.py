import numpy as np

from nilm_models.cycles import Cycles
from nilm_models.features import CycleFrames

ANGLE = 2 * np.pi * np.arange(48) / 48


def signals_of(current):
    cycles = Cycles(*(x[None, None].astype(np.float32) for x in (325 * np.sin(ANGLE), current)), 2400, 50)
    frames = CycleFrames(frames=16, samples=3, non_active=True)(cycles)[0]
    return frames.reshape(4, 3, 16).swapaxes(1, 2).reshape(4, 48)


def test_frames_are_consecutive_pieces_of_the_cycle():
    voltage, current, compressed, _ = signals_of(5 * np.cos(ANGLE))
    np.testing.assert_allclose([voltage, current], [np.sin(ANGLE), np.cos(ANGLE)], atol=1e-5)
    np.testing.assert_allclose(np.sinh(3 * compressed) / 10, 5 * np.cos(ANGLE), atol=1e-4)


def test_the_non_active_current_is_what_a_resistor_would_not_draw():
    current = 5 * np.sin(ANGLE) + 0.1 * np.sin(3 * ANGLE)
    non_active = np.sinh(2 * signals_of(current)[3]) / 50 * current.max()
    np.testing.assert_allclose(non_active, 0.1 * np.sin(3 * ANGLE), atol=1e-4)

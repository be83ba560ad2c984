import numpy as np
import pytest

from nilm_models.features.shape import NAMES, ShapeFeatures
from tests.support.waves import cycle_of


def shape_of(current):
    return dict(zip(NAMES, ShapeFeatures()(cycle_of(current, start=1))[0], strict=True))


def test_a_resistance_is_a_straight_line():
    line = {"span": np.log(6), "middle peak": 0.5, "middle slope": 1}
    assert shape_of(lambda a: 3 * np.sin(a)) == pytest.approx(dict.fromkeys(NAMES, 0) | line, abs=0.01)


@pytest.mark.parametrize("lag", [0.3, 1.0, -0.5])
def test_a_linear_load_is_an_ellipse(lag):
    width = abs(np.sin(lag))
    ellipse = {
        "span": np.log(2),
        "area": np.pi * width,
        "signed area": np.pi * np.sin(lag),
        "asymmetry": 0,
        "curvature": 0,
        "intersections": 0,
        "middle peak": np.sin(np.pi / 6 + abs(lag)),
        "middle slope": np.cos(lag),
        "end area": (2 * np.pi / 3 - np.sqrt(3) / 2) * width,
        # The admittance is cos(lag) - sin(lag) cot(angle), for angles of 30° to 150°.
        "admittance variation": width * np.sqrt(3 * np.sqrt(3) / np.pi - 1),
    }
    assert shape_of(lambda a: np.sin(a - lag)) == pytest.approx(ellipse, abs=0.015)


def test_a_cubic_bends_the_mean_line():
    assert shape_of(lambda a: np.sin(a) ** 3)["curvature"] == pytest.approx(2 / np.sqrt(27), abs=0.01)


def test_a_figure_of_eight_crosses_once_and_its_lobes_cancel():
    shape = shape_of(lambda a: np.sin(2 * a))
    assert (shape["intersections"], shape["signed area"], shape["area"]) == pytest.approx(
        (1, 0, 8 / 3), abs=0.01
    )


def test_a_half_wave_is_wholly_asymmetric():
    assert shape_of(lambda a: np.maximum(np.sin(a), 0))["asymmetry"] == pytest.approx(1, abs=0.01)

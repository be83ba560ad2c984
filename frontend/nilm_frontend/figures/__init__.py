"""Plotly figures, as the plain dictionaries that its script takes. The page adds the theme's colours."""

from nilm_frontend.figures.boards import differences, f1_heat_map, robustness_curves, score_against_cost
from nilm_frontend.figures.results import confusion, f1_bars, houses, losses, sweep
from nilm_frontend.figures.signals import attention, class_waveforms, waveform

__all__ = [
    "attention",
    "class_waveforms",
    "confusion",
    "differences",
    "f1_bars",
    "f1_heat_map",
    "houses",
    "losses",
    "robustness_curves",
    "score_against_cost",
    "sweep",
    "waveform",
]

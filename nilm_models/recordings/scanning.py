"""One pass over a recording: its power, its true polarity and its events."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nilm_models.cycles import Array
from nilm_models.recordings.activation import Activation, activation_at
from nilm_models.recordings.detection import Detection, Event, detect_events
from nilm_models.recordings.power import Power, measure_power
from nilm_models.recordings.recording import Recording
from nilm_models.recordings.scales import drawing_signs


@dataclass(frozen=True, eq=False)
class Scan:
    """Read on from this ``recording``: its polarity is judged on the whole file, not on excerpts."""

    recording: Recording
    power: Power
    events: list[Event]
    detection: Detection

    @cached_property
    def _times(self) -> Array:
        return np.array([event.time for event in self.events])

    def activation(self, event: Event) -> Activation:
        """The cycle of one of the events."""
        return activation_at(self.recording, self.power, event.time, self._times, self.detection)

    @property
    def reasons(self) -> list[str]:
        """All that was chosen in reading the file."""
        turned = self.recording.wiring.auto_polarity and self.recording.reversed
        return self.recording.proposal.reasons + turned * ["Power was negative, so the current is reversed."]


def scan(
    recording: Recording, detection: Detection | None = None, progress: Callable[[float], None] | None = None
) -> Scan:
    detection = detection or Detection()
    power = measure_power(recording, progress)
    if recording.wiring.auto_polarity:
        signs = drawing_signs(power.active)
        recording, power = recording.turned(signs), power.turned(signs)
    return Scan(recording, power, detect_events(power, detection), detection)

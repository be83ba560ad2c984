"""From what an instrument saved to an event set.

`load_data` does it all. Its steps are, in order: `unpack`, `plan_recordings`, `probe`, `open_recording`,
`scan`, `match_labels`, `cut_events` and `assemble`. An `InputError` from a step that is given one file
leaves naming that file to the caller.
"""

from nilm_models.recordings.activation import Activation, activation_at, steady_cycle
from nilm_models.recordings.assembly import Cut, Imported, assemble, cut_events
from nilm_models.recordings.detection import Detection, Event, detect_events
from nilm_models.recordings.importing import ImportOptions, import_data, import_upload, load_data
from nilm_models.recordings.inspection import Inspection, MainsInspection, inspect_file
from nilm_models.recordings.labels import Label, Mark, match_labels
from nilm_models.recordings.plans import Plan, Planned, plan_recordings
from nilm_models.recordings.power import Power, measure_power
from nilm_models.recordings.probing import Probe, probe
from nilm_models.recordings.reading import Proposal, Question, Reading, Wiring
from nilm_models.recordings.recording import Recording, open_recording
from nilm_models.recordings.scanning import Scan, scan
from nilm_models.recordings.sheets import Sheet, read_sheet
from nilm_models.recordings.unpacking import Dropped, Upload, unpack

__all__ = [
    "Activation",
    "Cut",
    "Detection",
    "Dropped",
    "Event",
    "ImportOptions",
    "Imported",
    "Inspection",
    "Label",
    "MainsInspection",
    "Mark",
    "Plan",
    "Planned",
    "Power",
    "Probe",
    "Proposal",
    "Question",
    "Reading",
    "Recording",
    "Scan",
    "Sheet",
    "Upload",
    "Wiring",
    "activation_at",
    "assemble",
    "cut_events",
    "detect_events",
    "import_data",
    "import_upload",
    "inspect_file",
    "load_data",
    "match_labels",
    "measure_power",
    "open_recording",
    "plan_recordings",
    "probe",
    "read_sheet",
    "scan",
    "steady_cycle",
    "unpack",
]

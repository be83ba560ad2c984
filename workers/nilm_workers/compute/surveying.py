"""Reading a draft's files: for its preview, or to keep each recording with its events."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nilm_models.corpora import plan_corpus, ready_made
from nilm_models.errors import InputError
from nilm_models.names import tidy
from nilm_models.recordings import (
    ImportOptions,
    Planned,
    Probe,
    Reading,
    Recording,
    Upload,
    match_labels,
    plan_recordings,
    probe,
    scan,
    unpack,
)
from nilm_models.recordings.importing import Batch
from nilm_models.recordings.probing import describe, like_key
from nilm_models.recordings.sheets import is_sheet
from nilm_workers.compute import Json, Work
from nilm_workers.compute.freezing import freeze
from nilm_workers.compute.uploads import lay_out

#: The preview of like files shows the one with the largest signals among this many.
CANDIDATES = 20
#: A zip may unpack to this many times the owner's free room, since text shrinks as it is imported.
UNPACKED_SHARE = 10


def read_draft(request: Json, work: Work) -> Json:
    """Writes ``samples-N`` and ``power-N`` for each recording if it imports, or ``events`` if they are ready-made."""
    options = ImportOptions.parse(request["options"])
    work.progress(0, "Unpacking")
    upload, root = _open(request, work)
    if imported := ready_made(upload.files, options.reading):
        return {"ready_made": freeze(imported, work), "notes": imported.remarks()}
    plan = plan_corpus(upload.files) or plan_recordings(upload.files)
    plan.dropped[:0] = upload.dropped
    if not plan.recordings:
        reasons = "".join(f" {drop.recording}: {drop.reason}" for drop in plan.dropped[:3])
        raise InputError(f"The upload holds no recordings of a kind that can be read.{reasons}")
    survey = Survey(plan, options, out=work.out if request["import"] else None, room=request["room"])
    for planned in plan.recordings:
        survey.enter(planned, root, request["answers"].get(root + planned.name, {}))
    others = list(plan.dropped)
    survey.run(plan.recordings, work.progress)
    for drop in plan.dropped[len(others) :]:
        survey.rows[drop.recording]["problem"] = tidy(drop.reason)
    return {
        "notes": [tidy(note) for note in plan.notes + survey.remarks()],
        "dropped": [drop.model_dump() | {"reason": tidy(drop.reason)} for drop in others],
        "probes": {key: _tidied(max(probes, key=_size)) for key, probes in survey.probes.items()},
        "recordings": list(survey.rows.values()),
    }


def _open(request: Json, work: Work) -> tuple[Upload, str]:
    """The files under the names that `convert` gives them, and the folder or zip that holds them all, if any."""
    (scratch := work.out / "unpacked").mkdir()
    upload = unpack(lay_out(request["files"], work), scratch, UNPACKED_SHARE * request["room"])
    for name in request["added"]:
        # A sheet that is sent afterwards corrects the one of its name, wherever that lies.
        namesakes = [other for other in upload.files if other.endswith(f"/{name}")]
        if len(namesakes) == 1 and name in upload.files and is_sheet(upload.files[name], set()):
            upload.files[namesakes[0]] = upload.files.pop(name)
    roots = {name[: name.find("/") + 1] for name in upload.files}
    root = roots.pop() if len(roots) == 1 else ""
    upload.files = {name.removeprefix(root): path for name, path in upload.files.items()}
    for drop in upload.dropped:
        drop.recording = drop.recording.removeprefix(root)
    return upload, root


@dataclass
class Survey(Batch):
    """Reads as a batch does, but keeps recordings and their marks in place of cutting cycles."""

    out: Path | None = None
    room: int = 0
    rows: dict[str, Json] = field(default_factory=dict)
    probes: dict[str, list[Probe]] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)

    def enter(self, planned: Planned, root: str, answers: Json) -> None:
        """The owner's word on one file outranks its sheet, which outranks the word on all like it."""
        own, shared = (Reading.parse(answers.get(whose, {})) for whose in ("own", "shared"))
        planned.reading = own.over(planned.reading).over(shared)
        if answers.get("skipped"):
            self.skipped.add(planned.name)
        self.rows[planned.name] = {
            "number": len(self.rows),
            "path": root + planned.name,
            "name": planned.name,
            "labelled": bool(planned.labels or planned.marker),
            "began": planned.began,
            "keep_dc": planned.keep_dc,
        }

    def _read(self, planned: Planned, may_wait: bool, report: Callable[[float], None]) -> bool:
        try:
            return super()._read(planned, may_wait, report)
        except InputError:
            if "like_key" not in self.rows[planned.name]:
                self._enter_unread(planned)
            raise

    def _enter_unread(self, planned: Planned) -> None:
        """A file that opens is shown with its like, so that its questions can be answered."""
        try:
            found = probe(planned.path, planned.reading.over(self.options.reading))
        except InputError:
            found = probe(planned.path)
        self.rows[planned.name] |= {"like_key": found.like_key, "proposal": found.proposal.model_dump()}
        if len(probes := self.probes.setdefault(found.like_key, [])) < CANDIDATES:
            probes.append(found)

    def _cut(self, planned: Planned, recording: Recording, report: Callable[[float], None]) -> None:
        row, key = self.rows[planned.name], like_key(recording.signal)
        row |= {"like_key": key, "proposal": recording.proposal.model_dump(), "duration": recording.duration}
        if len(probes := self.probes.setdefault(key, [])) < CANDIDATES:
            reading = Reading(sample_rate=recording.sample_rate)
            probes.append(
                describe(recording.signal, reading).model_copy(update={"proposal": recording.proposal})
            )
        if planned.name in self.skipped:
            raise InputError("It is left out, with the files like it.")
        remarks = recording.proposal.reasons
        if self.out:
            remarks = self._keep(planned, recording, self.out, report)
        for remark in remarks + [question.text for question in recording.proposal.questions]:
            self.said[remark].append(planned.name)

    def _keep(
        self, planned: Planned, recording: Recording, out: Path, report: Callable[[float], None]
    ) -> list[str]:
        size = 8 * recording.samples * len(recording.wiring.current)
        if size > self.room:
            raise InputError("There is no room for it in your storage quota. Ask the host for more.")
        found = scan(recording, self.options.detection, lambda part: report(0.6 * part))
        if planned.marker:
            marks = planned.marker(found)
        else:
            marks = match_labels(planned.labels, found.events, recording.sample_rate)
        row = self.rows[planned.name]
        found.recording.save(out / f"samples-{row['number']}")
        with (out / f"power-{row['number']}").open("wb") as file:
            found.power.save(file)
        self.room -= size
        row["proposal"] |= {"wiring": found.recording.wiring.model_dump(), "reasons": found.reasons}
        row["marks"] = [mark.model_dump() for mark in marks]
        row["steps"] = [event.model_dump() for event in found.events]
        return found.reasons


def _size(found: Probe) -> tuple[bool, float]:
    sizes = [float(np.std(channel.preview)) for channel in found.channels]
    return found.proposal.wiring is not None, float(np.log1p(sizes).sum())


def _tidied(found: Probe) -> Json:
    """Postgres holds no NUL in JSON, and a damaged header may."""
    for channel in found.channels:
        channel.name, channel.unit = tidy(channel.name), tidy(channel.unit)
    return found.model_dump()

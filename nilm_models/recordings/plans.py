"""Which files of an upload are recordings, and what labels and scales its sheets or folders give each."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path, PurePosixPath

from nilm_models.errors import InputError, first_few
from nilm_models.names import name_key, tidy
from nilm_models.recordings.labels import Label, Mark, match_labels
from nilm_models.recordings.readers import READERS, channel_files
from nilm_models.recordings.reading import Reading
from nilm_models.recordings.scanning import Scan
from nilm_models.recordings.sheets import is_sheet, read_sheet
from nilm_models.recordings.unpacking import Dropped

PROSE = re.compile(r"(readme|licen[cs]e|notes|changelog|citation)\b.*\.txt", re.IGNORECASE)
HOUSE_FOLDER = re.compile(
    r"(house|home|building|site|batch|session|day)[ _-]?\d+|\d{4}[_-]\d\d[_-]?\d\d", re.IGNORECASE
)
# Tektronix scopes save each capture in a folder of its own, ALL0001 and so on.
RUN_FOLDER = re.compile(r"(all|run|take|trial|capture|measurement)[ _-]?\d+", re.IGNORECASE)


@dataclass
class Planned:
    """A recording to import. A corpus that labels events in a way of its own gives a ``marker``."""

    name: str
    path: Path | list[Path]
    labels: list[Label] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)
    marker: Callable[[Scan], list[Mark]] | None = None
    began: float | None = None
    keep_dc: bool = False

    @property
    def labelled(self) -> bool:
        return bool(self.labels or self.marker)

    def marks(self, found: Scan) -> list[Mark]:
        if self.marker:
            return self.marker(found)
        return match_labels(self.labels, found.events, found.recording.sample_rate)


@dataclass
class Plan:
    recordings: list[Planned] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)


def plan_recordings(files: Mapping[str, Path]) -> Plan:
    """Every recording among an upload's files, with its labels if a sheet or the folders give any."""
    base_names = {PurePosixPath(name).name for name in files}
    sheets = [name for name, path in files.items() if is_sheet(path, base_names)]
    by_path: dict[Path, Planned] = {}
    by_name: dict[str, Planned] = {}
    for name, path in files.items():
        if name not in sheets and is_readable(path):
            by_name[name] = by_path.setdefault(channel_files(path)[0], Planned(name, path))
    plan = Plan(list(by_path.values()))
    for name in sheets:
        try:
            _apply_sheet(plan, name, files[name], by_name)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    if not sheets:
        _label_by_folder(plan)
    return plan


def is_readable(path: Path) -> bool:
    return path.suffix.lower() in READERS and not PROSE.fullmatch(path.name)


def _key(name: str) -> str:
    return name_key(name.replace("\\", "/")).removeprefix("./")


def _tails(key: str) -> list[str]:
    """``a/b/c``, ``b/c`` and ``c``."""
    parts = key.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _file_finder(names: Iterable[str], folder: str) -> Callable[[str, int], str | None]:
    """Sheets name files in any case, with either slash, and with more or less of the path and suffix."""
    whole: dict[str, set[str]] = {}
    ending: dict[str, set[str]] = {}
    for name in names:
        for key in (_key(name), _key(name).rpartition(".")[0]):
            whole.setdefault(key, set()).add(name)
            whole.setdefault(key.removeprefix(folder), set()).add(name)
            for tail in _tails(key):
                ending.setdefault(tail, set()).add(name)

    def find(file: str, line: int) -> str | None:
        key = _key(file)
        absolute = (
            _tails(key) if re.match(r"/|[a-z]:/|\.\./", key) else _tails(key)[:2] * (key.count("/") > 1)
        )
        tries = [whole.get(folder + key), ending.get(key), *(whole.get(tail) for tail in absolute)]
        found = next(filter(None, tries), set())
        if len(found) > 1:
            raise InputError(f"Row {line}: {file!r} could be {first_few(sorted(found))}. Give its path.")
        return next(iter(found), None)

    return find


def _only_recording(plan: Plan, folder: str) -> str:
    """The one in a sheet's folder or, if that has none, the one in the upload."""
    names = [planned.name for planned in plan.recordings]
    names = [name for name in names if _key(name).startswith(folder)] or names
    if len(names) != 1:
        among = f"It could be for {first_few(names, 3)}" if names else "There is no recording beside it"
        raise InputError(f"{among}. Give it a column 'file' that names the recording of each row.")
    return names[0]


def _apply_sheet(plan: Plan, name: str, path: Path, recordings: Mapping[str, Planned]) -> None:
    sheet = read_sheet(path)
    plan.notes += [f"The labels are from {name}.", *(f"{name}: {note}" for note in sheet.notes)]
    folder = _key(name).removesuffix(_tails(_key(name))[-1])
    find = _file_finder(recordings, folder)
    only = "" if all(row.file for row in sheet.rows) else _only_recording(plan, folder)
    plan.notes += [f"{name} names no file, so it is taken to be for {only}."] * bool(only)
    seen = {(p.name, label.time, label.sample): label for p in plan.recordings for label in p.labels}
    for row in sheet.rows:
        file = row.file or only
        if (found := find(file, row.line) if row.file else only) is None:
            plan.dropped.append(
                Dropped(recording=file, reason=f"{name} names it, but there is no such recording.")
            )
            continue
        planned = recordings[found]
        if row.reading.over(planned.reading) != planned.reading.over(row.reading):
            raise InputError(
                f"Row {row.line} gives {file!r} other scales or another rate than an earlier row."
            )
        planned.reading = row.reading.over(planned.reading)
        if row.label is None:
            continue
        earlier = seen.setdefault((planned.name, row.label.time, row.label.sample), row.label)
        if earlier is row.label:
            planned.labels.append(row.label)
        elif name_key(earlier.model_dump_json()) != name_key(row.label.model_dump_json()):
            raise InputError(
                f"Row {row.line} labels {file!r} again, and differently. To label several events in a file, "
                "give each its own value in a column 'time' (seconds) or 'sample'."
            )
        if len({label.seconds(1) is None for label in (planned.labels[0], row.label)}) > 1:
            raise InputError(
                f"Row {row.line}: some labels of {file!r} have a time or sample, and some have none."
            )


def _label_by_folder(plan: Plan) -> None:
    found = [_class_and_house(planned.name) for planned in plan.recordings]
    classes, houses = ({name_key(pair[k]) for pair in found if pair[0]} - {""} for k in (0, 1))
    if len(classes) < 2:
        return
    plan.notes.append(
        f"There is no label sheet, so the folders give the classes ({first_few(sorted(classes))})"
        + f" and the houses ({first_few(sorted(houses))})" * (len(houses) > 1)
        + "."
    )
    for planned, (label, house) in zip(plan.recordings, found, strict=True):
        if label:
            planned.labels.append(Label(label=label, house=house if len(houses) > 1 and house else None))


def _class_and_house(name: str) -> tuple[str, str]:
    """The last folder not named as a house or a run; and the one named as a house, else the one above."""
    # A zip of one folder repeats that folder's name.
    folders = [folder for folder, _ in groupby(map(tidy, PurePosixPath(name).parts[:-1]))]
    houses = list(filter(HOUSE_FOLDER.fullmatch, folders))
    *_, above, label = "", "", *(f for f in folders if f not in houses and not RUN_FOLDER.fullmatch(f))
    return label, "/".join(houses) or above

"""Label sheets, as CSV or xlsx: a row for each file, or for each event."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, ValidationError

from nilm_models.errors import InputError, first_few
from nilm_models.event_checks import DIRECTIONS
from nilm_models.names import MAX_NAME_LENGTH, tidy
from nilm_models.recordings.encoding import encoding_of
from nilm_models.recordings.labels import Label
from nilm_models.recordings.reading import Reading
from nilm_models.recordings.sheet_numbers import Cells, parse_numbers
from nilm_models.recordings.timing import words

MAX_SHEET_BYTES = 100 << 20
MAX_TITLE_ROWS = 20
SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
# Where a sheet has two headings for one column, the earlier here is taken.
HEADINGS = {
    "file": "file filename filepath path recording files recordings",
    "label": "label labels class appliancetype appliance appliancename load category type",
    "sample": "sample sampleindex sampleidx samplenumber sampleno eventsample eventindex",
    "time": "time times timesec timeseconds seconds t ts eventtime eventtimes onset onsets timestamp timestamps",
    "time_ms": "timems tms eventtimems",
    "on": "on ons ontime ontimes timeon start starts starttime starttimes",
    "off": "off offs offtime offtimes timeoff end ends endtime endtimes stop stoptime",
    "direction": "direction onoff state action event",
    "house": "house houseid houseno housenumber site siteid batch home building campaign session location",
    "device": "device deviceid deviceno applianceid unit instance",
    "voltage_scale": "voltagescale vscale voltagefactor voltagegain voltagemultiplier",
    "current_scale": "currentscale iscale currentfactor currentgain currentmultiplier",
    "sample_rate": "samplerate sampleratehz samplingrate samplingratehz rate ratehz fs",
    "polarity": "polarity",
}
POLARITIES = {
    "reversed": "reversed",
    "-1": "reversed",
    "as-wired": "as-wired",
    "normal": "as-wired",
    "1": "as-wired",
}
MISSING = {"nan", "n/a", "#n/a", "na", "null", "-", "#ref!", "#value!", "#name?"}

Table = list[tuple[int, list[str]]]


class SheetRow(BaseModel):
    """``line`` counts from 1. A row without a ``label`` only says how to read its file."""

    line: int
    file: str
    label: Label | None
    reading: Reading


class Sheet(BaseModel):
    rows: list[SheetRow]
    notes: list[str]


def read_sheet(path: Path) -> Sheet:
    """Errors name the row, and leave naming the file to the caller."""
    table = _table(path, whole=True)
    if (found := _header(table)) is None:
        raise InputError("It needs a header row with the columns 'file' and 'label'.")
    start, columns = found
    header = table[start][1]
    body = [(line, row) for line, row in table[start + 1 :] if row != table[start][1]]
    for line, row in body:
        if any(row[len(header) :]):
            raise InputError(
                f"Row {line} has more cells than the header. Quote any name with a separator in it."
            )
    cells = {
        name: {
            line: row[k] for line, row in body if k < len(row) and row[k] and row[k].casefold() not in MISSING
        }
        for name, k in columns.items()
    }
    cells = {name: column for name, column in cells.items() if _is_meant(name, header[columns[name]], cells)}
    numbers = parse_numbers(cells, exact=path.suffix.lower() == ".xlsx")
    rows = [row for line, _ in body for row in _switchings(_row(line, cells, numbers), numbers)]
    unused = [name for k, name in enumerate(header) if name and k not in map(columns.get, cells)]
    return Sheet(rows=rows, notes=[f"These columns are not used: {first_few(unused)}."] if unused else [])


def _is_meant(name: str, heading: str, cells: Cells) -> bool:
    """A 'state' may be 'high' or 'low', and a 'start' without an end is that of the recording."""
    if name == "direction" and heading.casefold() != name:
        known = [_choice_key(text) in DIRECTIONS for text in cells[name].values()]
        return 2 * sum(known) >= len(known)
    if name in ("on", "off"):
        return {"on", "off"} <= cells.keys() and not {"time", "time_ms", "sample"} & cells.keys()
    return True


def _switchings(row: SheetRow, numbers: dict[str, dict[int, float]]) -> list[SheetRow]:
    """A row with the times of both a switch-on and a switch-off is two."""
    times = {way: numbers[way][row.line] for way in ("on", "off") if row.line in numbers.get(way, ())}
    if row.label is None or not times:
        return [row]
    labels = (row.label.model_copy(update={"time": time, "direction": way}) for way, time in times.items())
    return [row.model_copy(update={"label": label}) for label in labels]


def is_sheet(path: Path, file_names: set[str]) -> bool:
    """Whether a file is meant as a label sheet: by its header, its name, or the ``file_names`` that it lists."""
    if path.suffix.lower() not in SHEET_SUFFIXES:
        return False
    if path.stem.casefold() in ("labels", "events") and path.suffix.lower() != ".txt":
        return True
    try:
        table = _table(path, whole=False)
    except InputError:
        return False
    listed = {cell.replace("\\", "/").rpartition("/")[2] for _, row in table for cell in row} & file_names
    return _header(table) is not None or (len(listed - {path.name}) > 1 and path.suffix.lower() != ".txt")


def _table(path: Path, whole: bool) -> Table:
    """The rows that are not empty, with their numbers, as read in the first way that finds a header."""
    if (whole or path.suffix.lower() == ".xlsx") and path.stat().st_size > MAX_SHEET_BYTES:
        raise InputError(f"A label sheet may be {MAX_SHEET_BYTES >> 20} MB at most.")
    tables = _worksheets(path) if path.suffix.lower() == ".xlsx" else _delimited(path, whole)
    best: Table = []
    for rows in tables:
        table = [(line, cells) for line, row in rows if any(cells := [tidy(cell or "") for cell in row])]
        if _header(table):
            return table
        best = max(best, table, key=lambda table: sum(len(row) for _, row in table))
    return best


def _delimited(path: Path, whole: bool) -> Iterator[Table]:
    size = MAX_SHEET_BYTES if whole else 1024
    with path.open(encoding=encoding_of(path, size), errors="replace") as file:
        text = file.read(size)
    for separator in ",;\t|":
        if separator in text:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            try:
                rows = list(enumerate(reader if whole else islice(reader, MAX_TITLE_ROWS), 1))
            except csv.Error as error:
                raise InputError(f"Row {reader.line_num} cannot be read ({error}).") from error
            # Without this, one stray quotation mark would swallow the rows after it into one name.
            if open_quote := [
                line for line, row in rows if any(c.count(separator) > 1 and "\n" in c for c in row)
            ]:
                raise InputError(f"Row {open_quote[0]} opens a quotation mark that it does not close.")
            yield rows


def _worksheets(path: Path) -> Iterator[Table]:
    import fastexcel

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(info.file_size for info in archive.infolist()) > 5 * MAX_SHEET_BYTES:
                raise InputError("It unpacks to more than a label sheet may. Save it as CSV.")
        book = fastexcel.read_excel(path)
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            yield [(line, list(row)) for line, row in enumerate(sheet.to_polars().iter_rows(), 1)]
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise InputError("It is damaged, locked or not an .xlsx file. Save it again, or as CSV.") from error


def _header(table: Table) -> tuple[int, dict[str, int]] | None:
    """The place of the header row, and of each column that it names."""
    for start, (line, row) in enumerate(table[:MAX_TITLE_ROWS]):
        keys = ["".join(words(cell)) for cell in row]
        if not set(keys) & set(HEADINGS["file"].split()):
            continue
        found = {name: [key for key in known.split() if key in keys] for name, known in HEADINGS.items()}
        if found["label"]:
            if twice := [known[0] for known in found.values() if known and keys.count(known[0]) > 1]:
                raise InputError(f"Row {line} has the column {first_few(twice)} twice. Remove one.")
            return start, {name: keys.index(known[0]) for name, known in found.items() if known}
    return None


def _row(line: int, cells: dict[str, dict[int, str]], numbers: dict[str, dict[int, float]]) -> SheetRow:
    text = {name: column[line] for name, column in cells.items() if line in column}
    value = {name: column[line] for name, column in numbers.items() if line in column}
    if "file" not in text:
        raise InputError(f"Row {line} names no file. Fill it in, or remove the row.")
    if any(len(text.get(name, "")) > MAX_NAME_LENGTH for name in ("label", "house", "device")):
        raise InputError(f"Row {line} has a name of more than {MAX_NAME_LENGTH} characters.")
    given = {name: value[name] for name in ("voltage_scale", "current_scale", "sample_rate") if name in value}
    try:
        reading = Reading(**given, polarity=_choice(line, text, "polarity", POLARITIES) or "auto")
    except ValidationError as error:
        raise InputError(f"Row {line}: its {error.errors()[0]['loc'][0]} is 0 or out of range.") from error
    label = None
    if "label" in text:
        label = Label.model_validate(
            {name: text.get(name) for name in ("label", "house", "device")}
            | {"direction": _choice(line, text, "direction", DIRECTIONS), "sample": value.get("sample")}
            | {"time": value["time_ms"] / 1000 if "time_ms" in value else value.get("time")}
        )
    return SheetRow(line=line, file=text["file"], label=label, reading=reading)


def _choice(line: int, text: dict[str, str], name: str, choices: dict[str, str]) -> str | None:
    if name not in text:
        return None
    if (key := _choice_key(text[name])) not in choices:
        allowed = first_few(dict.fromkeys(choices.values()))
        raise InputError(f"Row {line}: the {name} is {text[name][:40]!r}, and must be one of {allowed}.")
    return choices[key]


def _choice_key(text: str) -> str:
    return re.sub(r"^(switch|turn)(ed)?[ _-]?|^\+", "", text.casefold())

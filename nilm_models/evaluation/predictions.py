"""Reading a file of predictions: ``id,label``, one row for each test event."""

import csv
import io
from collections import Counter
from collections.abc import Iterable

import numpy as np

from nilm_models.cycles import Array
from nilm_models.errors import InputError, first_few
from nilm_models.evaluation.plan import Plan
from nilm_models.names import name_key
from nilm_models.text import as_text

MAX_BYTES = 100 << 20
DELIMITERS = ",;\t|"
HEADER_WITHIN = 20


def read_predictions(content: bytes, plan: Plan) -> Array:
    """The predicted class index of each of the plan's events, or an error that lists all that is wrong."""
    if len(content) > MAX_BYTES:
        raise InputError(f"A predictions file may have {MAX_BYTES >> 20} MiB.", "predictions")
    rows = _rows(str(as_text(content, "predictions")))
    position = {event: k for k, event in enumerate(plan.id.tolist())}
    index_of = {name_key(name): k for k, name in enumerate(plan.classes)}
    times = Counter(event for event, _ in rows)
    classes = {label: index_of.get(name_key(label)) for label in dict.fromkeys(label for _, label in rows)}
    # Sorted, since the plan's own order is that of the dataset, which may be ordered by class.
    problems = {
        "Missing ids": sorted(position.keys() - times.keys()),
        "Repeated ids": [event for event, count in times.items() if count > 1],
        "Unknown ids": [event for event in times if event not in position],
        "Ids with no label": [event for event, label in rows if not label],
        "Unknown labels": [label for label, index in classes.items() if label and index is None],
    }
    if found := [
        f"{kind} ({len(items):,}): {first_few(items)}." for kind, items in problems.items() if items
    ]:
        known = [f"The classes are {first_few(plan.classes, 30)}."] if problems["Unknown labels"] else []
        raise InputError(" ".join(found + known), "predictions")
    predicted = np.empty(len(position), dtype=np.int64)
    predicted[[position[event] for event, _ in rows]] = np.array([classes[label] for _, label in rows])
    return predicted


def _below(header: list[str], lines: Iterable[tuple[int, list[str]]]) -> list[tuple[str, str]]:
    if header.count("id") + header.count("label") > 2:
        raise InputError("The header names 'id' or 'label' twice.", "predictions")
    event, label, rows = header.index("id"), header.index("label"), []
    for line, row in lines:
        cells = [cell.strip() for cell in row] + [""] * len(header)
        if any(cells[len(header) :]):
            raise InputError(
                f"Line {line} has more cells than the header. Quote any label with a separator in it.",
                "predictions",
            )
        if any(cells):
            rows.append((cells[event].lower(), cells[label]))
    return rows


def _rows(text: str) -> list[tuple[str, str]]:
    """The id and label of each row below the header, whichever the delimiter and whatever else is there."""
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            for row in reader:
                header = [name_key(cell) for cell in row]
                if "id" in header and "label" in header:
                    return _below(header, enumerate(reader, reader.line_num + 1))
                if reader.line_num > HEADER_WITHIN:
                    break
        except csv.Error as error:
            raise InputError(f"Line {reader.line_num} is not CSV: {error}.", "predictions") from error
    raise InputError("The predictions must be CSV with the header 'id,label'.", "predictions")

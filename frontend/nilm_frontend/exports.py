"""Tables as CSV and LaTeX, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nilm_frontend.tags import percent

LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " ", "\r": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def _inert(cell: object) -> object:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in (header, *rows))
    return text.getvalue().encode()


def leaderboard_csv(fields: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    plain = [field for field in fields if field not in ("rank", "name", "macro_f1", "macro_f1_interval")]
    cells = (
        [r["rank"], r["name"], r["macro_f1"], *r["macro_f1_interval"], *(r[field] for field in plain)]
        for r in rows
    )
    return as_csv(["rank", "name", "macro_f1", "macro_f1_low", "macro_f1_high", *plain], cells)


def leaderboard_latex(title: str, unit: str, rows: Iterable[Mapping[str, Any]]) -> str:
    """A table for the booktabs package."""
    lines = []
    for row in rows:
        name = row["name"].translate(LATEX_ESCAPES) + (
            " (self-reported)" if row["board"] == "self-reported" else ""
        )
        name += " (after a sweep)" if row["after_sweep"] else ""
        rank = str(row["rank"]) + (r"$^\dagger$" if row["tied_with_leader"] else "")
        interval = "--".join(percent(bound) for bound in row["macro_f1_interval"])
        figures = percent(row["macro_f1"]), interval, percent(row["accuracy"]), percent(row["mcc"])
        lines.append(" & ".join([rank, name, row["user"].translate(LATEX_ESCAPES), *figures]) + r" \\")
    caption = (
        f"{title.translate(LATEX_ESCAPES)}. Scores in \\%, with 95\\% intervals from resampling {unit}s. "
        r"$^\dagger$Not told from the leader by a paired test, corrected for every pair."
    )
    head = r"Rank & Entry & User & Macro-F1 & 95\% interval & Accuracy & MCC \\"
    table = [
        r"\begin{tabular}{rllrcrr}",
        r"\toprule",
        head,
        r"\midrule",
        *lines,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join([r"\begin{table}", r"\centering", f"\\caption{{{caption}}}", *table, r"\end{table}", ""])

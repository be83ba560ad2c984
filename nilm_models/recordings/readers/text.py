"""Delimited text, LabVIEW's included. It is parsed once, in pieces, into a temporary file of floats."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, AnyStr

import numpy as np
import polars as pl

from nilm_models.cycles import Array
from nilm_models.errors import InputError
from nilm_models.recordings.encoding import encoding_of
from nilm_models.recordings.readers.text_layout import TIME_OF_DAY, Layout, find_layout
from nilm_models.recordings.signal import MAX_CHANNELS, Signal
from nilm_models.recordings.timing import Clock, best_rate, is_axis

HEAD_CHARACTERS = 1 << 15
PIECE_CHARACTERS = 1 << 22
MAX_LINE_CHARACTERS = 1 << 14
IN_MEMORY_BYTES = 1 << 25


def open_text(path: Path) -> Signal:
    encoding = encoding_of(path)
    with path.open(encoding=encoding, errors="replace") as file:
        lines = _piece(file, HEAD_CHARACTERS).split("\n")
        layout = find_layout(lines)
        if len(layout.columns) > MAX_CHANNELS:
            raise InputError(f"It has more than {MAX_CHANNELS} columns. Save one column a channel.")
        # Decoding costs a third as much as parsing, and UTF-8 with line feeds needs none.
        plain = encoding == "utf_8_sig" and file.newlines in ("\n", "\r\n")
    with path.open("rb") if plain else path.open(encoding=encoding, errors="replace") as body:
        segmented = lines[0].startswith("LabVIEW Measurement")
        return _spooled(_tables(_pieces(body, layout.skip), layout, segmented), layout)


def _piece(file: IO[AnyStr], size: int) -> AnyStr:
    """About ``size`` characters of whole lines."""
    text, rest = file.read(size), file.readline(MAX_LINE_CHARACTERS)
    if len(rest) == MAX_LINE_CHARACTERS:
        raise InputError(f"It has a line of over {MAX_LINE_CHARACTERS:,} characters. Save one row a sample.")
    return text + rest


def _pieces(file: IO[Any], skip: int) -> Iterator[bytes]:
    for _ in range(skip):
        file.readline()
    while piece := _piece(file, PIECE_CHARACTERS):
        yield piece.removeprefix(BOM_UTF8) if isinstance(piece, bytes) else piece.encode()


def _spooled(tables: Iterator[list[Array]], layout: Layout) -> Signal:
    spool = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    names = [
        f"{name} {unit}" if unit not in name else name
        for name, unit in zip(layout.names, layout.units, strict=True)
    ]
    names += ["time (s)"] * (layout.stamp_column is not None)
    clocks: dict[int, Clock] = {}
    channels: list[int] = []
    samples = 0
    for table in tables:
        if not samples:
            clocks = {k: Clock(name) for k, name in enumerate(names) if is_axis(name, table[k][:20_000])}
            channels = [k for k in range(len(layout.columns)) if k not in clocks]
        for k, clock in clocks.items():
            clock.add(table[k] if k < len(layout.columns) else _past_midnight(table[k], clock))
        if channels:
            spool.write(np.stack([table[k] for k in channels], axis=1, dtype=np.float32).data)
        samples += len(table[0])

    def read(start: int, stop: int) -> Array:
        frame = 4 * len(channels)
        spool.seek(start * frame)
        return np.frombuffer(spool.read((stop - start) * frame), np.float32).reshape(-1, len(channels)).T

    return Signal(
        format="text",
        names=[layout.names[k] or f"column {layout.columns[k]}" for k in channels],
        units=[layout.units[k] for k in channels],
        samples=samples,
        read=read,
        close=spool.close,
        **best_rate(clocks.values(), layout.settings),
    )


def _past_midnight(seconds: Array, clock: Clock) -> Array:
    return np.unwrap(np.r_[clock.last if clock.count else seconds[0], seconds], period=86_400)[1:]


def _tables(pieces: Iterator[bytes], layout: Layout, segmented: bool) -> Iterator[list[Array]]:
    """The columns of each piece. Words may follow the samples, but not stand among them."""
    line, footer = layout.skip + 1, None
    for piece in pieces:
        table = _parse_regular(piece, layout)
        if table is not None:
            words, last, lines = None, line, len(table[0])
        else:
            text = piece.decode(errors="replace").replace("\r\n", "\n")
            table, words, last = _parse_irregular(text, layout, line)
            lines = text.count("\n")
        footer = footer or (None if segmented else words)
        if footer and last > footer[0]:
            raise _damaged(*footer)
        if len(table[0]):
            yield table
        line += lines


def _damaged(line: int, text: str) -> InputError:
    return InputError(
        f"Line {line:,} has a missing, extra or unreadable number: {text[:80]!r}. Repair that line."
    )


def _parse_regular(piece: bytes, layout: Layout) -> list[Array] | None:
    """The quick way, for a piece in which every line is a row of plain numbers."""
    if layout.stamp_column is None:
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                piece,
                has_header=False,
                separator=layout.separator,
                decimal_comma=layout.decimal_comma,
                schema={
                    str(k): pl.Float64 if k in layout.columns else pl.String for k in range(layout.width)
                },
            )
            table = [frame.to_series(k).to_numpy() for k in layout.columns]
            if all(np.isfinite(column).all() for column in table):
                return table
    return None


def _parse_irregular(
    text: str, layout: Layout, first_line: int
) -> tuple[list[Array], tuple[int, str] | None, int]:
    """The columns of a piece, its first line of words if any, and the number of its last line of samples."""
    lines = pl.Series("line", [text]).str.split("\n").explode(empty_as_null=False)
    frame = lines.to_frame().lazy().select(cells=_cells(layout)).select(_numbers(layout)).collect()
    values = frame.drop("extra", "filled").to_numpy()
    found = np.isfinite(values)
    good = found.all(axis=1) & ~frame["extra"].to_numpy()
    if len(bad := np.flatnonzero(~good & found.any(axis=1))):
        raise _damaged(first_line + int(bad[0]), lines[int(bad[0])])
    words = np.flatnonzero(~good & frame["filled"].to_numpy())[:1].tolist()
    last = first_line + int(np.flatnonzero(good)[-1]) if good.any() else 0
    return list(values[good].T), (first_line + words[0], lines[words[0]]) if words else None, last


def _cells(layout: Layout) -> pl.Expr:
    line = pl.col("line")
    if layout.separator == " ":
        return line.str.extract_all(r"\S+")
    if layout.separator == "," and layout.decimal_comma:
        line = line.str.replace_all(r'("\s*[-+−]?\d*),(\d[^",]*")', "${1}.${2}")
    return line.str.split(layout.separator)


def _numbers(layout: Layout) -> list[pl.Expr]:
    def cell(k: int) -> pl.Expr:
        text = pl.col("cells").list.get(k, null_on_oob=True).str.strip_chars(' \t"\u00a0')
        return text.str.replace("−", "-", literal=True)

    def number(text: pl.Expr, comma: bool = layout.decimal_comma) -> pl.Expr:
        return (text.str.replace(",", ".", literal=True) if comma else text).cast(pl.Float64, strict=False)

    values = [number(cell(k)).alias(str(k)) for k in layout.columns]
    if layout.stamp_column is not None:
        hours, minutes, seconds = (
            number(cell(layout.stamp_column).str.extract(TIME_OF_DAY, k), True) for k in (1, 2, 3)
        )
        values.append((hours * 3600 + minutes * 60 + seconds).alias("stamp"))
    extra = number(cell(max(layout.width, layout.columns[-1] + 1))).is_not_null()
    filled = pl.col("cells").list.join("").str.contains(r"\w")
    return [*values, extra.alias("extra"), filled.alias("filled")]

"""Take the spectra, their names and their units from beside a table's wavelengths."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from .cells import TITLE, refuse_commas
from .table_axis import X_UNITS, Axis, is_counting, is_ordered

_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "?", "inf", "-inf"}
_INDEX_NAME = re.compile(r"(?i)(index|idx|id|no|nr|n|#|row|pixel|band|unnamed: ?\d+)\.?")
_UNIT_CELL = re.compile(r"[\[(].*[\])]|%|-*|=+")
_PERCENT = re.compile(r"(?i)(?<!\d)(?<!\d )%|per ?cent|(?<![a-z])pct\b")  # Not "18% gray".
_PERCENT_STATED = re.compile(
    r"""(?imx)
    (?<!\d) (?<!\d[ ]) (% | per[ ]?cent) [ ]? ([RT]\b | reflect | transmi)  # "%R"
    | (reflect | transmi | values) (\w*[ ]? | [^\d\n]{0,25} ([(\[,:][ ]? | \bin[ ]))
      (% | per[ ]?cent)  # "Reflectance factor (%)"
    | ^\W* (y[ _-]?(axis[ ])?)? units?\b [^\d\n]{0,40} (% | per[ ]?cent)  # "Y Units: percent"
    | (wave.* | nm.* | \b[RT][ ]?) \(%\)$  # A header that is split in another way.
    """
)
_WAVELENGTH_UNITS = re.compile(r"(?i)wavelengths?\W+(?:in|units?)\b\W*(\S+)")
# Nanometers, micrometers and meters are told by their size. These would be taken for them.
_OTHER_UNIT = re.compile(r"\b(å|ev|[gt]hz)\b|[aå]ngstr[oö]m|cm\^?-1|cm⁻¹|1/cm|wave ?number")


class Table(NamedTuple):
    wavelengths: np.ndarray
    values: np.ndarray  # (sample, wavelength)
    names: list[str] | None = None
    percent: bool = False
    units: str | None = None  # Of the wavelengths.


def read_table(axis: Axis) -> Table:
    text = axis.cells.text[axis.rows]
    values = axis.cells.values[axis.rows]
    header = _header(axis)
    preamble = "\n".join(" ".join(row).strip() for row in axis.cells.text[: axis.rows[0]])
    columns = [c for c in np.flatnonzero(np.isfinite(values).any(0)).tolist() if c != axis.column]
    repeats = [c for c in columns if _repeats_axis(axis, c, header)]
    columns = [c for c in columns if c not in repeats]
    labels = _label_columns(axis, repeats)
    columns = [c for c in columns if c not in labels]
    if repeats:  # Each sample's name may stand above its own wavelengths.
        for column in (c for c in columns if c - 1 in (axis.column, *repeats)):
            header[:, column] = [own or left for left, own in header[:, column - 1 : column + 1]]
    titles = _titles(header, columns, axis.layout)
    columns = [c for c in columns if not _is_bookkeeping(axis, c, titles[c])]
    samples = [" ".join(row) for row in text[:, labels]]
    if labels:  # A number that is the same all along each spectrum describes its sample.
        varies = pd.DataFrame(values).groupby(np.array(samples)).nunique().max() > 1
        columns = [c for c in columns if varies[c]] or columns
    if not columns:
        raise ValueError("it has wavelengths but no values.")
    _check_cells(axis, columns)
    _check_surroundings(axis, columns)

    percent = np.array(
        [any(map(_PERCENT.search, header[:, c])) or "%" in "".join(text[:, c]) for c in columns]
    )
    if not percent.any() and _PERCENT_STATED.search("\n".join([preamble, *text[:, axis.column]])):
        percent[:] = True
    # One unit cannot describe mixed columns, so there the percentages become fractions.
    spectra = values[:, columns] * np.where(percent & ~percent.all(), 0.01, 1)
    frame = pd.DataFrame(spectra, axis.values, [titles[c] or str(c) for c in columns])
    if labels:
        frame = _unstack(frame, samples)
    elif frame.index.has_duplicates:  # A row that comes twice, values and all, counts once.
        frame = frame[~pd.DataFrame(np.column_stack([axis.values, spectra])).duplicated().values]
    names = frame.columns.tolist() if labels or any(titles[columns]) else None
    stated = X_UNITS.findall(preamble) + _WAVELENGTH_UNITS.findall(preamble)
    unit = _OTHER_UNIT.search(" ".join([*header[:, axis.column], *stated]).lower())
    units = unit[0] if unit else None
    return Table(frame.index.to_numpy(), frame.to_numpy().T, names, bool(percent.all()), units)


def _header(axis: Axis) -> np.ndarray:
    """The lines next above the values that are as wide as they; in a turned table, all."""
    cells, first = axis.cells, axis.rows[0]
    if axis.layout == "rows":
        return cells.text[:first].copy()
    width = np.flatnonzero(cells.text[first] != "")[-1] + 1
    header = []
    for row in range(max(first - 2, 0), first):
        line = cells.text[row]
        missing = width - cells.present[row].sum()
        is_titled = any(map(TITLE.search, line))
        if missing > 0 and TITLE.search(line[axis.column]) and row == first - 1:
            if cells.delimiter == "," and missing < width - 1 and cells.values[first, -1] >= 0:
                refuse_commas(f"line {cells.lines[first, 0]} has more cells than the header")
            header.append(line)
        elif not is_titled and _is_remark(axis, row):
            continue
        elif cells.delimiter == " " and missing < 0 and is_titled:  # Names cut at their spaces.
            header.append(np.where(np.arange(len(line)) == axis.column, line, ""))
        elif missing == 1 and width > 2:  # R leaves the column of row names without a title.
            header.append(np.roll(line, 1))
        elif missing <= 0 and (is_titled or not any(line[width:])):
            header.append(line)
    return np.array(header, object).reshape(-1, cells.text.shape[1])


def _is_remark(axis: Axis, row: int) -> bool:
    """Whether a line with no title of the wavelengths is a setting or a statement, not names."""
    line = axis.cells.text[row]
    if axis.is_titled and any(line[2::2]) and not any(line[1::2]):  # A name over each pair.
        return False
    if re.search(r"[:=]", line[0]):
        return True
    is_setting = any(cell.endswith((":", "=")) for cell in line)
    states_unit = row < axis.rows[0] - 1 and bool(_PERCENT_STATED.search(" ".join(line)))
    return axis.cells.delimiter == " " and (is_setting or states_unit)


def _titles(header: np.ndarray, columns: list[int], layout: str) -> np.ndarray:
    """The line of the header that best tells the columns apart."""

    def merit(line: np.ndarray) -> tuple[bool, int]:
        words = {cell for cell in line[columns] if not _UNIT_CELL.fullmatch(cell)}
        return layout == "rows" and "name" in line[0].lower(), len(words)

    lines = [line for line in (header[::-1] if layout == "columns" else header) if merit(line)[1]]
    return max(lines, key=merit, default=np.full(header.shape[1], "", object))


def _repeats_axis(axis: Axis, column: int, header: np.ndarray) -> bool:
    """Whether a column has the wavelengths once more. Other wavelengths are refused."""
    values = axis.cells.values[axis.rows, column]
    titles = set(filter(TITLE.search, header[:, column]))
    is_filled = np.isfinite(values)
    if not (titles or is_filled.all()) or is_filled.sum() < 2:
        return False
    grid = axis.values[is_filled]
    values = values[is_filled]
    if values.min() <= 0:
        return False
    is_near = 0.5 < values.min() / grid.min() < 2
    if not (is_near or titles):
        return False
    jitter = min(np.median(abs(np.diff(grid))) / 4, grid.max() / 1000)
    if is_near and abs(values - grid).max() <= jitter:
        return True
    conversions = (values / grid, values * grid)  # To another unit, or to wavenumbers.
    if titles and not is_near and any(np.allclose(own, own[0], 1e-3, 0) for own in conversions):
        return True
    steps = np.diff(values)
    is_one_way = (steps > 0).all() or (steps < 0).all()
    is_titled_alike = bool(titles & set(header[:, axis.column])) or (bool(titles) and is_near)
    starts_pair = (column - axis.column) % 2 == 0 and column + 1 < header.shape[1]
    is_shifted = is_near and starts_pair and len(steps) > 4 and np.allclose(steps, np.diff(grid))
    if (is_titled_alike and is_one_way) or is_shifted:
        raise ValueError("it has several different wavelength columns. Give each its own file.")
    return False


def _label_columns(axis: Axis, repeats: list[int]) -> list[int]:
    """In a long table, the columns that tell its spectra apart: words before numbers."""
    counts = np.unique(axis.values, return_counts=True)[1]
    starts_over = abs(np.diff(axis.values)).sum() > 1.5 * np.ptp(axis.values)
    if np.median(counts) < 2 and not (starts_over and is_ordered(axis.values)):
        return []
    text = pd.DataFrame(axis.cells.text[axis.rows])
    values = axis.cells.values[axis.rows]
    kinds = text.nunique().drop([axis.column, *repeats])
    is_words = np.isnan(values).all(0)
    has_fractions = (values % 1 > 0).any(0)
    most = np.where(is_words, len(text) // 2, counts.max())
    candidates = [c for c in kinds.index if 1 < kinds[c] <= most[c]]
    labels: list[int] = []
    clashes = len(text)
    for column in sorted(candidates, key=lambda c: (not is_words[c], has_fractions[c], -kinds[c])):
        if (left := text.duplicated([axis.column, *labels, column]).sum()) < clashes:
            labels.append(column)
            clashes = left
    return sorted(labels)


def _unstack(frame: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """A long table's spectra side by side, in their order of appearance."""
    frame.index = pd.MultiIndex.from_arrays([frame.index, labels])
    if frame.index.has_duplicates:
        wavelength, label = frame.index[frame.index.duplicated()][0]
        raise ValueError(f"Duplicate wavelengths: {wavelength:g} comes twice for {label!r}.")
    if lone := [label for label, count in Counter(labels).items() if count == 1]:
        raise ValueError(f"its label {lone[0]!r} has only one row, which is no spectrum.")
    wide = frame.unstack().reindex(columns=list(dict.fromkeys(labels)), level=1)
    wide.columns = [f"{label} {title}" if frame.shape[1] > 1 else label for title, label in wide]
    return wide


def _is_bookkeeping(axis: Axis, column: int, title: str) -> bool:
    """Whether a column numbers the rows, or is their total."""
    values = axis.cells.values[axis.rows, column]
    if axis.layout == "rows" and title.lower() in ("total", "sum"):
        return True
    is_index = bool(_INDEX_NAME.fullmatch(title))
    if is_counting(values):
        has_no_axis = not axis.cells.text[axis.rows[0], axis.column]
        return is_index or column < axis.column or (has_no_axis and column == 1)
    return column < axis.column and (is_index or not title) and not (values % 1 != 0).any()


def _check_cells(axis: Axis, columns: list[int]) -> None:
    """Refuse a cell that is no number, a row cut short, and decimals split off at a comma."""
    cells = axis.cells.map(lambda array: array[axis.rows][:, columns])
    for place in zip(*np.nonzero(np.isnan(cells.values))):
        if cells.text[place].lower() not in _MISSING:
            raise ValueError(f"{cells.text[place]!r} on line {cells.lines[place]} is not a number.")
        if not cells.present[place]:
            raise ValueError(
                f"line {cells.lines[place]} is shorter than the rest; is it truncated?"
            )
    is_whole = len(columns) > 1 and all(map(str.isdigit, cells.text[:, 1::2].flat))
    if cells.delimiter == "," and is_whole:
        has_leading_zeros = any(re.match(r"0\d", cell) for cell in cells.text.flat)
        spread = np.ptp(cells.values, axis=0)
        # As in 400,25,11,5 and 410,25,12,75, where the wavelengths all end in .25.
        is_first_fixed = cells.values[0, 0] > 0 and spread[0] == 0 and spread[-1] > 0
        if has_leading_zeros or (len(columns) % 2 and is_first_fixed):
            refuse_commas("its columns look like the decimals of those before them")


def _check_surroundings(axis: Axis, columns: list[int]) -> None:
    """Refuse a file with data outside its table."""
    cells, rows = axis.cells, axis.rows
    is_number = np.isfinite(cells.values)
    last = len(is_number) - 1
    if rows[-1] == last - 1 and is_number[last, axis.column] and cells.present[last].sum() == 1:
        raise ValueError(f"line {cells.lines[last, 0]} is shorter than the rest; is it truncated?")
    is_data = is_number[:, columns].all(1) & (is_number.sum(1) <= is_number[rows].sum(1).max())
    for row in np.setdiff1d(np.flatnonzero(is_data), rows):
        cell, value = cells.text[row, axis.column], cells.values[row, axis.column]
        spoiled = r"\d{3}|#[A-Z]|\?|(?i:nan|n/?a)$"
        if axis.layout == "rows" and row > 0:  # A sample's own number comes further left.
            spoiled += r"|(?i:inf)|.* \d{3}$|$"
        is_next = row in (rows[0] - 1, rows[-1] + 1) and np.isnan(value)
        if (
            is_next and re.match(spoiled, cell)
        ) or axis.values.min() / 3 < value < axis.values.max() * 3:
            edge = (rows[0] - 1 if row < rows[0] else rows[-1] + 1, axis.column)
            raise ValueError(
                f"its table is interrupted on line {cells.lines[edge]}, at {cells.text[edge]!r}. "
                "A file must hold one table, not several tables or blocks."
            )

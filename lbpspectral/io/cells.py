"""Split delimited text into cells, and read the numbers in them as people write them."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from statistics import mode
from typing import NoReturn
from unicodedata import normalize

import numpy as np

_NUMBER = re.compile(r"([-+]?(?:\d+|\d*(?:[.,]\d+)+|\d+\.)(?:e[-+]?\d+)?) ?(%|nm|[uµμ]m)?")
_SPACED_DIGITS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_WRAPPED = re.compile(r'(?<![^,;\t\n])"[^"\n]*(\n[^"\n]*){1,2}"(?![^,;\t\n])')
_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A|[,;\t])|%(?= )|//)+ *")
_COMMENTED_DATA = re.compile(r"(?!(\d{3}\S*[,;\s]+){3})[\d.]")  # Not a header of wavelengths.
_TWO_KINDS_OF_COMMA = re.compile(r"(?=.*\d,\d)(?=.*\d,\s)[-+\d,\seE]+")  # As in "400, 11,5".
TITLE = re.compile(r"wave|wellenl|longueur|^\W*(lambda|λ|(wl|wvl|nm|[uµμ]m)\b)", re.IGNORECASE)
BAND_LABEL = re.compile(  # Such as "nm400", "X400", "400 nm" or "Spectral Data 400[nm]".
    r"(?:^(?:spectral|spec|wl|band|[a-z])?[ _]?(?:nm)?_?(?=\d{3,4}(?:\.\d+)?$)"
    r"|(?<![\d.])(?=\d{3,4}(?:\.\d+)? ?[\[(]?nm))(\d+(?:\.\d+)?)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Cells:
    """The lines of a file that are not blank, as (row, column) arrays."""

    text: np.ndarray
    values: np.ndarray  # NaN where the cell is not a number.
    lines: np.ndarray  # Each cell's line in the file.
    present: np.ndarray  # False beyond the end of a short row.
    delimiter: str

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "Cells":
        arrays = self.text, self.values, self.lines, self.present
        text, values, lines, present = map(change, arrays)
        return Cells(text, values, lines, present, self.delimiter)


def split(text: str, decimal: str | None) -> Cells:
    """Split at the delimiter that makes the most cells numbers."""
    lines = _lines(text)
    sample = [line[:400] for line in list(lines.values())[:: len(lines) // 50 + 1]]
    delimiters = "\t;| " if decimal == "," and '"' not in text else "\t;|, "

    def merit(mark: str) -> float:
        return sum(_numeric_share(line, mark) for line in sample if mark in line)

    delimiter = max(delimiters, key=merit)
    data = [line for line in sample if re.match(r"\s*\d+,", line)]
    is_in_doubt = delimiter == "," and decimal is None and len(data) > 2
    if is_in_doubt and all(map(_TWO_KINDS_OF_COMMA.fullmatch, data)):
        refuse_commas(f"only some of the commas in {data[0]!r} have a space after them")
    rows = [_row(line, delimiter) for line in lines.values()]
    if delimiter == " ":
        rows = _with_whole_names(rows, list(lines.values()))
    widths = np.array([len(row) for row in rows], int)
    if len(rows) * widths.max(initial=0) > 10 * widths.sum() + 10**6:
        raise ValueError("its rows differ too much in length to be a table.")
    table = np.full((len(rows), widths.max(initial=1)), "", object)
    for position, row in enumerate(rows):
        table[position, : len(row)] = row
    numbers = np.broadcast_to(np.array(list(lines), int)[:, None], table.shape)
    digits = {cell: _digits(cell) for cell in set(table.flat)}
    mark = decimal or _decimal_mark(table, numbers, digits, delimiter)
    parsed = {cell: _value(own, mark) for cell, own in digits.items()}
    values = np.fromiter(map(parsed.get, table.flat), float, table.size).reshape(table.shape)
    present = np.arange(table.shape[1]) < widths[:, None]
    return Cells(table, values, numbers, present, delimiter)


def refuse_commas(finding: str) -> NoReturn:
    raise ValueError(
        f"{finding}. If commas are both its decimal marks and its separators, "
        "save it with semicolons."
    )


def _row(line: str, delimiter: str) -> list[str]:
    """In a table of tabs, a header or a row of numbers may have been typed with spaces."""
    is_typed = delimiter == "\t" and "\t" not in line
    if delimiter == " " or (is_typed and (TITLE.search(line) or _numeric_share(line, " "))):
        return _cells(line.replace("\t", " "), " ")
    return _cells(line, delimiter)


def _with_whole_names(rows: list[list[str]], lines: list[str]) -> list[list[str]]:
    """Split a line only at its tabs and wide gaps, if that makes it as wide as the numbers."""
    width = mode([len(row) for row in rows if row and _digits(row[-1])] or [0])
    gapped = (re.split(r"\s{2,}|\t", line.strip()) for line in lines)
    return [own if len(row) > len(own) == width else row for row, own in zip(rows, gapped)]


def _lines(text: str) -> dict[int, str]:
    """By their numbers. A comment may be a header, so only one that starts like data is dropped."""
    text = re.sub(r"\r\n?", "\n", text.replace("\0", "").replace("−", "-"))
    if '"' in text:
        text = _WRAPPED.sub(lambda cell: cell[0].replace("\n", "\v"), text)
    lines = {}
    number = 1
    for line in text.split("\n"):
        comment = _COMMENT.match(line)
        own = line[comment.end() if comment else 0 :].replace("\v", " ")
        if own.strip(' \t,;|"\x1a') and not (comment and _COMMENTED_DATA.match(own)):
            lines[number] = own
        number += 1 + line.count("\v")
    return lines


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":  # A unit in brackets belongs to the word before it.
        line = re.sub(r"(?<=\w) (?=[\[(])", "", line.strip())
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _numeric_share(line: str, delimiter: str) -> float:
    cells = [cell for cell in _cells(line, delimiter) if cell]
    numbers = sum(bool(_digits(cell) or BAND_LABEL.search(cell)) for cell in cells)
    return numbers / len(cells) if numbers > 1 else 0


def _digits(cell: str) -> str:
    """The number in a cell without its unit and spaces, or nothing."""
    match = _NUMBER.fullmatch(cell) or _NUMBER.fullmatch(
        _SPACED_DIGITS.sub("", normalize("NFKC", cell).lower().lstrip("'"))
    )
    return match[1] if match else ""


def _decimal_mark(
    table: np.ndarray, lines: np.ndarray, digits: dict[str, str], delimiter: str
) -> str:
    """A mark is decimal if it stands anywhere that a thousands separator could not."""
    counts = np.array([sum(bool(digits[cell]) for cell in row) for row in table[:, :50]])
    rows = counts >= min(counts.max(initial=1), 2)
    numbers = {digits[cell] for cell in set(table[rows].flat)}
    mark = "," if any("," in number for number in numbers) else "."
    if mark == "." and delimiter != ";":
        return mark
    votes = {
        own: sum(n.rfind(own) > n.rfind(other) and not _GROUPED[own].fullmatch(n) for n in numbers)
        for own, other in (".,", ",.")
    }
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    # Three digits follow every mark. Semicolons go with decimal marks, unless whole hundreds in
    # the same column speak for thousands.
    for cells, places in zip(table[rows].T, lines[rows].T):
        has_hundreds = any(re.fullmatch(r"-?\d{3}", digits[cell]) for cell in cells)
        for cell, line in zip(cells, places):
            if mark in digits[cell] and (has_hundreds or delimiter != ";"):
                raise ValueError(
                    f"{cell!r} on line {line} may have a decimal mark or a thousands separator. "
                    "Pass decimal=',' or decimal='.'."
                )
    return mark


def _value(digits: str, mark: str) -> float:
    separator = "," if mark == "." else "."
    if separator in digits and not _GROUPED[separator].fullmatch(digits.partition(mark)[0]):
        return np.nan
    is_number = digits and digits.count(mark) < 2
    return float(digits.replace(separator, "").replace(mark, ".")) if is_number else np.nan

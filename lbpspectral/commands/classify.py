"""Classify image files with a model, and write a CSV table."""

import argparse
import csv
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

import lbpspectral as ls

from ..arrays.progress import progress_bar
from ..arrays.threads import slices, spread, worker_count
from ..datasets.reading import read_one
from ..io.files import existing, replacing
from ..io.images import ALL_SUFFIXES, image_files
from ..io.netcdf_write import SUFFIXES as NETCDF_SUFFIXES

_BATCH = 128  # Files between two updates of the bar.
_JOB = 32  # Files that a thread takes at once. It holds a large image by itself.
_HELD_VALUES = 2**20
_FAULTS = (ValueError, TypeError, OSError, MemoryError)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Row(NamedTuple):
    file: str
    label: object
    confidence: str
    known: bool
    nearest: object


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="from the train command, or from write_model")
    add("images", type=Path, nargs="+", metavar="FOLDER_OR_FILE", help="folders with subfolders")
    add("--out", "--output", type=Path, default=Path("labels.csv"), help="default: %(default)s")
    add("--workers", type=int, help="default: all cores")


def run(options: argparse.Namespace) -> None:
    if options.out.suffix.lower() in {*ALL_SUFFIXES, *NETCDF_SUFFIXES} - {""}:
        raise ValueError(f"{options.out} names an image or a model, but this writes CSV. Use .csv.")
    model = ls.open_model(options.model)
    files = [file for path in options.images for file in _files(path)]
    if not files:
        raise ValueError(f"There are no images in {', '.join(map(str, options.images))}.")
    with (
        replacing(options.out) as temporary,
        open(temporary, "w", newline="", encoding="utf-8", errors="backslashreplace") as stream,
    ):
        table, count = csv.writer(stream), 0
        table.writerow(Row._fields)
        for row in _rows(model, files, options.workers):
            table.writerow(map(_as_text, row))
            count += 1
        if not count:
            raise ValueError(f"No file could be classified, so {options.out} was not written.")
    skipped = f"; {len(files) - count} skipped" if count < len(files) else ""
    print(f"{count} images classified into {options.out}{skipped}")


def _files(path: Path) -> list[Path]:
    return image_files(path, deep=True) if existing(path).is_dir() else [path]


def _rows(model: ls.Model, files: list[Path], workers: int | None) -> Iterator[Row]:
    with progress_bar(len(files), "Classifying", True) as bar:
        for batch in slices(len(files), _BATCH):
            size = min(_JOB, -(-len(files[batch]) // worker_count(workers)))
            jobs = [files[batch][own] for own in slices(len(files[batch]), size)]
            for row in chain(*spread(partial(_classify_files, model), jobs, workers)):
                if isinstance(row, Row):
                    yield row
                else:
                    bar.write(row, sys.stderr)
            bar.update(len(files[batch]))


def _classify_files(model: ls.Model, files: list[Path]) -> list[Row | str]:
    """Each file's row, or why it has none. Small images are classified together, for speed."""
    rows: dict[int, Row | str] = {}
    held: dict[int, np.ndarray] = {}
    for position, file in enumerate(files):
        try:
            held[position] = read_one(file)
        except _FAULTS as error:
            rows[position] = f"Skipped {file}: {error}"
        if position == len(files) - 1 or sum(own.size for own in held.values()) > _HELD_VALUES:
            rows.update(zip(held, _classify(model, [files[own] for own in held], [*held.values()])))
            held = {}
    return [rows[position] for position in range(len(files))]


def _classify(model: ls.Model, files: list[Path], images: list[np.ndarray]) -> list[Row | str]:
    try:
        found = {name: own.values.tolist() for name, own in model.classify(images).items()}
    except _FAULTS as error:
        if len(files) == 1:
            return [f"Skipped {files[0]}: {error}"]
        return [_classify(model, [file], [image])[0] for file, image in zip(files, images)]
    confidences = [f"{own:.4f}" for own in found["confidence"]]
    nearest = found.get("nearest_file", found["nearest"])
    return list(map(Row, map(str, files), found["label"], confidences, found["known"], nearest))


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell

"""Arrays in files. A file is open only during a read, so that any system lets it be replaced."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

Key = tuple[slice, ...]
Reader = Callable[[Path, Key], np.ndarray]


class Source:
    """An array that `read(path, key)` gives in parts. It refuses a file that has since changed."""

    def __init__(self, path: Path, shape: tuple[int, ...], dtype: DTypeLike, read: Reader) -> None:
        self.path, self.shape, self.dtype, self.read = path, tuple(shape), np.dtype(dtype), read
        self.stamp = _stamp(path)
        _sources.add(self)

    def __getitem__(self, key: Key) -> np.ndarray:
        if self in _copies:
            return self.read(Path(_copies[self].name) / self.path.name, key)
        if _stamp(self.path) != self.stamp:
            raise ValueError(f"{self.path} has changed since it was opened. Open it again.")
        return self.read(self.path, key)

    def __deepcopy__(self, memo: object) -> "Source":
        return self


_sources: weakref.WeakSet[Source] = weakref.WeakSet()
_copies: weakref.WeakKeyDictionary[Source, tempfile.TemporaryDirectory[str]]
_copies = weakref.WeakKeyDictionary()


def preserve(path: Path) -> None:
    """Give the arrays that still read from `path` a copy of it, which lasts as long as they do."""
    readers = [own for own in list(_sources) if own not in _copies and own.path.resolve() == path]
    if readers := [own for own in readers if path.exists() and own.stamp == _stamp(path)]:
        folder = tempfile.TemporaryDirectory()
        for name in {source.path.name for source in readers}:
            (shutil.copytree if path.is_dir() else shutil.copyfile)(path, Path(folder.name) / name)
        _copies.update(dict.fromkeys(readers, folder))


def _stamp(path: Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def mapped(path: Path, shape: tuple[int, ...], dtype: np.dtype, offset: int) -> Source:
    """Uncompressed values. Each read maps them afresh, so no pages stay resident."""
    return Source(path, shape, dtype, partial(_read_mapped, shape, dtype, offset))


def _read_mapped(
    shape: tuple[int, ...], dtype: np.dtype, offset: int, path: Path, key: Key
) -> np.ndarray:
    return np.array(np.memmap(path, dtype, "r", offset, shape)[key])

"""What all readers and writers share: errors that name the file, and atomic writes."""

import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unicodedata import normalize

from .source import preserve

PathLike = str | os.PathLike[str]
LARGEST_TEXT = 2**27  # Bytes.


def existing(path: PathLike) -> Path:
    found = Path(path).expanduser().absolute()
    if not found.exists():
        raise FileNotFoundError(f"No such file or folder: {path}")
    return found


def signature(path: Path) -> bytes:
    """The first bytes of a file, which tell its format."""
    with open(path, "rb") as stream:
        return stream.read(8)


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in (".zgroup", "zarr.json"))


def read_text(path: Path) -> str:
    from charset_normalizer import from_path

    if (size := path.stat().st_size) > LARGEST_TEXT:
        raise ValueError(f"it has {size >> 20} MiB, and text is read up to {LARGEST_TEXT >> 20}.")
    match = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252.")
    return str(match)


@contextmanager
def text_copy(text: str, encoding: str | None = None) -> Iterator[Path]:
    """A temporary file, for a library that reads only paths, and only in one encoding."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy"
        copy.write_text(text, encoding, errors="replace")
        yield copy


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Name the file in whatever goes wrong. Libraries report a damaged file in many ways."""
    try:
        yield
    except (FileNotFoundError, PermissionError, MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, ValueError) and str(path) in str(error):
            raise
        explained = isinstance(error, ValueError) or "Bomb" in type(error).__name__
        guess = "" if explained else ", which may be truncated, corrupt or of an unsupported kind"
        raise ValueError(f"Cannot read {path}{guess}: {error}") from error


def writable(path: PathLike) -> Path:
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"{path} is read-only.")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once it is whole and on disk."""
    target = writable(path)
    temporary = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield temporary
        with open(temporary, "rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        preserve(target)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: PathLike) -> Iterator[Path]:
    """`replacing`, for a folder. No system swaps two at once, so the old one first steps aside."""
    target = Path(path).expanduser().resolve()
    temporary = writable(target.with_name(f".{uuid.uuid4().hex}{target.suffix}"))
    former = temporary.with_suffix(".old")
    try:
        yield temporary
        if target.exists():
            preserve(target)
            target.rename(former)
        temporary.rename(target)
    finally:
        if former.exists() and not target.exists():
            former.rename(target)
        for own in (temporary, former):
            shutil.rmtree(own, ignore_errors=True)


def visible(paths: Iterable[Path]) -> list[Path]:
    """In natural order, so that 2 precedes 10, without what systems and archivers leave behind."""
    kept = [p for p in paths if not p.name.startswith(".") and p.name not in ("__MACOSX", "@eaDir")]
    return sorted(sorted(kept), key=_natural_order)


def _natural_order(path: Path) -> list[list[str | int]]:
    """Each name as its words and numbers, whatever its case. A suffix only breaks ties."""
    is_suffix = re.fullmatch(r"\.\D.{0,3}", path.suffix)
    names = [*path.parent.parts, *((path.stem, path.suffix) if is_suffix else [path.name])]
    runs = [re.split(r"(\d+)", normalize("NFD", name).casefold()) for name in names]
    return [
        [int(run) if index % 2 else run for index, run in enumerate(own) if run or not index]
        for own in runs
    ]

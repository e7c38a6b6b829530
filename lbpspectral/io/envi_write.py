"""Write a cube as ENVI's pair of files: a header through Spectral Python, and raw values."""

import textwrap
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from ..extras import require
from .envi import find_data, find_header, map_fields
from .files import PathLike, replacing
from .raster_labels import LABELS_KEY, Bands
from .source import Key
from .streaming import stored_type, stream

SUFFIXES = (".img", ".hdr")
_LINE = 900  # Characters. GDAL drops what follows a very long line.


def write_envi(cube: xr.DataArray, path: PathLike, level: int) -> None:
    envi = require("spectral.io.envi", "formats")
    bands = Bands.of(cube)
    dtype = np.dtype(np.int16 if cube.dtype == np.int8 else stored_type(cube)).newbyteorder("<")
    codes = {np.dtype(own).newbyteorder("<"): code for code, own in envi.envi_to_dtype.items()}
    data, header = _pair(Path(path).expanduser())
    fields = _fields(bands) | {"data type": codes[dtype]}
    with replacing(header) as new_header, replacing(data) as new_data:
        envi.write_envi_header(new_header, fields)
        new_data.touch()
        height, width, count = bands.values.shape
        stream(bands.values, _Target(new_data, (height, width, count), dtype), [1, 1, count])


def _pair(path: Path) -> tuple[Path, Path]:
    """The data file and its header, such that readers pair them and no other cube loses its own."""
    is_header = path.suffix.lower() == ".hdr"
    header = find_header(path) or path.with_suffix(".hdr")
    data = path.with_suffix(".img") if is_header else path
    with suppress(FileNotFoundError):
        described = find_data(header) if header.exists() else data
        if not is_header:
            return data, header if described == data else path.with_name(f"{path.name}.hdr")
        if described.suffix.lower() in (".tif", ".tiff", ".gz"):
            raise FileExistsError(f"{path} is the header of {described.name}. Use another name.")
        data = described
    return data, header


def _fields(bands: Bands) -> dict[str, object]:
    height, width, count = bands.values.shape
    fields: dict[str, object] = {
        "samples": width,
        "lines": height,
        "bands": count,
        "header offset": 0,
        "interleave": "bip",
        "byte order": 0,
    }
    if bands.place is not None:
        fields |= map_fields(bands.place)
    for key, name in (("wavelength", "wavelength"), ("fwhm", "fwhm"), ("bbl", "good_band")):
        if (values := bands.along_bands(name)) is not None:
            fields[key] = _listed([str(own) for own in (values * 1).tolist()])
    if "wavelength" in fields:
        fields["wavelength units"] = "Nanometers"
    else:  # The exact names are among the labels.
        plain = [own.encode("ascii", "replace").decode().translate(_UNSAFE) for own in bands.names]
        fields["band names"] = _listed([own.strip()[:_LINE] or "band" for own in plain])
    return fields | {LABELS_KEY: _listed(textwrap.wrap(bands.labels, _LINE))}


_UNSAFE = dict.fromkeys([*range(32), *b",;{}="], " ")


def _listed(items: list[str]) -> str:
    return "{\n" + ",\n".join(items) + "}"


@dataclass
class _Target:
    path: Path
    shape: tuple[int, int, int]
    dtype: np.dtype

    def __setitem__(self, key: Key, values: np.ndarray) -> None:
        """Not through a memory map, on which a full disk ends the process."""
        rows, columns, _ = key
        _, width, count = self.shape
        with open(self.path, "r+b") as file:
            runs = [values] if columns.stop - columns.start == width else values
            for row, line in enumerate(runs, rows.start):
                file.seek((row * width + columns.start) * count * self.dtype.itemsize)
                file.write(np.ascontiguousarray(line, self.dtype).data)

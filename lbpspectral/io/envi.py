"""ENVI images and spectral libraries."""

import gzip
import math
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ..arrays.checks import check_memory, choose
from ..extras import require
from .files import read_text, text_copy
from .places import Place
from .raster_labels import LABELS_KEY, Labels
from .rasters import open_raster
from .source import Source, mapped
from .stored import Stored
from .variables import wavelengths_in

Header = dict[str, list[str]]

_LAYOUTS = {"bsq": "wavelength y x", "bil": "y wavelength x", "bip": "y x wavelength"}
_DATA_SUFFIXES = ["", ".img", ".dat", ".raw", ".sli", ".bsq", ".bil", ".bip", ".bin", ".cube"]
_DATA_SUFFIXES += [".hyspex", ".envi", ".float", ".rfl", ".ref", ".tif", ".tiff", ".gz", ".img.gz"]
_KEPT = ("description", "acquisition time")
_MAP_KEYS = ("map info", "projection info", "coordinate system string")
_ONE_PIXEL = "ENVI\nsamples = 1\nlines = 1\nbands = 1\ndata type = 1\n"


def find_header(path: Path) -> Path | None:
    """The header of either of an ENVI pair's files, if there is one."""
    if path.suffix.lower() == ".hdr":
        return path
    stems = (path.name, path.stem, Path(path.name.removesuffix(".gz")).stem)
    headers = [path.with_name(stem + suffix) for stem in stems for suffix in (".hdr", ".HDR")]
    return next(filter(Path.is_file, headers), None)


def find_data(header: Path) -> Path:
    for suffix in (*_DATA_SUFFIXES, *map(str.upper, _DATA_SUFFIXES)):
        if (data := header.with_name(header.stem + suffix)).is_file():
            return data
    raise FileNotFoundError(
        f"The ENVI header {header} has no data file: looked for {header.stem}, bare or ending in "
        f"{', '.join(_DATA_SUFFIXES[1:])}."
    )


def read_header(path: Path) -> Header:
    """Each key's items. Spectral Python wants lower-case keys, in the locale's encoding."""
    text = "".join(f"{line.strip()}\n" for line in read_text(path).splitlines() if line.strip())
    if not text.startswith("ENVI"):
        raise ValueError(
            f"{path.name} does not start with 'ENVI'. ESRI's BIL headers are not read."
        )
    with text_copy(re.sub(r"(?m)^[\w ]+=", lambda key: key[0].lower(), text)) as copy:
        header = require("spectral.io.envi", "formats").read_envi_header(copy)
    items = {key: [item for item in np.ravel(own).tolist() if item] for key, own in header.items()}
    return {key: own for key, own in items.items() if own}


def read_envi(path: Path, header_path: Path) -> Stored:
    """An image, or a library with dimensions (sample, wavelength)."""
    header = read_header(header_path)
    if absent := [key for key in ("samples", "lines", "bands", "data type") if key not in header]:
        raise ValueError(f"its header does not give {absent[0]!r}.")
    first = {key: items[0].lower() for key, items in header.items()}
    columns, rows, bands = (int(first[key]) for key in ("samples", "lines", "bands"))
    if "library" in first.get("file type", ""):
        sizes = {"sample": rows, "wavelength": columns}
    else:
        layout = choose("interleave", first.get("interleave", ""), _LAYOUTS).split()
        sizes = {dim: {"y": rows, "x": columns, "wavelength": bands}[dim] for dim in layout}
    data = find_data(header_path) if path == header_path else path
    stored = Stored(_values(data, first, tuple(sizes.values())), tuple(sizes))
    if len(names := header.get("spectra names", [])) == sizes.get("sample"):
        stored.coords["sample"] = xr.Variable("sample", names)
    apply_header(stored, header, sizes["wavelength"])
    return stored


def _values(data: Path, header: dict[str, str], shape: tuple[int, ...]) -> Source | np.ndarray:
    types = require("spectral.io.envi", "formats").envi_to_dtype
    # Without a byte order, GDAL and ENVI read the host's, which is little-endian today.
    order = choose("byte order", header.get("byte order", "0"), {"0": "<", "1": ">"})
    dtype = np.dtype(choose("data type", header["data type"], types)).newbyteorder(order)
    offset = int(header.get("header offset", 0))
    expected = offset + math.prod(shape) * dtype.itemsize
    size = data.stat().st_size
    if is_compressed := header.get("file compression") == "1" or data.suffix.lower() == ".gz":
        check_memory(shape, dtype, "Unpack it with gunzip, so that it can be read in parts.")
        with gzip.open(data) as stream:
            size = len(content := stream.read(expected + 1))
    if size != expected or min(shape) < 1:
        fault = "has trailing bytes" if size > expected else "is truncated"
        raise ValueError(
            f"the header's sizes, {' × '.join(map(str, shape))} of {dtype}, need {expected} bytes, "
            f"but {data.name} has {size}. The data file {fault} or the header is wrong."
        )
    if is_compressed:
        return np.frombuffer(content, dtype, offset=offset).reshape(shape)
    return mapped(data, shape, dtype, offset)


def apply_header(stored: Stored, header: Header, bands: int) -> None:
    """Take over what a header says of the bands and their values."""

    def per_band(key: str) -> np.ndarray | None:
        if key in header and len(header[key]) != bands:
            raise ValueError(f"its header has {len(header[key])} of {key!r} for {bands} bands.")
        return np.array(header[key], float) if key in header else None

    if listed := header.get("wavelength") or header.get("wavelengths"):
        stored.wavelengths = np.array(listed, float)
        stored.wavelength_units = header.get("wavelength units", ["unknown"])[0]
    else:
        stored.wavelengths, stored.wavelength_units = wavelengths_in(header.get("band names", []))
    axis_title = header.get("z plot titles", [""])[0]
    if str(stored.wavelength_units).lower() == "unknown" and re.search(
        "(?i)wave ?num|cm.?-1", axis_title
    ):
        stored.wavelength_units = axis_title
    if len(widths := header.get("fwhm", [])) == bands:  # A spoiled width must not cost the cube.
        stored.fwhm = pd.to_numeric(widths, errors="coerce")
    stored.fills = [float(value) for value in header.get("data ignore value", [])]
    stored.good = None if (good := per_band("bbl")) is None else good > 0
    stored.attrs |= {
        key.replace(" ", "_"): ", ".join(header[key]) for key in _KEPT if key in header
    }
    stored.place = stored.place or _place(header)
    if LABELS_KEY in header:
        stored.labels = Labels.parse("".join(header[LABELS_KEY]))
    kind = "data reflectance" if "data reflectance gain values" in header else "data"
    gain, offset = per_band(f"{kind} gain values"), per_band(f"{kind} offset values")
    factor = float(header.get("reflectance scale factor", ["0"])[0])
    if factor or kind != "data":
        stored.attrs["units"] = "1"
    # Some writers state one scale both ways.
    if factor and kind == "data" and (gain is None or not np.allclose(gain, 1 / factor)):
        gain = np.divide(1 if gain is None else gain, factor)
        offset = None if offset is None else offset / factor
    if gain is not None or offset is not None:
        stored.scale, stored.offset = gain, offset


def _place(header: Header) -> Place | None:
    """GDAL knows ENVI's projections and datums. It is shown a clean header for one pixel."""
    if "map info" not in header:
        return None
    fields = [f"{key} = {{{','.join(header[key])}}}\n" for key in _MAP_KEYS if key in header]
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "pixel.img"
        data.write_bytes(b"00")
        data.with_suffix(".hdr").write_text(_ONE_PIXEL + "".join(fields), "utf-8")
        with open_raster(data) as raster:
            return Place.of_raster(raster)


def map_fields(place: Place) -> dict[str, str]:
    """The lines of a header that state a place, as GDAL writes them for one pixel."""
    size = {"height": 1, "width": 1, "count": 1, "dtype": "uint16"}
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "pixel.img"
        open_raster(data, "w", driver="ENVI", **size, **place._asdict()).close()
        header = read_header(data.with_suffix(".hdr"))
    found = _place(header)
    if found is None or not np.allclose(found.transform[:6], place.transform[:6], 1e-9, 1e-12):
        raise ValueError("ENVI cannot state this grid, which is sheared or mirrored. Use .tif.")
    return {key: f"{{{','.join(header[key])}}}" for key in _MAP_KEYS if key in header}

"""GeoTIFF and other single-page TIFF files, through GDAL."""

import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .places import Place
from .raster_labels import LABELS_KEY, Labels
from .source import Key, Source
from .stored import Stored, shared_units
from .variables import wavelengths_in

if TYPE_CHECKING:
    from rasterio import DatasetReader


def read_raster(path: Path, bands: int | None, band_axis: int = 0) -> Stored:
    """The bands, with GDAL's masks, scales and units. `bands` is how many the user expects."""
    with open_raster(path) as raster:
        count = raster.count
        # GDAL calls a fourth band of bytes alpha, whatever it holds.
        if raster.colorinterp[-1].name == "alpha" and count > 1:
            stated = _wavelengths(raster, count).values or _wavelengths(raster, count - 1).values
            if (bands or len(stated or ())) == count - 1:
                count -= 1
        flags = {flag.name for own in raster.mask_flag_enums for flag in own}
        is_masked = not flags & {"all_valid", "alpha", "nodata"}
        shape = [raster.height, raster.width]
        shape.insert(band_axis, count)
        read = partial(_read, count, is_masked, band_axis)
        stored = Stored(Source(path, tuple(shape), raster.dtypes[0], read), band_axis=band_axis)
        stored.has_mask = is_masked or count < raster.count
        # GDAL's own mask leaves these out where the file has a mask band too, and reads twice.
        stored.fills = [] if raster.nodata is None else [raster.nodata]
        tags = [_lower(raster.tags(band)) for band in raster.indexes[:count]]
        scales = _per_band(tags, "scale") or raster.scales[:count]
        offsets = _per_band(tags, "offset") or raster.offsets[:count]
        if set(scales) != {1} or any(offsets):
            stored.scale = scales
            stored.offset = offsets
        stored.attrs = shared_units(raster.units[:count])
        stored.wavelengths, stored.wavelength_units, stored.fwhm = _wavelengths(raster, count)
        stored.place = Place.of_raster(raster)
        if text := raster.tags().get(LABELS_KEY):
            stored.labels = Labels.parse(text)
    return stored


class _Wavelengths(NamedTuple):
    values: list[float] | None
    units: str | None
    fwhm: list[float] | None = None


def _wavelengths(raster: "DatasetReader", count: int) -> _Wavelengths:
    """Of the first `count` bands, if each of them has one."""
    tags = [_lower(raster.tags(band)) for band in raster.indexes[:count]]
    if listed := _per_band(tags, "wavelength"):
        first = _lower(raster.tags()) | tags[0]
        units = first.get("wavelength_units") or first.get("wavelength_unit")
        return _Wavelengths(listed, units, _per_band(tags, "fwhm"))
    imagery = [_lower(raster.tags(band, "IMAGERY")) for band in raster.indexes[:count]]
    if listed := _per_band(imagery, "central_wavelength_um"):
        return _Wavelengths(listed, "um", _per_band(imagery, "fwhm_um"))
    return _Wavelengths(*wavelengths_in(raster.descriptions[:count]))


def open_raster(path: Path, mode: str = "r", **options: object) -> "DatasetReader":
    import rasterio

    with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
        return rasterio.open(path, mode, **options)


def _read(count: int, is_masked: bool, band_axis: int, path: Path, key: Key) -> np.ndarray:
    rows, columns = (part for axis, part in enumerate(key) if axis != band_axis)
    with open_raster(path) as raster:
        window = rows.indices(raster.height)[:2], columns.indices(raster.width)[:2]
        bands = list(raster.indexes[:count][key[band_axis]])
        values = raster.read(bands, window=window, masked=is_masked)
        if count < raster.count:  # GDAL masks by alpha only in files of two or four bands.
            values = np.ma.asarray(values)
            values[:, raster.read(raster.count, window=window) == 0] = np.ma.masked
    return np.moveaxis(values[:, :: rows.step, :: columns.step], 0, band_axis)


def _lower(tags: dict[str, str]) -> dict[str, str]:
    return {key.lower(): value for key, value in tags.items()}


def _per_band(tags: list[dict[str, str]], key: str) -> list[float] | None:
    return [float(own[key]) for own in tags] if all(key in own for own in tags) else None

"""A cube as a file stores it, and its decoding."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .places import Place
from .raster_labels import Labels
from .source import Key, Source

CUBE_DIMS = ("y", "x", "wavelength")


@dataclass
class Stored:
    """What a reader found."""

    source: "Source | Stack | np.ndarray"
    dims: tuple[str, ...] | None = None  # None where the format does not name its axes.
    band_axis: int | None = None  # Where the format expects the bands.
    wavelengths: ArrayLike | None = None
    wavelength_units: str | None = None
    fwhm: ArrayLike | None = None  # In the unit of the wavelengths.
    candidates: list[str] = field(default_factory=list)  # If several could be the wavelengths.
    fills: list[float] = field(default_factory=list)
    valid: tuple[float, float] | None = None
    has_mask: bool = False  # Whether the source gives masked arrays.
    scale: ArrayLike | None = None  # One number, or one a band.
    offset: ArrayLike | None = None
    good: np.ndarray | None = None
    name: str | None = "cube"
    attrs: dict[Hashable, object] = field(default_factory=dict)
    coords: dict[Hashable, xr.Variable] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)  # Of the dimensions, before `write_cube`.
    place: Place | None = None
    labels: Labels | None = None  # Of a raster from `write_cube`.

    @property
    def has_gaps(self) -> bool:
        return self.has_mask or bool(self.fills) or self.valid is not None

    @property
    def dtype(self) -> np.dtype:
        """Of the decoded values."""
        own = self.source.dtype.newbyteorder("=")
        is_scaled = any(step is not None for step in (self.scale, self.offset, self.good))
        return np.result_type(own, np.float32) if is_scaled or self.has_gaps else own

    def relabel(self, names: Mapping[str, str]) -> None:
        """Rename the dimensions, and the coordinates along with them."""
        coords = {}
        for name, old in self.coords.items():
            if name in names or name not in names.values():
                dims = [names.get(str(dim), dim) for dim in old.dims]
                coords[names.get(str(name), name)] = xr.Variable(dims, old.values, old.attrs)
        self.coords = coords
        self.dims = tuple(names.values())

    def masked(self, key: Key) -> np.ma.MaskedArray:
        """A part as stored, masked where it has no value."""
        part = np.ma.asarray(self.source[key])
        for fill in (own for own in self.fills if not math.isnan(own)):
            with np.errstate(over="ignore"):
                stored = part.dtype.type(fill) if part.dtype.kind == "f" else fill
            part.mask = part.mask | (part.data == stored)
        if self.valid is not None:
            part.mask = part.mask | (part.data < self.valid[0]) | (part.data > self.valid[1])
        return part

    def decoded(self, key: Key, band_axis: int) -> np.ndarray:
        """A part with its scale applied, and NaN where it has no value."""

        def by_band(values: ArrayLike) -> np.ndarray:
            own = np.asarray(values)
            later_axes = tuple(range(1, len(key) - band_axis))
            return np.expand_dims(own[key[band_axis]], later_axes) if own.ndim else own

        part = self.masked(key)
        values = np.array(part.data, self.dtype, copy=isinstance(self.source, np.ndarray) or None)
        if self.scale is not None:
            values *= by_band(self.scale)
        if self.offset is not None:
            values += by_band(self.offset)
        if self.has_gaps and part.mask is not np.ma.nomask:
            np.copyto(values, np.nan, where=part.mask)
        if self.good is not None:
            np.copyto(values, np.nan, where=~by_band(self.good))
        return values


class Stack:
    """Bands that are stored apart, as (band, y, x)."""

    def __init__(self, bands: list[Stored]) -> None:
        self.bands = bands
        self.shape: tuple[int, ...] = (len(bands), *bands[0].source.shape)
        self.dtype: np.dtype = bands[0].source.dtype

    def __getitem__(self, key: Key) -> np.ndarray:
        return np.ma.stack([band.masked(key[1:]) for band in self.bands[key[0]]])


def shared_units(units: Iterable[object]) -> dict[Hashable, object]:
    """The attribute for the one unit that the bands state, if any."""
    stated = sorted({str(unit) for unit in units if unit})
    if len(stated) > 1:
        raise ValueError(f"its bands are in different units, {stated}, but a cube has one.")
    return {"units": stated[0]} if stated else {}


def stack(bands: list[Stored]) -> Stored:
    """One cube of two-dimensional bands, each with its own scale and missing values."""
    stored = Stored(Stack(bands), ("wavelength", "y", "x"), attrs=dict(bands[0].attrs))
    stored.attrs |= shared_units(band.attrs.get("units") for band in bands)
    stored.place = bands[0].place
    if len({band.place.transform for band in bands if band.place}) > 1:
        raise ValueError("its bands lie at different places on the map.")
    stored.has_mask = any(band.has_gaps for band in bands)
    if any(band.scale is not None or band.offset is not None for band in bands):
        stored.scale = np.hstack([1 if band.scale is None else band.scale for band in bands])
        stored.offset = np.hstack([0 if band.offset is None else band.offset for band in bands])
    return stored

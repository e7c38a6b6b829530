"""A DataArray as the bands of a raster, and the labels for which a raster has no place of its own.

Those travel as one percent-encoded JSON text, which no user's text can break out of.
"""

import json
from dataclasses import dataclass
from urllib.parse import quote, unquote

import numpy as np
import xarray as xr

from .netcdf_labels import FORMAT_KEY, FORMAT_VERSION, as_json, check_version
from .places import Place, place_of, reference_name

LABELS_KEY = "lbpspectral"


@dataclass(frozen=True)
class Bands:
    """What a GeoTIFF or ENVI writer needs."""

    values: xr.DataArray  # (y, x, band)
    place: Place | None
    names: list[str]
    labels: str

    @classmethod
    def of(cls, cube: xr.DataArray) -> "Bands":
        others = [dim for dim in cube.dims if dim not in ("y", "x")]
        if len(others) > 1 or cube.ndim - len(others) < 2:
            raise ValueError(
                f"cube has dimensions {cube.dims}, but this format holds y, x and one more. "
                "Select a part of it, or write it as .nc or .zarr."
            )
        place = place_of(cube)
        placed = {"y", "x", "yc", "xc", reference_name(cube)} if place else set()
        coords = {key: own for key, own in cube.coords.variables.items() if key not in placed}
        if planes := [key for key, own in coords.items() if own.ndim > 1]:
            raise ValueError(
                f"This format has no room for the coordinate {planes[0]!r}. "
                "Drop it with .drop_vars(), or write the cube as .nc or .zarr."
            )
        ordered = cube.transpose("y", "x", *others)
        values = ordered if others else ordered.expand_dims("band", -1)
        labels = {
            FORMAT_KEY: FORMAT_VERSION,
            "name": cube.name,
            "sizes": dict(ordered.sizes),
            "attrs": {str(key): value for key, value in cube.attrs.items()},
            "coords": {
                str(key): [own.dims, own.values, own.dtype.str, own.attrs]
                for key, own in coords.items()
            },
        }
        band = values.dims[-1]
        unit = " nm" * (band == "wavelength")
        names = (
            [f"{own}{unit}" for own in values[band].values] if others else [str(cube.name or "")]
        )
        return cls(values, place, names, quote(as_json(labels), safe=""))

    def along_bands(self, name: str) -> np.ndarray | None:
        own = self.values.coords.get(name)
        return own.values if own is not None and own.dims == ("wavelength",) else None


@dataclass(frozen=True)
class Labels:
    name: str | None
    sizes: dict[str, int]
    attrs: dict[str, object]
    coords: dict[str, xr.Variable]

    @classmethod
    def parse(cls, text: str) -> "Labels":
        own = json.loads(unquote(text))
        check_version(own)
        coords = {
            key: xr.Variable(dims, np.array(values, dtype), attrs)
            for key, (dims, values, dtype, attrs) in own["coords"].items()
        }
        return cls(own["name"], own["sizes"], own["attrs"], coords)

    def restore(self, array: xr.DataArray) -> xr.DataArray:
        """Label (y, x, band). Other programs copy this text along when they crop a file or pick
        its bands, so a coordinate returns only if it still fits, and the file has no such one.
        """
        _, _, *band = self.sizes
        if band:
            array = array.rename({array.dims[-1]: band[0]})
        elif array.shape[-1] == 1:
            array = array.squeeze(array.dims[-1], drop=True)
        is_same = "wavelength" not in self.coords or self.coords["wavelength"].equals(
            array.coords.variables.get("wavelength")
        )
        fitting = {
            key: own
            for key, own in self.coords.items()
            if key not in array.coords
            and all(array.sizes.get(dim) == size for dim, size in own.sizes.items())
            and (is_same or "wavelength" not in own.dims)
        }
        array = array.assign_coords(fitting).rename(self.name)
        array.attrs = self.attrs
        return array

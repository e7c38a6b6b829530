"""Where a cube lies on the map, in rioxarray's conventions.

The scalar coordinate `spatial_ref` holds the reference system. Pixel centers are the coordinates
`y` and `x`, or for a turned grid the two-dimensional `yc` and `xc`. The transform is always worked
out from those, so that no crop can leave it stale.
"""

import math
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xarray as xr

if TYPE_CHECKING:
    from rasterio import Affine, DatasetReader
    from rasterio.crs import CRS

REFERENCE = "spatial_ref"
_TOLERANCE = 0.01  # Of a pixel: how far a center may lie from an even grid.
_STEP = "pixel_step"  # An attribute of `y` and `x`, for a crop that is one pixel wide.


class Place(NamedTuple):
    crs: "CRS | None"
    transform: "Affine"  # From (column, row) of a pixel's corner to the map.

    @classmethod
    def of_raster(cls, raster: "DatasetReader") -> "Place | None":
        return None if raster.transform.is_identity else cls(raster.crs, raster.transform)

    def coordinates(self, height: int, width: int) -> dict[Hashable, xr.Variable]:
        from pyproj import CRS

        reference: dict[str, object] = {}
        axes: dict[str, dict[str, object]] = {"X": {}, "Y": {}}
        if self.crs is not None:
            crs = CRS.from_wkt(self.crs.to_wkt())
            reference = crs.to_cf() | {"crs_wkt": self.crs.to_wkt(), REFERENCE: self.crs.to_wkt()}
            axes |= {own["axis"]: own for own in crs.cs_to_cf() if own.get("axis") in axes}
        rows, columns = np.arange(height) + 0.5, np.arange(width) + 0.5
        to_map = self.transform
        coords: dict[Hashable, xr.Variable]
        if to_map.b == to_map.d == 0:
            coords = {
                "y": xr.Variable("y", to_map.f + to_map.e * rows, axes["Y"] | {_STEP: to_map.e}),
                "x": xr.Variable("x", to_map.c + to_map.a * columns, axes["X"] | {_STEP: to_map.a}),
            }
        else:
            east = np.add.outer(to_map.b * rows, to_map.a * columns + to_map.c)
            north = np.add.outer(to_map.e * rows, to_map.d * columns + to_map.f)
            coords = {"yc": xr.Variable(("y", "x"), north), "xc": xr.Variable(("y", "x"), east)}
            reference["GeoTransform"] = _as_text(to_map)
        return coords | ({REFERENCE: xr.Variable((), 0, reference)} if reference else {})


def reference_name(array: xr.DataArray) -> Hashable | None:
    """The coordinate that holds its reference system, if any."""
    scalars = {name: own for name, own in array.coords.variables.items() if own.ndim == 0}
    return next((name for name, own in scalars.items() if _well_known_text(own.attrs)), None)


def place_of(array: xr.DataArray) -> Place | None:
    """None if its pixels have no even grid of fractional coordinates, and no reference system."""
    from rasterio.crs import CRS

    name = reference_name(array)
    transform = _transform(array)
    if name is None:
        return None if transform is None else Place(None, transform)
    if transform is None:
        raise ValueError(
            "cube has a reference system, but its y and x are missing or not evenly spaced, as "
            "this format needs them. Crop it with slices, or write it as .nc or .zarr."
        )
    return Place(CRS.from_wkt(_well_known_text(array[name].attrs)), transform)


def for_gdal(array: xr.DataArray, name: Hashable) -> dict[Hashable, dict[str, object]]:
    """The attributes by which GDAL finds the map's axes among CF coordinates."""
    from pyproj import CRS

    axes = CRS.from_wkt(_well_known_text(array[name].attrs)).cs_to_cf()
    attrs = {own["axis"].lower(): own for own in axes if own.get("axis") in ("X", "Y")}
    is_thin = 1 in (array.sizes["y"], array.sizes["x"])  # One center does not tell a pixel's size.
    if is_thin and (transform := _transform(array)):
        attrs[name] = {"GeoTransform": _as_text(transform)}
    return attrs


def with_fresh_transform(array: xr.DataArray, name: Hashable) -> xr.DataArray:
    """Other programs believe a stated `GeoTransform`, so it must follow a crop."""
    if "GeoTransform" not in array[name].attrs or (transform := _transform(array)) is None:
        return array
    reference = array[name].variable.copy()
    reference.attrs["GeoTransform"] = _as_text(transform)
    return array.assign_coords({name: reference})


def from_grid_mapping(mapping: xr.DataArray) -> xr.Variable:
    """A CF grid mapping as `spatial_ref`. Its parameters stand for a missing text."""
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    attrs = {str(key): value for key, value in mapping.attrs.items()}
    try:
        text = _well_known_text(mapping.attrs) or CRS.from_cf(attrs).to_wkt()
    except (CRSError, KeyError):
        return xr.Variable((), 0, attrs)
    return xr.Variable((), 0, attrs | {"crs_wkt": text, REFERENCE: text})


def _well_known_text(attrs: Mapping[Hashable, object]) -> str:
    return str(attrs.get("crs_wkt") or attrs.get(REFERENCE) or "")


def _as_text(transform: "Affine") -> str:
    return " ".join(map(str, transform.to_gdal()))


def _transform(array: xr.DataArray) -> "Affine | None":
    from rasterio import Affine

    coords = array.coords.variables
    names = ("xc", "yc") if {"xc", "yc"} <= set(coords) else ("x", "y")
    kinds = "f" if reference_name(array) is None else "fiu"  # Bare integers only number pixels.
    if not all(name in coords and coords[name].dtype.kind in kinds for name in names):
        return None
    size = {dim: array.sizes[dim] for dim in ("y", "x")}
    terms = []
    for name in names:
        centers = coords[name].set_dims(size).transpose("y", "x").values
        steps = [
            _step(own, coords[name], dim) for dim, own in (("x", centers[0]), ("y", centers.T[0]))
        ]
        edges = (centers[0], centers[-1], centers.T[0], centers.T[-1])
        misses = [abs(np.linspace(own[0], own[-1], len(own)) - own).max() for own in edges]
        rounding = np.spacing(abs(centers[0, 0]))
        if not max(misses) <= max(_TOLERANCE * math.hypot(*steps), 2 * rounding):
            return None
        terms += [*steps, float(centers[0, 0]) - sum(steps) / 2]
    transform = Affine(*terms)
    return transform if np.isfinite(terms).all() and not transform.is_degenerate else None


def _step(centers: np.ndarray, coordinate: xr.Variable, dim: str) -> float:
    if len(centers) > 1:
        return (float(centers[-1]) - float(centers[0])) / (len(centers) - 1)
    return float(coordinate.attrs.get(_STEP, np.nan)) if dim in coordinate.dims else 0.0

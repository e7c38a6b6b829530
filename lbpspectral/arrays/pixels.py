"""Apply a function of one pixel's values to a labeled array, eagerly or lazily."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike

from ..kernels.filters.interleaving import interleaved
from .checks import real_array
from .mapper import Raster, fill
from .pieces import Cutting, Piece, Planes
from .types import Array

# Takes contiguous (pixel, value) rows, and fills one (pixel, value) array for each layer.
PixelFunction = Callable[[np.ndarray, np.ndarray], None]


def label_pixels(argument: str, value: object, last: str) -> xr.DataArray:
    """`value` with the dimension `last` at the end; NumPy axes get their usual names."""
    if isinstance(value, xr.DataArray):
        if last not in value.dims:
            raise ValueError(
                f"{argument} has dimensions {value.dims}, and none is {last!r}. "
                f"Name it with {argument}.rename(old_name={last!r})."
            )
        if value.dtype.kind not in "buif":
            raise TypeError(f"{argument} must hold real numbers, not {value.dtype}.")
        return value if value.dims[-1] == last else value.transpose(..., last)
    data = real_array(argument, value)
    if data.ndim == 0:
        raise ValueError(f"{argument} is a single number, but needs a last axis for {last}.")
    names = {1: [], 2: ["sample"]}.get(data.ndim)
    if names is None:
        names = [*(f"dim_{i}" for i in range(data.ndim - 4)), "sample", "y", "x"][1 - data.ndim :]
    return xr.DataArray(data, dims=[*names, last])


def image_axes(array: xr.DataArray) -> tuple[int, ...]:
    """The axes of one image: y, x and the last. Without y and x, the whole array is one."""
    if not {"y", "x"} <= set(array.dims):
        return tuple(range(array.ndim))
    return (*array.get_axis_num(("y", "x")), array.ndim - 1)


def in_channel_order(array: xr.DataArray) -> xr.DataArray:
    """With channels labeled red, green and blue, or X, Y and Z, in that order."""
    if array.sizes.get("channel") != 3 or "channel" not in array.coords:
        return array
    labels = [str(label).lower() for label in array.coords.variables["channel"].values]
    for names in (["r", "g", "b"], ["red", "green", "blue"], ["x", "y", "z"]):
        if labels != names and sorted(labels) == sorted(names):
            return array.isel(channel=[labels.index(name) for name in names])
    return array


def map_pixels(
    function: PixelFunction,
    data: Array,
    shape: tuple[int, int],
    dtype: DTypeLike,
    block: int,
    workers: int | None,
) -> Array:
    """Turn (..., value) into (layer, ..., size), for `shape` (layer, size), block by block."""
    lacking = max(3 - data.ndim, 0)
    pixels = np.moveaxis(data[(None,) * lacking] if lacking else data, -1, -3)
    raster = Raster(dtype, range(pixels.shape[-2]), range(pixels.shape[-1]), shape[:1], shape[1:])
    result = fill(partial(_write, function), Planes(pixels), Cutting(pixels=block), raster, workers)
    return result.squeeze(tuple(range(1, 1 + lacking))) if lacking else result


def _write(function: PixelFunction, piece: Piece, out: np.ndarray) -> None:
    """Without a halo, a piece is whole rows or a part of one, so its places are contiguous."""
    values = interleaved(piece.planes.pixels.transpose(0, 2, 3, 1))
    function(values.reshape(-1, values.shape[-1]), out.reshape(len(out), -1, out.shape[-1]))


def relabel(
    source: xr.DataArray,
    data: Array,
    last: str,
    labels: ArrayLike,
    name: str,
    attrs: Mapping[str, object],
    **along_last: xr.Variable,
) -> xr.DataArray:
    """`data` with the leading dimensions and coordinates of `source`, and a new last one."""
    old = source.dims[-1]
    coords = {k: v for k, v in source.coords.variables.items() if old not in v.dims and k != last}
    dims = (*source.dims[:-1], last)
    if last in source.dims[:-1]:
        raise ValueError(f"The input already has a {last!r} dimension; rename it.")
    return xr.DataArray(data, {**coords, last: labels, **along_last}, dims, name, attrs)

"""Find y, x and the planes in what users pass, and put results back in their terms."""

import math
from collections.abc import Hashable, Mapping
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from .checks import real_array, unit_masked
from .pixels import in_channel_order
from .types import Array, Data

# What makes up the planes of one image. With "none", every other axis is a batch axis.
PlaneKind = Literal["none", "channel", "band", "frame"]
Axes = tuple[int, int]

_PLANE_DIMS = {"none": (), "channel": ("channel",), "band": ("wavelength", "band", "channel")}
_PLANE_DIMS |= {"frame": ("time", "z", "page")}
_PHOTOGRAPHS = (5 / 4, 4 / 3, 3 / 2, 16 / 9)  # Ratios of their sides.


class Layout(NamedTuple):
    """`pixels` is (..., plane, y, x). `source` is the DataArray that they came from, if any."""

    pixels: Array
    axes: Axes  # Of y and x in what the user passed.
    source: xr.DataArray | None = None
    batch_dims: tuple[Hashable, ...] = ()

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.pixels.shape[-2:]
        return height, width

    @property
    def positions(self) -> np.ndarray:
        """Each image's number in the batch, for seeding it.

        Named dimensions are counted in alphabetical order, so that transposing changes nothing.
        """
        batch = self.pixels.shape[:-3]
        order = np.argsort([str(dim) for dim in self.batch_dims] or range(len(batch))).astype(int)
        numbers = np.arange(math.prod(batch)).reshape([batch[axis] for axis in order])
        return numbers.transpose(np.argsort(order))

    def label(
        self,
        values: Array,
        name: str,
        dims: Mapping[str, xr.Variable | None],
        places: Mapping[str, slice] | None = None,
    ) -> Array | xr.DataArray:
        """(*batch, *dims), as a DataArray if the input was one. `places` select its y and x."""
        if self.source is None:
            return values
        source = self.source.isel(places) if places else self.source
        kept = {*self.batch_dims, *(places or ())}
        coords = {key: own.variable for key, own in source.coords.items() if kept >= set(own.dims)}
        coords = {key: own for key, own in coords.items() if key not in dims or key in kept}
        coords = {key: own for key, own in dims.items() if own is not None} | coords
        return xr.DataArray(values, coords, (*self.batch_dims, *dims), name)

    def axes_restored(self, values: Array) -> Array:
        """(..., y, x) with y and x where the user has them."""
        is_last = self.axes == (values.ndim - 2, values.ndim - 1)
        return values if is_last else np.moveaxis(values, (-2, -1), self.axes)

    def like_input(self, planes: Array) -> Array | xr.DataArray:
        """(..., plane, y, x) in the layout and with the labels of what the user passed."""
        if self.source is None:
            if planes.shape[-3] == 1:
                return self.axes_restored(planes[..., 0, :, :])
            return np.moveaxis(planes, (-3, -2, -1), (-1, *self.axes))
        plane_dims = [dim for dim in self.source.dims if dim not in (*self.batch_dims, "y", "x")]
        values = planes if plane_dims else planes[..., 0, :, :]
        labeled = xr.Variable((*self.batch_dims, *plane_dims, "y", "x"), values)
        return self.source.copy(deep=False, data=labeled.transpose(*self.source.dims).data)


def single_planes(call: str, image: Data, axes: Axes | None) -> Layout:
    """Every dimension but y and x is a batch dimension."""
    if isinstance(image, xr.DataArray):
        return _from_labels(image, axes, "none")
    data = real_array("image", image)
    if axes is None and data.ndim > 2:
        raise ValueError(
            f"image has shape {data.shape}, and {call}() cannot tell which axes are y and x.\n"
            "Pass axes=(0, 1) for each channel or band, or axes=(1, 2) for a stack of images; "
            'or use describe(image, "lbp-rgb").'
        )
    return _from_axes(data, (0, 1) if axes is None else axes, has_planes=False)


def find_planes(
    images: Data, axes: Axes | None, kind: PlaneKind = "channel", needs_white: bool = True
) -> Layout:
    """Gray or color images, cubes or videos, as `kind` says.

    Masked integers become floats, with white at 1 if the caller `needs_white`.
    """
    if isinstance(images, xr.DataArray):
        if (
            kind == "band"
            and "wavelength" in images.indexes
            and not images.indexes["wavelength"].is_monotonic_increasing
        ):
            images = images.sortby("wavelength")
        layout = _from_labels(in_channel_order(images), axes, kind)
        if kind == "channel" and layout.pixels.shape[-3] not in (1, 3):
            raise ValueError(f"images has {images.sizes['channel']} channels; expected 1 or 3.")
        return layout
    data = real_array("images", unit_masked(images) if needs_white else images)
    if kind != "channel":
        if data.ndim < 3:
            expected = "(..., y, x, band)" if kind == "band" else "(..., time, y, x)"
            raise ValueError(f"images has shape {data.shape}, but must be {expected}.")
        usual = (-3, -2) if kind == "band" else (-2, -1)
        return _from_axes(data, usual if axes is None else axes, has_planes=True)
    is_color = data.ndim > 2 and data.shape[-1] == 3
    if axes is None:
        if not is_color:
            _check_gray_stack(data.shape)
        axes = (-3, -2) if is_color else (-2, -1)
    return _from_axes(data, axes, is_color and data.ndim - 1 not in _checked(data, axes))


def channels_last(planes: np.ndarray) -> np.ndarray:
    """(..., plane, y, x) as users hold images: (..., y, x) or (..., y, x, channel)."""
    return planes[..., 0, :, :] if planes.shape[-3] == 1 else np.moveaxis(planes, -3, -1)


def stack_axes(stack: object) -> Axes | None:
    """The axes of an array that is known to list images first, so that none need be guessed."""
    is_gray_stack = isinstance(stack, np.ndarray) and stack.ndim == 3 and stack.shape[-1] > 4
    return (1, 2) if is_gray_stack else None


def _check_gray_stack(shape: tuple[int, ...]) -> None:
    """Refuse what could as well have channels or bands last."""
    if len(shape) > 2 and shape[-1] in (1, 2, 4):
        raise ValueError(
            f"images has shape {shape}: expected (..., y, x) or (..., y, x, 3). "
            "Drop an alpha channel, or name y and x with axes=."
        )
    if len(shape) < 3 or 0 in shape or shape[-1] == shape[-2]:
        return
    first, middle, last = shape[-3:]
    as_cube = max(first, middle) / min(first, middle)
    as_stack = max(middle, last) / min(middle, last)
    is_photograph = any(math.isclose(as_stack, ratio, rel_tol=0.005) for ratio in _PHOTOGRAPHS)
    is_closer_to_cube = as_cube < as_stack and (as_stack > 1.25 or len(shape) > 3)
    if first == middle or middle > 2 * last or (is_closer_to_cube and not is_photograph):
        ndim = len(shape)
        raise ValueError(
            f"images has shape {shape}, which may be a cube of {last} bands or a stack of "
            f"{middle}×{last} gray images. Pass axes={ndim - 3, ndim - 2} for each band of a cube, "
            f"or axes={ndim - 2, ndim - 1} for a stack."
        )


def _checked(data: Array, axes: Axes) -> Axes:
    if data.ndim < 2:
        raise ValueError(f"image has shape {data.shape}, but needs at least two axes, y and x.")
    try:
        y, x = np.lib.array_utils.normalize_axis_tuple(axes, data.ndim)
    except (TypeError, ValueError):
        raise ValueError(
            f"axes must name two different axes of shape {data.shape}, y then x, not {axes!r}."
        ) from None
    return y, x


def _from_axes(data: Array, axes: Axes, has_planes: bool) -> Layout:
    """The planes, if there are any, are the last of the other axes."""
    axes = _checked(data, axes)
    pixels = data.transpose([axis for axis in range(data.ndim) if axis not in axes] + list(axes))
    return Layout(pixels if has_planes else pixels[..., None, :, :], axes)


def _from_labels(image: xr.DataArray, axes: Axes | None, kind: PlaneKind) -> Layout:
    if axes is not None:
        raise ValueError("axes= is for NumPy input. Name a DataArray's dimensions 'y' and 'x'.")
    if not {"y", "x"} <= set(image.dims):
        raise ValueError(
            f"image has dimensions {image.dims}, but needs 'y' and 'x'. "
            "Name them with image.rename(rows='y', columns='x')."
        )
    planes = [dim for dim in _PLANE_DIMS[kind] if dim in image.dims][:1]
    if not planes and kind in ("band", "frame"):
        wanted = " or ".join(map(repr, _PLANE_DIMS[kind][:2]))
        raise ValueError(f"images has dimensions {image.dims}, but this descriptor needs {wanted}.")
    batch = tuple(dim for dim in image.dims if dim not in ("y", "x", *planes))
    order = image.get_axis_num((*batch, *planes, "y", "x"))
    data = real_array("image", image.data).transpose(order)
    return Layout(data if planes else data[..., None, :, :], (order[-2], order[-1]), image, batch)


def check_fits(size: tuple[int, ...], margin: int, grid: tuple[int, int] = (1, 1)) -> None:
    """Refuse an image that has no pixel, or not one a cell, so far from its edges."""
    height, width = size
    if min(size) <= 2 * margin:
        side = 2 * margin + 1
        raise ValueError(
            f"The image is {height}×{width} pixels, smaller than the {side}×{side} that one "
            "neighborhood needs. Use a smaller radius or a larger image."
        )
    if grid[0] > height - 2 * margin or grid[1] > width - 2 * margin:
        raise ValueError(
            f"grid {grid} has more cells than the {height - 2 * margin}×{width - 2 * margin} "
            "pixels whose circle fits."
        )

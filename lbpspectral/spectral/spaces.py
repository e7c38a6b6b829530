"""Color spaces: what an image's three numbers mean."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Protocol, cast

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike

from ..arrays.checks import native, white_level
from ..kernels.filters.color import convert_into, encode_srgb
from ..kernels.filters.values import look_up
from .colour_science import colour_science

D65 = (0.3127, 0.3290)
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_ALIASES = {
    "linear": "linearsrgb",
    "linearrgb": "linearsrgb",
    "srgblinear": "linearsrgb",
    "rgb": "srgb",
}
_SHORT_NAMES = {
    "adobergb": "Adobe RGB (1998)",
    "prophoto": "ProPhoto RGB",
    "rec709": "ITU-R BT.709",
    "rec2020": "ITU-R BT.2020",
}


@dataclass(frozen=True)
class Space:
    """A way from stored values to XYZ. `curve` names the transfer function, if there is one."""

    name: str
    matrix: np.ndarray = field(compare=False, repr=False)
    curve: str | None = None
    balanced: bool = True  # Whether (1, 1, 1) stands for a perfect white under any light.

    @property
    def white(self) -> np.ndarray:
        return self.matrix.sum(1)

    @property
    def to_d65(self) -> np.ndarray:
        """The matrix to XYZ, with a balanced space's white taken to D65."""
        return adaptation(self.white, SRGB.white) @ self.matrix if self.balanced else self.matrix

    def decode(self, values: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
        """Linear values with white at 1."""
        top = white_level(values.dtype)
        if top > 1:
            return look_up(_decoding_table(self, int(top), np.dtype(dtype)), native(values))
        values = values.astype(dtype, copy=False)
        if self.curve == "sRGB":
            with np.errstate(all="ignore"):
                power = ((values + 0.055) * (1 / 1.055)) ** 2.4
            return np.where(values > 0.04045, power, values * (1 / 12.92))
        return self._transfer("cctf_decoding", values)

    def encode(self, values: np.ndarray) -> np.ndarray:
        if self.curve is None:
            return values
        out = np.empty(values.shape, values.dtype)
        self.encode_into(values, out)
        return out

    def encode_into(self, values: np.ndarray, out: np.ndarray) -> None:
        """`encode`, into another contiguous array."""
        if self.curve == "sRGB":
            no_numbers = np.empty((1, 0), out.dtype)
            convert_into(encode_srgb, values.reshape(1, 1, -1), no_numbers, out.reshape(1, 1, -1))
        else:
            out[...] = self._transfer("cctf_encoding", values)

    def to_srgb(self, values: np.ndarray) -> np.ndarray:
        """Gray or (..., 3) as encoded sRGB, unclipped. Camera RGB is only encoded."""
        linear = self.decode(values, np.float32)
        if values.ndim > 2 and values.shape[-1] == 3:
            linear = linear @ np.linalg.solve(SRGB.matrix, self.to_d65).T.astype(np.float32)
        return SRGB.encode(np.ascontiguousarray(linear))

    def _transfer(self, direction: str, values: np.ndarray) -> np.ndarray:
        if self.curve is None:
            return values
        with colour_science() as colour:
            function = getattr(colour.RGB_COLOURSPACES[self.curve], direction)
            result = function(values)
            # A pure power is undefined below zero; mirror it there, as extended ranges do.
            return np.where(np.isnan(result), -function(-values), result).astype(values.dtype)


@lru_cache(16)
def _decoding_table(space: Space, top: int, dtype: np.dtype) -> np.ndarray:
    return space.decode(np.arange(top + 1) / top).astype(dtype)


def _primary_matrix(primaries: ArrayLike, white: ArrayLike) -> np.ndarray:
    xy = np.vstack([primaries, white])
    xyz = np.column_stack([xy, 1 - xy.sum(1)])
    return xyz[:3].T * np.linalg.solve(xyz[:3].T, xyz[3] / xyz[3, 1])


SRGB = Space("srgb", _primary_matrix([[0.64, 0.33], [0.30, 0.60], [0.15, 0.06]], D65), "sRGB")
XYZ = Space("xyz", np.eye(3), balanced=False)
# Linear camera RGB of unknown primaries. Where a descriptor needs some, it takes those of sRGB.
CAMERA = Space("camera", SRGB.matrix, balanced=False)


class ColourSpace(Protocol):
    """An RGB space of colour-science."""

    name: str
    primaries: np.ndarray
    whitepoint: np.ndarray


SpaceLike = str | Space | ColourSpace | np.ndarray | Sequence[Sequence[float]]


def color_space(space: SpaceLike | None, image: object = None) -> Space:
    """The space that `space` names, or else the image's `space` attribute, or else sRGB."""
    if space is None:
        space = image.attrs.get("space", SRGB) if isinstance(image, xr.DataArray) else SRGB
    if isinstance(space, Space):
        return space
    if isinstance(space, str) and space.startswith(("matrix ", "[[")):
        space = json.loads(space.removeprefix("matrix "))
    if isinstance(space, str):
        return _named(space)
    if hasattr(space, "primaries"):
        space = cast("ColourSpace", space)
        named = _named(space.name)
        if not np.allclose(named.matrix, _primary_matrix(space.primaries, space.whitepoint)):
            raise ValueError(
                f"space differs from {space.name!r}. Pass its matrix, with linear values."
            )
        return named
    matrix = np.array(space, dtype=float)
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or np.linalg.cond(matrix) > 1e8:
        raise ValueError(
            f"space must be a name or an invertible 3×3 matrix from RGB to XYZ, not {space!r}."
        )
    return Space(f"matrix {matrix.tolist()}", matrix, balanced=False)


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


@lru_cache(64)
def _named(name: str) -> Space:
    key = _ALIASES.get(_plain(name), _plain(name))
    for space in (SRGB, XYZ, CAMERA):
        if key == space.name:
            return space
    if key.startswith("linear"):
        encoded = _named(key.removeprefix("linear"))
        return replace(encoded, name=f"linear-{encoded.name}", curve=None)
    with colour_science() as colour:
        known = {_plain(title): title for title in colour.RGB_COLOURSPACES} | _SHORT_NAMES
        if key not in known:
            raise ValueError(
                f"Unknown color space {name!r}. Choose from: srgb, xyz, camera, "
                f"{', '.join(colour.RGB_COLOURSPACES)}; 'linear-' may precede an RGB space."
            )
        found = colour.RGB_COLOURSPACES[known[key]]
    return Space(found.name, _primary_matrix(found.primaries, found.whitepoint), found.name)


def adaptation(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The Bradford matrix that takes the XYZ of one white to another's."""
    gains = (_BRADFORD @ target) / (_BRADFORD @ source)
    return np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD)

"""Surfaces that can be lit again: gray images, color images and cubes."""

from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from ..kernels.recovery.palette import paint
from .origin import Origin
from .provenance import Rendering
from .recovery import DEFAULT_METHOD, prepare
from .reflectances import reflectances
from .spaces import SRGB, Space, color_space
from .view import View
from .wavelengths import DEFAULT_GRID

CAMERA = "nikon-d5100"


class Exposure(NamedTuple):
    """What a surface sends to the sensor, and how the camera will develop it."""

    light: np.ndarray  # (plane, y, x), linear, in float32, with white at 1.
    white: np.ndarray | None = None  # The raw values of white, if the planes are not linear sRGB.
    to_srgb: np.ndarray | None = None  # From white-balanced raw values.


class Scene(Protocol):
    def under(self, lamp: str | None) -> Exposure:
        """As the camera sees it under a lamp; or with None, as it was."""


class Photograph:
    """A gray or color image, (plane, y, x). Its spectra are recovered once, when first needed."""

    def __init__(self, planes: np.ndarray, space: Space) -> None:
        linear = space.decode(np.ascontiguousarray(planes), np.float32)
        if len(planes) == 3 and space.matrix is not SRGB.matrix:
            matrix = np.linalg.solve(SRGB.matrix, space.to_d65).astype(np.float32)
            linear = np.tensordot(matrix, linear, 1)
        self._linear = linear

    def under(self, lamp: str | None) -> Exposure:
        if lamp is None or len(self._linear) == 1:
            return Exposure(self._linear)
        spectra, index = self._palette
        colors, white, to_srgb = _seen(spectra, tuple(DEFAULT_GRID), lamp)
        light = np.empty((1, 3, len(index)), np.float32)
        paint(colors, index[None], False, light)
        return Exposure(light.reshape(self._linear.shape), white, to_srgb)

    @cached_property
    def _palette(self) -> tuple[np.ndarray, np.ndarray]:
        origin = Origin(color_space("linear-srgb"), ("D65",), Rendering())
        colors = np.ascontiguousarray(self._linear.reshape(3, -1).T)
        return prepare(origin, DEFAULT_METHOD, None, None).palette(colors, np.float32)


class Cube:
    """Measured reflectances, (band, y, x)."""

    def __init__(self, planes: np.ndarray, grid: np.ndarray) -> None:
        self._size = planes.shape[1:]
        self._spectra = np.ascontiguousarray(planes.reshape(len(grid), -1).T, np.float32)
        self._grid = tuple(grid)

    def under(self, lamp: str | None) -> Exposure:
        colors, white, to_srgb = _seen(self._spectra, self._grid, lamp)
        return Exposure(np.ascontiguousarray(colors.T).reshape(3, *self._size), white, to_srgb)


def _seen(spectra: np.ndarray, grid: tuple[float, ...], lamp: str | None) -> Exposure:
    """With the light as (spectrum, channel)."""
    view = _view(grid, lamp)
    colors = np.empty((len(spectra), 3), np.float32)
    view.see(np.ascontiguousarray(spectra[:, view.bands]), 0, colors)
    return Exposure(colors) if lamp is None else Exposure(colors, *_profile(lamp))


@lru_cache(64)
def _view(grid: tuple[float, ...], lamp: str | None) -> View:
    return View.of(lamp or "D65", CAMERA if lamp else "linear-srgb", np.array(grid), "white", False)


@lru_cache(64)
def _profile(lamp: str) -> tuple[np.ndarray, np.ndarray]:
    """The camera's white under a lamp, and the best matrix to objects' daylight colors."""
    objects = reflectances("vhrel")
    grid = tuple(objects["wavelength"].values)
    lit, daylit = _view(grid, lamp), _view(grid, None)
    white = lit.weights[0].sum(1)
    raw = objects.values[:, lit.bands] @ lit.weights[0].T / white
    matrix = np.linalg.lstsq(raw, objects.values[:, daylit.bands] @ daylit.weights[0].T)[0].T
    return white, matrix / matrix.sum(1, keepdims=True)

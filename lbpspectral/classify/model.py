"""A trained model, and the questions that it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast, overload

import numpy as np
import xarray as xr

from ..arrays.checks import is_lazy
from ..arrays.types import Array
from ..spectral.spaces import SpaceLike
from ..texture.inputs import Images, PlainImages, Request, features
from .features import Projected
from .maps import Canvas
from .neighbors import like_queries, take_labels, with_no_class
from .references import References, probabilities
from .segmentation import segment


class Calibration(NamedTuple):
    temperature: float  # Of the softmax from log distances to probabilities.
    limits: np.ndarray  # The most strangeness, by each measure, of a known surface.


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained recognizer of surfaces, as `train` gives. Save it with `write_model`.

    Its methods take images as `describe` does, of any size, with its `space` and `workers`. A model
    of gray images takes a color image's luminance.

    Attributes
    ----------
    classes
        The labels, sorted.
    files
        The training images' paths within their folder, if the model was trained on one.
    """

    descriptor: Projected
    references: References
    classes: np.ndarray
    calibration: Calibration
    files: tuple[str, ...] = ()

    def __repr__(self) -> str:
        images = len(np.unique(self.references.images))
        kind = self.descriptor.colors.replace("both", "gray and color")
        return f"<Model: {len(self.classes)} classes, from {images} {kind} images>"

    @overload
    def predict(
        self, images: PlainImages, *, space: SpaceLike | None = None, workers: int | None = None
    ) -> np.ndarray: ...
    @overload
    def predict(
        self, images: Images, *, space: SpaceLike | None = None, workers: int | None = None
    ) -> np.ndarray | xr.DataArray: ...
    def predict(
        self, images: Images, *, space: SpaceLike | None = None, workers: int | None = None
    ) -> Array | xr.DataArray:
        """Each image's label. One with no valid pixel gets no class, as in `ls.predict`."""
        points = self._points(images, space, workers)
        best = _for_each(lambda own: self._judge(own)[:, :1], points, 1)[..., 0].astype(np.int64)
        return like_queries(points, take_labels(self.classes, best), "label")

    def classify(
        self, images: Images, *, space: SpaceLike | None = None, workers: int | None = None
    ) -> xr.Dataset:
        """Each image's label, and how far to trust it.

        Returns
        -------
        Dataset
            `label`; its `confidence` from 0 to 1, given that the surface is of some class; whether
            it is `known`, that is, of any class at all; and the position of the `nearest` training
            image of that class, or -1 for no class. A model of a folder adds `nearest_file`.
        """
        points = self._points(images, space, workers)
        verdicts = _for_each(self._judge, points, 4)
        best, confidence, known, nearest = (verdicts[..., column] for column in range(4))
        found = {
            "label": take_labels(self.classes, best.astype(np.int64)),
            "confidence": confidence,
            "known": known > 0,
            "nearest": nearest.astype(np.int64),
        }
        if self.files:
            files = np.array([*self.files, ""])
            names = _for_each(lambda own: files[own], found["nearest"][..., None], 1, files.dtype)
            found["nearest_file"] = names[..., 0]
        if not isinstance(points, xr.DataArray):
            dims = ["sample"] if best.ndim == 1 else [f"dim_{axis}" for axis in range(best.ndim)]
            return xr.Dataset({name: (dims, values) for name, values in found.items()})
        return xr.Dataset(
            {name: like_queries(points, values, name) for name, values in found.items()}
        )

    def probabilities(
        self, images: Images, *, space: SpaceLike | None = None, workers: int | None = None
    ) -> Array | xr.DataArray:
        """(..., class), in the order of `classes`. Each row sums to 1."""
        points = self._points(images, space, workers)
        values = _for_each(self._chances, points, len(self.classes))
        found = like_queries(points, values, "probability", "class")
        return (
            found.assign_coords({"class": self.classes})
            if isinstance(found, xr.DataArray)
            else found
        )

    @overload
    def segment(
        self,
        image: xr.DataArray,
        window: int = 41,
        *,
        space: SpaceLike | None = None,
        workers: int | None = None,
    ) -> xr.DataArray: ...
    @overload
    def segment(
        self,
        image: np.ndarray,
        window: int = 41,
        *,
        space: SpaceLike | None = None,
        workers: int | None = None,
    ) -> np.ndarray: ...
    def segment(
        self,
        image: np.ndarray | xr.DataArray,
        window: int = 41,
        *,
        space: SpaceLike | None = None,
        workers: int | None = None,
    ) -> Array | xr.DataArray:
        """The label of each pixel of one image, as (y, x).

        Squares of odd side `window` are classified first, so a region must be about that wide to be
        found. The edges are then redrawn, pixel by pixel. Missing pixels get no class.
        """
        canvas = Canvas.of(image, space)
        numbers = segment(canvas, self.descriptor, self._chances, window, workers)
        if (is_missing := canvas.is_missing).any():
            labels = with_no_class(self.classes)[np.where(is_missing, len(self.classes), numbers)]
            return canvas.result(labels, "label")
        return canvas.result(self.classes[numbers], "label")

    def _chances(self, points: np.ndarray) -> np.ndarray:
        """(point, class) of what `descriptor` gives. Where nothing counted, all are alike."""
        distances = self.references.match(np.nan_to_num(points)).distances
        distances[np.isnan(points[:, 0])] = 1
        return probabilities(distances, self.calibration.temperature)

    def _points(
        self, images: Images, space: SpaceLike | None, workers: int | None
    ) -> Array | xr.DataArray:
        return features(images, [self.descriptor], Request(space, workers=workers))[0]

    def _judge(self, points: np.ndarray) -> np.ndarray:
        """Each point's class, confidence, whether it is known, and nearest image."""
        distances, strangeness, image = self.references.match(np.nan_to_num(points))
        confidence = probabilities(distances, self.calibration.temperature).max(1)
        is_known = (strangeness <= self.calibration.limits).all(1)
        verdicts = np.column_stack([distances.argmin(1), confidence.round(9), is_known, image])
        verdicts[np.isnan(points[:, 0])] = len(self.classes), 0, False, -1
        return verdicts


def _for_each(
    function: Callable[[np.ndarray], np.ndarray],
    points: Array | xr.DataArray,
    width: int,
    dtype: np.dtype | type = float,
) -> Array:
    """A function from (row, axis) to (row, width), on (..., axis). Lazy points stay lazy."""

    def apply(block: np.ndarray) -> np.ndarray:
        return function(block.reshape(-1, block.shape[-1])).reshape(*block.shape[:-1], width)

    values = points.data if isinstance(points, xr.DataArray) else points
    if not is_lazy(values):
        return apply(cast("np.ndarray", values))
    import dask.array as da

    return da.apply_gufunc(
        apply,
        "(a)->(w)",
        da.rechunk(values, {-1: -1}),
        output_dtypes=dtype,
        output_sizes={"w": width},
    )

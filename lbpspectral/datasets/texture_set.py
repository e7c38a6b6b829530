"""Labeled images with a split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import native
from ..arrays.layout import channels_last, find_planes, stack_axes
from ..arrays.pixels import label_pixels
from ..arrays.stacks import ranks, stacked_if_alike
from ..spectral.illuminants import IlluminantLike, label_of, one_curve
from ..spectral.provenance import Rendering, light_of, rendering_of
from ..spectral.rendering import render
from ..spectral.spaces import SRGB, Space, SpaceLike, color_space
from .cube_sets import are_cubes, on_one_grid

ImageList = np.ndarray | xr.DataArray | Sequence[np.ndarray] | Sequence[xr.DataArray]


@dataclass(frozen=True, eq=False, repr=False, init=False)
class TextureSet:
    """Images, their classes, and which of them are for training.

    Parameters
    ----------
    images
        (y, x) or (y, x, 3) each, of any sizes. They are kept as one array if they are alike, and
        else as a list. Measured cubes, DataArrays with `wavelength`, serve too: the illuminant
        study renders them with no recovery, and whatever needs colors sees them under D65.
    labels
        One class for each image.
    train
        True for training images. By default every other image of each class.
    space
        What the colors are; by default the images' `space` attribute, or else sRGB.
    illuminant
        The light that they were taken under, or a list with each image's. By default as for
        `recover_reflectance`, which is D65 for plain images.
    groups
        Images with the same number are copies of one tile, which random splits keep together.
    name
        What results and figures call the set.
    rendering
        The observer and white balance that images from `render` record; by default their own.
    wavelengths, units
        The bands in nm and the unit of cubes that do not carry them. Bad bands are dropped.

    Examples
    --------
    >>> ls.datasets.TextureSet(np.zeros((4, 8, 8)), ["a", "a", "b", "b"])
    <TextureSet 'textures': 4 images, 2 classes, 2 for training>
    """

    images: np.ndarray | list[np.ndarray]
    labels: np.ndarray
    train: np.ndarray
    space: SpaceLike
    illuminant: IlluminantLike | np.ndarray
    groups: np.ndarray
    name: str
    rendering: Rendering
    wavelengths: np.ndarray | None  # None for images.
    units: str

    def __init__(
        self,
        images: ImageList,
        labels: ArrayLike,
        train: ArrayLike | None = None,
        space: SpaceLike | None = None,
        illuminant: IlluminantLike | Sequence[str] | np.ndarray | None = None,
        *,
        groups: ArrayLike | None = None,
        name: str = "textures",
        rendering: Rendering | None = None,
        wavelengths: ArrayLike | None = None,
        units: str | None = None,
    ) -> None:
        if len(images) == 0:
            raise ValueError("images is empty.")
        given = [images] if getattr(images, "ndim", 0) > 1 else list(images)
        if wavelengths is None and not are_cubes(given):
            pixels = _images(images)
        else:
            pixels, wavelengths, units = on_one_grid(images, wavelengths, units)
        if len(spaces := {color_space(space, image).name for image in given}) > 1:
            raise ValueError(f"The images are in different spaces: {', '.join(sorted(spaces))}.")
        light = _own_light(given) if illuminant is None else illuminant
        if train is None:
            train = ranks(np.ravel(labels)) % 2 == 0
        lists = {
            "labels": labels,
            "train": train,
            "groups": range(len(pixels)) if groups is None else groups,
        }
        arrays = {key: np.asarray(values) for key, values in lists.items()}
        if _is_names(light):
            arrays["illuminant"] = np.array([*cast("Sequence[str]", light)])
        for key, values in arrays.items():
            if values.shape != (len(pixels),):
                raise ValueError(
                    f"{key} has shape {values.shape}, but there are {len(pixels)} images."
                )
        if arrays["train"].dtype != bool:
            raise TypeError(
                f"train must be a mask of True and False, not of {arrays['train'].dtype}."
            )
        vars(self).update(
            images=pixels,
            space=spaces.pop() if space is None else space,
            illuminant=light,
            name=name,
            wavelengths=wavelengths,
            units=units or "1",
            rendering=rendering or _rendering(given, color_space(space, given[0])),
        )
        vars(self).update(arrays)

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        kind = "images" if self.wavelengths is None else "cubes"
        counts = f"{len(self)} {kind}, {len(self.classes)} classes, {self.train.sum()} for training"
        return f"<TextureSet {self.name!r}: {counts}>"

    @property
    def classes(self) -> np.ndarray:
        """The distinct labels, in order of appearance."""
        return self.labels[np.sort(np.unique(self.labels, return_index=True)[1])]

    @property
    def has_own_lights(self) -> bool:
        """Whether `illuminant` lists one light for each image."""
        return isinstance(self.illuminant, np.ndarray)

    @property
    def lights(self) -> np.ndarray:
        """The name of each image's own light; "" for all if they share `illuminant`."""
        is_listed = isinstance(self.illuminant, np.ndarray)
        return np.asarray(self.illuminant) if is_listed else np.full(len(self), "")

    def cube(self, values: np.ndarray) -> xr.DataArray:
        """Some of the set's cubes, (..., y, x, band), with their labels."""
        labeled = label_pixels("images", values, "wavelength")
        return labeled.assign_coords(wavelength=self.wavelengths).assign_attrs(units=self.units)

    def as_images(self) -> "TextureSet":
        """The set itself, or for cubes their sRGB under D65."""
        if self.wavelengths is None:
            return self
        images = [render(self.cube(own)).values.clip(0, 1) for own in self.images]
        return replace(
            self, images=images, space="srgb", illuminant="D65", wavelengths=None, units="1"
        )

    def subset(self, selection: ArrayLike | slice) -> "TextureSet":
        """The images that a mask, a slice or a list of positions selects."""
        chosen = np.atleast_1d(np.arange(len(self))[cast("np.ndarray", selection)])
        return replace(
            self,
            images=[self.images[position] for position in chosen],
            labels=self.labels[chosen],
            train=self.train[chosen],
            groups=self.groups[chosen],
            illuminant=self.lights[chosen] if self.has_own_lights else self.illuminant,
        )


def _is_names(light: object) -> bool:
    is_listed = isinstance(light, list | tuple | np.ndarray) or hasattr(light, "iloc")
    return is_listed and isinstance(next(iter(cast("Sequence[object]", light)), None), str)


def _own_light(images: Sequence[object]) -> IlluminantLike | list[str]:
    """The light that the images record. Several are listed by labels that name no other light."""
    lights = [light_of(image) for image in images]
    labels = [own if isinstance(own, str) else label_of(one_curve(own)) for own in lights]
    return labels if len(set(labels)) > 1 else lights[0]


def _rendering(images: Sequence[object], space: Space) -> Rendering:
    """Under D65 a white balance changes nothing, so such images go with any others."""
    tinted = [
        own
        for own in images
        if space != SRGB or str(getattr(own, "attrs", {}).get("illuminant")) != "D65"
    ]
    found = {rendering_of(image, space) for image in tinted} - {Rendering()}
    if len(found) > 1:
        raise ValueError("The images were rendered with different observers or white balances.")
    return found.pop() if found else Rendering()


def _images(images: ImageList) -> np.ndarray | list[np.ndarray]:
    if isinstance(images, (np.ndarray, xr.DataArray)) and images.dtype != object:
        return _checked("images", images, 4)
    each = [_checked(f"Image {position}", image, 3) for position, image in enumerate(images)]
    return stacked_if_alike(each)


def _checked(subject: str, images: np.ndarray | xr.DataArray, ndim: int) -> np.ndarray:
    if np.ndim(images) == ndim and np.shape(images)[-1] > 4 and not hasattr(images, "dims"):
        raise ValueError(f"{subject} has shape {np.shape(images)}. For cubes, pass wavelengths=.")
    planes = native(
        np.asarray(find_planes(images, stack_axes(images) if ndim == 4 else None).pixels)
    )
    if planes.ndim != ndim:
        lead = "sample, " * (ndim - 3)
        raise ValueError(
            f"{subject} has shape {np.shape(images)}, not ({lead}y, x) or ({lead}y, x, 3)."
        )
    return channels_last(planes)

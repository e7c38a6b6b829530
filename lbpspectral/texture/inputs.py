"""Take images as users hold them (arrays, lists and sets) through the pipeline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self, TypeGuard, TypeVar, cast

import numpy as np
import xarray as xr

from ..arrays.checks import native
from ..arrays.layout import Axes, Layout, channels_last, check_fits, find_planes, stack_axes
from ..arrays.pieces import PIECE, WHOLE_IMAGE, Piece, Planes
from ..arrays.selections import mask_for, regions_for
from ..arrays.stacks import like_groups, stacked
from ..arrays.threads import spread
from ..arrays.types import Array, DaskArray, Data
from ..spectral.spaces import SpaceLike, color_space
from .descriptor import Descriptor
from .pipeline import Pipeline
from .pools import Grid, Pool, Regions, Windows, choose_pool
from .recipes import Workspace

Result = TypeVar("Result")
_MOST_NAMES = 2**20  # Beyond so many, features are numbered.


class LabeledImages(Protocol):
    """A `TextureSet`, whose class lives above this module."""

    @property
    def images(self) -> np.ndarray | list[np.ndarray]: ...
    @property
    def space(self) -> SpaceLike: ...
    @property
    def train(self) -> np.ndarray: ...
    def as_images(self) -> Self: ...
    def subset(self, selection: np.ndarray) -> Self: ...


PlainImages = np.ndarray | DaskArray | Sequence[np.ndarray] | LabeledImages
Images = PlainImages | xr.DataArray | Sequence[xr.DataArray]
Selection = Data | Sequence[xr.DataArray]


@dataclass(frozen=True)
class Request:
    """The arguments of `describe` that say what to count."""

    space: SpaceLike | None = None
    mask: Selection | None = None
    grid: tuple[int, int] | int | None = None
    regions: Selection | None = None
    window: int | None = None
    step: int | None = None
    axes: Axes | None = None
    workers: int | None = None


def features(
    images: Images, descriptors: Sequence[Descriptor], request: Request
) -> list[Array | xr.DataArray]:
    """Each descriptor's features. They share the planes and histograms that they have in common."""
    if _is_set(images):
        images = images if descriptors[0].plane_kind == "band" else images.as_images()
        space = images.space if request.space is None else request.space
        request = replace(request, space=space, axes=stack_axes(images.images))
        images = images.images
    if _is_list(images):
        return _of_list(images, descriptors, request)
    layout = _layout(cast("Data", images), descriptors, request.axes)
    return of_layout(layout, descriptors, request, "features")


def of_stack(
    stack: np.ndarray,
    descriptors: Sequence[Descriptor],
    space: SpaceLike | None,
    grid: tuple[int, int] | None = None,
) -> list[np.ndarray]:
    """`features` of (image, y, x) or (image, y, x, channel)."""
    found = features(stack, descriptors, Request(space, grid=grid, axes=(1, 2)))
    return cast("list[np.ndarray]", found)


def of_layout(
    layout: Layout, descriptors: Sequence[Descriptor], request: Request, name: str
) -> list[Array | xr.DataArray]:
    pool, regions = choose_pool(
        layout, request.grid, cast("Data | None", request.regions), request.window, request.step
    )
    mask = None if request.mask is None else mask_for(layout, cast("Data", request.mask))
    descriptors = [descriptor.ready(layout.pixels) for descriptor in descriptors]
    space = color_space(request.space, layout.source)
    results = Pipeline.of(descriptors).run(
        Planes(layout.pixels, mask, regions), space, pool, request.workers
    )
    if layout.source is None:
        return list(results)
    return [_labeled(layout, pool, own, result, name) for own, result in zip(descriptors, results)]


def _is_set(images: object) -> TypeGuard[LabeledImages]:
    return hasattr(type(images), "subset")


def _is_list(images: object) -> TypeGuard[Sequence[np.ndarray]]:
    return isinstance(images, list | tuple) and (not images or getattr(images[0], "ndim", 0) > 1)


def _layout(images: Data, descriptors: Sequence[Descriptor], axes: Axes | None) -> Layout:
    kinds = {descriptor.plane_kind for descriptor in descriptors}
    if len(kinds) > 1:
        raise ValueError("Descriptors of images, of cubes and of videos cannot be used together.")
    # A marker of missing pixels is a stored value, so those must not be rescaled.
    needs_white = type(images) is np.ndarray or not any(own.has_marker for own in descriptors)
    return find_planes(images, axes, kinds.pop(), needs_white)


def _labeled(
    layout: Layout, pool: Pool, descriptor: Descriptor, values: Array, name: str
) -> Array | xr.DataArray:
    feature = {
        "feature": _feature_axis(descriptor, pool.shape if isinstance(pool, Grid) else (1, 1))
    }
    if isinstance(pool, Regions):
        return layout.label(values, name, {"region": xr.Variable("region", pool.numbers)} | feature)
    if not isinstance(pool, Windows):
        return layout.label(values, name, feature)
    centers = {
        dim: xr.Variable(dim, np.array(pool.centers(size))) for dim, size in zip("yx", layout.size)
    }
    return layout.label(
        values, name, centers | feature, dict.fromkeys("yx", slice(None, None, pool.step))
    )


def _feature_axis(descriptor: Descriptor, grid: tuple[int, int]) -> xr.Variable:
    if (count := descriptor.length * grid[0] * grid[1]) > _MOST_NAMES:
        return xr.Variable("feature", np.arange(count))
    if grid == (1, 1):
        return descriptor.feature_axis
    cells = np.array([f"cell {list(cell)} " for cell in np.ndindex(grid)], object)
    names = descriptor.feature_axis.values.astype(object)
    return xr.Variable("feature", np.add.outer(cells, names).ravel())


def _of_list(
    images: Sequence[np.ndarray], descriptors: Sequence[Descriptor], request: Request
) -> list[Array | xr.DataArray]:
    """Images of one kind are stacked, a few at a time. Regions and maps need one kind."""
    layouts = _single_layouts(images, lambda image: _layout(image, descriptors, request.axes))
    masks = _for_each(layouts, "masks", request.mask, mask_for)
    spaces = [color_space(request.space, image) for image in images]
    has_rows = request.regions is not None or request.window is not None
    if (
        has_rows
        and len({(own.pixels.shape, own.pixels.dtype, s) for own, s in zip(layouts, spaces)}) > 1
    ):
        raise ValueError(
            "With regions= or window=, the images of a list must be of one size, type and space. "
            "Describe them one at a time."
        )
    regions = _for_each(layouts, "label images", request.regions, regions_for)
    pixels = [own.pixels for own in layouts]
    groups = like_groups(pixels, WHOLE_IMAGE if has_rows else 3 * PIECE, spaces)

    def describe(group: np.ndarray) -> list[Array]:
        own = replace(
            request,
            space=spaces[group[0]],
            mask=masks and stacked(masks, group),
            regions=regions and stacked(regions, group),
            workers=None,
        )
        return of_layout(Layout(stacked(pixels, group), (1, 2)), descriptors, own, "")

    found = spread(describe, groups, request.workers)
    if len({tuple(part.shape[1:] for part in own) for own in found}) > 1:
        raise ValueError("The descriptor gave different numbers of features for different images.")
    order = np.argsort(np.concatenate(groups))
    results = [own[0] if len(own) == 1 else np.concatenate(own)[order] for own in zip(*found)]
    if any(own.source is None for own in layouts):
        return list(results)
    layout = _list_layout(layouts, with_places=has_rows)
    pool = choose_pool(
        layout._replace(source=None),
        request.grid,
        regions and np.stack(regions),
        request.window,
        request.step,
    )[0]
    ready = [own.ready(pixels[0]) for own in descriptors]
    return [_labeled(layout, pool, own, result, "features") for own, result in zip(ready, results)]


def _single_layouts(images: Sequence[Data], find: Callable[[Data], Layout]) -> list[Layout]:
    if len(images) == 0:
        raise ValueError("images is empty.")
    layouts = [find(image) for image in images]
    for position, layout in enumerate(layouts):
        if layout.pixels.ndim != 3:
            shape = np.shape(cast("np.ndarray", images[position]))
            raise ValueError(f"Image {position} has shape {shape}: not (y, x) or (y, x, 3).")
    return layouts


def _for_each(
    layouts: list[Layout], plural: str, selection: object, line_up: Callable[[Layout, Data], Array]
) -> list[Array] | None:
    """One mask or label image for each image, from one for all or from as many."""
    if selection is None:
        return None
    given = cast("Sequence[Data]", selection)
    is_several = _is_list(selection) or np.ndim(cast("np.ndarray", selection)) > 2
    each = list(given) if is_several else [cast("Data", selection)] * len(layouts)
    if len(each) != len(layouts):
        raise ValueError(f"There are {len(layouts)} images but {len(each)} {plural}.")
    return [
        np.broadcast_to(line_up(layout, own), layout.size) for layout, own in zip(layouts, each)
    ]


def _list_layout(layouts: list[Layout], with_places: bool) -> Layout:
    """A list of DataArrays gives one, whose samples keep the images' scalar coordinates."""
    sources = [own.source for own in layouts if own.source is not None]
    coords = {
        name: xr.Variable("sample", [source.coords.variables[name].values for source in sources])
        for name, first in sources[0].coords.items()
        if first.ndim == 0 and all(name in source.coords for source in sources)
    }
    for dim in ("y", "x") * with_places:
        if dim in sources[0].coords and all(own[dim].equals(sources[0][dim]) for own in sources):
            coords[dim] = sources[0][dim].variable
    blank = np.broadcast_to(np.uint8(0), (len(sources), *layouts[0].size))
    source = xr.DataArray(blank, coords, ("sample", "y", "x"))
    return Layout(blank[:, None], (1, 2), source, ("sample",))


def training_images(images: Images, space: SpaceLike | None) -> tuple[list[Data], SpaceLike | None]:
    """A list of single images, and their space. Of a `TextureSet`, only those for training."""
    if _is_set(images):
        chosen = images.subset(images.train).as_images()
        return list(chosen.images), chosen.space if space is None else space
    if _is_list(images):
        return list(images), space
    array = cast("np.ndarray", images)
    pixels = np.asarray(find_planes(array, None).pixels)
    each = pixels.reshape(-1, *pixels.shape[-3:])
    return list(channels_last(each)), color_space(space, array)


def map_training(
    function: Callable[[Workspace], Result],
    images: Images,
    margin: int,
    space: SpaceLike | None,
    workers: int | None,
) -> list[Result]:
    """`function` of whole images, a few at a time: how descriptors look at their training set."""
    each, space = training_images(images, space)
    layouts = _single_layouts(each, lambda image: find_planes(image, None))
    pixels = [np.asarray(own.pixels) for own in layouts]
    spaces = [color_space(space, image) for image in each]

    def task(group: np.ndarray) -> Result:
        planes = Planes(native(stacked(pixels, group)))
        check_fits(planes.size, margin)
        return function(Workspace(Piece.whole(planes), spaces[group[0]]))

    return spread(task, like_groups(pixels, PIECE, spaces), workers)

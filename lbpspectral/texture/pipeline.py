"""Planes to labels to pooled features, for one descriptor or for several that share their work."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from ..arrays.checks import free_memory, is_lazy
from ..arrays.layout import check_fits
from ..arrays.mapper import Raster, Reduction, Sums, fill, reduce
from ..arrays.pieces import PIECE, Piece, Planes
from ..arrays.scale import COLORS
from ..arrays.threads import slices
from ..arrays.types import Array
from ..spectral.spaces import Space
from .descriptor import Descriptor
from .parts import Part, WholePart
from .passes import Passes
from .planes import LINEAR, LUMINANCE, TYPE_WHITE
from .pools import WHOLE, Grid, Pool, Regions, Windows

_BAND_VALUES = 2**17  # Of a map, finished together while they are in the cache.
_MOST_HELD_SUMS = 2**24  # Of a piece of a map, in a chunk or beside the result.


class Pipeline:
    def __init__(self, descriptors: Sequence[Descriptor]) -> None:
        self.descriptors = descriptors
        self.slots: list[tuple[Part | WholePart, slice]] = []
        self.sums: list[slice] = []  # Each descriptor's.
        self.width = 0
        for descriptor in descriptors:
            first = self.width
            self.width += descriptor.room
            for part in descriptor.parts():
                self.slots.append((part, slice(self.width, self.width + part.bins)))
                self.width += part.bins
            self.sums.append(slice(first, self.width))
        self.length = sum(descriptor.length for descriptor in descriptors)
        self.margin = max(descriptor.margin for descriptor in descriptors)
        self.passes = Passes(part for part, _ in self.slots)

    def __reduce__(self) -> tuple[type, tuple[Sequence[Descriptor]]]:
        return Pipeline, (self.descriptors,)

    def __dask_tokenize__(self) -> tuple[object, ...]:
        """Otherwise dask names its tasks by pickling the pipeline and building it again."""
        from dask.base import normalize_token

        return "Pipeline", normalize_token(list(self.descriptors))

    @staticmethod
    def of(descriptors: Sequence[Descriptor]) -> "Pipeline":
        """The first descriptor keeps its last pipeline, since small images take less time."""
        kept = vars(descriptors[0])
        pipeline = kept.get("_pipeline")
        if pipeline is None or [*map(id, pipeline.descriptors)] != [*map(id, descriptors)]:
            pipeline = kept["_pipeline"] = Pipeline(tuple(descriptors))
        return pipeline

    def run(self, planes: Planes, space: Space, pool: Pool, workers: int | None) -> list[Array]:
        """Each descriptor's (..., feature), (..., region, feature) or (..., y, x, feature)."""
        planes = self._checked(planes, space, pool)
        if isinstance(pool, Windows):
            features = self._map(planes, space, pool, workers)
        else:
            cutting = self.passes.cutting(planes)
            planes = self.passes.surveyed(planes, space, cutting, workers)
            finish = self.finish if isinstance(pool, Grid) else self._finish_each
            reduction = Reduction(
                partial(self._add_up, space, pool), pool.count, self.width, self.length, finish
            )
            features = reduce(reduction, planes, cutting, workers)
        results, start = [], 0
        for descriptor in self.descriptors:
            own = (
                features
                if descriptor.length == self.length
                else features[..., start : start + descriptor.length]
            )
            results.append(
                own.reshape(*planes.batch, pool.count * descriptor.length)
                if isinstance(pool, Grid)
                else own
            )
            start += descriptor.length
        return results

    def finish(self, sums: np.ndarray) -> np.ndarray:
        """(row, cell, sum) as (row, cell, feature), in place if the descriptors allow."""
        if len(self.descriptors) == 1:
            return self.descriptors[0].finish(sums)
        each = [own.finish(sums[..., bins]) for own, bins in zip(self.descriptors, self.sums)]
        return np.concatenate(each, 2)

    def _finish_each(self, sums: np.ndarray) -> np.ndarray:
        """Each region by itself."""
        return self.finish(sums.reshape(-1, 1, self.width)).reshape(*sums.shape[:-1], self.length)

    def _checked(self, planes: Planes, space: Space, pool: Pool) -> Planes:
        check_fits(planes.size, self.margin, pool.shape if isinstance(pool, Grid) else (1, 1))
        if (pool != WHOLE or planes.mask is not None) and any(
            isinstance(part, WholePart) for part, _ in self.slots
        ):
            raise ValueError(
                "A function describes whole images, so it cannot take a mask, a grid, regions, "
                "windows or the patches of a face. Use a descriptor that is made of parts."
            )
        pixels, steps = planes.pixels, self.passes.steps
        if pixels.dtype.kind != "f":
            return planes
        is_decoded = LINEAR in steps or (LUMINANCE in steps and pixels.shape[-3] > 1)
        if (is_decoded and space.curve) or (TYPE_WHITE in steps and space.balanced):
            return planes._replace(pixels=COLORS.checked("images", pixels, (-2, -1, -3)))
        return planes

    def _add_up(self, space: Space, pool: Grid | Regions, piece: Piece) -> Sums:
        return pool.add_up(self.passes.workspace(piece, space), self.slots, self.width)

    def _map(self, planes: Planes, space: Space, pool: Windows, workers: int | None) -> Array:
        rows, columns = map(pool.centers, planes.size)
        if not any(map(is_lazy, planes)):
            _check_map_fits((*planes.batch, len(rows), len(columns), self.length), pool.step)
        is_held = self.width != self.length or any(map(is_lazy, planes))
        pixels = _MOST_HELD_SUMS * pool.step**2 // self.width if is_held else PIECE
        cutting = self.passes.cutting(planes, pool.side // 2, pixels)
        planes = self.passes.surveyed(planes, space, cutting, workers)
        raster = Raster(np.float32, rows, columns, tail=(self.length,))
        return fill(partial(self._write_map, space, pool), planes, cutting, raster, workers)

    def _write_map(self, space: Space, pool: Windows, piece: Piece, out: np.ndarray) -> None:
        work = self.passes.workspace(piece, space)
        if self._is_one_histogram:
            return pool.add_up(work, self.slots, out, normalize=True)
        sums = (
            out if self.width == self.length else np.empty((*out.shape[:3], self.width), out.dtype)
        )
        pool.add_up(work, self.slots, sums, normalize=False)
        for own_sums, own_out in zip(sums, out):
            height = _BAND_VALUES // own_sums[0].size if own_sums.flags.c_contiguous else 1
            for band in slices(len(own_sums), height):
                features = self._finish_each(own_sums[band])
                if not np.may_share_memory(features, own_out):
                    own_out[band] = features

    @property
    def _is_one_histogram(self) -> bool:
        """Whether the windows can be normalized as they are written."""
        (part, _), *others = self.slots
        is_plain = type(self.descriptors[0]).finish is Descriptor.finish
        if others or not is_plain or not isinstance(part, Part):
            return False
        return not part.pattern.is_weighted and len(part.pattern.sizes) == 1


def _check_map_fits(shape: tuple[int, ...], step: int) -> None:
    size = 4 * math.prod(shape)
    if size > 2**28 and size > (free := free_memory()):
        fitting = math.ceil(step * math.sqrt(2 * size / free))
        raise MemoryError(
            f"A map of shape {shape} needs {size / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB "
            f"is free. Pass step={fitting}, or a DataArray in chunks, as from .chunk(y=512, x=512)."
        )

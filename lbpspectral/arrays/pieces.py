"""Images as planes, and how they are cut into pieces that each see a halo around what they own."""

from functools import lru_cache
from types import EllipsisType
from typing import NamedTuple

import numpy as np

from .blocks import blocks
from .checks import native
from .threads import slices
from .types import Array

WHOLE_IMAGE = 2**40  # A reach or a halo that no image outgrows.
PIECE = 2**19  # Pixels a job.
_HALOS_A_SIDE = 6  # A smaller piece would spend too much on its halo.
_MOST_INTERLEAVED = 32


class Planes(NamedTuple):
    """Images with any number of planes, and what goes with them."""

    pixels: Array  # (..., plane, y, x)
    mask: Array | None = None  # (..., y, x)
    regions: Array | None = None  # (..., y, x)
    known: Array | None = None  # (..., value): numbers about each whole image.

    @property
    def batch(self) -> tuple[int, ...]:
        return self.pixels.shape[:-3]

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.pixels.shape[-2:]
        return height, width


class Span(NamedTuple):
    """Where a piece lies along one axis of its image."""

    size: int  # Of the image.
    origin: int  # The first pixel that the piece sees.
    start: int  # The pixels that it owns.
    stop: int

    @classmethod
    def whole(cls, size: int) -> "Span":
        return cls(size, 0, 0, size)

    @property
    def is_whole(self) -> bool:
        return self.stop - self.start == self.size

    def part(self, start: int, stop: int, halo: int) -> "Span":
        return Span(self.size, max(start - halo, self.origin), start, stop)

    def owned(self, positions: range) -> slice:
        """Which of some evenly spaced positions the piece owns."""
        if self.start <= positions.start and positions.stop <= self.stop:
            return slice(0, len(positions))
        first = len(range(positions.start, self.start, positions.step))
        last = len(range(positions.start, self.stop, positions.step))
        return slice(min(first, len(positions)), min(last, len(positions)))


class Piece(NamedTuple):
    planes: Planes
    rows: Span
    columns: Span

    @classmethod
    def whole(cls, planes: Planes) -> "Piece":
        return cls(planes, *map(Span.whole, planes.size))

    @property
    def is_whole(self) -> bool:
        return self.rows.is_whole and self.columns.is_whole

    def owned(self, planes: np.ndarray, spacing: int = 1) -> np.ndarray:
        """Of (..., y, x) for every `spacing`-th pixel that the piece sees, what it owns."""
        if self.is_whole:
            return planes
        rows, columns = (own.owned(range(own.origin, own.stop, spacing)) for own in self[1:])
        return planes[..., rows, columns]

    def aligned(self, step: int) -> "Piece":
        """With so much less halo that it starts at multiples of `step`."""
        rows, columns = (own._replace(origin=-(-own.origin // step) * step) for own in self[1:])
        seen = np.s_[..., rows.origin - self.rows.origin :, columns.origin - self.columns.origin :]
        pixels, mask, regions = (None if own is None else own[seen] for own in self.planes[:3])
        return Piece(Planes(pixels, mask, regions, self.planes.known), rows, columns)


class Cutting(NamedTuple):
    halo: int = 0
    pixels: int = PIECE  # In a piece of one image.
    images: int = PIECE  # The most in a piece.


class Job(NamedTuple):
    images: tuple[slice, ...]  # Into the batch axes.
    place: slice  # In the flattened batch.
    rows: Span
    columns: Span


def plan_jobs(piece: Piece, cutting: Cutting) -> list[Job]:
    """Many small images a job, or a strip of a large one."""
    pixels = piece.planes.pixels
    is_interleaved = pixels.ndim > 3 and 0 < abs(pixels.strides[-4]) < abs(pixels.strides[-1])
    together = min(pixels.shape[-4], _MOST_INTERLEAVED, cutting.images) if is_interleaved else 1
    return _jobs(piece.planes.batch, piece.rows, piece.columns, cutting, max(together, 1))


@lru_cache(16)
def _jobs(
    batch: tuple[int, ...], rows: Span, columns: Span, cutting: Cutting, together: int
) -> list[Job]:
    """Images that lie side by side in each pixel, as the bands of a cube do, are cut `together`,
    so that memory is read once and not once an image."""
    height, width = rows.stop - rows.start, columns.stop - columns.start
    if height * width == 0:
        return []
    limit = max(cutting.pixels // (together * min(together, 2)), 1)
    least_side = max(_HALOS_A_SIDE * cutting.halo, 1)
    strip_height = min(max(limit // width, least_side), height)
    strips = _split(rows, strip_height, cutting.halo)
    sections = _split(columns, max(2 * limit // strip_height, least_side), cutting.halo)
    # Half as many pixels in a batch, whose planes then stay closer to the core.
    images = min(cutting.pixels // 2 // (height * width), cutting.images)
    is_cut = len(strips) * len(sections) > 1
    return [
        Job(index, place, strip, section)
        for index, place in blocks(batch, together if is_cut else max(images, 1))
        for strip in strips
        for section in sections
    ]


def _split(span: Span, step: int, halo: int) -> list[Span]:
    parts = slices(span.stop - span.start, step)
    return [span.part(span.start + own.start, span.start + own.stop, halo) for own in parts]


def cut(piece: Piece, job: Job, halo: int) -> Piece:
    """The job's part of a piece, with one batch axis, in a type that kernels take."""
    rows = slice(job.rows.origin - piece.rows.origin, job.rows.stop + halo - piece.rows.origin)
    left = piece.columns.origin
    seen: tuple[slice | EllipsisType, ...] = (
        *job.images,
        ...,
        rows,
        slice(job.columns.origin - left, job.columns.stop + halo - left),
    )
    count = job.place.stop - job.place.start
    pixels, mask, regions, known = piece.planes
    pixels = pixels[seen]
    size = pixels.shape[-2:]
    planes = Planes(
        native(pixels.reshape(count, pixels.shape[-3], *size)),
        None if mask is None else mask[seen].reshape(count, *size),
        None if regions is None else native(regions[seen].reshape(count, *size)),
        None if known is None else known[job.images].reshape(count, -1),
    )
    return Piece(planes, job.rows, job.columns)

"""The one guess at the scale of floats: is their white at 1, or do they run to 100 or 255?

Each image is judged by small patches at fixed places, so that neither its chunks nor the rest of
its batch can change the verdict, and a lazy result needs only a few chunks for it.
"""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, cast

import numpy as np

from .checks import is_lazy
from .chunks import for_first_pass
from .types import Array

if TYPE_CHECKING:
    import dask.array

_PATCHES = 5  # Along each axis.
_SHARE = 1 / 3  # Highlights cover less than this.
_STRAY = 65535  # No scale goes further, so larger values are bad pixels.


@dataclass(frozen=True)
class Scale:
    """What values should look like, and what to tell the user if they do not."""

    usual: float  # Values are on another scale if over a third of them are above this,
    peak: float  # and some are above this;
    remedy: str
    least_peak: float = 0  # or if none is above this.

    def checked(self, argument: str, data: Array, axes: tuple[int, ...]) -> Array:
        """`data`, unless an image along `axes` fails. A lazy one fails when it is computed.

        The last of `axes` holds each pixel's channels or bands.
        """
        if data.dtype.kind != "f" or data.size == 0:
            return data
        axes = tuple(axis % data.ndim for axis in axes)
        judge = partial(self._judge, argument, axes)
        if not is_lazy(data):
            values = cast("np.ndarray", data)
            return self._rest(argument, axes, values, judge(_sample(values, axes[:-1])))
        import dask.array as da

        index = tuple(range(data.ndim))
        batch = tuple(axis for axis in index if axis not in axes)
        samples = _lazy_sample(da.asarray(for_first_pass(data)), axes[:-1])
        meta = np.empty((0,) * data.ndim, data.dtype)
        is_blank = da.blockwise(
            judge, batch, samples, index, concatenate=True, meta=np.empty((0,) * len(batch), bool)
        )
        rest = partial(self._rest, argument, axes)
        return da.blockwise(
            rest, index, data, index, is_blank, batch, align_arrays=False, meta=meta
        )

    def _judge(self, argument: str, axes: tuple[int, ...], sample: np.ndarray) -> np.ndarray:
        """Refuse the images whose samples fail, and tell which samples show nothing."""
        is_lit = (abs(sample) <= _STRAY) & (sample != 0)
        values = np.where(is_lit, sample, 0)
        lit = is_lit.sum(axes, keepdims=True)
        peak = values.max(axes, keepdims=True)
        is_bright = (values > self.usual).sum(axes, keepdims=True) > _SHARE * lit
        is_dim = (peak > 0) & (peak <= self.least_peak)
        self._refuse(argument, peak[(is_bright & (peak > self.peak)) | is_dim])
        return np.squeeze(lit == 0, axes)

    def _rest(
        self, argument: str, axes: tuple[int, ...], data: np.ndarray, is_blank: np.ndarray
    ) -> np.ndarray:
        """Where the patches met only background, every value must pass."""
        if is_blank.any():
            is_blank = np.expand_dims(is_blank, axes)
            self._refuse(argument, data[is_blank & (data > self.peak) & (data <= _STRAY)])
        return data

    def _refuse(self, argument: str, evidence: np.ndarray) -> None:
        if evidence.size:
            raise ValueError(f"{argument} has values up to {evidence.max():.4g}. {self.remedy}")


COLORS = Scale(
    usual=4,
    peak=16,
    remedy="Floats have white at 1. "
    "Divide by 255 (or 65535, or 100 for XYZ), or pass uint8 or uint16.",
)


@lru_cache(64)
def _places(size: int, axis_count: int) -> np.ndarray:
    """The positions along one axis that the patches cover."""
    side = 3 if axis_count > 1 else 45
    if size <= _PATCHES * side:
        return np.arange(size)
    starts = (2 * np.arange(_PATCHES) + 1) * size // (2 * _PATCHES) - side // 2
    return (starts[:, None] + np.arange(side)).ravel()


def _sample(data: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    return _take(data, {axis: _places(data.shape[axis], len(axes)) for axis in axes})


def _take(data: np.ndarray, places: dict[int, np.ndarray]) -> np.ndarray:
    """Along all axes at once, so that no whole row is copied."""
    leading = enumerate(data.shape[: max(places, default=-1) + 1])
    return data[np.ix_(*(places.get(axis, np.arange(size)) for axis, size in leading))]


def _lazy_sample(data: "dask.array.Array", axes: tuple[int, ...]) -> Array:
    """`_sample`, in one task for each chunk that has a part of it."""
    chunks = list(data.chunks)
    by_chunk = {}
    for axis in axes:
        places = _places(data.shape[axis], len(axes))
        edges = np.cumsum((0, *chunks[axis]))
        owners = np.searchsorted(edges, places, "right") - 1
        touched = np.unique(owners).tolist()
        if len(touched) < data.numblocks[axis]:
            data = data.blocks[(*[slice(None)] * axis, touched)]
        by_chunk[axis] = [(places[owners == own] - edges[own]).tolist() for own in touched]
        chunks[axis] = tuple(map(len, by_chunk[axis]))
    meta = np.empty((0,) * data.ndim, data.dtype)
    return data.map_blocks(partial(_take_from_chunk, by_chunk), chunks=chunks, meta=meta)


def _take_from_chunk(
    by_chunk: dict[int, list[list[int]]], chunk: np.ndarray, block_id: tuple[int, ...] = ()
) -> np.ndarray:
    return _take(chunk, {axis: np.array(own[block_id[axis]]) for axis, own in by_chunk.items()})

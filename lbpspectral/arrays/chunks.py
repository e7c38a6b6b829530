"""Planes as dask chunks with halos: the lazy half of the mapper."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
from typing import TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from .checks import is_lazy
from .dask_internals import chunk_numbers
from .halos import Index, with_halos
from .pieces import Piece, Planes, Span
from .rechunking import Chunks, cut_up, merged, rechunked
from .types import Array

Result = TypeVar("Result")

_CHUNK_BYTES = 2**27
_KEPT_BYTES = 2**28


def for_first_pass(array: Array) -> Array:
    """A twin of a large lazy array, whose chunks dask then need not keep for the second pass."""
    if not is_lazy(array) or array.nbytes <= _KEPT_BYTES:
        return array
    from dask.graph_manipulation import clone

    return clone(array)


class Chunked:
    """`planes`, with all planes of a pixel in one task, and a halo around each chunk.

    Chunks are cut before the work if their input, or their result at `result_bytes` a pixel,
    would be large. None gets narrower than `least_side`, unless the image is.
    """

    def __init__(
        self, planes: Planes, halo: int, result_bytes: float = 0, least_side: int = 1
    ) -> None:
        import dask.array as da

        pixels = da.asarray(planes.pixels)
        *batch, layers, rows, columns = pixels.chunks
        least_side = max(least_side, halo)
        sides = [merged(rows, least_side), merged(columns, least_side)]
        pixel_bytes = max(result_bytes, pixels.shape[-3] * pixels.dtype.itemsize, 1)
        least = [1] * len(batch) + [max(least_side, 4 * halo)] * 2
        *batch, rows, columns = cut_up([*batch, *sides], least, int(_CHUNK_BYTES / pixel_bytes))
        self.batch_index = tuple(f"batch {axis}" for axis in range(len(batch)))
        self.spans = [_spans(rows, halo), _spans(columns, halo)]

        def prepared(array: Array, *inner: Chunks) -> Array:
            return with_halos(rechunked(da.asarray(array), (*batch, *inner, rows, columns)), halo)

        # What `dask.array.blockwise` takes: each array, then its index.
        self.arguments: list[object] = [
            # With a halo the layers are joined first, or each would need tasks for its edges.
            prepared(pixels, (sum(layers),) if halo else layers),
            (*self.batch_index, "plane", "y", "x"),
        ]
        for own in (planes.mask, planes.regions):
            self.arguments += (
                [None, None] if own is None else [prepared(own), (*self.batch_index, "y", "x")]
            )
        if planes.known is None:
            self.arguments += [None, None]
        else:
            known = da.asarray(planes.known).rechunk((*batch, -1))
            self.arguments += [known, (*self.batch_index, "value")]
        # Each task is given its chunk's number along y and x.
        counts = tuple(map(len, self.spans))
        self.arguments += [chunk_numbers(counts), ("y", "x")]

    def fill(
        self,
        task: Callable[[Piece], np.ndarray],
        dtype: DTypeLike,
        positions: tuple[range, range],
        lead: tuple[int, ...],
        tail: tuple[int, ...],
    ) -> Array:
        """Join each chunk's (*lead, *batch, row, column, *tail), for the `positions` it owns."""
        before, after = _axes("lead", lead), _axes("tail", tail)
        sizes = {
            name: tuple(len(own[span.owned(own)]) for span in spans)
            for name, own, spans in zip("yx", positions, self.spans)
        }
        index = (*before, *self.batch_index, "y", "x", *after)
        return self._map(task, index, dtype, before | after, sizes)

    def reduce(
        self,
        measure: Callable[[Piece], Result],
        combine: Callable[[list[list[Result]]], np.ndarray],
        tail: tuple[int, ...],
    ) -> Array:
        """Join the (*batch, *tail) that `combine` makes of the rows of some images' chunks."""
        import dask.array as da

        index = (*self.batch_index, "y", "x")
        measured = self._map(measure, index, object, {}, {})
        after = _axes("tail", tail)
        result_index = (*self.batch_index, *after)
        meta = np.empty((0,) * len(result_index))
        return da.blockwise(combine, result_index, measured, index, new_axes=after, meta=meta)

    def _map(
        self,
        task: Callable[[Piece], object],
        index: tuple[str, ...],
        dtype: DTypeLike,
        new_axes: dict[str, int],
        sizes: dict[str, Chunks],
    ) -> Array:
        import dask.array as da

        return da.blockwise(
            partial(_run, task, self.spans[0], self.spans[1]),
            index,
            *self.arguments,
            new_axes=new_axes,
            adjust_chunks=sizes,
            align_arrays=False,
            meta=np.empty((0,) * len(index), dtype),
        )


class _Layers:
    """Chunks along the planes of (..., plane, y, x), of which only each slice is joined."""

    def __init__(self, parts: list[np.ndarray]) -> None:
        self._parts = parts
        *batch, _, height, width = parts[0].shape
        self.shape = (*batch, sum(part.shape[-3] for part in parts), height, width)
        self.ndim = parts[0].ndim
        self.strides = parts[0].strides

    def __getitem__(self, index: Index) -> np.ndarray:
        """It must take all planes."""
        return np.concatenate([part[index] for part in self._parts], -3)


def _run(
    task: Callable[[Piece], Result],
    rows: list[Span],
    columns: list[Span],
    pixels: list[np.ndarray],
    mask: np.ndarray | None,
    regions: np.ndarray | None,
    known: list[np.ndarray] | None,
    chunk: tuple[int, int],
) -> Result:
    """An array with an axis that the result lacks comes as a list of its chunks along that.

    Arrays may come as a `Mosaic` or as `_Layers`, so tasks must `cut` the piece before they use it.
    """
    joined = pixels[0] if len(pixels) == 1 else cast("np.ndarray", _Layers(pixels))
    planes = Planes(joined, mask, regions, None if known is None else known[0])
    return task(Piece(planes, rows[chunk[0]], columns[chunk[1]]))


def _axes(name: str, sizes: tuple[int, ...]) -> dict[str, int]:
    return {f"{name} {axis}": size for axis, size in enumerate(sizes)}


def _spans(chunks: Chunks, halo: int) -> list[Span]:
    whole = Span.whole(sum(chunks))
    return [whole.part(*own, halo) for own in pairwise(accumulate(chunks, initial=0))]

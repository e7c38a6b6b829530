"""Give each chunk of a dask array the edges of its neighbors, without copying the chunk."""

from itertools import accumulate, pairwise, product
from types import EllipsisType
from typing import TYPE_CHECKING, cast

import numpy as np

if TYPE_CHECKING:
    import dask.array

Index = tuple[slice | EllipsisType, ...]


class Mosaic:
    """Rows of arrays, (..., y, x), which can be sliced as if they were joined."""

    def __init__(self, parts: list[list[np.ndarray]]) -> None:
        self._parts = parts
        self._heights = [row[0].shape[-2] for row in parts]
        self._widths = [part.shape[-1] for part in parts[0]]
        self._largest = max((part for row in parts for part in row), key=np.size)
        self.shape = (*self._largest.shape[:-2], sum(self._heights), sum(self._widths))
        self.ndim = self._largest.ndim
        self.strides = self._largest.strides

    def __sizeof__(self) -> int:
        """By this dask decides what to keep in memory, and what to move."""
        return sum(part.nbytes for row in self._parts for part in row)

    def __getitem__(self, index: Index) -> np.ndarray:
        """A view if it lies within one part, and else a copy in the parts' order of memory.

        The last two slices must have a start and a stop, and must not be empty.
        """
        leading = index[:-2]
        rows, columns = cast("tuple[slice, slice]", index[-2:])
        along_y, along_x = _overlaps(self._heights, rows), _overlaps(self._widths, columns)
        views = [
            (self._parts[row][column][(*leading, own_rows, own_columns)], out_rows, out_columns)
            for (row, own_rows, out_rows), (column, own_columns, out_columns) in product(
                along_y, along_x
            )
        ]
        last, bottom, right = views[-1]
        if len(views) == 1:
            return last
        out = np.empty_like(self._largest, shape=(*last.shape[:-2], bottom.stop, right.stop))
        for view, out_rows, out_columns in views:
            out[..., out_rows, out_columns] = view
        return out


def _overlaps(sizes: list[int], wanted: slice) -> list[tuple[int, slice, slice]]:
    """Each part that a slice meets: its number, which of it is wanted, and where that goes."""
    found = []
    for number, (start, stop) in enumerate(pairwise(accumulate(sizes, initial=0))):
        first, last = max(start, wanted.start), min(stop, wanted.stop)
        if first < last:
            own = slice(first - start, last - start)
            found.append((number, own, slice(first - wanted.start, last - wanted.start)))
    return found


def with_halos(array: "dask.array.Array", halo: int) -> "dask.array.Array":
    """The same blocks, each a `Mosaic` that reaches `halo` further along the last two axes.

    No chunk may be narrower than the halo. Each edge is cut off by a task of its own, so that only
    edges travel between the workers of a cluster. The result's shape and chunks leave the halos
    out, so it is fit only for `blockwise`.
    """
    import dask.array as da
    from dask.base import tokenize
    from dask.highlevelgraph import HighLevelGraph

    *_, row_count, column_count = array.numblocks
    if halo == 0 or row_count == column_count == 1:
        return array
    token = tokenize(array, halo)
    name, edge_name = f"halo-{token}", f"edge-{token}"
    facing = {-1: slice(-halo, None), 0: slice(None), 1: slice(halo)}
    tasks: dict[tuple[object, ...], tuple[object, ...]] = {}

    def part(block: tuple[int, ...], down: int, right: int) -> tuple[object, ...]:
        *batch, row, column = block
        neighbor = (array.name, *batch, row + down, column + right)
        if down == right == 0:
            return neighbor
        key = (edge_name, *block, down, right)
        tasks[key] = _edge, neighbor, facing[down], facing[right]
        return key

    for block in product(*map(range, array.numblocks)):
        *_, row, column = block
        downs = [step for step in facing if 0 <= row + step < row_count]
        rights = [step for step in facing if 0 <= column + step < column_count]
        parts = [[part(block, down, right) for right in rights] for down in downs]
        tasks[name, *block] = Mosaic, parts
    graph = HighLevelGraph.from_collections(name, tasks, [array])
    return da.Array(graph, name, array.chunks, meta=array)


def _edge(chunk: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    """A copy, which does not keep its chunk alive."""
    return chunk[..., rows, columns].copy("K")

"""Choose new chunks for a dask array, and give it them."""

import math
import operator
from bisect import bisect
from itertools import accumulate, pairwise, product
from typing import TYPE_CHECKING

from .threads import slices

if TYPE_CHECKING:
    import dask.array

Chunks = tuple[int, ...]


def merged(chunks: Chunks, least: int) -> Chunks:
    """Join chunks until none is narrower than `least`, unless all together are."""
    sizes = [0]
    for size in chunks:
        if sizes[-1] >= least:
            sizes.append(0)
        sizes[-1] += size
    if len(sizes) > 1 and sizes[-1] < least:
        sizes[-2:] = [sum(sizes[-2:])]
    return tuple(sizes)


def cut_up(chunks: list[Chunks], least: list[int], limit: int) -> list[Chunks]:
    """Split chunks, leading axes first, until none holds more than `limit` elements."""
    result = list(chunks)
    for axis, sizes in enumerate(chunks):
        others = math.prod(max(own) for other, own in enumerate(result) if other != axis)
        step = max(limit // max(others, 1), 2 * least[axis] - 1)
        parts = [part for size in sizes for part in slices(size, step)]
        result[axis] = tuple(part.stop - part.start for part in parts) or sizes
    return result


def rechunked(array: "dask.array.Array", chunks: tuple[Chunks, ...]) -> "dask.array.Array":
    """`array.rechunk(chunks)`, but chunks that are only split become views.

    Dask would copy each part, and slowly so where the planes are interleaved.
    """
    import dask.array as da
    from dask.base import tokenize
    from dask.highlevelgraph import HighLevelGraph

    is_split = all(set(_edges(old)) <= set(_edges(new)) for old, new in zip(array.chunks, chunks))
    if chunks == array.chunks or not is_split or array.size == 0:
        return array.rechunk(chunks)
    name = f"split-{tokenize(array, chunks)}"
    tasks = {}
    for parts in product(*(enumerate(_parts(*own)) for own in zip(array.chunks, chunks))):
        new, sources = zip(*parts)
        old, index = zip(*sources)
        tasks[name, *new] = operator.getitem, (array.name, *old), index
    return da.Array(HighLevelGraph.from_collections(name, tasks, [array]), name, chunks, meta=array)


def _edges(chunks: Chunks) -> list[int]:
    return list(accumulate(chunks, initial=0))


def _parts(old: Chunks, new: Chunks) -> list[tuple[int, slice]]:
    """Along one axis, the old chunk that holds each new one, and where."""
    edges, parts = _edges(old), []
    for start, stop in pairwise(_edges(new)):
        chunk = bisect(edges, start, hi=len(old)) - 1
        parts.append((chunk, slice(start - edges[chunk], stop - edges[chunk])))
    return parts

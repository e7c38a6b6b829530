"""Names for the kinds of arrays that pass through the package."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

import numpy as np
import xarray as xr

if TYPE_CHECKING:
    import dask.array

    # An array whose values may be computed later.
    Array: TypeAlias = np.ndarray | dask.array.Array
else:
    Array = np.ndarray


class DaskArray(Protocol):
    """A dask array, named without importing dask."""

    @property
    def numblocks(self) -> tuple[int, ...]: ...


Numbers: TypeAlias = Sequence[float] | Sequence[Sequence[float]] | Sequence[np.ndarray]
# What gives a plain array back, where a DataArray would give a DataArray.
Unlabeled: TypeAlias = np.ndarray | DaskArray | Numbers
Data: TypeAlias = Unlabeled | xr.DataArray
Metric = Literal["chi2", "intersection", "l1", "scaled-l1", "euclidean", "angle"]

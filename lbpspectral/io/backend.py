"""Lazy arrays through xarray's backend interface: the only user of xarray's inner modules.

It is imported on first need, so that a change in those cannot break `import lbpspectral`.
"""

import numpy as np
import xarray as xr
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK as NETCDF_LOCK
from xarray.core import indexing

from ..arrays.checks import check_memory
from .files import reading
from .stored import CUBE_DIMS, Stored

__all__ = ["NETCDF_LOCK", "lazy_array"]


def lazy_array(stored: Stored, dims: tuple[str, ...]) -> xr.DataArray:
    """The decoded values, read when they are first needed. `dims` names the stored axes.

    A cube comes as (..., y, x, wavelength), and anything else of ours in its order when written.
    Transposing a lazy array afterwards would make xarray read it through an index of every value.
    """
    if stored.source.dtype.kind not in "fiu":
        raise ValueError(f"it holds {stored.source.dtype}, not real numbers.")
    values = xr.open_dataset("", engine=_Backend, stored=stored, dims=dims)["values"]
    return xr.DataArray(values.variable, name=stored.name, attrs=stored.attrs)


class _Backend(BackendEntrypoint):
    def open_dataset(  # type: ignore[override]
        self, _: str, *, stored: Stored, dims: tuple[str, ...], drop_variables: None = None
    ) -> xr.Dataset:
        band_axis = dims.index("wavelength") if "wavelength" in dims else 0
        order = stored.order or list(dims)
        if set(CUBE_DIMS) <= set(dims):
            order = [*(dim for dim in order if dim not in CUBE_DIMS), *CUBE_DIMS]
        decoded = _Decoded(stored, band_axis, [dims.index(dim) for dim in order])
        return xr.Dataset({"values": xr.Variable(order, indexing.LazilyIndexedArray(decoded))})


class _Decoded(BackendArray):
    def __init__(self, stored: Stored, band_axis: int, axes: list[int]) -> None:
        self.stored = stored
        self.band_axis = band_axis
        self.axes = axes  # The stored axis behind each of ours.
        self.shape = tuple(stored.source.shape[axis] for axis in axes)
        self.dtype = stored.dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        basic = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, basic, self._read)

    def _read(self, key: tuple[slice | int, ...]) -> np.ndarray:
        parts = tuple(own if isinstance(own, slice) else slice(own, own + 1) for own in key)
        shape = tuple(len(range(size)[part]) for part, size in zip(parts, self.shape))
        check_memory(shape, self.dtype, 'Select a part of it, or open it with chunks="auto".')
        with reading(getattr(self.stored.source, "path", "the cube")):
            if 0 in shape:
                values = np.empty(shape, self.dtype)
            else:
                as_stored = tuple(parts[own] for own in np.argsort(self.axes))
                values = self.stored.decoded(as_stored, self.band_axis).transpose(self.axes)
        return values.squeeze(tuple(i for i, own in enumerate(key) if not isinstance(own, slice)))

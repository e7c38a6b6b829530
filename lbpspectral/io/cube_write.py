"""Save a cube in the format that its path names."""

from pathlib import Path

import numpy as np
import xarray as xr

from ..arrays.checks import whole_number
from ..spectral.wavelengths import standardized
from . import envi_write, netcdf_write
from .files import PathLike
from .geotiff_write import write_geotiff
from .tiff import TIFF_SUFFIXES
from .zarr_write import write_zarr

_WRITERS = {
    **dict.fromkeys(netcdf_write.SUFFIXES, netcdf_write.write_netcdf),
    ".zarr": write_zarr,
    **dict.fromkeys(TIFF_SUFFIXES, write_geotiff),
    **dict.fromkeys(envi_write.SUFFIXES, envi_write.write_envi),
}
_PACKING = {"scale_factor", "add_offset", "_FillValue", "missing_value"}


def write_cube(cube: xr.DataArray, path: PathLike, *, compression: int = 1) -> None:
    """Save a cube, an image or a map without loss, with its labels and its place on the map.

    `open_cube` reads it back. A lazy cube is streamed, never held whole, and can be saved over its
    own source. The target is replaced only once the new file is complete.

    Parameters
    ----------
    cube
        Numbers. GeoTIFF and ENVI take `y`, `x` and one more dimension; the others take any.
    path
        Its suffix chooses the format: .nc for netCDF, .zarr, .tif for GeoTIFF, and .img or .hdr
        for ENVI's pair of files. Zarr and ENVI need the `formats` extra.
    compression
        The zlib level, from 0 (none) to 9. ENVI is not compressed.
    """
    level = whole_number("compression", compression, 0, 9)
    if isinstance(cube, xr.Dataset):
        return netcdf_write.write_result(cube, path)
    if not isinstance(cube, xr.DataArray) or cube.dtype.kind not in "fiu" or 0 in cube.shape:
        raise TypeError(
            f"cube must be a DataArray of real numbers, not empty; got {type(cube).__name__} of "
            f"shape {np.shape(cube)} and type {getattr(cube, 'dtype', 'unknown')}. "
            "Label a NumPy cube with xarray.DataArray(cube, "
            "{'wavelength': nm}, ('y', 'x', 'wavelength'))."
        )
    write = _WRITERS.get(Path(path).suffix.lower())
    if write is None:
        raise ValueError(f"{path} names a file of another format. Use .nc, .zarr, .tif or .img.")
    cube = standardized(cube, "cube")
    if _PACKING & set(cube.attrs):  # It was opened undecoded.
        name = f"undecoded {cube.name}"
        cube = xr.decode_cf(cube.to_dataset(name=name))[name].rename(cube.name)
    write(cube, path, level)

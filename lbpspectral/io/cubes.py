"""Open a spectral cube from any supported file."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import number
from ..extras import require
from ..spectral.wavelengths import axis, nanometers, standardized
from .bands import read_folder, read_tiff
from .envi import apply_header, find_data, find_header, read_envi, read_header
from .files import PathLike, existing, is_zarr, reading, signature
from .matlab import read_matlab
from .netcdf_read import read_netcdf
from .raster_labels import Labels
from .stored import CUBE_DIMS, Stored
from .tiff import TIFF_SIGNATURES

_ROLES = {
    "y": r"^(?!.*pixel)(y|j|.*scans|lat.*|.*rows?|.*lines?|.*down.?track|.*along.*|height|north.*|ny)$",  # noqa: E501
    "x": r"^(x|i|lon.*|.*col(umn)?s?|samples?|.*cross.?track|.*pixels?.*|width|east.*|nx)$",
    "wavelength": r"band|wave|lambda|spectr|channel|^wv?l$",
}


def open_cube(
    path: PathLike,
    chunks: int | str | Mapping[str, int | str] | None = None,
    *,
    variable: str | None = None,
    wavelengths: ArrayLike | None = None,
    scale: float | None = None,
    dims: tuple[str, ...] | None = None,
) -> xr.DataArray:
    """Open a netCDF, Zarr, ENVI, MATLAB or TIFF file, or a folder of band images.

    Values are read when first needed. Fill values and bad bands are NaN, and the file's scale is
    applied. Values of no stated scale come as stored; `render` refuses them if they are counts.

    Parameters
    ----------
    path
        For ENVI, either the header or the data file.
    chunks
        As for `DataArray.chunk`, such as "auto" or {"y": 512}, to get a dask-backed cube.
    variable
        The cube's name, or "group/name", where the file holds several.
    wavelengths
        The bands in nm, in stored order, in place of the file's own.
    scale
        What the stored numbers are multiplied by to give reflectance, in place of the file's own
        scale and offset: 1 / 65535, say, or 0.01 for percent.
    dims
        What the stored axes are, such as ("wavelength", "y", "x"), where the file does not tell.

    Returns
    -------
    DataArray
        (..., y, x, wavelength), with wavelengths in ascending nm. A georeferenced cube has its
        pixels' centers as `y` and `x`, and its reference system as `spatial_ref`, as in rioxarray.
    """
    from .backend import lazy_array

    file = existing(path)
    with reading(path):
        bands = None if wavelengths is None else np.size(wavelengths)
        stored, is_own = _read(file, variable, bands)
        if is_own and wavelengths is None and scale is None:
            cube = lazy_array(stored, stored.dims or ()).assign_coords(stored.coords)
            cube = standardized(cube, "the file")
        elif stored.labels and "wavelength" not in stored.labels.sizes and wavelengths is None:
            cube = _unspectral(stored, stored.labels, scale)
        else:
            cube = assemble(stored, wavelengths, scale, dims)
    if chunks is None:
        return cube
    require("dask.array", "dask")
    if isinstance(chunks, str) or chunks == {}:
        chunks = {str(dim): -1 if dim == "wavelength" else "auto" for dim in cube.dims}
    options = file, file.stat().st_mtime_ns, variable, np.asarray(wavelengths).tolist(), scale, dims
    return cube.chunk(chunks, token=repr(options))


def _read(file: Path, variable: str | None, bands: int | None) -> tuple[Stored, bool]:
    """What the file holds, and whether `write_cube` wrote it."""
    if is_zarr(file):
        return read_netcdf(file, variable)
    if file.is_dir():
        return read_folder(file, bands), False
    header = find_header(file)
    data = find_data(file) if file == header else file
    if signature(file).startswith((b"CDF", b"\x89HDF")):
        return read_netcdf(file, variable)
    if signature(file).startswith(b"MATLAB"):
        return read_matlab(file, variable, bands), False
    if signature(data).startswith(TIFF_SIGNATURES):
        stored = read_tiff(data, bands)
        is_unlabeled = stored.wavelengths is None and bands is None and stored.labels is None
        if header and (file == header or (is_unlabeled and find_data(header).samefile(data))):
            apply_header(stored, read_header(header), stored.source.shape[stored.band_axis or 0])
        return stored, False
    if header:
        return read_envi(file, header), False
    raise ValueError(
        "it is corrupt, or not a netCDF, MATLAB or TIFF file, and no ENVI header lies beside it."
    )


def assemble(
    stored: Stored,
    wavelengths: ArrayLike | None,
    scale: float | None,
    dims: tuple[str, ...] | None = None,
) -> xr.DataArray:
    """Label what a reader found, with the user's corrections."""
    from .backend import lazy_array

    if wavelengths is not None:
        grid = nanometers(wavelengths)
    elif stored.wavelengths is not None:
        grid = nanometers(stored.wavelengths, stored.wavelength_units, "its wavelengths")
    elif stored.candidates:
        candidates = ", ".join(stored.candidates)
        raise ValueError(f"any of {candidates} could be its wavelengths. Pass wavelengths= in nm.")
    else:
        raise ValueError(
            "it states no wavelengths. Pass wavelengths= in nm, one for each band. "
            "A TIFF stack in depth or time is read by read_image."
        )
    names = _name_axes(stored, len(grid), dims)
    if (bands := stored.source.shape[names.index("wavelength")]) != len(grid):
        raise ValueError(
            f"it has {bands} bands, but there are {len(grid)} wavelengths. Check wavelengths=."
        )
    if scale is not None:
        stored.scale, stored.offset = number("scale", scale, 1e-300), None
        stored.attrs["units"] = "1"
    is_counts = stored.source.dtype.kind != "f" and stored.scale is None
    stored.attrs.setdefault("units", "counts" if is_counts else "unknown")
    stored.relabel(dict(zip(stored.dims or names, names)))
    stored.coords["wavelength"] = axis(grid)
    if stored.fwhm is not None and wavelengths is None:
        widths = np.asarray(stored.fwhm, float) * grid / np.asarray(stored.wavelengths, float)
        stored.coords["fwhm"] = xr.Variable("wavelength", widths.round(6), {"units": "nm"})
    if stored.good is not None and stored.good.all():
        stored.good = None
    elif stored.good is not None:
        stored.coords["good_band"] = xr.Variable("wavelength", stored.good)
    stored.order = []
    cube = _placed(lazy_array(stored, names).assign_coords(stored.coords), stored)
    cube = standardized(cube, "the file")
    if stored.labels is None or "wavelength" not in stored.labels.sizes:
        return cube
    return stored.labels.restore(cube).assign_attrs({} if scale is None else {"units": "1"})


def _unspectral(stored: Stored, labels: Labels, scale: float | None) -> xr.DataArray:
    """An image or a map that `write_cube` saved as a raster."""
    from .backend import lazy_array

    names = ["y", "x"]
    names.insert(stored.band_axis or 0, "wavelength")
    if scale is not None:
        stored.scale = number("scale", scale, 1e-300)
    array = lazy_array(stored, stored.dims or tuple(names))
    return labels.restore(_placed(array, stored))


def _placed(array: xr.DataArray, stored: Stored) -> xr.DataArray:
    if stored.place is None or not {"y", "x"} <= set(array.dims):
        return array
    return array.assign_coords(stored.place.coordinates(array.sizes["y"], array.sizes["x"]))


def _name_axes(stored: Stored, bands: int, dims: tuple[str, ...] | None) -> tuple[str, ...]:
    shape = stored.source.shape
    if dims is not None:
        if len(set(dims)) != len(shape) or not set(CUBE_DIMS) <= set(dims):
            raise ValueError(
                f"dims must name its axes {shape} with 'y', 'x' and 'wavelength', not {dims!r}."
            )
        return tuple(dims)
    if stored.dims and "wavelength" in stored.dims and len(shape) < 3:
        return stored.dims
    if len(shape) < 3:
        raise ValueError(f"its array has shape {shape}, but a cube has three axes.")
    names = list(stored.dims or (f"dim_{position}" for position in range(len(shape))))

    def playing(role: str, among: list[int]) -> list[int]:
        exact = [position for position in among if names[position].lower() == role]
        return exact or [own for own in among if re.search(_ROLES[role], names[own].lower())]

    fitting = [position for position, size in enumerate(shape) if size == bands]
    if stored.band_axis in fitting:
        fitting = [stored.band_axis]
    elif stored.dims:
        every_axis = list(range(len(shape)))
        fitting = playing("wavelength", fitting) or playing("wavelength", every_axis) or fitting
    if not fitting:
        raise ValueError(
            f"its shape is {shape}, but there are {bands} wavelengths. Check wavelengths=."
        )
    if len(fitting) > 1:
        raise ValueError(
            f"its shape is {shape}, so the axis of its {bands} bands is ambiguous. "
            "Name the stored axes, as in dims=('y', 'x', 'wavelength')."
        )
    roles, rest = {"wavelength": fitting[0]}, [p for p in range(len(shape)) if p != fitting[0]]
    for role in ("y", "x"):
        if found := playing(role, rest):
            roles[role] = rest.pop(rest.index(found[-1]))
    for role in ("x", "y"):  # Unnamed, they are the last two, as CF advises.
        if role not in roles:
            roles[role] = rest.pop()
    for role, position in roles.items():
        names[position] = role
    return tuple(names)

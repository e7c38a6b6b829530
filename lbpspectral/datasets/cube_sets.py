"""Measured cubes as a set of textures: finding their files, and bringing them to one grid."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import native
from ..arrays.pixels import label_pixels
from ..arrays.stacks import stacked_if_alike
from ..io.cubes import open_cube
from ..io.files import is_zarr, visible
from ..io.netcdf_write import SUFFIXES as NETCDF_SUFFIXES
from ..io.tiff import TIFF_SUFFIXES
from ..spectral.reflectances import good_in_all
from ..spectral.wavelengths import are_same_bands, with_wavelengths

_SUFFIXES = (*NETCDF_SUFFIXES, ".mat", ".hdr")

Cubes = np.ndarray | xr.DataArray | Sequence[np.ndarray] | Sequence[xr.DataArray]


def are_cubes(arrays: Sequence[object]) -> bool:
    return any("wavelength" in getattr(own, "dims", ()) for own in arrays)


def on_one_grid(
    cubes: Cubes, wavelengths: ArrayLike | None, units: str | None
) -> tuple[np.ndarray | list[np.ndarray], np.ndarray, str]:
    """The values, (y, x, band) each, their wavelengths and their unit. Bad bands are dropped."""
    if isinstance(cubes, xr.DataArray) and {"y", "x", "wavelength"} <= set(cubes.dims):
        cubes = cubes.transpose(..., "y", "x", "wavelength").compute()
    each = [_one(f"Cube {index}", own, wavelengths) for index, own in enumerate(cubes)]
    grid = each[0]["wavelength"].values
    for index, cube in enumerate(each):
        own = cube["wavelength"].values
        if not are_same_bands(own, grid):
            raise ValueError(
                f"The cubes are on different grids: cube 0 has {_described(grid)}, and cube "
                f"{index} has {_described(own)}. Bring them to one with ls.resample."
            )
    stated = {units or str(own.attrs.get("units", "1")) for own in each}
    if len(stated) > 1 and not stated <= {"1", "unknown"}:
        raise ValueError(f"The cubes are in different units: {', '.join(sorted(stated))}.")
    bands = good_in_all(*each)
    values = stacked_if_alike([native(own.values[..., bands]) for own in each])
    return values, grid[bands], max(stated)


def _one(subject: str, cube: ArrayLike, wavelengths: ArrayLike | None) -> xr.DataArray:
    labeled = with_wavelengths(label_pixels(subject, cube, "wavelength"), subject, wavelengths)
    if set(labeled.dims) != {"y", "x", "wavelength"}:
        raise ValueError(f"{subject} has dimensions {labeled.dims}, not (y, x, wavelength).")
    return labeled.transpose("y", "x", "wavelength")


def _described(grid: np.ndarray) -> str:
    return f"{len(grid)} bands from {grid[0]:g} to {grid[-1]:g} nm"


def cube_files(folder: Path, images: list[Path], has_wavelengths: bool) -> list[Path]:
    """The cubes at any depth; none if the folder is one of `images`, which lists those that it has.

    Images may be previews of cubes, and MATLAB or HDF5 files may be notes on images. So where
    there are both, the first such file must open as a cube.
    """
    entries = list(_entries(folder))
    cubes = [own for own in entries if own.suffix.lower() in _SUFFIXES or own.is_dir()]
    tiffs = [own for own in images if own.suffix.lower() in TIFF_SUFFIXES]
    if cubes and (has_wavelengths or not images or _opens(cubes[:1])):
        described = {own.with_suffix("") for own in cubes}
        more = [own for own in tiffs if not {own, own.with_suffix("")} & described]
        return visible(cubes + more * _opens(more[:1]))
    if tiffs and (_opens(tiffs[:1]) or (has_wavelengths and not _is_one_band(tiffs[0]))):
        return tiffs
    return list(dict.fromkeys(own.parent for own in images)) if has_wavelengths else []


def _entries(folder: Path) -> Iterator[Path]:
    for own in visible(folder.iterdir()):
        yield from _entries(own) if own.is_dir() and not is_zarr(own) else [own]


def _opens(files: Iterable[Path]) -> bool:
    """Whether there are files, and they are cubes of more bands than a color image has."""
    try:
        return any(open_cube(own).sizes.get("wavelength", 0) > 3 for own in files)
    except (ValueError, FileNotFoundError):
        return False


def _is_one_band(file: Path) -> bool:
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        return len(tiff.series[0].shape) == 2

"""Find the cube in a netCDF file or a Zarr store, ours or anyone's, and read study results."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import xarray as xr

from ..extras import require
from .files import PathLike, existing, reading, signature
from .netcdf_labels import (
    CUBE_KEY,
    FORMAT_KEY,
    Attributes,
    check_version,
    guard,
    noted_dims,
    original_dims,
    restore,
    restore_dataset,
)
from .places import REFERENCE, from_grid_mapping
from .source import Key, Source
from .stored import Stored, stack
from .variables import WAVELENGTH_NAME, is_band_numbers, pick_variable

if TYPE_CHECKING:
    from netCDF4 import Dataset

Arrays = dict[str, xr.DataArray]


def open_result(path: PathLike) -> xr.Dataset:
    """Load a study's result, as saved by `write_result`."""
    with reading(path), guard:
        result = xr.load_dataset(existing(path), engine="netcdf4")
        check_version(result.attrs)
    return restore_dataset(result)


@contextmanager
def opened(path: Path, mode: Literal["r", "a"]) -> Iterator["Dataset"]:
    """The file, with its values undecoded, safe from other threads."""
    import netCDF4

    from .backend import NETCDF_LOCK

    with guard, NETCDF_LOCK, netCDF4.Dataset(path, mode) as file:
        file.set_auto_maskandscale(False)
        yield file


def read_netcdf(path: Path, variable: str | None) -> tuple[Stored, bool]:
    """The cube, and whether it is as `write_cube` wrote it."""
    with guard, ExitStack() as closing:
        groups = _groups(path)
        holders = [closing.enter_context(group).attrs for group in groups.values()]
        root = groups["/"].attrs
        check_version(root)
        arrays = {
            f"{group}/{name}".strip("/"): dataset[name]
            for group, dataset in groups.items()
            for name in dataset.variables
        }
        if path.is_file():
            _check_length(path, arrays)
        if (name := root.get(CUBE_KEY)) in arrays and variable in (None, name):
            if "wavelength" in arrays or "wavelength" not in arrays[name].dims:
                stored = _variable(path, name, arrays[name])
                stored.wavelengths = stored.coords.get("wavelength")
                stored.order = noted_dims(arrays[name].variable)
                return stored, True
        elif FORMAT_KEY in root and CUBE_KEY not in root and variable is None:
            raise ValueError("it holds a study's result. Read it with open_result.")
        return _foreign(path, arrays, holders, variable), False


def _groups(path: Path) -> dict[str, xr.Dataset]:
    undecoded = partial(xr.open_groups, path, mask_and_scale=False, decode_times=False)
    if path.is_dir():
        require("zarr", "formats")
        return undecoded(engine="zarr", consolidated=False)
    _refuse_half_floats(path)
    return undecoded(engine="netcdf4")


def _foreign(path: Path, arrays: Arrays, holders: list[Attributes], variable: str | None) -> Stored:
    cubes = [name for name, array in arrays.items() if array.ndim > 2 and array.dtype.kind in "fiu"]
    cubes = [name for name in cubes if _band_axes(arrays[name], arrays, holders)] or cubes
    families = defaultdict(list)  # One variable a band, such as rhot_400, rhot_420 and so on.
    for name, array in arrays.items():
        if array.ndim == 2 and np.shape(array.attrs.get("wavelength", ())) == ():
            families[re.sub(r"_?[\d.]+(nm)?$", "", name)].append(name)
    families = defaultdict(list, {name: own for name, own in families.items() if len(own) > 1})
    shapes = {name: array.shape for name, array in arrays.items()}
    shapes |= {name: (len(own), *shapes[own[0]]) for name, own in families.items()}
    name = pick_variable(variable, shapes, cubes or list(families))
    if name in families:
        bands = [_variable(path, own, arrays[own]) for own in families[name]]
        stored = stack(bands)
        stored.wavelengths = [float(str(band.attrs["wavelength"])) for band in bands]
        stored.wavelength_units = str(stored.attrs.get("wavelength_units", ""))
        del stored.attrs["wavelength"]
        stored.coords = bands[0].coords
        stored.dims = ("wavelength", *(bands[0].dims or ("y", "x")))
        _take_grid_mapping(stored, arrays)
        return stored
    stored = _variable(path, name, arrays[name])
    _take_grid_mapping(stored, arrays)
    axes = _band_axes(arrays[name], arrays, holders)
    if len(axes) > 1:
        stored.candidates = [axis.label for axis in axes]
    elif axes:
        _, dim, stored.wavelengths, stored.wavelength_units = axes[0]
        stored.band_axis = None if dim is None else arrays[name].dims.index(dim)
        for other in (other for other in arrays.values() if other.dims == (dim,)):
            if other.name in ("good_wavelengths", "good_bands", "bbl"):
                stored.good = other.values > 0
            elif other.name == "fwhm":
                stored.fwhm = _decoded(other)
    return stored


def _take_grid_mapping(stored: Stored, arrays: Arrays) -> None:
    if (name := str(stored.attrs.get("grid_mapping"))) in arrays:
        del stored.attrs["grid_mapping"]
        stored.coords.pop(name, None)
        stored.coords[REFERENCE] = reference = from_grid_mapping(arrays[name])
        if set(stored.dims or ()) <= {*stored.coords, "wavelength"}:  # A crop would leave it stale.
            reference.attrs.pop("GeoTransform", None)


def _variable(path: Path, name: str, array: xr.DataArray) -> Stored:
    attrs = dict(array.attrs)
    dtype = array.dtype.newbyteorder("=")
    if str(attrs.pop("_Unsigned", "")).lower() == "true":
        dtype = np.dtype(f"u{dtype.itemsize}")
    dims = tuple(map(str, original_dims(array.variable).values()))
    source = Source(path, array.shape, dtype, partial(_read, name, dtype))
    stored = Stored(source, None if "phony_dim" in "".join(dims) else dims)
    _take_packing(stored, attrs, array.dtype)
    stored.attrs, stored.name = restore(attrs, array.name)
    coordinates = restore_dataset(xr.decode_cf(array.coords.to_dataset()).load())
    stored.coords = dict(coordinates.coords.variables)
    return stored


def _read(name: str, dtype: np.dtype, path: Path, key: Key) -> np.ndarray:
    if path.is_dir():
        import zarr

        return np.asarray(zarr.open_array(path / name, mode="r")[key]).astype(dtype, copy=False)
    with opened(path, "r") as file:
        return np.asarray(file[name][key or ...]).astype(dtype, copy=False)


def _refuse_half_floats(path: Path) -> None:
    """Plain HDF5 may hold float16, on which the netCDF library crashes."""

    def check(name: str, item: object) -> None:
        if getattr(item, "dtype", None) == np.float16:
            raise ValueError(f"its {name!r} is float16, which netCDF cannot read. Use h5py.")

    if path.suffix.lower() in (".h5", ".hdf5", ".he5", ".hdf"):
        with require("h5py", "formats").File(path, "r") as file:
            file.visititems(check)


def _check_length(path: Path, arrays: Arrays) -> None:
    """The library pads a truncated netCDF-3 file with zeros; SciPy's reader does not."""
    needed = sum(a.size * np.dtype(a.encoding.get("dtype", "u1")).itemsize for a in arrays.values())
    if signature(path).startswith(b"CDF") and path.stat().st_size < needed:
        raise ValueError(f"it is truncated: its variables need {needed} bytes.")
    if signature(path).startswith((b"CDF\x01", b"CDF\x02")):
        import scipy.io

        try:
            scipy.io.netcdf_file(path, mmap=True).close()
        except ValueError as error:
            raise ValueError(f"it is truncated ({error}).") from None


def _take_packing(stored: Stored, attrs: Attributes, packed: np.dtype) -> None:
    """Move CF's packing attributes into `stored`, so that nothing applies them again."""
    from netCDF4 import default_fillvals

    def take(key: str) -> list[float]:
        values = np.asarray(attrs.pop(key, [])).ravel()
        return (values.astype(stored.source.dtype) if values.dtype == packed else values).tolist()

    # What was never written holds netCDF's default, which for plain counts is also a real value.
    is_implied = packed.kind == "f" or ("scale_factor" in attrs and packed.itemsize > 1)
    fills = take("_FillValue") or [float(default_fillvals.get(packed.str[1:], np.nan))] * is_implied
    fills += take("Data_Ignore_Value") + take("data_ignore_value") + take("missing_value")
    stored.fills = [float(fill) for fill in fills if not np.isnan(fill)]
    limits = [np.asarray(attrs.get(key, 0)) for key in ("valid_range", "valid_min", "valid_max")]
    is_range_unpacked = packed.kind != "f" and any(own.dtype.kind == "f" for own in limits)
    ends = (take("valid_min") or [-np.inf]) + (take("valid_max") or [np.inf])
    low, high = take("valid_range") or ends
    scale, offset = take("scale_factor"), take("add_offset")
    stored.scale, stored.offset = (np.squeeze(own) if own else None for own in (scale, offset))
    if is_range_unpacked and scale:  # Against CF, but common: it is that of the scaled values.
        low, high = sorted((np.array([low, high]) - (offset or [0])[0]) / scale[0])
        low, high = low - 0.5, high + 0.5
    stored.valid = None if (low, high) == (-np.inf, np.inf) else (low, high)


class _Axis(NamedTuple):
    label: str
    dim: Hashable | None  # None if only its length fits.
    values: np.ndarray
    units: str | None


def _band_axes(array: xr.DataArray, arrays: Arrays, holders: list[Attributes]) -> list[_Axis]:
    """What could be the array's wavelengths.

    A variable on one of its dimensions comes first, then one of its length, then an attribute.
    """
    variables = []
    for name, other in arrays.items():
        if other.ndim == 1 and other.size in array.shape and _is_spectral(other):
            values, (dim,) = _decoded(other), other.dims
            is_shared = array.sizes.get(dim) == other.size and "phony_dim" not in str(dim)
            if not is_band_numbers(values):
                variables.append(
                    _Axis(name, dim if is_shared else None, values, other.attrs.get("units"))
                )
    attributes = [
        _Axis(str(key), None, np.asarray(values), str(attrs.get("wavelength_units", "")))
        for attrs in (array.attrs, *holders)
        for key, values in attrs.items()
        if WAVELENGTH_NAME.search(str(key)) and np.shape(values) in [(n,) for n in array.shape]
    ]
    found = [axis for axis in variables if axis.dim] or variables or attributes
    plain = [axis for axis in found if re.search(r"(^|/)wavelengths?$", axis.label.lower())]
    return list({tuple(axis.values): axis for axis in plain or found}.values())


def _decoded(vector: xr.DataArray) -> np.ndarray:
    return xr.decode_cf(xr.Dataset({"own": vector.variable.to_base_variable()}))["own"].values


def _is_spectral(vector: xr.DataArray) -> bool:
    attrs, name = vector.attrs, str(vector.name)
    titles = f"{attrs.get('standard_name')} {attrs.get('long_name')}".lower()
    is_axis = name in vector.dims and name not in ("y", "x")
    in_nanometers = is_axis and str(attrs.get("units")).startswith(("nm", "nano"))
    is_named = WAVELENGTH_NAME.search(f"{name} wavelength" if "wavelength" in titles else name)
    return vector.dtype.kind in "fiu" and bool(in_nanometers or is_named)

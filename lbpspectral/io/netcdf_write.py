"""Write cubes and study results as CF netCDF."""

from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, cast

import numpy as np
import xarray as xr

from ..spectral.wavelengths import ATTRIBUTES
from ..version import __version__
from .files import PathLike, replacing, writable
from .netcdf_labels import (
    CUBE_KEY,
    FORMAT_KEY,
    FORMAT_VERSION,
    guard,
    restore_dataset,
    storable,
    storable_name,
)
from .netcdf_read import opened
from .places import for_gdal, reference_name, with_fresh_transform
from .source import Key
from .streaming import file_chunks, stored_type, stream

SUFFIXES = (".nc", ".nc4", ".cdf", ".netcdf", ".h5", ".hdf5")
_PROVENANCE = ("method", "source_illuminant", "illuminant", "camera", "training")

Defaults = Mapping[Hashable, Mapping[str, object]]  # Attributes for some variables that lack them.


@dataclass(frozen=True)
class CubeVariable:
    """A cube as a CF file holds it."""

    values: xr.DataArray
    name: str
    dims: list[str]
    attrs: dict[str, object]
    labels: xr.Dataset  # Its coordinates, and the file's attributes.
    label_defaults: Defaults

    @classmethod
    def of(cls, cube: xr.DataArray) -> "CubeVariable":
        coordinates = [storable_name(own) for own in cube.coords if own not in cube.dims]
        taken = [*coordinates, *map(storable_name, cube.dims)]
        if len(set(taken)) < len(taken):
            raise ValueError(
                f"netCDF would name cube's coordinates and dimensions {taken}, "
                "and these must all differ. Rename them."
            )
        name = storable_name(cube.name or "cube")
        while name in taken:
            name += "_values"
        defaults = {"long_name": name}
        values = cube
        label_defaults: Defaults = {}
        if (reference := reference_name(cube)) and {"y", "x"} <= set(cube.dims):
            defaults["grid_mapping"] = storable_name(reference)
            label_defaults = for_gdal(cube, reference)
            values = with_fresh_transform(cube, reference).transpose(
                ..., "y", "x"
            )  # As GDAL reads.
        attrs = storable(cube.attrs, defaults, name=cube.name, dims=cube.dims)
        if coordinates:
            attrs["coordinates"] = " ".join(coordinates)
        header = {key: attrs[key] for key in _PROVENANCE if key in attrs} | {CUBE_KEY: name}
        labels = xr.Dataset(coords=values.coords, attrs=header)
        return cls(
            values, name, list(map(storable_name, values.dims)), attrs, labels, label_defaults
        )

    @property
    def dtype(self) -> np.dtype:
        return stored_type(self.values)

    @property
    def chunks(self) -> list[int]:
        return file_chunks(self.values.sizes, self.dtype)


def write_netcdf(cube: xr.DataArray, path: PathLike, level: int) -> None:
    variable = CubeVariable.of(cube)
    with _replacing(path) as temporary:
        _write_dataset(variable.labels, temporary, variable.name, variable.label_defaults)
        with opened(temporary, "a") as file:
            for dim, size in zip(variable.dims, variable.values.shape):
                if dim not in file.dimensions:
                    file.createDimension(dim, size)
            file.createVariable(
                variable.name,
                variable.dtype,
                variable.dims,
                zlib=level > 0,
                complevel=cast("Literal[1]", level),
                chunksizes=variable.chunks or None,
                fill_value=np.nan if variable.dtype.kind == "f" else False,
            ).setncatts(variable.attrs)
            if "coordinates" in file.ncattrs():  # Now listed by the variable itself.
                file.delncattr("coordinates")
        try:
            stream(variable.values, _Target(temporary, variable.name), variable.chunks)
        except RuntimeError as error:
            if "NetCDF" not in str(error):
                raise
            raise OSError(f"Cannot write {path}; is the disk full? ({error})") from error


def write_result(result: xr.Dataset, path: PathLike) -> None:
    """Save a study's result, atomically, as CF netCDF. `open_result` and xarray read it back."""
    if not isinstance(result, xr.Dataset):
        raise TypeError(f"result must be a Dataset, not {type(result).__name__}.")
    with _replacing(path) as temporary:
        _write_dataset(result, temporary, "lbpspectral study", {})


def check_netcdf_target(path: PathLike) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path} names a file of another format, but this writes netCDF. Use .nc.")
    writable(path)


def _replacing(path: PathLike) -> AbstractContextManager[Path]:
    check_netcdf_target(path)
    return replacing(path)


def _write_dataset(dataset: xr.Dataset, path: Path, title: str, defaults: Defaults) -> None:
    dataset = dataset.compute()
    stored = storable_dataset(dataset, title, defaults)
    for name, variable in stored.variables.items():
        if variable.dtype.kind in "UO":
            # On a map, GDAL would take a table of characters for a second raster.
            variable.encoding["dtype"] = str if defaults else "S1"
        elif variable.ndim and name not in stored.dims:
            variable.encoding["zlib"] = True
    with guard:
        stored.to_netcdf(path, engine="netcdf4")
        check_reads_back(dataset, xr.load_dataset(path, engine="netcdf4"))


def storable_dataset(dataset: xr.Dataset, title: str, defaults: Defaults) -> xr.Dataset:
    """With names and attributes that CF allows, and a note of what they were."""
    stored = dataset.compute().drop_encoding()
    defaults = {"wavelength": ATTRIBUTES, **defaults}
    for name, variable in stored.variables.items():
        own = {"long_name": str(name), **defaults.get(name, {})}
        variable.attrs = storable(variable.attrs, own, name=name, dims=variable.dims)
        if name in stored.dims:
            variable.encoding["_FillValue"] = None
    stamp = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} written by lbpspectral {__version__}"
    fixed = {"Conventions": "CF-1.11", FORMAT_KEY: FORMAT_VERSION}
    usual = {"title": title, "history": stamp, "lbpspectral_version": __version__}
    stored.attrs = storable(dataset.attrs, usual | fixed) | fixed
    names = {name: storable_name(name) for name in (*stored.variables, *stored.dims)}
    return stored.rename({old: new for old, new in names.items() if old != new})


def check_reads_back(dataset: xr.Dataset, read: xr.Dataset) -> None:
    found = restore_dataset(read)
    for name, variable in dataset.variables.items():
        copy = found.variables.get(name)
        if copy is None or not xr.Variable(variable.dims, copy.data).equals(variable):
            raise ValueError(f"{name!r} would not read back as it is. Convert or drop it.")


@dataclass
class _Target:
    path: Path
    name: str

    def __setitem__(self, key: Key, values: np.ndarray) -> None:
        with opened(self.path, "a") as file:
            file[self.name][key] = values

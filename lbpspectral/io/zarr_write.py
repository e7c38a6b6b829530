"""Write a cube as a Zarr store, labeled as our netCDF files are."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from ..extras import require
from .files import PathLike, is_zarr, replacing_folder
from .netcdf_labels import as_json
from .netcdf_write import CubeVariable, check_reads_back, storable_dataset
from .source import Key
from .streaming import stream

_FORMAT = 2  # GDAL and older programs read it, and unlike 3 it has a standard type for text.


def write_zarr(cube: xr.DataArray, path: PathLike, level: int) -> None:
    zarr = require("zarr", "formats")
    from numcodecs import Zlib

    if (target := Path(path).expanduser()).exists() and not is_zarr(target):
        raise FileExistsError(f"{path} exists and is not a Zarr store, so it is left alone.")
    variable = CubeVariable.of(cube)
    attributes = json.loads(as_json(variable.attrs)) | {"_ARRAY_DIMENSIONS": variable.dims}
    with replacing_folder(path) as temporary:
        labels = storable_dataset(variable.labels, variable.name, variable.label_defaults)
        labels.to_zarr(temporary, zarr_format=_FORMAT, consolidated=False)
        check_reads_back(
            variable.labels, xr.load_dataset(temporary, engine="zarr", consolidated=False)
        )
        group = zarr.open_group(temporary)
        group.attrs.pop("coordinates", None)  # Now listed by the variable itself.
        group.create_array(
            variable.name,
            shape=variable.values.shape,
            dtype=variable.dtype,
            chunks=tuple(variable.chunks),
            compressors=Zlib(level) if level else None,
            fill_value=np.nan if variable.dtype.kind == "f" else None,
            attributes=attributes,
        )
        stream(variable.values, _Target(temporary, variable.name), variable.chunks)
        zarr.consolidate_metadata(temporary)


@dataclass
class _Target:
    path: Path
    name: str

    def __setitem__(self, key: Key, values: np.ndarray) -> None:
        import zarr

        zarr.open_array(self.path / self.name, mode="r+")[key] = values

"""Write a cube as a tiled GeoTIFF, through GDAL."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from ..arrays.checks import is_lazy
from ..arrays.cluster import current_client
from .files import PathLike, replacing, writable
from .raster_labels import LABELS_KEY, Bands
from .rasters import open_raster
from .source import Key
from .streaming import stored_type, stream

if TYPE_CHECKING:
    from rasterio.io import DatasetWriter

_TILE = 256
_MOST_BANDS = 65535
_one_writer = threading.Lock()


def write_geotiff(cube: xr.DataArray, path: PathLike, level: int) -> None:
    bands = Bands.of(cube)
    height, width, count = bands.values.shape
    if count > _MOST_BANDS:
        raise ValueError(f"cube has {count} bands, and a GeoTIFF holds {_MOST_BANDS}. Use .nc.")
    dtype = stored_type(cube)
    options: dict[str, object] = {} if bands.place is None else bands.place._asdict()
    if level:
        options |= {"compress": "deflate", "zlevel": level}
    tile = [min(_TILE, height), min(_TILE, width), count]
    on_cluster = is_lazy(cube) and current_client() is not None
    with replacing(path) as temporary:
        with open_raster(
            temporary,
            "w",
            driver="GTiff",
            height=height,
            width=width,
            count=count,
            dtype=dtype,
            nodata=np.nan if dtype.kind == "f" else None,
            photometric="minisblack",  # Otherwise a fourth band of bytes would be alpha.
            interleave="band",
            tiled=True,
            blockxsize=_TILE,
            blockysize=_TILE,
            bigtiff="if_safer",
            sparse_ok=on_cluster,  # Otherwise closing it would fill it with empty tiles.
            **options,
        ) as raster:
            _label(raster, bands)
            if not on_cluster:
                stream(bands.values, _Target(temporary, dtype, raster), tile)
        if on_cluster:  # Workers open the file in turn. GDAL then uses its default zlib level.
            stream(bands.values, _Target(temporary, dtype, None), tile)
        _check_complete(temporary, path)
    # GDAL would believe what it noted of the file's predecessor.
    Path(f"{writable(path)}.aux.xml").unlink(missing_ok=True)


def _label(raster: "DatasetWriter", bands: Bands) -> None:
    raster.update_tags(**{LABELS_KEY: bands.labels})
    raster.descriptions = bands.names
    for name, standard in (("wavelength", "CENTRAL_WAVELENGTH_UM"), ("fwhm", "FWHM_UM")):
        if (values := bands.along_bands(name)) is not None:
            for band, value in zip(raster.indexes, values.tolist()):
                raster.update_tags(band, **{name: value}, wavelength_units="Nanometers")
                raster.update_tags(band, "IMAGERY", **{standard: value / 1000})


def _check_complete(file: Path, path: PathLike) -> None:
    """GDAL writes its last tiles while it closes a file, and only logs a failure then."""
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        ends = np.add(page.dataoffsets, page.databytecounts)
        if min(page.databytecounts) == 0 or ends.max() > file.stat().st_size:
            raise OSError(f"Cannot write {path}; is the disk full?")


@dataclass
class _Target:
    path: Path
    dtype: np.dtype
    raster: "DatasetWriter | None"  # The file, if this process holds it open.

    def __setitem__(self, key: Key, values: np.ndarray) -> None:
        rows, columns, _ = key
        window = (rows.start, rows.stop), (columns.start, columns.stop)
        with (
            _one_writer,
            nullcontext(self.raster) if self.raster else open_raster(self.path, "r+") as raster,
        ):
            raster.write(np.moveaxis(values, -1, 0).astype(self.dtype, copy=False), window=window)

"""Files. Libraries do this work, so the aim is to add little to their time."""

import os
from functools import partial

import numpy as np
import pandas as pd
import rasterio
import xarray as xr
from PIL import Image
from spectral.io import envi

import lbpspectral as ls

from .race import Case, Peer, Race, assert_alike, race


def read_image(inputs):
    path = inputs.path("a.png")
    ls.write_image(inputs.color, path)
    return race(partial(ls.read_image, path), {"Pillow": lambda: np.asarray(Image.open(path))}, 0)


def write_image(inputs):
    paths = inputs.path("a.png"), inputs.path("b.png")
    ours = partial(ls.write_image, inputs.color, paths[0])

    def peer():
        Image.fromarray(inputs.color).save(paths[1])

    def check():
        ours(), peer()
        assert_alike(*map(Image.open, paths), 0)

    return Race(ours, {"Pillow": Peer(peer)}, check)


def _write_geotiff(cube, path):
    height, width, count = cube.shape
    size = {"height": height, "width": width, "count": count, "dtype": cube.dtype}
    options = {"compress": "deflate", "zlevel": 1, "tiled": True, "interleave": "band"}
    place = rasterio.Affine.scale(2, -2)
    with rasterio.open(path, "w", "GTiff", **size, **options, transform=place) as file:
        file.write(np.moveaxis(cube.values, -1, 0))


def _read_geotiff(path):
    with rasterio.open(path) as file:
        return np.moveaxis(file.read(), 0, -1)


def _write_zarr(cube, path):
    from numcodecs import Zlib

    cube.to_zarr(path, mode="w", zarr_format=2, encoding={cube.name: {"compressors": [Zlib(1)]}})


# Each suffix's library, writer and reader.
FORMATS = {
    ".nc": (
        "xarray",
        lambda cube, path: cube.to_netcdf(
            path, encoding={cube.name: {"zlib": True, "complevel": 1}}
        ),
        lambda path: xr.load_dataarray(path).transpose("y", "x", ...).values,
    ),
    ".zarr": ("xarray", _write_zarr, lambda path: xr.load_dataarray(path, engine="zarr").values),
    ".tif": ("rasterio", _write_geotiff, _read_geotiff),
    ".hdr": (
        "Spectral Python",
        lambda cube, path: envi.save_image(str(path), cube.values, force=True),
        lambda path: np.asarray(envi.open(str(path)).load()),
    ),
}


def _placed(cube):
    return cube.assign_coords({dim: np.arange(cube.sizes[dim]) * 2.0 for dim in "yx"})


def write_cube(suffix):
    def make(inputs):
        library, write, read = FORMATS[suffix]
        paths = inputs.path(f"ours{suffix}"), inputs.path(f"theirs{suffix}")
        ours = partial(ls.write_cube, _placed(inputs.cube), paths[0])
        peer = partial(write, inputs.cube, paths[1])

        def check():
            ours(), peer()
            assert_alike(*map(read, paths), 0)

        def synced_peer():
            peer()
            with open(paths[1].with_suffix(".img"), "rb+") as file:
                os.fsync(file.fileno())

        rivals = {library: Peer(peer)}
        if suffix == ".hdr":  # With no compression, waiting for the disk is half of the work.
            rivals[f"{library} and `fsync`"] = Peer(synced_peer)
        return Race(ours, rivals, check)

    return make


def open_cube(suffix):
    def make(inputs):
        library, _, read = FORMATS[suffix]
        path = inputs.path(f"a{suffix}")
        ls.write_cube(_placed(inputs.cube), path)
        return race(lambda: ls.open_cube(path).values, {library: partial(read, path)}, 0)

    return make


def read_spectra(inputs):
    path = inputs.path("a.csv")
    ls.reflectances().to_pandas().T.to_csv(path)
    peer = {"pandas": lambda: pd.read_csv(path, index_col=0).values.T}
    return race(partial(ls.read_spectra, path), peer)


CASES = [
    Case("`read_image`", "512² PNG", read_image),
    Case("`write_image`", "512² PNG", write_image),
    *(Case(f"`open_cube` {suffix}", "512² × 31", open_cube(suffix)) for suffix in FORMATS),
    *(Case(f"`write_cube` {suffix}", "512² × 31", write_cube(suffix)) for suffix in FORMATS),
    Case("`read_spectra`", "170 × 171 CSV", read_spectra),
]

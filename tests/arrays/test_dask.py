import os
import signal
import sys

import cloudpickle
import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from dask.sizeof import sizeof
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

import lbpspectral as ls
from lbpspectral.arrays.halos import with_halos
from lbpspectral.arrays.rechunking import rechunked

CALLS = {
    "recover": lambda a: ls.recover_reflectance(a["image"]),
    "relight": lambda a: ls.relight(a["image"], ["A", "F2"], normalize="max"),
    "render": lambda a: ls.render(a["cube"], "A"),
    "render by Eq. 6": lambda a: ls.render(a["cube"], ["A", "C"], "nikon-d5100", normalize="max"),
    "error": lambda a: ls.recovery_error(a["image"], a["cube"]).round(2),
    "lbp": lambda a: ls.lbp(a["cube"], 16, 2, "riu2"),
    "padded lbp": lambda a: ls.lbp(a["image"], 8, 3, border="reflect"),
    "histogram": lambda a: ls.lbp_histogram(
        a["image"],
        8,
        2,
        mask=a["image"][0, ..., 0].drop_vars("channel", errors="ignore") > 99,
        grid=(2, 3),
    ),
    "describe": lambda a: ls.describe(
        a["image"], ls.descriptor("rlbp", scales=[(8, 1), (8, 3)]), grid=2
    ),
    "function": lambda a: ls.describe(a["image"], lambda image: image.max((0, 1))),
    "prefilter": lambda a: ls.prefilter(a["image"], "wiener"),
}


def refuse(*_, **__):
    raise AssertionError("A lazy call computed its input.")


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("seed", range(3))
def test_any_chunking_stays_lazy_and_gives_the_eager_values(textures, name, seed):
    rng = np.random.default_rng(seed)
    image = xr.DataArray(textures.images[:2], dims=("sample", "y", "x", "channel"))
    arrays = {
        "image": image,
        "cube": ls.recover_reflectance(image).where(rng.random((2, 32, 32, 1)) > 0.01),
    }

    def cut(size):
        edges = np.unique([0, size, *rng.integers(0, size, 2), *[1] * (seed == 0)])
        return tuple(np.diff(edges).tolist())

    chunked = {
        key: a.chunk({dim: cut(size) for dim, size in a.sizes.items()}) for key, a in arrays.items()
    }
    with dask.config.set(scheduler=refuse):
        lazy = CALLS[name](chunked)
    expected = CALLS[name](arrays)
    assert lazy.chunks and lazy.dtype == expected.dtype and lazy.shape == expected.shape
    xr.testing.assert_identical(lazy.compute(), expected)


def test_lazy_calls_that_differ_do_not_share_results(rng):
    image = xr.DataArray(rng.random((9, 9, 3)), dims=("y", "x", "channel")).chunk(5)
    calls = [
        ls.relight(image, "A"),
        ls.relight(image, "C"),
        ls.relight(image, "A", space=np.eye(3) / 2),
        ls.relight(image, "A", space=np.eye(3) / 3),
    ]
    assert len({found.values.tobytes() for found in dask.compute(*calls)}) == 4


class Assassin:
    """A descriptor that kills the first worker to call it."""

    def __init__(self, marker):
        self.marker, self.parent = marker, os.getpid()

    def __call__(self, image):
        if os.getpid() != self.parent and not self.marker.exists():
            self.marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return image.mean((0, 1))


def test_a_cluster_gives_the_same_results_even_if_a_worker_dies(tmp_path, textures):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    descriptors = {"oclbp": "oclbp", "deadly": Assassin(tmp_path / "killed")}
    people = ls.datasets.sample(20, 6, 32)

    def run():
        return [
            ls.studies.illuminant_robustness(people, descriptors, ["A", "C"], progress=False),
            ls.studies.noise_robustness(textures, ["rlbp", "dlbp"], repeats=2, progress=False),
            ls.studies.face_verification(people, "lbp", levels=0, progress=False),
        ]

    expected, cube = run(), ls.recover_reflectance(people.images[:20])
    ls.write_cube(cube, tmp_path / "a.nc")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        for found, wanted in zip(run(), expected):
            xr.testing.assert_identical(found, wanted)
        ls.write_cube(
            ls.render(ls.open_cube(tmp_path / "a.nc", {"sample": 4, "y": 20})), tmp_path / "b.nc"
        )
        for suffix in (".tif", ".img", ".zarr"):
            ls.write_cube(cube[0].chunk(y=10), tmp_path / f"c{suffix}")
            assert_array_equal(ls.open_cube(tmp_path / f"c{suffix}"), cube[0])
    assert (tmp_path / "killed").exists()
    assert_array_equal(ls.open_cube(tmp_path / "b.nc"), ls.render(cube))


@pytest.mark.parametrize("chunks", [((2, 3, 4, 1), (3, 4)), ((5, 5), (1, 2, 4)), ((4, 6), (7,))])
def test_chunks_that_are_only_split_are_not_copied(chunks):
    values = np.arange(70).reshape(10, 7)
    whole = da.from_array(values, ((5, 0, 5), (3, 4))).persist()
    parts = rechunked(whole, chunks)
    assert parts.chunks == chunks
    assert np.array_equal(parts, values)
    first, old = (own.to_delayed().flat[0].compute() for own in (parts, whole))
    assert np.shares_memory(first, old) == (chunks[1] != (7,))


def test_dask_knows_the_size_of_a_chunk_with_its_halo():
    first = with_halos(da.zeros((200, 200), chunks=100), 10).to_delayed()[0, 0].compute()
    assert sizeof(first) == pytest.approx(8 * 110 * 110, abs=100)

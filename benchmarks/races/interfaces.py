"""The same calls through each interface, on more cores, on more data, and in a new process."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

import lbpspectral as ls
from lbpspectral.__main__ import main
from lbpspectral.arrays.threads import spread
from lbpspectral.sklearn import DescriptorTransformer, NearestNeighborClassifier

from .models import few_classes
from .race import Case, Peer, Race, assert_alike, race

GRID = np.arange(400, 701, 10)
NUMPY = "our NumPy path"
IN_CHUNKS = "dask, left in chunks"


class Work(NamedTuple):
    data: Callable  # From `Inputs`.
    dims: tuple[str, ...]
    call: Callable


def _cube(inputs):
    return ls.recover_reflectance(inputs.large(inputs.color, 4)).values


def _resample(cube, **options):
    labeled = xr.DataArray(cube, {"wavelength": GRID}, ("y", "x", "wavelength"))
    return ls.resample(labeled, GRID[1:-1:2], 20, **options)


WORK = {
    "`lbp_histogram`": Work(
        lambda i: i.large(i.gray), ("y", "x"), partial(ls.lbp_histogram, points=16, radius=2)
    ),
    "`lbp`": Work(lambda i: i.large(i.gray), ("y", "x"), partial(ls.lbp, points=16, radius=2)),
    "`describe` oclbp": Work(
        lambda i: i.tiles(i.color, 2000, 96),
        ("sample", "y", "x", "channel"),
        partial(ls.describe, descriptor="oclbp"),
    ),
    "`describe` clbp, windows": Work(
        lambda i: i.large(i.gray),
        ("y", "x"),
        partial(ls.describe, descriptor="clbp", window=33, step=16),
    ),
    "`recover_reflectance`": Work(
        lambda i: i.large(i.color, 4), ("y", "x", "channel"), ls.recover_reflectance
    ),
    "`render`": Work(_cube, ("y", "x", "wavelength"), partial(ls.render, wavelengths=GRID)),
    "`resample`": Work(_cube, ("y", "x", "wavelength"), _resample),
    "`nearest_neighbors`": Work(
        lambda i: np.tile(ls.describe(i.photographs, "oclbp"), (40, 1)),
        ("sample", "feature"),
        lambda rows, **more: ls.nearest_neighbors(rows, np.asarray(rows[:680]) ** 1.01, **more)[1],
    ),
}


def two_cores(work):
    def make(inputs):
        call = partial(work.call, work.data(inputs))
        return race(partial(call, workers=2), {"one core": partial(call, workers=1)}, 0)

    return make


def _bare_read(cube, workers):
    return spread(np.max, np.array_split(cube, 16), workers)


def labeled(work, kind):
    """A result that is left in chunks is computed, but not copied into one array."""

    def make(inputs):
        array = work.data(inputs)
        given = xr.DataArray(array, dims=work.dims)
        if kind != "DataArray":
            given = given.chunk({work.dims[0]: -(-len(array) // 4)}).persist()
        finish = xr.DataArray.persist if kind == IN_CHUNKS else np.asarray
        return race(lambda: finish(work.call(given)), {NUMPY: lambda: np.asarray(work.call(array))})

    return make


def growth(work):
    def make(inputs):
        array = work.data(inputs)
        part = array[: max(len(array) // 10, 5)]
        ours, peer = partial(work.call, array), partial(work.call, part)

        def check():
            expected = np.asarray(peer())
            assert_alike(np.asarray(ours())[: len(expected)], expected, 0)

        return Race(ours, {"itself on a tenth, × 10": Peer(peer, len(part) / len(array))}, check)

    return make


def estimators(inputs):
    images = inputs.tiles(inputs.color, 2000, 96)
    labels = np.arange(len(images)) % 4
    transformer = DescriptorTransformer("oclbp").fit(images)
    known = transformer.transform(images)
    classifier = NearestNeighborClassifier().fit(known, labels)
    return race(
        lambda: classifier.predict(transformer.transform(images)),
        {NUMPY: lambda: ls.predict(ls.describe(images, "oclbp"), known, labels)},
        0,
    )


def command(inputs):
    textures = few_classes(inputs)
    model, folder, table = map(inputs.path, ("model.nc", "photographs", "labels.csv"))
    ls.write_model(ls.train(textures, copies=4, progress=False), model)
    folder.mkdir(exist_ok=True)
    images = np.tile(textures.images, (1 if inputs.tiny else 10, 1, 1, 1))
    files = [folder / f"{index}.png" for index in range(len(images))]
    for image, file in zip(images, files):
        ls.write_image(image, file)
    ours = partial(main, ["classify", str(model), str(folder), "--out", str(table)])

    def peer():
        return ls.open_model(model).classify([ls.read_image(file).values for file in files])

    def check():
        ours()
        assert pd.read_csv(table)["label"].tolist() == peer()["label"].values.tolist()

    return Race(ours, {NUMPY: Peer(peer)}, check)


def _seconds(statement, setup="", is_cold=False):
    """The time of a statement in a new process."""
    code = (
        f"import time; {setup}t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
    )
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if is_cold else {})
        return float(subprocess.check_output([sys.executable, "-c", code], env=environment))


def start(statement, setup="import numpy as np, lbpspectral as ls; ", is_cold=False):
    """The check is that the new process ends well."""

    def make(inputs):
        ours = partial(_seconds, statement, setup, is_cold and not inputs.tiny)
        peer = Peer(partial(_seconds, "import numba, xarray"))
        return Race(ours, {"importing Numba and xarray": peer}, ours, is_self_timed=True)

    return make


_LBP = "ls.lbp_histogram(np.zeros((64, 64), np.uint8), 16, 2, 'riu2')"
_BIANCO = "ls.recover_reflectance(np.full(3, 0.5), method='bianco2010')"
CASES = [
    *(Case(call, "large, two cores", two_cores(work), True) for call, work in WORK.items()),
    Case(
        "NumPy's `max`, as a limit",
        "`render`'s cube, two cores",
        two_cores(Work(_cube, (), _bare_read)),
        True,
    ),
    *(
        Case(call, f"large, {kind}", labeled(work, kind), True)
        for kind in ("DataArray", "dask")
        for call, work in WORK.items()
    ),
    *(
        Case(call, f"large, {IN_CHUNKS}", labeled(WORK[call], IN_CHUNKS), True)
        for call in ("`lbp`", "`recover_reflectance`", "`render`", "`resample`")
    ),
    Case("scikit-learn adapters", "2000 × 96² RGB", estimators, True),
    Case("`lbpspectral classify`", "800 × 96² PNG", command, True),
    *(
        Case(call, "large, one core", growth(WORK[call]))
        for call in ("`describe` oclbp", "`lbp`", "`render`")
    ),
    Case("`import lbpspectral`", "new process", start("import lbpspectral", "")),
    Case("First LBP call", "empty cache", start(_LBP, is_cold=True)),
    Case("First LBP call", "warm cache", start(_LBP)),
    Case("First `bianco2010` call", "empty cache", start(_BIANCO, is_cold=True)),
]

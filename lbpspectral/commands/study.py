"""Run the illuminant study, and write its result and figures."""

import argparse
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import xarray as xr

import lbpspectral as ls

from ..spectral.cameras import CameraLike
from ..spectral.reflectances import as_fractions
from ..studies.illuminants import DESCRIPTORS
from ..studies.relighting import three_channels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--data",
        type=Path,
        help="an Outex suite, class folders, photographs or cubes; default: a synthetic sample",
    )
    add("--out", "--output", type=Path, default=Path("results"), help="default: %(default)s")
    add(
        "--descriptors",
        nargs="+",
        metavar="NAME",
        default=["color-invariant", *DESCRIPTORS],
        help="default: color-invariant and the paper's seven",
    )
    add("--illuminants", nargs="+", metavar="NAME", help="default: the paper's 33")
    add("--camera", default="nikon-d5100", help="a name or a file of curves; default: %(default)s")
    add("--method", default="bianco2010", help="of recovery; default: %(default)s")
    add("--bits", type=int, help="round the rendered images to so many bits")
    add("--workers", type=int, help="default: all cores")


def run(options: argparse.Namespace) -> None:
    start = time.perf_counter()
    textures = ls.datasets.load(options.data) if options.data else ls.datasets.sample()
    camera = ls.read_spectra(options.camera) if Path(options.camera).is_file() else options.camera
    options.out.mkdir(parents=True, exist_ok=True)
    print(textures)
    result = ls.studies.illuminant_robustness(
        textures,
        options.descriptors,
        options.illuminants,
        camera,
        options.method,
        options.bits,
        workers=options.workers,
    )
    ls.write_result(result, options.out / "illuminant_study.nc")
    print(f"Accuracy (%), after {time.perf_counter() - start:.1f} s:")
    if not result.attrs["simulated"]:
        print((100 * result["accuracy"]).to_series().unstack().round(1))
    else:
        print((100 * ls.studies.summary(result)).to_pandas().round(1))
    if find_spec("matplotlib"):
        save_figures(textures, result, camera, options)
    else:
        print("The figures need matplotlib: install the 'plot' extra.")
    print(f"Written to {options.out}")


def save_figures(
    textures: ls.datasets.TextureSet,
    result: xr.Dataset,
    camera: CameraLike,
    options: argparse.Namespace,
) -> None:
    import matplotlib.pyplot

    matplotlib.use("agg")
    first = textures.subset([0])
    truth = (
        None if first.wavelengths is None else as_fractions("textures", first.cube(first.images[0]))
    )
    first = first.as_images()
    image = three_channels(first.images[0], 2)
    shared = first.illuminant
    light = result["train_illuminant"].item(0) if isinstance(shared, np.ndarray) else shared
    cube = ls.recover_reflectance(image, first.space, light, method=options.method)
    middle = image.shape[0] // 2, image.shape[1] // 2
    shown = textures.subset(np.isin(textures.labels, textures.classes[:120]))
    figures = {
        "illuminants": ls.plot.illuminant_spectra(options.illuminants),
        "classes": ls.plot.class_sheet(shown),
        "relit": ls.plot.relit_texture(textures, 0, options.illuminants, camera, options.method),
        "accuracy_by_temperature": ls.plot.accuracy_by_temperature(result),
        "accuracy_map": ls.plot.accuracy_map(result),
        "spectrum": ls.plot.recovered_spectrum(cube, *middle, truth=truth, title=textures.name),
    }
    for name, figure in figures.items():
        figure.savefig(options.out / f"{name}.png", dpi=110)
        matplotlib.pyplot.close(figure)

"""The color paper's descriptors and color-invariant, on every color set, with an ablation."""

import numpy as np
import xarray as xr
from report import held_out, parser, percent, publish

import lbpspectral as ls
from lbpspectral.descriptors import ColorInvariant
from lbpspectral.studies.illuminants import DESCRIPTORS

RIVALS = ["color-invariant", "local-color-contrast", *DESCRIPTORS]
PARTS = [
    "the fine code",
    "relative contrast",
    "absolute contrast",
    "pairs of planes",
    "opponent LBP",
]
SPREAD = ["3000K", "D60", "F11"]


def study(textures, descriptors, lights, **options):
    return ls.studies.illuminant_robustness(
        textures, descriptors, lights, progress=False, **options
    )


def columns(*results, names=("same", "across", "worst")):
    tables = [ls.studies.summary(result).to_pandas()[list(names)] for result in results]
    return [
        [f"`{name}`", *(c for t in tables for c in percent(t.loc[name]))]
        for name in tables[0].index
    ]


def measured_tiles(cubes, side=64):
    """Each patch of the cubes that is not nearly black is a class of four tiles."""
    tiles, train = [], []
    for cube in cubes:
        for y, x in np.ndindex(cube.sizes["y"] // side, cube.sizes["x"] // side):
            patch = cube.values[y * side : (y + 1) * side, x * side : (x + 1) * side]
            if patch.mean() > 0.03:
                tiles += [own for half in np.split(patch, 2) for own in np.split(half, 2, 1)]
                train += [True, False, False, True]
    labels = np.arange(len(tiles)) // 4
    return ls.datasets.TextureSet(tiles, labels, train, wavelengths=cubes[0].wavelength)


def recovered_against_measured(cubes, lights):
    """The study on measured spectra, and on those recovered from their colors under D65."""
    measured = measured_tiles(cubes)
    truth = study(measured, RIVALS, lights)
    colors = ls.render(measured.cube(measured.images), "D65", "xyz")
    seen = ls.datasets.TextureSet(colors, measured.labels, measured.train)
    runs = [study(seen, RIVALS, lights, method=method) for method in ("bianco2010", "smooth")]
    rows = columns(truth, *runs, names=("same", "across"))
    for row, name in zip(rows, RIVALS):
        gaps = (abs(own.accuracy - truth.accuracy).sel(descriptor=name).mean() for own in runs)
        row += percent(gaps)
    return rows


def main(arguments=None):
    options = parser(__doc__).parse_args(arguments)
    data, grid = options.data, np.arange(400, 701, 10)
    if data:
        lights = ls.study_illuminants().illuminant.values
        outex13, photographs, kth = (
            ls.datasets.load(data / name) for name in ("outex13", "dtd68", "kth-tips")
        )
        sony = ls.read_spectra(data / "spectra/sonydxc930.csv")
        outex14 = ls.datasets.load(next(data.glob("outex/*00014*")))
        files = data / "cubes/cloth_ms_256.mat", data / "cubes/stuffed_toys_ms"
        cubes = [ls.open_cube(file, wavelengths=grid, scale=1 / 65535).load() for file in files]
    else:
        lights, sony = SPREAD, "sigma-sd-merrill"
        outex13 = photographs = kth = outex14 = ls.datasets.sample(4, 4, 24)
        cubes = [ls.recover_reflectance(ls.datasets.sample(2, 2, 64).images[0])]

    main_runs = [study(outex13, RIVALS, lights, bits=bits) for bits in (None, 8)]
    header = ["Descriptor", "Same light", "Across", "Worst pair"]
    header += ["8 bits: same", "Across", "Worst pair"]
    publish(options, "color-main", header, columns(*main_runs))

    header = ["Descriptor", "Measured: same", "Across", "`bianco2010`: same", "Across"]
    header += ["`smooth`: same", "Across", "Mean gap: `bianco2010`", "`smooth`"]
    publish(options, "color-measured", header, recovered_against_measured(cubes, lights))

    others = {
        "`dtd68`": study(photographs, RIVALS, lights),
        "`dtd68`, held-out classes": study(held_out(photographs), RIVALS, lights),
        "Outex 13, Sony DXC-930": study(outex13, RIVALS, lights, camera=sony),
        "Outex 13, Sony, 8 bits": study(outex13, RIVALS, lights, camera=sony, bits=8),
        "`kth-tips`": study(kth, RIVALS, lights),
        "Outex 14 sample, real light": study(outex14, RIVALS, None if data else lights),
    }
    tables = {name: ls.studies.summary(result) for name, result in others.items()}
    rows = [
        [
            f"`{name}`",
            *(
                " / ".join(percent([t.across.sel(descriptor=name), t.worst.sel(descriptor=name)]))
                for t in tables.values()
            ),
        ]
        for name in RIVALS
    ]
    publish(options, "color-others", ["Descriptor", *tables], rows)

    together = study(outex13, RIVALS, lights, train_on=[SPREAD]).accuracy
    unseen = together.drop_sel(test_illuminant=SPREAD) if data else together
    alone = main_runs[0].accuracy.sel(
        train_illuminant=["D60"], test_illuminant=unseen.test_illuminant
    )
    means = xr.concat([own.mean(own.dims[1:]) for own in (alone, unseen)], "training")
    rows = [[f"`{name}`", *percent(means.sel(descriptor=name))] for name in RIVALS]
    publish(
        options,
        "color-relit",
        ["Descriptor", "Trained under D60", "Under 3000 K, D60 and F11"],
        rows,
    )

    parts = {"whole": ColorInvariant()}
    parts |= {
        f"without {part}": ColorInvariant(
            tuple(np.multiply(ColorInvariant().weights, np.arange(5) != i))
        )
        for i, part in enumerate(PARTS)
    }
    runs = [
        study(outex13, parts, lights),
        study(outex13, parts, lights, bits=8, camera=sony),
    ]
    rows = [[row[0].strip("`"), *row[1:]] for row in columns(*runs, names=("across", "worst"))]
    publish(
        options,
        "color-ablation",
        ["`color-invariant`", "Across", "Worst pair", "Sony, 8 bits: across", "Worst pair"],
        rows,
    )


if __name__ == "__main__":
    main()

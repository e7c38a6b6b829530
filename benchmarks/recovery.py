"""How true each recovery is under other lights: the mean ΔE94 under A, F2 and F11."""

import warnings
from unittest.mock import patch

import numpy as np
import peers
import xarray as xr
from races.spectra import EIGHT_BANDS
from report import parser, publish

import lbpspectral as ls
from lbpspectral.spectral import smooth

GRID = np.arange(400, 701, 10)


def error(truth, estimate):
    errors = []
    for light in ("A", "F2", "F11"):
        errors.append(
            ls.recovery_error(ls.render(truth, light, "xyz", dtype=float), estimate).mean()
        )
    return float(np.mean(errors))


def ours(**options):
    return lambda xyz: ls.recover_reflectance(xyz, **options)


def with_trust(trust):
    def recover(xyz):
        with patch.object(smooth, "TRUST", trust):
            return ls.recover_reflectance(xyz, training=ls.reflectances("vhrel+aces"))

    return recover


def theirs(method):
    def recover(xyz):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            spectra = peers.recover(xyz.values, method)
        return xr.DataArray(spectra, {"wavelength": peers.RECOVERY_GRID}, ("sample", "wavelength"))

    return recover


METHODS = {
    "`smooth`, the default": ours(),
    "`bianco2010`": ours(method="bianco2010"),
    "colour-science, Otsu 2018": theirs("Otsu 2018"),
    "colour-science, Jakob 2019": theirs("Jakob 2019"),
    "`smooth` without the correction": with_trust(0),
    "`smooth` with the whole correction": with_trust(1),
    "`smooth` trained on Vhrel alone": ours(training="vhrel"),
    "`bianco2010` trained on `vhrel+aces`": ours(method="bianco2010", training="vhrel+aces"),
}


SENSORS = {
    "Nikon D5100 under A": (["A"], "nikon-d5100"),
    "Nikon D5100 under D65": (["D65"], "nikon-d5100"),
    "Nikon D5100 under A and LED-B5": (["A", "LED-B5"], "nikon-d5100"),
    "Eight bands under D65": (["D65"], EIGHT_BANDS),
}


def raw_values(spectra, lights, camera):
    return np.hstack(list(ls.render(spectra, lights, camera, dtype=float).values))


def on_grid(spectra):
    return xr.DataArray(spectra, {"wavelength": GRID}, ("sample", "wavelength"))


def rivals(lights, camera):
    """Each takes raw values and the deviation of their noise."""
    training = ls.reflectances("vhrel+aces").interp(wavelength=GRID)
    seen = raw_values(training, lights, camera)
    chart = ls.reflectances("colorchecker")

    def matrix(raw, noise):
        xyz = ls.render(training, "D65", "xyz").values
        return ls.recover_reflectance(raw @ np.linalg.lstsq(seen, xyz)[0], "xyz")

    def wiener(raw, noise):
        joint = np.cov(seen, training, rowvar=False)
        count = seen.shape[1]
        system = joint[:count, :count] + np.diag(noise**2 + 1e-14)
        gains = np.linalg.solve(system, joint[:count, count:])
        return on_grid(training.values.mean(0) + (raw - seen.mean(0)) @ gains)

    def fitted(raw, noise):
        curves = ls.fit_camera(raw_values(chart, lights, camera))
        return ls.recover_reflectance(raw, camera=curves, noise=noise)

    def known(raw, noise):
        return ls.recover_reflectance(raw, illuminant=lights, camera=camera, noise=noise)

    return matrix if seen.shape[1] == 3 else None, wiener, fitted, known


def sensor_rows(sets):
    random = np.random.default_rng(0)
    for name, sensor in SENSORS.items():
        methods = rivals(*sensor)
        for label, share in (("None", 0), ("40 dB", 0.01)):
            errors = []
            for truth in sets.values():
                raw = raw_values(truth, *sensor)
                noise = share * np.sqrt((raw**2).mean(0))
                raw += random.normal(0, noise, raw.shape)
                errors.append([error(truth, own(raw, noise)) if own else np.nan for own in methods])
            yield [name, label, *(f"{own:.2f}".replace("nan", "") for own in np.mean(errors, 0))]


def main(arguments=None):
    options = parser(__doc__).parse_args(arguments)
    if data := options.data:
        # Parameters were chosen on the even chips and the cubes' left halves.
        sets = {"Munsell, odd chips": ls.read_spectra(data / "spectra/Munsell1269.dat")[1::2]}
        for name, file in (("Cloth", "cloth_ms_256.mat"), ("Toys", "stuffed_toys_ms")):
            cube = ls.open_cube(data / "cubes" / file, wavelengths=GRID, scale=1 / 65535)
            pixels = ls.reflectances(cube[:, cube.sizes["x"] // 2 :])
            sets[f"{name}, right half"] = pixels[
                np.random.default_rng(0).choice(len(pixels), 1000, False)
            ]
    else:
        sets = {"Three of Vhrel's objects": ls.reflectances("vhrel")[::60]}
    rows = []
    for name, recover in METHODS.items():
        errors = [error(s, recover(ls.render(s, "D65", "xyz", dtype=float))) for s in sets.values()]
        rows.append([name, *(f"{value:.2f}" for value in (*errors, np.mean(errors)))])
    publish(options, "recovery", ["Method", *sets, "Mean"], rows)
    header = ["Sensor", "Noise", "A 3×3 matrix", "Wiener", "`fit_camera`", "`camera=`"]
    publish(options, "sensors", header, list(sensor_rows(sets)))


if __name__ == "__main__":
    main()

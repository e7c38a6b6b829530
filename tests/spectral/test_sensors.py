"""Recovery from a camera's own channels, under one light or several."""

import naive
import numba
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import optimize

import lbpspectral as ls
from lbpspectral.kernels.recovery.metamer import STIFF, bound_metamer, bounding

GRID = np.arange(400, 701, 10)
NIKON = "nikon-d5100"


def bands(first, last, count, width):
    grid = np.arange(360.0, 1101, 2)
    centers = np.linspace(first, last, count)
    return grid, np.exp2(-4 * ((grid[:, None] - centers) / width) ** 2)


SENSORS = {
    "one light": ("A", NIKON),
    "two lights": (["A", "LED-B5"], NIKON),
    "sRGB, two lights": (["A", "D65"], "srgb"),
    "eight bands": ("D65", bands(430, 670, 8, 40)),
    "32 bands": ("D65", bands(410, 690, 32, 20)),
    "one channel, four lights": (["A", "F11", "LED-B5", "D65"], bands(550, 550, 1, 150)),
}


@pytest.fixture(scope="module")
def chart():
    return ls.resample(ls.reflectances("colorchecker"), GRID)


@pytest.fixture(scope="module")
def unseen(colour):
    patches = colour.MultiSpectralDistributions(list(colour.SDS_COLOURCHECKERS["PMC"].values()))
    return ls.resample(ls.reflectances(patches), GRID)


def error(found, truth):
    lights = ("A", "F2", "F11")
    return np.mean([ls.compare(found, truth, own)["delta_e"].mean() for own in lights])


def wiener(raw, light, camera, noise):
    training = ls.resample(ls.reflectances("vhrel+aces"), GRID).values
    weights = np.hstack(list(ls.render(np.eye(31), light, camera, wavelengths=GRID).values))
    covariance = np.cov(training.T)
    system = weights.T @ covariance @ weights + (noise**2 + 1e-12) * np.eye(weights.shape[1])
    surprise = np.hstack(list(raw)) - training.mean(0) @ weights
    spectra = training.mean(0) + surprise @ np.linalg.solve(system, weights.T @ covariance)
    return xr.DataArray(spectra, {"wavelength": GRID}, ("sample", "wavelength"))


@pytest.mark.parametrize(("light", "camera"), SENSORS.values(), ids=SENSORS)
def test_rendering_the_result_returns_the_raw_values(light, camera, unseen, rng):
    sharp = 1 / (1 + np.exp(np.cumsum(rng.normal(0, 1, (200, 31)), 1)))
    truth = np.vstack([unseen, sharp, np.zeros(31), np.ones(31)])
    raw = ls.render(truth, light, camera, wavelengths=GRID)
    found = ls.recover_reflectance(raw.values, illuminant=light, camera=camera)
    assert found.min() >= 0 and found.max() <= 1
    linear = "linear-srgb" if camera == "srgb" else camera
    expected = ls.render(truth, light, linear, wavelengths=GRID)
    assert_allclose(ls.render(found, light, linear), expected, atol=1e-3)
    assert_allclose(ls.recover_reflectance(raw), found, atol=1e-5)
    assert ls.recovery_error(raw, found).mean() < 0.05


@pytest.mark.parametrize("name", ["one light", "two lights", "eight bands"])
def test_results_are_bounded_and_continuous_even_for_impossible_values(name, rng):
    light, camera = SENSORS[name]
    count = {"one light": 3, "two lights": 6, "eight bands": 8}[name]
    ends = rng.uniform(-0.1, 1.1, (2, 6, count))
    ramps = np.linspace(*ends, 4000, axis=1)
    found = ls.recover_reflectance(ramps, illuminant=light, camera=camera, noise=0.01)
    assert found.min() >= 0 and found.max() <= 1
    assert abs(found.diff("x")).max() < 0.1


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("name", ["two lights", "eight bands"])
def test_many_channels_match_or_beat_a_wiener_estimate(name, noise, unseen, rng):
    light, camera = SENSORS[name]
    lights = [light] if isinstance(light, str) else light
    truth = unseen[np.tile(np.arange(len(unseen)), 20)].drop_vars("sample")
    raw = ls.render(truth, lights, camera).values
    raw = raw + rng.normal(0, noise, raw.shape)
    found = ls.recover_reflectance(raw, illuminant=lights, camera=camera, noise=noise)
    assert error(found, truth) < 1.05 * error(wiener(raw, lights, camera, noise), truth)


def test_noise_stops_the_ringing(unseen, rng):
    light, camera = SENSORS["32 bands"]
    raw = ls.render(unseen, light, camera)
    raw = raw.copy(data=raw + rng.normal(0, 0.01, raw.shape))
    told, untold = (ls.recover_reflectance(raw, noise=noise) for noise in (0.01, None))
    assert ls.compare(told, unseen)["rmse"].mean() < 0.012
    assert ls.compare(untold, unseen)["rmse"].mean() > 0.02


def test_the_rounding_of_integers_counts_as_noise(unseen):
    light, camera = SENSORS["32 bands"]
    counts = np.rint(ls.render(unseen, light, camera).values * 255).astype(np.uint8)
    found = ls.recover_reflectance(counts, camera=camera)
    assert abs(found.values - unseen.values).mean() < 0.003


def test_the_bands_follow_a_camera_into_the_near_infrared():
    grid, camera = np.arange(400, 1001, 10), bands(430, 950, 16, 40)
    leaf = 0.06 + 0.1 * np.exp(-(((grid - 550) / 30) ** 2)) + 0.5 / (1 + np.exp((720 - grid) / 12))
    leaf -= 0.15 * np.exp(-(((grid - 900) / 50) ** 2))
    raw = ls.render(leaf, "A", camera, wavelengths=grid)
    found = ls.recover_reflectance(raw)
    assert found.wavelength[-1] > 970
    assert_allclose(ls.render(found, "A", camera), raw, atol=1e-3)
    assert_allclose(found.sel(wavelength=grid[3:-6]), leaf[3:-6], atol=0.04)


def test_a_camera_of_the_near_infrared_alone_works_on_its_own_bands():
    grid, camera = np.arange(740, 1001, 10), bands(780, 960, 5, 30)
    raw = ls.render(np.linspace(0.3, 0.6, len(grid)), "A", camera, wavelengths=grid)
    with pytest.raises(ValueError, match="blind to most"):
        ls.recover_reflectance(raw)
    found = ls.recover_reflectance(raw, wavelengths=grid)
    assert_allclose(found[4:-4], np.linspace(0.3, 0.6, len(grid))[4:-4], atol=0.01)


def test_the_observer_is_one_more_camera(chart):
    xyz = ls.render(chart, "F2", "xyz")
    found = ls.recover_reflectance(xyz.values, illuminant="F2", camera="xyz")
    assert_allclose(found, ls.recover_reflectance(xyz.values, "xyz", "F2"), atol=1e-6)


def test_the_whole_method_equals_a_naive_one(weights_under):
    training, weights = ls.reflectances("vhrel")[::8], weights_under("D65")
    xyz = ls.render(ls.reflectances("vhrel")[3::20], camera="xyz", dtype=float).values
    spectra = np.array([np.interp(GRID, training.wavelength, own) for own in training.values])
    expected = naive.smooth_recovery(weights, spectra, xyz)
    assert_allclose(ls.recover_reflectance(xyz, "xyz", training=training), expected, atol=3e-3)


def test_bounding_finds_the_nearest_metamer(rng):
    axes = np.linalg.qr(rng.random((32, 7)))[0].T.copy()
    start = rng.normal(0.5, 0.4, 32)
    same = {"type": "eq", "fun": lambda own: axes @ (own - start)}
    expected = optimize.minimize(
        lambda own: ((own - start) ** 2).sum(),
        start,
        bounds=[(0, 1)] * 32,
        constraints=same,
        tol=1e-13,
    )
    found = start.copy()
    kernel = numba.njit(lambda spectrum, work: bound_metamer(spectrum, work))
    assert kernel(found, bounding(axes, np.full(7, STIFF)))
    assert_allclose(found.clip(0, 1), expected.x, atol=1e-5)


def test_lights_and_channels_are_matched_by_label_and_chunks_change_nothing(chart):
    camera = xr.DataArray(
        bands(440, 660, 4, 70)[1], {"wavelength": bands(1, 1, 1, 1)[0], "channel": list("abcd")}
    )
    raw = ls.render(chart, ["A", "F2"], camera)
    expected = ls.recover_reflectance(raw)
    shuffled = raw.isel(illuminant=[1, 0], channel=[2, 0, 3, 1]).transpose().chunk(sample=5)
    found = ls.recover_reflectance(shuffled, camera=camera, illuminant=["A", "F2"])
    assert found.chunks is not None
    assert_allclose(found, expected, atol=1e-5)


def test_relight_takes_raw_values(chart):
    raw = ls.render(chart, ["A", "LED-B5"], NIKON, white_balance=True)
    expected = ls.render(ls.recover_reflectance(raw), "F11")
    assert_allclose(ls.relight(raw, "F11"), expected, atol=1e-5)
    assert abs(expected - ls.render(chart, "F11")).mean() < 0.005
    plain = ls.render(chart, "A", NIKON)
    named = ls.relight(plain.values, "F11", source_illuminant="A", source_camera=NIKON)
    assert_allclose(named, ls.relight(plain, "F11"), atol=1e-6)


def test_a_training_set_like_the_scene_helps(unseen):
    raw = ls.render(unseen, *SENSORS["eight bands"])
    own = ls.recover_reflectance(raw, training=unseen)
    assert error(own, unseen) < 0.95 * error(ls.recover_reflectance(raw), unseen)


def test_a_white_patch_makes_up_for_an_unknown_lamp_and_exposure(unseen):
    scene = np.vstack([unseen, np.ones(31)])
    raw = ls.render(scene, "3300K", NIKON, wavelengths=GRID).values
    counts = np.rint(raw * 9000).astype(np.uint16)
    known = ls.recover_reflectance(ls.render(unseen, "3300K", NIKON))
    found = ls.recover_reflectance(counts[:-1], camera=NIKON, white=counts[-1].astype(float))
    assert error(found, unseen.drop_vars("sample")) < 1.15 * error(known, unseen)
    tinted = ls.render(scene * 0.6, "4500K", wavelengths=GRID).values
    assert_allclose(ls.recover_reflectance(tinted[-1], white=tinted[-1]), 1, atol=0.01)


@pytest.mark.parametrize("light", ["A", "F11"])
def test_a_chart_does_nearly_as_well_as_the_true_curves(light, unseen, rng):
    patches = 3000 * ls.render(ls.reflectances("colorchecker"), light, NIKON).values
    fitted = ls.fit_camera((patches + rng.normal(0, 1, patches.shape)).reshape(4, 6, 3))
    raw = ls.render(unseen, light, NIKON)
    found = ls.recover_reflectance(raw.values * 3000, camera=fitted)
    truth = unseen.drop_vars("sample")
    assert error(found, truth) < 1.15 * error(ls.recover_reflectance(raw), unseen)
    assert_allclose(ls.render(unseen, "E", fitted), raw, atol=0.01)
    with pytest.raises(ValueError, match="includes its lamp"):
        ls.render(unseen, "D65", fitted)


def test_patches_out_of_order_are_refused():
    patches = ls.render(ls.reflectances("colorchecker"), "A", NIKON).values
    with pytest.raises(ValueError, match="chart's order"):
        ls.fit_camera(patches[::-1])
    with pytest.raises(ValueError, match="24 patches"):
        ls.fit_camera(patches[:18])


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((5, 4), {"camera": NIKON}, "camera has 3 channels"),
        ((5, 3), {"camera": bands(430, 670, 8, 40)}, "camera has 8 channels"),
        ((3, 5, 3), {"camera": NIKON, "illuminant": ["A", "F2"]}, "2 lights, but image holds 3"),
        ((5, 3), {"camera": bands(440, 470, 3, 15)}, "blind to most"),
        ((5, 2), {"camera": bands(450, 650, 2, 80)}, "3 to 512 channels"),
        ((5, 3), {"camera": NIKON, "method": "bianco2010"}, "defined on XYZ"),
        ((5, 3), {"camera": NIKON, "space": "srgb"}, "one of them"),
        ((5, 3), {"space": "camera"}, "camera="),
        ((5, 3), {"camera": NIKON, "noise": -1}, "noise must be"),
        ((5, 3), {"camera": NIKON, "white": [1, 0, 1]}, "above 0"),
    ],
)
def test_what_does_not_fit_together_is_explained(shape, options, message):
    with pytest.raises(ValueError, match=message):
        ls.recover_reflectance(np.full(shape, 0.5), **options)


@pytest.mark.parametrize(
    ("lights", "message"),
    [("A", "holds 2 lights"), (["A", "F2"], "taken under"), (["A"], "holds 2")],
)
def test_lights_that_the_image_does_not_have_are_refused(lights, message, chart):
    with pytest.raises(ValueError, match=message):
        ls.recover_reflectance(ls.render(chart, ["A", "D65"], NIKON), illuminant=lights)


def test_a_labeled_white_is_lined_up_with_the_image(chart):
    lights = ["A", "LED-B5"]
    raw = ls.render(chart, lights, NIKON)
    white = ls.render(xr.ones_like(chart[0]), lights, NIKON)[::-1, ::-1]
    assert_allclose(
        ls.recover_reflectance(raw, white=white), ls.recover_reflectance(raw), atol=1e-4
    )
    with pytest.raises(ValueError, match="a row for each of the 2 lights"):
        ls.recover_reflectance(raw, white=white.values[0])


@pytest.mark.parametrize(("value", "white"), [(np.uint16(900), 0.1), (0.1, 9000), (900.0, 0.1)])
def test_a_white_in_other_units_is_refused(value, white):
    with pytest.raises(ValueError, match="units"):
        ls.recover_reflectance(np.full((5, 3), value), camera=NIKON, white=white)


def test_the_error_of_raw_values_is_taken_under_the_light_of_their_recovery(chart):
    raw = ls.render(chart, "A", NIKON).values
    found = ls.recover_reflectance(raw, camera=NIKON, illuminant="A")
    assert ls.recovery_error(raw, found, camera=NIKON).max() < 0.01

import naive
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import lbpspectral as ls
from lbpspectral.spectral import smooth
from lbpspectral.spectral.recovery import METHODS
from lbpspectral.spectral.spaces import SRGB

GRID = np.arange(400, 701, 10)
every_method = pytest.mark.parametrize("method", METHODS)
HARD = [
    [255, 255, 255],
    [255, 0, 0],
    [0, 255, 0],
    [0, 0, 255],
    [255, 255, 0],
    [0, 255, 255],
    [255, 0, 255],
]
HARD += [
    [0, 0, 3],
    [2, 0, 0],
    [1, 1, 1],
    [40, 0, 0],
    [0, 30, 0],
    [250, 250, 240],
    [200, 10, 10],
    [120, 90, 60],
    [30, 90, 200],
]


@pytest.fixture(scope="module")
def paper(weights_under):
    return naive.Bianco(weights_under("D65"), ls.reflectances("vhrel").sel(wavelength=GRID).values)


@pytest.mark.parametrize("color", HARD, ids=str)
def test_eq_5_is_no_worse_than_scipy_finds(paper, color):
    xyz = SRGB.matrix @ SRGB.decode(np.array(color, np.uint8))
    ours = ls.recover_reflectance(xyz, "xyz", method="bianco2010", dtype=float).values
    assert paper.objective(ours, xyz) <= paper.optimum(xyz) + 2e-3


def test_a_color_with_a_metamer_in_the_span_gets_one(rng, paper):
    xyz = rng.random((150, 3)) ** 3 @ SRGB.matrix.T
    cube = ls.recover_reflectance(xyz, "xyz", method="bianco2010", dtype=float)
    reachable = np.array([paper.has_metamer(color) for color in xyz])
    assert 0.5 < reachable.mean() < 1
    assert ls.recovery_error(xyz, cube, "xyz")[reachable].max() < 1e-4
    for color, spectrum in zip(xyz[reachable], cube.values[reachable]):
        span = paper.span(color)
        assert_allclose(span @ np.linalg.lstsq(span, spectrum)[0], spectrum, atol=1e-4)


@every_method
def test_every_finite_color_gets_a_spectrum_within_bounds(rng, method):
    xyz = rng.normal(size=(3000, 3)) * 10.0 ** rng.integers(-12, 3, (3000, 1))
    xyz[:5] = [
        [0, 0, 0],
        [np.nan, 0.2, 0.2],
        [np.inf, 0, 0],
        [1e300, 1e300, -1e300],
        [1e-300, 0, 1e-310],
    ]
    cube = ls.recover_reflectance(xyz, "xyz", method=method).values
    assert not cube[0].any() and np.isnan(cube[1:3]).all()
    assert cube[3:].min() >= 0 and cube[3:].max() <= 1
    assert ls.recover_reflectance([2.0, 2.1, 2.3], "xyz", method=method).mean() > 0.9


@every_method
def test_the_error_left_over_is_delta_e_94(weights_under, method):
    xyz = np.array([[0.7, 0.3, 0], [0.2, 0.2, 0.2], [0.1, 0.6, 0.05]])
    cube, weights = ls.recover_reflectance(xyz, "xyz", "A", method=method), weights_under("A")
    error = ls.recovery_error(xyz, cube, "xyz", "A")
    assert_allclose(error, naive.delta_e94(xyz, cube.values @ weights.T, weights.sum(1)), atol=1e-4)
    assert error[0] > 1 > error[1]


@every_method
@pytest.mark.parametrize("light", ["D65", "A", "F11", "2300K", "D250"])
def test_gray_stays_gray_under_any_source(method, light):
    grays = np.repeat(np.array([[20], [128], [220]], np.uint8), 3, 1)
    cube = ls.recover_reflectance(grays, illuminant=light, method=method)
    assert_allclose(ls.render(cube, light, white_balance=True) * 255, grays, atol=0.02)
    assert_allclose(ls.render(cube, "D65") * 255, grays, atol=6)


@every_method
def test_spaces_and_types_agree(rng, colour, method):
    rgb = rng.integers(40, 200, (30, 3), np.uint8)
    cube = ls.recover_reflectance(rgb, method=method)
    assert cube.dtype == np.float32 and cube.wavelength.values.tolist() == GRID.tolist()
    assert_allclose(ls.render(cube), rgb / 255, atol=1e-5)
    xyz, matrix = ls.render(cube, camera="xyz", dtype=float), rng.random((3, 3)) + np.eye(3)
    p3 = colour.RGB_to_RGB(
        rgb / 255, "sRGB", "Display P3", apply_cctf_decoding=True, apply_cctf_encoding=True
    )
    forms = [
        (rgb / 255, None),
        ((rgb.astype("u2") * 257).astype(">u2"), "sRGB"),
        (xyz, None),
        (p3, "display-p3"),
    ]
    for image, space in [*forms, (xyz.values @ np.linalg.inv(matrix).T, matrix)]:
        assert_allclose(
            ls.render(ls.recover_reflectance(image, space, method=method)), rgb / 255, atol=1e-3
        )


@every_method
@pytest.mark.parametrize(
    "grid", [np.arange(380, 781, 5), np.geomspace(400, 700, 12), np.arange(400, 701)]
)
def test_own_training_sets_and_grids(rng, method, grid):
    truth = ls.reflectances("vhrel")[::4]
    truth = truth * (0.8 + 0.2 * np.sin(truth.wavelength / 12))  # A material all their own.
    xyz = ls.render(truth, "A", "xyz")
    cube = ls.recover_reflectance(
        xyz, illuminant="A", method=method, training=truth, wavelengths=grid
    )
    assert ls.recovery_error(xyz, cube).quantile(0.9) < 1e-3
    other = ls.recover_reflectance(xyz, illuminant="A", method=method, wavelengths=grid)
    expected = truth.interp(wavelength=grid)
    assert abs(cube - expected).mean() < abs(other - expected).mean()


@every_method
def test_a_pixel_does_not_depend_on_its_company_or_on_workers(rng, method):
    colors = rng.integers(0, 256, (20000, 3), np.uint8)
    cube = ls.recover_reflectance(colors, method=method, workers=3).values
    assert_array_equal(ls.recover_reflectance(colors[::-7], method=method, workers=1), cube[::-7])
    assert_array_equal(ls.recover_reflectance(colors[5], method=method), cube[5])
    assert ls.recover_reflectance(colors[:0], method=method).shape == (0, 31)


def test_munsell_chips_hold_up_under_other_lights(data, weights_under):
    chips = ls.read_spectra(data / "spectra/Munsell1269.dat")
    cube = ls.recover_reflectance(ls.render(chips, "D65", "xyz"), method="bianco2010")
    errors = [
        naive.delta_e94(
            *(ls.render(c, light, "xyz").values for c in (chips, cube)), weights_under(light).sum(1)
        )
        for light in ("A", "F2", "F11")
    ]
    assert np.mean(errors) <= 1.25


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.zeros((4, 4)), {}, "3 channels"),
        (np.zeros((4, 4, 4)), {}, "3 channels"),
        (np.full((4, 4, 3), 180.0), {}, "Divide by 255"),
        ([255, 0, 0], {}, "int64"),
        (np.zeros(3), {"space": "cmyk"}, "srgb, xyz"),
        (np.zeros(3), {"space": np.ones((3, 3))}, "invertible"),
        (np.zeros(3), {"method": "pinv"}, "bianco2010"),
        (np.zeros(3), {"illuminant": ["A", "C"]}, "lists 2 lights"),
        (np.zeros(3), {"wavelengths": np.arange(800, 1000, 10)}, "miss"),
        (np.zeros(3), {"training": (GRID, np.ones((31, 2)))}, "needs 6"),
        (
            np.zeros(3),
            {"training": (GRID, np.ones((31, 9))), "method": "bianco2010"},
            "6 dimensions",
        ),
        (xr.DataArray(np.zeros(3), dims="channel", attrs={"space": "camera"}), {}, "matrix"),
    ],
)
def test_bad_input_is_explained(image, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ls.recover_reflectance(image, **options)


def test_labels_and_attributes_say_what_the_colors_are(textures):
    image = ls.relight(textures.images[0], "A", "xyz")
    cube = ls.recover_reflectance(image)
    assert cube.source_illuminant == "A"
    assert_array_equal(ls.recover_reflectance(image[..., ::-1]), cube)
    assert_array_equal(ls.describe(image[..., ::-1], "oclbp"), ls.describe(image, "oclbp"))
    errors = ls.recovery_error(
        xr.concat([image, image / 2], "sample").assign_attrs(image.attrs), cube
    )
    assert errors[0].max() < 1e-3 < errors[1].min()
    with pytest.raises(ValueError, match="100 for XYZ"):
        ls.recover_reflectance(image * 100)


def test_one_bad_pixel_never_stops_an_image():
    image = np.full((8, 8, 3), 0.5)
    image[0, 0] = 200
    assert_allclose(ls.render(ls.recover_reflectance(image))[1:], 0.5, atol=1e-5)


def test_the_default_returns_every_srgb_color():
    steps = np.r_[0:4, 4:252:8, 252:256].astype(np.uint8)
    colors = np.stack(np.meshgrid(steps, steps, steps), -1)
    assert_allclose(ls.relight(colors, "D65") * 255, colors, atol=0.05)


def test_the_default_is_continuous_and_bianco2010_is_not(rng):
    ends = np.vstack([rng.random((20, 2, 3)), rng.integers(0, 2, (10, 2, 3))])
    ramps = np.linspace(ends[:, 0], ends[:, 1], 2000, axis=1)
    jumps = {m: abs(ls.recover_reflectance(ramps, method=m).diff("x")).max() for m in METHODS}
    assert jumps["smooth"] < 0.02 and jumps["bianco2010"] > 0.1


def test_without_its_correction_the_default_is_the_smoothest_metamer(monkeypatch, weights_under):
    monkeypatch.setattr(smooth, "TRUST", 0)
    weights, training = weights_under("D65"), ls.reflectances("vhrel")
    for xyz in ls.render(training[::34], camera="xyz", dtype=float).values:
        found = ls.recover_reflectance(xyz, "xyz", training=training)
        assert_allclose(found, naive.smoothest(weights, xyz), atol=2e-3)


def test_the_default_beats_bianco2010_on_unseen_spectra(colour, weights_under):
    truth = ls.reflectances(
        colour.MultiSpectralDistributions(
            {
                name: colour.SDS_COLOURCHECKERS["PMC"][name]
                for name in colour.SDS_COLOURCHECKERS["PMC"]
            }
        )
    )
    errors = {}
    for method in METHODS:
        cube = ls.recover_reflectance(ls.render(truth, camera="xyz"), method=method)
        seen = [ls.render(c, "F11", "xyz").values for c in (truth, cube)]
        errors[method] = naive.delta_e94(*seen, weights_under("F11").sum(1)).mean()
    assert errors["smooth"] < 0.8 * errors["bianco2010"]

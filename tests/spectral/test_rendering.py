import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import lbpspectral as ls


def cube_of(values, grid=None, dims=("y", "x", "wavelength")):
    grid = np.linspace(400, 700, values.shape[-1]) if grid is None else grid
    return xr.DataArray(values, {"wavelength": grid}, dims[-values.ndim :])


@pytest.mark.parametrize("bands", [2, 15, 16, 31, 33, 301])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_rendering_is_the_integral_on_a_fine_grid(rng, bands, channels):
    cube, fine = cube_of(rng.random((3, 5, bands))), np.arange(380, 780.01, 0.2)
    lamp = 0.01 + np.exp(-(((fine - 546.1) / 0.4) ** 2)) + np.exp(-(((fine - 435.8) / 0.4) ** 2))
    sensor = np.exp(-(((fine[:, None] - np.linspace(470, 600, channels)) / 30) ** 2))
    spectra = np.apply_along_axis(lambda r: np.interp(fine, cube.wavelength, r), 2, cube.values)
    expected = (spectra * lamp) @ sensor / (lamp @ sensor).max()
    assert_allclose(ls.render(cube, (fine, lamp), (fine, sensor), dtype=float), expected, atol=2e-5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("light", ["D65", "A", "FL11"])
def test_agrees_with_colour_science(colour, light):
    spectra, shape = ls.reflectances("vhrel")[::9], colour.SpectralShape(380, 780, 5)
    cube = spectra.interp(wavelength=shape.wavelengths.clip(390, 730)).assign_coords(
        wavelength=shape.wavelengths
    )
    lamp = colour.SDS_ILLUMINANTS[light]
    xyz = colour.msds_to_XYZ(cube.values, illuminant=lamp, method="Integration", shape=shape) / 100
    assert_allclose(ls.render(cube, light, "xyz"), xyz, atol=1.5e-3)
    ours = ls.render(cube, light, "xyz").values
    for name in ("sRGB", "Display P3", "Adobe RGB (1998)"):
        space = colour.RGB_COLOURSPACES[name]
        expected, found = colour.XYZ_to_RGB(ours, space), ls.render(cube, light, name).values
        assert_allclose(space.cctf_decoding(found[found > 0]), expected[found > 0], atol=6e-4)


def test_normalization_balance_and_no_clipping(rng):
    white = cube_of(np.ones((1, 1, 31)))
    assert ls.render(white, "A", "nikon-d5100").max() == pytest.approx(1)
    assert ls.render(white, "A").max() > 1.2
    for camera in ("srgb", "nikon-d5100", "xyz"):
        assert_allclose(ls.render(white, ["A", "F11"], camera, white_balance=True), 1, atol=1e-5)
    cubes = cube_of(
        rng.random((3, 4, 5, 31)) * [[[[0.1]]], [[[1]]], [[[0]]]],
        dims=("sample", "y", "x", "wavelength"),
    )
    cubes[0, 0, 0, 5] = np.nan
    plain = ls.render(cubes, ["A", "D65"], "nikon-d5100")
    scaled = ls.render(cubes, ["A", "D65"], "nikon-d5100", normalize="max")
    assert_allclose(scaled[:, :2], (plain / plain.max(("y", "x", "channel")))[:, :2], rtol=1e-6)
    assert not scaled[:, 2].any() and np.isnan(scaled).sum() == 6
    assert ls.render(cubes[1], "A", normalize="max").max() == pytest.approx(1)


def test_dimensions_may_come_in_any_order(rng):
    cube = cube_of(rng.random((4, 5, 31), np.float32)).assign_coords(x=np.arange(5) * 2)
    image = ls.render(cube, "A", "xyz")
    turned = ls.render(cube.T[::-1].astype(">f4"), {"lamp": "A"}, "xyz")
    assert turned.dims == ("illuminant", "x", "y", "channel") and turned.dtype == np.float32
    assert_array_equal(turned.sel(illuminant="lamp").transpose(*image.dims), image)
    assert_array_equal(turned.x, cube.x)
    assert_array_equal(ls.render(cube.values, "A", "xyz", wavelengths=cube.wavelength), image)
    assert [ls.render(cube, camera=c).attrs["space"] for c in ("srgb", "xyz", "nikon-d5100")] == [
        "srgb",
        "xyz",
        "camera",
    ]


def test_a_gap_outside_the_cameras_range_does_not_spoil_the_color(rng):
    cube = cube_of(rng.random((2, 2, 61)), np.arange(400, 1001, 10))
    assert_array_equal(ls.render(cube.where(cube.wavelength < 900)), ls.render(cube))


@pytest.mark.parametrize("method", ls.spectral.recovery.METHODS)
@pytest.mark.parametrize(
    "options", [{}, {"camera": "nikon-d5100", "normalize": "max"}, {"white_balance": True}]
)
def test_relight_equals_render_of_recover(textures, method, options):
    images = textures.images[:2]
    cube = ls.recover_reflectance(images, illuminant="F2", method=method)
    found = ls.relight(images, ["A", "F11"], source_illuminant="F2", method=method, **options)
    xr.testing.assert_identical(found, ls.render(cube, ["A", "F11"], **options))


def test_counts_become_reflectance_with_references(rng):
    truth = cube_of(rng.random((6, 5, 31)))
    dark, gain = cube_of(rng.uniform(50, 90, (1, 5, 31))), rng.uniform(2e4, 4e4, (5, 31))
    counts = cube_of(np.rint(truth.values * gain + dark.values).astype(np.uint16))
    white = cube_of(np.repeat(0.9 * gain + dark.values, 3, 0))
    with pytest.raises(TypeError, match=r"raw counts.*to_reflectance"):
        ls.render(counts)
    assert_allclose(ls.to_reflectance(counts, white, dark, white_reflectance=0.9), truth, atol=1e-4)
    assert_allclose(ls.render((100 * truth).assign_attrs(units="%")), ls.render(truth), atol=1e-6)


@pytest.mark.parametrize(
    ("cube", "options", "message"),
    [
        (np.ones((2, 2, 31)), {}, "wavelengths="),
        (np.ones((2, 2, 31)), {"wavelengths": [400, 700]}, "31 bands"),
        (cube_of(np.ones((2, 2, 9)), np.arange(900, 1701, 100)), {}, "miss 100%"),
        (cube_of(np.ones((2, 2, 9)), np.linspace(500, 700, 9)), {}, "500 to 700 nm"),
        (cube_of(np.full((2, 2, 9), 55.0)), {}, "scale="),
        (
            cube_of(np.ones((2, 2, 9))).assign_attrs(units="W m-2 sr-1 nm-1"),
            {},
            "not a reflectance",
        ),
        (cube_of(np.ones((2, 2, 9))), {"camera": "canon"}, "nikon-d5100.*srgb"),
        (cube_of(np.ones((2, 2, 9))), {"normalize": "mean"}, "white, max"),
        (
            cube_of(np.ones((2, 2, 9))),
            {"illuminant": ([600, 610], [1, 1])},
            "illuminant's values cover",
        ),
    ],
)
def test_bad_input_is_explained(cube, options, message):
    with pytest.raises(ValueError, match=message):
        ls.render(cube, **options)


def test_unlabeled_references_line_up_with_the_cube_as_stored(rng):
    truth, white = cube_of(rng.random((6, 5, 7)))[..., ::-1], rng.uniform(1, 2, (5, 7))
    assert_allclose(ls.to_reflectance(truth * white, white), truth[..., ::-1], rtol=1e-6)
    with pytest.raises(ValueError, match="Crop both"):
        ls.to_reflectance(truth[:, :3], white)
    with pytest.raises(ValueError, match="fraction"):
        ls.to_reflectance(truth, white, white_reflectance=99)
    with pytest.raises(ValueError, match="no y and x"):
        ls.render(truth.rename(y="row", x="column"), normalize="max")


def test_a_references_wavelengths_may_differ_by_their_rounding(rng):
    truth, white = cube_of(rng.random((6, 5, 7))), cube_of(np.ones((6, 5, 7)))
    rounded = white.assign_coords(wavelength=white.wavelength + 0.013)
    assert_allclose(ls.to_reflectance(truth, rounded), truth, rtol=1e-6)
    with pytest.raises(ValueError, match="same wavelengths"):
        ls.to_reflectance(truth, white.assign_coords(wavelength=white.wavelength + 0.05))


def test_results_keep_their_inputs_coordinates_and_share_no_labels(rng):
    cube = cube_of(rng.random((2, 3, 31)))
    first = ls.render(cube)
    first[0].to_pandas().columns.name = "mine"
    assert ls.render(cube).indexes["channel"].name == "channel"
    stacked = cube.assign_coords(y=[5, 7], site="a").stack(pixel=("y", "x"))
    found = ls.render(stacked).unstack("pixel").transpose("y", "x", "channel")
    assert found["y"].values.tolist() == [5, 7]
    assert found["site"] == "a"
    assert_allclose(found, first)


@pytest.mark.parametrize("bands", [1, (20, 0, 11)])
def test_chunks_along_the_bands_change_nothing(rng, bands):
    cube = cube_of(rng.random((20, 33, 31), np.float32))
    for stored in (cube, cube.transpose("wavelength", ...).copy()):
        assert ls.render(stored.chunk(wavelength=bands, y=7)).equals(ls.render(cube))

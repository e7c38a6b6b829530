import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import lbpspectral as ls

GRID = np.arange(400.0, 701, 10)


@pytest.fixture
def cube(rng):
    values = rng.uniform(0.05, 0.9, (4, 5, len(GRID)))
    return xr.DataArray(values, {"wavelength": GRID, "x": range(5)}, ("y", "x", "wavelength"))


def test_resampling_integrates_each_gaussian(rng):
    grid = np.sort(rng.uniform(380, 720, 60))
    spectrum, centers, widths = rng.random(60), [650, 420, 533.3], [80, 25, 3]
    fine, expected = np.arange(300, 900, 0.01), {}
    for center, width in zip(centers, widths):
        response = 0.5 ** ((2 * (fine - center) / width) ** 2)
        expected[center] = np.average(np.interp(fine, grid, spectrum), weights=response)
    found = ls.resample(xr.DataArray(spectrum, {"wavelength": grid}), centers, widths)
    assert_allclose(found, [expected[center] for center in sorted(centers)], atol=1e-4)
    assert found["fwhm"].values.tolist() == [25, 3, 80]


def test_without_widths_resampling_interpolates(cube):
    assert_array_equal(ls.resample(cube, GRID), cube)
    found = ls.resample(cube.isel(wavelength=slice(None, None, -1)).chunk(y=3), [405, 698])
    assert found.chunks and found["x"].equals(cube["x"])
    assert_allclose(found, cube.interp(wavelength=[405, 698]))


def test_another_cube_lends_its_centers_and_widths(cube):
    other = ls.resample(cube, [450, 600], 30)
    xr.testing.assert_identical(ls.resample(cube, other["wavelength"]), other)


def test_a_gap_spoils_only_the_bands_that_draw_on_it(cube):
    cube[0, 0, 3] = np.nan
    found = ls.resample(
        cube.assign_coords(good_band=("wavelength", GRID < 690)), [430, 550, 680], 10
    )
    assert found[0, 0].isnull().values.tolist() == [True, False, False]
    assert found["good_band"].values.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(([390, 500],), "400 to 700"), (([500, 600], [1, 2, 3]), "fwhm"), (([500], -1), "fwhm")],
)
def test_bands_that_cannot_be_made_are_refused(cube, arguments, message):
    with pytest.raises(ValueError, match=message):
        ls.resample(cube, *arguments)


@pytest.mark.parametrize("lazy", [False, True])
def test_each_error_equals_its_definition(colour, cube, lazy):
    truth = cube.isel(y=0)
    found = ls.compare(cube.chunk(y=3, wavelength=9) if lazy else cube, truth, "A")
    cosine = (cube * truth).sum("wavelength") / np.sqrt(
        (cube**2).sum("wavelength") * (truth**2).sum("wavelength")
    )
    assert_allclose(found["rmse"], np.sqrt(((cube - truth) ** 2).mean("wavelength")), atol=1e-6)
    assert_allclose(found["gfc"], cosine, atol=1e-6)
    assert_allclose(found["spectral_angle"], np.degrees(np.arccos(cosine.clip(max=1))), atol=1e-4)
    white, *colors = (ls.render(own, "A", "xyz").values for own in (truth[0] ** 0, truth, cube))
    labs = [colour.XYZ_to_Lab(own, colour.XYZ_to_xy(white)) for own in colors]
    assert_allclose(found["delta_e"], colour.delta_E(*labs, method="CIE 1994"), atol=1e-3)


def test_percent_and_bad_bands_do_not_count_as_errors(cube):
    other = (
        (100 * cube).assign_attrs(units="%").assign_coords(good_band=("wavelength", GRID != 500))
    )
    other.loc[..., 500] = 0
    assert ls.compare(other, cube)["rmse"].max() < 1e-9


def test_infrared_spectra_are_compared_without_color(cube):
    infrared = cube.assign_coords(wavelength=GRID + 1000)
    found = ls.compare(0 * infrared, infrared, None)
    assert "delta_e" not in found and found["spectral_angle"].isnull().all()
    with pytest.raises(ValueError, match="different bands"):
        ls.compare(infrared, cube)


def test_a_jpeg_takes_a_quality(textures, tmp_path):
    for quality in (30, 95):
        ls.write_image(textures.images[0], tmp_path / f"{quality}.jpg", quality=quality)
    assert (tmp_path / "30.jpg").stat().st_size < 0.8 * (tmp_path / "95.jpg").stat().st_size
    with pytest.raises(ValueError, match="only for JPEG"):
        ls.write_image(textures.images[0], tmp_path / "a.png", quality=30)


def test_a_users_lamp_gets_its_color_temperature():
    named = ls.illuminant("F11")
    assert ls.illuminant((named.wavelength.values, named.values * 3)).cct == pytest.approx(
        4000, 0.01
    )
    assert np.isnan(ls.illuminant(([800, 900, 1000], [1, 2, 1])).cct)


def test_a_preview_shows_true_color_on_any_scale():
    chart = ls.reflectances("colorchecker")
    expected = ls.render(chart / chart[18].mean(), "E", white_balance=True).clip(0, 1) * 255
    for cube in (chart, (chart * 9000).astype(np.uint16), chart.assign_attrs(units="W/sr").chunk()):
        assert abs(ls.preview(cube) - expected).max() < 8


def test_a_preview_needs_neither_end_of_the_visible_range():
    gray = xr.DataArray(np.ones((2, 24)), {"wavelength": range(430, 661, 10)}, ("x", "wavelength"))
    assert (ls.preview(gray) == 255).all()


def test_a_preview_shows_chosen_bands_or_those_that_there_are():
    ramps = np.linspace(0, 1, 101)[:, None] ** [1, 2, 3, 4, 5]
    ramps[7] = np.nan
    cube = xr.DataArray(ramps, {"wavelength": [900, 1000, 1100, 1200, 1300]}, ("x", "wavelength"))
    shown = ls.preview(cube, (900, 1010, 1300))
    assert abs(shown[50] - [128, 64, 8]).max() <= 2 and not shown[7].any()
    assert shown.dtype == np.uint8 and ls.preview(cube)[50, 0] < ls.preview(cube)[50, 2]
    with pytest.raises(ValueError, match="three wavelengths from 900 to 1300"):
        ls.preview(cube, (650, 550, 450))

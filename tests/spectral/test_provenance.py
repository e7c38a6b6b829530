"""What `render` returns inverts rightly or is refused, whatever its chunks."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import lbpspectral as ls

GRAY = xr.DataArray(np.full(31, 0.5), {"wavelength": np.arange(400.0, 701, 10)})


def filtered_d65():
    light = ls.illuminant("D65")
    return light.copy(data=light.values * np.linspace(0.2, 1, light.size))


@pytest.mark.parametrize("camera", ["srgb", "prophoto", "linear-srgb", "xyz", "xyz-1964"])
@pytest.mark.parametrize("white_balance", [False, True])
@pytest.mark.parametrize("light", ["A", "D65", "filtered", "mislabeled"])
def test_a_flat_gray_comes_back_from_any_rendering(camera, white_balance, light):
    lights = {"filtered": filtered_d65(), "mislabeled": {"A": "D75", "D75": "A"}}
    image = ls.render(GRAY, lights.get(light, light), camera, white_balance=white_balance)
    image = image.sel(illuminant="A") if light == "mislabeled" else image
    assert_allclose(ls.recover_reflectance(image), 0.5, atol=0.005)
    assert ls.recovery_error(image, GRAY) < 0.01 < ls.recovery_error(image, GRAY * 0.9)


def test_the_record_survives_a_file_a_named_light_and_a_set(tmp_path):
    observer = ls.camera("xyz") * xr.DataArray([1.1, 1, 0.8], dims="channel")
    ls.write_cube(ls.render(GRAY, filtered_d65(), observer), tmp_path / "a.nc")
    cube = ls.recover_reflectance(ls.open_cube(tmp_path / "a.nc"))
    assert_allclose(cube, 0.5, atol=0.005)
    assert cube.source_illuminant == "modified D65"
    tungsten = ls.render(GRAY.expand_dims(y=9, x=9), "A")
    assert_allclose(ls.recover_reflectance(tungsten, illuminant="A"), 0.5, atol=0.005)
    textures = ls.datasets.TextureSet([tungsten] * 2, [0, 0]).subset([0])
    assert (textures.illuminant, textures.rendering.white_balance) == ("A", False)


def test_what_cannot_be_inverted_is_refused():
    with pytest.raises(ValueError, match='normalize="max"'):
        ls.recover_reflectance(ls.render(GRAY, normalize="max"))


@pytest.mark.parametrize("chunks", [None, 4, {"y": 1}, {"x": 50, "channel": 1}])
def test_the_guess_at_a_scale_does_not_depend_on_chunks(rng, chunks):
    def relit(values):
        image = xr.DataArray(values, dims=("y", "x", "channel"), attrs={"space": "linear-srgb"})
        return ls.relight(image.chunk(chunks) if chunks else image, "A").values

    image = rng.random((20, 60, 3))
    image[:8, :8] = 30
    assert_array_equal(relit(image), ls.relight(image, "A", space="linear-srgb"))
    speck = np.zeros_like(image)
    speck[0, 0] = 200
    for wrong in (image * 255, speck):
        with pytest.raises(ValueError, match="Divide by 255"):
            relit(wrong)


@pytest.mark.parametrize(("light", "kelvin"), [("A", 2855.54), ("3200K", 3200), ("E", None)])
def test_lights_with_a_formula_reach_infrared_cameras(light, kelvin):
    grid = np.arange(700.0, 1701, 5)
    sensitivities = np.exp(-(((grid[:, None] - [800, 1100, 1550]) / 30) ** 2))
    power = grid**-5 / np.expm1(1.4388e7 / (grid * kelvin)) if kelvin else grid**0
    white = xr.DataArray(np.ones(len(grid)), {"wavelength": grid})
    expected = power @ sensitivities / (power @ sensitivities).max()
    for source in (light, ls.illuminant(light) * 2):
        assert_allclose(ls.render(white, source, (grid, sensitivities)), expected, rtol=1e-3)
    with pytest.raises(ValueError, match="miss"):
        ls.render(white, "D65", (grid, sensitivities))

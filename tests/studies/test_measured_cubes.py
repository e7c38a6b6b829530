"""Measured cubes as a set of textures."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import lbpspectral as ls
from lbpspectral.__main__ import main
from lbpspectral.datasets import TextureSet

LIGHTS = ["A", "D65", "F11"]


@pytest.fixture(scope="module")
def photographs():
    return ls.datasets.sample(5, 4, 24)


@pytest.fixture(scope="module")
def cubes(photographs):
    return ls.recover_reflectance(photographs.images)


def study(textures, **options):
    descriptors = ["oclbp", "lbp-hsv"]
    return ls.studies.illuminant_robustness(
        textures, descriptors, LIGHTS, progress=False, **options
    )


def test_the_study_renders_cubes_as_it_would_their_recovered_spectra(photographs, cubes):
    expected = study(photographs, method="smooth")
    percent = (cubes * 128).assign_attrs(units="%")
    for given in (cubes, list(cubes), cubes.transpose().chunk(), cubes[..., ::-1], percent):
        found = study(TextureSet(given, photographs.labels, photographs.train))
        assert_allclose(found.accuracy, expected.accuracy)
    assert found.attrs["method"] == "measured" and expected.accuracy.min() < 1


def test_the_study_sees_what_no_color_under_d65_shows(rng):
    weights = ls.render(np.eye(31), camera="xyz", wavelengths=np.arange(400, 701, 10)).values.T
    black = np.linalg.svd(weights)[2][3:].T @ np.cos(np.arange(28))
    stripes = np.broadcast_to(np.arange(24) // 3 % 2, (24, 24))
    grain = rng.random((8, 24, 24, 1))
    patterns = np.array([stripes] * 4 + [0 * stripes] * 4)[..., None]
    values = 0.5 + 0.002 * grain + 0.3 * patterns * black / abs(black).max()
    textures = TextureSet(values, [0] * 4 + [1] * 4, wavelengths=np.arange(400, 701, 10))
    result = ls.studies.illuminant_robustness(textures, "lbp-rgb", ["F11"], progress=False)
    assert result.accuracy.item() == 1


def test_what_needs_colors_sees_them_under_d65(photographs, cubes):
    textures = TextureSet(cubes, photographs.labels)
    colors = ls.render(cubes).values.clip(0, 1)
    assert_allclose(ls.describe(textures, "oclbp"), ls.describe(colors, "oclbp"))
    assert_allclose(ls.describe(textures, "spectral-lbp"), ls.describe(cubes, "spectral-lbp"))
    model = ls.train(textures, copies=2, progress=False)
    assert_array_equal(
        model.predict(textures.subset(textures.train)), textures.labels[textures.train]
    )
    assert ls.studies.noise_robustness(textures, "lbp", progress=False).accuracy.size


def test_bad_bands_of_any_cube_are_dropped(cubes):
    spoiled = cubes[1].where(cubes.wavelength != 500)
    spoiled = spoiled.assign_coords(good_band=cubes.wavelength != 500)
    textures = TextureSet([cubes[0], spoiled], ["a", "b"])
    assert 500 not in textures.wavelengths and np.isfinite(textures.images).all()


@pytest.mark.parametrize("suffix", [".nc", ".hdr", ".tif", ".zarr"])
def test_folders_of_cube_files_are_loaded(suffix, photographs, cubes, tmp_path):
    for index, (cube, label) in enumerate(zip(cubes[:8], photographs.labels)):
        (tmp_path / label).mkdir(exist_ok=True)
        ls.write_cube(cube, tmp_path / label / f"{index}{suffix}")
        ls.write_image(ls.preview(cube), tmp_path / label / f"preview {index}.png")
    textures = ls.datasets.load(tmp_path)
    order = np.argsort(photographs.labels[:8], kind="stable")
    assert_array_equal(textures.images, cubes[order])
    assert_array_equal(textures.labels, photographs.labels[order])


def test_folders_of_band_images_are_tiled(cubes, tmp_path):
    counts = np.rint(cubes.values[:2] * 65535).astype(np.uint16)
    for name, cube in zip("ab", counts):
        (tmp_path / name).mkdir()
        for band in range(31):
            ls.write_image(cube[..., band], tmp_path / name / f"band_{band}.png")
    textures = ls.datasets.load(tmp_path, wavelengths=cubes.wavelength, scale=1 / 65535)
    assert textures.images.shape == (40, 4, 4, 31) and textures.classes.tolist() == ["a", "b"]
    assert_allclose(textures.images[21], cubes[1, 4:8, 6:10], atol=1e-4)


def test_notes_beside_images_are_not_taken_for_cubes(photographs, tmp_path):
    for index, image in enumerate(photographs.images[:4]):
        (tmp_path / str(index % 2)).mkdir(exist_ok=True)
        ls.write_image(image, tmp_path / str(index % 2) / f"{index}.tif")
    xr.Dataset({"scores": ("image", [1, 2])}).to_netcdf(tmp_path / "notes.nc")
    assert ls.datasets.load(tmp_path).wavelengths is None


def test_the_command_draws_every_figure_for_cubes(cubes, tmp_path):
    (tmp_path / "data").mkdir()
    for index in range(2):
        wide = xr.concat([xr.concat([cubes[4 * index]] * 2, "x")] * 2, "y")
        ls.write_cube(wide, tmp_path / f"data/{index}.nc")
    main(["--data", str(tmp_path / "data"), "--out", str(tmp_path), "--illuminants", "A", "D65"])
    assert len(list(tmp_path.glob("*.png"))) == 6
    assert "color-invariant" in ls.open_result(tmp_path / "illuminant_study.nc").descriptor


def test_cubes_that_do_not_go_together_are_refused(photographs, cubes):
    with pytest.raises(ValueError, match=r"different grids.*cube 1 has 16 bands"):
        TextureSet([cubes[0], cubes[1, ..., ::2]], ["a", "b"])
    with pytest.raises(ValueError, match="different units"):
        TextureSet([cubes[0], cubes[1].assign_attrs(units="%")], ["a", "b"])
    with pytest.raises(ValueError, match="not a reflectance"):
        study(TextureSet(cubes.assign_attrs(units="W/m2/sr"), photographs.labels))

"""Cubes keep their place on the map, and other programs find it in what we write."""

import tracemalloc

import numpy as np
import pytest
import rasterio
import rioxarray  # noqa: F401
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from rasterio import Affine

import lbpspectral as ls

GRID = np.arange(400.0, 701, 20)
UPRIGHT = Affine(15, 0, 353128.75, 0, -15, 3813729.75)
TURNED = UPRIGHT * Affine.rotation(-25)
FORMATS = ["a.nc", "a.zarr", "a.tif", "a.img", "a.hdr"]
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def gdal_cube(path, transform=UPRIGHT, crs="EPSG:32611", size=(40, 50)):
    values = np.random.default_rng(0).random((len(GRID), *size), np.float32)
    driver = "GTiff" if path.suffix == ".tif" else "ENVI"
    shape = dict(zip(("count", "height", "width"), values.shape))
    with rasterio.open(
        path, "w", driver, **shape, dtype="float32", crs=crs, transform=transform
    ) as file:
        file.write(values)
    return ls.open_cube(path, wavelengths=GRID)


@pytest.fixture
def cube(tmp_path):
    return gdal_cube(tmp_path / "source.tif")


def for_gdal(path):
    return path.with_suffix(".img") if path.suffix == ".hdr" else path


@pytest.mark.parametrize("name", ["source.tif", "source.img"])
def test_a_crop_lies_where_rioxarray_says(name, tmp_path):
    crop = gdal_cube(tmp_path / name)[10:30:2, 5:]
    expected = xr.open_dataarray(tmp_path / name, engine="rasterio")[:, 10:30:2, 5:]
    assert crop.rio.crs.to_epsg() == 32611 and "map_info" not in crop.attrs
    assert_allclose(crop.y, expected.y)
    assert_allclose(crop.x, expected.x)
    assert crop.rio.transform().almost_equals(expected.rio.transform(recalc=True))


def test_the_place_survives_every_step(cube):
    image = ls.render(cube)
    mask = image.sel(channel="G") > 0.7
    model = ls.train([image.values, image.values / 2 + 0.1], ["a", "b"], progress=False)
    same_grid = [
        image,
        ls.relight(image, "A"),
        ls.recover_reflectance(ls.render(cube, ["A", "D65"], "nikon-d5100")),
        ls.resample(cube, [500, 600]),
        ls.compare(cube, cube)["rmse"],
        ls.lbp(cube, border="reflect"),
        ls.prefilter(image, "median"),
        ls.describe(image, "lbp", mask=mask, window=9),
        ls.describe(cube.chunk(y=20), "spectral-lbp", window=9),
        ls.anomaly_map(image, [image]),
        model.segment(image),
        ls.preview(cube),
    ]
    for result in same_grid:
        assert result.rio.crs.to_epsg() == 32611 and result.rio.transform().almost_equals(UPRIGHT)
    assert ls.lbp(cube, radius=2).rio.transform() == UPRIGHT * Affine.translation(2, 2)
    coarse = ls.lbp_histogram(image.sel(channel="G"), window=9, step=4)
    assert coarse.rio.transform() == UPRIGHT * Affine.translation(-1.5, -1.5) * Affine.scale(4)


@pytest.mark.parametrize("transform", [UPRIGHT, TURNED], ids=["upright", "turned"])
@pytest.mark.parametrize("name", ["a.nc", "a.tif", "a.img", "a.hdr"])
def test_gdal_sees_the_bands_and_the_place_of_a_crop(name, transform, tmp_path):
    crop = gdal_cube(tmp_path / "source.tif", transform)[10:, 5:]
    ls.write_cube(crop, tmp_path / name)
    with rasterio.open(for_gdal(tmp_path / name)) as file:
        assert file.crs.to_epsg() == 32611
        assert file.transform.almost_equals(transform * Affine.translation(5, 10), 1e-5)
        assert_array_equal(file.read(), crop.transpose("wavelength", ...))
        key = "NETCDF_DIM_wavelength" if name == "a.nc" else "wavelength"
        assert [float(file.tags(band)[key]) for band in file.indexes] == GRID.tolist()


@pytest.mark.parametrize("name", ["a.nc", "a.tif", "a.img"])
def test_gdal_finds_a_cube_that_rioxarray_placed_in_degrees(name, tmp_path):
    coords = {"y": 50.0 + np.arange(5) / 100, "x": 8.0 + np.arange(6) / 100, "wavelength": GRID}
    cube = xr.DataArray(np.arange(5 * 6 * 16.0).reshape(5, 6, 16), coords).rio.write_crs(4326)
    ls.write_cube(cube.rio.write_transform()[1:], tmp_path / name)
    with rasterio.open(tmp_path / name) as file:
        assert_array_equal(next(file.sample([(8.03, 50.02)])), cube[2, 3])


@pytest.mark.parametrize("chunks", [None, {"y": 200, "x": 100, "wavelength": 5}])
@pytest.mark.parametrize("name", FORMATS)
def test_a_cube_reads_back_whole_and_can_replace_its_source(name, chunks, tmp_path):
    cube = gdal_cube(tmp_path / "source.tif", size=(300, 270)).load().rename("näme")
    cube[3, 4] = cube[..., 2] = np.nan
    cube = cube.assign_attrs(note="a = {b,\n; c}", units="1").assign_coords(
        fwhm=("wavelength", GRID / 40, {"units": "nm"}),
        good_band=("wavelength", GRID != 440),
        time=np.datetime64("2020-05-06T07:08:09", "ns"),
    )
    path = tmp_path / name
    ls.write_cube(cube.chunk(chunks) if chunks else cube, path)
    found = ls.open_cube(path, chunks)
    xr.testing.assert_equal(found, cube)
    assert (found.name, found.attrs, found.rio.crs) == (cube.name, cube.attrs, cube.rio.crs)
    ls.write_cube(found[100:], path)
    xr.testing.assert_equal(ls.open_cube(path), cube[100:])
    xr.testing.assert_equal(found, cube)
    assert not [own for own in tmp_path.iterdir() if own.name.startswith(".")]


@pytest.mark.parametrize("name", FORMATS)
def test_images_maps_and_single_rows_read_back(name, cube, tmp_path):
    gray = ls.render(cube).sel(channel="G")
    unplaced = xr.DataArray(
        np.zeros((3, 4, 4), np.uint8), {"x": [1, 2, 4, 8]}, ("y", "x", "channel")
    )
    for array in (
        ls.render(cube),
        ls.lbp(gray),
        ls.lbp_histogram(gray, window=5),
        cube[:1],
        unplaced,
    ):
        ls.write_cube(array, tmp_path / name)
        found = ls.open_cube(tmp_path / name)
        xr.testing.assert_equal(found, array)
        assert (found.dtype, found.attrs) == (array.dtype, array.attrs)


@pytest.mark.parametrize("name", FORMATS)
def test_a_failed_write_leaves_the_old_file(name, cube, tmp_path):
    def fail(block):
        raise KeyError("the source broke")

    ls.write_cube(cube, tmp_path / name)
    before = set(tmp_path.iterdir())
    with pytest.raises(KeyError):
        broken = cube.chunk(y=20).data.map_blocks(fail, dtype=cube.dtype, meta=cube.values[:0])
        ls.write_cube(cube.copy(data=broken), tmp_path / name)
    assert set(tmp_path.iterdir()) == before
    xr.testing.assert_equal(ls.open_cube(tmp_path / name), cube)


def test_files_of_other_cubes_and_other_folders_are_left_alone(cube, tmp_path):
    other = gdal_cube(tmp_path / "a.dat", size=(7, 8)).load()
    ls.write_cube(cube, tmp_path / "a.img")
    xr.testing.assert_equal(ls.open_cube(tmp_path / "a.img"), cube)
    xr.testing.assert_equal(ls.open_cube(tmp_path / "a.dat", wavelengths=GRID), other)
    (tmp_path / "notes.zarr").mkdir()
    with pytest.raises(FileExistsError, match="not a Zarr store"):
        ls.write_cube(cube, tmp_path / "notes.zarr")


@pytest.mark.parametrize(("suffix", "method"), [(".nc", "to_netcdf"), (".zarr", "to_zarr")])
@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_cf_grid_mapping_of_another_program_is_found(suffix, method, cube, tmp_path):
    mapping = {key: own for key, own in cube.spatial_ref.attrs.items() if "PROJCS" not in str(own)}
    foreign = cube.drop_vars("spatial_ref").assign_attrs(grid_mapping="crs").to_dataset(name="rho")
    getattr(foreign.assign(crs=((), 0, mapping)), method)(tmp_path / f"a{suffix}")
    found = ls.open_cube(tmp_path / f"a{suffix}")
    assert_array_equal(found, cube)
    assert found.rio.crs.to_epsg(50) == 32611 and found.rio.transform() == UPRIGHT


@pytest.mark.parametrize("name", ["a.tif", "a.img"])
def test_what_a_raster_cannot_hold_is_refused(name, cube, tmp_path):
    for array, message in [
        (cube.expand_dims("time"), "y, x and one more"),
        (cube[[0, 1, 5]], "evenly spaced"),
        (cube.assign_coords(height=cube[..., 0].variable), "no room for the coordinate 'height'"),
    ]:
        with pytest.raises(ValueError, match=message):
            ls.write_cube(array, tmp_path / name)


def test_the_level_of_compression_reaches_a_geotiff(cube, tmp_path):
    sizes = []
    for level in (0, 1, 9):
        ls.write_cube(cube.round(1), tmp_path / "a.tif", compression=level)
        sizes.append((tmp_path / "a.tif").stat().st_size)
    assert sizes[0] > sizes[1] > sizes[2]


def test_bands_that_are_stored_first_are_read_without_an_index_of_every_value(tmp_path):
    cube = gdal_cube(tmp_path / "a.img", size=(300, 300))
    tracemalloc.start()
    cube.load()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * cube.nbytes


def test_gdal_opens_renderings_maps_and_single_rows_in_netcdf(cube, tmp_path):
    image = ls.render(cube)
    for array in (image, ls.describe(image, "lbp", window=9), cube[:1]):
        ls.write_cube(array, tmp_path / "a.nc")
        with rasterio.open(tmp_path / "a.nc") as file:
            assert file.transform.almost_equals(UPRIGHT) and file.crs.to_epsg() == 32611
            assert_array_equal(np.moveaxis(file.read(), 0, -1), array)


def test_a_tiff_does_not_take_the_header_of_another_file(cube, tmp_path):
    ls.write_cube(cube[..., :3], tmp_path / "a.img")
    ls.write_cube(ls.render(cube), tmp_path / "a.tif")
    assert ls.open_cube(tmp_path / "a.tif").dims == ("y", "x", "channel")
    ls.write_image(ls.preview(cube), tmp_path / "a.tif")
    with pytest.raises(ValueError, match="states no wavelengths"):
        ls.open_cube(tmp_path / "a.tif")

import gzip

import h5py
import numpy as np
import pytest
import rasterio
import scipy.io
import spectral
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import lbpspectral as ls

GRID = np.arange(400.0, 701.0, 25.0)


@pytest.fixture
def counts(rng):
    return rng.integers(1, 10000, (4, 5, 13), np.uint16)


def envi(folder, counts, interleave="bsq", order=0, **metadata):
    metadata = {"wavelength": list(GRID)} | {k.replace("_", " "): v for k, v in metadata.items()}
    spectral.envi.save_image(
        folder / "a.hdr", counts, interleave=interleave, byteorder=order, metadata=metadata
    )
    return folder / "a.hdr"


@pytest.mark.parametrize("interleave", ["bil", "bip", "bsq"])
@pytest.mark.parametrize("order", [0, 1])
def test_envi_in_any_layout_by_either_path(tmp_path, counts, interleave, order):
    header = envi(tmp_path, counts, interleave, order)
    for path in (header, header.with_suffix(".img")):
        assert_array_equal(ls.open_cube(path).values, counts, strict=True)
    assert_array_equal(ls.open_cube(header, chunks=2), counts)
    with pytest.raises(TypeError, match=r"raw counts.*scale="):
        ls.render(ls.open_cube(header))


def test_envi_scale_fill_and_bad_bands_apply_once(tmp_path, counts):
    counts[0, 0] = 0
    extra = {
        "wavelength": list(GRID[::-1] / 1000),
        "wavelength_units": "Micrometers",
        "bbl": [0] + [1] * 12,
    }
    header = envi(tmp_path, counts, reflectance_scale_factor=10000, data_ignore_value=0, **extra)
    text = header.read_text().replace("samples", "description = {Größe}\n  Samples")
    header.write_bytes(text.replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    expected = np.where((counts == 0) | (np.arange(13) == 0), np.nan, counts / 1e4)[..., ::-1]
    assert_allclose(cube := ls.open_cube(header), expected, rtol=1e-6)
    ls.write_cube(cube, tmp_path / "a.nc")
    assert_array_equal(ls.render(ls.open_cube(tmp_path / "a.nc")), ls.render(cube))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lines = 4", "lines = 5", "need 650 bytes, but a.img has 520"),
        ("lines = 4", "lines = 3", "need 390 bytes"),
        ("lines = 4", "lines = 4000000000", "truncated or the header is wrong"),
        ("lines = 4", "", "does not give 'lines'"),
        ("425.0", "400.0", "Duplicate wavelengths"),
        ("425.0 ,", "", "13 bands, but there are 12"),
        ("wavelength", "other", "wavelengths="),
    ],
)
def test_a_wrong_envi_header_is_explained(tmp_path, counts, old, new, message):
    header = envi(tmp_path, counts)
    header.write_text(header.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        ls.open_cube(header)


def test_matlab_files_old_and_new(tmp_path, counts):
    scipy.io.savemat(tmp_path / "a.mat", {"ref": counts, "bands": GRID, "title": "cloth"})
    with h5py.File(tmp_path / "b.mat", "w", userblock_size=512) as file:
        file["ref"], file["wavelengths"] = counts.T, GRID[None]
    with open(tmp_path / "b.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    for name in ("a.mat", "b.mat"):
        assert_allclose(cube := ls.open_cube(tmp_path / name, scale=1e-4), counts / 1e4, rtol=1e-6)
        assert_array_equal(cube.wavelength, GRID)


@pytest.mark.parametrize(
    "layout", ["pages", "compressed", "one by one", "samples", "rows as pages"]
)
def test_tiff_stacks(tmp_path, counts, layout):
    path, pages = tmp_path / "a.tif", np.moveaxis(counts, 2, 0)
    if layout == "one by one":
        for page in pages:
            tifffile.imwrite(path, page, append=True)
    elif layout == "samples":
        tifffile.imwrite(
            path, counts, planarconfig="contig", photometric="minisblack", compression="zlib"
        )
    else:
        options = {
            "photometric": "minisblack",
            "compression": "zlib" if layout == "compressed" else None,
        }
        tifffile.imwrite(path, counts if layout == "rows as pages" else pages, **options)
    assert_array_equal(ls.open_cube(path, wavelengths=GRID), counts)
    with pytest.raises(ValueError, match="wavelengths="):
        ls.open_cube(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=r"a\.tif"):
        ls.open_cube(path, wavelengths=GRID).load()


def test_band_folders_are_in_natural_order_and_may_hold_strays(tmp_path, counts):
    for band in range(13):
        Image.fromarray(counts[..., band]).save(tmp_path / f"scene_{band + 1}.png")
    Image.new("RGB", (5, 4)).save(tmp_path / "scene_RGB.bmp")
    (tmp_path / "._scene_1.png").write_text("left by macOS")
    assert_array_equal(ls.open_cube(tmp_path, wavelengths=GRID), counts)
    (tmp_path / "scene_7.png").unlink()
    with pytest.raises(ValueError, match="12 bands, but there are 13"):
        ls.open_cube(tmp_path, wavelengths=GRID)


@pytest.mark.parametrize(
    ("name", "dtype", "shape", "order", "first"),
    [
        ("ang20160910t185702_2rdn_img", "<f4", (425, 25, 30), (1, 2, 0), 376.44),
        ("corn-kernel-hyperspectral.raw", "<u2", (31, 580, 43), (0, 2, 1), 366.551),
        ("cubus_gamsberg_subset", "<f4", (189, 25, 10), (1, 2, 0), 426.820007),
    ],
)
def test_real_envi_cubes(data, name, dtype, shape, order, first):
    path = data / "cubes/envi" / name
    assert_array_equal(
        cube := ls.open_cube(path), np.fromfile(path, dtype).reshape(shape).transpose(order)
    )
    assert cube.wavelength[0] == first
    with pytest.raises((TypeError, ValueError), match=r"scale=|miss"):
        ls.render(cube)


def test_other_real_cubes(data):
    with pytest.raises(FileNotFoundError, match="no data file"):
        ls.open_cube(data / "cubes/envi/enmap_berlin.hdr")
    grid, toys = np.arange(400, 701, 10), data / "cubes/stuffed_toys_ms"
    cloth = data / "cubes/cloth_ms_256.mat"
    assert_array_equal(ls.open_cube(cloth, wavelengths=grid), scipy.io.loadmat(cloth)["NRD"])
    assert_array_equal(
        ls.open_cube(toys, wavelengths=grid),
        np.dstack([Image.open(p) for p in sorted(toys.glob("*.png"))]),
    )


def test_what_other_writers_put_in_their_files(tmp_path, counts):
    tifffile.imwrite(
        tmp_path / "a.ome.tif",
        np.moveaxis(counts, 2, 0),
        photometric="minisblack",
        compression="zlib",
    )
    assert_array_equal(ls.open_cube(tmp_path / "a.ome.tif", wavelengths=GRID), counts)
    items = "".join(
        f'<Item name="SCALE" sample="{i}">0.5</Item><Item name="wavelength" sample="{i}">{w}</Item>'
        for i, w in enumerate(GRID)
    )
    tag = (42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")
    tifffile.imwrite(
        tmp_path / "b.tif", counts, planarconfig="contig", photometric="minisblack", extratags=[tag]
    )
    assert_array_equal(ls.open_cube(tmp_path / "b.tif"), counts / 2)
    scipy.io.savemat(tmp_path / "a.mat", {"hsi": {"data": counts, "wavelength": GRID, "note": "x"}})
    assert_array_equal(ls.open_cube(tmp_path / "a.mat"), counts)
    header = envi(tmp_path, counts, data_gain_values=[1e-4] * 13, reflectance_scale_factor=1)
    assert_allclose(cube := ls.open_cube(header), counts / 1e4, rtol=1e-6)
    with pytest.raises(ValueError, match="another format"):
        ls.write_cube(cube, header.with_suffix(".mat"))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["cube"] = counts.astype(np.float16)
    with pytest.raises(ValueError, match="float16"):
        ls.open_cube(tmp_path / "a.h5")


@pytest.mark.parametrize(
    "name", [lambda w: f"b_{w / 1000:g}um", lambda w: f"MB{w:g}nm_{'UV' if w < 410 else 'VIS'}"]
)
def test_band_files_named_by_wavelength(tmp_path, counts, name):
    for band, wavelength in enumerate(GRID):
        Image.fromarray(counts[..., band]).save(tmp_path / f"{name(wavelength)}.png")
    assert_array_equal(ls.open_cube(tmp_path, wavelengths=GRID), counts)


def test_gzip_envi_and_band_widths_in_their_unit(tmp_path, counts):
    header = envi(tmp_path, counts, wavelength=list(GRID / 1000), fwhm=[0.01] * 13)
    header.write_text(header.read_text() + "file compression = 1\n")
    data = header.with_suffix(".img")
    data.write_bytes(gzip.compress(data.read_bytes()))
    assert_array_equal(cube := ls.open_cube(header), counts)
    assert_array_equal(cube.fwhm, 10)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_geotiff_keeps_its_mask_offsets_and_units(tmp_path, counts):
    shape = {"height": 4, "width": 5, "count": 13, "dtype": "uint16"}
    with rasterio.open(tmp_path / "a.tif", "w", **shape) as file:
        file.write(np.moveaxis(counts, 2, 0))
        file.write_mask(np.eye(4, 5) == 0)
        file.offsets, file.units = np.arange(13), ["%"] * 13
    cube = ls.open_cube(tmp_path / "a.tif", wavelengths=GRID)
    expected = np.where(np.eye(4, 5)[..., None], np.nan, counts + np.arange(13))
    assert_array_equal(cube[1::2, ::-2, 3:], expected[1::2, ::-2, 3:])
    assert_array_equal(cube, expected)
    assert cube.units == "%"


def geotiff(path, bands, mask=None, nodata=None, **properties):
    count, height, width = bands.shape
    transform = rasterio.Affine.translation(5, 5)
    with rasterio.open(
        path, "w", "GTiff", width, height, count, None, transform, bands.dtype, nodata
    ) as file:
        for name, value in properties.items():
            setattr(file, name, value)
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)
    return path


def test_alpha_masks_any_number_of_bands(tmp_path, counts):
    kinds = rasterio.enums.ColorInterp
    alpha = np.where(np.eye(4, 5), 0, 65535).astype(np.uint16)
    path = geotiff(
        tmp_path / "a.tif",
        np.moveaxis(np.dstack([counts, alpha]), 2, 0),
        colorinterp=[kinds.gray, *[kinds.undefined] * 12, kinds.alpha],
        descriptions=[*(f"{w} nm" for w in GRID), "alpha"],
    )
    expected = np.where(np.eye(4, 5)[..., None], np.nan, counts)
    assert_array_equal(ls.open_cube(path), expected)
    assert_array_equal(ls.open_cube(path, wavelengths=GRID)[1:, ::2], expected[1:, ::2])


def test_nodata_counts_beside_a_mask_and_in_pages(tmp_path, counts):
    counts[0, 1] = 0
    bands = np.moveaxis(counts, 2, 0)
    expected = np.where(counts == 0, np.nan, counts)
    tag = (42113, "s", 0, "0")
    tifffile.imwrite(tmp_path / "pages.tif", bands, photometric="minisblack", extratags=[tag])
    assert_array_equal(ls.open_cube(tmp_path / "pages.tif", wavelengths=GRID), expected)
    path = geotiff(tmp_path / "a.tif", bands, mask=np.eye(4, 5) == 0, nodata=0)
    expected[np.eye(4, 5) == 1] = np.nan
    assert_array_equal(ls.open_cube(path, wavelengths=GRID), expected)


def test_bands_in_different_units_are_refused(tmp_path, counts):
    path = geotiff(tmp_path / "a.tif", np.moveaxis(counts, 2, 0), units=["%"] + ["1"] * 12)
    with pytest.raises(ValueError, match="different units"):
        ls.open_cube(path, wavelengths=GRID)


@pytest.mark.parametrize(
    "options",
    [
        {"photometric": "rgb", "planarconfig": "separate"},
        {"photometric": "minisblack", "planarconfig": "contig"},
    ],
)
def test_a_single_page_keeps_its_stored_axes(tmp_path, counts, options):
    tifffile.imwrite(path := tmp_path / "a.tif", counts, **options)
    for dims in (None, ("y", "x", "wavelength")):
        assert_array_equal(ls.open_cube(path, wavelengths=GRID, dims=dims), counts)


def test_wavelengths_in_imagej_labels_and_in_band_files(tmp_path, counts):
    bands = np.moveaxis(counts, 2, 0)
    metadata = {"axes": "ZCYX", "Labels": [f"{w} nm" for w in GRID] * 2}
    tifffile.imwrite(tmp_path / "a.tif", np.stack([bands] * 2), imagej=True, metadata=metadata)
    assert_array_equal(ls.open_cube(tmp_path / "a.tif").wavelength, GRID)
    for band, wavelength in enumerate(GRID):
        properties = {"descriptions": [f"{wavelength} nm"], "scales": [band + 1]}
        geotiff(tmp_path / f"B{band}.tif", bands[band : band + 1], **properties)
    assert_array_equal(cube := ls.open_cube(tmp_path), counts * np.arange(1, 14))
    assert_array_equal(cube.wavelength, GRID)


def test_matlab_wavelengths_are_those_beside_the_cube(tmp_path, counts):
    scan = {"cube": counts, "wavelength": GRID, "bands": np.arange(1, 14)}
    scipy.io.savemat(path := tmp_path / "a.mat", {"study": {"scan": scan}, "wl": GRID + 1})
    assert_array_equal(cube := ls.open_cube(path), counts)
    assert_array_equal(cube.wavelength, GRID)
    scipy.io.savemat(path, scan | {"wl": GRID + 1})
    with pytest.raises(ValueError, match="any of wavelength, wl"):
        ls.open_cube(path)


def test_spoiled_band_widths_do_not_cost_the_cube(tmp_path, counts):
    assert_array_equal(ls.open_cube(envi(tmp_path, counts, fwhm=["n/a"] * 13)), counts)

"""Write image files."""

from pathlib import Path

import numpy as np

from ..arrays.checks import native, one_of, white_level, whole_number
from ..arrays.layout import find_planes
from ..arrays.scale import COLORS
from ..arrays.types import Data
from ..spectral.spaces import SRGB, color_space
from .files import PathLike, replacing
from .images import NETPBM_SUFFIXES, SUFFIXES
from .tiff import TIFF_SUFFIXES


def write_image(
    image: Data, path: PathLike, *, bits: int | None = None, quality: int | None = None
) -> None:
    """Write one gray or color image, atomically, in the format that the suffix names.

    Files hold sRGB, so an image whose `space` attribute says otherwise is converted (camera RGB
    is only encoded). Values are clipped to the file's range, and NaN becomes black.

    Parameters
    ----------
    image
        (y, x) or (y, x, 3): uint8, uint16, or floats with white at 1.
    path
        Ends in .png, .tif, .jpg, .bmp, .webp, .pgm, .ppm or .ras.
    bits
        8 or 16. By default 16 for PNG, TIFF, PGM and PPM, unless the image is uint8.
    quality
        Of a JPEG file, from 1 to 100; by default 95. The other formats lose nothing.
    """
    suffix = Path(path).suffix.lower()
    one_of(
        "image suffix", suffix, [*(s for s in SUFFIXES if s != ".gif"), *NETPBM_SUFFIXES, ".ras"]
    )
    planes, space = np.asarray(find_planes(image, None).pixels), color_space(None, image)
    if planes.ndim != 3:
        raise ValueError(
            f"image has shape {planes.shape[:-3] + planes.shape[-2:]}, but a file holds one image."
        )
    if quality is not None and suffix not in (".jpg", ".jpeg"):
        raise ValueError(f"quality is only for JPEG files, not {suffix}.")
    quality = whole_number("quality", 95 if quality is None else quality, 1, 100)
    deep = suffix in (".png", *NETPBM_SUFFIXES, *TIFF_SUFFIXES)
    bits = bits or (16 if deep and planes.dtype != np.uint8 else 8)
    if bits not in ((8, 16) if deep else (8,)):
        raise ValueError(f"A {suffix} file cannot hold {bits} bits.")
    pixels, dtype = np.moveaxis(native(planes), 0, -1), np.dtype(f"u{bits // 8}")
    COLORS.checked("image", pixels, (0, 1, 2))
    if space != SRGB:
        pixels = space.to_srgb(pixels)
    if pixels.dtype != dtype:
        shares = np.nan_to_num(pixels / np.float32(white_level(pixels.dtype)))
        pixels = np.rint(shares.clip(0, 1) * white_level(dtype)).astype(dtype)
    with replacing(path) as temporary:
        _encode(
            np.ascontiguousarray(pixels[..., 0] if len(planes) == 1 else pixels), temporary, quality
        )


def _encode(pixels: np.ndarray, file: Path, quality: int) -> None:
    import imagecodecs
    import tifffile
    from PIL import Image

    suffix, (height, width) = file.suffix.lower(), pixels.shape[:2]
    if suffix == ".png" and pixels.dtype == np.uint16:  # Pillow writes no 16-bit color.
        file.write_bytes(imagecodecs.png_encode(pixels))
    elif suffix in TIFF_SUFFIXES:
        kind = "minisblack" if pixels.ndim == 2 else "rgb"
        tifffile.imwrite(file, pixels, photometric=kind, compression="zlib")
    elif suffix in NETPBM_SUFFIXES:  # Nor does it here.
        header = f"P{3 + pixels.ndim} {width} {height} {np.iinfo(pixels.dtype).max}\n"
        file.write_bytes(header.encode() + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes())
    elif suffix == ".ras":  # Sun raster: BGR rows of an even number of bytes.
        rows = (pixels if pixels.ndim == 2 else pixels[..., ::-1]).reshape(height, -1)
        rows = np.pad(rows, ((0, 0), (0, rows.shape[1] % 2)))
        fields = [0x59A66A95, width, height, 8 if pixels.ndim == 2 else 24, rows.size, 1, 0, 0]
        file.write_bytes(np.array(fields, ">u4").tobytes() + rows.tobytes())
    else:
        Image.fromarray(pixels).save(file, quality=quality, lossless=True)

"""Sets from folders of image files."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import pair, white_level
from ..arrays.stacks import ranks
from ..arrays.threads import spread
from ..io.cubes import open_cube
from ..io.files import PathLike, existing, visible
from ..io.images import image_files
from ..spectral.illuminants import IlluminantLike
from ..spectral.spaces import SRGB, SpaceLike
from .cube_sets import cube_files
from .outex import outex
from .reading import read_all
from .texture_set import TextureSet

_TILE = 96
_GRID = (4, 5)


def load(
    root: PathLike, *, wavelengths: ArrayLike | None = None, scale: float | None = None
) -> TextureSet:
    """An Outex suite, class folders or photographs to tile: whichever `root` holds.

    Cube files may take the place of images; `wavelengths` and `scale` are then as in `open_cube`.
    With `wavelengths`, each folder of band images is a cube. Cubes that lie directly in `root`
    are one class each, and are cut into 4×5 tiles of up to 96 pixels.
    """
    folder = _folder(root)
    if any(folder.glob("*/train.txt")):
        return outex(folder)
    images = image_files(folder, deep=True)
    cubes = cube_files(folder, images, has_wavelengths=wavelengths is not None)
    files = cubes or images
    loose = [file for file in files if file.parent == folder]
    is_nested = len(files) > 2 * len(loose)
    if not cubes:
        return from_folders(folder) if is_nested else from_photographs(folder)
    read = partial(open_cube, wavelengths=wavelengths, scale=scale)
    if is_nested:
        files, labels, split = _in_classes(
            folder,
            lambda child: [own for own in cubes if own.is_relative_to(child) and own != child],
        )
        return TextureSet(list(map(read, files)), labels, split, name=folder.name)
    tiles = [tile for file in loose for tile in _cube_tiles(file, read(file))]
    return TextureSet(tiles, np.repeat(_class_names(loose), math.prod(_GRID)), name=folder.name)


def from_folders(
    root: PathLike, *, space: SpaceLike | None = None, illuminant: IlluminantLike = "D65"
) -> TextureSet:
    """One class for each subfolder, in natural order. Files that are not images are passed over.

    Every other image of a class is for training, unless `root` has `train` and `test` (or `val`)
    folders that hold the class folders. `space` and `illuminant` are as in `TextureSet`.
    """
    folder = _folder(root)
    files, labels, split = _in_classes(folder, partial(image_files, deep=True))
    return TextureSet(read_all(files, space), labels, split, space, illuminant, name=folder.name)


def _in_classes(
    folder: Path, list_files: Callable[[Path], list[Path]]
) -> tuple[list[Path], list[str], list[bool] | None]:
    """The files, their classes, and the split if the folders give one."""
    sides = _sides(folder)
    rows = [
        (file, child.name, side is sides[0])
        for side in sides
        for child in visible(side.iterdir())
        if child.is_dir()
        for file in list_files(child)
    ]
    if not rows:
        raise ValueError(
            f"{folder} has no class folders with images. "
            "For one photograph a class, use from_photographs."
        )
    files, labels, train = map(list, zip(*rows))
    return files, labels, train if len(sides) == 2 else None


def training_files(root: PathLike) -> tuple[Path, list[Path], list[str]]:
    """The folder, the images in its class folders, and their classes."""
    folder = _folder(root)
    files = {
        child: image_files(child, deep=True)
        for child in visible(_sides(folder)[0].iterdir())
        if child.is_dir()
    }
    if not files:
        raise ValueError(f"{root} has no class folders. Put each class's images in one of its own.")
    if empty := [str(child) for child, own in files.items() if not own]:
        raise ValueError(f"The class folder {empty[0]} is empty: it has no images.")
    labels = [child.name for child, own in files.items() for _ in own]
    return folder, [file for own in files.values() for file in own], labels


def _sides(folder: Path) -> list[Path]:
    """The folders for training and for testing, or else the folder itself."""
    children = {child.name.lower(): child for child in visible(folder.iterdir()) if child.is_dir()}
    held_out = [children[key] for key in ("test", "val", "valid", "validation") if key in children]
    return [children["train"], held_out[0]] if "train" in children and held_out else [folder]


def from_photographs(
    root: PathLike,
    tile: int | tuple[int, int] = _TILE,
    grid: int | tuple[int, int] = _GRID,
    *,
    space: SpaceLike | None = None,
    illuminant: IlluminantLike = "D65",
) -> TextureSet:
    """One class for each photograph, whose center is cut into a `grid` of tiles.

    Even tiles, counted row by row, are for training. `space` and `illuminant` are as in
    `TextureSet`.
    """
    files, size, cells = _photographs(root), pair("tile", tile), pair("grid", grid)
    cut = spread(lambda file: _tiles(file, read_all([file], space)[0], size, cells), files)
    labels = np.repeat(_class_names(files), cells[0] * cells[1])
    images = [image for tiles in cut for image in tiles]
    return TextureSet(images, labels, None, space, illuminant, name=files[0].parent.name)


def brodatz32(root: PathLike) -> TextureSet:
    """The Brodatz32 protocol, for a folder with one photograph a class.

    The central 256×256 is histogram-equalized and cut into 16 tiles. Each comes four times: as
    it is, turned by 90°, enlarged from its central 45×45, and both. `groups` ties those together.
    """
    from scipy.ndimage import zoom

    files, images = _photographs(root), []
    for file, photograph in zip(files, read_all(files, None)):
        gray = _tiles(file, photograph, (256, 256), (1, 1))[0]
        if gray.ndim == 3:
            gray = np.rint(gray @ SRGB.matrix[1] * (255 / white_level(gray.dtype)))
        _, position, counts = np.unique(gray, return_inverse=True, return_counts=True)
        equalized = np.rint(255 * np.cumsum(counts) / gray.size).astype(np.uint8)[position]
        for tile in _tiles(file, equalized, (64, 64), (4, 4)):
            enlarged = zoom(tile[9:54, 9:54], 64 / 45, order=1, mode="nearest", grid_mode=True)
            images += [tile, np.rot90(tile), enlarged, np.rot90(enlarged)]
    groups, labels = np.arange(len(images)) // 4, np.repeat(_class_names(files), 64)
    return TextureSet(images, labels, groups % 2 == 0, groups=groups, name="brodatz32")


def uiuc(root: PathLike) -> TextureSet:
    """Class folders under the UIUC protocol: ten images of each class are for training."""
    textures = from_folders(root)
    return replace(textures, train=ranks(textures.labels) < 10)


def _folder(root: PathLike) -> Path:
    if not (folder := existing(root)).is_dir():
        raise NotADirectoryError(f"{root} is a file, but a folder is needed.")
    return folder.resolve()


def _photographs(root: PathLike) -> list[Path]:
    if not (files := image_files(_folder(root))):
        raise ValueError(f"{root} has no images. For one folder a class, use from_folders.")
    return files


def _class_names(files: list[Path]) -> list[str]:
    stems = [file.stem for file in files]
    return stems if len(set(stems)) == len(stems) else [file.name for file in files]


def _tiles(
    file: Path, image: np.ndarray, size: tuple[int, int], grid: tuple[int, int]
) -> list[np.ndarray]:
    return [image[window].copy() for window in _windows(file, image.shape, size, grid)]


def _cube_tiles(file: Path, cube: xr.DataArray) -> list[xr.DataArray]:
    shape = cube.sizes["y"], cube.sizes["x"]
    side = max(min(_TILE, shape[0] // _GRID[0], shape[1] // _GRID[1]), 1)
    windows = _windows(file, shape, (side, side), _GRID)
    return [cube.isel(y=rows, x=columns) for rows, columns in windows]


def _windows(
    file: Path, shape: tuple[int, ...], size: tuple[int, int], grid: tuple[int, int]
) -> list[tuple[slice, slice]]:
    """The tiles of the image's center, row by row."""
    starts = [(own - side * count) // 2 for own, side, count in zip(shape, size, grid)]
    if min(starts) < 0:
        raise ValueError(
            f"{file} is {shape[0]}×{shape[1]} pixels, too small for a "
            f"{grid[0]}×{grid[1]} grid of {size[0]}×{size[1]} tiles. Use a smaller tile or grid."
        )
    rows, columns = (
        [slice(start + cell * side, start + (cell + 1) * side) for cell in range(count)]
        for start, side, count in zip(starts, size, grid)
    )
    return [(down, across) for down in rows for across in columns]

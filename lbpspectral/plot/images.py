"""Figures of textures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..arrays.checks import white_level
from ..datasets.texture_set import TextureSet
from ..spectral.cameras import CameraLike
from ..spectral.illuminants import Illuminants, illuminant_set, study_illuminants
from ..spectral.recovery import Method
from ..spectral.reflectances import reflectances
from ..spectral.rendering import render
from ..spectral.spaces import CAMERA, SRGB, Space, color_space
from ..spectral.view import scale_to_peak
from ..studies.noisy_features import Levels
from ..studies.relighting import Relighter, three_channels
from ..texture.noise import Noise, add_noise
from .panels import panels, text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def class_sheet(textures: TextureSet) -> "Figure":
    """The first image of each class (Fig. 3 of the color paper)."""
    firsts = textures.subset([np.argmax(textures.labels == own) for own in textures.classes])
    firsts = firsts.as_images()
    title = f"{textures.name}: {len(firsts)} classes"
    return _sheet(
        list(firsts.images),
        textures.classes,
        color_space(firsts.space),
        title,
        12 if len(firsts) > 32 else 8,
    )


def relit_texture(
    textures: TextureSet,
    index: int = 0,
    illuminants: Illuminants | None = None,
    camera: CameraLike = "nikon-d5100",
    method: Method = "bianco2010",
) -> "Figure":
    """One image under every light, as the study renders it (Fig. 4 of the color paper).

    A camera's raw values are shown as they would be with its white balance set to daylight, so
    that each light leaves its own tint. They are as bright as the original.
    """
    lights = illuminant_set(study_illuminants() if illuminants is None else illuminants)
    one = textures.subset([index])
    relighter = Relighter.of(one, lights, camera, method, None, None)
    images = [own[0].copy() for own in relighter.each_light(np.asarray(one.images), one.lights[0])]
    space = relighter.space
    if space == CAMERA:
        matrix = _daylight_matrix(camera)
        original = one.as_images()
        peak = np.nanmax(color_space(original.space).decode(original.images[0]))
        images = [scale_to_peak(own @ matrix, (0, 1, 2)) * min(peak, 1) for own in images]
        space = color_space("linear-srgb")
    title = f"{one.labels[0]} ({textures.name}): {relighter.view.camera}, balanced for daylight"
    return _sheet(images, list(lights), space, title, 11)


def _daylight_matrix(camera: CameraLike) -> np.ndarray:
    """From raw values to linear sRGB, fitted on a chart under D65."""
    raw, colors = (
        render(reflectances("colorchecker"), "D65", own) for own in (camera, "linear-srgb")
    )
    return np.linalg.lstsq(raw.values, colors.values)[0]


def noisy_texture(
    textures: TextureSet,
    index: int = 0,
    noise: Noise = "gaussian",
    levels: Levels = (0, 0.01, 0.05, 0.2),
) -> "Figure":
    """One image at each level of noise (Fig. 5b of the RLBP paper)."""
    levels = np.ravel(levels).tolist()
    one = textures.subset([index]).as_images()
    images = [add_noise(one.images[0], noise, level) for level in levels]
    title = f"{textures.labels[index]} ({textures.name}): {noise} noise"
    return _sheet(
        images, [f"level {level:g}" for level in levels], color_space(one.space), title, 6
    )


def _sheet(
    images: list[np.ndarray],
    labels: Sequence[str] | np.ndarray,
    space: Space,
    title: str,
    columns: int,
) -> "Figure":
    figure, axes = panels(len(images), columns, (1.15, 1.3), title)
    for panel, image, label in zip(axes, images, labels):
        name = str(label)
        show(panel, image, space, name if len(name) < 20 else f"{name[:8]}…{name[-9:]}")
    return figure


def show(panel: "Axes", image: np.ndarray, space: Space, title: str) -> None:
    colors = three_channels(image, 2) / np.float32(white_level(image.dtype))
    colors = colors if space == SRGB else space.to_srgb(colors)
    panel.imshow(np.nan_to_num(colors).clip(0, 1))
    panel.set_title(text(title), fontsize=7)
    panel.set_axis_off()

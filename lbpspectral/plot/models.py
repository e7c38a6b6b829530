"""Figures of a model's answers."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import whole_number
from ..arrays.layout import channels_last
from ..arrays.types import Data
from ..classify.maps import Canvas
from ..classify.model import Model
from ..datasets.texture_set import TextureSet
from ..spectral.spaces import SpaceLike
from .images import show
from .panels import MOST_PANELS, panels, text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CLASSES = 80  # Of a figure of confusions.


def confusions(truth: ArrayLike, predicted: ArrayLike) -> "Figure":
    """What each class is taken for. Of more than 80 classes, the most confused are shown."""
    sides = [np.ravel(own) for own in (truth, predicted)]
    if not 0 < len(sides[0]) == len(sides[1]):
        raise ValueError(f"There are {len(sides[0])} true labels and {len(sides[1])} predicted.")
    classes, numbers = np.unique(np.concatenate(sides), return_inverse=True)
    pairs = numbers.reshape(2, -1)
    is_wrong = pairs[0] != pairs[1]
    errors = np.bincount(pairs[:, is_wrong].ravel(), minlength=len(classes))
    shown = np.sort(np.argsort(-errors, kind="stable")[:_MOST_CLASSES])
    truths, guesses = (side == shown[:, None] for side in pairs)
    counts = np.array([guesses[:, own].sum(1) for own in truths])
    side = 3.5 + 0.1 * len(shown)
    figure, (panel,) = panels(1, 1, (side + 1, side), f"{1 - is_wrong.mean():.1%} right")
    shares = 100 * counts / truths.sum(1, keepdims=True).clip(1)
    image = panel.imshow(shares, "Blues", vmin=0, vmax=100)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_ticks(range(len(shown)), map(text, classes[shown]), fontsize=7)
    panel.tick_params("x", rotation=90)
    panel.set(xlabel="Predicted class", ylabel="True class")
    figure.colorbar(image, label="Share of the true class (%)", shrink=0.6)
    return figure


def mistakes(model: Model, textures: TextureSet, most: int = 12) -> "Figure":
    """The test images that a model of `textures` gets most confidently wrong.

    Beside each is its nearest training image.
    """
    whole_number("most", most, 1, MOST_PANELS // 2)
    textures = textures.as_images()
    train, test = textures.subset(textures.train), textures.subset(~textures.train)
    references = model.references
    if references.images.max() + 1 != len(train) or any(
        train.labels[references.images] != model.classes[references.classes]
    ):
        raise ValueError("The model was not trained on this set; use ls.train(textures).")
    found = model.classify(test)
    labels, confidence, nearest = (
        found[name].values for name in ("label", "confidence", "nearest")
    )
    wrong = np.flatnonzero((labels != test.labels) & (nearest >= 0))
    shown = wrong[np.argsort(-confidence[wrong], kind="stable")[:most]]
    title = f"{textures.name}: {len(wrong)} mistakes in {len(test)} images"
    figure, axes = panels(max(2 * len(shown), 1), 6, (1.7, 1.9), title)
    axes[0].set_axis_off()
    for image, left, right in zip(shown, axes[::2], axes[1::2]):
        _show(left, test.images[image], textures.space, f"is {test.labels[image]}")
        verdict = f"taken for {labels[image]} ({confidence[image]:.0%})"
        _show(right, train.images[nearest[image]], textures.space, verdict)
    return figure


def label_map(image: Data, labels: ArrayLike) -> "Figure":
    """An image, and what `Model.segment` made of it."""
    from matplotlib.patches import Patch

    figure, panel, values = _beside(image, labels)
    classes, numbers = np.unique(values, return_inverse=True)
    colors = _distinct_colors(len(classes))
    panel.imshow(colors[numbers.reshape(values.shape)], alpha=0.55, interpolation="nearest")
    handles = [Patch(color=color, label=text(label)) for color, label in zip(colors, classes)]
    figure.legend(
        handles=handles, loc="outside right center", frameon=False, ncols=len(handles) // 20 + 1
    )
    return figure


def anomalies(image: Data, strangeness: ArrayLike) -> "Figure":
    """An image, and its `anomaly_map`."""
    figure, panel, values = _beside(image, strangeness)
    figure.colorbar(panel.imshow(values, "inferno", alpha=0.8), label="Strangeness", shrink=0.7)
    return figure


def _distinct_colors(count: int) -> np.ndarray:
    from matplotlib import colormaps

    if count <= colormaps["tab10"].N:
        return colormaps["tab10"](np.arange(count))
    return colormaps["turbo"](np.linspace(0, 1, count))


def _beside(image: Data, pixel_map: ArrayLike) -> tuple["Figure", "Axes", np.ndarray]:
    """The image twice, the panel that the map is to cover, and the map as (y, x)."""
    is_labeled = isinstance(pixel_map, xr.DataArray)
    values = np.asarray(pixel_map.transpose("y", "x") if is_labeled else pixel_map)  # type: ignore[union-attr]
    if values.shape != (size := Canvas.of(image, None).layout.size):
        raise ValueError(f"The map has shape {values.shape}, but the image is {size[0]}×{size[1]}.")
    figure, axes = panels(2, 2, (4.5, 4))
    for panel in axes:
        _show(panel, image, None, "")
    return figure, axes[1], values


def _show(panel: "Axes", image: Data, space: SpaceLike | None, title: str) -> None:
    canvas = Canvas.of(image, space)
    show(panel, channels_last(canvas.pixels), canvas.space, title)

"""What the studies share: named descriptors, groups of images, and the record of settings."""

import json
import math
import threading
from collections.abc import Hashable, Mapping, Sequence
from typing import cast

import numpy as np

from ..arrays.checks import one_of
from ..arrays.cluster import parallelism
from ..arrays.layout import check_fits
from ..arrays.stacks import like_groups, stacked
from ..arrays.types import Metric
from ..classify.search import METRICS
from ..datasets.texture_set import TextureSet
from ..texture.descriptor import Descriptor, Function
from ..texture.descriptors import DescriptorLike, Name, descriptor
from ..version import __version__

Descriptors = DescriptorLike | Sequence[DescriptorLike] | Mapping[str, DescriptorLike]

LARGEST_GROUP = 2**20  # Pixels a job.
_SMALLEST_GROUP = 2**16


def named_descriptors(
    descriptors: Descriptors | None, default: Sequence[Name]
) -> dict[str, Descriptor]:
    """Descriptors by label, from one, a list, or a dict."""
    descriptors = default if descriptors is None else descriptors
    if isinstance(descriptors, Mapping):
        items = [(str(label), descriptor(source)) for label, source in descriptors.items()]
    else:
        is_several = isinstance(descriptors, list | tuple | np.ndarray)
        sources = cast("Sequence[DescriptorLike]", descriptors if is_several else [descriptors])
        items = [(_label(source), descriptor(source)) for source in sources]
    labels = [label for label, _ in items]
    if not items or len(set(labels)) < len(labels):
        raise ValueError(
            f"descriptors must be one or more with different names, not {labels}. "
            "Name them with a dict, such as {'mine': function}."
        )
    return dict(items)


def _label(source: DescriptorLike) -> str:
    if isinstance(source, Function):
        source = source.function
    return str(source) if isinstance(source, str) else getattr(source, "__name__", repr(source))


def metrics_of(descriptors: dict[str, Descriptor], metric: Metric | None) -> list[Metric]:
    return [one_of("metric", metric or own.metric, METRICS) for own in descriptors.values()]


def are_right(nearest: np.ndarray, known: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Whether each nearest reference has the true class. A query that has none is wrong."""
    return (known.take(nearest, mode="clip") == truth) & (nearest < len(known))


def check_textures(textures: TextureSet, descriptors: dict[str, Descriptor]) -> None:
    if not isinstance(textures, TextureSet):
        raise TypeError(
            f"textures must be a TextureSet, not {type(textures).__name__}. "
            "Make one with ls.datasets.load(folder) or ls.datasets.TextureSet(images, labels)."
        )
    margin = max(own.margin for own in descriptors.values())
    for size in {image.shape[:2] for image in textures.images}:
        check_fits(size, margin)


def check_split(textures: TextureSet) -> None:
    if textures.train.all() or not textures.train.any():
        raise ValueError("textures needs both training and test images; check its train mask.")


def image_groups(
    images: np.ndarray | list[np.ndarray],
    workers: int | None,
    keys: Sequence[Hashable] | None = None,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The positions and stacks of like images, in two or more equal jobs for every worker."""
    threads = parallelism(workers)
    sizes = [image.shape[0] * image.shape[1] for image in images]
    turns = max(math.ceil(sum(sizes) / (LARGEST_GROUP * threads)), 2)
    pixels = math.ceil(len(sizes) / (turns * threads)) * sum(sizes) // len(sizes)
    channels = math.prod(images[0].shape[2:])
    groups = like_groups(images, max(pixels, _SMALLEST_GROUP) * channels, keys)
    return [(positions, stacked(images, positions)) for positions in groups]


class FeatureTable:
    """Gathers (image, condition, feature) for each descriptor, as groups of images finish."""

    def __init__(self, groups: list[tuple[np.ndarray, np.ndarray]]) -> None:
        self._positions = [positions for positions, _ in groups]
        self._count = sum(map(len, self._positions))
        self._lock = threading.Lock()
        self.features: dict[int, np.ndarray] = {}

    def collect(self, job: int, results: list[np.ndarray]) -> None:
        for index, result in enumerate(results):
            shape = (self._count, *result.shape[1:])
            with self._lock:
                if index not in self.features:
                    self.features[index] = np.empty(shape, result.dtype)
            table = self.features[index]
            if table.shape != shape:
                raise ValueError(
                    "A descriptor gave different numbers of features for different images."
                )
            table[self._positions[job]] = result


def settings(
    study: str, textures: TextureSet, descriptors: dict[str, Descriptor], **more: object
) -> dict[str, object]:
    """Attributes that netCDF can hold."""
    recipes = {
        label: f"function {_label(own)}" if isinstance(own, Function) else repr(own)
        for label, own in descriptors.items()
    }
    return {
        "study": study,
        "data": textures.name,
        "images": len(textures),
        "classes": len(textures.classes),
        "descriptors": json.dumps(recipes),
        "lbpspectral_version": __version__,
    } | {key: "none" if value is None else value for key, value in more.items()}

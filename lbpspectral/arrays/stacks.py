"""Stack the like images of a list, a few at a time."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from .threads import slices


def like_groups(
    images: Sequence[np.ndarray] | np.ndarray, values: int, keys: Sequence[Hashable] | None = None
) -> list[np.ndarray]:
    """The positions of images of one shape, type and key, in groups of about so many values."""
    kinds = defaultdict(list)
    for position, image in enumerate(images):
        kinds[image.shape, image.dtype, None if keys is None else keys[position]].append(position)
    return [
        np.array(members[part])
        for members in kinds.values()
        for part in slices(len(members), values // max(images[members[0]].size, 1))
    ]


def stacked(images: Sequence[np.ndarray] | np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Those images as one array, copied only if need be."""
    first, last = positions[[0, -1]]
    if isinstance(images, np.ndarray) and last - first == len(positions) - 1:
        return images[first : last + 1]
    return images[first][None] if first == last else np.stack([images[i] for i in positions])


def ranks(labels: np.ndarray) -> np.ndarray:
    """Each item's position among those with its label."""
    order = np.argsort(labels, kind="stable")
    result = np.empty(len(labels), int)
    result[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return result


def stacked_if_alike(each: list[np.ndarray]) -> np.ndarray | list[np.ndarray]:
    return np.stack(each) if len({(own.shape, own.dtype) for own in each}) == 1 else each

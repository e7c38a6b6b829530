"""Which descriptor survives my camera?"""

from collections.abc import Mapping
from typing import cast

import numpy as np
import xarray as xr

from ..arrays.progress import progress_bar
from ..arrays.types import Metric
from ..classify.neighbors import nearest_neighbors
from ..datasets.texture_set import TextureSet
from ..spectral.capture import capture
from ..spectral.changes import KINDS, Change, Changes
from ..spectral.spaces import SpaceLike
from ..texture.descriptors import Name
from ..texture.inputs import Images, Request, features
from .design import (
    Descriptors,
    are_right,
    check_split,
    check_textures,
    metrics_of,
    named_descriptors,
    settings,
)

_DEFAULT: list[Name] = ["lbp", "mrelbp", "noise-robust", "robust"]


def capture_robustness(
    textures: TextureSet,
    descriptors: Descriptors | None = None,
    changes: Changes | Mapping[str, Changes] | None = None,
    *,
    seed: int = 0,
    metric: Metric | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> xr.Dataset:
    """Measure how well descriptors recognize textures that `capture` has photographed again.

    Parameters
    ----------
    textures
        Its training images are the references of a nearest-neighbor classifier.
    descriptors
        Names or descriptors, or a dict of them by label; by default "lbp", "mrelbp",
        "noise-robust" and "robust".
    changes
        Your camera's ranges. They are tried not at all ("none"), one kind at a time, and together
        ("all"). A dict gives the conditions by name instead.
    seed, workers
        As for `capture`.
    metric
        By default each descriptor's own.
    progress
        As for `train`.

    Returns
    -------
    Dataset
        `accuracy`, from 0 to 1, by `descriptor` and `change`.

    Examples
    --------
    >>> textures = ls.datasets.sample(classes=3, per_class=4, size=32)
    >>> result = ls.studies.capture_robustness(textures, "lbp", ls.Changes().only("blur", "noise"))
    >>> result["change"].values.tolist()
    ['none', 'blur', 'noise', 'all']
    """
    named = named_descriptors(descriptors, _DEFAULT)
    check_textures(textures, named)
    check_split(textures)
    textures = textures.as_images()
    metrics, conditions = metrics_of(named, metric), _conditions(changes or Changes())
    fitted = [own.fit(textures, workers=workers) for own in named.values()]
    train, test = textures.subset(textures.train), textures.subset(~textures.train)

    def describe(images: Images, space: SpaceLike) -> list[np.ndarray]:
        return cast("list[np.ndarray]", features(images, fitted, Request(space, workers=workers)))

    references = describe(train, textures.space)
    accuracy = np.empty((len(named), len(conditions)))
    with progress_bar(len(conditions) * len(test), "Photographing", progress) as bar:
        for column, own in enumerate(conditions.values()):
            if own == own.only():
                found = describe(test, textures.space)
            else:
                shots = capture(list(test.images), own, seed, space=textures.space, workers=workers)
                found = describe(shots, "srgb")
            for row, arguments in enumerate(zip(found, references, metrics)):
                nearest, _ = nearest_neighbors(*arguments, workers=workers)
                accuracy[row, column] = are_right(nearest, train.labels, test.labels).mean()
            bar.update(len(test))
    return xr.Dataset(
        {"accuracy": (("descriptor", "change"), accuracy)},
        {"descriptor": list(named), "change": list(conditions), "metric": ("descriptor", metrics)},
        settings(
            "capture robustness", textures, named, changes=repr(changes or Changes()), seed=seed
        ),
    )


def _conditions(changes: Changes | Mapping[str, Changes]) -> dict[str, Changes]:
    if isinstance(changes, Mapping) and all(isinstance(own, Changes) for own in changes.values()):
        return {str(name): own for name, own in changes.items()}
    if not isinstance(changes, Changes):
        raise TypeError(f"changes must be an ls.Changes or a dict of them, not {changes!r}.")
    each = {kind: changes.only(cast("Change", kind)) for kind in KINDS}
    nothing = changes.only()
    return (
        {"none": nothing}
        | {kind: own for kind, own in each.items() if own != nothing}
        | {"all": changes}
    )

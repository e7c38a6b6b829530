"""The texture experiments of Chen, Kellokumpu, Zhao and Pietikäinen 2013."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import xarray as xr

from ..arrays.checks import choose, whole_number
from ..arrays.cluster import run_jobs
from ..arrays.types import Metric
from ..classify.neighbors import nearest_neighbors
from ..datasets.texture_set import TextureSet
from ..texture.descriptor import Descriptor
from ..texture.descriptors import LBP, RLBP, Name
from ..texture.noise import Noise
from .design import (
    Descriptors,
    are_right,
    check_split,
    check_textures,
    metrics_of,
    named_descriptors,
    settings,
)
from .noisy_features import Levels, level_axis, noise_levels, noisy_features

DESCRIPTORS: tuple[Name, ...] = ("lbp", "rlbp", "clbp", "dlbp", "ltp", "mrelbp", "gabor")
LEVELS = (0, 0.01, 0.02, 0.05, 0.1, 0.2)


def noise_robustness(
    textures: TextureSet,
    descriptors: Descriptors | None = None,
    noise: Noise = "gaussian",
    levels: Levels | None = None,
    repeats: int = 10,
    *,
    split: Literal["tile", "paper", "given"] = "tile",
    train_per_class: int | None = None,
    noisy_training: bool = False,
    metric: Metric | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Measure how well descriptors recognize noisy textures, over random splits of a set.

    Each image gets one draw of noise, scaled to each level, and is described once a level.
    Descriptors that learn are fitted anew for each split, on its clean training images.

    Parameters
    ----------
    textures
        A `TextureSet`, such as `datasets.brodatz32(root)` or `datasets.uiuc(root)`.
    descriptors
        Names, descriptors or functions, in a list or a dict by label. By default the LBP family
        and Gabor; "mr8" and "sift" take much longer.
    noise, levels
        As for `add_noise`. By default six levels from 0 to 0.2.
    repeats
        The number of splits.
    split
        "tile" draws whole `groups`, so that copies of a tile stay on one side; "paper" draws
        single images; "given" keeps the set's own split.
    train_per_class
        By default as many as the set's own split has. The UIUC protocol takes 10.
    noisy_training
        Whether the references get noise too.
    metric
        One metric for all descriptors; by default each one's own.
    seed
        Of the noise and the splits.
    workers
        Threads to use. By default all cores, or a `dask.distributed` cluster if one is running.
    progress
        Whether to show progress bars.

    Returns
    -------
    Dataset
        `accuracy`, from 0 to 1: (descriptor, level, repeat); its `accuracy_mean` and
        `accuracy_std` over the repeats; and `train`, each repeat's split.

    Examples
    --------
    >>> textures = ls.datasets.sample(classes=4, per_class=4, size=32)
    >>> ls.studies.noise_robustness(textures, ["lbp", "rlbp"], progress=False).accuracy.sizes
    Frozen({'descriptor': 2, 'level': 6, 'repeat': 10})
    """
    named = named_descriptors(descriptors, DESCRIPTORS)
    check_textures(textures, named)
    textures = textures.as_images()
    metrics = metrics_of(named, metric)
    levels = noise_levels(noise, LEVELS if levels is None else levels, seed)
    random = np.random.default_rng(seed)
    splits = [
        _split(textures, split, train_per_class, random)
        for _ in range(whole_number("repeats", repeats, 1, 10_000))
    ]

    # A descriptor that learns has a version for each split. They share one pass over the images.
    fitting = [(own, train) for own in named.values() if own.learns for train in splits]
    fitted = iter(run_jobs(_fit, textures, fitting, workers, progress and bool(fitting), "Fitting"))
    versions = [[next(fitted) for _ in splits] if own.learns else [own] for own in named.values()]
    described = noisy_features(
        textures, [v for own in versions for v in own], noise, [0, *levels], seed, workers, progress
    )

    starts = np.cumsum([0, *map(len, versions)])
    jobs = [
        (start + repeat % len(own), name, train, noisy_training)
        for start, own, name in zip(starts, versions, metrics)
        for repeat, train in enumerate(splits)
    ]
    shared = described, np.unique(textures.labels, return_inverse=True)[1]
    scores = run_jobs(_score, shared, jobs, workers, progress, "Classifying")

    dims, values = ("descriptor", "level", "repeat"), np.reshape(scores, (len(named), repeats, -1))
    accuracy = xr.Variable(
        dims, values.swapaxes(1, 2), {"long_name": "classification accuracy", "units": "1"}
    )
    variables = {
        "accuracy": accuracy,
        "accuracy_mean": accuracy.mean("repeat", keep_attrs=False),
        "accuracy_std": accuracy.std("repeat", ddof=min(repeats - 1, 1), keep_attrs=False),
        "train": xr.Variable(("repeat", "sample"), splits),
    }
    coords = {
        "descriptor": list(named),
        "level": level_axis(noise, levels),
        "repeat": np.arange(repeats),
    }
    recorded = {"noise": noise, "split": split, "seed": seed, "noisy_training": int(noisy_training)}
    attrs = settings(
        "noise_robustness", textures, named, training_images=int(splits[0].sum()), **recorded
    )
    return xr.Dataset(variables, coords | {"metric": ("descriptor", metrics)}, attrs)


def uniform_share(
    textures: TextureSet,
    noise: Noise = "gaussian",
    levels: Levels | None = None,
    *,
    scales: Sequence[tuple[int, float]] = ((8, 1),),
    seed: int = 0,
    workers: int | None = None,
) -> xr.Dataset:
    """The share of uniform patterns against noise, for LBP and RLBP (the paper's Fig. 4).

    `scales` lists (points, radius); the other parameters are those of `noise_robustness`.

    Returns
    -------
    Dataset
        `uniform_share`, as the mean over each class's images: (descriptor, level, label).

    Examples
    --------
    >>> ls.studies.uniform_share(ls.datasets.sample(2, 2, 32)).uniform_share.sizes
    Frozen({'descriptor': 2, 'level': 6, 'label': 2})
    """
    named: dict[str, Descriptor] = {
        name + (f" {tuple(scale)}" if len(scales) > 1 else ""): kind((scale,), "riu2")
        for scale in LBP(scales).scales
        for name, kind in (("lbp", LBP), ("rlbp", RLBP))
    }
    check_textures(textures, named)
    textures = textures.as_images()
    levels = noise_levels(noise, LEVELS if levels is None else levels, seed)
    described = noisy_features(textures, list(named.values()), noise, levels, seed, workers, False)
    shares = [
        [_uniform(own[textures.labels == label].sum(0)) for label in textures.classes]
        for own in described
    ]
    coords = {
        "descriptor": list(named),
        "level": level_axis(noise, levels),
        "label": textures.classes,
    }
    variable = (
        tuple(coords),
        np.swapaxes(shares, 1, 2),
        {"long_name": "share of uniform patterns", "units": "1"},
    )
    attrs = settings("uniform_share", textures, named, noise=noise, seed=seed)
    return xr.Dataset({"uniform_share": variable}, coords, attrs)


def _uniform(histograms: np.ndarray) -> np.ndarray:
    totals = histograms.sum(-1)
    return 1 - histograms[..., -1] / np.where(totals > 0, totals, np.nan)


def _split(
    textures: TextureSet, split: str, per_class: int | None, random: np.random.Generator
) -> np.ndarray:
    groups = choose(
        "split", split, {"tile": textures.groups, "paper": np.arange(len(textures)), "given": None}
    )
    if per_class is not None and groups is None:
        raise ValueError("train_per_class needs a random split, not split='given'.")
    if groups is None:
        check_split(textures)
        return textures.train
    train = np.zeros(len(textures), bool)
    for label in textures.classes.tolist():
        members = np.flatnonzero(textures.labels == label)
        wanted = (
            textures.train[members].sum()
            if per_class is None
            else whole_number("train_per_class", per_class, 1)
        )
        tiles, sizes = np.unique(groups[members], return_counts=True)
        order = random.permutation(len(tiles))
        count = np.searchsorted(np.cumsum(sizes[order]), wanted) + 1
        if wanted == 0 or count >= len(tiles):
            raise ValueError(
                f"Class {label!r} is too small for its split: it has {len(members)} images in "
                f"{len(tiles)} groups, {wanted} are wanted for training, and each side needs one "
                "group or more. Set train_per_class."
            )
        train[members] = np.isin(groups[members], tiles[order[:count]])
    return train


def _fit(textures: TextureSet, job: tuple[Descriptor, np.ndarray]) -> Descriptor:
    descriptor, train = job
    return descriptor.fit(list(textures.subset(train).images), space=textures.space)


def _score(shared: tuple[list[np.ndarray], np.ndarray], job: tuple) -> np.ndarray:
    """The accuracy at each level, for one descriptor and one split. Condition 0 is clean."""
    (described, classes), (index, metric, train, noisy_training) = shared, job
    references, queries = described[index][train], described[index][~train, 1:]
    if noisy_training:
        levels = range(queries.shape[1])
        nearest = np.stack(
            [nearest_neighbors(queries[:, i], references[:, 1 + i], metric)[0] for i in levels], 1
        )
    else:
        nearest = nearest_neighbors(queries, references[:, 0], metric)[0]
    return are_right(nearest, classes[train], classes[~train, None]).mean(0)

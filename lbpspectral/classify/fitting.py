"""From labeled images to a model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays.stacks import ranks
from ..arrays.threads import slices, spread
from ..spectral.spaces import Space
from .copies import Copier
from .discriminant import Discriminant
from .features import Colors, Projected, Roots, check_size
from .model import Calibration, Model
from .references import SKETCH_AXES, References, probabilities

SHRINKAGE, _PLAIN_SHRINKAGE = 0.2, 1.0
_PROJECTED_ROWS = 1024  # At a time, since they are widened to float64.
_HELD_OUT_EVERY = 5
_MOST_HALVED = 48  # Classes of one image, whose halves stand in for two.
# For each measure of strangeness: the shares of held-out images, and of their copies, that must
# count as known. The second measure is only to catch what looks very different.
_KEPT_SHARES = ((0.9, 0.35), (1, 0.8))
_SLACK = 2  # In images. Few of them show less strangeness than many will.
# A distance that never makes a surface unknown. Between a few easy classes, the held-out images
# may all lie closer than further ones will.
_ALWAYS_CLOSE = 0.015
_TEMPERATURES = np.geomspace(0.05, 5, 60)


class Example(NamedTuple):
    """A training image. It is read when its turn comes, so a large folder never fills memory."""

    read: Callable[[], tuple[np.ndarray, Space]]  # Gives (plane, y, x).
    name: str


class Samples(NamedTuple):
    """Each view of a training image: as it is, then its copies."""

    features: np.ndarray  # (image, view, feature)
    classes: np.ndarray  # (image,)


def fit(
    examples: Sequence[Example],
    labels: np.ndarray,
    copier: Copier,
    seed: int,
    workers: int | None,
    advance: Callable[[], object],
) -> Model:
    """`advance` is called as each example is done."""
    names, classes = np.unique(labels, return_inverse=True)
    halved = np.flatnonzero(np.bincount(classes)[classes] == 1)[:_MOST_HALVED]
    features = np.empty((len(examples), 1 + copier.copies, copier.roots.length), np.float32)
    halves = np.empty((2, len(halved), *features.shape[1:]), np.float32)

    def describe(position: int) -> int:
        planes, space = examples[position].read()
        check_size(planes.shape[1:], examples[position].name)
        random = np.random.default_rng([seed, position])
        features[position] = copier.features(planes, space, random)
        if not features[position, 0].any():
            raise ValueError(f"{examples[position].name} has no valid pixels to learn from.")
        if position in halved:
            own = [copier.features(half, space, random) for half in _halves(planes)]
            whole = features[position]  # It stands in for a half with no valid pixel.
            halves[:, np.searchsorted(halved, position)] = [
                half if half[0].any() else whole for half in own
            ]
        advance()
        return len(planes)

    plane_counts = set(spread(describe, range(len(examples)), workers))
    colors: Colors = "gray" if plane_counts == {1} else "color" if plane_counts == {3} else "both"
    roots = Roots(copier.roots.without, copier.roots.brightness, gray=colors == "gray")
    if roots.gray:
        is_kept = np.isin(copier.roots.feature_names, roots.feature_names)
        features, halves = features.compress(is_kept, -1), halves.compress(is_kept, -1)
    samples = Samples(features, classes)
    calibration = _calibrate(roots, *_hold_out(samples, halved, halves))
    return Model(*_learn(roots, samples, colors), names, calibration)


def _halves(planes: np.ndarray) -> list[np.ndarray]:
    """Across the longer side. They overlap only in an image that is too small for two."""
    axis = 1 + int(np.argmax(planes.shape[1:]))
    size = planes.shape[axis]
    side = max(size // 2, 2 * Roots.margin + 1)
    return [planes.take(range(start, start + side), axis) for start in (0, size - side)]


def _learn(roots: Roots, samples: Samples, colors: Colors = "both") -> tuple[Projected, References]:
    images = np.arange(len(samples.features)).repeat(samples.features.shape[1])
    features, classes = samples.features.reshape(len(images), -1), samples.classes[images]
    if not (counted := features.any(1)).all():  # Missing pixels can cover a copy.
        features, images, classes = features[counted], images[counted], classes[counted]
    discriminant = Discriminant.fit(features, classes, SHRINKAGE)
    sketch = np.random.default_rng(0).choice([-1.0, 1.0], (features.shape[1], SKETCH_AXES))
    plain = Discriminant.fit(samples.features[:, 0], samples.classes, _PLAIN_SHRINKAGE)
    pair = discriminant.axes, plain.axes
    width = max(own.shape[1] for own in pair)
    padded = [np.pad(own, [(0, 0), (0, width - own.shape[1])]) for own in pair]
    axes = np.hstack([*padded, sketch]).astype(np.float32)
    projected = Projected(roots, discriminant.mean, axes.astype(float), colors)
    blocks = slices(len(features), _PROJECTED_ROWS)
    points = np.concatenate([projected.project(features[rows]) for rows in blocks])
    order = np.argsort(classes, kind="stable")
    return projected, References(points[order], classes[order], images[order])


def _hold_out(samples: Samples, halved: np.ndarray, halves: np.ndarray) -> tuple[Samples, Samples]:
    """Samples to learn from, and others of the same classes."""
    features, classes = samples
    is_held = ranks(classes) % _HELD_OUT_EVERY == 1
    is_kept = ~is_held
    is_kept[halved] = False
    kept, held = (
        Samples(np.concatenate([features[own], half]), np.r_[classes[own], classes[halved]])
        for own, half in zip((is_kept, is_held), halves)
    )
    return kept, held


def _calibrate(roots: Roots, kept: Samples, held: Samples) -> Calibration:
    """How far known surfaces lie, and how often the model is right, on images it has not seen."""
    projected, references = _learn(roots, kept)
    count, views, _ = held.features.shape
    points = projected.project(held.features.reshape(count * views, -1))
    counted = np.flatnonzero(~np.isnan(points[:, 0]))
    distances, strangeness, _ = references.match(points[counted])
    is_original = counted % views == 0
    limits = np.array(
        [
            max(np.quantile(own[is_original], of_images), np.quantile(own, of_copies))
            for own, (of_images, of_copies) in zip(strangeness.T, _KEPT_SHARES)
        ]
    )
    limits[0] = max(limits[0], _ALWAYS_CLOSE * limits[1])
    truth = np.arange(len(counted)), held.classes[counted // views]
    # One mistake is assumed beside those seen, or a small test without any would give certainty.
    doubt = 1 / (count * np.sqrt(views) + 2)
    second = truth[0], np.argsort(distances, 1)[:, 1]

    def loss(temperature: float) -> float:
        surprise = -np.log(probabilities(distances, temperature) + 1e-12)
        return (1 - doubt) * surprise[truth].mean() + doubt * surprise[second].mean()

    return Calibration(float(min(_TEMPERATURES, key=loss)), limits * (1 + _SLACK / count) + 1e-9)

"""The face verification experiment of Chen et al. 2013, section 4, after Su et al. 2007."""

from dataclasses import dataclass
from os import PathLike

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import number, pair, white_level
from ..arrays.cluster import run_jobs
from ..arrays.threads import slices, spread
from ..classify.discriminant import Discriminant
from ..classify.verification import verification_rates
from ..datasets.folders import from_folders
from ..datasets.texture_set import TextureSet
from ..spectral.spaces import SRGB, SpaceLike
from ..texture.descriptor import Descriptor
from ..texture.descriptors import Name
from ..texture.inputs import of_stack
from ..texture.noise import Noise
from .design import LARGEST_GROUP, Descriptors, check_textures, named_descriptors, settings
from .face_protocol import count_pairs, protocol
from .noisy_features import Levels, level_axis, noise_levels, noisy_stacks

DESCRIPTORS: tuple[Name, ...] = ("rlbp", "lbp", "clbp", "gabor")
LEVELS = (0, 0.01, 0.02, 0.04)
_SHRINKAGE = 1.0
_CYCLES = 8  # The highest frequency of the global features, in cycles a face.


def face_verification(
    faces: TextureSet | str | PathLike[str],
    descriptors: Descriptors | None = None,
    noise: Noise = "gaussian",
    levels: Levels | None = None,
    *,
    train: ArrayLike | None = None,
    target: ArrayLike | None = None,
    query: ArrayLike | None = None,
    false_accept_rate: float = 0.001,
    patches: tuple[int, int] | int = (4, 4),
    cells: tuple[int, int] | int = (2, 2),
    global_weight: float = 0.2,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Verify faces with an ensemble of global Fourier features and local descriptors.

    The whole face and each patch get a Fisher discriminant of their own. A pair's score
    is the weighted sum of their cosines. Every target meets every query but itself, and only the
    queries get noise.

    Parameters
    ----------
    faces
        Aligned faces of one size, labeled by person: a `TextureSet`, or a folder of folders.
    descriptors
        The local features: names or descriptors, in a list or a dict by label.
    noise, levels
        As for `add_noise`.
    train, target, query
        Masks or positions in `faces`. By default a random half of the people is for training, and
        the images of the others are both the targets and the queries.
    false_accept_rate
        Where the verification rate is read off.
    patches, cells
        The grid of patches on a face, and of cells within a patch.
    global_weight
        The global score's share; the patches share the rest equally.
    seed
        Of the noise and the choice of people.
    workers
        Threads to use. By default all cores, or a `dask.distributed` cluster if one is running.
    progress
        Whether to show a progress bar.

    Returns
    -------
    Dataset
        `verification_rate`: (descriptor, level); and `roc`, the same at each `false_accept_rate`.

    Examples
    --------
    >>> people = ls.datasets.sample(classes=20, per_class=6, size=32)
    >>> ls.studies.face_verification(people, ["rlbp"], progress=False).verification_rate.sizes
    Frozen({'descriptor': 1, 'level': 4})
    """
    named = named_descriptors(descriptors, DESCRIPTORS)
    faces = from_folders(faces) if isinstance(faces, (str, PathLike)) else faces
    check_textures(faces, named)
    faces = faces.as_images()
    if len(sizes := {image.shape[:2] for image in faces.images}) > 1:
        raise ValueError(
            f"Faces must be aligned and of equal size, but there are {sorted(sizes)[:5]}."
        )
    levels = noise_levels(noise, LEVELS if levels is None else levels, seed)
    rate = number("false_accept_rate", false_accept_rate, 1e-12, 1)
    people = np.unique(faces.labels, return_inverse=True)[1]
    train, target, query = protocol(people, train, target, query, seed)
    genuine, impostors = count_pairs(people, train, target, query, rate)
    curve = np.unique(np.r_[np.geomspace(min(1 / impostors, rate), 1, 61), rate])
    images = faces.images if isinstance(faces.images, np.ndarray) else _common_type(faces.images)
    weight = number("global_weight", global_weight, 0, 1)
    grids = pair("patches", patches), pair("cells", cells)
    setting = _Setting(
        images,
        faces.space,
        people,
        train,
        target,
        query,
        *grids,
        weight,
        noise,
        levels,
        seed,
        curve,
    )
    # One descriptor's features at a time, so that the largest protocols fit in memory.
    roc = np.array(
        run_jobs(
            _verify, setting, list(named.values()), workers, progress, "Verifying", serial=True
        )
    )

    dims, attrs = (
        ("descriptor", "level", "false_accept_rate"),
        {"long_name": "verification rate", "units": "1"},
    )
    variables = {
        "verification_rate": (dims[:2], roc[..., curve == rate][..., 0], attrs),
        "roc": (dims, roc, attrs),
    }
    coords = {
        "descriptor": list(named),
        "level": level_axis(noise, levels),
        "false_accept_rate": curve,
    }
    recorded: dict[str, object] = {
        "noise": noise,
        "seed": seed,
        "operating_false_accept_rate": rate,
        "global_weight": weight,
    }
    recorded |= {"patches": grids[0], "cells": grids[1], "training_images": len(train)}
    recorded |= {"genuine_pairs": genuine, "impostor_pairs": impostors}
    return xr.Dataset(variables, coords, settings("face_verification", faces, named, **recorded))


@dataclass(frozen=True)
class _Setting:
    images: np.ndarray
    space: SpaceLike | None
    people: np.ndarray
    train: np.ndarray
    target: np.ndarray
    query: np.ndarray
    patches: tuple[int, int]
    cells: tuple[int, int]
    global_weight: float
    noise: Noise
    levels: list[float]
    seed: int
    false_accept_rates: np.ndarray

    def parts(self, count: int) -> list[slice]:
        return slices(
            count, min(LARGEST_GROUP // (self.images.shape[1] * self.images.shape[2]), 128)
        )


def _verify(setting: _Setting, descriptor: Descriptor) -> list[np.ndarray]:
    train, target, query = setting.train, setting.target, setting.query
    if descriptor.learns:
        descriptor = descriptor.fit(list(setting.images[train]), space=setting.space)
    models = _learn(setting, descriptor)
    local = (1 - setting.global_weight) / (len(models) - 1)
    weights = np.sqrt([setting.global_weight, *[local] * (len(models) - 1)])

    def embed(positions: np.ndarray, level: float) -> np.ndarray:
        """Vectors whose inner products are the fused scores."""
        out = np.empty((len(positions), sum(model.axes.shape[1] for model in models)), np.float32)

        def task(part: slice) -> None:
            chosen = positions[part]
            (images,) = noisy_stacks(
                setting.images[chosen], chosen, setting.noise, [level], setting.seed
            )
            members = zip(weights, models, _members(setting, descriptor, images))
            out[part] = np.hstack(
                [weight * model.directions(own) for weight, model, own in members]
            )

        spread(task, setting.parts(len(positions)))
        return out

    targets, people = embed(target, 0), (setting.people[target], setting.people[query])
    return [
        verification_rates(
            targets, embed(query, level), people, (target, query), setting.false_accept_rates
        )
        for level in setting.levels
    ]


def _learn(setting: _Setting, descriptor: Descriptor) -> list[Discriminant]:
    train = setting.train
    parts = spread(
        lambda part: _members(setting, descriptor, setting.images[train[part]]),
        setting.parts(len(train)),
    )
    return [
        Discriminant.fit(np.concatenate(member), setting.people[train], _SHRINKAGE)
        for member in zip(*parts)
    ]


def _members(setting: _Setting, descriptor: Descriptor, images: np.ndarray) -> list[np.ndarray]:
    """The ensemble's inputs, (image, feature) each: the whole face, then each patch."""
    (rows, columns), (down, across) = setting.patches, setting.cells
    (local,) = of_stack(images, [descriptor], setting.space, grid=(rows * down, columns * across))
    # The square root evens out the variance of counts and of energies.
    local = (np.sign(local) * np.sqrt(abs(local))).astype(np.float32)
    by_patch = local.reshape(len(images), rows, down, columns, -1).swapaxes(2, 3)
    return [_fourier(images), *by_patch.reshape(len(images), rows * columns, -1).swapaxes(0, 1)]


def _fourier(images: np.ndarray) -> np.ndarray:
    """The real and imaginary parts of a standardized face's lowest frequencies."""
    from scipy.fft import rfft2

    gray = images @ SRGB.matrix[1] if images.ndim == 4 else images.astype(float)
    gray = np.nan_to_num(gray - np.nanmean(gray, (1, 2), keepdims=True))
    gray /= gray.std((1, 2), keepdims=True).clip(1e-12)
    rows = abs(np.fft.fftfreq(gray.shape[1], 1 / gray.shape[1])) < _CYCLES + 0.5
    low = rfft2(gray, norm="forward")[:, rows, : _CYCLES + 1].reshape(len(gray), -1)
    return np.hstack([low.real, low.imag]).astype(np.float32)


def _common_type(images: list[np.ndarray]) -> np.ndarray:
    """Gray floats, for faces that are not all gray or all of one type."""
    return np.stack(
        [(i @ SRGB.matrix[1] if i.ndim == 3 else i) / white_level(i.dtype) for i in images],
        dtype=np.float32,
    )

"""The experiment of Bianco, Cusano, Napoletano and Schettini 2013."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import xarray as xr

from ..arrays.checks import check_memory, choose, whole_number
from ..arrays.cluster import run_jobs
from ..arrays.types import Metric
from ..classify.neighbors import nearest_neighbors
from ..datasets.texture_set import TextureSet
from ..spectral.cameras import CameraLike
from ..spectral.illuminants import (
    Illuminants,
    correlated_temperature,
    illuminant,
    illuminant_set,
    study_illuminants,
)
from ..spectral.recovery import Method
from ..spectral.reflectances import ReflectancesLike
from ..texture.descriptor import Descriptor
from ..texture.descriptors import Name
from ..texture.inputs import Request, features, of_stack
from .design import (
    Descriptors,
    FeatureTable,
    are_right,
    check_split,
    check_textures,
    image_groups,
    metrics_of,
    named_descriptors,
    settings,
)
from .relighting import Relighter, three_channels

TrainingLights = str | Sequence[str | Sequence[str]]

DESCRIPTORS: tuple[Name, ...] = (
    "lbp-y",
    "lbp-rgb",
    "lbp-hsv",
    "lbp-lab",
    "lbp-ohta",
    "oclbp",
    "color-indexing",
)


def illuminant_robustness(
    textures: TextureSet,
    descriptors: Descriptors | None = None,
    illuminants: Illuminants | None = None,
    camera: CameraLike = "nikon-d5100",
    method: Method = "bianco2010",
    bits: int | None = None,
    *,
    train_on: TrainingLights | None = None,
    training: ReflectancesLike | None = None,
    metric: Metric | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Measure how well descriptors recognize textures when the light changes.

    Textures are classified by nearest neighbor, for every pair of a training and a test light.
    Each image's reflectances are recovered, rendered under each light with Eq. 6 and no white
    balance, and described. If the images carry their own lights, as those of Outex 14 do, and no
    `illuminants` are given, they are described as they are (the paper's Table 1). Measured cubes
    are rendered directly, with no recovery.

    Parameters
    ----------
    textures
        A `TextureSet`.
    descriptors
        Names, descriptors or functions, in a list or a dict by label. By default the paper's seven.
    illuminants
        As for `render`. By default the paper's 33.
    camera
        As for `render`, with three channels.
    method, training
        As for `recover_reflectance`.
    bits
        Round the rendered values to so many bits, up to 16. By default they stay floats.
    train_on
        The training lights, by label; by default each in turn. An item that is a list trains on
        the copies under all of its lights at once, as in `[["3000K", "D60", "F11"]]`.
    metric
        One metric for all descriptors; by default each one's own.
    workers
        Threads to use. By default all cores, or a `dask.distributed` cluster if one is running.
    progress
        Whether to show progress bars.

    Returns
    -------
    Dataset
        `accuracy`, from 0 to 1: (descriptor, train_illuminant, test_illuminant). The settings are
        its attributes.

    Examples
    --------
    >>> textures = ls.datasets.sample(classes=4, per_class=4, size=32)
    >>> ls.studies.illuminant_robustness(textures, "oclbp", ["A", "D65"], progress=False).sizes
    Frozen({'descriptor': 1, 'train_illuminant': 2, 'test_illuminant': 2})
    """
    named = named_descriptors(descriptors, DESCRIPTORS)
    check_textures(textures, named)
    metrics = metrics_of(named, metric)
    check_split(textures)
    if bits is not None:
        whole_number("bits", bits, 1, 16)

    lights: Mapping[str, xr.DataArray | None]
    recorded: dict[str, object]
    if textures.has_own_lights and illuminants is None and textures.wavelengths is None:
        if training is not None or (bits, method, str(camera)) != (
            None,
            "bianco2010",
            "nikon-d5100",
        ):
            raise ValueError(
                "These images carry their own lights, so nothing is simulated, and camera, method, "
                "training and bits do not apply. Pass illuminants= to simulate."
            )
        lights = _own_lights(textures)
        tests = [name for name in lights if (textures.lights[~textures.train] == name).any()]
        trains = _training_lights(
            train_on, list(dict.fromkeys(textures.lights[textures.train].tolist()))
        )
        described, recorded = _photographed(textures, named, workers), {"simulated": 0}
    else:
        lights = curves = illuminant_set(
            study_illuminants() if illuminants is None else illuminants
        )
        tests, trains = list(lights), _training_lights(train_on, list(lights))
        relighter = Relighter.of(textures, curves, camera, method, training, bits)
        described, recorded = (
            _simulated(textures, named, relighter, workers, progress),
            relighter.settings,
        )
    jobs = [(index, own, group, tests) for index, own in enumerate(metrics) for group in trains]
    scores = run_jobs(_score, described, jobs, workers, progress, "Classifying")

    cct = {
        name: np.nan if curve is None else correlated_temperature(curve)
        for name, curve in lights.items()
    }
    coords = {
        "descriptor": list(named),
        "train_illuminant": ["+".join(group) for group in trains],
        "test_illuminant": tests,
        "metric": ("descriptor", metrics),
        "train_cct": (
            "train_illuminant",
            [cct[g[0]] if len(g) == 1 else np.nan for g in trains],
            {"units": "K"},
        ),
        "test_cct": ("test_illuminant", [cct[name] for name in tests], {"units": "K"}),
    }
    accuracy = np.reshape(scores, (len(named), len(trains), len(tests)))
    variable = (tuple(coords)[:3], accuracy, {"long_name": "classification accuracy", "units": "1"})
    attrs = settings(
        "illuminant_robustness",
        textures,
        named,
        training_images=int(textures.train.sum()),
        **recorded,
    )
    return xr.Dataset({"accuracy": variable}, coords, attrs)


def summary(result: xr.Dataset) -> xr.Dataset:
    """Sum up an illuminant study in three accuracies for each descriptor.

    They are the mean under the `same` light, the mean `across` different lights, and the `worst`
    pair. Print the result with `.to_pandas()`.
    """
    accuracy = result["accuracy"].reset_coords(drop=True)
    same, pairs = (
        result["train_illuminant"] == result["test_illuminant"],
        ["train_illuminant", "test_illuminant"],
    )
    columns = {
        "same": accuracy.where(same).mean(pairs),
        "across": accuracy.where(~same).mean(pairs),
    }
    return xr.Dataset(columns | {"worst": accuracy.min(pairs)})


@dataclass
class _Described:
    """Each descriptor's (row, feature), training rows first, and each row's class and light."""

    features: list[np.ndarray]
    classes: np.ndarray
    lights: np.ndarray  # Positions among the `light_names`.
    light_names: list[str]
    training_rows: int

    def light_numbers(self, names: list[str]) -> list[int]:
        return [self.light_names.index(name) for name in names]


def _score(described: _Described, job: tuple[int, Metric, list[str], list[str]]) -> np.ndarray:
    """The accuracy under each test light, for one descriptor and one training set."""
    index, metric, train_lights, test_lights = job
    table, first = described.features[index], described.training_rows
    is_chosen = np.isin(described.lights[:first], described.light_numbers(train_lights))
    chosen = np.flatnonzero(is_chosen)
    nearest = nearest_neighbors(table[first:], table[chosen], metric)[0]
    right = are_right(nearest, described.classes[chosen], described.classes[first:])
    lights, tested = described.lights[first:], described.light_numbers(test_lights)
    return np.bincount(lights, right)[tested] / np.bincount(lights)[tested]


def _training_first(textures: TextureSet) -> TextureSet:
    return textures.subset(np.argsort(~textures.train, kind="stable"))


def _photographed(
    textures: TextureSet, named: dict[str, Descriptor], workers: int | None
) -> _Described:
    textures = _training_first(textures)
    fitted = [own.fit(textures, workers=workers) for own in named.values()]
    images = [
        three_channels(i, 2) if any(d.needs_color for d in fitted) else i for i in textures.images
    ]
    described = features(images, fitted, Request(textures.space, workers=workers))
    names, lights = np.unique(textures.lights, return_inverse=True)
    tables = list(map(np.asarray, described))
    return _Described(tables, textures.labels, lights, names.tolist(), int(textures.train.sum()))


def _simulated(
    textures: TextureSet,
    named: dict[str, Descriptor],
    relighter: Relighter,
    workers: int | None,
    progress: bool,
) -> _Described:
    textures, count = _training_first(textures), len(relighter.view.labels)
    sources = textures.lights.tolist()
    groups = image_groups(textures.images, workers, sources)
    jobs, fitted = (
        [(stack, sources[positions[0]]) for positions, stack in groups],
        list(named.values()),
    )
    if any(own.learns for own in fitted):  # From the training images under the first light.
        images = [
            image
            for (positions, _), job in zip(groups, jobs)
            for image in next(relighter.each_light(*job))[textures.train[positions]]
        ]
        fitted = [own.fit(images, space=relighter.space, workers=workers) for own in fitted]
    shape = (count, len(textures), sum(own.length for own in fitted))
    check_memory(shape, np.float32, "Use fewer images, lights or descriptors at once.")
    table = FeatureTable(groups)
    run_jobs(_describe, (relighter, fitted), jobs, workers, progress, "Describing", table.collect)
    # Rows run by image, then light: like queries in a row rule out the same references.
    rows = [
        table.features[index].reshape(count * len(textures), -1) for index in range(len(fitted))
    ]
    classes = np.unique(textures.labels, return_inverse=True)[1]
    lights = np.tile(np.arange(count), len(textures))
    training_rows = count * int(textures.train.sum())
    return _Described(rows, classes.repeat(count), lights, relighter.view.labels, training_rows)


def _describe(shared: tuple[Relighter, list[Descriptor]], job: tuple) -> list[np.ndarray]:
    relighter, descriptors = shared
    size = len(job[0]), len(relighter.view.labels)
    tables: list[np.ndarray] = []
    for light, images in enumerate(relighter.each_light(*job)):
        found = of_stack(images, descriptors, relighter.space)
        tables = tables or [np.empty((*size, own.shape[1]), np.float32) for own in found]
        for table, own in zip(tables, found):
            if own.shape[1] != table.shape[2]:
                raise ValueError(
                    "A descriptor gave different numbers of features for different lights."
                )
            table[:, light] = own
    return tables


def _own_lights(textures: TextureSet) -> dict[str, xr.DataArray | None]:
    """A light need not be one that this package knows; it then has no color temperature."""
    lights: dict[str, xr.DataArray | None] = dict.fromkeys(textures.lights.tolist())
    for name in lights:
        with suppress(ValueError):
            lights[name] = illuminant(name)
    return lights


def _training_lights(train_on: TrainingLights | None, labels: list[str]) -> list[list[str]]:
    items = labels if train_on is None else [train_on] if isinstance(train_on, str) else train_on
    groups = [[item] if isinstance(item, str) else list(item) for item in items]
    for label in (label for group in groups for label in group or [""]):
        choose("training light", label, dict.fromkeys(labels))
    return groups

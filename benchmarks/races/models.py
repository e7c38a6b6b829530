"""The model and its maps. No library does their work, so they are timed against `mrelbp`."""

from functools import partial

import numpy as np

import lbpspectral as ls

from .race import Case, Peer, Race


def against_mrelbp(ours, images, check):
    return Race(ours, {"our `mrelbp`": Peer(partial(ls.describe, images, "mrelbp"))}, check)


def few_classes(inputs):
    return ls.datasets.sample(3, 4, 32) if inputs.tiny else ls.datasets.sample(8, 10, 96)


def training(inputs):
    textures = few_classes(inputs)
    ours = partial(ls.train, textures, progress=False)

    def check():
        assert (ours().predict(textures) == textures.labels).mean() > 0.9

    return against_mrelbp(ours, textures.images[textures.train], check)


def prediction(inputs):
    textures = few_classes(inputs)
    ours = partial(ls.train(textures, copies=4, progress=False).predict, textures.images)

    def check():
        assert (ours() == textures.labels).mean() > 0.9

    return against_mrelbp(ours, textures.images, check)


def two_halves(inputs):
    textures = ls.datasets.sample(2, 2, inputs.side)
    return textures, np.hstack(textures.images[~textures.train])


def segmentation(inputs):
    textures, scene = two_halves(inputs)
    ours = partial(ls.train(textures, copies=4, progress=False).segment, scene)

    def check():
        assert (ours() == np.repeat(textures.classes, inputs.side)).mean() > 0.85

    return against_mrelbp(ours, scene, check)


def anomalies(inputs):
    textures, scene = two_halves(inputs)
    ours = partial(ls.anomaly_map, scene, textures.images[:1])

    def check():
        usual, strange = np.split(ours(), 2, 1)
        assert np.median(strange) > np.percentile(usual, 75)

    return against_mrelbp(ours, scene, check)


CASES = [
    Case("`train`", "40 × 96² RGB", training, all_cores=True),
    Case("`Model.predict`", "80 × 96² RGB", prediction, all_cores=True),
    Case("`Model.segment`", "512 × 1024 RGB", segmentation, all_cores=True),
    Case("`anomaly_map`", "512 × 1024 RGB", anomalies, all_cores=True),
]

"""Whole studies. Their peers run on one core, as they do unless the user spreads them."""

from functools import partial

import numpy as np
import peers
from skimage.util import random_noise

import lbpspectral as ls

from .patterns import CODERS
from .race import Case, Peer, Race, assert_alike


def illuminant_study(inputs):
    """The peer describes and searches a slice, with the rendered images given to it for free."""
    textures = inputs.photographs
    lights = ["3000K", "D65"] if inputs.tiny else ls.study_illuminants()
    images = ls.relight(
        textures.images, "3000K", "nikon-d5100", method="bianco2010", normalize="max"
    )
    tables = [ls.describe(images, name).values for name in ls.studies.illuminants.DESCRIPTORS]
    # One pair of n lights is 1/n² of the search, so describe as small a share of the images.
    few = images.values[:: len(lights)]
    train, labels = textures.train, textures.labels
    ours = partial(ls.studies.illuminant_robustness, textures, None, lights, progress=False)

    def accuracies():
        nearest = [peers.additive_chi2_kernel(own[~train], own[train]).argmax(1) for own in tables]
        return [np.mean(labels[train][own] == labels[~train]) for own in nearest]

    def peer(coder):
        return [peers.study_features(image, coder) for image in few], accuracies()

    def check():
        assert_alike(ours().accuracy[:, 0, 0], accuracies(), 2e-3)
        untied = inputs.untied(inputs.color)
        names = ls.studies.illuminants.DESCRIPTORS
        for coder in CODERS.values():
            for name, theirs in zip(names, peers.study_features(untied, coder)):
                assert_alike(ls.describe(untied, name, space="camera"), theirs, 5e-3)

    rivals = {
        f"{name} and scikit-learn": Peer(partial(peer, coder), 1 / len(lights) ** 2)
        for name, coder in CODERS.items()
    }
    return Race(ours, rivals, check)


def noise_study(inputs):
    """The peer does one level of the six."""
    textures = inputs.brodatz
    names = ["lbp", "rlbp", "clbp"]
    ours = partial(ls.studies.noise_robustness, textures, names, progress=False)
    splits, labels = ours().train.values, textures.labels

    def peer():
        for image in textures.images:
            random_noise(image, var=0.05 * (image / 255).var())
        tables = [
            np.array(list(map(peers.GRAY_DESCRIPTORS[own], textures.images))) for own in names
        ]
        return [
            [np.mean(labels[s][peers.nearest_l1(own[~s], own[s])] == labels[~s]) for s in splits]
            for own in tables
        ]

    def check():
        assert_alike(ours().accuracy[:, 0], peer(), 0.02)

    return Race(ours, {"NumPy by hand and faiss": Peer(peer, 1 / 6)}, check)


CASES = [
    Case("`illuminant_robustness`", "1360 × 96², 33 lights", illuminant_study, all_cores=True),
    Case("`noise_robustness`", "Brodatz32, 3 descriptors", noise_study, all_cores=True),
]

"""Nearest neighbors."""

import faiss
import numpy as np
import peers

import lbpspectral as ls

from .race import Case, race


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _angle(queries, references):
    return np.degrees(np.arccos((_unit(queries) @ _unit(references).T).max(1).clip(max=1)))


PEERS = {
    "chi2": ("scikit-learn", peers.nearest_chi2),
    "l1": ("faiss", lambda *both: faiss.knn(*both, 1, faiss.METRIC_L1)[0]),
    "intersection": ("faiss", lambda *both: faiss.knn(*both, 1, faiss.METRIC_L1)[0] / 2),
    "euclidean": ("faiss", lambda *both: np.sqrt(faiss.knn(*both, 1)[0])),
    "angle": ("NumPy", _angle),
}


def search(metric, vectors):
    def make(inputs):
        queries, references = (own.astype(np.float32) for own in vectors(inputs))
        name, peer = PEERS[metric]
        return race(
            lambda: ls.nearest_neighbors(queries, references, metric)[1],
            {name: lambda: peer(queries, references)},
            2e-3,
        )

    return make


def histograms(name):
    def vectors(inputs):
        textures = inputs.photographs
        found = ls.describe(textures, name)
        return found[~textures.train], found[textures.train]

    return vectors


def random_bins(inputs):
    return inputs.random.dirichlet(np.ones(1000), (2, len(inputs.photographs) // 2))


def spectra(inputs):
    library = ls.reflectances("vhrel+aces").interp(wavelength=inputs.cube.wavelength)
    return inputs.cube.values.reshape(-1, 31), library.values


CASES = [
    *(
        Case(
            f"`nearest_neighbors` {metric}",
            f"680² × {bins} real bins",
            search(metric, histograms(name)),
        )
        for metric in ("chi2", "intersection", "l1")
        for name, bins in (("lbp-rgb", 54), ("color-indexing", 1000))
    ),
    Case("`nearest_neighbors` chi2", "680² × 1000 random bins", search("chi2", random_bins)),
    Case(
        "`nearest_neighbors` l1",
        "680² × 54 real bins, all cores",
        search("l1", histograms("lbp-rgb")),
        all_cores=True,
    ),
    *(
        Case(f"`nearest_neighbors` {metric}", "512² spectra × 360", search(metric, spectra))
        for metric in ("euclidean", "angle")
    ),
]

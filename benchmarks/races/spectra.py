"""Recovery, rendering and the steps around them."""

from functools import partial

import numpy as np
import peers
from spectral import BandResampler

import lbpspectral as ls

from .race import Case, Peer, Race, assert_alike, race

_FINE = np.arange(380, 781, 2)
EIGHT_BANDS = _FINE, np.exp2(-4 * ((_FINE[:, None] - np.linspace(430, 670, 8)) / 40) ** 2)


def assert_gives_back(colors, spectra, grid, tolerance):
    """Recoveries differ, so each need only give the colors back."""
    misses = ls.render(np.asarray(spectra), wavelengths=grid).values - colors / 255
    assert np.median(abs(misses)) < tolerance


def bianco(inputs):
    colors = inputs.random.permutation(np.unique(inputs.color.reshape(-1, 3), axis=0))
    few = colors[: 3 if inputs.tiny else 60]
    ours = partial(ls.recover_reflectance, colors, method="bianco2010")
    peer = partial(peers.recover, peers.colour.sRGB_to_XYZ(few / 255), "Otsu 2018")

    def check():
        assert_gives_back(colors, ours(), peers.GRID, 1e-4)
        assert_gives_back(few, peer(), peers.RECOVERY_GRID, 0.02)

    return Race(ours, {"colour-science, Otsu 2018": Peer(peer, len(few) / len(colors))}, check)


def default_recovery(inputs):
    ours = partial(ls.recover_reflectance, inputs.color)
    peer = partial(peers.jakob, inputs.color, 5 if inputs.tiny else 8)

    def check():
        assert_gives_back(inputs.color, ours(), peers.GRID, 1e-4)
        assert_gives_back(inputs.color, peer(), peers.GRID, 0.03)

    return Race(ours, {"colour-science, a Jakob 2019 table": Peer(peer)}, check)


def from_sensor(light, camera):
    def make(inputs):
        raw = ls.render(inputs.cube, light, camera)
        ours = partial(ls.recover_reflectance, raw)
        peer = partial(ls.recover_reflectance, ls.render(inputs.cube, "D65", "xyz"))

        def check():
            assert_alike(ls.render(ours(), light, camera), raw, 1e-4)

        return Race(ours, {"ours from XYZ": Peer(peer)}, check)

    return make


def relight(inputs):
    ours = partial(ls.relight, inputs.color, "D65", "xyz")

    def peer():
        return peers.to_xyz(peers.jakob(inputs.color, 5 if inputs.tiny else 8))

    def check():
        expected = peers.colour.sRGB_to_XYZ(inputs.color / 255)
        assert_alike(ours(), expected, 1e-3)
        assert_alike(peer(), expected, 0.15)  # Its small table is that rough.

    return Race(ours, {"colour-science, a Jakob 2019 table": Peer(peer)}, check)


def render(inputs):
    cube = inputs.cube
    weights = ls.render(np.eye(31), camera="xyz", wavelengths=cube.wavelength).values
    rivals = {
        "colour-science": partial(peers.to_xyz, cube.values),
        "a bare matrix product": partial(np.matmul, cube.values.reshape(-1, 31), weights),
    }
    return race(partial(ls.render, cube, camera="xyz"), rivals, 5e-3)


def resampling(inputs):
    centers, widths = np.arange(420, 681, 20), np.full(14, 20)
    spectra = inputs.cube.values.reshape(-1, 31)

    def peer():
        bands = BandResampler(inputs.cube.wavelength.values, centers, None, widths)
        return spectra @ bands.matrix.T.astype(np.float32)

    return race(partial(ls.resample, inputs.cube, centers, widths), {"Spectral Python": peer}, 0.01)


def delta_e(first, second):
    return peers.colour.delta_E(*map(peers.colour.XYZ_to_Lab, (first, second)), method="CIE 1994")


def comparison(inputs):
    truth = inputs.cube.copy(data=inputs.cube.values[::-1].copy())
    ours = partial(ls.compare, inputs.cube, truth)

    def peer():
        a, b = truth.values, inputs.cube.values
        aa, ab, bb = (np.einsum("...i,...i", *pair) for pair in ((a, a), (a, b), (b, b)))
        cosine = ab / np.sqrt(aa * bb)
        rmse = np.sqrt((aa - 2 * ab + bb).clip(0) / a.shape[-1])
        angle = np.degrees(np.arccos(cosine.clip(-1, 1)))
        return rmse, angle, cosine, delta_e(peers.to_xyz(a), peers.to_xyz(b))

    def check():
        for own, theirs in zip(ours().values(), peer()):
            assert_alike(own, theirs, 0.01)

    return Race(ours, {"colour-science and NumPy": Peer(peer)}, check)


def color_error(inputs):
    other = inputs.color[::-1]

    def peer():
        return delta_e(peers.colour.sRGB_to_XYZ(other / 255), peers.to_xyz(inputs.cube.values))

    return race(partial(ls.recovery_error, other, inputs.cube), {"colour-science": peer}, 0.01)


CASES = [
    Case("`recover_reflectance`", "512² uint8", default_recovery),
    Case("`recover_reflectance` bianco2010", "a photograph's distinct colors", bianco),
    Case("`recover_reflectance`", "512², 3 camera channels", from_sensor("A", "nikon-d5100")),
    Case("`recover_reflectance`", "512², 2 lights", from_sensor(["A", "LED-B5"], "nikon-d5100")),
    Case("`recover_reflectance`", "512², 8 channels", from_sensor("D65", EIGHT_BANDS)),
    Case("`relight`", "512² uint8", relight),
    Case("`render`", "512² × 31", render),
    Case("`render`", "512² × 31, all cores", render, all_cores=True),
    Case("`resample`", "512² × 31, to 14", resampling),
    Case("`compare`", "512² × 31", comparison),
    Case("`recovery_error`", "512² × 31", color_error),
]

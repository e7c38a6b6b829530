"""Codes and histograms of plain LBP."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import peers
from skimage.segmentation import slic

import lbpspectral as ls

from .race import Case, Peer, Race, assert_alike

CIRCLES = ((8, 1), (16, 2), (24, 3))
CODERS = {"scikit-image": peers.codes, "NumPy by hand": peers.shifted_codes}


def histogram(points=8, radius=1, mapping="riu2", image=lambda inputs: inputs.gray, **options):
    def make(inputs):
        whole = image(inputs)
        part = whole[:512]
        share = part.size / whole.size

        def call(function, pixels, **more):
            own = {"mask": pixels > pixels.mean()} if "mask" in options else options
            return partial(function, pixels, points, radius, mapping, **own, **more)

        def check():
            untied = inputs.untied(inputs.gray)
            for coder in CODERS.values():
                found = call(peers.histogram, untied, coder=coder)()
                assert_alike(call(ls.lbp_histogram, untied)(), found, 1e-3)

        rivals = {
            name: Peer(call(peers.histogram, part, coder=coder), share)
            for name, coder in CODERS.items()
        }
        if mapping == "riu2" and points <= 16 and whole.dtype == np.uint8 and not options:
            rivals["OpenCV"] = Peer(partial(peers.opencv_histogram, part, points, radius), share)
        return Race(call(ls.lbp_histogram, whole), rivals, check)

    return make


def each_of_a_batch(stack):
    """`stack` gives (image, y, x)."""

    def make(inputs):
        images = stack(inputs)
        few = images[: max(len(images) // 20, 3)]
        ours = partial(ls.lbp_histogram, points=8, radius=1, mapping="riu2", axes=(1, 2))

        def peer(coder, images):
            return [peers.histogram(image, coder=coder) for image in images]

        def check():
            untied = np.stack([inputs.untied(own) for own in few[:3]])
            for coder in CODERS.values():
                assert_alike(ours(untied), peer(coder, untied), 2e-3)

        share = len(few) / len(images)
        rivals = {name: Peer(partial(peer, own, few), share) for name, own in CODERS.items()}
        return Race(partial(ours, images), rivals, check)

    return make


def on_gray(ours, theirs, tolerance=1e-3):
    """`theirs` maps the name of each peer to a function of the image."""

    def make(inputs):
        def check():
            untied = inputs.untied(inputs.gray)
            for peer in theirs.values():
                assert_alike(ours(untied), peer(untied), tolerance)

        rivals = {name: Peer(partial(own, inputs.gray)) for name, own in theirs.items()}
        return Race(partial(ours, inputs.gray), rivals, check)

    return make


def with_each_coder(peer, suffix="", **options):
    return {name + suffix: partial(peer, coder=own, **options) for name, own in CODERS.items()}


def region_table(inputs):
    regions = slic(inputs.gray, inputs.side**2 // 256, compactness=1, channel_axis=None)
    ours = partial(ls.lbp_histogram, mapping="riu2", regions=regions)
    theirs = with_each_coder(peers.region_table, regions=regions)

    def check():
        for peer in theirs.values():
            untied = inputs.untied(inputs.gray, inputs.side)
            assert_alike(ours(untied), peer(untied), 1e-3)

    rivals = {name: Peer(partial(own, inputs.gray)) for name, own in theirs.items()}
    return Race(partial(ours, inputs.gray), rivals, check)


def patches(inputs):
    """fastLBP's own task: riu2 of each patch at many radii, with zeros beyond the edge."""
    circles = [(6, 1), (14, 2), (20, 3), (26, 4), (38, 6), (56, 9)]
    image = inputs.content("noise")

    def ours():
        options = {"grid": inputs.side // 16, "border": "constant", "normalize": False}
        return np.hstack([ls.lbp_histogram(image, *own, "riu2", **options) for own in circles])

    def peer():
        return np.hstack([peers.fastlbp_patches(image, *own, 16) for own in circles])

    return Race(ours, {"fastLBP": Peer(peer)}, lambda: assert_alike(ours(), peer(), 5e-3))


RIU2 = "`lbp_histogram` riu2 (8, 1)"
CASES = [
    *(Case(f"`lbp_histogram` riu2 {own}", "512² uint8", histogram(*own)) for own in CIRCLES),
    *(
        Case(
            "`lbp_histogram` riu2 (16, 2)",
            f"512² uint8, {name}",
            histogram(16, 2, image=lambda inputs, name=name: inputs.content(name)),
        )
        for name in ("smooth", "flat", "noise")
    ),
    Case(
        "`lbp_histogram` riu2 (16, 2)",
        "24 MP uint8",
        histogram(16, 2, image=lambda inputs: inputs.large(inputs.gray)),
    ),
    *(
        Case(RIU2, f"512² {name}", histogram(image=lambda i, name=name: i.gray.astype(name)))
        for name in ("uint16", "float32", "float64")
    ),
    Case(RIU2, "64² uint8", histogram(image=lambda inputs: inputs.gray[:64, :64].copy())),
    Case(RIU2, "one channel of 512² RGB", histogram(image=lambda inputs: inputs.color[..., 1])),
    Case(RIU2, "512² transposed", histogram(image=lambda inputs: inputs.gray.T)),
    Case(RIU2, "10,000 × 32² uint8", each_of_a_batch(lambda i: i.tiles(i.gray, 10_000, 32))),
    Case(
        RIU2, "each band of 512² × 31", each_of_a_batch(lambda i: i.cube.values.transpose(2, 0, 1))
    ),
    *(
        Case(f"`lbp_histogram` {mapping} {circle}", "512² uint8", histogram(*circle, mapping))
        for circle, mapping in (((8, 1), "raw"), ((8, 1), "ri"), ((8, 1), "u2"), ((16, 2), "u2"))
    ),
    Case("`lbp_histogram` u2, mask", "512² uint8", histogram(mapping="u2", mask=True)),
    Case("`lbp_histogram` u2, 6×6 grid", "512² uint8", histogram(mapping="u2", grid=6)),
    *(
        Case(
            f"`lbp_histogram` {mapping}, window 33",
            "512² uint8",
            on_gray(
                partial(ls.lbp_histogram, mapping=mapping, window=33),
                with_each_coder(peers.window_map, " and OpenCV", mapping=mapping, side=33),
            ),
        )
        for mapping in ("riu2", "u2")
    ),
    Case("`lbp_histogram` riu2, 1000 regions", "512² uint8", region_table),
    *[Case("`lbp_histogram` riu2, 6 radii, 16² patches", "512² uint8", patches)]
    * bool(find_spec("fastlbp")),
    Case(
        "`lbp` raw (16, 2)",
        "512² uint8",
        on_gray(
            partial(ls.lbp, points=16, radius=2),
            with_each_coder(peers.codes_by, points=16, radius=2),
        ),
    ),
    Case(
        "`local_variance` (8, 1)",
        "512² uint8",
        on_gray(ls.local_variance, {"NumPy by hand": peers.variance}),
    ),
]

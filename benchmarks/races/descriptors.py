"""Descriptors, filters and noise."""

from functools import partial

import cv2
import numpy as np
import peers
from scipy import ndimage, signal

import lbpspectral as ls

from .race import Case, Peer, Race, assert_alike, naive

BY_HAND = "NumPy and OpenCV by hand"


def descriptor(name, images=lambda inputs, image: image[None], peer_name=BY_HAND, tolerance=3e-3):
    peer = (peers.DESCRIPTORS | peers.GRAY_DESCRIPTORS)[name]

    def make(inputs):
        source = inputs.color if name in peers.DESCRIPTORS else inputs.gray
        stack = images(inputs, source)
        few = stack[: 5 if name == "gabor" else 20, :512]

        def check():
            untied = inputs.untied(source) * (255 if name == "clbp" else 1)
            if name in ("ltp", "mrelbp"):  # A threshold of 5 and OpenCV's medians need bytes.
                untied = inputs.content("noise")[:96, :96]
            assert_alike(ls.describe(untied, name), peer(untied), tolerance)

        rival = Peer(lambda: [peer(image) for image in few], few.size / stack.size)
        return Race(partial(ls.describe, stack, name), {peer_name: rival}, check)

    return make


def learned(name, peer_name, peer):
    def make(inputs):
        fitted = ls.descriptor(name).fit([inputs.gray.T])

        def check():
            image = inputs.gray if name == "sift" else inputs.untied(inputs.gray) * 255
            assert_alike(ls.describe(image, fitted), peer(image, fitted), 0.01)

        rival = Peer(partial(peer, inputs.gray, fitted))
        return Race(partial(ls.describe, inputs.gray, fitted), {peer_name: rival}, check)

    return make


def cost(name, other, definition, image=lambda inputs: inputs.gray, **pool):
    """A descriptor that no library has, against one of ours. Its `definition` checks it."""

    def make(inputs):
        pixels = image(inputs)

        def check():
            untied = inputs.untied(pixels, 40)
            assert_alike(ls.describe(untied, name), definition(untied), 5e-3)

        rival = Peer(partial(ls.describe, pixels, other))
        return Race(partial(ls.describe, pixels, name, **pool), {f"our `{other}`": rival}, check)

    return make


def robust(inputs):
    def check():
        image = ndimage.gaussian_filter(inputs.random.random((121, 134, 3)) ** 3, (0.7, 0.7, 0.5))
        expected = naive.robust(image)
        ends = np.cumsum([len(own) for own in expected])
        found = np.split(ls.describe(image, "robust"), ends[:-1])
        assert_alike(np.hstack([own / own.sum() for own in found]), np.hstack(expected), 0.01)

    rival = Peer(partial(ls.describe, inputs.color, "mrelbp"))
    return Race(partial(ls.describe, inputs.color, "robust"), {"our `mrelbp`": rival}, check)


def cube_descriptor(inputs):
    cube = inputs.cube
    corner = cube[:24, :24].astype(float)

    def check():
        assert_alike(ls.describe(corner, "spectral-lbp"), naive.spectral_lbp(corner.values), 5e-3)

    rival = Peer(lambda: peers.histogram(cube.values[..., 0], 8, 1, "u2"), 1 / cube.shape[-1])
    return Race(
        partial(ls.describe, cube, "spectral-lbp"), {"u2 of each band, by hand": rival}, check
    )


def video_descriptor(inputs):
    video = inputs.tiles(inputs.gray, 32, 256)

    def peer(frames):
        planes = [frames[1:-1], frames.swapaxes(0, 1)[1:-1], frames.transpose(2, 0, 1)[1:-1]]
        return peers.joined(
            peers.counted(peers.shifted_codes(own, 8, 1, "u2"), 59) for own in planes
        )

    def check():
        untied = inputs.random.random((6, 20, 20))
        assert_alike(ls.describe(untied, "lbp-top"), peer(untied), 3e-3)

    ours = partial(ls.describe, video, "lbp-top")
    return Race(ours, {"NumPy by hand": Peer(partial(peer, video))}, check)


def noise(inputs):
    gray = inputs.gray

    def peer():
        draws = np.random.default_rng(0).standard_normal(gray.shape, np.float32)
        noisy = gray + draws * np.float32((0.05 * gray.var()) ** 0.5)
        return np.rint(noisy).clip(0, 255).astype(np.uint8)

    def check():
        changes = [own.astype(float) - gray for own in (ls.add_noise(gray), peer())]
        assert_alike(*(np.percentile(own, [2.3, 16, 84, 97.7]) for own in changes), 0.06)

    return Race(partial(ls.add_noise, gray), {"NumPy": Peer(peer)}, check)


def prefilter(kind, size=3):
    def make(inputs):
        image = inputs.gray if kind == "median" else inputs.gray / np.float32(255)
        name, peer = {
            "median": ("OpenCV", partial(cv2.medianBlur, image, size)),
            "gaussian": (
                "OpenCV",
                partial(cv2.GaussianBlur, image, (9, 9), 1, borderType=cv2.BORDER_REFLECT),
            ),
            "wiener": ("SciPy", partial(signal.wiener, image, size)),
        }[kind]
        ours = partial(ls.prefilter, image, kind, size)

        def check():
            inside = np.s_[size:-size, size:-size]  # They treat edges differently.
            noise = (
                ndimage.uniform_filter(image**2, size) - ndimage.uniform_filter(image, size) ** 2
            )
            expected = peer(noise=noise.mean()) if kind == "wiener" else peer()
            assert_alike(ours()[inside], expected[inside])

        return Race(ours, {name: Peer(peer)}, check)

    return make


def tiles(count, side):
    return lambda inputs, image: inputs.tiles(image, count, side)


def color(inputs):
    return inputs.color


def linear(image):
    return peers.colour.cctf_decoding(image)


CASES = [
    *(Case(f"`describe` {name}", "512² RGB uint8", descriptor(name)) for name in peers.DESCRIPTORS),
    *(
        Case(f"`describe` {name}", "512² uint8", descriptor(name))
        for name in peers.GRAY_DESCRIPTORS
        if name != "gabor"
    ),
    Case("`describe` oclbp", "64² RGB uint8", descriptor("oclbp", tiles(1, 64))),
    Case("`describe` oclbp", "10,000 × 32² RGB uint8", descriptor("oclbp", tiles(10_000, 32))),
    *(
        Case(
            f"`describe` {name}", "24 MP uint8", descriptor(name, lambda i, own: i.large(own)[None])
        )
        for name in ("lbp-lab", "clbp")
    ),
    Case(
        "`describe` gabor",
        "50 × 64² uint8",
        descriptor("gabor", tiles(50, 64), "SciPy's FFT", 0.02),
    ),
    Case("`describe` dlbp", "512² uint8", learned("dlbp", "NumPy and SciPy", peers.dlbp)),
    Case("`describe` mr8", "512² uint8", learned("mr8", "SciPy's FFT", peers.mr8)),
    Case("`describe` sift", "512² uint8", learned("sift", "OpenCV and SciPy", peers.sift)),
    Case("`describe` lbp-top", "32 × 256² uint8", video_descriptor),
    Case("`describe` spectral-lbp", "512² × 31", cube_descriptor),
    Case(
        "`describe` color-invariant",
        "512² RGB uint8",
        cost("color-invariant", "oclbp", lambda own: naive.color_invariant(linear(own)), color),
    ),
    Case("`describe` robust", "512² RGB uint8", robust),
    Case(
        "`describe` noise-robust", "512² uint8", cost("noise-robust", "mrelbp", naive.noise_robust)
    ),
    Case(
        "`describe` noise-robust, window 33, step 8",
        "512² uint8",
        cost("noise-robust", "noise-robust", naive.noise_robust, window=33, step=8),
    ),
    Case("`add_noise`", "512² uint8", noise),
    *(
        Case(f"`prefilter` {kind} {size}", "512²", prefilter(kind, size))
        for kind, size in (("median", 3), ("median", 9), ("gaussian", 9), ("wiener", 3))
    ),
]

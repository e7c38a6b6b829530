"""The same work, done the way one would with scikit-image, SciPy, colour-science and the rest."""

import io
import warnings
from contextlib import redirect_stderr
from functools import cache

import cv2
import numpy as np
from scipy import fft, ndimage, signal
from scipy.cluster.vq import vq
from scipy.spatial.distance import cdist
from skimage import color, feature, filters
from skimage.color.colorconv import xyz_from_rgb
from sklearn.metrics.pairwise import additive_chi2_kernel

import lbpspectral as ls
from lbpspectral.kernels.patterns.binary import RobustSigns
from lbpspectral.kernels.patterns.sampling import Circle
from lbpspectral.spectral.colour_science import colour_science
from lbpspectral.texture.descriptors.textons import filters as mr8_filters

warnings.filterwarnings("ignore", "Applying `local_binary_pattern`")
with colour_science() as colour:
    colour.utilities.filter_warnings(colour_runtime_warnings=True)

RECOVERY_GRID = np.arange(380, 731, 10)
_METHODS = {"raw": "default", "ri": "ror", "u2": "nri_uniform", "riu2": "uniform"}


def codes(image, points=8, radius=1, mapping="raw"):
    margin = int(np.ceil(radius))
    found = feature.local_binary_pattern(image, points, radius, _METHODS[mapping])
    return found[margin:-margin, margin:-margin].astype(np.intp)


def counted(labels, bins):
    return np.bincount(labels.ravel(), minlength=bins) / labels.size


def histogram(image, points=8, radius=1, mapping="riu2", mask=None, grid=None):
    labels = codes(image, points, radius, mapping)
    bins = {"u2": points * (points - 1) + 3, "riu2": points + 2}.get(mapping, 2**points)
    if grid:
        down, across = (np.arange(1, grid) * size // grid for size in labels.shape)
        return joined(
            counted(cell, bins)
            for row in np.split(labels, down)
            for cell in np.split(row, across, 1)
        )
    found = counted(labels if mask is None else labels[mask[1:-1, 1:-1]], bins)
    return found[np.unique(_smallest_rotations())] if mapping == "ri" else found


def window_map(image, mapping, side):
    labels = np.pad(codes(image, mapping=mapping), 1, constant_values=-1).astype(np.int8)
    bins = {"riu2": 10, "u2": 59}[mapping]
    out = np.empty((bins, *image.shape), np.float32)

    def box(marks, target=None):
        options = {"normalize": False, "borderType": cv2.BORDER_CONSTANT}
        return cv2.boxFilter(marks.view(np.uint8), cv2.CV_32F, (side, side), target, **options)

    for label in range(bins):
        box(labels == label, out[label])
    out /= box(labels >= 0)
    return np.moveaxis(out, 0, -1)


def region_table(image, regions):
    joint = regions[1:-1, 1:-1] * 10 + codes(image, mapping="riu2")
    counts = np.bincount(joint.ravel(), minlength=10 * (regions.max() + 1)).reshape(-1, 10)[1:]
    return counts / counts.sum(1, keepdims=True)


def opencv_histogram(image, points, radius):
    """LBPH has only raw codes, so its answer is not compared."""
    cv2.face.LBPHFaceRecognizer_create(radius, points, 1, 1).train([image], np.array([0]))


def joined(histograms):
    whole = np.concatenate(list(histograms))
    return whole / whole.sum()


@cache
def _smallest_rotations():
    code = np.arange(256)
    return np.min([(code << s | code >> 8 - s) & 255 for s in range(8)], 0)


@cache
def _table(mapping):
    """Labels of the 256 codes: a look-up that anyone would prepare once."""
    ring = [(1, 2), (0, 2), (0, 1), (0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]
    images = np.ones((256, 3, 3), np.uint8)
    for point, place in enumerate(ring):
        images[:, *place] = np.arange(256) >> point & 1
    return ls.lbp(images, 8, 1, mapping, sampling="square", axes=(1, 2)).ravel().astype(np.intp)


def ring(image, points, radius, margin):
    """Bilinear neighbors from shifted views, for what scikit-image does not offer."""
    image, (height, width) = (
        np.pad(image.astype(np.float32), (0, 1)),
        np.subtract(image.shape, 2 * margin),
    )
    for dy, dx in Circle(points, radius).offsets:
        (y, fy), (x, fx) = divmod(margin + dy, 1), divmod(margin + dx, 1)
        corners = [
            (i, j, (fy if i else 1 - fy) * (fx if j else 1 - fx)) for i in (0, 1) for j in (0, 1)
        ]
        yield sum(
            w * image[int(y) + i :, int(x) + j :][:height, :width] for i, j, w in corners if w
        )


def packed(bits):
    return sum(bit.astype(np.uint16) << point for point, bit in enumerate(bits))


def opponent(center, around):
    code = packed(n >= center[2:-2, 2:-2] - 1e-5 for n in ring(around, 16, 2, 2))
    changes = np.bitwise_count(code ^ (code << 1 | code >> 15))
    return counted(np.where(changes <= 2, np.bitwise_count(code), 17), 18)


def each_plane(planes):
    return joined(histogram(planes[..., i], 16, 2) for i in range(planes.shape[2]))


def opponents(rgb):
    return [opponent(rgb[..., a], rgb[..., b]) for a, b in ((0, 1), (0, 2), (1, 2))]


def color_indexing(rgb):
    r, g, b = (codes(rgb[..., i], 8, 1, "riu2") for i in range(3))
    return counted(100 * r + 10 * g + b, 1000)


def color_contrast(rgb):
    mean = np.stack([sum(ring(rgb[..., i], 16, 2, 2)) for i in range(3)], -1)
    own = rgb[2:-2, 2:-2].astype(np.float32)
    angle = np.arctan2(np.linalg.norm(np.cross(own, mean), axis=2), (own * mean).sum(2))
    steps = np.minimum(angle * (1024 / np.pi), 255).astype(np.intp)
    return joined([histogram(color.rgb2gray(rgb), 16, 2, "u2"), counted(steps, 256)])


def rlbp(gray):
    shares = RobustSigns(Circle(8, 1), "u2").table
    return np.bincount(shares.ravel(), histogram(gray, 8, 1, "raw").repeat(2) / 2, 59)


def clbp(gray):
    center = gray[1:-1, 1:-1]
    sizes = abs(np.stack(list(ring(gray, 8, 1, 1))) - center)
    size = _table("riu2")[packed(sizes >= sizes.mean())]
    return counted((codes(gray, 8, 1, "riu2") * 10 + size) * 2 + (center >= gray.mean()), 200)


def ltp(gray):
    delta = np.stack(list(ring(gray, 8, 1, 1))) - gray[1:-1, 1:-1]
    return joined(counted(_table("u2")[packed(sign * delta >= 5 - 1e-3)], 59) for sign in (1, -1))


def mrelbp(gray):
    center = inside = ndimage.median_filter(gray, 3)
    parts = []
    for radius in (2, 4, 6, 8):
        medians = center if radius == 2 else ndimage.median_filter(gray, radius + 1)
        outer, inner = (
            np.stack(list(ring(m, 8, r, radius)))
            for m, r in ((medians, radius), (inside, radius - 2))
        )
        around, radial = (
            _table("riu2")[packed(outer >= level - 1e-3)] for level in (outer.mean(0), inner)
        )
        bright = center[radius:-radius, radius:-radius] >= center.mean()
        parts.append(counted((around * 10 + radial) * 2 + bright, 200))
        inside = medians
    return joined(parts)


def gabor(gray):
    gray, found = (gray - gray.mean()) / 255, []
    for scale in range(4):
        for turn in range(6):
            widths = {"sigma_x": 1.4054 * 2**scale, "sigma_y": 1.8546 * 2**scale}
            magnitude = np.hypot(*filters.gabor(gray, 0.4 / 2**scale, turn * np.pi / 6, **widths))
            found += [magnitude.mean(), magnitude.std()]
    return np.array(found)


def dlbp(gray, kept):
    counts = np.sort(counted(codes(gray, 16, 2, "ri"), 2**16))[::-1]
    padded = np.pad((gray - gray.mean()).astype(np.float32), 64, "symmetric")
    spectrum = fft.rfft2(padded)
    frequency = np.hypot(fft.fftfreq(padded.shape[0])[:, None], fft.rfftfreq(padded.shape[1]))
    rings = []
    for center in np.array([2, 3.17, 5.04, 8]) / 64:
        transfer = np.exp2(-(((frequency / center - 1) / 0.227) ** 2), dtype=np.float32)
        rings.append(abs(fft.irfft2(spectrum * transfer, padded.shape)[64:-64, 64:-64]).mean())
    return np.r_[0.7 * counts[:kept], 0.7 * counts[kept:].sum(), 0.3 * joined([rings])]


def mr8(gray, vocabulary):
    image = np.pad((gray - gray.mean()) / gray.std(), 24, "symmetric").astype(np.float32)
    responses = signal.fftconvolve(image[None], mr8_filters().astype(np.complex64), "full", (1, 2))[
        :, 48:-48, 48:-48
    ]
    turned = responses[:18].reshape(3, 6, -1)
    pairs = np.stack([abs(turned.real).max(1), abs(turned.imag).max(1)], 1).reshape(6, -1)
    vectors = np.vstack([pairs, responses[18].real.ravel(), responses[18].imag.ravel()]).T
    length = np.linalg.norm(vectors, axis=1, keepdims=True)
    return counted(vq(vectors * np.log1p(length / 0.03) / length, vocabulary)[0], len(vocabulary))


def sift(gray, words):
    return counted(
        vq(cv2.SIFT_create().detectAndCompute(gray, None)[1], words.vocabulary)[0], words.words
    )


_OHTA = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]], np.float32).T
DESCRIPTORS = {
    "lbp-y": lambda rgb: each_plane(color.rgb2xyz(rgb)[..., 1:2]),
    "lbp-rgb": each_plane,
    "lbp-hsv": lambda rgb: each_plane(color.rgb2hsv(rgb)),
    "lbp-lab": lambda rgb: each_plane(color.rgb2lab(rgb)),
    "lbp-ohta": lambda rgb: each_plane(rgb @ _OHTA),
    "oclbp": lambda rgb: joined([3 * each_plane(rgb), *opponents(rgb)]),
    "color-indexing": color_indexing,
    "color-order": lambda rgb: each_plane(np.linalg.norm(rgb, axis=2, keepdims=True)),
    "local-color-contrast": color_contrast,
}
GRAY_DESCRIPTORS = {
    "lbp": lambda gray: histogram(gray, 8, 1, "u2"),
    "rlbp": rlbp,
    "clbp": clbp,
    "ltp": ltp,
}
GRAY_DESCRIPTORS |= {"mrelbp": mrelbp, "gabor": gabor}


def study_features(linear):
    """The color paper's seven descriptors of linear RGB, with LBP-RGB worked out once."""
    xyz, own = linear @ xyz_from_rgb.T.astype(np.float32), each_plane(linear)
    planes = xyz[..., 1:2], color.rgb2hsv(linear), color.xyz2lab(xyz), linear @ _OHTA
    y, hsv, lab, ohta = map(each_plane, planes)
    return [y, own, hsv, lab, ohta, joined([3 * own, *opponents(linear)]), color_indexing(linear)]


def nearest_chi2(queries, references):
    return -additive_chi2_kernel(queries, references).max(1)


def nearest_l1(queries, references):
    return cdist(queries, references, "cityblock").argmin(1)


@cache
def _curves():
    shape = colour.SpectralShape(380, 730, 10)
    observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"]
    return {
        "cmfs": observer.copy().align(shape),
        "illuminant": colour.SDS_ILLUMINANTS["D65"].copy().align(shape),
    }


def recover(xyz, method):
    return np.array([colour.XYZ_to_sd(color, method, **_curves())[RECOVERY_GRID] for color in xyz])


@cache
def _jakob_table(size):
    table = colour.recovery.LUT3D_Jakob2019()
    with redirect_stderr(io.StringIO()):
        table.generate(
            colour.models.RGB_COLOURSPACE_sRGB,
            **_curves(),
            size=size,
            print_callable=lambda _: None,
        )
    return table


def jakob(rgb, size):
    """colour-science's table of coefficients, and its model evaluated with NumPy."""
    a, b, c = np.moveaxis(
        _jakob_table(size).RGB_to_coefficients(colour.cctf_decoding(rgb / 255)), -1, 0
    )[..., None].astype(np.float32)
    grid = np.arange(400, 701, 10, np.float32)
    u = (a * grid + b) * grid + c
    return 0.5 + u / (2 * np.sqrt(1 + u * u))


def to_xyz(cube):
    shape = colour.SpectralShape(400, 700, 10)
    return (
        colour.msds_to_XYZ(
            cube, illuminant=colour.SDS_ILLUMINANTS["D65"], method="Integration", shape=shape
        )
        / 100
    )

"""The same work, done the way one would with scikit-image, SciPy, colour-science and the rest."""

import io
import warnings
from contextlib import redirect_stderr
from functools import cache
from itertools import product

import cv2
import faiss
import numpy as np
from scipy import fft, special
from scipy.cluster.vq import vq
from skimage import feature, filters
from skimage.color.colorconv import xyz_from_rgb
from sklearn.metrics.pairwise import additive_chi2_kernel

from lbpspectral.spectral.colour_science import colour_science

warnings.filterwarnings("ignore", "Applying `local_binary_pattern`")
with colour_science() as colour:
    colour.utilities.filter_warnings(colour_runtime_warnings=True)

GRID = np.arange(400, 701, 10)
RECOVERY_GRID = np.arange(380, 731, 10)
_METHODS = {"raw": "default", "ri": "ror", "u2": "nri_uniform", "riu2": "uniform"}


def codes(image, points=8, radius=1, mapping="raw"):
    """scikit-image's."""
    margin = int(np.ceil(radius))
    found = feature.local_binary_pattern(image, points, radius, _METHODS[mapping])
    return found[margin:-margin, margin:-margin].astype(np.intp)


def shifted_codes(image, points=8, radius=1, mapping="raw"):
    """From shifted views in float32. It is faster than scikit-image, and no better at ties."""
    margin = int(np.ceil(radius))
    center = image[..., margin:-margin, margin:-margin].astype(np.float32)
    return labeled([own >= center for own in ring(image, points, radius, margin)], mapping)


def codes_by(image, points, radius, coder):
    return coder(image, points, radius)


def ring(image, points, radius, margin):
    """Each bilinear neighbor of the pixels that lie `margin` from the edges."""
    image = image.astype(np.float32)
    height, width = np.subtract(image.shape[-2:], 2 * margin)
    for angle in np.arange(points) * 2 * np.pi / points:
        y, down = divmod(round(margin - radius * np.sin(angle), 9), 1)
        x, right = divmod(round(margin + radius * np.cos(angle), 9), 1)
        rows = image[..., int(y) : int(y) + height + bool(down), :]
        line = rows[..., int(x) : int(x) + width]
        if right:
            line = line + np.float32(right) * (rows[..., int(x) + 1 : int(x) + 1 + width] - line)
        yield line[..., :-1, :] + np.float32(down) * np.diff(line, axis=-2) if down else line


def labeled(bits, mapping):
    points = len(bits)
    code = np.zeros(bits[0].shape, np.min_scalar_type(2**points - 1))
    for bit in reversed(bits):
        code += code
        code += bit
    if mapping == "raw":
        return code
    if points <= 16:
        return _table(mapping, points).take(code)
    turned = (code >> 1) | ((code & 1) << (points - 1))
    return np.where(np.bitwise_count(code ^ turned) <= 2, np.bitwise_count(code), points + 1)


@cache
def _table(mapping, points=8):
    """The label of each code, in scikit-image's order: a look-up that anyone would prepare once."""
    every = np.arange(2**points)

    def turned(code, steps):
        return (code << steps | code >> points - steps) & every[-1]

    if mapping == "ri":
        return np.min([turned(every, steps) for steps in range(points)], 0).astype(np.uint16)
    runs = product(range(1, points), range(points))
    uniform = [0, *(turned(2**ones - 1, -steps % points) for ones, steps in runs), every[-1]]
    table = np.full(2**points, len(uniform) if mapping == "u2" else points + 1, np.uint8)
    table[uniform] = range(len(uniform)) if mapping == "u2" else np.bitwise_count(uniform)
    return table


def counted(labels, bins):
    if labels.dtype == np.uint8 and bins <= 256:
        counts = cv2.calcHist([labels.reshape(len(labels), -1)], [0], None, [bins], [0, bins])
        return counts.ravel() / np.float64(labels.size)
    return np.bincount(labels.ravel(), minlength=bins) / labels.size


def histogram(image, points=8, radius=1, mapping="riu2", mask=None, grid=None, coder=shifted_codes):
    labels = coder(image, points, radius, mapping)
    bins = {"u2": points * (points - 1) + 3, "riu2": points + 2}.get(mapping, 2**points)
    if grid:
        down, across = (np.arange(1, grid) * size // grid for size in labels.shape)
        return joined(
            counted(cell, bins) * cell.size
            for row in np.split(labels, down)
            for cell in np.split(row, across, 1)
        )
    found = counted(labels if mask is None else labels[mask[1:-1, 1:-1]][None], bins)
    return found[np.unique(_table("ri"))] if mapping == "ri" else found


def variance(image):
    return np.var(list(ring(image, 8, 1, 1)), axis=0)


def fastlbp_patches(image, points, radius, side):
    """Its kernel alone, without the processes that its own driver starts."""
    from fastlbp.lbp import uniform_lbp_uint8

    labels = uniform_lbp_uint8(image, points, radius)
    rows, columns = (np.arange(size) // side for size in image.shape)
    patches = np.add.outer(rows * (columns[-1] + 1), columns)
    size = (patches[-1, -1] + 1) * (points + 2)
    return np.bincount((patches * (points + 2) + labels).ravel(), minlength=size)


def window_map(image, mapping, side, coder):
    labels = np.pad(coder(image, mapping=mapping).astype(np.int8), 1, constant_values=-1)
    bins = {"riu2": 10, "u2": 59}[mapping]
    out = np.empty((bins, *image.shape), np.float32)

    def box(marks, target=None):
        options = {"normalize": False, "borderType": cv2.BORDER_CONSTANT}
        return cv2.boxFilter(marks.view(np.uint8), cv2.CV_32F, (side, side), target, **options)

    for label in range(bins):
        box(labels == label, out[label])
    out /= box(labels >= 0)
    return np.moveaxis(out, 0, -1)


def region_table(image, regions, coder):
    joint = regions[1:-1, 1:-1] * 10 + coder(image, mapping="riu2")
    counts = np.bincount(joint.ravel(), minlength=10 * (regions.max() + 1)).reshape(-1, 10)[1:]
    return counts / counts.sum(1, keepdims=True)


def opencv_histogram(image, points, radius):
    """LBPH has only raw codes, so its answer is not compared."""
    cv2.face.LBPHFaceRecognizer_create(radius, points, 1, 1).train([image], np.array([0]))


def joined(histograms):
    whole = np.concatenate(list(histograms))
    return whole / whole.sum()


def each_plane(planes, coder=shifted_codes):
    return joined(histogram(own, 16, 2, coder=coder) for own in np.moveaxis(planes, -1, 0))


def opponents(rgb):
    """scikit-image cannot take its center from another plane."""
    centers = [rgb[2:-2, 2:-2, plane].astype(np.float32) for plane in range(2)]
    rings = {plane: list(ring(rgb[..., plane], 16, 2, 2)) for plane in (1, 2)}
    return [
        counted(labeled([own >= centers[center] for own in rings[around]], "riu2"), 18)
        for center, around in ((0, 1), (0, 2), (1, 2))
    ]


def color_indexing(rgb, coder=shifted_codes):
    r, g, b = (coder(rgb[..., plane], 8, 1, "riu2").astype(np.int16) for plane in range(3))
    return counted(100 * r + 10 * g + b, 1000)


def _unit_floats(rgb):
    return rgb / np.float32(255) if rgb.dtype == np.uint8 else rgb.astype(np.float32)


def _linear(rgb):
    if rgb.dtype == np.uint8:
        return cv2.LUT(rgb, colour.cctf_decoding(np.arange(256) / 255).astype(np.float32))
    return colour.cctf_decoding(rgb).astype(np.float32)


def _lab(linear):
    """Without the scales and offsets that no pattern sees. OpenCV's is too coarse."""
    shares = linear @ (xyz_from_rgb / xyz_from_rgb.sum(1, keepdims=True)).T.astype(np.float32)
    roots = np.where(shares > 216 / 24389, np.cbrt(shares), shares * (841 / 108) + 4 / 29)
    return roots @ np.array([[0, 1, 0], [1, -1, 0], [0, 1, -1]], np.float32).T


def color_contrast(rgb):
    mean = np.stack([sum(ring(rgb[..., plane], 16, 2, 2)) for plane in range(3)], -1)
    own = rgb[2:-2, 2:-2].astype(np.float32)
    angle = np.arctan2(np.linalg.norm(np.cross(own, mean), axis=2), (own * mean).sum(2))
    steps = np.minimum(angle * (1024 / np.pi), 255).astype(np.uint8)
    return joined([histogram(rgb @ _LUMINANCE, 16, 2, "u2"), counted(steps, 256)])


@cache
def _revisions():
    """The two u2 labels that share each code's count."""
    pairs = []
    for code in range(256):
        bits = [code >> point & 1 for point in range(8)]
        trios = [(bits[point - 1], bits[point], bits[(point + 1) % 8]) for point in range(8)]
        cleared = sum((trio[1] and trio != (0, 1, 0)) << point for point, trio in enumerate(trios))
        filled = sum((trio[1] or trio == (1, 0, 1)) << point for point, trio in enumerate(trios))
        changed = [own for own in (cleared, filled) if own != code and _table("u2")[code] == 58]
        pairs.append((changed * 2 or [code] * 2)[:2])
    return _table("u2")[np.array(pairs)]


def rlbp(gray):
    return np.bincount(_revisions().ravel(), histogram(gray, 8, 1, "raw").repeat(2) / 2, 59)


def clbp(gray):
    center = gray[1:-1, 1:-1].astype(np.float32)
    deltas = [own - center for own in ring(gray, 8, 1, 1)]
    sizes = [abs(own) for own in deltas]
    usual = np.float32(np.mean([own.mean() for own in sizes]))
    sign = labeled([own >= -_TIE for own in deltas], "riu2")
    size = labeled([own >= usual for own in sizes], "riu2")
    return counted((sign * 10 + size) * 2 + (center >= gray.mean()), 200)


def ltp(gray):
    center = gray[1:-1, 1:-1].astype(np.float32)
    deltas = [own - center for own in ring(gray, 8, 1, 1)]
    upper = labeled([own >= 5 - _TIE for own in deltas], "u2")
    lower = labeled([own <= _TIE - 5 for own in deltas], "u2")
    return joined([counted(upper, 59), counted(lower, 59)])


def _median(gray, size):
    half = size // 2
    return cv2.medianBlur(np.pad(gray, half, "symmetric"), size)[half:-half, half:-half]


def mrelbp(gray):
    center = inside = _median(gray, 3)
    parts = []
    for radius in (2, 4, 6, 8):
        medians = center if radius == 2 else _median(gray, radius + 1)
        outer = list(ring(medians, 8, radius, radius))
        inner = ring(inside, 8, radius - 2, radius)
        mean = sum(outer) / 8 - _TIE
        around = labeled([own >= mean for own in outer], "riu2")
        radial = labeled([own >= level - _TIE for own, level in zip(outer, inner)], "riu2")
        bright = center[radius:-radius, radius:-radius] >= center.mean()
        parts.append(counted((around * 10 + radial) * 2 + bright, 200))
        inside = medians
    return joined(parts)


def _spectra(kernels, shape):
    """Of kernels whose centers are moved to the origin."""
    placed = np.zeros((len(kernels), *shape), np.complex64)
    for own, kernel in zip(placed, kernels):
        rows, columns = (np.arange(size) - size // 2 for size in kernel.shape)
        own[np.ix_(rows, columns)] = kernel
    return fft.fft2(placed)


def _filtered(image, margin, spectra_for):
    """Through the FFT, with the filters' own transforms kept from one image to the next."""
    shape = tuple(fft.next_fast_len(size + 2 * margin) for size in image.shape)
    spectrum = fft.fft2(np.pad(image.astype(np.float32), margin, "symmetric"), shape)
    found = fft.ifft2(spectra_for(shape) * spectrum, overwrite_x=True)
    return found[:, margin : margin + image.shape[0], margin : margin + image.shape[1]]


@cache
def _gabor_spectra(shape):
    kernels = [
        filters.gabor_kernel(
            0.4 / 2**scale, turn * np.pi / 6, sigma_x=1.4054 * 2**scale, sigma_y=1.8546 * 2**scale
        )
        for scale, turn in product(range(4), range(6))
    ]
    return _spectra(kernels, shape)


def gabor(gray):
    centered = _unit_floats(gray) - _unit_floats(gray).mean()
    magnitudes = abs(_filtered(centered, 45, _gabor_spectra))
    return np.column_stack([magnitudes.mean((1, 2)), magnitudes.std((1, 2))]).ravel()


def dlbp(gray, fitted):
    counts = np.sort(counted(shifted_codes(gray, 16, 2, "ri"), 2**16))[::-1]
    padded = np.pad((gray - gray.mean()).astype(np.float32), 64, "symmetric")
    spectrum = fft.rfft2(padded)
    frequency = np.hypot(fft.fftfreq(padded.shape[0])[:, None], fft.rfftfreq(padded.shape[1]))
    rings = []
    for center in np.array([2, 3.17, 5.04, 8]) / 64:
        transfer = np.exp2(-(((frequency / center - 1) / 0.227) ** 2), dtype=np.float32)
        rings.append(abs(fft.irfft2(spectrum * transfer, padded.shape)[64:-64, 64:-64]).mean())
    kept = fitted.kept
    return np.r_[0.7 * counts[:kept], 0.7 * counts[kept:].sum(), 0.3 * joined([rings])]


@cache
def _mr8_spectra(shape):
    """Two real filters travel as one complex one: an edge and a bar, or the two round ones."""
    y, x = np.mgrid[-24:25, -24:25]

    def balanced(kernel):
        return (kernel - kernel.mean()) / abs(kernel - kernel.mean()).sum()

    kernels = []
    for sigma, angle in product((1, 2, 4), np.arange(6) * np.pi / 6):
        turned = (x + 1j * y) * np.exp(1j * angle) / sigma
        bell = np.exp(-(turned.imag**2) / 2 - turned.real**2 / 18)
        edge, bar = (balanced(special.eval_hermitenorm(own, turned.imag) * bell) for own in (1, 2))
        kernels.append(edge + 1j * bar)
    squared = (x**2 + y**2) / 100
    bell = np.exp(-squared / 2)
    return _spectra([*kernels, balanced(bell) + 1j * balanced((squared - 2) * bell)], shape)


def mr8(gray, fitted):
    *turned, rounded = _filtered((gray - gray.mean()) / gray.std(), 24, _mr8_spectra)
    turned = np.reshape(turned, (3, 6, -1))
    pairs = np.stack([abs(turned.real).max(1), abs(turned.imag).max(1)], 1).reshape(6, -1)
    vectors = np.vstack([pairs, rounded.real.ravel(), rounded.imag.ravel()]).T
    length = np.linalg.norm(vectors, axis=1, keepdims=True)
    words = faiss.knn(vectors * np.log1p(length / 0.03) / length, fitted.vocabulary, 1)[1]
    return counted(words, fitted.length)


def sift(gray, words):
    return counted(
        vq(cv2.SIFT_create().detectAndCompute(gray, None)[1], words.vocabulary)[0], words.words
    )


_TIE = np.float32(1e-4)  # What float32 may lose of a tie between bytes.
_OHTA = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]], np.float32).T
_LUMINANCE = np.array([0.212639, 0.715169, 0.072192], np.float32)
DESCRIPTORS = {
    "lbp-y": lambda rgb: histogram(_linear(rgb) @ _LUMINANCE, 16, 2),
    "lbp-rgb": each_plane,
    "lbp-hsv": lambda rgb: each_plane(cv2.cvtColor(_unit_floats(rgb), cv2.COLOR_RGB2HSV)),
    "lbp-lab": lambda rgb: each_plane(_lab(_linear(rgb))),
    "lbp-ohta": lambda rgb: each_plane(rgb @ _OHTA),
    "oclbp": lambda rgb: joined([3 * each_plane(rgb), *opponents(rgb)]),
    "color-indexing": color_indexing,
    "color-order": lambda rgb: histogram(np.linalg.norm(rgb.astype(np.float32), axis=2), 16, 2),
    "local-color-contrast": color_contrast,
}
GRAY_DESCRIPTORS = {
    "lbp": lambda gray: histogram(gray, 8, 1, "u2"),
    "rlbp": rlbp,
    "clbp": clbp,
    "ltp": ltp,
    "mrelbp": mrelbp,
    "gabor": gabor,
}


def study_features(linear, coder):
    """The color paper's seven descriptors of linear RGB, with LBP-RGB worked out once."""
    linear = linear.astype(np.float32)
    own = each_plane(linear, coder)
    luminance = (linear @ _LUMINANCE)[..., None]
    planes = luminance, cv2.cvtColor(linear, cv2.COLOR_RGB2HSV), _lab(linear), linear @ _OHTA
    y, hsv, lab, ohta = (each_plane(plane, coder) for plane in planes)
    opponent = joined([3 * own, *opponents(linear)])
    return [y, own, hsv, lab, ohta, opponent, color_indexing(linear, coder)]


def nearest_chi2(queries, references):
    return -additive_chi2_kernel(queries, references).max(1)


def nearest_l1(queries, references):
    return faiss.knn(queries, references, 1, faiss.METRIC_L1)[1][:, 0]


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

"""Slow, obvious versions of every kernel. Nothing here imports lbpspectral."""

import math
from itertools import groupby, pairwise

import numpy as np
from scipy import ndimage, optimize, signal, special

TIE = 1e-9


def differences(around, center, points, radius, margin=None, square=False):
    """(point, y, x): each neighbor minus `center`, for pixels `margin` from the edge."""
    margin = math.ceil(radius) if margin is None else margin
    around = np.pad(np.asarray(around, float), 1)
    height, width = around.shape[0] - 2 - 2 * margin, around.shape[1] - 2 - 2 * margin
    result = np.zeros((points, height, width))
    for point in range(points):
        dy, dx = -math.sin(2 * math.pi * point / points), math.cos(2 * math.pi * point / points)
        scale = radius / max(abs(dy), abs(dx)) if square else radius
        dy, dx = dy * scale, dx * scale
        for y in (math.floor(dy), math.floor(dy) + 1):
            for x in (math.floor(dx), math.floor(dx) + 1):
                weight = (1 - abs(dy - y)) * (1 - abs(dx - x))
                if weight > 1e-12:
                    shifted = around[1 + margin + y :, 1 + margin + x :][:height, :width]
                    result[point] += weight * (shifted - center)
    return result


def inner(image, margin):
    return np.asarray(image, float)[margin:-margin, margin:-margin]


def code_of(bits):
    return sum(bit.astype(object) << point for point, bit in enumerate(bits))


def bits_of(code, points):
    return [(code >> point) & 1 for point in range(points)]


def is_uniform(bits):
    return sum(a != b for a, b in zip(bits, bits[1:] + bits[:1])) <= 2


def label(code, points, mapping):
    bits = bits_of(code, points)
    if mapping == "raw":
        return code
    if mapping == "ri":
        return min(sum(b << p for p, b in enumerate(bits[s:] + bits[:s])) for s in range(points))
    if mapping == "riu2":
        return sum(bits) if is_uniform(bits) else points + 1
    ones = sum(bits)
    if not is_uniform(bits):
        return points * (points - 1) + 2
    if ones in (0, points):
        return 0 if ones == 0 else points * (points - 1) + 1
    start = next(p for p in range(points) if bits[p] and not bits[p - 1])
    return 1 + (ones - 1) * points + (points - start) % points


def labels(bits, mapping):
    codes = code_of(bits)
    table = {code: label(code, len(bits), mapping) for code in set(codes.flat)}
    return np.array([table[code] for code in codes.flat], np.uint64).reshape(codes.shape)


def lbp(image, points, radius, mapping, center=None, square=False):
    middle = inner(image if center is None else center, math.ceil(radius))
    return labels(differences(image, middle, points, radius, square=square) >= -TIE, mapping)


def bin_count(points, mapping):
    return {"raw": 2**points, "u2": points * (points - 1) + 3, "riu2": points + 2}[mapping]


def count(values, bins):
    return np.bincount(np.ravel(values).astype(int), minlength=bins)


def histogram(image, points, radius, mapping, center=None):
    return count(lbp(image, points, radius, mapping, center), bin_count(points, mapping))


def joined(histograms):
    whole = np.concatenate(histograms).astype(float)
    return whole / whole.sum()


def rlbp_row(code, points, mapping):
    """One row of the RLBP table, worked out on strings."""
    row, text = np.zeros(bin_count(points, mapping)), format(code, f"0{points}b")
    revised = []
    if not is_uniform(bits_of(code, points)):
        for pattern, middle in (("010", "0"), ("101", "1")):
            ring = text[-1] + text + text[0]
            new = "".join(middle if ring[i : i + 3] == pattern else text[i] for i in range(points))
            revised += [int(new, 2)] if new != text else []
    for new in revised or [code]:
        row[label(new, points, mapping)] += 1 / max(len(revised), 1)
    return row


def rlbp(image, points, radius, mapping):
    return sum(rlbp_row(int(c), points, mapping) for c in lbp(image, points, radius, "raw").flat)


def clbp(image, points=8, radius=1):
    center = inner(image, math.ceil(radius))
    delta = differences(image, center, points, radius)
    sign, size = (
        labels(delta >= -TIE, "riu2"),
        labels(abs(delta) >= abs(delta).mean() - TIE, "riu2"),
    )
    bright = center >= np.mean(image, dtype=float) - TIE
    return joined([count((sign * (points + 2) + size) * 2 + bright, 2 * (points + 2) ** 2)])


def ltp(image, threshold):
    delta = differences(image, inner(image, 1), 8, 1)
    return joined([count(labels(sign * delta >= threshold - TIE, "u2"), 59) for sign in (1, -1)])


def sorted_ri(image):
    return np.sort(count(lbp(image, 16, 2, "ri"), 2**16))[::-1]


def ring_magnitudes(image):
    """Of four circular Gabor filters, on a mirrored copy of the image."""
    padded = np.pad(image - image.mean(), 200, "symmetric")
    frequency = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, padded.shape), indexing="ij"))
    means = []
    for center in np.array([2, 3.17, 5.04, 8]) / 64:
        half_width = center * (2 ** (2 / 3) - 1) / (2 ** (2 / 3) + 1)
        response = np.fft.ifft2(
            np.fft.fft2(padded) * 0.5 ** (((frequency - center) / half_width) ** 2)
        )
        means.append(abs(response[200:-200, 200:-200]).mean())
    return np.array(means)


def mrelbp(image):
    center = inside = ndimage.median_filter(np.asarray(image, float), 3)
    histograms = []
    for radius, size in zip((2, 4, 6, 8), (3, 5, 7, 9)):
        medians = ndimage.median_filter(np.asarray(image, float), size)
        ring = differences(medians, 0, 8, radius)
        radial = ring - differences(inside, 0, 8, radius - 2, margin=radius)
        codes = labels(ring >= ring.mean(0) - TIE, "riu2") * 10 + labels(radial >= -TIE, "riu2")
        histograms.append(
            joined([count(codes * 2 + (inner(center, radius) >= center.mean() - TIE), 200)])
        )
        inside = medians
    return joined(histograms)


def convolve(image, kernel):
    half = len(kernel) // 2
    return signal.fftconvolve(np.pad(image, half, "symmetric"), kernel, "valid")


def gabor(image):
    """Manjunath and Ma's filters, written in space."""
    ratio, top, log4 = 2, 0.4, 2 * math.log(2)
    sigma_u = (ratio - 1) * top / ((ratio + 1) * math.sqrt(log4))
    sigma_v = math.tan(math.pi / 12) * (top - log4 * sigma_u**2 / top)
    sigma_v /= math.sqrt(log4 - log4**2 * sigma_u**2 / top**2)
    y, x = np.mgrid[-45:46, -45:46]
    result = []
    for scale in range(4):
        sx, sy = 2**scale / (2 * math.pi * sigma_u), 2**scale / (2 * math.pi * sigma_v)
        for angle in np.arange(6) * math.pi / 6:
            u, v = (
                x * math.cos(angle) + y * math.sin(angle),
                y * math.cos(angle) - x * math.sin(angle),
            )
            wave = np.exp(-0.5 * (u**2 / sx**2 + v**2 / sy**2) + 2j * math.pi * top / 2**scale * u)
            magnitude = abs(convolve(image - image.mean(), wave / (2 * math.pi * sx * sy)))
            result += [magnitude.mean(), magnitude.std()]
    return np.array(result)


def distances(queries, references, metric):
    a, b = np.asarray(queries, float)[:, None], np.asarray(references, float)[None]
    with np.errstate(all="ignore"):
        if metric == "chi2":
            return np.nansum((a - b) ** 2 / (a + b), 2)
        if metric == "euclidean":
            return np.sqrt(((a - b) ** 2).sum(2))
        if metric == "angle":  # Kahan's formula.
            a, b = (v / np.linalg.norm(v, axis=2, keepdims=True) for v in (a, b))
            return np.degrees(2 * np.arctan2(*(np.linalg.norm(v, axis=2) for v in (a - b, a + b))))
        if metric == "intersection":
            a, b = (np.nan_to_num(v / v.sum(2, keepdims=True)) for v in (a, b))
            return 1 - np.minimum(a, b).sum(2)
        return (abs(a - b) / (b.std(1) if metric == "scaled-l1" else 1)).sum(2)


def lab(xyz, white):
    share = np.asarray(xyz) / white
    fx, fy, fz = np.moveaxis(
        np.where(share > (6 / 29) ** 3, np.cbrt(share), share * 841 / 108 + 4 / 29), -1, 0
    )
    return np.stack([116 * fy - 16, 500 * (fx - fy), 200 * (fy - fz)], -1)


def delta_e94(reference, other, white):
    (l1, a1, b1), (l2, a2, b2) = (np.moveaxis(lab(c, white), -1, 0) for c in (reference, other))
    c1, c2 = np.hypot(a1, b1), np.hypot(a2, b2)
    hue2 = np.maximum((a1 - a2) ** 2 + (b1 - b2) ** 2 - (c1 - c2) ** 2, 0)
    return np.sqrt(
        (l1 - l2) ** 2 + ((c1 - c2) / (1 + 0.045 * c1)) ** 2 + hue2 / (1 + 0.015 * c1) ** 2
    )


class Bianco:
    """Section 3.1, step by step, with Eq. 5 left to SciPy."""

    def __init__(self, weights, training):
        self.weights, self.training = weights, training
        self.units = training / np.linalg.norm(training, axis=1, keepdims=True)
        self.v0 = self.axes(training)
        self.b = self.axes(training - (self.lift(self.v0) @ weights @ training.T).T)

    @staticmethod
    def axes(spectra):
        return np.linalg.svd(spectra, full_matrices=False)[2][:3].T

    def lift(self, basis):
        return basis @ np.linalg.inv(self.weights @ basis)

    def gfc(self, spectrum):
        return abs(self.units @ spectrum) / max(np.linalg.norm(spectrum), 1e-300)

    def span(self, xyz):
        likelihood = self.gfc(self.lift(self.v0) @ xyz)
        chosen = self.training[(likelihood - likelihood.min()) / np.ptp(likelihood) > 0.8]
        v1 = self.axes(chosen) if len(chosen) >= 3 else self.v0
        stable = np.linalg.norm(self.lift(v1)) <= 10 * np.linalg.norm(self.lift(self.v0))
        return np.hstack([v1 if stable else self.v0, self.b])

    def objective(self, spectrum, xyz):
        error = delta_e94(xyz, self.weights @ spectrum, self.weights.sum(1))
        outside = np.maximum(spectrum - 1, 0).sum() + np.maximum(-spectrum, 0).sum()
        return error + 100 * outside + 1 - self.gfc(spectrum).max()

    def optimum(self, xyz):
        """The best of Nelder-Mead, restarted, from two starts."""
        span, best = self.span(xyz), np.inf
        start = np.r_[np.linalg.solve(self.weights @ span[:, :3], xyz), 0, 0, 0]
        for x in (start, np.linalg.lstsq(span, (span @ start).clip(0, 1))[0]):
            for _ in range(2):
                options = {"maxfev": 1500, "xatol": 1e-9, "fatol": 1e-9, "adaptive": True}
                found = optimize.minimize(
                    lambda a: self.objective(span @ a, xyz),
                    x,
                    method="Nelder-Mead",
                    options=options,
                )
                x, best = found.x, min(best, found.fun)
        return best

    def has_metamer(self, xyz):
        span = self.span(xyz)
        limits = np.r_[np.ones(len(span)), np.zeros(len(span))]
        found = optimize.linprog(
            np.zeros(6),
            np.vstack([span, -span]),
            limits,
            self.weights @ span,
            xyz,
            bounds=(None, None),
        )
        return found.status == 0


def smoothest(weights, xyz):
    """The metamer whose logit has the least squared slope."""
    color = {"type": "eq", "fun": lambda z: weights @ special.expit(z) / xyz - 1}
    start = np.full(weights.shape[1], special.logit(xyz[1]))
    found = optimize.minimize(
        lambda z: (np.diff(z) ** 2).sum(), start, constraints=color, tol=1e-12
    )
    return special.expit(found.x)


def smooth_recovery(weights, training, xyz):
    """The smoothest metamer, plus half of what an exact Gaussian process expects it to miss."""

    def place(color):
        shares = color / weights.sum(1)
        x, y, z = 2 * np.sqrt(shares / shares.mean())
        return np.array([3.3 * (x - y), 0.8 * (y - z), 2.5 * np.sqrt(shares.mean())])

    def brightness(color):
        return (color / weights.sum(1)).mean()

    grays = [np.full(weights.shape[1], level**2) for level in np.linspace(0.02, 1, 12)]
    colors = [weights @ own for own in (*grays, *training)]
    misses = [0 * own for own in grays] + [
        (own - smoothest(weights, weights @ own)) / brightness(weights @ own) for own in training
    ]
    usual = np.mean([brightness(own) for own in colors[12:]])
    variances = np.array([1e-4] * 12 + [usual / brightness(own) for own in colors[12:]])
    main = np.linalg.svd(np.array(misses) / np.sqrt(variances)[:, None])[2][:8]

    def nearness(color):
        return np.array([1 / (1 + ((place(color) - place(own)) ** 2).sum()) for own in colors])

    solved = np.linalg.solve([nearness(own) for own in colors] + np.diag(variances), misses)
    blacks = [brightness(own) * nearness(own) @ solved @ main.T @ main for own in xyz]
    return np.array([smoothest(weights, own) + black / 2 for own, black in zip(xyz, blacks)])


def contrast(plane, distance, margin):
    return abs(differences(plane, inner(plane, margin), 4, distance, margin)).mean(0)


def riu2(plane, radius, margin, square=False):
    delta = differences(plane, inner(plane, margin), 8, radius, margin, square)
    return labels(delta >= -1e-12, "riu2").astype(int)


def color_invariant(linear):
    red, green, blue = np.moveaxis(np.log(linear / linear.mean((0, 1)) + 0.02), 2, 0)
    means = [ndimage.uniform_filter(p, 2, origin=-1) for p in (green, red - green, blue - green)]
    fine, (g, r, b) = riu2(green, 1, 3), (riu2(mean, 2, 3, square=True) for mean in means)
    own = contrast(means[0], 2, 3)
    relative = np.digitize(own / own.mean(), 0.06 * 2 ** (np.arange(9) / 1.5))
    absolute = np.digitize(own, 0.002 * 2.0 ** np.arange(9))
    pairs = [[(g, fine)], [(g, relative)], [(g, absolute)], [(g, r), (g, b), (r, b)]]
    parts = [joined([count(10 * u + v, 100) for u, v in part]) for part in pairs]
    opponents = [(red, green), (red, blue), (green, blue)]
    parts.append(joined([histogram(around, 8, 2, "riu2", center) for center, around in opponents]))
    return joined([share * part for share, part in zip((1, 1, 0.15, 1, 1), parts)])


def local_color_contrast(rgb):
    mean = np.stack([differences(rgb[..., c], 0, 16, 2).mean(0) for c in range(3)], -1)
    center = inner(rgb, 2)
    cosine = (center * mean).sum(2) / np.linalg.norm(center, axis=2) / np.linalg.norm(mean, axis=2)
    return joined([count(np.minimum(np.arccos(cosine.clip(-1, 1)) / (np.pi / 4) * 256, 255), 256)])


def noise_robust(image):
    image = image.astype(float)
    image = np.where(
        np.isin(image, [image.min(), image.max()]), ndimage.median_filter(image, 3), image
    )
    impulse = np.pad([[1.0]], 20)
    (fine, a), (middle, b), (coarse, _) = (
        [ndimage.gaussian_filter(x, sigma, truncate=3) for x in (image, impulse)]
        for sigma in (0.8, 2, 3)
    )
    noise = (ndimage.convolve(image, np.outer([1, -2, 1], [1, -2, 1])) ** 2).mean() / 36
    share = min(noise * ((a - b) ** 2).sum() / ((fine - middle) ** 2).mean(), 1)
    planes = [middle + np.sqrt(1 - share) * (fine - middle), middle, coarse]
    deviation = np.sqrt(max(image.var() - noise / 2, image.var() / 4))
    planes = [(plane - image.mean()) / deviation for plane in planes]
    brightness = np.digitize(planes[0], [-1, -0.33, 0.33, 1])
    planes = [np.pad(plane, 6, "symmetric") for plane in planes]
    bits = [differences(p, inner(p, 6), 8, r, 6) >= 0 for p, r in zip(planes, (2, 4, 6))]
    weights = [contrast(p, r, 6) for p, r in zip(planes, (2, 4))]

    def weighted(values, weights, bins):
        return joined([np.bincount(values.ravel().astype(int), weights.ravel(), bins)])

    def reshaped(scale, change):
        level = np.digitize(weights[scale], [0.26, 0.42, 0.68])
        table = weighted(4 * labels(bits[scale], "u2").astype(int) + level, weights[scale], 236)
        table[4:228] = change(table[4:228].reshape(7, 8, 4)).ravel()
        return table

    def damp(table):
        even = table.mean(1, keepdims=True)
        return even + (table - even) / np.sqrt(1 + 4 * ((table - even) ** 2 / (even + 1e-99)).sum())

    codes = [labels(own, "riu2").astype(int) for own in bits]
    arrows = [np.tensordot(np.exp(2j * np.pi * np.arange(8) / 8), own, 1) for own in bits[:2]]
    angle = np.rint(abs(np.angle(arrows[0] * arrows[1].conj())) / (np.pi / 8)) // 2
    angle[np.isin(codes[:2], [0, 8, 9]).any(0)] = 4
    parts = [reshaped(0, damp), *(reshaped(scale, lambda t: np.sort(t, 1)) for scale in (0, 1))]
    parts += [
        weighted(50 * codes[0] + 5 * c + e, weights[0] ** 2, 500)
        for c, e in zip(codes[1:], (angle, brightness))
    ]
    return joined([share * part for share, part in zip((2, 1, 0.7, 1, 0.7), parts)])


def mr8_bank():
    """Six edges and six bars at each scale, then a Gaussian and its Laplacian."""
    y, x = np.mgrid[-24:25, -24:25]
    bank = []
    for sigma in (1, 2, 4):
        for order in (1, 2):
            for angle in np.arange(6) * math.pi / 6:
                turned = (x + 1j * y) * np.exp(1j * angle) / sigma
                profile = special.eval_hermitenorm(order, turned.imag) * np.exp(
                    -(turned.imag**2) / 2
                )
                bank.append(profile * np.exp(-(turned.real**2) / 18))
    squared = (x**2 + y**2) / 10**2
    bank += [np.exp(-squared / 2), (squared - 2) * np.exp(-squared / 2)]
    return [(own - own.mean()) / abs(own - own.mean()).sum() for own in bank]


def variance(image, points, radius):
    return differences(image, 0, points, radius).var(0)


def lbp_var(image, edges):
    levels = np.digitize(variance(image, 8, 1), edges)
    return joined(
        [count(lbp(image, 8, 1, "riu2") * (len(edges) + 1) + levels, 10 * (len(edges) + 1))]
    )


def lbp_hf(image):
    codes, features = lbp(image, 8, 1, "raw"), []
    for ones in range(1, 8):
        runs = [sum(1 << (turn + bit) % 8 for bit in range(ones)) for turn in range(8)]
        counts = np.array([(codes == run).sum() for run in runs])
        features += [abs(counts @ np.exp(-2j * np.pi * k * np.arange(8) / 8)) for k in range(5)]
    return joined([features, histogram(image, 8, 1, "u2")[[0, -2, -1]]])


def multiblock(image, size):
    sums = signal.convolve2d(image.astype(int), np.ones((size, size), int), "valid")
    ring = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]
    bits = [
        inner(np.roll(sums, (-dy * size, -dx * size), (0, 1)) >= sums, size) > 0 for dy, dx in ring
    ]
    return count(labels(bits, "u2"), 59)


def lbp_top(video, radii):
    t, margin = math.ceil(radii[0]), math.ceil(max(radii[1:]))
    centers = np.mgrid[
        t : len(video) - t, margin : video.shape[1] - margin, margin : video.shape[2] - margin
    ]
    histograms = []
    for up, right in ((1, 2), (0, 2), (0, 1)):
        bits = []
        for angle in np.arange(8) * math.pi / 4:
            place = centers.astype(float)
            place[up] -= radii[up] * math.sin(angle)
            place[right] += radii[right] * math.cos(angle)
            neighbor = ndimage.map_coordinates(video.astype(float), place, order=1, mode="nearest")
            bits.append(neighbor >= video[tuple(centers)] - TIE)
        histograms.append(count(labels(bits, "u2"), 59))
    return joined(histograms)


def spectral_lbp(cube):
    groups = np.repeat(cube, 16, 2).reshape(*cube.shape[:2], 16, -1).mean(3)
    parts = []
    for lag in (1, 2, 4, 8):
        for low in range(16 - lag):
            a, b = groups[..., low], groups[..., low + lag]
            difference = inner((a - b) / (a + b), 1)
            step = np.floor(16.5 + np.sign(difference) * 20 * np.sqrt(abs(difference))).clip(0, 31)
            parts += [joined([count(step, 32)]), 0.2 * joined([histogram(b, 8, 1, "riu2", a)])]
    return joined([*parts, 0.2 * 49 * joined([histogram(cube.mean(2), 8, 1, "u2")])])


def blobs(image):
    """Each connected part of each upper level set: its pixels, level and the level below."""
    levels = np.unique(image)
    for below, level in pairwise(levels):
        parts, number = ndimage.label(image >= level)
        for index in range(1, number + 1):
            yield frozenset(zip(*np.nonzero(parts == index))), level, below


def blob_shape(pixels):
    places = np.array(list(pixels))
    return min(int(math.log2(len(places))), 11), (places.var(0).sum() + 1 / 6) / len(places)


def pattern_spectrum(image):
    spectrum = np.zeros((2, 12, 8))
    for own, sign in zip(spectrum, (1, -1)):
        for pixels, level, below in blobs(sign * image.astype(int)):
            octave, elongation = blob_shape(pixels)
            own[octave, np.digitize(elongation, 0.17 * 1.25 ** np.arange(7))] += len(pixels) * (
                level - below
            )
    return spectrum.ravel() / spectrum.sum()


def hat_transform(image):
    features = np.zeros((2, 3, 12))
    for own, sign in zip(features, (1, -1)):
        values = sign * image.astype(int)
        hats, below_now = [], []  # Each blob of the level below, with its hat.
        for _, group in groupby(blobs(values), lambda blob: blob[1]):
            level_blobs, now = list(group), []
            for pixels, level, below in level_blobs:
                parent, hat = next((pair for pair in below_now if pixels <= pair[0]), (None, None))
                if parent is None or sum(other <= parent for other, *_ in level_blobs) > 1:
                    hats.append(hat := {"base": pixels, "height": 0})
                hat["height"] += level - below
                now.append((pixels, hat))
            below_now = now
        for hat in hats:
            octave, elongation = blob_shape(hat["base"])
            own[:, octave] += 1, hat["height"] / image.std(), elongation
        own[1:] /= np.maximum(own[0], 1)
        own[0] /= image.size
    return features.ravel()


def robust(rgb):
    """Each histogram, in the descriptor's order, summing to 1."""
    levels = [np.moveaxis(rgb, 2, 0).astype(float)]
    binomial = np.outer(*[np.array([1, 4, 6, 4, 1]) / 16] * 2)
    for _ in range(2):
        levels.append(ndimage.convolve(levels[-1], binomial[None])[:, ::2, ::2])
    mix = np.array([0.25, 0.5, 0.25])
    mean, found = np.tensordot(mix, levels[2], 1).mean(), []
    for level in levels:
        y, r, g, b = np.log(np.array([np.tensordot(mix, level, 1), *level]) / mean + 0.12)
        found += robust_shape(y)
        found += robust_tints([y, r - g, b - g]) if level is not levels[0] else []
    return found


def joint_shares(codes, shape, weights):
    bins = np.ravel_multi_index([np.ravel(own).astype(int) for own in codes], shape)
    return joined([np.bincount(bins, weights.ravel(), math.prod(shape))])


def around(plane, radius, square=False):
    return differences(np.pad(plane, 3, "symmetric"), plane, 8, radius, 3, square)


def robust_shape(plane):
    near, ring = around(plane, 1), around(plane, 2)
    far = around(ndimage.gaussian_filter(plane, 1.2, truncate=3), 3)
    strength = abs(near).mean(0) + 1e-6
    signs = [near, far, abs(near) - strength, ring - ring.mean(0)]
    codes = [labels(own >= 0, "riu2").astype(int) for own in signs]
    arrows = [np.tensordot(np.exp(2j * np.pi * np.arange(8) / 8), own >= 0, 1) for own in signs[:2]]
    angle = np.rint(abs(np.angle(arrows[0] * arrows[1].conj())) / (np.pi / 8)) // 2
    angle[np.isin(codes[:2], [0, 8, 9]).any(0)] = 4
    level = np.digitize(strength / 0.006, [1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48])
    return [
        joint_shares([codes[0], codes[1], angle], (10, 10, 5), strength),
        joint_shares([codes[0], level], (10, 12), strength),
        joint_shares([codes[0], codes[2]], (10, 10), strength),
        joint_shares([codes[0], codes[3]], (10, 10), strength),
        joint_shares([labels(near >= 0, "u2")], (59,), strength),
    ]


def robust_tints(planes):
    steps = [around(plane, 2, square=True) for plane in planes]
    codes = [labels(own >= 0, "riu2") for own in steps]
    energy = (steps[0] ** 2).sum(0) + 1e-12
    slopes = [(steps[0] * own).sum(0) / energy for own in steps[1:]]
    deviations = [own - ndimage.gaussian_filter(own, 3, truncate=2.5) for own in planes]

    def measured(values, scales, shape, weights):
        shares = [own / (abs(own) + scale) / 2 + 0.5 for own, scale in zip(values, scales)]
        return joint_shares([own * count for own, count in zip(shares, shape)], shape, weights)

    return [
        *(joint_shares([codes[0], own], (10, 10), energy**0.5) for own in codes[1:]),
        measured(slopes, (0.1, 0.15), (12, 12), energy**0.5),
        measured(deviations, (0.1, 0.012, 0.018), (5, 7, 7), energy**0),
        measured(planes[1:], (0.2, 0.3), (16, 16), energy**0),
    ]

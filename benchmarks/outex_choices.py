"""How far each choice that the color paper leaves open moves its Table 1, on Outex 13 as stored."""

import numpy as np
import peers
from report import parser, percent, publish
from skimage import color
from skimage.color.colorconv import xyz_from_rgb

import lbpspectral as ls
from lbpspectral.studies.illuminants import DESCRIPTORS

PAPER = [81.0, 86.3, 88.1, 88.5, 86.3, 93.1, 73.8]
NAMES = ["Y", "RGB", "HSV", "Lab", "Ohta", "OCLBP", "Color Indexing"]


def accuracy(textures, features, metric="chi2"):
    train = textures.train
    found = ls.predict(features[~train], features[train], textures.labels[train], metric)
    return np.mean(found == textures.labels[~train])


def planes_of(rgb, is_linear):
    """Y, RGB, HSV, Lab and Ohta, each with its usual range from 0 to 255."""
    linear = rgb / 255 if is_linear else peers.colour.cctf_decoding(rgb / 255)
    xyz = linear @ xyz_from_rgb.T
    ohta = rgb @ np.array([[4, 4, 4], [6, 0, -6], [-3, 6, -3]]).T / 12 + [0, 128, 128]
    lab = color.xyz2lab(xyz) * [2.55, 1, 1] + [0, 128, 128]
    return [255 * xyz[..., 1:2], rgb, 255 * color.rgb2hsv(rgb), lab, ohta]


def ours(planes, points, radius, mapping):
    return ls.lbp(planes, points, radius, mapping, axes=(1, 2))


def of_scikit_image(planes, points, radius, mapping):
    """Its rounding decides the ties."""
    by_plane = np.moveaxis(planes, -1, 1)
    codes = [[peers.codes(own, points, radius, mapping) for own in image] for image in by_plane]
    return np.moveaxis(np.array(codes), 1, -1)


def with_strict_ties(planes, points, radius, mapping):
    """A neighbor must exceed the center. The labels are those of the negative, in another order."""
    return ours(-planes.astype(np.float64) + 1024, points, radius, mapping)


def on_a_square(planes, points, radius, mapping):
    return ls.lbp(planes, points, radius, mapping, sampling="square", axes=(1, 2))


def histograms(labels):
    each = labels.reshape(len(labels), -1, labels.shape[-1]).swapaxes(1, 2)
    bins = int(labels.max()) + 1
    return np.array([np.hstack([peers.counted(own, bins) for own in image]) for image in each])


def variant(textures, is_linear=False, rounded=False, mapping="riu2", codes=ours):
    planes = planes_of(textures.images, is_linear)
    planes = [np.rint(own).clip(0, 255).astype(np.uint8) if rounded else own for own in planes]
    found = [accuracy(textures, histograms(codes(own, 16, 2, mapping))) for own in planes]
    if rounded or is_linear or mapping != "riu2":  # These leave Color Indexing as it is.
        return percent(found) + [""] * 2
    joint = codes(textures.images, 8, 1, "riu2").astype(int) @ [[100], [10], [1]]
    return [*percent(found), "", *percent([accuracy(textures, histograms(joint))])]


def main(arguments=None):
    options = parser(__doc__).parse_args(arguments)
    data = options.data
    textures = ls.datasets.load(data / "outex13") if data else ls.datasets.sample(3, 4, 24)
    features = [ls.describe(textures, name) for name in DESCRIPTORS]

    def with_metric(metric):
        return percent(accuracy(textures, own, metric) for own in features)

    rows = {
        "The paper": PAPER,
        "Our defaults": with_metric("chi2"),
        "L1 in place of χ²": with_metric("l1"),
        "Euclidean in place of χ²": with_metric("euclidean"),
        "Stored values taken as linear": variant(textures, is_linear=True),
        "Planes rounded to 8 bits": variant(textures, rounded=True),
        "Linear and rounded": variant(textures, is_linear=True, rounded=True),
        "scikit-image's inexact ties": variant(textures, codes=of_scikit_image),
        "A tie gives 0": variant(textures, codes=with_strict_ties),
        "Neighbors on a square": variant(textures, codes=on_a_square),
        "u2 in place of riu2": variant(textures, mapping="u2"),
        "u2, linear and rounded": variant(textures, is_linear=True, rounded=True, mapping="u2"),
    }
    publish(options, "outex-choices", ["", *NAMES], [[name, *row] for name, row in rows.items()])


if __name__ == "__main__":
    main()

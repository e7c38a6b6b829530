"""Codes of 8-bit images are worked out in float32, and must equal the definition all the same."""

import naive
import numpy as np
import pytest

import lbpspectral as ls


def close_calls(points, radius, point, count=400):
    """Patches in which one neighbor comes as close to the center as 8 bits allow, on both sides."""
    angle = 2 * np.pi * point / points
    reach = int(np.ceil(radius))
    top, down = divmod(reach - radius * np.sin(angle), 1)
    left, right = divmod(reach + radius * np.cos(angle), 1)
    random = np.random.default_rng(point)
    squares = random.integers(0, 256, (3_000_000, 2, 2), np.uint8)
    values = squares @ [1 - right, right] @ [1 - down, down]
    closest = np.argsort(abs(values - values.round()))[:count]
    patches = random.integers(0, 256, (count, 2 * reach + 1, 2 * reach + 1), np.uint8)
    patches[:, int(top) : int(top) + 2, int(left) : int(left) + 2] = squares[closest]
    patches[:, reach, reach] = values[closest].round()
    return np.hstack(patches)


@pytest.mark.parametrize(
    ("points", "radius", "point"),
    [(16, 2, 1), (16, 2, 2), (16, 2, 11), (24, 3, 1), (24, 3, 2), (24, 3, 3), (12, 2.5, 1)],
)
def test_the_closest_calls_get_the_exact_bit(points, radius, point):
    image = close_calls(points, radius, point)
    assert np.array_equal(ls.lbp(image, points, radius), naive.lbp(image, points, radius, "raw"))


@pytest.mark.parametrize(("points", "radius"), [(8, 1), (16, 2), (24, 3), (7, 1.3), (40, 5.5)])
@pytest.mark.parametrize("sampling", ["circular", "square"])
def test_bytes_give_the_codes_of_wider_integers(points, radius, sampling):
    random = np.random.default_rng(0)
    steps = random.integers(0, 2, (70, 300), np.uint8)
    for image in (steps * 255, steps + 254, random.integers(0, 256, (70, 300), np.uint8)):
        wide = ls.lbp(image.astype(np.uint16), points, radius, sampling=sampling)
        assert np.array_equal(ls.lbp(image, points, radius, sampling=sampling), wide)


def test_counts_of_one_label_outgrow_a_byte():
    flat = np.zeros((500, 700), np.uint8)
    counts = ls.lbp_histogram(flat, 8, 40, "riu2", normalize=False)
    assert counts[8] == counts.sum() == 420 * 620

"""Codes of narrow types are worked out in float32, and must equal the definition all the same."""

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
    [
        (16, 2, 1),
        (16, 2, 2),
        (16, 2, 3),
        (16, 2, 11),
        (8, 1, 1),
        (8, 3, 5),
        (24, 3, 1),
        (24, 3, 2),
        (24, 3, 3),
        (12, 2.5, 1),
    ],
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
        wide = ls.lbp(image.astype(np.int32), points, radius, sampling=sampling)
        assert np.array_equal(ls.lbp(image, points, radius, sampling=sampling), wide)


def close_floats(random, points, radius, cancel, count=4000):
    """Patches whose center lies within rounding of neighbor 1, whose terms may `cancel`."""
    reach, angle = int(np.ceil(radius)), 2 * np.pi / points
    top, down = divmod(reach - radius * np.sin(angle), 1)
    left, right = divmod(reach + radius * np.cos(angle), 1)
    weights = np.outer([1 - down, down], [1 - right, right])
    patches = random.uniform(0.5, 1, (count, 2 * reach + 1, 2 * reach + 1)).astype(np.float32)
    squares = patches[:, int(top) : int(top) + 2, int(left) : int(left) + 2]
    if cancel:
        squares[:, 0, 1] -= 0.999 * (squares * weights).sum((1, 2)) / weights[0, 1]
    for _ in range(30):  # The center may be one of the square.
        patches[:, reach, reach] = (squares * weights).sum((1, 2))
    return patches


@pytest.mark.parametrize(("points", "radius"), [(8, 1), (16, 2), (24, 3), (7, 1.3)])
@pytest.mark.parametrize("unit", [1, 2.0**-140, 2.0**-100, 2.0**-20, 2.0**115, 2.0**123])
def test_float32_gives_the_codes_of_float64(points, radius, unit):
    random = np.random.default_rng(0)
    last_bits = 1 + random.integers(0, 3, (71, 133)) * 2.0**-23
    zeros = random.choice([-0.0, 0.0, 1, -(2.0**-9)], (71, 133), p=[0.45, 0.45, 0.05, 0.05])
    holes = np.where(random.random((71, 133)) < 0.001, np.nan, random.random((71, 133)))
    patches = [close_floats(random, points, radius, cancel) for cancel in (False, True)]
    few_ties = random.integers(0, 3000, (150, 290)) / 3000
    for image in (*patches, -patches[0], last_bits, -last_bits, zeros, holes, few_ties):
        narrow = (image.astype(float) * unit).astype(np.float32)
        found, expected = (
            ls.lbp(own, points, radius, axes=(-2, -1)) for own in (narrow, narrow.astype(float))
        )
        assert np.array_equal(found, expected)


@pytest.mark.parametrize("dtype", ["u2", "i2", "i1"])
def test_small_integers_give_the_codes_of_wider_ones(dtype):
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    steps = random.integers(0, 2, (70, 300))
    noise = random.integers(limits.min, limits.max + 1, (400, 300))
    for image in (limits.max - steps, limits.min + steps, noise):
        wide = ls.lbp(image.astype(np.int32), 16, 2)
        assert np.array_equal(ls.lbp(image.astype(dtype), 16, 2), wide)


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
@pytest.mark.parametrize("width", [9, 16, 17, 150])
def test_any_steps_between_pixels_give_the_same_codes(dtype, width):
    image = np.random.default_rng(0).integers(0, 256, (40, width, 12)).astype(dtype)
    views = [image[..., :count].copy()[..., -1] for count in (2, 3, 4)]
    for view in (*views, image[:, ::-1, 0], image[..., 0].T.copy().T):
        assert np.array_equal(ls.lbp(view), ls.lbp(view.copy()))


def test_counts_of_one_label_outgrow_a_byte():
    flat = np.zeros((500, 700), np.uint8)
    counts = ls.lbp_histogram(flat, 8, 40, "riu2", normalize=False)
    assert counts[8] == counts.sum() == 420 * 620


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_few_flat_patches_or_many_give_the_same_codes_as_float64(dtype):
    random = np.random.default_rng(0)
    for patches in (1, 2, 3, 30, 3000):
        image = random.integers(0, 256, (75, 203), np.uint8)
        for y, x in random.integers(0, image.shape, (patches, 2)):
            image[y : y + 3, x : x + 3] = image[y, x]
        assert np.array_equal(
            ls.lbp(image.astype(dtype), 16, 2), ls.lbp(image.astype(float), 16, 2)
        )

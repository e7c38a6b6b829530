from functools import partial

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lbpspectral.kernels import simd
from lbpspectral.kernels.filters.interleaving import interleaved
from lbpspectral.kernels.jit import In, Out, kernel
from lbpspectral.kernels.recovery.palette import paint


def run(function, a, b, dtype=None):
    """`function` of two vectors of 16 lanes."""

    def body(first, second, out):
        out[0] = function(first.load(16), second.load(16))

    out = np.zeros(16, dtype or a.dtype)
    kernel(_call, _body=simd.vectorized(body))(a, b, out)
    return out


_body = None


def _call(a: In, b: In, out: Out) -> None:
    _body(a, b, out)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
def test_operators_mean_what_they_do_in_numpy(rng, dtype):
    def formula(a, b):
        return simd.where((a > b) | (a == 3), 5 - a * b, simd.maximum(a, 7) + simd.minimum(a, b))

    a, b = rng.integers(-9, 9, (2, 16)).astype(dtype)
    assert_array_equal(run(formula, a, b), formula(a, b))


def test_bits_conversions_and_shuffles(rng):
    a, b = rng.integers(0, 2**16, (2, 16), np.uint16)
    assert_array_equal(
        run(lambda a, b: simd.popcount(~a ^ b >> 3), a, b), np.bitwise_count(~a ^ b >> 3)
    )
    assert_array_equal(run(lambda a, _: a.view("i2").astype("f8"), a, b, "f8"), a.view("i2"))
    odd = list(range(1, 32, 2))
    assert_array_equal(run(lambda a, b: simd.concatenate([a, b])[odd], a, b), np.r_[a, b][odd])


def test_reducing_and_sorting(rng):
    a, b = rng.random((2, 16))
    assert_allclose(run(lambda a, b: a.multiply_add(b, 1).reduce(), a, b)[0], a @ b + 16)
    assert_array_equal(
        run(lambda a, b: simd.sort([a, b, 1 - a])[1], a, b), np.median([a, b, 1 - a], 0)
    )


def test_loops_branches_and_partial_stores():
    def body(values, _, out):
        running = simd.Variable(values.shape[0].constant([0] * 4))
        for start in simd.loop(values.shape[0], 4):
            with simd.when(start > 0):
                running.value += (values + start).load(4)
        out.store(running.value, running.value > 13)

    out = np.full(4, -1)
    kernel(_call, _body=simd.vectorized(body))(np.arange(12), out, out)
    assert out.tolist() == [-1, 14, 16, 18]


def test_lanes_have_no_truth_value():
    with pytest.raises(TypeError, match="where"):
        run(lambda a, b: a if a > b else b, np.zeros(16), np.zeros(16))


@pytest.mark.parametrize(
    ("dtype", "side"), [("f4", 16), ("f4", 8), ("f4", 4), ("f8", 8), ("u1", 16)]
)
def test_transposing(rng, dtype, side):
    def body(square, _, out):
        rows = [(square + row * side).load(side) for row in range(side)]
        for row, values in enumerate(simd.transpose(rows)):
            out[row * side] = values

    square = rng.permutation(side * side).astype(dtype).reshape(side, side)
    out = np.zeros_like(square)
    kernel(_call, _body=simd.vectorized(body))(square, square, out)
    assert_array_equal(out, square.T)


@pytest.mark.parametrize("dtype", ["u1", "i2", ">u2", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(16, 16), (3, 37, 31), (2, 3, 17, 50), (40, 5)])
def test_interleaving_is_a_copy_in_c_order(rng, dtype, shape):
    values = rng.integers(0, 256, shape).astype(dtype)
    for band_axis in range(len(shape)):
        stored = np.moveaxis(np.moveaxis(values, -1, band_axis).copy(), band_axis, -1)[..., ::-1]
        found = interleaved(stored)
        assert found.flags.c_contiguous
        assert_array_equal(found, values[..., ::-1], strict=True)


@pytest.mark.parametrize("count", [1, 8, 9, 16, 17, 32, 40, 64])
def test_bits_of_positive_floats_and_of_truths(rng, count):
    lanes = simd.register_bytes() // 2

    def body(values, _, out):
        def later(bit):
            own = (values + bit * lanes).load(lanes)
            return own > 0 if bit % 3 == 2 else own

        out[0] = simd.positive_bits([partial(later, bit) for bit in range(count)])

    choices = np.array([0, 2.0**-133, 1, 3e38, np.inf], np.float32)
    values = rng.choice([*choices, *-choices], (count, lanes))
    out = np.zeros(lanes, np.uint64)
    kernel(_call, _body=simd.vectorized(body))(values, values, out)
    assert out.tolist() == [sum(2**bit for bit in range(count) if own[bit] > 0) for own in values.T]


def test_the_stack_is_aligned_for_spilled_registers():
    @simd.vectorized
    def body(address):
        simd.Memory.at(address, np.int64)[0] = address

    function = numba.njit("void(int64)")(lambda address: body(address))
    (text,) = function.inspect_llvm().values()
    assert f"alignstack={simd.register_bytes()}" in text


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("pixels", [1, 4, 7, 50])
def test_painting_looks_up_each_pixels_color(rng, dtype, pixels):
    colors, index = rng.random((9, 3)).astype(dtype), rng.integers(0, 9, (2, pixels), np.int32)
    out = np.zeros((2, 3, pixels), dtype)
    paint(colors, index, False, out)
    assert_array_equal(out, colors[index].transpose(0, 2, 1))

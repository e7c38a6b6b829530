"""Which training spectra resemble a color."""

import numpy as np

from ...jit import In, Out, kernel
from ...simd import Lanes, Memory, Variable, loop, maximum, minimum, vectorized
from ...simd.vectors import BLOCK


@kernel
def select(xyz: In, likelihoods: In, threshold: float, row: Out, out: Out) -> None:
    """Set a bit for each training spectrum whose min-max normalized GFC is above `threshold`.

    `xyz @ likelihoods` is the first estimate's GFC but for the estimate's length, which the
    normalization removes. Its padding repeats a real spectrum.
    """
    for color in range(len(xyz)):
        _select(xyz[color], likelihoods, threshold, row, out[color])


@vectorized
def _select(
    color: Memory, likelihoods: Memory, threshold: Lanes, values: Memory, out: Memory
) -> None:
    length, (x, y, z) = values.shape[0], (color[axis] for axis in range(3))
    low, high = (Variable(length.constant([own] * BLOCK, np.float64)) for own in (np.inf, 0))
    for start in loop(length, BLOCK):
        of_x, of_y, of_z = ((likelihoods + length * axis + start).load(BLOCK) for axis in range(3))
        block = abs(of_z.multiply_add(z, of_y.multiply_add(y, of_x * x)))
        values[start] = block
        low.value, high.value = minimum(block, low.value), maximum(block, high.value)
    least = low.value.reduce(minimum)
    cut = least + threshold * (high.value.reduce(maximum) - least)
    for word in loop(out.shape[0]):
        out[word] = ((values + word * BLOCK).load(BLOCK) > cut).view(np.uint32)

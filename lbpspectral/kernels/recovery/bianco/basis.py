"""Bianco's adaptive basis: which training spectra resemble a color, and their three main axes."""

import math

import numpy as np

from ...jit import In, Out, helper, kernel
from ...simd import Lanes, Memory, Variable, loop, maximum, minimum, vectorized
from ...simd.vectors import BLOCK, combine, dot, lowest_bit, mix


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


def exact_coordinates(coordinates: np.ndarray) -> np.ndarray:
    """Scaled and rounded to whole numbers whose products, and all their sums, are exact."""
    return np.round(coordinates * (2.0**26 / np.linalg.norm(coordinates)))


@helper
def update_gram(
    selection: np.ndarray, held: np.ndarray, spectra: np.ndarray, gram: np.ndarray
) -> None:
    """Turn the Gram matrix of the spectra that `held` selects into that of `selection`.

    Like selections differ in a few spectra. The sums are exact, so the path taken leaves no trace.
    """
    for word in range(len(selection)):
        changed = np.int64(selection[word] ^ held[word])
        while changed:
            bit = lowest_bit(changed)
            changed &= changed - 1
            if word * BLOCK + bit < len(spectra):
                _add_outer(
                    1.0 if selection[word] >> bit & 1 else -1.0,
                    spectra[word * BLOCK + bit],
                    gram,
                    gram,
                )
        held[word] = selection[word]


@vectorized
def _add_outer(factor: Lanes, vector: Memory, matrix: Memory, out: Memory) -> None:
    rows, length = matrix.shape
    for start in loop(length, BLOCK):
        scaled = (vector + start).load(BLOCK) * factor
        for row in loop(rows):
            at = row * length + start
            out[at] = scaled.multiply_add(vector[row], (matrix + at).load(BLOCK))


@helper
def main_axes(gram: np.ndarray, rest: np.ndarray, out: np.ndarray) -> bool:
    """Put a Gram matrix's first three eigenvectors in `out[:3]`, and tell if it has three.

    They come one by one, by power iteration on what the earlier ones leave.
    """
    total, image = 0.0, out[3]
    for row in range(len(gram)):
        total += gram[row, row]
    _add_outer(0.0, gram[0], gram, rest)
    for axis in range(3):
        vector, start = out[axis], 0
        for row in range(len(rest)):
            start = row if rest[row, row] > rest[start, start] else start
        if not rest[start, start] > 1e-9 * total:
            return False
        mix(1 / math.sqrt(dot(rest[start], rest[start])), rest[start], 0.0, rest[start], vector)
        for _ in range(2000):
            combine(rest, vector, image)
            strength = dot(image, vector)
            length2 = dot(image, image)
            combine(rest, image, vector)
            combine(rest, vector, image)
            mix(1 / math.sqrt(dot(image, image)), image, 0.0, image, vector)
            if strength**2 > (1 - 1e-12) * length2:
                break
        _add_outer(-strength, vector, rest, rest)
    return True


@helper
def invert(matrix: np.ndarray, out: np.ndarray) -> None:
    """The inverse of the leading 3×3 block, by cofactors."""
    for i in range(3):
        for j in range(3):
            a, b, c, d = (j + 1) % 3, (j + 2) % 3, (i + 1) % 3, (i + 2) % 3
            out[i, j] = matrix[a, c] * matrix[b, d] - matrix[a, d] * matrix[b, c]
    determinant = matrix[0, 0] * out[0, 0] + matrix[0, 1] * out[1, 0] + matrix[0, 2] * out[2, 0]
    for i in range(3):
        for j in range(3):
            out[i, j] /= determinant

"""Bianco's adaptive basis: the three main axes of the training spectra that resemble a color."""

from typing import Generic, NamedTuple

import numpy as np
from numba import types

from ...jit import helper
from ...simd import (
    Lanes,
    Memory,
    Values,
    Variable,
    loop,
    popcount,
    returning,
    total,
    vectorized,
    when,
    where,
)
from ...simd.vectors import BLOCK, combine, copy, dot, lowest_bit, mix, zeros
from .model import Model, Span

_MOST_ITERATIONS = 2000


class Basis(NamedTuple, Generic[Values]):
    """One thread's room to find it. Coordinates are on the model's components."""

    held: Values  # A selection, with a bit for each training spectrum,
    gram: Values  # and the Gram matrix of their coordinates.
    rest: Values  # What the axes so far leave of that.
    axes: Values  # (3, coordinate)
    product: Values  # `rest` times an axis.
    spectra: Values  # (3, band): the axes again,
    colors: Values  # their XYZ,
    inverse: Values  # and the inverse of those.


def basis(model: Model) -> Basis:
    rank, width = len(model.components), model.coordinates.shape[1]
    return Basis(
        held=np.zeros(model.units.shape[1] // BLOCK, np.uint32),
        gram=zeros(rank, width),
        rest=zeros(rank, width),
        axes=zeros(3, width),
        product=zeros(width),
        spectra=zeros(3, model.lift.shape[1]),
        colors=zeros(3, 3),
        inverse=zeros(3, 3),
    )


def exact_coordinates(coordinates: np.ndarray) -> np.ndarray:
    """Scaled and rounded to whole numbers whose products, and all their sums, are exact."""
    return np.round(coordinates * (2.0**26 / np.linalg.norm(coordinates)))


@helper
def adapt(selection: np.ndarray, model: Model, work: Basis, span: Span) -> None:
    """Take the span's lift from V₁, or from V₀ where V₁ is missing or ill-conditioned.

    V₁'s axes come one by one, by power iteration on what the earlier ones leave.
    """
    _update_gram(selection, model.coordinates, work)
    least = 1e-9 * _start_over(work)
    found = 0
    while found < len(work.axes) and _guess_axis(work, found) > least:
        for _ in range(_MOST_ITERATIONS):
            if _improve_axis(work, found):
                break
        _remove_axis(work, found)
        found += 1
    is_adapted = found == len(work.axes) and _lift(model, work, span) <= model.largest_lift
    _finish_span(is_adapted, model, span)


@vectorized
def _update_gram(selection: Memory, spectra: Memory, work: Basis) -> None:
    """Turn the Gram matrix of the spectra that are held into that of `selection`.

    Like selections differ in a few spectra. The sums are exact, so the path taken leaves no trace.
    """
    for word in loop(selection.shape[0]):
        wanted = selection[word].astype(np.int64)
        changed = Variable(wanted ^ work.held[word].astype(np.int64))
        for _ in loop(popcount(changed.value)):
            bit = lowest_bit.emit(changed.value)
            changed.value &= changed.value - 1
            sign = where((wanted >> bit) & 1 > 0, bit.constant(1, np.float64), -1)
            with when(word * BLOCK + bit < spectra.shape[0]):
                _add_outer(sign, spectra.row(word * BLOCK + bit), work.gram)
        work.held[word] = wanted


def _add_outer(factor: Lanes, vector: Memory, matrix: Memory) -> None:
    rows, length = matrix.shape
    for start in loop(length, BLOCK):
        scaled = (vector + start).load(BLOCK) * factor
        for row in loop(rows):
            own = matrix.row(row) + start
            own.store(scaled.multiply_add(vector[row], own.load(BLOCK)))


@returning(types.float64)
def _start_over(work: Basis) -> Lanes:
    """Copy the Gram matrix to `rest`. Returns its trace."""
    rows = work.gram.shape[0]
    trace = Variable(rows.constant(0, np.float64))
    for row in loop(rows):
        copy.emit(work.gram.row(row), work.rest.row(row))
        trace.value += work.gram.row(row)[row]
    return trace.value


@returning(types.float64)
def _guess_axis(work: Basis, axis: Lanes) -> Lanes:
    """Start an axis as the row of `rest` with the largest diagonal entry. Returns that entry."""
    best, largest = Variable(axis.constant(0)), Variable(work.rest[0])
    for row in loop(work.rest.shape[0]):
        entry = work.rest.row(row)[row]
        best.value = where(entry > largest.value, row, best.value)
        largest.value = where(entry > largest.value, entry, largest.value)
    _normalize(work.rest.row(best.value), work.axes.row(axis))
    return largest.value


@returning(types.boolean)
def _improve_axis(work: Basis, axis: Lanes) -> Lanes:
    """Apply the matrix three times. Tells whether the axis had settled before that."""
    vector = work.axes.row(axis)
    strength = _strength(work, vector)
    length2 = dot.emit(work.product, work.product)
    combine.emit(work.rest, work.product, vector)
    combine.emit(work.rest, vector, work.product)
    _normalize(work.product, vector)
    return strength * strength > (1 - 1e-12) * length2


@vectorized
def _remove_axis(work: Basis, axis: Lanes) -> None:
    vector = work.axes.row(axis)
    _add_outer(_strength(work, vector) * -1, vector, work.rest)


def _strength(work: Basis, vector: Memory) -> Lanes:
    """The Rayleigh quotient of a unit vector, which also leaves the `product`."""
    combine.emit(work.rest, vector, work.product)
    return dot.emit(work.product, vector)


def _normalize(vector: Memory, out: Memory) -> None:
    mix.emit(1 / dot.emit(vector, vector).call("sqrt"), vector, 0, vector, out)


@returning(types.float64)
def _lift(model: Model, work: Basis, span: Span) -> Lanes:
    """Set the lift to the combinations of the axes that give X, Y and Z. Returns its size²."""
    three = work.axes.shape[0]
    for axis in loop(three):
        combine.emit(model.components, work.axes.row(axis), work.spectra.row(axis))
        for channel in loop(three):
            color = dot.emit(work.spectra.row(axis), model.weights.row(channel))
            work.colors.row(axis)[channel] = color
    _invert(work.colors, work.inverse)
    size = Variable(three.constant(0, np.float64))
    for channel in loop(three):
        lift = span.spectra.row(channel)
        combine.emit(work.spectra, work.inverse.row(channel), lift)
        size.value += dot.emit(lift, lift)
    return size.value


def _invert(matrix: Memory, out: Memory) -> None:
    """A 3×3 matrix, by cofactors."""

    def entry(row: int, column: int) -> Lanes:
        return matrix.row(row % 3)[column % 3]

    def cofactor(i: int, j: int) -> Lanes:
        return entry(i + 1, j + 1) * entry(i + 2, j + 2) - entry(i + 1, j + 2) * entry(i + 2, j + 1)

    determinant = total(entry(0, j) * cofactor(0, j) for j in range(3))
    for i, j in np.ndindex(3, 3):
        out.row(j)[i] = cofactor(i, j) / determinant


@vectorized
def _finish_span(is_adapted: Lanes, model: Model, span: Span) -> None:
    for channel in loop(model.lift.shape[0]):
        lift = span.spectra.row(channel)
        with when(~is_adapted):
            copy.emit(model.lift.row(channel), lift)
        for row in loop(model.blacks.shape[0]):
            black = model.blacks.row(row)
            mix.emit(1, lift, dot.emit(lift, black) * -1, black, lift)
        combine.emit(model.units, lift, span.overlaps.row(channel))

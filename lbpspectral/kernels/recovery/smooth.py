"""The smooth recovery, for `LANES` colors at once. Every step is continuous in the color."""

import math
from typing import NamedTuple

import numpy as np

from ..jit import In, Out, kernel
from ..simd import Lanes, Memory, Variable, loop, maximum, minimum, vectorized
from ..simd.vectors import combine, dot, mix, overshoot, store_clipped
from .metamer import Bounding, bound_metamer, bounding

LANES, RANK = 32, 8
_STEPS = 6  # Of Newton's method: a fixed number, since a test for convergence would jump.
_DARKEST = 1e-5  # Below this, a spectrum only scales with its color.


class Model(NamedTuple):
    shares: np.ndarray  # (band, 4): three broad channels as shares of white's, and the band's step.
    centers: np.ndarray  # (center, 3 + RANK): a place in color, and its share of each black.
    blacks: np.ndarray  # (band, RANK)
    weights: np.ndarray  # (measurement, padded band)
    # (level, measurement, padded band): what a unit of each one's error adds. With noise, a dark
    # color's errors tell less, so there are levels at even steps of the root of brightness.
    gains: np.ndarray
    axes: np.ndarray  # Those of `Bounding`, with their `softness`.
    softness: np.ndarray


def broad_shares(measured: np.ndarray, mixtures: np.ndarray) -> np.ndarray:
    """`mixtures @ measured.T`, padded to whole lanes. BLAS would start threads of its own."""
    shares = np.zeros((3, len(measured) + LANES), np.float32)
    _mix(measured, mixtures, shares)
    return shares


@kernel
def _mix(measured: In, mixtures: In, shares: Out) -> None:
    for color in range(len(measured)):
        for broad in range(3):
            total = 0.0
            for own in range(measured.shape[1]):
                total += mixtures[broad, own] * measured[color, own]
            shares[broad, color] = total


def solve(
    measured: np.ndarray, shares: np.ndarray, places: np.ndarray, model: Model, out: np.ndarray
) -> None:
    """Recover (color, measurement). `shares` and `places` are (3, color), padded to whole lanes."""
    block = np.empty((4, len(model.shares), LANES), np.float32)
    spectra = np.zeros((2, model.weights.shape[1]))
    errors = np.zeros(len(model.weights))
    work = bounding(model.axes, model.softness)
    _solve(measured, shares, places, model, block, spectra, errors, work, out)


@kernel
def _solve(
    measured: In,
    shares: In,
    places: In,
    model: Model,
    block: Out,
    spectra: Out,
    errors: Out,
    work: Bounding,
    out: Out,
) -> None:
    spectrum, shift = spectra[0], spectra[1]
    for start in range(0, len(measured), LANES):
        _smoothest(shares, start, model.shares, block)
        _correct(shares, places, start, model.centers, model.blacks, block)
        for index in range(start, min(start + LANES, len(measured))):
            for band in range(block.shape[1]):
                spectrum[band] = block[0, band, index - start]
            for i in range(len(errors)):
                errors[i] = measured[index, i] - dot(model.weights[i], spectrum)
            brightness = (shares[0, index] + shares[1, index] + shares[2, index]) / 3
            position = math.sqrt(min(max(brightness, 0), 1)) * (len(model.gains) - 1)
            for level in range(int(position), math.ceil(position) + 1):
                combine(model.gains[level], errors, shift)
                mix(1.0, spectrum, 1 - abs(position - level), shift, spectrum)
            if overshoot(spectrum) > 0:
                bound_metamer(spectrum, work)
            store_clipped(spectrum, out[index])


def _logistic(z: Lanes) -> Lanes:
    """1 / (1 + e^-z), with the power split into a whole part, set in the exponent, and the rest."""
    power = minimum(maximum(z * -math.log2(math.e), -30), 30)
    whole = power.call("floor")
    rest, series = power - whole, z.constant(0.0135557)
    for coefficient in (0.0520323, 0.2413797, 0.6930323, 1.0):
        series = series.multiply_add(rest, coefficient)
    return 1 / (series.multiply_add(((whole.astype(np.int32) + 127) << 23).view(np.float32), 1))


def _load(rows: Memory, start: Lanes) -> list[Lanes]:
    return [(rows + rows.shape[1] * i + start).load(LANES) for i in range(3)]


def _brightness(color: list[Lanes]) -> Lanes:
    return maximum((color[0] + color[1] + color[2]) * (1 / 3), 0)


@vectorized
def _smoothest(colors: Memory, start: Lanes, table: Memory, block: Memory) -> None:
    """Put in `block[0]` the spectrum with the color whose logit has the least squared slope.

    The logit is a level plus a sum of steps. Each round linearizes the color in it; a step at
    band b then acts through the tail sums T of the bands from b on. The level is free, so the Y
    equation fixes it and a 2×2 system is left.
    """
    bands, color = table.shape[0], _load(colors, start)
    logits, *tails = (block + bands * (LANES * i) for i in range(4))
    # A color at or beyond the edge of the possible has no finite logit, so aim a little inside.
    gain = maximum(_brightness(color), _DARKEST)
    aim = [
        minimum(maximum(c * (gain / maximum(_brightness(color), 1e-30)), gain * 0.01), 0.99)
        for c in color
    ]
    aim = [minimum(c, gain * 3) for c in aim]
    level = (
        (aim[1] / (1 - aim[1]))
        .view(np.int32)
        .astype(np.float32)
        .multiply_add(math.log(2) / 2**23, -87.99)
    )
    for band in loop(bands):
        logits[band * LANES] = level

    for _ in loop(bands.constant(_STEPS)):
        sums, goals = [Variable(level * 0) for _ in range(3)], [Variable(c) for c in aim]
        gram = {(i, j): Variable(level * 0) for i in range(3) for j in range(i, 3)}
        for from_end in loop(bands):
            band = bands - 1 - from_end
            z = (logits + band * LANES).load(LANES)
            value = _logistic(z)
            slope = value - value * value
            for i in range(3):
                goals[i].value = (slope * z - value).multiply_add(
                    table[band * 4 + i], goals[i].value
                )
                sums[i].value = slope.multiply_add(table[band * 4 + i], sums[i].value)
                tails[i][band * LANES] = sums[i].value
            for (i, j), entry in gram.items():
                entry.value = (sums[i].value * table[band * 4 + 3]).multiply_add(
                    sums[j].value, entry.value
                )

        (xx, xy, xz, yy, yz, zz), (gx, gy, gz) = (
            [v.value for v in own] for own in (gram.values(), goals)
        )
        px, pz = sums[0].value / sums[1].value, sums[2].value / sums[1].value
        ridge = sums[1].value * sums[1].value * 1e-5
        a, c = xx - px * (2 * xy - px * yy) + ridge, zz - pz * (2 * yz - pz * yy) + ridge
        b = (xz - px * yz - pz * (xy - px * yy)) / a
        mz = (gz - pz * gy - b * (gx - px * gy)) / maximum(c - b * b * a, ridge)
        mx = (gx - px * gy) / a - b * mz
        multipliers = [mx, 0 - px * mx - pz * mz, mz]
        logit = Variable((gy - xy * mx - yy * multipliers[1] - yz * mz) / sums[1].value)
        for band in loop(bands):
            x, y, z = ((tail + band * LANES).load(LANES) * m for tail, m in zip(tails, multipliers))
            logit.value = (x + y + z).multiply_add(table[band * 4 + 3], logit.value)
            old = (logits + band * LANES).load(LANES)
            logits[band * LANES] = old + minimum(maximum(logit.value - old, -1.5), 1.5)

    for band in loop(bands):
        logits[band * LANES] = _logistic((logits + band * LANES).load(LANES)) * (
            _brightness(color) / gain
        )


@vectorized
def _correct(
    colors: Memory, places: Memory, start: Lanes, centers: Memory, blacks: Memory, block: Memory
) -> None:
    """Add the metameric black that the Gaussian process expects; its kernel is 1 / (1 + d²)."""
    here, brightness = _load(places, start), minimum(_brightness(_load(colors, start)), 1)
    amounts = [Variable(here[0] * 0) for _ in range(RANK)]
    for center in loop(centers.shape[0]):
        row, distance = centers + center * (3 + RANK), here[0].constant(1)
        for i in range(3):
            distance = (here[i] - row[i]).multiply_add(here[i] - row[i], distance)
        for k, amount in enumerate(amounts):
            amount.value = (1 / distance).multiply_add(row[3 + k], amount.value)
    for band in loop(blacks.shape[0]):
        value = (block + band * LANES).load(LANES)
        for k, amount in enumerate(amounts):
            value = (amount.value * brightness).multiply_add(blacks[band * RANK + k], value)
        block[band * LANES] = value

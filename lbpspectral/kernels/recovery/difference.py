"""CIELAB and the CIE 1994 color difference (graphic arts weights), one color at a time."""

import math

import numpy as np

from ..filters.color import convert
from ..filters.color import lab as lab_of_lanes
from ..jit import In, Out, helper, kernel

Color = tuple[float, float, float]


@helper
def _compress(share: float) -> float:
    return np.cbrt(share) if share > (6 / 29) ** 3 else share * (841 / 108) + 4 / 29


@helper
def to_lab(xyz: np.ndarray, white: np.ndarray) -> Color:
    fx, fy = _compress(xyz[0] / white[0]), _compress(xyz[1] / white[1])
    return 116 * fy - 16, 500 * (fx - fy), 200 * (fy - _compress(xyz[2] / white[2]))


@helper
def xyz_step(lab: Color, step: Color, white: np.ndarray) -> Color:
    """The change of XYZ that a small `step` from `lab` makes."""
    fy, dy = (lab[0] + 16) / 116, step[0] / 116
    fx, fz = max(fy + lab[1] / 500, 6 / 29), max(fy - lab[2] / 200, 6 / 29)
    return (
        3 * fx**2 * white[0] * (dy + step[1] / 500),
        3 * max(fy, 6 / 29) ** 2 * white[1] * dy,
        3 * fz**2 * white[2] * (dy - step[2] / 200),
    )


@helper
def chroma(lab: Color) -> float:
    return math.sqrt(lab[1] ** 2 + lab[2] ** 2)


@helper
def tolerances(reference: Color) -> tuple[float, float]:
    """S_C and S_H."""
    return 1 + 0.045 * chroma(reference), 1 + 0.015 * chroma(reference)


@helper
def delta_e94(reference: Color, lab: Color) -> float:
    s_c, s_h = tolerances(reference)
    delta_c = chroma(lab) - chroma(reference)
    delta_h2 = max((lab[1] - reference[1]) ** 2 + (lab[2] - reference[2]) ** 2 - delta_c**2, 0.0)
    return math.sqrt((lab[0] - reference[0]) ** 2 + (delta_c / s_c) ** 2 + delta_h2 / s_h**2)


def differences(
    references: np.ndarray, colors: np.ndarray, white: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` with the ΔE94 of each (color, 3) of XYZ from its reference."""
    shares = np.empty((2, 3, len(out)), np.result_type(references, colors))
    for own, xyz in zip(shares, (references, colors)):
        np.divide(xyz.T, white[:, None], out=own)
    labs = convert(lab_of_lanes, shares, 3, shares.dtype, np.eye(3).ravel())
    _differences(labs, out)


@kernel
def _differences(labs: In, out: Out) -> None:
    for i in range(len(out)):
        reference = labs[0, 0, i], labs[0, 1, i], labs[0, 2, i]
        out[i] = delta_e94(reference, (labs[1, 0, i], labs[1, 1, i], labs[1, 2, i]))

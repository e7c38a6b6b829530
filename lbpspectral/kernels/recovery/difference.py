"""CIELAB and the CIE 1994 color difference (graphic arts weights), as formulas on lanes."""

import numpy as np

from ..filters.color import convert, lab_of_shares
from ..simd import Lanes, Memory, maximum

Color = list[Lanes]


def to_lab(xyz: Memory, white: Memory) -> Color:
    return lab_of_shares([xyz[channel] / white[channel] for channel in range(3)])


def xyz_step(lab: Color, step: Color, white: Memory) -> Color:
    """The change of XYZ that a small `step` from `lab` makes."""
    fy, dy = (lab[0] + 16) / 116, step[0] / 116
    roots = [maximum(own, 6 / 29) for own in (fy + lab[1] / 500, fy, fy - lab[2] / 200)]
    changes = [dy + step[1] / 500, dy, dy - step[2] / 200]
    terms = zip(roots, white.scalars(3), changes)
    return [3 * root * root * scale * change for root, scale, change in terms]


def chroma(lab: Color) -> Lanes:
    _, a, b = lab
    return (a * a + b * b).call("sqrt")


def tolerances(reference: Color) -> tuple[Lanes, Lanes]:
    """S_C and S_H."""
    return 1 + 0.045 * chroma(reference), 1 + 0.015 * chroma(reference)


def delta_e94(reference: Color, lab: Color) -> Lanes:
    s_c, s_h = tolerances(reference)
    dl, da, db = (own - wanted for own, wanted in zip(lab, reference))
    dc = chroma(lab) - chroma(reference)
    dh2 = maximum(da * da + db * db - dc * dc, 0)
    return (dl * dl + dc * dc / (s_c * s_c) + dh2 / (s_h * s_h)).call("sqrt")


def differences(
    references: np.ndarray, colors: np.ndarray, white: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` with the ΔE94 of each (color, 3) of XYZ from its reference."""
    shares = np.empty((2, 3, len(out)), np.result_type(references, colors))
    for own, xyz in zip(shares, (references, colors)):
        np.divide(xyz.T, white[:, None], out=own)
    out[:] = convert(_difference, shares.reshape(1, 6, -1), 1, shares.dtype).ravel()


def _difference(shares: list[Lanes], _: list[Lanes]) -> list[Lanes]:
    return [delta_e94(lab_of_shares(shares[:3]), lab_of_shares(shares[3:]))]

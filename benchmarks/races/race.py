"""What a row of the speed benchmark is made of."""

import runpy
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

# The tests' slow and obvious version of each method, for rows that have no peer to agree with.
naive = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "tests/naive.py"))


class Peer(NamedTuple):
    run: Callable[[], object]
    share: float = 1  # Of our work. A peer that is too slow does a part, and its time is scaled.


class Race(NamedTuple):
    ours: Callable[[], object]
    peers: dict[str, Peer]
    check: Callable[[], None]  # Raises unless both sides do the same work.
    is_self_timed: bool = False  # Whether each side returns its own time.


class Case(NamedTuple):
    call: str
    input: str
    make: Callable[..., Race]  # From `Inputs`.
    all_cores: bool = False


def assert_alike(ours, theirs, tolerance=1e-5):
    """Their differences may add up to this share of their total."""
    ours, theirs = (np.asarray(own, float).ravel() for own in (ours, theirs))
    assert ours.shape == theirs.shape, f"{ours.size} values against {theirs.size}"
    share = abs(ours - theirs).sum() / abs(theirs).sum()
    assert share <= tolerance, f"They differ by {share:.2g} of their total, not {tolerance:g}."


def race(ours, peers, tolerance=1e-5):
    """Between functions that give the same result."""

    def check():
        for peer in peers.values():
            assert_alike(ours(), peer(), tolerance)

    return Race(ours, {name: Peer(own) for name, own in peers.items()}, check)

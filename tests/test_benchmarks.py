"""Each script runs at a tiny size, so that none can rot. No time is asserted."""

from importlib import import_module

import pytest
import speed
from races import CASES
from races.inputs import Inputs


@pytest.fixture(scope="module")
def inputs():
    return Inputs(None, tiny=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.call} {case.input}")
def test_both_sides_of_a_race_agree(inputs, case):
    race = case.make(inputs)
    race.check()
    for side in (race.ours, *(peer.run for peer in race.peers.values())):
        side()


def test_the_speed_table_is_written(capsys):
    speed.main(["--tiny", "-k", "add_noise"])
    assert "s | NumPy | " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("script", "arguments", "row"),
    [
        ("color_results", [], "| `color-invariant` |"),
        ("noise_study", ["--out", "."], "| `noise-robust` |"),
        ("face_study", ["--out", "."], "| `rlbp` |"),
        ("photographs", [], "| without slopes |"),
        ("outex_choices", [], "| Our defaults |"),
        ("recovery", [], "| `bianco2010` |"),
        ("large_data", ["--megapixels", "0.3", "--faces", "0.05"], "| 0.3 megapixels"),
    ],
)
def test_a_script_prints_its_table(script, arguments, row, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    import_module(script).main(arguments)
    assert row in capsys.readouterr().out

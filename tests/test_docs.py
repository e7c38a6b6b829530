import re
import runpy
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage.feature import local_binary_pattern
from skimage.util import random_noise

import lbpspectral as ls
from lbpspectral.texture.descriptors import Name

ROOT = Path(__file__).parents[1]


RECIPES = [
    f"docs/recipes/{name}.md" for name in ("models", "texture", "spectra", "studies", "extending")
]


@pytest.mark.parametrize(
    "page", [*RECIPES, "docs/tutorial.md", "docs/development/simd.md", "README.md"]
)
def test_the_snippets_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    text = (ROOT / page).read_text("utf-8")
    snippets = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.py").write_text("\n".join(snippets), "utf-8")
    assert snippets and runpy.run_path("page.py")
    shown = re.findall(r"```\n\n```text\n(.*?)```", text, re.DOTALL)
    assert "".join(shown) in capsys.readouterr().out


def test_the_reference_lists_everything_public():
    listed = set(
        re.findall(r"(?m)^   (\w+)$", (ROOT / "docs/reference/api.rst").read_text("utf-8"))
    )
    for module in (ls, ls.descriptors, ls.datasets, ls.studies, ls.plot, ls.extending):
        assert {name for name in module.__all__ if callable(getattr(module, name))} <= listed


def test_the_citation_has_the_packages_version():
    assert f"\nversion: {ls.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_the_table_of_descriptors_is_right():
    rows = re.findall(
        r"(?m)^\| (`.*?) \| .* \| (\w+) \| .* \|$",
        (ROOT / "docs/reference/descriptors.md").read_text("utf-8"),
    )
    lengths = {name: length for names, length in rows for name in re.findall("`(.*?)`", names)}
    assert lengths.keys() == ls.descriptors.NAMES.keys()
    assert all(
        own.learns or own.length == int(lengths[name]) for name, own in ls.descriptors.NAMES.items()
    )


MIGRATING = (ROOT / "docs/recipes/migrating.md").read_text("utf-8").partition("## From colour")[0]


@pytest.mark.parametrize(("theirs", "ours"), re.findall(r"(?m)^\| `(.*)` \| `(.*)` \|$", MIGRATING))
def test_a_row_of_the_migration_table_gives_what_scikit_image_does(rng, theirs, ours):
    image = rng.integers(64, 192, (200, 200), np.uint8)
    names = {"image": image, "P": 8, "R": 1, "np": np, "ls": ls}
    names |= {
        "local_binary_pattern": local_binary_pattern,
        "random_noise": partial(random_noise, rng=0),
    }
    assert_allclose(eval(ours, names), eval(theirs, names), rtol=0.02 if "noise" in ours else 1e-3)


def test_indian_pines(data, monkeypatch, capsys):
    monkeypatch.chdir(data / "cubes/indian_pines")
    page = (ROOT / "docs/recipes/maps.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out in page


def test_names_are_the_ones_that_a_type_checker_knows():
    assert set(get_args(Name)) == set(ls.descriptors.NAMES)

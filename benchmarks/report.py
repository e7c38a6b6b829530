"""What the scripts share: their options, and Markdown tables that go into the docs."""

import argparse
import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def parser(description, data="a folder laid out as in docs/development/benchmarks.md"):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--data", type=Path, help=f"{data}; default: small synthetic data")
    options.add_argument("--docs", action="store_true", help="rewrite the tables in docs/")
    return options


def publish(options, name, header, rows):
    """Print a table, and with --docs put it between the markers of its name."""
    lines = [header, ["---"] * len(header), *rows]
    text = "\n".join(
        "| " + " | ".join(str(c).replace("|", r"\|") for c in row) + " |" for row in lines
    )
    publish_text(options, name, text)


def publish_text(options, name, text):
    print(f"\n{name}\n{text}", flush=True)
    if options.docs:
        marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
        (page,) = [page for page in DOCS.rglob("*.md") if marked.search(page.read_text("utf-8"))]
        page.write_text(
            marked.sub(lambda m: f"{m[1]}{text}\n{m[2]}", page.read_text("utf-8")), "utf-8"
        )


def percent(values):
    return [f"{100 * float(value):.1f}" for value in values]


def held_out(textures):
    """Every second class. Parameters were chosen on the others."""
    return textures.subset([label in textures.classes[1::2] for label in textures.labels])

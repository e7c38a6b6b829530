"""Progress bars for long calls."""

from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm

_PATIENCE = 1  # Seconds before a bar appears that nobody asked for.


def progress_bar(
    total: int, title: str, show: bool | None, unit: str = "image"
) -> "tqdm[NoReturn]":
    """A bar on standard error. By default only a terminal shows it."""
    from tqdm.auto import tqdm

    hidden = None if show is None else not show
    return tqdm(total=total, desc=title, unit=unit, disable=hidden, delay=0 if show else _PATIENCE)

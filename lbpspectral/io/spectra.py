"""Read spectra: lamps, camera sensitivities and reflectances."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import number, one_of
from ..extras import require
from ..spectral.colour_science import colour_science
from ..spectral.wavelengths import nanometers, with_wavelengths
from .cells import Cells, split
from .cgats import read_cgats
from .cubes import assemble
from .envi import find_header, read_envi
from .files import PathLike, existing, read_text, reading, signature, text_copy
from .table_axis import find_axis
from .tables import Table, read_table

_CHANNELS = {"b g r", "blue green red", "x y z", "x_bar y_bar z_bar"}
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_SEKONIC_SECTION = re.compile(r"(?m)^Spectral Data 380\[nm\],[^,\n]+,*\r?$")
_SEKONIC_ROW = re.compile(r"(?m)^Spectral Data \d+\[nm\],[^,\r\n]*")
_JIANG_GRID = np.arange(400.0, 721.0, 10.0)


def read_spectra(
    path: PathLike,
    *,
    wavelengths: ArrayLike | None = None,
    scale: float | None = None,
    decimal: Literal[".", ","] | None = None,
    layout: Literal["columns", "rows"] | None = None,
    sheet: str | None = None,
) -> xr.DataArray:
    """Read spectra, to pass as an illuminant, a camera or a training set.

    The file may be a table (text or a workbook), CGATS, IES TM-27, rawtoaces JSON, an ENVI
    library, or the 28 cameras of Jiang et al. 2013.

    Parameters
    ----------
    path
        The file.
    wavelengths
        In nm, in stored order, in place of the file's own.
    scale
        What the stored numbers are multiplied by, such as 0.01 for unmarked percent.
    decimal
        "." or ",", where "1,234" could be read either way.
    layout
        "columns" or "rows": where the spectra lie, if both sides of a table look like wavelengths.
    sheet
        The sheet to read, if a workbook has numbers on several.

    Returns
    -------
    DataArray
        (wavelength,), (sample, wavelength), (channel, wavelength) or (camera, channel,
        wavelength). Values are as stored; where the file marks them as percent, `units` is "%",
        which rendering and recovery honor.
    """
    one_of("decimal", decimal, (None, ".", ","))
    one_of("layout", layout, (None, "columns", "rows"))
    file = existing(path)
    with reading(path):
        if file.suffix.lower() in (".hdr", ".sli") and (header := find_header(file)):
            return assemble(read_envi(file, header), wavelengths, scale).load()
        if signature(file).startswith(b"MATLAB"):
            raise ValueError(
                "it is a MATLAB file, whose variables do not say what they are. Load it with "
                "scipy.io.loadmat, and pass (wavelengths, values) where the curves are needed."
            )
        text = _sheet(file, sheet) if signature(file).startswith(_WORKBOOKS) else read_text(file)
        given = None if wavelengths is None else nanometers(wavelengths)
        spectra = _parse(text, given, decimal, layout).rename(file.stem)
        if scale is not None:
            spectra = (spectra * number("scale", scale, 1e-300)).assign_attrs(units="1")
        return with_wavelengths(spectra, "the file")


def _sheet(file: Path, name: str | None) -> str:
    """A workbook's table, as text."""
    require("openpyxl", "formats")
    sheets = pd.read_excel(file, None, header=None, dtype=object, keep_default_na=False)
    filled = [key for key, cells in sheets.items() if cells.map(np.isreal).to_numpy().sum() > 3]
    if name is None and len(filled) > 1:
        raise ValueError(f"it has numbers on the sheets {filled}. Choose one with sheet=.")
    name = one_of("sheet", name or [*filled, *sheets][0], tuple(sheets))
    return sheets[name].to_csv(sep="\t", header=False, index=False)


def _parse(
    text: str, given: np.ndarray | None, decimal: str | None, layout: str | None
) -> xr.DataArray:
    if not text.strip():
        raise ValueError("it is empty.")
    if text.lstrip().startswith("{"):
        table = _rawtoaces(text)
    elif "BEGIN_DATA_FORMAT" in text:
        table = read_cgats(text)
    elif "<IESTM2714" in text:
        table = _through_colour_science("SpectralDistribution_IESTM2714", text)
    elif len(_SEKONIC_SECTION.findall(text)) > 1:
        # Only the spectra: colour-science refuses settings that a spreadsheet has padded.
        rows = "\n".join(_SEKONIC_ROW.findall(text))
        table = _through_colour_science("SpectralDistribution_Sekonic", rows)
    else:
        cells = split(text, decimal)
        if given is None and (cameras := _camera_list(cells)) is not None:
            return cameras
        cells = replace(cells, delimiter="") if decimal else cells  # Commas are then not in doubt.
        table = _as_declared(read_table(find_axis(cells, layout, given)), text)
    grid = nanometers(table.wavelengths, table.units, "its wavelengths") if given is None else given
    if len(grid) != (bands := table.values.shape[1]):
        raise ValueError(f"it has {bands} bands, but there are {len(grid)} wavelengths.")
    dim = "channel" if " ".join(sorted(table.names or [])).lower() in _CHANNELS else "sample"
    coords = ({dim: table.names} if table.names else {}) | {"wavelength": grid}
    attrs = {"units": "%" if table.percent else "unknown"}
    spectra = xr.DataArray(np.array(table.values), coords, (dim, "wavelength"), attrs=attrs)
    return spectra.squeeze(dim, drop=True) if len(spectra) == 1 else spectra


def _as_declared(table: Table, text: str) -> Table:
    """Hold a table to what SpectraSuite's and JCAMP-DX's own keywords say of it."""

    def keyword(name: str, default: float) -> float:
        found = re.search(rf"{name}[:=]\s*([-+\d.,eE]+)", text)
        return float(found[1].replace(",", ".")) if found else default

    rows = len(table.wavelengths)
    is_open = "SpectraSuite" in text and ">Begin" in text and ">End" not in text
    if is_open and rows < keyword("Pixels in Processed Spectrum", np.inf):
        raise ValueError(f"it is truncated: its data stops after {rows} rows, with no end line.")
    if re.search(r"##XY(DATA|POINTS)", text) and len(table.values) > 1:
        raise ValueError(
            "it is JCAMP-DX with several values on a line, or with commas as both decimal marks "
            "and separators. Export one wavelength and one value a line."
        )
    grid = table.wavelengths * keyword("##XFACTOR", 1)
    return table._replace(wavelengths=grid, values=table.values * keyword("##YFACTOR", 1))


def _through_colour_science(reader: str, text: str) -> Table:
    with colour_science() as colour, text_copy(text, "utf-8") as copy:
        spectrum = getattr(colour, reader)(str(copy))
    return Table(spectrum.wavelengths, spectrum.values[None])


def _rawtoaces(text: str) -> Table:
    try:
        spectral = json.loads(text)["spectral_data"]
        names, data = spectral["index"]["main"], spectral["data"]["main"]
    except KeyError as error:
        raise ValueError(f"it is JSON, but not in rawtoaces' schema: it lacks {error}.") from None
    values = np.array(list(data.values()), float).reshape(len(data), len(names))
    return Table(np.array(list(data), float), values.T, names, spectral.get("units") == "percent")


def _camera_list(cells: Cells) -> xr.DataArray | None:
    """Each camera's name, then its R, G and B on a grid that the file does not state."""
    counts = np.isfinite(cells.values).sum(1)
    bands = len(_JIANG_GRID)
    if len(counts) % 4 or (counts.reshape(-1, 4)[:, 1:] != bands).any() or (counts[::4] > 1).any():
        return None
    values = cells.values[:, :bands].reshape(-1, 4, bands)[:, 1:]
    names = [" ".join(row).strip() for row in cells.text[::4]]
    coords = {"camera": names, "channel": list("RGB"), "wavelength": _JIANG_GRID}
    return xr.DataArray(values, coords, tuple(coords)) if values.max() < 2 else None

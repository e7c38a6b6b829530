import numpy as np
import pytest
import xarray as xr

import lbpspectral as ls
from lbpspectral.spectral.colour_science import colour_science


@pytest.fixture(scope="session")
def colour():
    with colour_science() as module:
        pass
    return module


@pytest.fixture(scope="session")
def weights_under():
    """The (3, band) matrix from a spectrum on the default grid to XYZ."""
    bands = xr.DataArray(
        np.eye(31), {"wavelength": np.arange(400, 701, 10)}, ("sample", "wavelength")
    )
    return lambda light: ls.render(bands, light, "xyz", dtype=float).values.T

"""Cameras and the CIE observers."""

from functools import cache

import xarray as xr

from ..arrays.checks import choose
from ..arrays.pixels import in_channel_order
from .colour_science import colour_science
from .curves import CurveLike, as_curves

CameraLike = str | CurveLike

CAMERAS = {
    "nikon-d5100": ("MSDS_CAMERA_SENSITIVITIES", "Nikon 5100 (NPL)", "RGB"),
    "sigma-sd-merrill": ("MSDS_CAMERA_SENSITIVITIES", "Sigma SDMerill (NPL)", "RGB"),
    "xyz": ("MSDS_CMFS", "CIE 1931 2 Degree Standard Observer", "XYZ"),
    "xyz-1964": ("MSDS_CMFS", "CIE 1964 10 Degree Standard Observer", "XYZ"),
}


def camera(source: CameraLike = "nikon-d5100") -> xr.DataArray:
    """A camera's spectral sensitivities.

    Parameters
    ----------
    source
        "nikon-d5100", "sigma-sd-merrill", the CIE observers "xyz" (1931) and "xyz-1964", or your
        own curves on any grid: a DataArray, a colour-science object, a pandas table or
        `(wavelengths, values)`. Channels labeled red, green and blue are put in that order.

    Returns
    -------
    DataArray
        (wavelength, channel).

    Examples
    --------
    >>> ls.camera("nikon-d5100").sizes
    Frozen({'wavelength': 81, 'channel': 3})
    """
    if isinstance(source, str):
        return _built_in(source.lower()).copy()
    curves = as_curves("camera", source, "channel")
    curves = curves.squeeze([dim for dim in curves.dims[:-1] if curves.sizes[dim] == 1])
    if curves.ndim > 2:
        raise ValueError(
            f"camera has dimensions {curves.dims}, which is more than one camera. "
            f"Pick one with .sel({curves.dims[0]}=...)."
        )
    if curves.ndim == 1:
        curves = curves.drop_vars("channel", errors="ignore").expand_dims("channel")
    elif curves.dims[0] != "channel":
        curves = curves.rename({curves.dims[0]: "channel"})
    curves = in_channel_order(curves)
    if not (curves.values.sum(-1) > 0).all():
        raise ValueError("camera has a channel with no sensitivity.")
    return curves.transpose("wavelength", "channel")


def is_fitted(curves: xr.DataArray) -> bool:
    """Whether they come from `fit_camera`, and so include a lamp and an exposure."""
    return "white" in curves.coords


@cache
def _built_in(name: str) -> xr.DataArray:
    table, key, channels = choose("camera", name, CAMERAS)
    with colour_science() as colour:
        curves = camera(getattr(colour, table)[key])
    return curves.assign_coords(channel=list(channels)).rename(name)

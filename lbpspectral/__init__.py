"""Color texture under changing light and noise.

Recover spectral reflectance from RGB, render it under any light and camera, describe texture with
local binary patterns, and classify by nearest neighbor.
"""

from importlib import import_module
from types import ModuleType

from . import datasets, descriptors, extending, plot, studies
from .classify.anomalies import anomaly_map
from .classify.model import Model
from .classify.neighbors import nearest_neighbors, predict
from .io.cube_write import write_cube
from .io.cubes import open_cube
from .io.image_write import write_image
from .io.images import read_image
from .io.models import open_model, write_model
from .io.netcdf_read import open_result
from .io.netcdf_write import write_result
from .io.spectra import read_spectra
from .spectral.calibration import to_reflectance
from .spectral.cameras import camera
from .spectral.capture import capture
from .spectral.changes import Changes
from .spectral.charts import fit_camera
from .spectral.comparison import compare
from .spectral.illuminants import blackbody, daylight, illuminant, study_illuminants
from .spectral.previews import preview
from .spectral.recovery import recover_reflectance, recovery_error
from .spectral.reflectances import reflectances
from .spectral.rendering import relight, render
from .spectral.resampling import resample
from .texture.describe import describe
from .texture.descriptors import descriptor
from .texture.filters import prefilter
from .texture.histogram import lbp_histogram
from .texture.lbp import lbp, local_variance
from .texture.noise import add_noise
from .training import train
from .version import __version__

__all__ = [
    "Changes",
    "Model",
    "__version__",
    "add_noise",
    "anomaly_map",
    "blackbody",
    "camera",
    "capture",
    "compare",
    "datasets",
    "daylight",
    "describe",
    "descriptor",
    "descriptors",
    "extending",
    "fit_camera",
    "illuminant",
    "lbp",
    "lbp_histogram",
    "local_variance",
    "nearest_neighbors",
    "open_cube",
    "open_model",
    "open_result",
    "plot",
    "predict",
    "prefilter",
    "preview",
    "read_image",
    "read_spectra",
    "recover_reflectance",
    "recovery_error",
    "reflectances",
    "relight",
    "render",
    "resample",
    "studies",
    "study_illuminants",
    "to_reflectance",
    "train",
    "write_cube",
    "write_image",
    "write_model",
    "write_result",
]


def __getattr__(name: str) -> ModuleType:
    if name == "sklearn":  # An extra, and slow to import.
        from .extras import require

        require("sklearn", "sklearn")
        return import_module(".sklearn", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

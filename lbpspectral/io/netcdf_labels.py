"""Our own netCDF files: their version, and the names and attributes that netCDF cannot hold.

What must be changed or added on the way into a file is noted in one JSON attribute of each
variable, and undone on the way out.
"""

import json
import os
import re
import threading
from collections.abc import Hashable, Mapping
from numbers import Real

import numpy as np
import xarray as xr

Attributes = dict[Hashable, object]

FORMAT_VERSION = 1
FORMAT_KEY, CUBE_KEY = "lbpspectral_format_version", "lbpspectral_variable"
ORIGINAL_KEY, UNITS_KEY = "lbpspectral_original", "lbpspectral_units"
# These describe how a source file packed its values, which are written here as they now are.
_PACKING = {"scale_factor", "add_offset", "missing_value", "coordinates", "actual_range"}
_PACKING |= {"valid_min", "valid_max", "valid_range", "least_significant_digit"}
_PACKING |= {"data_ignore_value", "Data_Ignore_Value"}

# The netCDF library is not thread-safe, and xarray's lock covers only reading and writing values.
guard = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=guard.acquire, after_in_parent=guard.release, after_in_child=guard.release
    )


def check_version(attrs: Attributes) -> None:
    if (version := int(str(attrs.get(FORMAT_KEY, 0)))) > FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version}, and this lbpspectral reads up to {FORMAT_VERSION}. "
            "Upgrade lbpspectral."
        )


def storable_name(name: Hashable) -> str:
    return re.sub(r"^\W|[/\s\x00-\x1f]", "_", str(name))


def storable(
    attrs: Attributes, defaults: Mapping[str, object], **original: object
) -> dict[str, object]:
    """`attrs` over `defaults`, as netCDF can hold them, with a note of what they were."""
    stored = dict(defaults)
    changed = {}
    for key, value in attrs.items():
        if key in _PACKING or str(key).startswith("_") or storable_name(key) != key:
            changed[str(key)] = value
        elif key == "units" and str(value) in ("unknown", "counts", "DN"):  # CF has no such units.
            stored[UNITS_KEY] = value
        elif isinstance(value, str) or _is_numbers(value):
            stored[str(key)] = str(value) if isinstance(value, str) else value
        else:
            stored[str(key)] = int(value) if isinstance(value, bool | np.bool_) else as_json(value)
            changed[str(key)] = value
    added = [key for key in defaults if key not in attrs]
    return stored | {ORIGINAL_KEY: as_json(original | {"attrs": changed, "added": added})}


def restore(stored: Attributes, name: Hashable = None) -> tuple[Attributes, str | None]:
    """The attributes and the name that `storable` was given."""
    attrs = dict(stored)
    original = json.loads(str(attrs.pop(ORIGINAL_KEY, "{}")))
    attrs = {key: value for key, value in attrs.items() if key not in original.get("added", ())}
    if UNITS_KEY in attrs:
        attrs["units"] = attrs.pop(UNITS_KEY)
    return attrs | original.get("attrs", {}), original.get("name", name)


def noted_dims(variable: xr.Variable) -> list[str]:
    """Its dimensions before it was written, in their order then; none in another's file."""
    return json.loads(variable.attrs.get(ORIGINAL_KEY, "{}")).get("dims", [])


def original_dims(variable: xr.Variable) -> dict[Hashable, Hashable]:
    """Each of a stored variable's dimensions, and what it was called before it was written."""
    names: dict[Hashable, Hashable] = {storable_name(dim): dim for dim in noted_dims(variable)}
    return {dim: names.get(dim, dim) for dim in variable.dims}


def restore_dataset(dataset: xr.Dataset) -> xr.Dataset:
    """A decoded dataset with the labels that it had before it was written."""
    dataset = dataset.drop_encoding()
    names: dict[Hashable, Hashable] = {}
    for name, variable in dataset.variables.items():
        names |= {old: new for old, new in original_dims(variable).items() if old != new}
        variable.attrs, names[name] = restore(variable.attrs, name)
    dataset.attrs = restore(dataset.attrs)[0]
    text = {
        name: own.variable.astype(str)
        for name, own in dataset.coords.items()
        if own.dtype == object
    }
    return dataset.assign_coords(text).rename({k: v for k, v in names.items() if k != v})


def _is_numbers(value: object) -> bool:
    """One number, or a list of several: netCDF would give a shorter list back as something else."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    items = value if isinstance(value, list | tuple) and len(value) > 1 else [value]
    is_real = all(isinstance(own, Real) and not isinstance(own, bool) for own in items)
    return is_real and np.array(items).dtype.kind in "fiu"  # Not integers beyond 64 bits.


def as_json(value: object) -> str:
    return json.dumps(value, default=lambda item: getattr(item, "tolist", item.__str__)())

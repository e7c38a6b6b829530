"""Exact nearest neighbors, and classification by the nearest."""

import warnings
from functools import partial
from typing import overload

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..arrays.checks import is_lazy, one_of, real_array, whole_number
from ..arrays.threads import worker_count
from ..arrays.types import Array, Data, Unlabeled
from ..spectral.reflectances import good_in_all
from .search import METRICS, Metric, search


@overload
def nearest_neighbors(
    queries: xr.DataArray,
    references: Data,
    metric: Metric = "chi2",
    k: int | None = None,
    *,
    workers: int | None = None,
) -> tuple[xr.DataArray, xr.DataArray]: ...
@overload
def nearest_neighbors(
    queries: Unlabeled,
    references: Data,
    metric: Metric = "chi2",
    k: int | None = None,
    *,
    workers: int | None = None,
) -> tuple[np.ndarray, np.ndarray]: ...
def nearest_neighbors(
    queries: Data,
    references: Data,
    metric: Metric = "chi2",
    k: int | None = None,
    *,
    workers: int | None = None,
) -> tuple[Array | xr.DataArray, Array | xr.DataArray]:
    """The exact nearest references of each query. The distance matrix is never held.

    Parameters
    ----------
    queries
        (..., feature), or a DataArray with a `feature` dimension, or else a `wavelength` one.
    references
        (sample, feature), likewise.
    metric
        "chi2" is Σ(a−b)²/(a+b), with 0/0 = 0. "intersection" is 1 − Σmin(a, b), after scaling
        each vector to sum 1. "l1" is Σ|a−b|, and "scaled-l1" first divides each feature by its
        standard deviation among the references. For spectra there are "euclidean", and "angle",
        the spectral angle in degrees, which ignores brightness. Under these two, a query with a NaN
        has no neighbor. Bands that are not a `good_band` are left out.
    k
        How many neighbors, on a further axis named `neighbor`. By default one, with no such axis.
    workers
        Threads to use; by default all cores.

    Returns
    -------
    index, distance
        Nearest first; a tie goes to the lowest index. A histogram of zeros counted nothing, so it
        is nobody's neighbor and has none. A missing neighbor has the index `len(references)` and
        an infinite distance, as in SciPy's k-d trees.

    Examples
    --------
    >>> ls.nearest_neighbors([[1, 3]], [[3, 1], [1, 2]], "l1")
    (array([1]), array([1.]))
    """
    one_of("metric", metric, METRICS)
    queries, references = _without_bad_bands(queries, references)
    data = _feature_last("queries", queries)
    known = np.asarray(_feature_last("references", references))
    if known.ndim != 2 or known.size == 0:
        raise ValueError(
            f"references has shape {known.shape}, but must be (sample, feature), not empty."
        )
    if data.shape[-1] != known.shape[1]:
        raise ValueError(
            f"queries have {data.shape[-1]} features and references have {known.shape[1]}. "
            "Describe both with the same descriptor."
        )
    _check_feature_names(queries, references)
    count = 1 if k is None else whole_number("k", k, 1, len(known))
    if is_lazy(data):
        import dask.array as da

        worker_count(workers)
        index, distance = da.apply_gufunc(
            partial(search, known, metric, count, 1),
            "(f)->(k),(k)",
            da.rechunk(data, {-1: -1}),
            output_dtypes=(np.int64, np.float64),
            output_sizes={"k": count},
        )
    else:
        index, distance = search(known, metric, count, workers, data)
    if k is None:
        index, distance = index[..., 0], distance[..., 0]
    return like_queries(queries, index, "index"), like_queries(queries, distance, "distance")


@overload
def predict(
    queries: xr.DataArray,
    references: Data,
    labels: ArrayLike,
    metric: Metric = "chi2",
    *,
    workers: int | None = None,
) -> xr.DataArray: ...
@overload
def predict(
    queries: Unlabeled,
    references: Data,
    labels: ArrayLike,
    metric: Metric = "chi2",
    *,
    workers: int | None = None,
) -> np.ndarray: ...
def predict(
    queries: Data,
    references: Data,
    labels: ArrayLike,
    metric: Metric = "chi2",
    *,
    workers: int | None = None,
) -> Array | xr.DataArray:
    """The label of each query's nearest reference. See `nearest_neighbors`.

    A query that counted nothing has no class. It gets a warning, and a label that no class has:
    "" among text, -1 among integers, NaN among floats, and None among other objects.

    Examples
    --------
    >>> ls.predict([[1, 3]], [[3, 1], [1, 2]], ["bark", "silk"])
    array(['silk'], dtype='<U4')
    """
    names = np.asarray(labels)
    count = len(_feature_last("references", references))
    if names.shape != (count,):
        raise ValueError(f"labels has shape {names.shape}, but there are {count} references.")
    queries, references = _without_bad_bands(queries, references)
    data = _feature_last("queries", queries)
    _check_feature_names(queries, references)
    index = nearest_neighbors(data, references, metric, workers=workers)[0]
    return like_queries(queries, take_labels(names, index), "label")


def take_labels(labels: np.ndarray, index: Array) -> Array:
    """`labels[index]`, where an index of `len(labels)` stands for no class."""
    if is_lazy(index):
        import dask.array as da

        dtype = with_no_class(labels).dtype
        return da.map_blocks(lambda own: take_labels(labels, own).astype(dtype), index, dtype=dtype)
    if not (empty := np.count_nonzero(index == len(labels))):
        return labels[index]
    labels = with_no_class(labels)
    warnings.warn(
        f"{empty} of the queries are empty: they had nothing to count, or no reference had. "
        f"They get no class, but the label {labels[-1:].tolist()[0]!r}.",
        stacklevel=3,
    )
    return labels[index]


def with_no_class(labels: np.ndarray) -> np.ndarray:
    """The labels, followed by one that is none of them."""
    kind = labels.dtype.kind
    if kind in "iub":
        signed = labels if kind == "i" else labels.astype(np.int64)
        return np.append(signed, signed.min(initial=0) - 1)
    if kind == "f":
        return np.append(labels, labels.dtype.type("nan"))
    if kind == "U" and "" not in labels:
        return np.append(labels, "")
    return np.append(labels.astype(object), np.array([None]))


def _without_bad_bands(queries: Data, references: Data) -> tuple[Data, Data]:
    """Spectra that carry the same wavelengths, less the bands that either marks as bad."""
    if not (isinstance(queries, xr.DataArray) and isinstance(references, xr.DataArray)):
        return queries, references
    are_spectra = _feature_dim(queries) == _feature_dim(references) == "wavelength"
    if not (are_spectra and queries.sizes["wavelength"] == references.sizes["wavelength"]):
        return queries, references
    bands = good_in_all(queries, references)
    return queries.isel(wavelength=bands), references.isel(wavelength=bands)


def _check_feature_names(queries: Data, references: Data) -> None:
    if isinstance(queries, xr.DataArray) and isinstance(references, xr.DataArray):
        ours, theirs = (own.indexes.get(_feature_dim(own)) for own in (queries, references))
        if ours is not None and theirs is not None and not ours.equals(theirs):
            raise ValueError(
                "queries and references label their features differently; align them first."
            )


def _feature_dim(features: xr.DataArray) -> str:
    is_spectral = "feature" not in features.dims and "wavelength" in features.dims
    return "wavelength" if is_spectral else "feature"


def _feature_last(argument: str, features: Data) -> Array:
    if isinstance(features, xr.DataArray):
        if _feature_dim(features) not in features.dims:
            raise ValueError(f"{argument} has dimensions {features.dims}, and none is 'feature'.")
        features = features.variable.transpose(..., _feature_dim(features)).data
    data = real_array(argument, features)
    if data.ndim == 0:
        raise ValueError(f"{argument} is a single number, but must be (..., feature).")
    return data


def like_queries(
    queries: Data, values: Array, name: str, last: str = "neighbor"
) -> Array | xr.DataArray:
    """A result for each query, perhaps with one `last` dimension, labeled as the queries are."""
    if not isinstance(queries, xr.DataArray):
        return values
    feature = _feature_dim(queries)
    dims = [*(dim for dim in queries.dims if dim != feature), last][: values.ndim]
    coords = {k: v.variable for k, v in queries.coords.items() if feature not in v.dims}
    return xr.DataArray(values, coords, dims, name)

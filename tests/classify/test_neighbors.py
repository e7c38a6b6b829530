import tracemalloc

import naive
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_curve

import lbpspectral as ls
from lbpspectral.classify.discriminant import Discriminant
from lbpspectral.classify.verification import verification_rates

METRICS = ["chi2", "intersection", "l1", "euclidean", "angle", "scaled-l1"]


def histograms(rng, count, bins, kind):
    if kind == "clustered":
        centers = np.random.default_rng(1).dirichlet(np.full(bins, 0.3), 12)
        return (
            np.array([rng.multinomial(3000, centers[i * 12 // count]) for i in range(count)]) / 3000
        )
    if kind == "nearly equal":
        return 1 + 1e-9 * rng.random((count, bins))
    if kind == "wide":
        return 10.0 ** rng.uniform(-20, 20, (count, 1)) * rng.random((count, bins))
    return rng.random((count, bins)) * (rng.random((count, bins)) < 0.3)


@pytest.mark.parametrize("metric", METRICS[:5])
@pytest.mark.parametrize("kind", ["clustered", "sparse", "nearly equal", "wide"])
@pytest.mark.parametrize(("count", "bins"), [(1, 1), (33, 7), (200, 54), (1100, 18), (150, 300)])
def test_the_search_is_exact(rng, metric, kind, count, bins):
    queries, references = histograms(rng, 40, bins, kind), histograms(rng, count, bins, kind)
    queries[:, 0] += ~queries.any(1)
    references[:, 0] += ~references.any(1)
    expected = naive.distances(queries, references, metric)
    for k in (1, min(5, count), count):
        index, distance = ls.nearest_neighbors(queries, references, metric, k)
        tolerance = {"rtol": 1e-11, "atol": {"intersection": 1e-14, "angle": 1e-12}.get(metric, 0)}
        assert_allclose(distance, np.sort(expected, 1)[:, :k], **tolerance)
        assert_allclose(np.take_along_axis(expected, index, 1), distance, **tolerance)
        assert all(len(set(row)) == k for row in index)


@pytest.mark.parametrize("metric", METRICS[:5])
@pytest.mark.parametrize("bins", [63, 64, 65, 129, 2500])
@pytest.mark.parametrize("unit", [1e-36, 1, 1e36])
def test_runs_of_like_queries_are_exact_in_float32(rng, metric, bins, unit):
    """Like queries rule references out together, and unlike ones pair by pair."""
    references = (histograms(rng, 100, bins, "clustered") * unit).astype(np.float32)
    starts = references[rng.integers(0, 100, 40)].repeat([30, 30, *[1] * 38], 0)
    queries = starts * rng.uniform(0.8, 1.2, starts.shape).astype(np.float32)
    expected = naive.distances(queries.astype(float), references.astype(float), metric)
    index = ls.nearest_neighbors(queries, references, metric, 3)[0]
    assert_array_equal(index, np.argsort(expected, 1)[:, :3])


@pytest.mark.parametrize("metric", ["l1", "scaled-l1", "euclidean", "angle"])
def test_other_metrics_take_any_sign_and_offset(rng, metric):
    queries, references = rng.normal(size=(2, 90, 40)) * 10.0 ** rng.integers(-3, 3, 40) - 50
    assert_array_equal(
        ls.nearest_neighbors(queries, references, metric)[0],
        naive.distances(queries, references, metric).argmin(1),
    )


@pytest.mark.parametrize("metric", METRICS)
def test_ties_go_to_the_lowest_index(rng, metric):
    rows = rng.random((700, 20), np.float32)
    index, distance = ls.nearest_neighbors(rows, np.tile(rows, (3, 1)), metric, k=2, workers=2)
    assert_array_equal(index, np.arange(700)[:, None] + [0, 700])
    assert not distance.any()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("k", [2, 200])
def test_an_empty_histogram_is_no_neighbor_and_has_none(rng, metric, k):
    references = rng.dirichlet(np.full(300, 0.02), 200)
    queries = rng.dirichlet(np.full(300, 0.02), 9)
    references[[0, 7]] = queries[0] = 0
    index, distance = ls.nearest_neighbors(queries, references, metric, k)
    assert not np.isin(index, [0, 7]).any()
    assert (index[0] == 200).all() and np.isinf(distance[0]).all()
    kept = np.flatnonzero(references.any(1))
    expected = naive.distances(queries[1:], references[kept], metric).argmin(1)
    assert_array_equal(index[1:, 0], kept[expected])


@pytest.mark.parametrize(("labels", "none"), [(["a", "b"], ""), ([0, 1], -1), ([-1, 1], -2)])
def test_predict_gives_an_empty_query_no_class_and_says_so(labels, none):
    with pytest.warns(UserWarning, match="1 of the queries are empty"):
        assert ls.predict([[0, 0], [0, 1]], np.eye(2), labels).tolist() == [none, labels[1]]


def test_under_l1_the_origin_is_a_point_like_any_other():
    assert ls.nearest_neighbors([0, 0], [[2, 1], [0, 0]], "l1") == (1, 0)


def test_labels_batches_and_laziness(rng):
    queries, references = rng.random((3, 6, 4)), rng.random((9, 6))
    expected = ls.nearest_neighbors(queries.swapaxes(1, 2), references)[0]
    labeled = xr.DataArray(
        queries, {"illuminant": list("abc")}, ("illuminant", "feature", "sample")
    )
    index, distance = ls.nearest_neighbors(labeled.chunk(1), references, k=2)
    assert index.chunks and distance.dims == ("illuminant", "sample", "neighbor")
    assert_array_equal(index[..., 0], expected)
    names = np.array(list("rstuvwxyz"))
    assert_array_equal(ls.predict(labeled.chunk(2), references, names), names[expected])
    assert ls.nearest_neighbors(references[4], references)[0] == 4
    assert ls.nearest_neighbors(references[:0], references)[0].shape == (0,)


def test_the_distance_matrix_is_never_held(rng):
    rows = rng.random((6000, 8))
    ls.nearest_neighbors(rows[:2], rows[:2])
    tracemalloc.start()
    ls.nearest_neighbors(rows, rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 / 10


@pytest.mark.parametrize(
    ("queries", "references", "options", "message"),
    [
        (np.ones((2, 3)), np.ones((2, 4)), {}, "3 features and references have 4"),
        ([[1, 1], [1, np.nan]], np.ones((2, 2)), {}, "queries has NaN .* row 1"),
        (np.ones((2, 2)), [[1, np.inf]], {"metric": "l1"}, "references has NaN or infinite"),
        ([[-1, 1]], np.ones((2, 2)), {}, "negative"),
        (np.ones((2, 2)), [[-1, 1]], {"metric": "intersection"}, "negative"),
        (np.ones((2, 2)), np.ones((0, 2)), {}, "empty"),
        (np.ones((2, 2)), np.ones((2, 2)), {"k": 3}, "k must be from 1 to 2"),
        (np.ones((2, 2)), np.ones((2, 2)), {"metric": "l2"}, "chi2, intersection, l1"),
    ],
)
def test_bad_input_is_explained(queries, references, options, message):
    with pytest.raises(ValueError, match=message):
        ls.nearest_neighbors(queries, references, **options)


def test_fisher_finds_scikit_learns_discriminants(rng):
    labels = np.arange(300) % 4
    features = (rng.normal(size=(300, 6)) + rng.normal(size=(4, 6))[labels]) @ rng.normal(
        size=(6, 6)
    )
    ours, theirs = (
        Discriminant.fit(features, labels, 1e-6).directions(features),
        LinearDiscriminantAnalysis().fit_transform(features, labels),
    )
    theirs /= np.linalg.norm(theirs, axis=1, keepdims=True)
    assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=0.01)


def test_the_roc_equals_one_from_the_whole_score_matrix(rng):
    people, images = np.arange(120) // 4, np.arange(120)
    vectors = rng.normal(size=(120, 8)) + 1.5 * rng.normal(size=(30, 8))[people]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    pairs, rates = ~np.eye(120, dtype=bool), np.array([0.001, 0.01, 0.3, 1])
    false, true, _ = roc_curve(
        (people[:, None] == people)[pairs], (vectors @ vectors.T)[pairs], drop_intermediate=False
    )
    found = verification_rates(vectors, vectors, (people, people), (images, images), rates)
    assert_allclose(found, [true[false <= rate].max() for rate in rates])


def test_a_cube_is_matched_with_a_library_by_spectral_angle():
    library = ls.reflectances("vhrel")[:12]
    shaded = library.values.reshape(3, 4, -1) * np.linspace(0, 1, 12).reshape(3, 4, 1)
    cube = xr.DataArray(shaded, {"wavelength": library.wavelength}, ("y", "x", "wavelength"))
    index, angle = ls.nearest_neighbors(cube.transpose(), library, "angle")
    assert_array_equal(index.transpose("y", "x").values.ravel(), [12, *range(1, 12)])
    assert np.isinf(angle[0, 0]) and angle[1:].max() < 1e-6
    with pytest.raises(ValueError, match="label their features differently"):
        ls.nearest_neighbors(
            cube, library.assign_coords(wavelength=library.wavelength + 1), "angle"
        )


@pytest.mark.parametrize("metric", ["angle", "euclidean"])
def test_masked_pixels_and_bad_bands_do_not_stop_a_match(metric):
    library = ls.reflectances("vhrel")[:5]
    is_good = library.wavelength != 500
    spectra = library.where(is_good).assign_coords(good_band=is_good)
    spectra[2] = np.nan
    assert_array_equal(ls.nearest_neighbors(spectra, library, metric)[0], [0, 1, 5, 3, 4])

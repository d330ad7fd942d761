"""Distances, against SciPy."""

import pytest
from scipy_cases import agree, cases

import clarray as ca

WEIGHTED = (
    "braycurtis canberra chebyshev cityblock correlation cosine euclidean hamming minkowski sqeuclidean"
)
OF_TRUTHS = "dice jaccard rogerstanimoto russellrao sokalsneath yule"


@pytest.mark.slow
@pytest.mark.parametrize("metric", f"{WEIGHTED} {OF_TRUTHS}".split())
def test_a_metric(metric, each_simulator):
    code = "cdist(r(5, 6, t=t), r(6, 9, t=t).T, m), pdist(r(10, 4, t=t), m, w=np.array([1, 0, 2.5, 3]))"
    agree("spatial.distance", code, m=metric, t="?" if metric in OF_TRUTHS else "f8")


@pytest.mark.slow
@cases("""
    cdist(r(3, 2, t="f4"), r(2, 2, t="i2")), pdist(r(18, 1), "EU"), pdist(r(1, 3)), cdist(r(0, 2), r(3, 2))
    [cdist(r(2, 600), r(1, 600), metric) for metric in ("euclidean", "chebyshev")], pdist(r(3, 300), "cb")
    [pdist(r(4, 3), "minkowski", p=p) for p in (1, 2.5, np.inf)], pdist(r(4, 3, t="u1") // 9, "hamming")
    [pdist(xp.zeros((2, 2)), metric) for metric in ("canberra", "cosine", "jaccard", "js", "yule")]
    [pdist(xp.asarray([[2, 0, 3, 0.5], [1, 4, 3, 0]]), m) for m in ("dice", "jaccard", "js", "yule")]
    cdist(r(3, 3), abs(r(2, 3)), "js"), pdist(abs(r(4, 3)), "js")
    cdist(r(3, 2), r(4, 2), "seuclidean"), pdist(r(3, 2), "seuclidean", V=np.array([1.0, 4]))
    cdist(r(3, 2), r(4, 2), "mahalanobis")
    (lambda out: (cdist(r(2, 3), r(3, 3), out=out), out))(xp.zeros((2, 3)))
    squareform(r(10)), squareform(squareform(r(6, t="i2"))), squareform(r(3, 3), checks=False)
    squareform(r(0)), squareform(xp.zeros((1, 1)))
    cdist(r(2, 3), r(2, 2))  # ValueError
    pdist(r(3))  # ValueError
    pdist(r(3, 2), "far")  # ValueError
    pdist(r(3, 2), 3)  # TypeError
    pdist(r(3, 2), p=3)  # TypeError
    pdist(r(3, 2), w=np.array([1, -1.0]))  # ValueError
    pdist(r(3, 2), out=xp.zeros(2))  # ValueError
    pdist(r(2, 2), "mahalanobis")  # ValueError
    squareform(r(4))  # ValueError
    squareform(r(3, 3))  # ValueError
    squareform(r(3), "tovector")  # ValueError
""")
def test_calls(code, each_simulator):
    agree("spatial.distance", code)


@pytest.mark.needs_float64
def test_points_far_from_the_origin_keep_their_digits():
    code = "pdist(r(4, 2) + 1e9), pdist(r(4, 2) + 1e9, 'mahalanobis', VI=np.array([[2, 1], [0, 3.0]]))"
    agree("spatial.distance", code)


def test_minkowski_of_order_zero():
    assert ca.scipy.spatial.distance.pdist([[0, 0], [2, 3]], "minkowski", p=0).tolist() == [float("inf")]


def test_a_function_as_the_metric_runs_on_the_host(host_fallback):
    with pytest.warns(ca.HostFallbackWarning):
        result = ca.scipy.spatial.distance.pdist(ca.asarray([[1.0], [4.0]]), lambda u, v: (v - u).sum())
    assert result.tolist() == [3]

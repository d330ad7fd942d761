"""The distributions against SciPy's. The seeds are fixed, so no test fails by chance."""

from collections import Counter

import numpy as np
import pytest
import variants
from scipy import stats

import clarray as ca

COUNT = 100_000
LEVEL = 1e-4

CONTINUOUS = [
    ("uniform", (-2, 3), stats.uniform(-2, 5)),
    ("normal", (1, 2), stats.norm(1, 2)),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, scale=np.e)),
    ("exponential", (3,), stats.expon(scale=3)),
    *(("gamma", (a, 2), stats.gamma(a, scale=2)) for a in (0.2, 1, 2.5, 1e6)),
    *(("beta", ab, stats.beta(*ab)) for ab in [(0.2, 0.7), (2, 5)]),
    ("chisquare", (3,), stats.chi2(3)),
    *(("noncentral_chisquare", both, stats.ncx2(*both)) for both in [(0.5, 2), (3, 40)]),
    ("f", (3, 7), stats.f(3, 7)),
    ("noncentral_f", (3, 7, 2), stats.ncf(3, 7, 2)),
    ("standard_t", (2.5,), stats.t(2.5)),
    ("standard_cauchy", (), stats.cauchy()),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("pareto", (3,), stats.lomax(3)),
    ("power", (3,), stats.powerlaw(3)),
    ("rayleigh", (2,), stats.rayleigh(scale=2)),
    ("weibull", (1.5,), stats.weibull_min(1.5)),
    ("triangular", (1, 2, 5), stats.triang(0.25, 1, 4)),
    *(("vonmises", (0, kappa), stats.vonmises(kappa)) for kappa in (1e-9, 2, 1e8)),
    ("wald", (2, 3), stats.invgauss(2 / 3, scale=3)),
]
DISCRETE = [
    ("integers", (-3, 8), stats.randint(-3, 8)),
    *(("poisson", (mean,), stats.poisson(mean)) for mean in (0.1, 9.9, 10, 47.3, 1e9)),
    *(
        ("binomial", both, stats.binom(*both))
        for both in [(1, 0.3), (19, 0.5), (20, 0.5), (300, 0.9), (10**9, 3e-9), (10**9, 0.25)]
    ),
    ("negative_binomial", (2.5, 0.2), stats.nbinom(2.5, 0.2)),
    ("geometric", (0.2,), stats.geom(0.2)),
    *(
        ("hypergeometric", (good, bad, n), stats.hypergeom(good + bad, good, n))
        for good, bad, n in [(1, 1, 1), (3, 40, 5), (12, 7, 15), (70, 90, 100), (900, 500, 300)]
    ),
    ("logseries", (0.9,), stats.logser(0.9)),
    *(("zipf", (a,), stats.zipf(a)) for a in (1.8, 4)),
]


def name(value):
    return str(value) if isinstance(value, str | tuple) else ""


@pytest.fixture
def rng(real_device):
    return ca.random.default_rng(2024)


@pytest.fixture
def without_float64(real_device):
    single = variants.variant(real_device, fp64=False)
    with single:
        yield


def fit(drawn, distribution):
    """The p-value of a chi-square test of integers, in bins between quantiles."""
    edges = np.unique(np.quantile(drawn, [0.001, *np.linspace(0.02, 0.98, 25), 0.999], method="lower"))
    edges = edges[edges < drawn.max()]
    expected = np.diff([0, *distribution.cdf(edges), 1]) * drawn.size
    return stats.chisquare(np.bincount(np.searchsorted(edges, drawn)), expected).pvalue


@pytest.mark.slow
@pytest.mark.parametrize(("method", "parameters", "distribution"), CONTINUOUS, ids=name)
@pytest.mark.needs_float64
def test_continuous(rng, method, parameters, distribution):
    drawn = getattr(rng, method)(*parameters, size=COUNT).get()
    assert drawn.dtype == np.float64
    assert stats.kstest(drawn, distribution.cdf).pvalue > LEVEL


@pytest.mark.slow
@pytest.mark.parametrize(("method", "parameters", "distribution"), DISCRETE, ids=name)
def test_discrete(rng, method, parameters, distribution):
    if method == "hypergeometric" and "llvmpipe" in ca.current_device().name:
        pytest.skip("llvmpipe draws only one value")
    drawn = getattr(rng, method)(*parameters, size=COUNT).get()
    assert drawn.dtype == np.int64
    assert fit(drawn, distribution) > LEVEL


@pytest.mark.slow
def test_rejection_in_float32(rng, without_float64):
    for method, parameters, distribution in CONTINUOUS + DISCRETE:
        if method in ("gamma", "vonmises", "poisson", "binomial", "hypergeometric", "zipf"):
            drawn = getattr(rng, method)(*parameters, size=COUNT // 4).get()
            is_real = drawn.dtype == np.float32
            pvalue = stats.kstest(drawn, distribution.cdf).pvalue if is_real else fit(drawn, distribution)
            assert pvalue > LEVEL, (method, parameters)


def test_float32_normals_have_tails_and_are_independent(rng):
    first, second = (rng.standard_normal(10 * COUNT, "float32").get().astype(float) for _ in range(2))
    assert stats.kstest(first, "norm").pvalue > LEVEL
    assert stats.binomtest(int((abs(first) > 3.5).sum()), first.size, 2 * stats.norm.sf(3.5)).pvalue > LEVEL
    for x, y in [(first, second), (first[1:], first[:-1]), (first[1:] ** 2, first[:-1] ** 2)]:
        assert stats.pearsonr(x, y).pvalue > LEVEL


def test_integers_have_no_bias(rng):
    # A remainder would favour the lowest third, and scaling without rejection the multiples of three.
    drawn = rng.integers(3 * 2**62, size=COUNT, dtype="uint64").get()
    for thirds in (drawn >> 62, drawn % 3):
        assert stats.chisquare(np.bincount(thirds.astype(int))).pvalue > LEVEL


def test_all_orders_are_equally_likely(rng):
    orders = Counter(map(tuple, rng.permuted(np.tile(np.arange(4), (12_000, 1)), axis=1).tolist()))
    assert len(orders) == 24
    assert stats.chisquare(list(orders.values())).pvalue > LEVEL


@pytest.mark.slow
def test_choice(rng):
    p = np.array([0.1, 0, 0.6, 0.3])
    counts = np.bincount(rng.choice(4, COUNT, p=p).get())
    assert stats.chisquare(counts[p > 0], COUNT * p[p > 0]).pvalue > LEVEL
    few = rng.choice(COUNT, COUNT // 20, replace=False).get()
    assert len(set(few)) == few.size
    assert stats.kstest(few[:2000], stats.uniform(0, COUNT).cdf).pvalue > LEVEL
    weights = np.tile([1, 3], COUNT // 2) / (2 * COUNT)
    weighted = rng.choice(COUNT, 1000, replace=False, p=weights).get()
    assert len(set(weighted)) == 1000
    assert stats.binomtest(int((weighted % 2).sum()), 1000, 0.75).pvalue > LEVEL


@pytest.mark.needs_float64
def test_dirichlet(rng):
    drawn = rng.dirichlet([0.5, 2, 3], COUNT).get()
    np.testing.assert_allclose(drawn.sum(1), 1)
    assert stats.kstest(drawn[:, 0], stats.beta(0.5, 5).cdf).pvalue > LEVEL


@pytest.mark.slow
def test_multinomial(rng):
    p = [0.1, 0.6, 0.3]
    drawn = rng.multinomial(50, p, COUNT).get()
    assert (drawn.sum(1) == 50).all()
    assert all(fit(column, stats.binom(50, each)) > LEVEL for column, each in zip(drawn.T, p, strict=True))


def test_multivariate_normal_of_a_singular_covariance(rng):
    root = np.array([[1, 0.5], [-2, 1], [0.3, 0]])
    drawn = rng.multivariate_normal([1, 2, 3], root @ root.T, COUNT, check_valid="raise").get()
    np.testing.assert_allclose(drawn.mean(0), [1, 2, 3], atol=0.03)
    np.testing.assert_allclose(np.cov(drawn.T), root @ root.T, rtol=0.02, atol=0.01)


@pytest.mark.slow
def test_multivariate_hypergeometric(rng):
    colors = [30, 0, 50, 5, 15]
    drawn = rng.multivariate_hypergeometric(colors, 40, COUNT).get()
    assert (drawn.sum(1) == 40).all()
    assert not drawn[:, 1].any()
    assert all(fit(drawn[:, i], stats.hypergeom(100, colors[i], 40)) > LEVEL for i in (0, 2, 3, 4))
    np.testing.assert_allclose(np.cov(drawn.T), stats.multivariate_hypergeom(colors, 40).cov(), atol=0.15)


@pytest.mark.slow
def test_multivariate_normal_keeps_small_variances_beside_large_ones(rng):
    root = np.array([[1e6, 0], [-2e6, 0], [0, 1e-6], [0, 0]])
    drawn = rng.multivariate_normal(np.zeros(4), root @ root.T, COUNT, check_valid="raise").get()
    np.testing.assert_allclose(drawn.std(0), [1e6, 2e6, 1e-6, 0], rtol=0.02)
    np.testing.assert_allclose(drawn[:, 1], -2 * drawn[:, 0], atol=1e-6)
    with pytest.raises(np.linalg.LinAlgError):
        rng.multivariate_normal(np.zeros(4), root @ root.T, method="cholesky")

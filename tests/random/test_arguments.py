"""Shapes, dtypes and exceptions are NumPy's, and so are the values where chance has no say."""

import warnings

import numpy as np
import pytest
from comparing import INTEGERS, assert_same, check, table

import clarray as ca

ALIKE = """
    rng.random(); rng.random(()); rng.random((2, 0)); rng.random([2, 3], "f4"); rng.random(np.int8(2))
    rng.random(out=xp.empty(2)); rng.standard_exponential(2, "f4"); rng.standard_gamma([1, 2], dtype="f4")
    rng.normal(xp.ones((2, 1), "f4"), [1, 2, 3]); rng.normal(xp.ones(3), 1, (2, 3)); rng.normal(xp.ones(0))
    rng.normal(xp.array(1)); old.uniform(1, 0); rng.integers(0, size=0); rng.integers(2, size=3, dtype=bool)
    rng.integers(5.0); rng.integers([1, 2], xp.array([[3], [4]]))
    rng.integers(xp.array([1, 5]), 2**64, dtype="u8"); rng.poisson(xp.arange(3)[::-1])
    rng.binomial([1.5], 0.5); rng.binomial([1, 2], xp.ones((3, 1))); rng.dirichlet([1, 2], (2, 3))
    rng.multinomial([[3], [4]], [[0.5, 0.5]] * 3); rng.multinomial(3, [1], 2)
    rng.multivariate_normal([0, 0], xp.eye(2)); rng.choice(3); rng.choice(0, 0); rng.choice([], 0)
    rng.choice(3, (1, 2), replace=False); rng.choice(3, 0, replace=False)
    rng.choice(xp.ones((2, 3, 4)), (5, 6), axis=1); rng.choice(xp.ones((2, 3))); rng.choice([1.5, 2])
    rng.choice(3, p=xp.full(3, 1 / 3, "f4")); rng.choice(2, 0, p=[1, 0]); rng.permutation(0)
    rng.permutation(xp.ones((0, 2))); rng.permutation(xp.ones((2, 0))); rng.permuted(xp.ones((2, 0)), axis=0)
    old.rand(); old.rand(2, 3); old.randn(2); old.randint(5, size=2, dtype="i2"); old.choice(4, 2)
    old.choice(xp.arange(3)); old.permutation(3); rng.choice(range(4), 2)
"""
REFUSED = {
    "ValueError": """
        rng.random(-1); rng.random(3, out=xp.empty(2)); rng.standard_gamma(-1); rng.gamma(1, -1)
        rng.beta(0, 1); rng.normal([1, 2], 1, 3); rng.normal([1, 2], [1, 2, 3])
        rng.normal(xp.ones((2, 3)), 1, 3); rng.normal(0, -1); rng.normal(0, xp.array([1, -1]))
        rng.exponential([-1]); rng.uniform(1, 0); rng.chisquare(0); rng.f(1, 0); rng.standard_t(0)
        rng.pareto(0); rng.power(0); rng.wald(0, 1); rng.triangular(0, 2, 1); rng.triangular(1, 1, 1)
        rng.vonmises(0, -1); rng.noncentral_f(1, 1, -1); rng.integers(0); rng.integers(3, 3)
        rng.integers(257, dtype="u1"); rng.integers(-1, 3, dtype="u1")
        rng.integers(256, dtype="u1", endpoint=True); rng.integers(3, dtype=bool)
        rng.integers(xp.array([1, 5]), 3); rng.integers(2**63 + 1); rng.integers([1, 300], dtype="u1")
        rng.poisson(-1); rng.poisson(np.nan); rng.poisson(1e19); rng.binomial(-1, 0.5); rng.binomial(1, 1.5)
        rng.binomial(1, np.nan); rng.geometric(0); rng.zipf(1); rng.logseries(1); rng.negative_binomial(1, 0)
        rng.negative_binomial(1e18, 1e-9); rng.hypergeometric(1, 1, 3); rng.dirichlet([-1, 1])
        rng.dirichlet([[1, 1]]); rng.multinomial(3, [0.7, 0.7, 0]); rng.multinomial(3, [])
        rng.multinomial(-1, [1]); rng.multinomial([1, 2], [1], 3); rng.multivariate_normal([0, 0], xp.eye(3))
        rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid="raise"); rng.choice(0); rng.choice([])
        rng.choice(2.5); rng.choice(3, 4, replace=False); rng.choice(2, p=[1]); rng.choice(2, p=[0.5, 0.6])
        rng.choice(2, p=[2, -1]); rng.choice(2, p=[np.nan, 1]); rng.choice(2, 2, False, [1, 0])
        old.choice([[1, 2]]); rng.choice("abc"); old.choice("abc"); rng.choice({1, 2}); rng.choice(None)
    """,
    "TypeError": """
        rng.random(2.0); rng.random(2, "i4"); rng.random(2, "f2"); rng.random(out=xp.empty(2, "f4"))
        rng.normal(1j); rng.integers(3, dtype="f4"); rng.dirichlet(1); rng.shuffle(3); rng.shuffle((1, 2))
        rng.binomial(xp.array([1.5]), 0.5); old.randn((2, 3))
    """,
    "OverflowError": """
        rng.uniform(0, np.inf); rng.uniform(0, [np.inf])
    """,
    "AxisError": """
        rng.permutation([1, 2], axis=1); rng.permutation(1.5)
    """,
}
CERTAIN = """
    rng.integers(-3, -2, 3); rng.integers([4, -5], [4, -5], endpoint=True); rng.normal([1, 2], 0)
    rng.gamma(0, 1, 2); rng.gamma(np.nan, 1, 2); rng.weibull(0, 2); rng.poisson(0, 2); rng.geometric(1, 2)
    rng.binomial([0, 7, 7], [0.5, 0, 1]); rng.negative_binomial(3, 1, 2); rng.logseries(0, 2)
    rng.hypergeometric([0, 4, 4, 4], [4, 0, 3, 3], [2, 2, 0, 7]); rng.noncentral_chisquare(1, np.nan, 2)
    rng.multinomial(5, [0, 0, 1, 0, 0]); rng.multinomial(5, [0, 0, 0]); rng.dirichlet([0, 1])
    rng.choice([7, 8, 9], 4, p=[0, 1, 0]); rng.multivariate_normal([1, 2], xp.zeros((2, 2)))
    rng.zipf(2000, 2); rng.dirichlet([0, 0])
"""


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(";")]


def run(code, xp):
    return eval(code, {"np": np, "xp": xp, "rng": xp.random.default_rng(0), "old": xp.random.RandomState(0)})


@table("code", cases(ALIKE), **{name: cases(text) for name, text in REFUSED.items()})
@pytest.mark.needs_float64
def test_shapes_dtypes_and_exceptions(code, raises):
    if raises:
        check(lambda xp: run(code, xp), raises=raises)
    else:
        actual, expected = run(code, ca).get(), np.asarray(run(code, np))
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)


@pytest.mark.slow
@pytest.mark.parametrize("code", cases(CERTAIN))
def test_certain_outcomes(code):
    assert_same(run(code, ca), run(code, np))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_reach_the_ends_of_a_dtype(dtype):
    info, rng = np.iinfo(dtype), ca.random.default_rng(0)
    assert set(rng.integers(info.max - 1, info.max + 1, 32, dtype).tolist()) == {info.max - 1, info.max}
    assert set(rng.integers(info.min, info.min + 2, 32, dtype).tolist()) == {info.min, info.min + 1}
    whole = rng.integers(info.min, info.max, 32, dtype, endpoint=True).tolist()
    assert max(whole) - min(whole) > (info.max - info.min) // 2


@pytest.mark.slow
@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("view", [lambda x: x, lambda x: x.T, lambda x: x[::-1, ::2]])
def test_shuffles_move_whole_slices(view, axis):
    host, rng = view(np.arange(120).reshape(10, 12)), ca.random.default_rng(0)
    x = view(ca.arange(120).reshape(10, 12))
    with ca.profile() as profile:
        copied, mixed = rng.permutation(x, axis), rng.permuted(x, axis=axis)
        rng.shuffle(x, axis)
        ca.synchronize()
    assert profile.bytes_to_host == 0
    for result in (copied.get(), x.get()):
        assert not np.array_equal(result, host)
        assert sorted(np.moveaxis(result, axis, 0).tolist()) == sorted(np.moveaxis(host, axis, 0).tolist())
    np.testing.assert_array_equal(np.sort(mixed.get(), axis), np.sort(host, axis))
    assert len({tuple(line) for line in np.moveaxis(mixed.get(), axis, -1).argsort()}) > 1


def test_host_sequences_are_shuffled_where_they_are():
    for items in (list("abcdefgh"), np.array(list("abcdefgh"))):
        ca.random.default_rng(0).shuffle(items)
        assert sorted(items) == list("abcdefgh") != list(items)


@pytest.mark.parametrize(
    "items", [["heads", "tails", "edge"], [None, {}, 1], np.arange(3).astype("M8[D]")], ids=str
)
def test_items_that_no_device_holds_are_picked_on_the_host(items):
    for draw in (
        lambda rng, a: rng.choice(a),
        lambda rng, a: rng.choice(a, (2, 3), p=[0.5, 0.25, 0.25]),
        lambda rng, a: rng.permutation(a),
    ):
        found, indices = (draw(ca.random.default_rng(1), a) for a in (items, 3))
        expected = np.asarray(items)[indices.get()]
        assert type(found) is type(expected)
        np.testing.assert_array_equal(found, expected, strict=True)


def test_only_flags_leave_the_device():
    rng, p = ca.random.default_rng(0), ca.full(50, 0.02)
    with ca.profile() as profile:
        ca.synchronize(rng.normal(p, p), rng.choice(p, 9, p=p), rng.binomial(9, p))
    assert profile.bytes_to_host < 16


def test_a_scalar_draw_acts_as_a_number():
    first = total = ca.random.default_rng(0).integers(1, 5)
    total += 1
    assert len(range(total)) == first + 1
    assert [len(ca.random.default_rng(0).bytes(n)) for n in (0, 11)] == [0, 11]


def test_warnings():
    with pytest.warns(RuntimeWarning):
        ca.random.default_rng(0).multivariate_normal([0, 0], [[1, 2], [2, 1]])
    with pytest.warns(DeprecationWarning, match="randint"):
        assert set(ca.random.RandomState(0).random_integers(2, size=32).tolist()) == {1, 2}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ca.random.default_rng(0).multivariate_normal([0, 0], [[1, 1], [1, 1]])


@table(
    "arguments",
    [([2, 0, 3], 5, (2, 1)), ([4], 3), ([], 0, 2), ([1, 2], 0, None, "count")],
    ValueError=[
        ([1, 2], 4),
        ([1, 2], -1),
        ([1, 2], 1.0),
        ([1, -2], 0),
        ([1.0, 2.0], 1),
        ([[1, 2]], 1),
        ([10**9 - 1, 1], 1),
        ([1, 2], 1, None, "other"),
    ],
)
def test_multivariate_hypergeometric_where_nothing_is_left_to_chance(arguments, raises):
    check(lambda xp: xp.random.default_rng(0).multivariate_hypergeometric(*arguments), raises=raises)


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("uniform", ([1, 2], [1, 2]), [1, 2]),
        ("integers", ([1, 2], [2, 3]), [1, 2]),
        ("poisson", ([0, 0],), [0, 0]),
        ("negative_binomial", ([1, 2], 1), [0, 0]),
        ("hypergeometric", ([3, 0], [0, 3], 2), [2, 0]),
        ("logseries", ([0, 0],), [1, 1]),
        ("zipf", ([99, 99],), [1, 1]),
    ],
)
def test_lists_are_checked_without_waiting(name, parameters, expected):
    with ca.profile() as profile:
        drawn = getattr(ca.random.default_rng(0), name)(*parameters)
    assert (profile.bytes_to_host, drawn.tolist()) == (0, expected)


def test_a_population_beyond_int64_is_refused():
    with pytest.raises(ValueError, match="int64"):
        ca.random.default_rng(0).choice(2**64 - 1, 4)

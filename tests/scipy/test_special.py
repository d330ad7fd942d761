"""`clarray.scipy.special`: the manual's bounds against mpmath, and all else against SciPy."""

import functools
import inspect
import itertools
import math
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import variants
from comparing import assert_same, sample
from snippets import each, expected_error

import clarray as ca
from clarray.scipy import special
from tests.scipy.special_cases import errors

pytest.importorskip("scipy", minversion="1.17")
theirs = pytest.importorskip("scipy.special")

MANUAL = (Path(__file__).parents[2] / "docs/scipy-special.md").read_text("utf-8")
BOUNDS = {
    name: int(bound)
    for names, bound in re.findall(r"^\| (`.*?) \| (\d+) \|", MANUAL, re.M)
    for name in re.findall(r"`(\w+)`", names)
}
REFERENCES = np.load(Path(__file__).parent / "data/special.npz")
WIDENED = [name for name in BOUNDS if getattr(special, name)._widens]
INF, NAN = np.inf, np.nan


def worst_error(name, dtype):
    *given, exact = REFERENCES[f"{name} {dtype}"]
    actual = getattr(special, name)(*(ca.asarray(x.astype(dtype)) for x in given)).get()
    assert actual.dtype == dtype
    return errors(name, given, actual, exact).max()


def test_every_ufunc_has_a_bound():
    assert set(special.__all__) - set(BOUNDS) == {"digamma", "log_softmax", "logsumexp", "softmax"}


def marked(names):
    inexact = pytest.mark.not_on_llvmpipe("is far less accurate here")
    on_llvmpipe = ("erfc", "inv_boxcox", "kl_div", "log_ndtr")
    return [pytest.param(name, marks=[inexact] * (name in on_llvmpipe)) for name in names]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", marked(BOUNDS))
def test_the_bounds(name, dtype, each_device):
    is_widened = name in WIDENED and dtype == "float32" and each_device.features.fp64
    assert worst_error(name, dtype) <= (1 if is_widened else BOUNDS[name])


@functools.cache
def without_doubles(device):
    return variants.variant(device, fp64=False)


@pytest.mark.parametrize("name", marked(WIDENED))
def test_the_bounds_without_doubles(name, device):
    with without_doubles(device):
        assert worst_error(name, "float32") <= BOUNDS[name]


@pytest.mark.needs_float64
@pytest.mark.parametrize("name", BOUNDS)
def test_poles_limits_and_the_ends_of_the_domain(name):
    ours = getattr(special, name)
    values = {
        1: [NAN, -INF, -1e300, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, 1e-300, INF],
        2: [NAN, -INF, -3, -1, -0.5, 0, 1, 2.5, INF],
        3: [NAN, -1, 0, 0.5, 1, INF],
    }[ours.nin]
    given = np.array(list(itertools.product(values, repeat=ours.nin))).T
    if name in ("j0", "j1"):
        given = given[:, given[0] != -1e300]
    if name == "pseudo_huber":
        given = given[:, given[0] != INF]
    actual, expected = ours(*map(ca.asarray, given)).get(), getattr(theirs, name)(*given)
    is_same = np.isclose(actual, expected, rtol=1e-12, atol=0, equal_nan=True)
    assert is_same.all(), np.array([*given, actual, expected]).T[~is_same]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gamma", "y1", "expi", "gammaincc", "betainc"])
def test_bits_depend_on_neither_neighbours_nor_width(name, real_device):
    function, given = getattr(special, name), REFERENCES[f"{name} float32"][:-1].astype("float32")
    together = function(*map(ca.asarray, given)).get()
    order = np.argsort(given[-1])
    assert_same(function(*map(ca.asarray, given[:, order])), together[order])
    assert_same(function(*(ca.asarray(x)[7] for x in given)), together[7])


@pytest.mark.parametrize(("dtype", "count"), [("float32", 14), ("float64", 23)])
def test_factorials_are_exact(dtype, count):
    assert special.gamma(ca.arange(1, count + 1, dtype=dtype)).tolist() == [
        *map(math.factorial, range(count))
    ]


@pytest.mark.needs_float64
@each("""
    beta([-2.5, -0.3, -170.5, 200.25, -4, 1e-200], [1.25, -7.2, 3.25, -1.5, 2, 1e-200])
    betaln([-2.5, -0.3, -170.5, 200.25, -4, 1e-200], [1.25, -7.2, 3.25, -1.5, 2, 1e-200])
    gammainc([1e10, 1e14], [1e10 + 1e5, 1e14 - 1e7])
    betainc(2.0**36, 3 * 2.0**36, [0.25, 0.25 + 1e-6, 0.25 - 2e-6, 0.25 - 5e-6])
    betaincc([2.0**36, 1e7, 0.5, 1e12], [2.0**36, 1e7, 1e12, 3], [0.5 + 1e-6, 0.5001, 1e-12, 1 - 2e-12])
""")
def test_negative_and_huge_shapes(code):
    assert_same(eval(code, vars(special).copy()), eval(code, vars(theirs).copy()), rtol=1e-9)


@pytest.mark.needs_float64
@pytest.mark.parametrize("name", BOUNDS)
def test_dtypes(name):
    """They are those of SciPy 1.17, and written down here because its versions differ."""
    ours = getattr(special, name)
    # A word for each first operand, with a letter for each kind of further operand.
    if name in ("entr", "erfcinv", "erfinv", "exp1", "expi", "ndtri"):
        table = "f f f d f f d"
    elif ours.nin == 1:
        table = "d d d d d f d"
    elif name in ("beta", "betaln", "gammainc", "gammaincc", "xlog1py", "xlogy"):
        table = "ddddd ddddd ddddd ddddd ddddd fffdd ddddd"
    else:
        table = "fffdd ffffd ffffd ddddd fffff fffff ddddd"
    for first, results in zip("?bHiefd", table.split(), strict=True):
        x = ca.ones(0, first)
        for other, result in zip((x, ca.ones(0, "f"), np.float32(1), 2, 2.0), results, strict=False):
            assert ours(x, *[other] * (ours.nin - 1)).dtype == result, (first, other)


INPUTS = {
    "x": sample((3, 4)),
    "w": sample(4, seed=1),
    "z": sample((2, 3), "complex64"),
    "i": sample(3, "int8"),
}


@each("""
    erf(x.T[::-1, ::2])
    digamma(2)
    ndtr(w, dtype="float64")
    expit(x, out=x), x
    entr(x, x, where=x > 0)
    boxcox(abs(x), w)
    unwrap(huber).outer(abs(w), w)
    xlogy(z * xp.asarray([0, 1, 1], "complex64"), z[::-1]), xlog1py(z, z)
    log1p(z), expm1(z)
    erf(x, out=i)  # TypeError
    erf(x, dtype="int32")  # TypeError
    ndtri(z)  # TypeError
    beta(x)  # TypeError
    beta(x, i)  # ValueError
    logsumexp(x), logsumexp(x, 0), logsumexp(x * 100, (0, 1), keepdims=True)
    logsumexp(i), logsumexp(3.0), logsumexp(w.astype("float16"))
    logsumexp(x, 1, w, return_sign=True)
    logsumexp(x, 1, w), logsumexp(x, b=2.0)
    logsumexp(xp.asarray([0, -40], "float32")) * 1e17
    logsumexp(xp.asarray([[-INF, -INF], [INF, 0], [NAN, 1], [2, 2]], "float32"), 1, return_sign=True)
    logsumexp(xp.asarray([[INF, 1], [1, 1]], "float32"), 1, xp.asarray([[0, 1], [1, -1]], "float32"))
    (logsumexp(z, 1), *logsumexp(z, 0, z, return_sign=True))
    logsumexp(x[:0], 0, return_sign=True)
    logsumexp(x, 2)  # AxisError
    softmax(x * 50), softmax(x.T, 0), softmax(i // 32)
    log_softmax(x * 50, 1), log_softmax(xp.asarray([-INF, 0, 1], "float32"))
    softmax(x[:0])  # ValueError
""")
def test_arguments(code):
    def run(module, xp):
        names = {key: xp.array(value) for key, value in INPUTS.items()} | {"xp": xp, "INF": INF, "NAN": NAN}
        with np.errstate(all="ignore"):
            results = eval(code, vars(module) | names | {"unwrap": inspect.unwrap})
        return results if type(results) is tuple else (results,)

    if error := expected_error(code):
        for module, xp in ((theirs, np), (special, ca)):
            with pytest.raises(error):
                run(module, xp)
        return
    for actual, expected in zip(run(special, ca), run(theirs, np), strict=True):
        assert_same(actual, expected, rtol=max(1e-5, 2 * np.finfo(expected.dtype).eps), atol=1e-6)


def test_scipys_ufuncs_reach_ours_and_fuse():
    x = ca.asarray(INPUTS["x"])
    with ca.profile() as counts, ca.transfer_guard():
        result = theirs.erf(x) * theirs._ufuncs.gammaln(x) + theirs.digamma(x)
        ca.synchronize()
    assert counts.launches == 1
    assert_same(result, (special.erf(x) * special.gammaln(x) + special.psi(x)).get())


def test_complex_numbers_go_to_the_host_with_a_warning(host_fallback):
    with pytest.warns(ca.HostFallbackWarning, match="erf"):
        assert_same(special.erf(ca.asarray(INPUTS["z"])), theirs.erf(INPUTS["z"]))


def test_numpys_errstate_does_not_apply():
    with np.errstate(all="raise"):
        assert special.logit(ca.zeros(1, "float32")).tolist() == [-INF]


def test_pickling():
    for function in (special.erf, special.digamma, theirs.erf):
        assert pickle.loads(pickle.dumps(function)) is function

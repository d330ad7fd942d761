"""Whole powers, roots and logarithms, and float32 division, are exact even if the driver's are not."""

import re

import numpy as np
import pytest
from comparing import assert_same, flushes_subnormals
from conftest import RUNS_LARGE
from variants import variant

import clarray as ca
from clarray.runtime import programs

SLOPPY = """
#define OFF(x) ((x) * (1 + (sizeof(x) / vec_step(x) == 4 ? 0x1p-22f : 0)) + (x) * 0x1p-51f)
#define SLOPPY_DIVIDE(a, b) ((a) * OFF(1 / (b)))
"""


@pytest.fixture(params=["as it is", "sloppy"])
def driver(request, real_device, monkeypatch):
    """A device without the promise of correct rounding. A sloppy one's functions are all two ULPs off."""
    own = variant(real_device, correct_rounding=False)
    build = programs.Programs._build

    def sloppy(self, text, *rest, **named):
        text = re.sub(r"\b(pow|exp2|log2|log10|cbrt|hypot|sqrt|rsqrt)\(([\w., ]+)\)", r"OFF(\1(\2))", text)
        text = re.sub(r"inverse = (1 / y|1 / \(u \+ 2\))", r"inverse = OFF(\1)", text)
        text = re.sub(r"(quotient_float\d*\(.*\n *return )a / b", r"\1SLOPPY_DIVIDE(a, b)", text)
        # A double's root is always right.
        text = re.sub(r"(root_double\d*\(.*\n *return )OFF", r"\1", text)
        return build(self, SLOPPY + text, *rest, **named)

    if request.param == "sloppy":
        monkeypatch.setattr(programs.Programs, "_build", sloppy)
    with own:
        yield own
        ca.synchronize()


def whole_powers(dtype):
    """Bases, exponents and powers, for all small roots whose powers the dtype holds exactly."""
    info = np.finfo(dtype)

    def is_held(n):
        return n < 2**info.maxexp and (n // (n & -n)).bit_length() <= info.nmant + 1

    rows = []
    for root in (*range(1, 40), 96, 1000, 4097, 3 << 20):
        powers = [n for n in range(70) if is_held(root**n)]
        rows += [(root**k, n / k, root**n) for k in (1, 2, 4, 8, 32) if k in powers for n in powers]
        rows += [(-root, n, (-root) ** n) for n in powers]
    for n in range(1, info.maxexp):
        rows += [(2, n, 2**n), (0.5, -n, 2**n), (2.0 ** -(n // 2 * 2), -0.5, 2 ** (n // 2))]
    return (np.array([float(x) for x in column], dtype) for column in zip(*rows, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_whole_powers(driver, dtype):
    bases, exponents, powers = whole_powers(dtype)
    assert_same(ca.asarray(bases) ** ca.asarray(exponents), powers)
    for exponent in (1.5, 2.5, 5, 0.25, -0.5):
        picked = exponents == exponent
        assert_same(ca.asarray(bases[picked]) ** exponent, powers[picked])
    cubes = np.arange(1, 50, dtype=dtype) ** 3
    nearest = (cubes.astype(np.longdouble) ** np.dtype(dtype).type(1 / 3)).astype(dtype)
    is_whole = nearest == np.rint(nearest)
    assert_same((ca.asarray(cubes) ** (1 / 3))[is_whole], nearest[is_whole])


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_whole_logarithms_and_roots(driver, dtype):
    info = np.finfo(dtype)
    least = info.minexp - (0 if flushes_subnormals() else info.nmant)
    twos = np.arange(least, info.maxexp)
    assert_same(ca.log2(ca.asarray(np.ldexp(1.0, twos).astype(dtype))), twos.astype(dtype))
    assert_same(ca.exp2(ca.arange(info.maxexp, dtype=dtype)), np.ldexp(1.0, twos[-least:]).astype(dtype))
    tens = np.arange(-37, 39) if dtype == "float32" else np.arange(-307, 309)
    assert_same(ca.log10(ca.asarray(np.array([f"1e{n}" for n in tens]).astype(dtype))), tens.astype(dtype))
    roots = np.arange(-255, 256, dtype=dtype) * np.array([[1], [2**30]], dtype)
    assert_same(ca.cbrt(ca.asarray(roots**3)), roots)
    m, n = np.random.default_rng(0).integers(1, 2 ** (info.nmant // 2), (2, 500))
    sides = np.array([m * m - n * n, 2 * m * n, m * m + n * n], dtype)
    for scale in (1, 2.0**90):
        assert_same(ca.hypot(*ca.asarray(sides[:2] * scale)), sides[2] * scale)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["exp2", "log2", "log10", "cbrt"])
def test_the_ends_of_the_range(driver, name, dtype):
    info = np.finfo(dtype)
    ends = [
        0,
        -0.0,
        -1,
        np.inf,
        -np.inf,
        info.max,
        info.min,
        info.tiny,
        2**22,
        2**23,
        -(2**23),
        1 - info.epsneg,
    ]
    nan = np.array([-1, -2], f"i{info.bits // 8}").view(dtype)  # with every bit of a payload
    values = np.array(
        [*ends, info.maxexp, info.maxexp - 0.25, info.minexp + 0.5, 4 * info.minexp, *nan], dtype
    )
    with np.errstate(all="ignore"):
        wanted = getattr(np, name)(values)
    np.testing.assert_allclose(getattr(ca, name)(ca.asarray(values)).get(), wanted, 3 * info.eps)


@pytest.mark.slow
def test_whole_complex_results(driver):
    z = ca.asarray(np.complex64([8, 1000, 2401, 3 + 4j]))
    found = [ca.log2(z)[0], ca.log10(z)[1], (z ** np.complex64(0.25))[2], ca.exp2(z)[0], abs(z)[3]]
    assert [complex(each) for each in found] == [3, 3, 7, 256, 5]


@pytest.mark.slow
def test_float32_division_and_roots_have_numpy_s_bits(driver):
    rng = np.random.default_rng(0)
    count = 1 << (24 if RUNS_LARGE else 15)
    special = np.float32([0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 3.4e38, 1e-45, 1.2e-38, 3, 1.9999999])
    anything = rng.integers(0, 2**32, (2, count), np.uint32).view("float32")
    ordinary = rng.uniform(0, 100, (2, count)).astype("float32")
    multiples = rng.integers(1, 4000, (2, 5000)).astype("float32").cumprod(0)[::-1]
    ties = np.float32([np.arange(1, 64) * 2.0**-149, np.full(63, 2)])
    pairs = np.stack(np.meshgrid(special, special)).reshape(2, -1)
    a, b = np.concatenate([anything, ordinary, multiples, ties, pairs], axis=1)
    with np.errstate(all="ignore"):
        if flushes_subnormals():
            is_normal = np.all([~((abs(x) < 1.2e-38) & (x != 0)) for x in (a, b, a / b, 1 / a, a / 3)], 0)
            a, b = a[is_normal], b[is_normal]
        x, y = ca.asarray(a), ca.asarray(b)
        for ours, theirs in ((x / y, a / b), (ca.sqrt(x), np.sqrt(a)), (x**-1, 1 / a), (x / 3, a / 3)):
            assert_same(ours, theirs)
    prices, others = ca.asarray(ordinary)
    assert_same(ca.round(prices, 2), np.round(ordinary[0], 2))
    assert_same(prices // others, ordinary[0] // ordinary[1])


@pytest.mark.not_on_llvmpipe("takes x * 0 for 0")
def test_a_real_factor_of_a_complex_product_has_an_imaginary_zero(real_device):
    product = (ca.array([1, 2], "float32") * complex(1, np.inf)).get()
    assert np.isnan(product.real).all()
    assert (product.imag == np.inf).all()


def test_a_loop_in_a_user_s_kernel_adds_in_its_own_order(real_device):
    rows = np.random.default_rng(0).standard_normal((64, 30), "float32")
    loop = "float t = 0; for (int k = 0; k < n; k++) t += x[i * n + k]; y = t"
    kernel = ca.ElementwiseKernel("raw float32 x, int32 n", "float32 y", loop, "row_totals")
    assert_same(kernel(ca.array(rows), 30, ca.empty(64, "float32")), rows.cumsum(1)[:, -1])

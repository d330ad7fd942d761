"""Doubles on a device without float64."""

import functools
import warnings

import numpy as np
import pytest
import variants
from comparing import executing
from conftest import RUNS_LARGE

import clarray as ca
from clarray.scipy import sparse

COUNT = 10_000_000 if RUNS_LARGE else 100_000


@pytest.fixture
def soft(device):
    with variants.without_float64(device) as chosen:
        yield chosen


@pytest.fixture
def really_soft(real_device):
    with variants.without_float64(real_device) as chosen, np.errstate(all="ignore"):
        yield chosen


@functools.cache
def operands():
    """Pairs of any bits, of close sizes, of few digits and of subnormals, and all pairs of special values."""
    rng, n = np.random.default_rng(0), COUNT // 5
    bits = rng.integers(0, 2**64, (2, n), np.uint64)
    few = bits >> (lost := rng.integers(0, 53, (2, n), np.uint64)) << lost
    close = np.ldexp(np.frexp(few.view(float))[0], rng.integers(-60, 60, (2, n)))
    tiny = np.ldexp(close, rng.choice([0, -510, -1020, 1000], (2, n)))
    neighbours = (bits[:1] + rng.integers(0, 4, (2, n), np.uint64) ^ bits & 1 << 63).view(float)
    whole = rng.integers(-(2**26), 2**26, (2, n)) ** [[2], [1]] / rng.choice([1, 2, 4], n)
    info = np.finfo(float)
    edges = [
        0,
        0.5,
        1,
        1.5,
        2.5,
        3,
        65520,
        2**52,
        2**53,
        2**-25,
        2**-150,
        5e-324,
        info.tiny,
        info.max,
        np.inf,
    ]
    edges = np.array([*edges, *np.nextafter(edges, 0), *np.nextafter(edges, np.inf), np.nan])
    special = np.reshape(np.meshgrid([*edges, *-edges], [*edges, *-edges]), (2, -1))
    return np.concatenate([bits.view(float), close, tiny, neighbours, whole, special], axis=1)


def assert_bits(got, wanted, name=""):
    got = got.get()
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), name
    if wanted.dtype.kind == "c":
        got, wanted = got.view(got.real.dtype), wanted.view(wanted.real.dtype)
    is_number = wanted == wanted
    np.testing.assert_array_equal(got == got, is_number, name)
    np.testing.assert_array_equal(*(x[is_number].view(f"u{x.itemsize}") for x in (got, wanted)), name)


EXACT = [
    "add subtract multiply divide sqrt square reciprocal negative absolute sign deg2rad rad2deg",
    "less less_equal greater greater_equal equal not_equal isnan isinf isfinite signbit heaviside copysign",
    "floor ceil trunc rint nextafter fmod remainder floor_divide",
]


@pytest.mark.slow
@pytest.mark.parametrize("names", EXACT, ids=["arithmetic", "comparisons", "roundings"])
def test_operations_have_numpys_bits(really_soft, names):
    hosts = operands()
    given = [ca.asarray(each) for each in hosts]
    results = {name: getattr(ca, name)(*given[: getattr(np, name).nin]) for name in names.split()}
    for name, result in results.items():
        assert_bits(result, getattr(np, name)(*hosts[: getattr(np, name).nin]), name)


@pytest.mark.slow
def test_parts_and_casts_have_numpys_bits(really_soft):
    a = operands()[0]
    bits, near = a.view(np.int64), np.where(abs(a) < 2**31, a, 0)
    # OpenCL lets a device flush float32 subnormals.
    singles = np.where(abs(single := bits.astype(np.int32).view(np.float32)) < 2e-38, 0, single)
    normal = np.where((abs(a) < 2e-38) & (a != 0), 1, a)

    def work(xp):
        x, whole, small, single, usual = map(xp.asarray, (a, bits, near, singles, normal))
        widened = [whole, whole >> 20, whole.view("u8"), whole.astype("i2"), single, whole > 0]
        return [
            *xp.frexp(x),
            *xp.modf(x),
            xp.ldexp(x, whole % 4400 - 2200),
            *(usual.astype("f4"), x.astype("f2"), x.astype(bool), small.astype("i4")),
            *((small * 2**32).astype("i8"), (abs(small) * 2**33).astype("u8")),
            *(each.astype("f8") for each in widened),
        ]

    for number, (got, wanted) in enumerate(zip(work(ca), work(np), strict=True)):
        assert_bits(got, wanted, str(number))


def test_complex_numbers(really_soft):
    a, b = (operands()[:, : 2 * COUNT // 5 : 10] + 0).copy().view(complex)
    x, y = ca.asarray(a), ca.asarray(b)
    assert_bits(x - y, a - b)
    assert_bits(x <= y, a <= b)
    assert_bits(ca.maximum(x, y.conj()), np.maximum(a, b.conj()))
    assert_bits((x * y).real, a.real * b.real - a.imag * b.imag)
    tame = (abs(np.log(abs(a))) < 200) & (abs(np.log(abs(b))) < 200)
    np.testing.assert_allclose((x / y).get()[tame], (a / b)[tame], rtol=1e-15)
    np.testing.assert_allclose(abs(x).get(), abs(a), rtol=5e-16)


@pytest.mark.parametrize(
    "make",
    [ca.tri, sparse.eye, sparse.eye_array, sparse.identity, lambda n, **k: ca.fromfunction(abs, (n,), **k)],
)
def test_float_is_a_double_where_numpy_has_it_as_the_default(soft, make):
    assert make(3).dtype == np.float32
    assert make(3, dtype=float).dtype == make(3, dtype="d").dtype == np.float64


def test_time_stamps_stay_apart(soft):
    stamps = 1.7e9 + np.arange(4.0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for x in (ca.asarray(stamps), ca.array(stamps.tolist(), float), ca.array(list(stamps))):
            assert ca.diff(x).tolist() == [1, 1, 1]
        whole = ca.asarray(stamps.astype(int))
        assert (whole.astype(float) - 1.7e9).tolist() == [0, 1, 2, 3]
        assert (whole > 1.7e9 + 1.5).tolist() == [False, False, True, True]


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        *("ca.zeros(2)", "ca.eye(2)", "ca.array([0.5])", "ca.full(2, 0.5)", "ca.linspace(0, 1, 3)", "n / 2"),
        *(
            "n.mean()",
            "ca.sqrt(n)",
            "n + f",
            "ca.cov(f)",
            "ca.linalg.inv(n.reshape(2, 2))",
            "ca.arange(0.5, 2)",
        ),
        *("ca.random.default_rng(0).random(2)", "ca.fft.fft(n).real", "ca.zeros_like([0.5])"),
        *("n**0.5", "n.clip(0.5, 2)", "ca.unwrap(n)", "ca.polyval([0.5, 1], f)", "ca.geomspace(1, 2, 3)"),
        *("ca.array([np.int64(1), 0.5])", "ca.histogram(n * 0)[1]"),
    ],
)
def test_the_default_float_is_single(soft, code):
    assert eval(code, {"ca": ca, "np": np, "n": ca.arange(4), "f": ca.ones(4, "f4")}).dtype == np.float32


ON_THE_DEVICE = """
    a.sum(); a.prod(0); a.max(1); a.argmin(); a.mean(1); a.std(); xp.nanmax(a); a.cumsum(); z.sum(0); z.var()
    a @ a.T; a @ a[0]; z @ z.T; xp.einsum('ij,ij->i', a, f); xp.dot(f, a.T); xp.linalg.norm(a); xp.cov(a)
    xp.sort(a); xp.argsort(z.ravel()); xp.median(a); xp.percentile(a, [10, 55]); xp.unique(a.round(1))
    xp.searchsorted(xp.sort(a[0]), a[1]); xp.interp(f[0], xp.sort(a[1]), a[2]); xp.histogram(a, 5)[1]
    xp.bincount(n, a[0]); xp.add.reduceat(a[0], [0, 4]); xp.subtract.accumulate(a); xp.divide.reduce(a)
    xp.roll(a, 1, 0) + xp.pad(a, 1)[2:, 2:]; xp.concatenate([a, f]); xp.gradient(a)[0]; a[n % 3, n]; a[a > 0]
    xp.where(f > 0, a, f); a.clip(-1, 1); a**2; a % 0.3; z.astype('c8').astype('c16')
    xp.convolve(a[0], a[1]); xp.linspace(0, 1, 7, dtype='f8'); xp.arange(0, 1, 0.1, dtype=float)
    xp.full(2, np.float64(0.1)); xp.average(f, weights=abs(a)); xp.zeros_like(a); f.sum(dtype='f8')
    xp.add(f, 0.1, dtype='f8'); f * a[0, 0]; xp.polyval(a[0, :3], f); xp.trapezoid(a)
    xp.cross(a[:, :3], f[:, :3]); a.view('i8').view('f8')
    a[:, :2] + [0.1, 0.2]; xp.append(a, [0.1]); xp.isin(a * 0 + 0.1, [0.1]); a[:, :2] @ [0.1, 0.2]
    xp.array([[a[0, 0], 0.1], [0.3, 0.7]]); xp.r_[a[0], 0:1:0.3]; xp.select([n > 3], [a[0]], 0.1)
    xp.copyto(a, [0.1]) or a; xp.full_like(a, [0.1]); xp.cov(f, aweights=abs(a[0])); xp.poly(a[0, :3])
    xp.gradient(n, a[0, 0]); xp.gradient(a[0, :3], [0.1, 0.3, 0.7]); xp.sort_complex(a[0])
    xp.histogram2d(a[0], a[1].tolist(), 2, [(-3.1, 3.3)] * 2, True)[0]; xp.polyint(f[0, :3], k=a[0, 0])
    xp.sum([0.1, 0.3], dtype=float); xp.add([0.1], 0.3, dtype='f8'); xp.add([0.1], [0.3], out=a[0])
    xp.stack([[0.1]], dtype='f8'); xp.matmul([0.1], [0.3], dtype='f8'); xp.vectorize(np.add)(a, [0.1])
"""
ON_THE_HOST = """
    xp.exp(a); a**3; xp.arctan2(a, f); xp.sqrt(z); xp.sinc(a); xp.logaddexp.reduce(a)
    xp.hypot.accumulate(abs(a)); xp.fft.fft(a); xp.fft.irfft2(z); xp.linalg.inv(a[:, :7]); xp.linalg.svd(a).S
    xp.linalg.slogdet(a[:, :7])[1]; xp.linalg.solve(a[:, :7], f); xp.linalg.eigvalsh(a @ a.T)
    xp.linalg.lstsq(a.T, a[0])[0]; xp.sin(a, out=a); xp.polyfit(a[0], a[1], 2); xp.cos(a, where=f > 0, out=a)
    xp.linalg.pinv(a); xp.exp(f, dtype=float); xp.logspace(0.1, 1.3, 4, dtype='f8'); xp.kaiser(5, a[0, 0])
    xp.geomspace(0.1, abs(a[0, 0]), 4); xp.linalg.lstsq(f.T, a[0])[0]; xp.polyfit(f[0], a[1], 2)
    xp.vectorize(lambda x: np.exp(x) + 0.1)(a)
"""


def calls(text):
    return pytest.mark.parametrize(
        "code", [c.strip() for c in text.replace("\n", ";").split(";") if c.strip()]
    )


def assert_agrees(code):
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(2, 7, 9))
    hosts = {"a": a, "z": a + 1j * b, "f": b.astype("f4"), "n": rng.integers(0, 9, 9)}
    wanted = np.asarray(eval(code, {"xp": np, "np": np, **{name: x.copy() for name, x in hosts.items()}}))
    for way in ("compile", "interpret"):
        with executing(way):
            got = eval(code, {"xp": ca, "np": np, **{name: ca.asarray(x) for name, x in hosts.items()}}).get()
        assert got.dtype == wanted.dtype
        np.testing.assert_allclose(got, wanted, rtol=1e-12, atol=1e-13)


@pytest.mark.slow
@calls(ON_THE_DEVICE)
def test_on_the_device(each_simulator, code):
    with variants.without_float64(each_simulator):
        assert_agrees(code)


@pytest.mark.slow
@calls(ON_THE_HOST)
def test_on_the_host_with_a_warning_that_names_the_setting(soft, host_fallback, code):
    with pytest.warns(ca.HostFallbackWarning, match="CLARRAY_FLOAT64=narrow"):
        assert_agrees(code)


@pytest.mark.parametrize("name", ["svd", "qr", "eigh", "slogdet"])
def test_the_host_s_results_are_our_tuples(soft, host_fallback, name):
    with pytest.warns(ca.HostFallbackWarning):
        result = getattr(ca.linalg, name)(ca.eye(2, dtype=float))
    assert type(result).__module__.startswith("clarray")


def test_quantization_with_doubles_as_scales(soft):
    a, scales = np.array([[0.35 + 1e-12, np.nan, 99], [0.75 - 1e-12, -0.3, -99]]), np.array([0.1, 0.3])
    q = ca.quantize(a, "int8", ca.Quantization(scales, axis=0))
    assert_bits(q, np.array([[4, 0, 127], [2, -1, -128]]) * scales[:, None])


def test_it_fuses(soft):
    x = ca.asarray(np.arange(64.0).reshape(8, 8))
    with ca.profile() as profile:
        y = ca.sqrt(x[1:] * 2 + x[:-1]) / 3
        ca.synchronize()
    assert (profile.launches, y.dtype) == (1, np.float64)


def test_a_cpu_gets_one_call_for_an_operation_and_not_one_for_each_lane(real_device):
    if not real_device.features.is_cpu:
        pytest.skip("needs a CPU")
    with variants.without_float64(real_device):
        x = ca.array(np.ones(1024))
        assert ca.explain(x * x).partition("kernel void")[2].count("soft_multiply") == 1


def test_a_double_scalar_in_work_that_is_fused_into_a_call(really_soft):
    host = np.random.default_rng(0).normal(size=(12, 2048)) * 9
    found = ca.fft.rfft(ca.clip(ca.asarray(host), -9, 9).astype("f4"), axis=0)
    np.testing.assert_allclose(found.get(), np.fft.rfft(np.clip(host, -9, 9), axis=0), atol=1e-4)
    weights = ca.quantize(ca.asarray(host.T.astype("f4").repeat(8, 1).copy()), "int8", axis=0)
    vector = ca.asarray(np.ones(96, "f4"))
    plain = (weights @ vector).get()
    scaled = (weights @ vector).astype("f8") * 0.1
    np.testing.assert_array_equal(scaled.get(), plain.astype("f8") * 0.1)


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
def test_negative_integers_keep_their_size(really_soft, dtype):
    info = np.iinfo(dtype)
    host = np.array([info.min, info.min + 1, -100, -1, 0, 1, info.max] * 20, dtype)
    assert_bits(ca.asarray(host).astype("f8"), host.astype("f8"), dtype)

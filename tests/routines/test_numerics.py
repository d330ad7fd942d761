"""Rounding, special functions, comparisons, differences, averages, convolution and polynomials."""

import numpy as np
import pytest
import variants
from comparing import assert_same, sample
from snippets import LAYOUTS, agree, each

import clarray as ca

INPUTS = {
    "a": sample((3, 4, 3)),
    "v": sample(7, "float64", 1),
    "z": sample(5, "complex64", 2),
    "i": np.array([15, 25, -35, 149, 0, -251], "int32"),
    "u": np.array([9, 250, 3, 77], "uint8"),
    "b": np.array([True, False, False, True]),
    "h": sample(5, "float16", 3),
    "s": np.array([np.nan, np.inf, -np.inf, -0.0, 2.5, -1.5], "float32"),
    "e": np.zeros((0, 3), "float32"),
    "o": np.array(2.5, "float32"),
}


def agree_on(code, tolerance=0):
    used = {name: x for name, x in INPUTS.items() if name in compile(code, "", "exec").co_names}
    agree(code, rtol=tolerance, atol=tolerance, strides=False, **used)


@pytest.mark.slow
@each("""
    xp.round(s), xp.round(a, 2), xp.around(v * 100, -1), xp.round(h, 1), xp.round(z, 1), xp.round(b)
    xp.round(i, -1), xp.round(i, -2), xp.round(i + 0, 2), xp.round(o), xp.round(e), xp.round(z[0], 1)
    xp.round(v, 1, out=v)
    xp.round(v, 400)
    xp.round(v, 1.5)  # TypeError
    xp.round(b, 1)  # TypeError
    xp.round(s, out=i)  # TypeError
    xp.fix(s), xp.fix(o), xp.fix(e), xp.fix(v, out=v)
    xp.nan_to_num(s), xp.nan_to_num(s, nan=1, posinf=2, neginf=np.float64(3)), xp.nan_to_num(i)
    xp.nan_to_num(s, copy=False), xp.nan_to_num(o), xp.nan_to_num(e), xp.nan_to_num(s[0])
    z.imag = s[:5]; xp.nan_to_num(z)
    xp.real_if_close(z), xp.real_if_close(v), xp.real_if_close(z, 1e9), xp.real_if_close(z * 1e-9, 0.1)
    xp.isclose(s, s), xp.isclose(s, s, equal_nan=True), xp.isclose(s, -s), xp.isclose(s, inf)
    xp.isclose(i, 15), xp.isclose(2.5, s), xp.isclose(1, 1.0), xp.isclose(u, u[::-1], atol=70)
    xp.isclose(z, z + 1e-7), xp.isclose(s, nan, equal_nan=True), xp.isclose(b, b), xp.isclose(e, o)
    xp.isclose(v, v + 0.35, 0, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
    xp.isclose(v, s)  # ValueError
    xp.allclose(v, v + 1e-9), xp.allclose(s, s), xp.allclose(s, s, equal_nan=True), xp.allclose(e, 1)
    xp.array_equal(s, s), xp.array_equal(s, s, True), xp.array_equal(v, s), xp.array_equal(o, 2.5)
    xp.array_equal(u, [9, 250, 3, 77]), xp.array_equal(u, [[1], [2, 3]]), xp.array_equal(u, None)
    xp.array_equiv(v, v[None]), xp.array_equiv(v, s), xp.array_equiv(v, 1), xp.array_equiv(e, 1)
    xp.isposinf(s), xp.isneginf(s), xp.isposinf(i), xp.isneginf(o), xp.isposinf(s[:4], b)
    xp.isposinf(z)  # TypeError
    z[1] = 2; xp.iscomplex(z), xp.isreal(z), xp.iscomplex(s), xp.isreal(s), xp.isreal(o), xp.iscomplex(e)
    xp.iscomplexobj(z), xp.iscomplexobj(1j), xp.iscomplexobj([z[0], 1]), xp.isrealobj(v), xp.isrealobj(z)
    xp.diff(v), xp.diff(u), xp.diff(b), xp.diff(v, 3), xp.diff(v, 9), xp.diff(v, 0), xp.diff(e, axis=0)
    xp.diff(a, axis=1, prepend=0, append=a[:, :2]), xp.diff(i, prepend=[1, 2])
    xp.diff(o)  # ValueError
    xp.diff(v, -1)  # ValueError
    xp.diff(v, axis=1)  # AxisError
    xp.ediff1d(a), xp.ediff1d(i, [1, 2], 7), xp.ediff1d(e, to_begin=1.5), xp.ediff1d(o)
    xp.ediff1d(i, 0.5)  # TypeError
    xp.cumulative_sum(i), xp.cumulative_sum(u, include_initial=True), xp.cumulative_sum(o)
    xp.cumulative_prod(u, dtype="int32", include_initial=True), xp.cumulative_prod(o, include_initial=True)
    xp.cumulative_sum(e, axis=0, include_initial=True), xp.cumulative_prod(e, axis=-1)
    xp.cumulative_sum(i, out=v, include_initial=True)
    xp.cumulative_sum(a)  # ValueError
    xp.cross(a, a[0]), xp.cross(a, a[::-1], axis=0), xp.cross(i[:3], [1, 2, 3]), xp.cross(e, v[:3])
    xp.cross(v, v)  # ValueError
    xp.cross(o, v)  # ValueError
    xp.ptp(i), xp.ptp(s), xp.ptp(a, (0, 2), keepdims=True), xp.ptp(o), xp.ptp(e, 1), xp.ptp(v, out=o)
    xp.ptp(e)  # ValueError
    xp.convolve(i, [1, 2, 3]), xp.convolve(u, u), xp.convolve(b, b), xp.convolve(o, 2)
    xp.convolve(i, i[:4], "same"), xp.convolve(i[:4], i, "same"), xp.convolve(i[::-2], i, "valid")
    xp.correlate(i, i[:4], "same"), xp.correlate(i[:4], i, "same"), xp.correlate(i[:2], i, "full")
    xp.convolve(s[4:], s[1:2]), xp.convolve([1.0, 2.0, 3.0], [inf, 1.0]), xp.correlate(i, i)
    xp.convolve(a, v)  # ValueError
    xp.convolve(v, [])  # ValueError
    xp.convolve(v, v, "most")  # ValueError
    xp.correlate(o, v)  # ValueError
    xp.polyval([1, 2, 3], a), xp.polyval(v, v), xp.polyval(i, 2), xp.polyval([], v), xp.polyval([o, 1], e)
    xp.polyval(o, v)  # TypeError
    xp.polyadd(i, u), xp.polysub(u, v), xp.polyadd(o, [1, 2]), xp.polysub(v, v[::-1])
    xp.polymul(i[4:], i), xp.polymul(i * 0, [1, 2]), xp.polymul(2, i)
    xp.polymul(a, v)  # ValueError
    xp.apply_along_axis(xp.max, 1, a[:2, :, :2]), xp.apply_along_axis(lambda x, k: x[:k], 0, a[:, :2], 2)
    xp.apply_along_axis(lambda x: x[:, None] * x[:2], 0, a[:, 0]), xp.apply_along_axis(len, 0, v)
    xp.apply_along_axis(xp.sum, 1, e)  # ValueError
    xp.apply_over_axes(xp.max, a, [0, -1]), xp.apply_over_axes(xp.flip, a, 1)
    xp.apply_over_axes(lambda x, axis: x.max(), a, 0)  # ValueError
""")
def test_exact(code):
    agree_on(code)


@pytest.mark.slow
@each("""
    xp.angle(z), xp.angle(z, deg=True), xp.angle(s), xp.angle(i), xp.angle(o), xp.angle(e)
    xp.sinc(s), xp.sinc(i), xp.sinc(o), xp.sinc(e), xp.sinc(z / 4)
    xp.i0(a * 6), xp.i0(o), xp.i0(e)
    xp.i0(z)  # TypeError
    xp.unwrap(v * 3), xp.unwrap(a, axis=1, period=2), xp.unwrap(v * 3, 7), xp.unwrap(e)
    xp.unwrap(i, period=20), xp.unwrap(i, period=7), xp.unwrap(i)
    xp.unwrap(o)  # ValueError
    xp.gradient(a, 2, axis=(0, 1))
    xp.gradient(v, edge_order=2), xp.gradient(u), xp.gradient(v, xp.arange(7) * 2), xp.gradient(v[:2], o)
    xp.gradient(v, xp.arange(7) ** 2), xp.gradient(a, [0, 1, 3, 7], axis=1, edge_order=2)
    xp.gradient(a[0], 0.5, [1, 2, 4])
    xp.gradient(a, 1, 2)  # TypeError
    xp.gradient(v, s)  # ValueError
    xp.gradient(v[:2], edge_order=2)  # ValueError
    xp.gradient(v, edge_order=3)  # ValueError
    xp.gradient(e)  # ValueError
    xp.trapezoid(v), xp.trapezoid(i, dx=2), xp.trapezoid(a, u, axis=1), xp.trapezoid(a, a), xp.trapezoid(e)
    xp.trapezoid(v, s)  # ValueError
    xp.average(a), xp.average(i), xp.average(a, 1, u), xp.average(i, weights=i), xp.average(o, weights=o)
    xp.average(a, (1, 0), abs(a[0]), True, keepdims=True)
    xp.average(a, 1, returned=True)
    xp.average(v, weights=abs(v), returned=True)
    xp.average(v, weights=v * 0)  # ZeroDivisionError
    xp.average(a, weights=u)  # TypeError
    xp.average(a, 0, u)  # ValueError
    xp.convolve(v, a[0, 0]), xp.correlate(z, z[:2], "full"), xp.correlate(z[:2], z), xp.convolve(z, v)
""")
def test_close(code):
    agree_on(code, 2e-5)


@pytest.mark.slow
@each("""
    xp.i0(xp.linspace(-45, 45, 37)), xp.i0(v * 150), xp.i0(u)
    xp.kaiser(8, 14), xp.kaiser(1, 3), xp.kaiser(0, 3), xp.kaiser(5, 0)
""")
def test_to_double_precision(code):
    agree(code, rtol=2e-14, v=INPUTS["v"], u=INPUTS["u"])


def test_float16():
    agree_on("xp.convolve(h, h), xp.i0(h), xp.sinc(h), xp.gradient(h)", 5e-3)


@pytest.mark.slow
@pytest.mark.parametrize("view", LAYOUTS)
def test_layouts(view):
    calls = (
        "xp.round(x, 1), xp.nan_to_num(x), xp.isclose(x, x[0]), xp.diff(x, axis=1), xp.gradient(x, axis=0)"
    )
    agree_on(f"x = {view}; {calls}, xp.average(x, 0, [1, 2, 3, 4][:len(x)]), xp.trapezoid(x)", 2e-5)


@each("""
    ca.round(x, 1), ca.fix(x), ca.nan_to_num(x), ca.angle(x), ca.sinc(x), ca.unwrap(x), ca.isclose(x, 1)
    ca.diff(x, prepend=0), ca.ediff1d(x), ca.gradient(x, x), ca.trapezoid(x, x), ca.cumulative_sum(x)
    ca.ptp(x), ca.average(x, weights=x), ca.allclose(x, x), ca.array_equal(x, x), ca.real_if_close(x * 1j)
    ca.convolve(x, x[:3]), ca.polyval(x[:3], x), ca.polymul(x, x[:3]), ca.polyadd(x, x[:3])
""")
def test_data_stays_on_the_device(code):
    x = ca.array(sample(64))
    with ca.profile() as seen:
        results = eval(code, {"ca": ca, "x": x})
        ca.synchronize()
    assert results
    assert seen.bytes_to_host <= 16


def test_convolution_never_stores_its_products():
    x, weights = ca.array(sample(64)), ca.array(sample(8))
    ca.synchronize()
    with ca.profile() as seen:
        ca.convolve(x, weights, "valid").get()
    assert seen.launches == 1


def test_unwrap_keeps_its_remainder_out_of_the_scan(device):
    if device.features.is_cpu:
        pytest.skip("only a GPU's scan is unrolled so far")
    kernels = ca.explain(ca.unwrap(ca.array(sample(1 << 20)))).split("kernel void ")[1:]
    scans = [source.partition("\n}")[0] for source in kernels if source.startswith(("scan", "reduce"))]
    assert scans
    assert not any("remainder" in source for source in scans)


def test_without_float64(device):
    narrow = variants.variant(device, fp64=False)
    whole = np.array([2**30 + 5, 2**30 + 11, -25, 35, -26], "int32")
    with narrow:
        x = ca.array(whole)
        assert_same(ca.round(x, -1), np.round(whole, -1))
        assert_same(ca.kaiser(5, 3), np.kaiser(5, 3).astype("float32"), 1e-5)
        results = ca.gradient(x), ca.average(x, weights=x), ca.unwrap(x), ca.convolve(x, [0.5]), ca.nanstd(x)
        assert {result.get().dtype.name for result in results} == {"float32"}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cross_takes_vectors_of_two_as_numpy_did_before_2_5():
    assert ca.cross([1, 2], [3, 5]).item() == -1
    assert ca.cross([1, 2], [3, 5, 7]).tolist() == [14, -7, -1]


@pytest.mark.parametrize("other", [np.ma.array([1, 2]), np.array([1, 2], object), np.array([1, 3], object)])
def test_equality_with_what_no_device_holds_is_left_to_numpy(host_fallback, other):
    for name in ("array_equal", "array_equiv"):
        with pytest.warns(ca.HostFallbackWarning):
            assert getattr(ca, name)(ca.array([1, 2]), other) is getattr(np, name)([1, 2], other)


def test_a_narrow_integer_option_does_not_wrap():
    assert_same(ca.triu(ca.ones((3, 3)), np.uint8(0)), np.triu(np.ones((3, 3))))
    assert_same(ca.fft.fftfreq(np.uint8(255)), np.fft.fftfreq(255))
    with pytest.warns(RuntimeWarning):
        assert ca.var(ca.arange(3.0), ddof=np.uint8(5)) == np.inf


def test_a_total_of_repeats_that_wraps_is_refused():
    with pytest.raises(ValueError, match="too big"):
        ca.repeat(ca.arange(5), [2**62] * 4 + [3])


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("edge_order", [1, 2])
@pytest.mark.needs_float64
def test_uneven_slopes_that_cancel_keep_their_digits(dtype, edge_order):
    x = np.array([-1.1, 0.013, 0.7, 1.9, 2.6])
    f = (900 * x * x + 0.123).astype(dtype)
    wanted = np.gradient(f.astype(float), x, edge_order=edge_order).astype(dtype)
    found = ca.gradient(ca.asarray(f), x, edge_order=edge_order)
    assert_same(found, wanted, rtol=np.finfo(dtype).eps)


def test_ratios_of_float16_gaps_do_not_overflow():
    x = ca.asarray([0, 2**-10, 512], "float16")
    assert_same(ca.gradient(2 * x, x), np.full(3, 2, "float16"), rtol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("last", [complex(np.inf, 2), complex(2, -np.inf), complex(np.nan, 1)])
def test_complex_values_are_interpolated_part_by_part(last):
    x, points, values = np.array([-1, 0.5, 1, 1.5, 2, np.nan]), np.arange(3.0), np.array([last, 1 + 4j, last])
    for count in (3, 1):
        found = ca.interp(x, points[:count], values[:count])
        wanted = np.interp(x, points[:count], values[:count])
        assert_same(found.real, wanted.real)
        assert_same(found.imag, wanted.imag)

"""Medians and quantiles."""

import numpy as np
import pytest
from comparing import assert_same, sample, tolerance
from snippets import agree, each

import clarray as ca
from clarray.codegen.library.sort import select
from clarray.routines.statistics import quantiles

INPUTS = {
    "a": sample((2, 3, 4)),
    "v": np.array([5, -3, 5, 90, 0, -2, 7, 11]),
    "f": np.array([[2, np.nan, -1, 4], [np.nan] * 4, [3, 1, 8, 5]]),
}


@pytest.mark.slow
@pytest.mark.parametrize("method", [*quantiles._PICKING, *quantiles._INTERPOLATING])
def test_methods(method):
    agree(f"xp.quantile(v, [0, 0.01, 0.25, 0.3125, 0.4375, 0.5, 0.9, 1], method={method!r})", **INPUTS)


@pytest.mark.slow
@each("""
    xp.median(a), xp.median(a.T, 1), xp.median(a[::-1, :, ::2], (0, 2), keepdims=True), xp.median(v[0])
    xp.median(v), xp.median(v > 0), xp.median(v.astype("float16")), xp.median(v * 1j), xp.median(f, 1)
    xp.median(v[:0]), xp.median(a[:0], 0), xp.median(a[:0], 1), xp.nanmedian(v[:0])
    xp.median(a, 0, a[0])
    xp.median(a, 3)  # AxisError
    xp.nanmedian(f), xp.nanmedian(f, 1), xp.nanmedian(v)
    xp.quantile(a, 0.3), xp.quantile(a.T, [0.3, 1], (2, 0), keepdims=True)
    xp.quantile(v, 1), xp.quantile(v[0], 0.5)
    xp.percentile(a, 30, 1), xp.percentile(v, v[4:7:2]), xp.percentile(f, [[10], [50]], 1), xp.quantile(v, [])
    xp.nanquantile(f, [0.2, 1], 1), xp.nanpercentile(f, 40, method="nearest"), xp.nanquantile(f[:0], 0.5)
    xp.quantile(v, [0, 0.4, 1], method="inverted_cdf", weights=v % 3)
    xp.nanpercentile(f[::2], 60, 1, method="inverted_cdf", weights=v.reshape(2, 4) % 4)
    xp.quantile(v, 0.5, method="inverted_cdf", weights=v)  # ValueError
    xp.quantile(v, 0.5, method="inverted_cdf", weights=v * 0)  # ValueError
    xp.quantile(v, 0.5, weights=v * v)  # ValueError
    xp.quantile(a, 0.6, 2, method="inverted_cdf", weights=[1, 5, 2, 1])
    xp.quantile(v, 1.5)  # ValueError
    xp.percentile(v, v)  # ValueError
    xp.quantile(v, nan)  # ValueError
    xp.quantile(v, 0.5, method="other")  # ValueError
    xp.quantile(v * 1j, 0.5)  # TypeError
    xp.quantile(v > 0, 0.5)  # TypeError
    xp.quantile(v[:0], 0.5)  # IndexError
""")
def test_like_numpy(code):
    agree(code, rtol=tolerance(1e-7), strides=False, **INPUTS)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "int8", "uint16"])
def test_selection_by_digits_stays_on_the_device(dtype, monkeypatch):
    monkeypatch.setattr(select, "_SHORTEST_RUN", 2)
    host, q = sample(40, dtype)[np.arange(50) % 40], [0, 0.5, 0.51, 1]
    x = ca.array(host)
    with ca.profile() as seen:
        middle, picked = ca.median(x), ca.quantile(x, q, method="higher")
    assert seen.bytes_to_host == 0
    assert_same(middle, np.median(host))
    assert_same(picked, np.quantile(host, q, method="higher"))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_selection_in_rows_with_ranks_of_their_own(device, dtype, monkeypatch):
    monkeypatch.setattr(select, "_SHORTEST_RUN", 8)
    host = sample((3, 60), dtype)
    host[0, :5], host[1, ::2] = [np.inf, -np.inf, -0.0, 0.0, -np.nan], np.nan
    x, q = ca.array(host), [0, 0.4, 1]
    with ca.profile() as seen:
        found = ca.nanquantile(x, q, 1, method="lower"), ca.quantile(x, q, 1, method="lower")
    assert device.features.is_sequential or "count_next_byte" in {kernel.name for kernel in seen.kernels}
    assert_same(found[0], np.nanquantile(host, q, 1, method="lower"))
    assert_same(found[1], np.quantile(host, q, 1, method="lower"))

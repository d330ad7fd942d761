"""Counting into bins, and interpolating between points."""

import numpy as np
import pytest
from comparing import assert_same, check, sample
from snippets import agree, each

import clarray as ca

INPUTS = {"a": sample((20, 3)), "v": np.array([5, 3, 5, 19, 0, 2, 7, 11]), "w": sample(8, "float64")}


@pytest.mark.slow
@each("""
    xp.bincount(v), xp.bincount(v[::-2], minlength=30), xp.bincount(v > 4), xp.bincount(v[:0], minlength=2)
    xp.bincount(v, w), xp.bincount(v % 3, v)
    xp.bincount(-v)  # ValueError
    xp.bincount(w)  # TypeError
    xp.bincount(v[None])  # ValueError
    xp.bincount(v, w[1:])  # ValueError
    xp.bincount(v, minlength=-1)  # ValueError
    xp.histogram(a.T) + xp.histogram(v, 4, (2, 11)) + xp.histogram(v[:0]) + xp.histogram(v[0], 3)
    xp.histogram(v, [0, 5, 5, 11]) + xp.histogram(w, [-1, 0, 3], density=True) + xp.histogram(v > 3, 2)
    xp.histogram(v, 20, (1, 12), weights=w) + xp.histogram(w, 3, weights=v, density=True)
    xp.histogram(xp.array([1, nan, inf]), 2, (0, 2)) + xp.histogram(xp.array([1, nan, inf]), [0, 2, inf])
    tuple(xp.histogram_bin_edges(a, rule) for rule in "auto doane fd rice scott sqrt sturges".split())
    xp.histogram(v, "auto", (0, 8))
    xp.histogram(v, "other")  # ValueError
    xp.histogram(v, 0)  # ValueError
    xp.histogram(v, 2.5)  # TypeError
    xp.histogram(v, [2, 1])  # ValueError
    xp.histogram(v, 3, (2, 1))  # ValueError
    xp.histogram(v * nan)  # ValueError
    xp.histogram(v, weights=w[1:])  # ValueError
    xp.histogram2d(v, w, 3) + xp.histogram2d(v, w, [0, 2, 7])
    xp.histogram2d(v, w, (2, [-1, 0, 4]), None, True, v)
    h, edges = xp.histogramdd(a, (2, 3, 2), [(-2, 2), None, (0, 4)]); h, *edges
    xp.histogramdd(v, 3)[0], xp.histogramdd(a[:0], 2)[0]
    xp.histogramdd(a, (2, 3))  # ValueError
    xp.histogram2d(v, w[1:])  # ValueError
    xp.digitize(v, [0, 5, 7]), xp.digitize(v, [7, 5, 0], True), xp.digitize(a.T, [0.5])
    xp.digitize(v[0], v[:0])
    xp.digitize(v, [0, 5, float("nan")]), xp.digitize(v, [float("nan"), 5, 0])
    xp.digitize(v, [5, float("nan")])
    xp.digitize(v, [5, float("nan"), 6, 7])  # ValueError
    xp.digitize(w, v)  # ValueError
    xp.digitize(w * 1j, [1])  # TypeError
    xp.interp(a.T, [-2, 0, 3], w[:3]), xp.interp(v, [2, 5, 11], v[:3], -1, -2)
    xp.interp(v[1], [0, 4], [0, 1j])
    xp.interp(w, [4, -1, 1.5], v[:3], period=3), xp.interp(v, [5], [2]), xp.interp(v[:0], [1, 2], [1, 2])
    xp.interp(xp.array([nan, 0, 0.5, 1.5, 2.5]), [0, 1, 2, 3], [1, inf, inf, 0])
    xp.interp(v, [], [])  # ValueError
    xp.interp(v, [1, 2], [1])  # ValueError
    xp.interp(v, [1], [1], period=0)  # ValueError
""")
def test_like_numpy(code):
    agree(code, rtol=1e-12, strides=False, **INPUTS)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("limits", [None, (-0.3, 1.1)])
def test_values_at_the_edges(device, dtype, limits):
    edges = np.linspace(-0.3, 1.1, 24).astype(dtype)
    near = np.concatenate([edges, np.nextafter(edges, -9), np.nextafter(edges, 9)])
    if device.features.fp64:
        check(lambda xp, x: xp.histogram(x, 23, limits), near)
        return
    # Edges that are worked out in float32 may be NumPy's neighbours, but the counts must fit them.
    counts, found = ca.histogram(ca.array(near), 23, limits)
    assert_same(found, np.histogram_bin_edges(near, 23, limits), atol=2 * np.finfo(dtype).eps)
    assert_same(counts, np.histogram(near, found.get())[0])


@pytest.mark.slow
def test_weights_do_not_leak_between_bins():
    numbers, weights = np.arange(1500) ** 2 % 23, np.arange(1500.0)
    weights[:3] = np.nan, 1e300, np.inf
    check(lambda xp, x, w: xp.bincount(x, w), numbers, weights)


def test_histogram_reads_only_the_limits():
    host = sample(300)
    x = ca.array(host)
    with ca.profile() as seen:
        counts, _ = ca.histogram(x)
    assert seen.bytes_to_host <= 16
    assert_same(counts, np.histogram(host)[0])


@pytest.mark.slow
@pytest.mark.needs_float64
@pytest.mark.parametrize(("dtype", "limits"), [("float32", (-1, 2)), ("int16", None)])
def test_stones_rule(dtype, limits):
    values = np.random.default_rng(0).normal(size=120) * (50 if dtype == "int16" else 1)
    check(lambda xp, x: xp.histogram_bin_edges(x, "stone", limits), values.astype(dtype))


@pytest.mark.needs_float64
def test_a_range_wider_than_the_largest_float():
    values = ca.array([-3e38, 1, 3e38], "float32")
    assert ca.histogram(values, 4, (-3.2e38, 3.2e38))[0].tolist() == [1, 0, 1, 1]

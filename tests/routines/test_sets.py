"""Distinct values, sets, and partitions."""

import numpy as np
import pytest
from comparing import assert_same, sample
from snippets import agree, each

import clarray as ca

INPUTS = {
    "a": (sample((4, 2, 3)) > 2).astype("int16")[[0, 1, 0, 2, 3, 1]],
    "v": np.array([5, -3, 5, 900, 0, -3, 7, 5]),
    "f": np.array([2, np.nan, -1, 2, np.inf, np.nan, 5, 7], "float32"),
}


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "int64", "float16", "float64", "complex64"])
def test_unique_of_each_kind(dtype):
    code = "xp.unique(x), *xp.unique(x, True, True, True), *xp.unique(x[[1] * 3], False, True, True)"
    agree(code, x=sample(7, dtype)[[0, 1, 2, 1, 3, 4, 0, 5, 6, 1]])


@pytest.mark.slow
@each("""
    xp.unique(a.T, False, True, True) + xp.unique(v[::-1] % 7 - 3, False, True, True)
    xp.unique(v, return_counts=True) + xp.unique(xp.arange(100) % 30 * 1000, True)
    xp.unique(f, True, True, True) + xp.unique(f, return_counts=True, equal_nan=False)
    xp.unique(v[:0], True, True, True) + xp.unique(v[0], True, True, True) + (xp.unique(f[:0]),)
    xp.unique(a, True, True, True, 0)
    xp.unique(a, axis=-1), xp.unique(f.reshape(4, 2), axis=0), xp.unique(v, axis=0)
    xp.unique(xp.arange(150).reshape(3, 50)[[2, 0, 2, 1]], False, True, axis=0)
    xp.unique(a[:0], axis=0), xp.unique(a[:, :0], axis=0)
    xp.unique(a, axis=3)  # AxisError
    *xp.unique_all(f), *xp.unique_counts(f), *xp.unique_inverse(a), xp.sort(xp.unique_values(f))
    xp.isin(v, [5, 0]), xp.isin(a.T, v, invert=True), xp.isin(f, f), xp.isin(v, []), xp.isin(5, v)
    xp.isin(v, xp.arange(20) - 3), xp.isin(f, xp.arange(20)), xp.isin(v.astype("uint64"), v)
    xp.isin(f, v, kind="table")  # ValueError
    xp.intersect1d(v, f), xp.union1d(v, a), xp.setdiff1d(v, f), xp.setxor1d(v, f)
    xp.intersect1d(v, v[:3:-1], return_indices=True)
    xp.setdiff1d(v[2:6], [0], True), xp.setxor1d(v[:0], v[:0]), xp.intersect1d(v, v[:0])
    xp.sort_complex(v), xp.sort_complex(a), xp.sort_complex(v * 1j + 1)
    xp.partition(v, 3)[3], xp.partition(a, [0, -1], 0)[-1], v[xp.argpartition(v, -2)[-2]]
    xp.partition(v[:0], 0)
    xp.partition(v, 8)  # ValueError
    xp.partition(v, 1.0)  # TypeError
    xp.argpartition(v, 1, kind="other")  # ValueError
    xp.argpartition(v, 1, 1)  # AxisError
""")
def test_like_numpy(code):
    agree(code, strides=False, **INPUTS)


@pytest.mark.parametrize("repeats", [1, 100])  # by sorting, and by counting
def test_unique_of_integers_that_span_their_dtype(repeats):
    x = np.tile(np.array([127, -128, 5, -128], "int8"), repeats)
    agree("xp.unique(x), *xp.unique(x, False, True, True)", x=x)


def test_unique_reads_only_a_few_numbers():
    host = sample(300, "int8") // 8
    x = ca.array(host)
    with ca.profile() as seen:
        values = ca.unique(x)
    assert seen.bytes_to_host <= 24
    assert_same(values, np.unique(host))

"""`convolve` and `correlate` at sizes that take the filter's kernel."""

import numpy as np
import pytest
from comparing import assert_same, check, sample

import clarray as ca
from clarray.codegen.library.signal import fir


def whole(size, dtype, seed=0):
    """Values whose sums are exact in any order, or wrap."""
    values = sample(size, dtype, seed)
    return np.rint(values / 2) + 0 if values.dtype.kind in "fc" else values


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "mode", "length", "width", "dtypes"),
    [
        ("convolve", "full", 401, 131, ("float32", "float32")),
        ("convolve", "same", 403, 6, ("int8", "uint8")),
        ("convolve", "valid", 301, 37, ("int64", "int64")),
        ("convolve", "same", 37, 135, ("complex64", "float32")),
        ("correlate", "same", 101, 34, ("complex128", "complex128")),
        ("correlate", "full", 20, 131, ("float64", "complex64")),
        ("correlate", "valid", 311, 301, ("float16", "float16")),
        ("correlate", "same", 1101, 2, ("bool", "bool")),
    ],
)
def test_exact_sums(each_simulator, name, mode, length, width, dtypes):
    check(
        lambda xp, a, v: getattr(xp, name)(a, v, mode) + 0,
        whole(length, dtypes[0]),
        whole(width, dtypes[1], 1),
    )


def test_a_very_long_filter_takes_several_launches(each_simulator, monkeypatch):
    monkeypatch.setattr(fir, "_MOST_TAPS", 40)
    a, v = whole(102, "int32"), whole(91, "int32", 1)
    with ca.profile() as counts:
        assert_same(ca.convolve(ca.asarray(a), ca.asarray(v)), np.convolve(a, v))
    assert sum(run.name == "slide" for run in counts.kernels) == 3


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_what_is_not_finite_spoils_only_its_own_results(real_device, dtype):
    a, v = np.ones(3000, dtype), np.ones(300, dtype)
    a[[0, 1500]] = np.nan, np.inf
    spoiled = v.copy()
    spoiled[[0, -1]] = np.inf
    for signal, taps in ((a, v), (a[2000:], spoiled[:-1]), (a[2000:], spoiled[1:])):
        with np.errstate(invalid="ignore"):
            expected = np.convolve(signal, taps)
        got = ca.convolve(ca.asarray(signal), ca.asarray(taps)).get()
        np.testing.assert_array_equal(np.isfinite(got), np.isfinite(expected))
        np.testing.assert_array_equal(got[np.isfinite(got)], expected[np.isfinite(got)])


def test_small_results_keep_their_digits(real_device):
    a = np.logspace(15, -25, 20_000, dtype="float32")
    v = np.full(9000, 0.1, "float32")
    exact = np.convolve(a.astype("f8"), v.astype("f8"))
    np.testing.assert_allclose(ca.convolve(ca.asarray(a), ca.asarray(v)).get(), exact, 3e-6)

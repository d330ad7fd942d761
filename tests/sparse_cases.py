"""Sample sparse matrices, and a comparison of results with SciPy's."""

import warnings

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from comparing import assert_same, error_named, narrowed

import clarray as ca
from clarray.scipy import sparse

FORMATS = ["csr", "csc", "coo", "dia"]


def dense(shape, dtype="f8", seed=0, density=0.45):
    """Small whole numbers, so that sums are exact in any order."""
    rng = np.random.default_rng(seed)
    values = rng.integers(-4, 5, shape) + (
        1j * rng.integers(-2, 3, shape) if np.dtype(dtype).kind == "c" else 0
    )
    values = abs(values) if np.dtype(dtype).kind == "u" else values
    return (values * (rng.random(shape) < density)).astype(dtype)


def matrix(name, shape=(5, 7), dtype="f8", seed=0, state="tidy"):
    """One of SciPy's. A "messy" one has unsorted entries, duplicates and a stored zero; in DIA, padding."""
    kind = getattr(scipy.sparse, name)
    if state != "messy":
        return kind(dense(shape, dtype, seed, 0.45 if state == "tidy" else 0))
    rng = np.random.default_rng(seed)
    if name.startswith("dia"):
        return kind((dense((4, shape[1] - seed % 2), dtype, seed, 0.9), [2 + seed, -1, 40, 0]), shape=shape)
    data = dense(22, dtype, seed, 0.9)
    row, col = (rng.integers(0, n - 1, 22) for n in shape)
    if name.startswith("coo"):
        return kind((data, (row, col)), shape=shape)
    major, minor, count = (row, col, shape[0]) if name.startswith("csr") else (col, row, shape[1])
    order = np.argsort(major, kind="stable")
    return kind((data[order], minor[order], np.searchsorted(major[order], np.arange(count + 1))), shape=shape)


def on_device(x):
    if scipy.sparse.issparse(x):
        return getattr(sparse, type(x).__name__)(x)
    return ca.array(x) if isinstance(x, np.ndarray) else x


def assert_alike(actual, expected, rtol=1e-6, atol=0):
    if isinstance(expected, tuple | list):
        for number, (each, wanted) in enumerate(zip(actual, expected, strict=True)):
            try:
                assert_alike(each, wanted, rtol, atol)
            except AssertionError as error:
                raise AssertionError(f"result {number}: {error}") from error
    elif scipy.sparse.issparse(expected):
        assert sparse.issparse(actual)
        assert type(actual).__name__ == type(expected).__name__, f"{actual!r} for {expected!r}"
        assert (actual.shape, actual.dtype) == (expected.shape, narrowed(expected.dtype))
        host = actual.get()
        if host.format in ("csr", "csc"):
            host.check_format()
            flags = (host.has_sorted_indices, host.has_canonical_format)
            assert (actual.has_sorted_indices, actual.has_canonical_format) == flags
        np.testing.assert_allclose(host.toarray(), expected.toarray(), rtol=rtol, atol=atol)
    elif isinstance(actual, ca.ClArray):
        assert_same(actual, expected, rtol, atol)
    elif isinstance(expected, np.dtype):
        assert actual == narrowed(expected)
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=rtol, abs=atol), f"{actual} for {expected}"
    else:
        assert not isinstance(expected, np.ndarray)
        assert actual == expected, f"{actual!r} for {expected!r}"


def agree(code, rtol=1e-6, atol=0, **inputs):
    """Run a line with SciPy and with clarray. It ends in an expression, or in `# Error`."""
    code, _, error = code.partition("  # ")
    *statements, last = code.split("; ")

    def run(xp, sp, convert):
        names = {"np": np, "xp": xp, "sp": sp, "la": sp.linalg} | {k: convert(v) for k, v in inputs.items()}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec("\n".join([*statements, last] if error else statements), names)
            return None if error else eval(last, names)

    sides = [(np, scipy.sparse, lambda x: x.copy() if hasattr(x, "copy") else x), (ca, sparse, on_device)]
    if error:
        for side in sides:
            with pytest.raises(error_named(error)):
                run(*side)
        return
    expected, actual = (run(*side) for side in sides)
    assert_alike(actual, expected, rtol, atol)


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]

"""Sorting and searching."""

import numpy as np
import pytest
from comparing import DTYPES, assert_same, check, sample, table

import clarray as ca
from clarray.core.primitives import binning

SPECIAL = [np.nan, -np.inf, 0.0, -0.0, np.inf, -np.nan, 0.0, -0.0]


def with_ties(shape, dtype):
    values = sample(shape, dtype)
    flat = values.reshape(-1)
    flat[::3] = flat[:1]
    if values.dtype.kind in "fc" and flat.size > 20:
        flat[1:17:2] = SPECIAL
    if values.dtype.kind == "c" and flat.size > 20:
        flat.imag[[2, 4]] = np.nan
    return values


def sorts(xp, x, axis=-1):
    # Adding zero, since an unstable sort may give 0.0 and -0.0 in either order.
    plain = xp.sort(x, axis) + x.dtype.type(0)
    return plain, xp.sort(x, axis, stable=True), xp.argsort(x, axis, kind="stable")


@pytest.mark.slow
@pytest.mark.parametrize("length", [25, 130])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(each_simulator, dtype, length):
    check(sorts, with_ties(length, dtype))


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(0,), (1,), (3, 0), (9, 5), (4, 70), (2, 600), (4200,)])
@pytest.mark.parametrize("axis", [0, -1])
def test_shapes_and_axes(each_simulator, shape, axis):
    check(lambda xp, x: sorts(xp, x[::-1], axis), with_ties(shape, "int16"))


@pytest.mark.slow
def test_long_rows(real_device):
    check(lambda xp, x: (*sorts(xp, x), xp.argsort(x, None, stable=True)), with_ties((3, 100_003), "float32"))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float32"])
def test_descending_is_stable_and_keeps_nan_last(dtype):
    host = with_ties(30, dtype)
    order = np.argsort(-host.astype("float64"), stable=True)
    assert_same(ca.argsort(ca.array(host), descending=True), order)
    assert_same(ca.sort(ca.array(host), descending=True), host[order])


def test_lexsort(each_simulator):
    check(lambda xp, a, b: xp.lexsort((a, b // 64)), with_ties(200, "float32"), sample(200, "int8"))


@pytest.mark.slow
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "complex64"])
def test_searchsorted(dtype, side):
    def program(xp, a, v):
        return xp.searchsorted(a, v, side), xp.searchsorted(a[:0], v, side), xp.searchsorted(a, 0.5, side)

    check(program, np.sort(with_ties(50, dtype)), with_ties((6, 10), dtype))


@table(
    "call",
    [
        lambda xp, x: xp.argsort(x[0]),
        lambda xp, x: xp.searchsorted(x, 1, sorter=xp.argsort(x)),
        lambda xp, x: (*xp.nonzero(x.reshape(2, 3) > 0), xp.flatnonzero(x)),
    ],
    AxisError=[lambda xp, x: xp.sort(x, 1), lambda xp, x: xp.sort(x[0])],
    ValueError=[
        lambda xp, x: xp.sort(x, kind="bogus"),
        lambda xp, x: xp.searchsorted(x, 1, "middle"),
        lambda xp, x: xp.searchsorted(x, 1, sorter=[0]),
        lambda xp, x: xp.lexsort([x, x[1:]]),
    ],
)
def test_odd_calls(call, raises):
    check(call, sample(6), raises=raises)


@pytest.mark.slow
@pytest.mark.parametrize("bins", [5, 1000, 70_000])
def test_counting_values(each_device, bins):
    values = np.random.default_rng(0).integers(-2, bins + 2, 9000)
    values[0] = 2**32
    expected = np.bincount(values[(values >= 0) & (values < bins)], minlength=bins)
    assert_same(binning.count_values(ca.array(values), bins), expected)

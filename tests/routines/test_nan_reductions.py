"""Reductions that skip NaN."""

import numpy as np
import pytest
from comparing import sample
from snippets import LAYOUTS, agree, each

import clarray as ca

NAMES = "sum prod cumsum cumprod min max argmin argmax mean var std"
each_function = pytest.mark.parametrize("name", [f"nan{name}" for name in NAMES.split()])

HOLED = sample((2, 3, 4))
HOLED[0, 1, 2] = HOLED[1, 0, 0] = HOLED[1, 2, 3] = np.nan
ROWS = np.array([[np.nan, np.nan, np.nan], [1, np.nan, 4], [np.nan, 2, np.nan], [3, -1, 2]], "float32")


@pytest.mark.slow
@each_function
@each("""
    f(a), f(a, axis=1), f(r[1:], axis=1)
    f(r, axis=1)  # ValueError for argmin argmax
    f(xp.arange(5, dtype="int8"))
    f(a[0, 0, 0, ...])
    f(a[:0], axis=0)  # ValueError for min max argmin argmax
    f(a, axis=3)  # AxisError
""")
def test_values(name, code):
    agree(f"f = xp.{name}; {code}", rtol=1e-5, atol=1e-6, strides=False, case=name[3:], a=HOLED, r=ROWS)


@pytest.mark.parametrize("view", LAYOUTS[1:])
def test_layouts(view):
    agree(
        f"x = {view}; xp.nansum(x, 0), xp.nanmax(x, 1), xp.nanargmin(x), xp.nanmean(x)", 1e-5, 1e-6, a=HOLED
    )


@pytest.mark.slow
@each("""
    xp.nansum(r, 0, "float64", keepdims=True, initial=2, where=r > 1), xp.nanprod(r, 0, out=r[0])
    xp.nanmin(r, 1, initial=1.5), xp.nanmax(r, 1, initial=nan, where=r < 3), xp.nanmax(r[:0], initial=1)
    xp.nanmin(r, where=r > 0)  # ValueError
    xp.nanmax(r, 0, r[0]), xp.nanmin(r * inf, (0, 1), keepdims=True), xp.nanargmax(r, 0, keepdims=True)
    xp.nanmean(r, 1, where=[True, False, True]), xp.nanmean(r, dtype="float64"), xp.nanmean(r * 1j)
    xp.nanmean(r, dtype=int)  # TypeError
    xp.nanvar(r, 1, ddof=1), xp.nanstd(r, 1, correction=2, keepdims=True), xp.nanvar(r * 1j)
    xp.nanstd(r, 0, mean=xp.nanmean(r, 0, keepdims=True), out=r[0])
    xp.nanvar(r, ddof=1, correction=1)  # ValueError
    xp.nanstd(r, out=xp.zeros((), int))  # TypeError
""")
def test_options(code):
    agree(code, rtol=1e-5, strides=False, r=ROWS)


@each_function
def test_data_stays_on_the_device(name):
    x = ca.array(HOLED)
    with ca.profile() as seen:
        ca.synchronize(getattr(ca, name)(x, axis=1))
    assert seen.bytes_to_host == ("arg" in name)


@pytest.mark.parametrize(
    "call", [lambda x, mask: ca.nanvar(x, 1), lambda x, mask: ca.std(x, 1, where=mask, ddof=1)]
)
def test_a_spread_counts_its_mask_once(call):
    x, mask = ca.array(np.arange(24.0).reshape(4, 6)), ca.array(np.arange(24).reshape(4, 6) % 5 > 0)
    ca.synchronize()
    with ca.profile() as seen:
        result = call(x, mask)
        kinds = [entry.operation.kind for entry in x._storage.tape.entries]
        ca.synchronize(result)
    assert kinds.count("reduce") == 3  # the count, the sum, and the sum of squares
    assert seen.launches == 1

"""xarray over a `ClArray`: the same results, and the data stays on the device."""

import numpy as np
import pytest
from comparing import assert_same, narrowed, sample, tolerance
from snippets import each

import clarray as ca

xr = pytest.importorskip("xarray")


def run(code, xp):
    """Evaluate `code`, in which `a` is a table with gaps and `w` a weight for each of its columns."""
    values = sample((6, 4), narrowed(float))
    values[1, 2] = values[4, 0] = np.nan
    columns = {"x": [0.0, 1, 2, 4]}
    days = np.arange("2020-01-29", "2020-02-04", dtype="datetime64[D]").astype("datetime64[ns]")
    coordinates = {"time": days, "label": ("x", list("abab")), **columns}
    a = xr.DataArray(xp.asarray(values), coordinates, ("time", "x"), name="a")
    w = xr.DataArray(xp.asarray([1.0, 2, 3, 4]), columns, "x", name="w")
    return eval(code, {"a": a, "w": w, "np": np, "xr": xr})


@pytest.mark.slow
@each("""
    a.sum()
    a.mean("time")
    a.mean("time", skipna=False)
    a.std("x", ddof=1)
    a.max("time")
    a.prod("x", min_count=4)
    a.median("x")
    a.count("x")
    a.argmax("x")
    a.cumsum("time")
    a.quantile([0.3, 0.6], "x")
    a.groupby("label").mean()
    a.groupby("time.month") - a.groupby("time.month").mean()
    a.groupby("label").map(lambda group: group - group.mean())
    a.groupby_bins("x", [-1, 1.5, 5]).sum()
    a.resample(time="2D").mean()
    a.rolling(time=3).mean()
    a.rolling(time=3, center=True, min_periods=2).std()
    a.rolling(time=2, x=2).max()
    a.rolling(time=3).construct("window")
    a.coarsen(time=2).mean()
    a.coarsen(time=4, boundary="pad").max()
    a.where(a > 0)
    a.where(a.x > 1, drop=True)
    xr.where(a > 0, a, w)
    a.weighted(w).mean("x")
    a.weighted(w).std("x")
    a.weighted(np.cos(a.x / 4)).sum("x")
    a.fillna(0).astype(int).shift(x=1)
    a.diff("time")
    a.differentiate("x")
    a.integrate("x")
    a.stack(z=("time", "x"))[1:].unstack()
    a.isel(time=[0, 2], x=[1, 3])
    a.reindex(x=[1, 2, 3])
    a.x * np.exp(a) + w[1:]
    xr.concat([a, a], "copy")
    a @ w
    xr.corr(a, w, "x")
    xr.merge([a, w]).mean().to_dataarray()
""")
def test_the_data_stays_on_the_device(code, monkeypatch):
    expected = run(code, np)
    with monkeypatch.context() as patch:
        for way_out in "__array__", "to_numpy":
            patch.setattr(ca.ClArray, way_out, lambda *_, **__: pytest.fail("copied to the host"))
        actual = run(code, ca)
    assert_same(actual.data, expected.data, rtol=tolerance(1e-12), atol=tolerance(1e-12))
    xr.testing.assert_allclose(actual.as_numpy(), expected, atol=tolerance(1e-12))


@each("""
    a.groupby("time.month").first()
    a.dropna("time")
    a.interp(x=[0.5])
    a.interpolate_na("x")
    a.polyfit("x", 1).polyfit_coefficients
""")
def test_what_xarray_computes_with_the_host(code):
    pytest.importorskip("scipy")
    xr.testing.assert_allclose(run(code, ca).as_numpy(), run(code, np))


def test_assignments_reach_the_array():
    data = ca.zeros((2, 3))
    table = xr.DataArray(data, {"x": [10, 20, 30]}, ("y", "x"))
    table.loc[{"x": [10, 30]}] = 5
    table += 1
    assert_same(data, np.array([[6.0, 1, 6]] * 2))


def test_printing_and_pandas():
    assert "Coordinates" in repr(run("a", ca))
    assert run("a.to_pandas()", ca).equals(run("a.to_pandas()", np))


@each("""
    w.plot()[0].get_ydata()
    a.plot().get_array()
    a.plot.hist()[0]
    a.plot.contourf().levels
""")
def test_a_plot_shows_the_same(code):
    pytest.importorskip("matplotlib").use("agg")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    shown = []
    for xp in ca, np:
        shown.append(run(code, xp))
        pyplot.close("all")
    np.testing.assert_array_equal(*shown)

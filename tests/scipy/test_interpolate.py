"""Interpolants, against SciPy."""

import pickle

import numpy as np
import pytest
from comparing import assert_same
from scipy.sparse.linalg import spsolve
from scipy_cases import agree, cases

import clarray as ca

GIVEN = {
    "x": [-3, -2.5, -1, 0, 0.25, 2, 3.5],
    "t": [-3, -3, -3, -3, -1, 0, 0, 2, 3, 3, 3, 3],
    "at": [-4, -3, -1, -0.0, 0.1, 1.9, 3, 3.5, 9, np.nan],
    "even": np.linspace(-4, 4, 6).tolist(),
    "mixed": ("not-a-knot", (2, 3)),
    "spsolve": spsolve,
}


@pytest.mark.slow
@cases("""
    [PPoly(r(4, 6), x)(at, nu) for nu in (0, 2, 4)], PPoly(r(1, 5), even)(r(9)[::-2])
    [PPoly(r(3, 6, t="c8"), x[::-1], how)(at) for how in (True, False)], PPoly(r(2, 6), x, "periodic")(at)
    PPoly(r(2, 3, 6, 2), x, axis=1)(r(2, 3)), PPoly(r(2, 6, t="i2"), x)(1), PPoly(r(2, 6), x)(r(0))
    PPoly(r(3, 6, 2), x).derivative()(at), PPoly(r(3, 6, 2), x).antiderivative(2).c
    [PPoly(r(3, 6), x).integrate(3, -9, how) for how in (True, False, "periodic")]
    PPoly(r(3, 5), x)  # ValueError
    PPoly(r(3, 2), [0, 2, 1])  # ValueError
    PPoly(r(3), [0, 1])  # ValueError
    PPoly(r(3, 6), x)(at, -1)  # ValueError

    [CubicSpline(x, r(7), bc_type=end).c for end in ("not-a-knot", "natural", "clamped")]
    CubicSpline(x, r(2, 7), 1, ((2, r(2)), (1, r(2, t="c16"))))(at), CubicSpline(x, r(7, t="i2"))(at, 1)
    [CubicSpline(x[:n], r(n), bc_type=end).c for n in (2, 3) for end in ("not-a-knot", mixed)]
    CubicSpline(x[:4], r(4)).c, CubicSpline(x[:2], r(2), bc_type=((2, 1), (2, 3))).c
    CubicSpline(x, r(7, 0))(at)
    [CubicSpline(x[:n], [1, *at[: n - 2], 1], bc_type="periodic")(at) for n in (2, 3, 7)]
    CubicSpline(xp.cumsum(r(150, t="i2") ** 2 + 1), r(150)).c[2]
    CubicHermiteSpline(x, r(7, 2), r(7, 2), extrapolate=False)(at)
    CubicSpline(x[::-1], r(7))  # ValueError
    CubicSpline(x, at[3:])  # ValueError
    CubicSpline(x, r(6))  # ValueError
    CubicSpline(x, r(7), bc_type="periodic")  # ValueError
    CubicSpline(x, r(7), bc_type=("periodic", "natural"))  # ValueError
    CubicSpline(x, r(7), bc_type=((3, 0), (1, 0)))  # ValueError

    [BSpline(t, r(8), 3)(at, nu) for nu in (0, 1, 3, 4)]
    [BSpline(x, r(2, 5, t="c8"), 2, how, 1)(at) for how in (False, "periodic")], BSpline(x, r(6), 0)(at)
    BSpline(t, r(10), 1)(at), BSpline.basis_element([0, 1, 1, 3])(at), BSpline(t, r(8), 3).tck[:2]
    BSpline(t, r(7), 3)  # ValueError
    BSpline(t[::-1], r(8), 3)  # ValueError
    BSpline([0, 1, 1, 2], r(2), 1)  # ValueError

    [interpn((x, even), r(7, 6, t="f4"), r(9, 2) / 2, method) for method in ("linear", "nearest")]
    [interpn((x[::-1],), r(7, 2), at, method, False, 5) for method in ("linear", "nearest", "slinear")]
    interpn((x, [1], even), r(7, 1, 6, t="c8"), (r(3, 1), 1, r(2)), bounds_error=False, fill_value=None)
    interpn((x, even), r(7, 6, t="i2"), [0, 1]), interpn((x, even), r(7, 6), r(0, 2))
    interpn(([0, 1, 2],), r(3), [0.5, 1.5, 2], "nearest"), interpn((x, even), r(7, 6), (0, 1))
    RegularGridInterpolator((x, even), r(7, 6, 2), "cubic", False, None, solver=spsolve)(r(5, 2), nu=(1, 0))
    RegularGridInterpolator((x,), r(7), "linear", False)(at, "nearest")
    interpn((x, even), r(7, 6), r(4, 2) / 2, "quintic_legacy")
    interpn((x, even), r(7, 6), r(4, 2) / 2, "splinef2d")
    interpn((x,), r(7), [4])  # ValueError
    interpn((x,), r(7), [np.nan])  # ValueError
    interpn((x,), r(6), [0])  # ValueError
    interpn(([0, 2, 1],), r(3), [0])  # ValueError
    interpn((x, x), r(7, 7), r(2, 3))  # ValueError
    interpn((x[:3],), r(3), [-2], "cubic")  # ValueError
    interpn((x,), r(7), [0], fill_value=1j)  # ValueError
    RegularGridInterpolator((x,), r(7))([0], nu=(1,))  # ValueError
""")
def test_interpolants(code, each_simulator):
    agree("interpolate", code, **GIVEN)


@cases("""
    interpn((x, even), r(7, 6), r(3, 2) / 2, "pchip")
    CubicSpline(x, r(7)).roots(), PPoly(r(2, 6), x).solve(1, False, False)
""")
def test_what_runs_on_the_host(code, host_fallback, monkeypatch):
    agree("interpolate", code, **GIVEN)
    monkeypatch.setenv("CLARRAY_FALLBACK", "error")
    with pytest.raises(NotImplementedError):
        agree("interpolate", code, **GIVEN)


def test_a_spline_survives_a_pickle():
    spline = ca.scipy.interpolate.CubicHermiteSpline([0, 1], [1, 2], [0, 3])
    assert_same(pickle.loads(pickle.dumps(spline))([0.5]), spline([0.5]).get())


def test_a_grid_keeps_its_own_spline_and_follows_its_values_in_other_methods():
    values = ca.ones(2)
    spline, linear = (
        ca.scipy.interpolate.RegularGridInterpolator([[0, 1]], values, method)
        for method in ("slinear", "linear")
    )
    values *= 2
    assert (spline([0.5]).item(), linear([0.5]).item()) == (1, 2)

    values = ca.ones(4)
    linear = ca.scipy.interpolate.RegularGridInterpolator([[0, 1, 2, 3]], values)
    for expected in (1, 2):
        assert linear([0.5], "cubic").item() == pytest.approx(expected)
        values *= 2

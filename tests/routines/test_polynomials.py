"""Covariance, polynomials and their fitting."""

import pickle

import numpy as np
import pytest
from comparing import assert_same, sample
from snippets import agree, each

import clarray as ca

INPUTS = {"m": sample((3, 5), "f8"), "v": sample(5, "f8", 1), "z": sample((2, 5), "c16"), "i": np.arange(5)}


@pytest.mark.slow
@each("""
    xp.cov(m), xp.cov(m, v, bias=True), xp.cov(v), xp.cov(i, v, False, ddof=2), np.cov(m, rowvar=False)
    xp.cov(z), xp.cov(m[:1], rowvar=False), xp.cov(m[:0]), xp.cov(m, ddof=5), xp.cov(2.0)
    xp.cov(m, fweights=i), xp.cov(m, aweights=v * v), xp.cov(z, fweights=[1, 2, 1, 1, 3], aweights=i)
    xp.cov(m, dtype="f4", aweights=i)
    xp.cov(m, ddof=0.5)  # ValueError
    xp.cov(m[None])  # ValueError
    xp.cov(m, v[1:])  # ValueError
    xp.cov(m, fweights=v)  # TypeError
    xp.cov(m, fweights=i[1:])  # RuntimeError
    xp.cov(m, aweights=-i)  # ValueError
    xp.cov(m, aweights=0 * i)  # ZeroDivisionError
    xp.corrcoef(m), xp.corrcoef(v, i), xp.corrcoef(z, rowvar=False), xp.corrcoef(v), xp.corrcoef(m[:0])
    xp.polyder(v), xp.polyder(i, 2), xp.polyder(i, 7), xp.polyder([3])
    xp.polyder(v, -1)  # ValueError
    xp.polyint(i), xp.polyint(v, 2, 3), xp.polyint(v.astype("f4"), 2, [1, 2, 3]), xp.polyint(i, 0)
    xp.polyint(v, 3, [1, 2])  # ValueError
    (*xp.polydiv(v, [2, 1, 1]), *xp.polydiv([1, 3, 2], i[1:3]), *xp.polydiv(i[1:3], v), *xp.polydiv(z[0], 2))
    xp.poly(v), xp.poly(i), xp.poly([1j, 2, -1j]), xp.poly(z[0]), xp.poly([]), xp.poly(v.astype("f2"))
    xp.poly(m)  # ValueError
    xp.roots([0, 0]), xp.roots([0, 3, 0, 0]), xp.roots([])
    xp.roots(m)  # ValueError
""")
def test_functions(code):
    agree(code, rtol=2e-6 if "f4" in code else 1e-12, atol=1e-14, strides=False, **INPUTS)


@pytest.mark.slow
@each("""
    p.c, p.order, len(p), p[0], p[9], p(2), p(v), p(q).c, q.variable, str(q), repr(q), xp.asarray(p)
    (p + q).c, (1 - p).c, (p * q).c, (2 * p).c, (p / 2).c, (2 / q).c, (q**2).c, (q**0).c, (-p).c, (p - p).c
    (*(x.c for x in p / q), *(x.c for x in [1, 0, 0] / q), xp.polyadd(i, q).c, xp.polyval(q, i))
    p.deriv().c, p.integ(2, [1, 2]).c, xp.poly1d(i, True).c, xp.poly1d(q).variable
    bool(p == p), bool(p != q), p == 1, [float(x) for x in q], bool(pickle.loads(pickle.dumps(q)) == q)
    q[3] = 5; q[0] = 1; q.coeffs *= 2; q.c
    q[-1] = 0  # ValueError
    q**-1  # ValueError
    q.coeffs = i  # AttributeError
    hash(q)  # TypeError
    xp.poly1d(m)  # ValueError
""")
def test_poly1d(code):
    start = "p, q = xp.poly1d(v.copy()), xp.poly1d([0, 2, -1], variable='t'); "
    agree(start + code, rtol=1e-12, atol=1e-14, strides=False, **INPUTS)


def test_poly1d_meets_numpys():
    p = ca.poly1d(np.poly1d([1, 2])) * np.poly1d([1, 0]) * ca.arange(3).sum()
    assert_same(pickle.loads(pickle.dumps(np.float64(2) * p)).coeffs, np.array([6.0, 12, 0]))


@pytest.mark.slow
@each("""
    xp.polyfit(v, m[0], 2), xp.polyfit(i, m.T, 1, w=v), np.polyfit(i, z[0], 2)
    xp.polyfit(v, m[0], 2, cov=True)
    (*xp.polyfit(v, m.T, 2, cov="unscaled"), *xp.polyfit(v, m.T, 2, cov=True))
    c, residuals, rank, s, rcond = xp.polyfit(v, m[0], 2, full=True); c, residuals, int(rank), s
    c, *_, rcond = xp.polyfit(v, m[0], 2, full=True); float(rcond) / float(np.finfo(c.dtype).eps)
    xp.polyfit(v[:3], m[0, :3], 2, cov=True)  # ValueError
    xp.polyfit(v, v, -1)  # ValueError
    xp.polyfit(m, m, 1)  # TypeError
    xp.polyfit(v[:0], v[:0], 1)  # TypeError
    xp.polyfit(v, m, 1)  # TypeError
    xp.polyfit(v, v, 1, w=i[1:])  # TypeError
    xp.sort(xp.roots(v)), xp.sort(xp.roots([0, 1, -3, 2, 0])), xp.poly(m[:, :3]), xp.poly1d([2, 1]).r
""")
def test_what_needs_linalg(code, monkeypatch):
    monkeypatch.setenv("CLARRAY_FALLBACK", "warn")
    agree(code, rtol=1e-9, atol=1e-12, strides=False, **INPUTS)


def test_warnings(monkeypatch):
    monkeypatch.setenv("CLARRAY_FALLBACK", "warn")
    with pytest.warns(np.exceptions.RankWarning):
        ca.polyfit([1, 1, 2, 2, 2], INPUTS["v"], 2)
    with pytest.warns(ca.HostFallbackWarning):
        ca.roots([1, 0, -1])

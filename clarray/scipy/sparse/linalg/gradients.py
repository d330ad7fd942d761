"""Conjugate and biconjugate gradients. Their scalars stay on the device, where a flag ends the updates."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.routines.linear_algebra.products import vdot
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.linalg.pacing import Pace
from clarray.scipy.sparse.linalg.systems import norm, square_system, squared_norm, tolerance
from clarray.spec.dtypes import INT32

# The states of `bicgstab`. The negative ones are SciPy's codes for a breakdown.
_CONVERGED, _RUNNING, _NO_RHO, _NO_STEP = 0, 1, -10, -11


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[ClArray], Any] | None = None,
) -> tuple[ClArray, int]:
    """Solve a Hermitian positive definite system. Gives `x`, and 0 or else `maxiter`."""
    system = square_system(A, b, x0, M)
    operator, inverse, b, x, r = system
    limit = tolerance(b_norm := float(norm(b)), rtol, atol)
    if b_norm == 0:
        return b.copy(), 0
    maxiter = 10 * b.size if maxiter is None else maxiter
    pace = Pace(b, (operator, inverse), callback is not None)
    p, squared = arrays.full(b.size, 0, b.dtype, b), squared_norm(r)
    old_rho: Any = 1
    is_done: Any = False
    for iteration in range(maxiter):
        is_done = _is_small(squared, limit)
        if pace.is_due(iteration) and is_done:
            return x, 0
        z = system.precondition(r)
        rho = squared if inverse is None else vdot(r, z)
        p = z + select(is_done, 0, rho / old_rho) * p
        del z
        q = operator.matvec(p)
        alpha = select(is_done, 0, rho / vdot(p, q))
        x, r = x + alpha * p, r - alpha * q
        old_rho, squared = rho, squared_norm(r)
        del q, alpha
        if callback is not None:
            callback(x)
    return x, 0 if is_done else maxiter


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[ClArray], Any] | None = None,
) -> tuple[ClArray, int]:
    """Solve a square system. Gives `x`, and 0, or `maxiter`, or a negative number after a breakdown."""
    system = square_system(A, b, x0, M)
    operator, inverse, b, x, r = system
    limit = tolerance(b_norm := float(norm(b)), rtol, atol)
    if b_norm == 0:
        return b.copy(), 0
    maxiter = 10 * b.size if maxiter is None else maxiter
    pace, tiny = Pace(b, (operator, inverse), callback is not None), float(np.finfo(b.dtype).eps) ** 2
    shadow, state = r.copy(), arrays.full((), _RUNNING, INT32, b)
    p, v = (arrays.full(b.size, 0, b.dtype, b) for _ in range(2))
    old_rho, alpha, omega = (arrays.full((), 1, b.dtype, b) for _ in range(3))
    for iteration in range(maxiter):
        rho = vdot(shadow, r)
        state = _ended(state, _is_small(squared_norm(r), limit), _CONVERGED)
        state = _ended(_ended(state, abs(rho) < tiny, _NO_RHO), abs(omega) < tiny, _NO_STEP)
        if pace.is_due(iteration) and int(state) != _RUNNING:
            return x, int(state)
        p = r + select(state == _RUNNING, rho / old_rho * (alpha / omega), 0) * (p - omega * v)
        step = system.precondition(p)
        v = operator.matvec(step)
        slope = vdot(shadow, v)
        state = _ended(state, slope == 0, _NO_STEP)
        alpha = select(state == _RUNNING, rho / slope, 0)
        x, r = x + alpha * step, r - alpha * v
        state = _ended(state, _is_small(squared_norm(r), limit), _CONVERGED)
        step = system.precondition(r)
        t = operator.matvec(step)
        omega = select(state == _RUNNING, vdot(t, r) / squared_norm(t), 0)
        x, r, old_rho = x + omega * step, r - omega * t, rho
        del step, t, slope
        if callback is not None and int(state) == _RUNNING:
            callback(x)
    return x, maxiter if int(state) == _RUNNING else int(state)


def _is_small(squared: ClArray, limit: float) -> ClArray:
    return (ufuncs.sqrt(squared) < limit) | (squared == 0)


def _ended(state: ClArray, condition: ClArray, reason: int) -> ClArray:
    return select((state == _RUNNING) & condition, reason, state)

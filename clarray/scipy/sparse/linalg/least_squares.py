"""LSQR and LSMR. Both bidiagonalise on the device, and follow that with rotations on the host."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from clarray.core import conversion
from clarray.core.array import ClArray
from clarray.routines.manipulation.joining import with_dims
from clarray.routines.operands import default_float
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.linalg.operators import LinearOperator, as_operator
from clarray.scipy.sparse.linalg.pacing import Pace
from clarray.scipy.sparse.linalg.systems import (
    as_vector,
    inexact,
    norm,
    ratio,
    reciprocal,
    rotation,
    squared_norm,
)

_EPS = float(np.finfo(float).eps)
#: Each right vector, with the subdiagonal and the diagonal element that come with it.
Steps = Iterator[tuple[ClArray, list[float]]]


class _Start(NamedTuple):
    x: ClArray
    v: ClArray
    b_norm: float
    beta: float
    alpha: float
    steps: Steps
    pace: Pace


class _Norms(NamedTuple):
    """Estimates of the norms of the residual r, of `A^H r`, of `A` and of `x`, and of the condition."""

    residual: float
    gradient: float
    matrix: float
    condition: float
    x: float


def lsqr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Any = None,
) -> tuple[Any, ...]:
    """Minimise `|Ax - b|^2 + damp^2 |x - x0|^2`.

    Gives `x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var`, as SciPy does.
    """
    operator = as_operator(A, b)
    most = 2 * operator.shape[1] if iter_lim is None else iter_lim
    start = _start(operator, b, x0, most)
    x, variances = start.x, arrays.full(start.x.size, 0, inexact(start.x, default_float(start.x)), start.x)
    norms, undamped = _Norms(start.beta, start.alpha * start.beta, 0.0, 0.0, 0.0), start.beta
    reason, count, squares = 0, 0, 0.0
    iterates = start.pace.read(_lsqr_iterates(start, float(damp), variances if calc_var else None))
    for (x, latest, norms, undamped), (square,) in iterates if norms.gradient else ():  # noqa: B007, B020
        count, squares, variances = count + 1, squares + square, latest if calc_var else variances
        norms = norms._replace(condition=norms.matrix * math.sqrt(squares))
        gradient = norms.gradient / (norms.matrix * norms.residual + _EPS)
        tests = (gradient, 1 / (norms.condition + _EPS), atol, btol, conlim)
        if reason := _reason(norms, start.b_norm, *tests, count, most, "lsqr" if show else None):
            break
    reported = (undamped, norms.residual, norms.matrix, norms.condition, norms.gradient, norms.x)
    return x, reason, count, *reported, variances


def _lsqr_iterates(start: _Start, damp: float, variances: Any) -> Iterator[tuple[Any, tuple[ClArray]]]:
    """Paige and Saunders (1982). Each comes with the squared norm of its direction, for the condition."""
    x, direction, alpha = start.x, start.v, start.alpha
    diagonal, remainder, matrix, damped = alpha, start.beta, 0.0, 0.0
    # A second rotation, from the right, estimates the norm of x.
    right_c, right_s, part, parts = -1.0, 0.0, 0.0, 0.0
    for v, (beta, new_alpha) in start.steps:
        if beta > 0:
            matrix, alpha = math.hypot(matrix, alpha, beta, damp), new_alpha
        if damp > 0:
            c, s, diagonal = rotation(diagonal, damp)
            damped, remainder = math.hypot(damped, s * remainder), c * remainder
        c, s, pivot = rotation(diagonal, beta)
        above, diagonal, step, remainder = s * alpha, -c * alpha, c * remainder, s * remainder
        scaled = direction * ratio(1, pivot)
        x, direction = x + step * scaled, v - above * scaled
        variances, square = None if variances is None else variances + scaled * scaled, squared_norm(scaled)
        del scaled

        right, lower = step - right_s * pivot * part, -right_c * pivot
        x_norm = math.hypot(parts, ratio(right, lower))
        right_c, right_s, length = rotation(lower, above)
        part = ratio(right, length)
        parts = math.hypot(parts, part)
        residual = math.hypot(remainder, damped)
        excess = (residual - damp * parts) * (residual + damp * parts)
        undamped = math.copysign(math.sqrt(abs(excess)), excess) if damp > 0 else residual
        yield (
            (x, variances, _Norms(residual, alpha * abs(s * step), matrix, 0.0, x_norm), undamped),
            (square,),
        )


def lsmr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Any = None,
) -> tuple[Any, ...]:
    """Minimise `|Ax - b|^2 + damp^2 |x - x0|^2`.

    Gives `x, istop, itn, normr, normar, norma, conda, normx`, as SciPy does.
    """
    operator = as_operator(A, b)
    most = min(operator.shape) if maxiter is None else maxiter
    start = _start(operator, b, x0, most)
    x, norms = start.x, _Norms(start.beta, start.alpha * start.beta, start.alpha, 1.0, 0.0)
    if not (norms.gradient and start.b_norm):
        return arrays.full(x.size, 0, x.dtype, x) if norms.gradient else x, 0, 0, *norms
    reason, count = 0, 0
    for (x, norms), (square,) in start.pace.read(_lsmr_iterates(start, float(damp))):  # noqa: B007
        count, norms = count + 1, norms._replace(x=math.sqrt(square))
        scale = norms.matrix * norms.residual
        tests = (norms.gradient / scale if scale else math.inf, ratio(1, norms.condition), atol, btol, conlim)
        if reason := _reason(norms, start.b_norm, *tests, count, most, "lsmr" if show else None):
            break
    return x, reason, count, *norms


def _lsmr_iterates(start: _Start, damp: float) -> Iterator[tuple[tuple[ClArray, _Norms], tuple[ClArray]]]:
    """Fong and Saunders (2011), in their names. Each comes with its squared norm."""
    x, h, h_bar = start.x, start.v, arrays.full(start.x.size, 0, start.x.dtype, start.x)
    alpha_bar, zeta_bar, zeta = start.alpha, start.alpha * start.beta, 0.0
    rho, rho_bar, c_bar, s_bar = 1.0, 1.0, 1.0, 0.0
    beta_ddot, beta_dot, rho_dot, tau_tilde, theta_tilde, damped = start.beta, 0.0, 1.0, 0.0, 0.0, 0.0
    alpha, columns, least, greatest = start.alpha, start.alpha, math.inf, 0.0
    for count, (v, (beta, new_alpha)) in enumerate(start.steps):
        alpha = new_alpha if beta > 0 else alpha
        old_rho, old_rho_bar, old_zeta = rho, rho_bar, zeta
        c_hat, s_hat, alpha_hat = rotation(alpha_bar, damp)
        c, s, rho = rotation(alpha_hat, beta)
        theta, alpha_bar, theta_bar, last_pivot = s * alpha, c * alpha, s_bar * rho, c_bar * rho
        c_bar, s_bar, rho_bar = rotation(last_pivot, theta)
        zeta, zeta_bar = c_bar * zeta_bar, -s_bar * zeta_bar
        h_bar = h - ratio(theta_bar * rho, old_rho * old_rho_bar) * h_bar
        x, h = x + ratio(zeta, rho * rho_bar) * h_bar, v - ratio(theta, rho) * h

        # A third rotation gives the norm of the residual.
        damped = math.hypot(damped, s_hat * beta_ddot)
        beta_hat, beta_ddot = c * c_hat * beta_ddot, -s * c_hat * beta_ddot
        c_tilde, s_tilde, rho_tilde = rotation(rho_dot, theta_bar)
        tau_tilde = ratio(old_zeta - theta_tilde * tau_tilde, rho_tilde)
        theta_tilde, rho_dot = s_tilde * rho_bar, c_tilde * rho_bar
        beta_dot = c_tilde * beta_hat - s_tilde * beta_dot
        residual = math.hypot(damped, beta_dot - ratio(zeta - theta_tilde * tau_tilde, rho_dot), beta_ddot)

        matrix = math.hypot(columns, beta)
        columns, greatest = math.hypot(matrix, alpha), max(greatest, old_rho_bar)
        least = min(least, old_rho_bar) if count else least
        condition = ratio(max(greatest, last_pivot), min(least, last_pivot))
        yield (x, _Norms(residual, abs(zeta_bar), matrix, condition, 0.0)), (squared_norm(x),)


def _start(operator: LinearOperator, b: Any, x0: Any, most: int) -> _Start:
    b, (height, width) = conversion.as_array_beside(b, operator._beside), operator.shape
    u = b = as_vector(with_dims(b.squeeze(), 1), height, "b").astype(inexact(b, b.dtype), copy=False)
    x = arrays.full(width, 0, inexact(b, default_float(b), operator.dtype, b.dtype), b)
    if x0 is not None:
        x = x + as_vector(conversion.as_array_beside(x0, b), width, "x0")
        u = b - operator.matvec(x)
    b_norm, pace = norm(b), Pace(x, (operator,), False)
    steps = _bidiagonal(operator, u)
    v, (beta, alpha) = next(steps)
    return _Start(
        x, v, float(b_norm), float(beta), float(alpha), pace.read(itertools.islice(steps, most)), pace
    )


def _bidiagonal(operator: LinearOperator, u: ClArray) -> Iterator[tuple[ClArray, tuple[ClArray, ClArray]]]:
    """Golub and Kahan's process."""
    v: Any = None
    while True:
        beta = norm(u)
        u = u * reciprocal(beta)
        v = operator.rmatvec(u) if v is None else operator.rmatvec(u) - beta * v
        alpha = norm(v)
        v = v * reciprocal(alpha)
        yield v, (beta, alpha)
        u = operator.matvec(v) - alpha * u


def _reason(
    norms: _Norms,
    b_norm: float,
    gradient: float,
    inverse_condition: float,
    atol: float,
    btol: float,
    conlim: float,
    count: int,
    most: int,
    shown: str | None,
) -> int:
    """SciPy's `istop`, or 0 to go on. `gradient` is relative."""
    if shown:
        print(f"{shown} {count:6d}: residual {norms.residual:.3e}, relative gradient {gradient:.1e}")
    residual, reach = ratio(norms.residual, b_norm), ratio(norms.matrix * norms.x, b_norm)
    tests = (
        residual <= btol + atol * reach and b_norm > 0,
        gradient <= atol,
        conlim > 0 and inverse_condition <= 1 / conlim,
        1 + residual / (1 + reach) <= 1,
        1 + gradient <= 1,
        1 + inverse_condition <= 1,
        count >= most,
    )
    return tests.index(True) + 1 if any(tests) else 0

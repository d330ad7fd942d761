"""The minimal residual methods. Their vectors are on the device, and their rotations on the host."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.warning import warn
from clarray.routines.linear_algebra.products import vdot
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.linalg.arnoldi import Basis, host_norm
from clarray.scipy.sparse.linalg.pacing import Pace
from clarray.scipy.sparse.linalg.systems import (
    System,
    norm,
    ratio,
    reciprocal,
    square_system,
    squared_norm,
    tolerance,
)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[Any], Any] | None = None,
    callback_type: str | None = None,
) -> tuple[ClArray, int]:
    """Solve a square system in up to `maxiter` cycles of `restart` iterations. Gives `x`, and 0 or `maxiter`.

    `callback` gets `x` after each cycle ("x"), or the relative preconditioned residual after each
    iteration ("pr_norm"). "legacy" is the latter, and makes `maxiter` count iterations.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"callback_type must be 'x', 'pr_norm' or 'legacy', not {callback_type!r}")
    if callback is not None and callback_type is None:
        warn("the default callback_type, 'legacy', may change: name one", DeprecationWarning)
    reports = None if callback is None else callback_type or "legacy"
    system = square_system(A, b, x0, M)
    operator, inverse, b, x, r = system
    b_norm, r_norm, scaled_norm = map(float, (norm(b), norm(r), norm(system.precondition(b))))
    limit = tolerance(b_norm, rtol, atol)
    if b_norm == 0:
        return b.copy(), 0
    if r_norm < limit or r_norm == 0:
        return x, 0
    maxiter, size = (
        10 * b.size if maxiter is None else maxiter,
        min(20 if restart is None else restart, b.size),
    )
    if size < 1:
        raise ValueError(f"restart must be positive, not {restart}")
    basis = Basis(lambda v: system.precondition(operator.matvec(v)), size, b)
    pace, eps = Pace(b, (operator, inverse), reports in ("pr_norm", "legacy")), float(np.finfo(b.dtype).eps)
    # The inner goal is for the preconditioned residual, so each cycle adjusts it by the true one.
    goal, margin, done = scaled_norm * min(1.0, limit / b_norm), 1.0, 0
    for _ in range(maxiter):
        problem = _Projection(size, basis.put(0, system.precondition(r))[1], b.dtype.kind == "c")
        for column in _columns(basis, size, pace, done):
            is_invariant = float(abs(column[-1])) <= eps * host_norm(column)
            estimate = problem.add(column, is_invariant)
            done += 1
            if callback is not None and reports != "x":
                callback(estimate / b_norm)
            is_spent = reports == "legacy" and done == maxiter
            if is_spent or is_invariant or estimate <= goal:
                break
        x = x + basis.combined(problem.solution())
        r = b - operator.matvec(x)
        r_norm = float(norm(r))
        if callback is not None and reports == "x":
            callback(x)
        if is_spent or is_invariant or r_norm <= limit:
            break
        margin = max(eps, margin / 4) if estimate <= goal else min(1.0, margin * 1.5)
        goal = estimate * min(margin, limit / r_norm)
    return x, 0 if r_norm <= limit else maxiter


def _columns(basis: Basis, size: int, pace: Pace, done: int) -> Iterator[NDArray[Any]]:
    """The columns of the Hessenberg matrix."""
    start = 0
    while start < size:
        block = range(start, min(size, start + pace.ahead(done + start)))
        for j in block:
            basis.extend(j)
        coefficients, start = basis.coefficients(), block.stop
        yield from (coefficients[j, : j + 2] for j in block)


class _Projection:
    """The least-squares problem of one cycle, kept triangular by plane rotations."""

    def __init__(self, size: int, r_norm: ClArray, is_complex: bool) -> None:
        self._triangle = np.zeros((size, size), complex if is_complex else float)
        self._r_norm, self._right = r_norm, [1.0]
        self._rotations: list[tuple[Any, Any]] = []

    def add(self, given: NDArray[Any], is_invariant: bool) -> float:
        """Take a further column, and give the norm of the residual."""
        column, j = given.tolist(), len(self._rotations)
        if not j:  # by now it is computed
            self._right = [float(self._r_norm)]
        for i, (c, s) in enumerate(self._rotations):
            upper, lower = column[i : i + 2]
            column[i : i + 2] = c.conjugate() * upper + s * lower, c * lower - s * upper
        below = 0.0 if is_invariant else abs(column[j + 1])
        length = math.hypot(abs(column[j]), below)
        c, s = (column[j] / length, below / length) if length else (1.0, 0.0)
        self._rotations.append((c, s))
        self._triangle[: j + 1, j] = [*column[:j], length]
        self._right[j:] = c.conjugate() * self._right[j], -s * self._right[j]
        return abs(self._right[-1])

    def solution(self) -> NDArray[Any]:
        y = np.array(self._right[:-1], self._triangle.dtype)
        for j in reversed(range(len(y))):
            y[j] = y[j] / self._triangle[j, j] if self._triangle[j, j] else 0
            y[:j] -= y[j] * self._triangle[:j, j]
        return y


class _Iterate(NamedTuple):
    """An approximation of `minres`, with estimates of the norms in its stopping tests."""

    x: ClArray
    is_definite: bool
    is_invariant: bool
    residual: float
    gradient: float
    matrix: float
    condition: float


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callable[[ClArray], Any] | None = None,
    show: bool = False,
    check: bool = False,
) -> tuple[ClArray, int]:
    """Solve `(A - shift I) x = b` for any Hermitian `A`. Gives `x`, and 0 or `maxiter`."""
    system = square_system(A, b, x0, M)
    operator, inverse, b, x, r = system
    shift, eps = float(shift), float(np.finfo(b.dtype).eps)
    r = r + shift * x if shift else r
    z = system.precondition(r)
    square = vdot(r, z).real
    b_norm, first = float(norm(b)), float(square)
    if first < 0:
        raise ValueError("the preconditioner is not positive definite")
    if first == 0 or b_norm == 0:
        return b.copy() if first else x, 0
    if check:
        _check_symmetry(operator.matvec, z, eps, "matrix")
        _check_symmetry(system.precondition, r, eps, "preconditioner")
    maxiter, first = 5 * b.size if maxiter is None else maxiter, math.sqrt(first)
    pace = Pace(b, (operator, inverse), callback is not None)
    steps = pace.read(itertools.islice(_lanczos(system, shift, r, z, square), maxiter))
    for count, (found, (x_square,)) in enumerate(pace.read(_iterates(steps, x, first, eps)), 1):
        if not found.is_definite:
            raise ValueError("the preconditioner is not positive definite")
        x, scale = found.x, found.matrix * math.sqrt(x_square)
        error = min(found.residual / scale if scale else math.inf, ratio(found.gradient, found.matrix))
        if show:
            print(f"minres {count:6d}: residual {found.residual:.3e}, condition {found.condition:.1e}")
        if callback is not None:
            callback(x)
        is_hopeless = scale * eps >= first or found.condition >= 0.1 / eps
        if found.is_invariant or is_hopeless or error <= rtol or (count < maxiter and 1 + error <= 1):
            return x, 0
    return x, maxiter


def _lanczos(
    system: System, shift: float, r: ClArray, z: ClArray, square: ClArray
) -> Iterator[tuple[ClArray, tuple[ClArray, ClArray]]]:
    """Each basis vector, with its diagonal element and the square of the one below that."""
    old_r, old_scale = arrays.full(r.size, 0, r.dtype, r), arrays.full((), 0, square.dtype, r)
    while True:
        beta = ufuncs.sqrt(abs(square))
        scale = reciprocal(beta)
        v = z * scale
        w = system.operator.matvec(v)
        w = (w - shift * v if shift else w) - (beta * old_scale) * old_r
        alpha = vdot(v, w).real
        old_r, r, old_scale = r, w - (alpha * scale) * r, scale
        z = system.precondition(r)
        square = vdot(r, z).real
        del w, beta
        yield v, (alpha, square)


def _iterates(
    steps: Iterator[tuple[ClArray, list[float]]], x: ClArray, first: float, eps: float
) -> Iterator[tuple[_Iterate, tuple[ClArray]]]:
    """Paige and Saunders' recurrences: a QR factorisation of the tridiagonal matrix, a column at a time."""
    direction = old_direction = arrays.full(x.size, 0, x.dtype, x)
    c, s, residual, above, far_above = -1.0, 0.0, first, 0.0, 0.0
    beta, squares, least, greatest = first, 0.0, math.inf, 0.0
    for count, (v, (alpha, square)) in enumerate(steps):
        old_beta, beta = beta, math.sqrt(abs(square))
        squares += alpha * alpha + old_beta * old_beta + beta * beta
        near, far, diagonal = c * above + s * alpha, far_above, s * above - c * alpha
        far_above, above = s * beta, -c * beta
        pivot = max(math.hypot(diagonal, beta), eps)
        c, s = diagonal / pivot, beta / pivot
        old_direction, direction = direction, (v - far * old_direction - near * direction) * (1 / pivot)
        x = x + (c * residual) * direction
        residual, least, greatest = s * residual, min(least, pivot), max(greatest, pivot)
        is_invariant = count == 0 and beta <= 10 * eps * first
        norms = (residual, math.hypot(diagonal, above), math.sqrt(squares), greatest / least)
        yield _Iterate(x, not square < 0, is_invariant, *norms), (squared_norm(x),)


def _check_symmetry(product: Callable[[ClArray], ClArray], x: ClArray, eps: float, name: str) -> None:
    once = product(x)
    square, other = float(squared_norm(once)), complex(vdot(x, product(once)))
    if abs(square - other) > (square + eps) * eps ** (1 / 3):
        raise ValueError(f"the {name} is not symmetric")

"""LU and Cholesky of stacks of the shape (batch, n, n), which are not empty and have a dtype of `linalg`.

Nothing here waits for the device. Where a matrix is singular or indefinite, a flag says so.
"""

from __future__ import annotations

from typing import Any

from clarray.codegen.library.linalg import alone_kernels, blocking, panel_kernels, small_kernels
from clarray.codegen.library.linalg.blocking import Blocking, Workspace
from clarray.core import products, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.linalg import operands, scaling
from clarray.linalg.operands import empty
from clarray.routines.creation.arrays import eye
from clarray.routines.creation.matrices import diagonal, tril, triu
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, INT32, UINT8
from clarray.spec.layout import dense

# One subgroup solves for this many right-hand sides at most, unless there are enough to fill the device.
_MOST_SMALL_COLUMNS = 1024
_SUBGROUPS_PER_UNIT = 8
# The matrix product gains nothing on so few right-hand sides.
_FEW_COLUMNS = 8
# One work-group looks at so many solutions for signs of overflow and underflow.
_JUDGED_COLUMNS = 256


def solve(a: ClArray, b: ClArray | None) -> tuple[ClArray, ClArray]:
    """The solutions for the columns of `b`, or else the inverses; and the bits of each matrix's outcome."""
    (batch, n, _), sizes = a.shape, _blocking(a)
    columns = n if b is None else b.shape[2]
    has_subgroups = batch >= _SUBGROUPS_PER_UNIT * a._storage.tape.features.compute_units
    is_small = n <= sizes.small and (columns <= _MOST_SMALL_COLUMNS or has_subgroups)
    sides = a if b is None else b
    if is_small or n <= sizes.alone:
        tensors: Any = [
            a,
            sides,
            dense((batch, n, columns), a.dtype),
            dense((batch,), UINT8 if is_small else INT32),
        ]
        family: Any = small_kernels.solve if is_small else alone_kernels.solve
        problem: tuple[Any, ...] = (batch, n, columns, b is None, a.dtype, sizes)
        if not is_small:
            problem = (Workspace(batch, n, n, a.dtype, sizes), columns, b is None)
        solutions, outcomes = calls.run(family, problem, tensors, (*_places(a), *_places(sides)))
        return solutions, outcomes

    space = Workspace(batch, n, n + columns, a.dtype, sizes)
    work = _workspace(space, a)
    work[:, n:, :n] = eye(n, dtype=a.dtype, device=a.device) if b is None else b.mT
    _eliminate(space, work)
    stop = n
    while stop:
        is_last = columns <= _FEW_COLUMNS or batch * stop * columns <= sizes.rest
        start = 0 if is_last else (stop - 1) // sizes.block * sizes.block
        operands.change(panel_kernels.substitute, (space, start, stop, n, True), [work], 0)
        if start:
            products.subtract_product(
                work[:, n:, :start], work[:, n:, start:stop], work[:, start:stop, :start]
            )
        stop = start
    parts = -(-columns // _JUDGED_COLUMNS) if scaling.is_single(a) and b is not None else 1
    tensors = [work, sides, dense((batch, parts), UINT8)]
    (outcomes,) = calls.run(panel_kernels.find_outcomes, (space, parts, b is None), tensors, _places(sides))
    return work[:, n:, :n].mT.copy(), ufuncs.bitwise_or.reduce(outcomes, 1) if parts > 1 else outcomes[:, 0]


def solve_balanced(a: ClArray, b: ClArray | None) -> tuple[ClArray, ClArray]:
    """As `solve`, in single precision, with the matrices and the right-hand sides scaled towards 1."""
    batch, n, _ = a.shape
    if b is None:
        b = views.broadcast_to(eye(n, dtype=a.dtype, device=a.device), a.shape)
    space = Workspace(batch, n, n, a.dtype, _blocking(a))
    work = _workspace(space, a)
    shifts, _ = scaling.balance(space, work, 0)
    rows, columns = shifts[:, 0, :, None], shifts[:, 1, :, None]
    own = scaling.centring_shifts(b, rows)
    solutions, outcomes = solve(work[..., :n].mT, scaling.shifted(b, rows + own))
    return scaling.shifted(solutions, columns - own), outcomes


def determinant(a: ClArray, splits: bool) -> list[ClArray]:
    """The determinants; or, if it `splits` them, their signs and the logarithms of their moduli."""
    (batch, n, _), sizes = a.shape, _blocking(a)
    results = [dense((batch,), dtype) for dtype in (a.dtype, dtypes.real_part(a.dtype))[: 1 + splits]]
    if n <= sizes.small:
        problem = (batch, n, splits, a.dtype, sizes)
        return calls.run(small_kernels.determinant, problem, [a, *results], _places(a))
    space = Workspace(batch, n, n, a.dtype, sizes)
    shifts = None
    if scaling.is_single(a) or n > sizes.alone:
        work = _workspace(space, a)
        shifts = scaling.balance(space, work, blocking.DETERMINANT_TOP)[1] if scaling.is_single(a) else None
        a = work[..., :n].mT
    if n <= sizes.alone:
        work, _, exchanges = _factor_alone(space, a)
    else:
        exchanges = _eliminate(space, work)
    inputs = [work, exchanges, exchanges if shifts is None else shifts]
    return calls.run(panel_kernels.multiply_pivots, (space, splits), [*inputs, *results])


def lu(a: ClArray) -> tuple[ClArray, ClArray]:
    """L and U in one matrix, and LAPACK's pivots, counted from 0. The matrices need not be square."""
    (batch, n, columns), sizes = a.shape, _blocking(a)
    if n == columns <= sizes.small:
        results = [dense(a.shape, a.dtype), dense((batch, n), INT32)]
        factors, pivots = calls.run(
            small_kernels.factors, (batch, n, a.dtype, sizes), [a, *results], _places(a)
        )
        return factors, pivots
    space = Workspace(batch, n, columns, a.dtype, sizes)
    if n == columns <= sizes.alone:
        work, pivots, _ = _factor_alone(space, a)
        return work[..., :n], pivots
    work, pivots = _workspace(space, a), empty((batch, min(n, columns)), INT32, a)
    _eliminate(space, work, pivots)
    return work[..., :n].mT, pivots


def cholesky(a: ClArray, upper: bool) -> tuple[ClArray, ClArray]:
    """The factors, from the same triangle of `a`; and which matrices have a tiny or negative pivot."""
    (batch, n, _), sizes = a.shape, _blocking(a)
    # The upper factor is the transpose of the lower factor of the transpose.
    a = a.mT if upper else a
    if n <= sizes.small:
        problem, results = (batch, n, upper, a.dtype, sizes), [dense(a.shape, a.dtype), dense((batch,), BOOL)]
        factors, indefinite = calls.run(small_kernels.cholesky, problem, [a, *results], _places(a))
        return factors, indefinite

    space = Workspace(batch, n, n, a.dtype, sizes)
    if n <= sizes.alone:
        results = [dense(a.shape, a.dtype), dense((batch,), BOOL)]
        factors, indefinite = calls.run(alone_kernels.cholesky, (space,), [a, *results], _places(a))
        return views.in_order(factors.mT, "C") if upper else factors, indefinite
    work, indefinite = _workspace(space, a), empty((batch,), BOOL, a)
    _factor_columns(space, work, indefinite, 0, n)
    return views.in_order(triu(work[..., :n]) if upper else tril(work[..., :n].mT), "C"), indefinite


def cholesky_balanced(a: ClArray, upper: bool) -> tuple[ClArray, ClArray]:
    """As `cholesky`, with the diagonal scaled towards 1. Then a tiny pivot means an indefinite matrix."""
    shifts = scaling.exponents(diagonal(a, 0, 1, 2).real) // 2
    rows, columns = shifts[:, :, None], shifts[:, None, :]
    factors, indefinite = cholesky(scaling.shifted(a, -rows - columns), upper)
    return views.in_order(scaling.shifted(factors, columns if upper else rows), "C"), indefinite


def _factor_alone(space: Workspace, a: ClArray) -> tuple[ClArray, ClArray, ClArray]:
    """L and U row by row, in the shape of a workspace; the pivots; and the numbers of row exchanges."""
    rows, each = dense((space.batch, space.n), INT32), dense((space.batch,), INT32)
    tensors: Any = [a, dense((space.batch, space.n, space.leading), a.dtype), rows, rows, each, each]
    factors, pivots, _, exchanges, _ = calls.run(alone_kernels.factor, (space,), tensors, _places(a))
    return factors, pivots, exchanges


def _factor_columns(space: Workspace, work: ClArray, indefinite: ClArray, start: int, stop: int) -> None:
    """Cholesky by halves, which makes the products few and deep, and spends little on the unused triangle."""
    n, sizes, width = space.n, space.blocking, stop - start
    if width <= sizes.block or space.batch * (n - start) * width <= sizes.rest:
        operands.change(panel_kernels.factor_cholesky, (space, start, stop), [work, indefinite], 0, 1)
        return
    middle = start + -(-width // (2 * sizes.block)) * sizes.block
    _factor_columns(space, work, indefinite, start, middle)
    products.subtract_product(
        work[:, middle:stop, middle:n],
        operands.adjoint(work[:, start:middle, middle:stop]),
        work[:, start:middle, middle:n],
    )
    _factor_columns(space, work, indefinite, middle, stop)


def _eliminate(space: Workspace, work: ClArray, pivots: ClArray | None = None) -> ClArray:
    """Turn the matrices into U, and the right-hand sides with them. Returns the numbers of row exchanges.

    Unless `pivots` are wanted, later exchanges leave out the finished blocks of L, which nothing needs again.
    """
    n, sizes, start = space.n, space.blocking, 0
    rank, exchanges = min(n, space.columns), empty((space.batch,), INT32, work)
    tensors = [work, exchanges] if pivots is None else [work, exchanges, pivots]

    def factor(stop: int, reach: int) -> None:
        problem = (space, start, stop, reach, pivots is not None)
        operands.change(panel_kernels.factor_lu, problem, tensors, *range(len(tensors)))

    while rank - start > sizes.block and space.batch * (n - start) * (space.columns - start) > sizes.rest:
        stop = start + sizes.block
        factor(stop, stop)
        operands.change(panel_kernels.substitute, (space, start, stop, stop, False), [work], 0)
        products.subtract_product(
            work[:, stop:, stop:n], work[:, stop:, start:stop], work[:, start:stop, stop:n]
        )
        start = stop
    factor(rank, space.columns)
    return exchanges


def _workspace(space: Workspace, a: ClArray) -> ClArray:
    """A workspace that begins with `a`. Its axes are the matrices, their columns and their rows."""
    n, work = space.n, empty((space.batch, space.columns, space.leading), a.dtype, a)
    work[:, : a.shape[2], :n] = a.mT
    if padding := -n % space.blocking.lanes:
        work[..., n : n + padding] = 0
    return work


def _blocking(a: ClArray) -> Blocking:
    return blocking.choose(a.dtype, a._storage.tape.features)


def _places(stack: ClArray) -> list[int]:
    return [nbytes // stack.itemsize for nbytes in (stack._offset, *stack.strides)]

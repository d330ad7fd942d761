"""Products of several matrices."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array, as_array_beside
from clarray.core.registry import routine_in
from clarray.linalg import operands, solving
from clarray.routines.creation.arrays import eye
from clarray.routines.linear_algebra.products import dot

routine = routine_in("linalg")

#: For each run of matrices in a chain, where its last product cuts it.
Splits = dict[tuple[int, int], int]


@routine
def matrix_power(a: Any, n: int) -> ClArray:
    """Square matrices to an integer power, by repeated squaring. A negative one inverts them first."""
    a = as_array(a)
    operands.require_square(a)
    try:
        n = operator.index(n)
    except TypeError:
        raise TypeError(f"the exponent must be an integer, not {n!r}") from None
    if n == 0:
        return views.broadcast_to(eye(a.shape[-1], dtype=a.dtype, device=a.device), a.shape).copy()
    power = base = solving.inv(a) if n < 0 else a
    for bit in f"{abs(n):b}"[1:]:
        power = power @ power
        if bit == "1":
            power = power @ base
    return power


@routine
def multi_dot(arrays: Sequence[Any], *, out: ClArray | None = None) -> ClArray:
    """The product of matrices, in the order that takes the least work. The ends may be vectors."""
    if len(arrays) < 2:
        raise ValueError(f"multi_dot needs at least two arrays, not {len(arrays)}")
    if len(arrays) == 2:
        return dot(arrays[0], arrays[1], out)
    placed = next((array for array in (*arrays, out) if type(array) is ClArray), None)
    first, *inner, last = (as_array_beside(array, placed) for array in arrays)
    chain = [first[None] if first.ndim == 1 else first, *inner, last[:, None] if last.ndim == 1 else last]
    operands.require_matrix(*chain)
    splits = _cheapest_splits([len(matrix) for matrix in chain] + [chain[-1].shape[1]])
    result = _product(chain, splits, 0, len(chain), out)
    if first.ndim == last.ndim == 1:
        return result[0, 0]
    return result.ravel() if 1 in (first.ndim, last.ndim) else result


def _product(chain: list[ClArray], splits: Splits, start: int, stop: int, out: Any = None) -> ClArray:
    if stop - start == 1:
        return chain[start]
    cut = splits[start, stop]
    return dot(_product(chain, splits, start, cut), _product(chain, splits, cut, stop), out)


def _cheapest_splits(sides: list[int]) -> Splits:
    """Matrix `i` is `sides[i]` by `sides[i + 1]`."""
    count = len(sides) - 1
    costs, splits = {(start, start + 1): 0 for start in range(count)}, {}
    for length in range(2, count + 1):
        for start in range(count - length + 1):
            stop = start + length
            costs[start, stop], splits[start, stop] = min(
                (costs[start, cut] + costs[cut, stop] + sides[start] * sides[cut] * sides[stop], cut)
                for cut in range(start + 1, stop)
            )
    return splits

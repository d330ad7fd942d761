"""`qr`."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine_in
from clarray.core.warning import warn
from clarray.linalg import operands
from clarray.linalg.orthogonal import householder, stacks

_DEPRECATED_MODES = {"f": "reduced", "full": "reduced", "e": "economic", "economic": "economic"}


class QRResult(NamedTuple):
    Q: ClArray
    R: ClArray


@routine_in("linalg")
def qr(a: Any, mode: str = "reduced") -> Any:
    """Factor matrices as Q R, where Q has orthonormal columns and R is upper triangular.

    "reduced" gives min(M, N) columns of Q, "complete" gives M, and "r" gives R alone.
    "raw" gives the reflectors with R, transposed as LAPACK stores them, and their factors tau.
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        if not isinstance(mode, str) or mode not in _DEPRECATED_MODES:
            raise ValueError(f"qr: the mode must be 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
        warn(f"qr: the mode {mode!r} is deprecated", DeprecationWarning)
        mode = _DEPRECATED_MODES[mode]
    (a,) = operands.as_arrays(a)
    operands.require_stacked(a)
    r, q = _factor(operands.stacked(a, operands.common_dtype(a)))
    batch, m, n = r.shape
    rank = min(m, n)
    if mode in ("raw", "economic"):
        packed = r.mT.copy()
        packed[:, :rank] = select(stacks.above_diagonal(rank, m, a) > 0, q.vectors, packed[:, :rank])
        packed = stacks.unstacked_like(packed, a)
        return (packed, stacks.unstacked_like(q.taus, a)) if mode == "raw" else packed.mT
    count = m if mode == "complete" else rank
    r = stacks.unstacked_like(select(stacks.above_diagonal(count, n, a) >= 0, r[:, :count], 0), a)
    if mode == "r":
        return r
    columns = stacks.identities(batch, count, m, r.dtype, a)
    if a.size:
        q.apply(columns, is_triangular=True)
    return QRResult(stacks.unstacked_like(columns.mT, a), r)


def _factor(stack: ClArray) -> tuple[ClArray, householder.Reflectors]:
    """Matrices whose upper triangles are R, and Q."""
    batch, m, n = stack.shape
    if not stack.size:
        vectors = operands.empty((batch, min(m, n), m), stack.dtype, stack)
        return stack, householder.Reflectors(vectors, operands.empty(vectors.shape[:2], stack.dtype, stack))
    # Scaling a column only scales that of R. This size leaves the most room for the squares of its entries.
    powers = stacks.power_towards(stacks.largest_part(stack.mT, (2,)), np.finfo(stack.dtype).maxexp // 3)
    columns = stacks.scaled(stack.mT, powers)
    q = householder.triangularize(columns)
    return (columns * (1 / powers)).mT, q

"""The checks and conversions that SciPy's linear algebra starts with."""

import functools
import operator
from typing import Any, NamedTuple

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.linalg import operands
from clarray.routines.operands import promoted
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT32
from clarray.spec.layout import Shape


def lapack_arrays(*given: Any) -> list[ClArray]:
    """On one device and of one dtype. As in SciPy, integers of up to 16 bits get single precision."""
    arrays = operands.as_arrays(*given)
    dtype = promoted(arrays[0], FLOAT32, *(x.dtype for x in arrays))
    return [x.astype(dtype, copy=False) for x in arrays]


def require_finite(is_wanted: bool, *arrays: ClArray) -> None:
    """This waits for the device."""
    if is_wanted and not functools.reduce(operator.and_, (ufuncs.isfinite(x).all() for x in arrays)):
        raise ValueError("array must not contain infs or NaNs")


def require_matrices(a: ClArray) -> None:
    if a.ndim < 2:
        raise ValueError(f"expected at least two dimensions, but the array has the shape {a.shape}")


def require_square(a: ClArray) -> None:
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise ValueError(f"expected square matrices, but the array has the shape {a.shape}")


class System(NamedTuple):
    """Matrices and right-hand sides, broadcast to one batch, each with three axes."""

    matrices: ClArray
    sides: ClArray
    batch: Shape
    #: That of the solutions.
    shape: Shape


def system(a: ClArray, b: ClArray, *batches: Shape) -> System:
    """`b` is one vector if it has one dimension, and else matrices."""
    require_square(a)
    sides = b[:, None] if b.ndim == 1 else b
    if sides.ndim < 2 or sides.shape[-2] != a.shape[-1]:
        raise ValueError(f"matrices of the shape {a.shape} do not go with right-hand sides of {b.shape}")
    batch = layout.broadcast_shapes(a.shape[:-2], sides.shape[:-2], *batches)
    stacks = [operands.stacked(x, a.dtype, batch) for x in (a, sides)]
    return System(stacks[0], stacks[1], batch, (*batch, *b.shape[-2:]))

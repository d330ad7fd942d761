"""SciPy's forms of `solve`, `inv`, `det` and `norm`."""

from typing import Any

from clarray.core import conversion, views
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.linalg import norms, operands, solving
from clarray.linalg.orthogonal import stacks
from clarray.routines.creation.arrays import eye
from clarray.routines.operands import as_inexact, promoted
from clarray.scipy.linalg.arguments import lapack_arrays, require_finite, require_square, system
from clarray.scipy.linalg.triangles import cho_solve, cholesky, solve_triangular
from clarray.spec.dtypes import kind_of

_SHORT_NAMES = {"general": "gen", "positive definite": "pos", "symmetric": "sym", "hermitian": "her"}
#: How far from the diagonal the elements that count may lie.
_BANDWIDTHS = {"diagonal": 0, "tridiagonal": 1}
_STRUCTURES = (None, *_SHORT_NAMES.values(), *_BANDWIDTHS, "banded", "lower triangular", "upper triangular")


def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> ClArray:
    """The `x` for which `a @ x == b`. With a structure in `assume_a`, the rest of `a` is not used."""
    if (structure := _SHORT_NAMES.get(str(assume_a), assume_a)) not in _STRUCTURES:
        raise ValueError(f"{assume_a!r} is not a recognized matrix structure")
    a, b = operands.as_arrays(a, b)
    a, b = lapack_arrays(
        *((a, b) if {kind_of(a.dtype), kind_of(b.dtype)} & {"f", "c"} else map(as_inexact, (a, b)))
    )
    a, b = a.reshape(1, a.size) if a.ndim < 2 else a, b if b.ndim else b[None]
    if transposed and a.dtype.kind == "c":
        raise NotImplementedError("as in SciPy, `transposed` is for real matrices only")
    require_finite(check_finite, a, b)
    if a.size == 1 and b.shape[-2:][0] != 1:  # one number divides any right-hand sides
        return solving.solve(a.reshape(1, 1), b.reshape(1, b.size)).reshape(b.shape)
    return _solved(a, b, structure, lower, transposed)


def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> ClArray:
    """The inverses of square matrices. With a structure in `assume_a`, the rest of `a` is not used."""
    if (structure := _SHORT_NAMES.get(str(assume_a), assume_a)) not in _STRUCTURES:
        raise KeyError(f"{assume_a!r} is not a recognized matrix structure")
    (a,) = lapack_arrays(a)
    require_square(a)
    require_finite(check_finite, a)
    if structure in (None, "gen"):
        return solving.inv(a)
    return _solved(a, eye(a.shape[-1], dtype=a.dtype, device=a.device), structure, lower, False)


def _solved(a: ClArray, b: ClArray, structure: str | None, lower: bool, transposed: bool) -> ClArray:
    shape = system(a, b).shape
    if 0 in shape:
        return operands.empty(shape, a.dtype, a)
    if structure == "pos":
        return cho_solve((cholesky(a, lower, check_finite=False), lower), b, check_finite=False)
    if structure in ("lower triangular", "upper triangular"):
        return solve_triangular(a, b, int(transposed), structure == "lower triangular", check_finite=False)
    if structure in (*_BANDWIDTHS, "sym", "her"):
        height = stacks.above_diagonal(a.shape[-1], a.shape[-1], a)
        if structure in _BANDWIDTHS:
            a = select(abs(height) <= _BANDWIDTHS[structure], a, 0)
        else:
            a = select(height <= 0 if lower else height >= 0, a, a.mT if structure == "sym" else a.mT.conj())
            a = select(height == 0, a.real, a) if structure == "her" else a
    return solving.solve(a.mT if transposed else a, b)


def det(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> ClArray:
    """The determinants of square matrices, in double precision."""
    a = conversion.as_array(a)
    require_square(a)
    require_finite(check_finite, a)
    return solving.det(a.astype(promoted(a, a.dtype, float), copy=False))


def norm(
    a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False, check_finite: bool = True
) -> ClArray:
    """As `clarray.linalg.norm`, but the squares in a vector's length neither overflow nor underflow."""
    a = conversion.as_array(a)
    require_finite(check_finite, a)
    if (
        a.size
        and a.dtype.char in "fdFD"
        and a.ndim == 1
        and ord in (None, 2)
        and axis is None
        and not keepdims
    ):
        power = stacks.power_towards(stacks.largest_part(a, (0,)))[0]
        return views.scalar_if_0d(norms.norm(a * power) / power)
    return norms.norm(a, ord, axis, keepdims)

"""Matrices of a special form. Leading axes of their vectors are a batch."""

import math
import operator
from typing import Any

from numpy.typing import DTypeLike

from clarray.core import conversion, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.lib.stride_tricks import sliding_window_view
from clarray.linalg import operands
from clarray.routines.creation.arrays import arange, zeros_like
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.operands import promoted
from clarray.spec import layout


def toeplitz(c: Any, r: Any = None) -> ClArray:
    """Constant diagonals, from the first column `c` and the first row `r`, by default its conjugate."""
    c = conversion.as_array_beside(c, r)
    c, r = _vectors(c, c.conj() if r is None else r)
    return _windows(concatenate([c[..., ::-1], r[..., 1:]], -1), c.shape[-1], r.shape[-1])[
        ..., ::-1, :
    ].copy()


def circulant(c: Any) -> ClArray:
    """Each column is the one before it, rolled down by one."""
    (c,) = _vectors(c)
    return toeplitz(c, concatenate([c[..., :1], c[..., :0:-1]], -1))


def hankel(c: Any, r: Any = None) -> ClArray:
    """Constant anti-diagonals, from the first column `c` and the last row `r`, by default zeros."""
    c = conversion.as_array_beside(c, r).reshape(-1)
    r = zeros_like(c) if r is None else conversion.as_array_beside(r, c).reshape(-1)
    return _windows(concatenate([c, r[1:]]), len(c), len(r)).copy()


def convolution_matrix(a: Any, n: int, mode: str = "full") -> ClArray:
    """The matrix whose product with a vector `v` of `n` elements is `convolve(a, v, mode)`."""
    (a,) = _vectors(a)
    if n <= 0 or not a.size:
        raise ValueError(f"both lengths must be positive, but they are {a.shape[-1]} and {n}")
    if mode not in ("full", "valid", "same"):
        raise ValueError(f"the mode must be 'full', 'valid' or 'same', not {mode!r}")
    padding = operands.filled((*a.shape[:-1], n - 1), 0, a.dtype, a)
    rows, partial = a.shape[-1] + n - 1, min(n, a.shape[-1]) - 1
    start, dropped = {"full": (0, 0), "same": (partial // 2, partial), "valid": (partial, 2 * partial)}[mode]
    full = _windows(concatenate([padding, a, padding], -1), rows, n)[..., ::-1]
    return full[..., start : start + rows - dropped, :].copy()


def block_diag(*arrs: Any) -> ClArray:
    """The arrays along the diagonal, with zeros elsewhere. A vector counts as a row."""
    blocks = [x.reshape(1, x.size) if x.ndim < 2 else x for x in operands.as_arrays(*arrs or ([],))]
    batch = layout.broadcast_shapes(*(x.shape[:-2] for x in blocks))
    shape = (*batch, *(sum(x.shape[axis] for x in blocks) for axis in (-2, -1)))
    result = operands.filled(shape, 0, promoted(blocks[0], *(x.dtype for x in blocks)), blocks[0])
    row = column = 0
    for block in blocks:
        result[..., row : row + block.shape[-2], column : column + block.shape[-1]] = block
        row, column = row + block.shape[-2], column + block.shape[-1]
    return result


def leslie(f: Any, s: Any) -> ClArray:
    """The fecundities `f` in the first row, and the survival rates `s` below the diagonal."""
    f, s = _vectors(f, s)
    if f.shape[-1] != s.shape[-1] + 1 or not s.shape[-1]:
        raise ValueError(f"s must be one shorter than f, and not empty: got {f.shape} and {s.shape}")
    return _with_subdiagonal(f, s[..., None])


def companion(a: Any) -> ClArray:
    """The matrix whose eigenvalues are the roots of the polynomial `a`, highest power first."""
    (a,) = _vectors(a)
    if a.shape[-1] < 2:
        raise ValueError("a companion matrix needs at least two coefficients")
    if (a[..., 0] == 0).any():
        raise ValueError("the first coefficient must not be zero")
    row = -a[..., 1:] / (1.0 * a[..., :1])
    return _with_subdiagonal(row, operands.filled((*row.shape[:-1], 1, 1), 1, row.dtype, row))


def fiedler_companion(a: Any) -> ClArray:
    """Like `companion`, but with five diagonals."""
    (a,) = _vectors(a)
    n = a.shape[-1] - 1
    if n < 1:
        return operands.empty((*a.shape[:-1], 0), a.dtype, a)
    if n > 1 and (a[..., 0] == 0).any():
        raise ValueError("the first coefficient must not be zero")
    terms, columns = -(a / a[..., :1]), arange(n, device=a.device)
    rows, padded = columns[:, None], concatenate([terms, terms[..., :1]], -1)
    # An even row has two terms and a 1, and an odd row only a 1.
    is_even, before = rows % 2 == 0, ufuncs.maximum(rows - 1, 0)
    is_one = columns == select(is_even, rows + 2, ufuncs.maximum(rows - 2, 0))
    result = select(is_even & (columns == rows + 1), padded[..., 2:, None], is_one.astype(terms.dtype))
    return select(is_even & (columns == before), terms[..., 1:, None], result)


def fiedler(a: Any) -> ClArray:
    """The distances between all pairs of elements."""
    (a,) = _vectors(a)
    if a.size < 2:
        return operands.filled((1, 1) if a.size else (0,), 0, promoted(a, float), a)
    return abs(a[..., :, None] - a[..., None, :])


def khatri_rao(a: Any, b: Any) -> ClArray:
    """The Kronecker products of the matrices' columns, pair by pair."""
    a, b = operands.as_arrays(a, b)
    if min(a.ndim, b.ndim) < 2 or a.shape[-1] != b.shape[-1]:
        raise ValueError(
            f"expected matrices with equally many columns, not the shapes {a.shape} and {b.shape}"
        )
    products = a[..., :, None, :] * b[..., None, :, :]
    return products.reshape(*products.shape[:-3], a.shape[-2] * b.shape[-2], a.shape[-1])


def hadamard(n: int, dtype: DTypeLike = int) -> ClArray:
    """Sylvester's matrix of 1 and -1, whose side is a power of two."""
    if n < 1 or n & n - 1:
        raise ValueError(f"n must be a positive power of 2, not {n}")
    rows = arange(n, dtype="int32")
    return select(ufuncs.bitwise_count(rows[:, None] & rows) & 1, -1, 1).astype(dtype)


def hilbert(n: int) -> ClArray:
    """`1 / (i + j + 1)`."""
    rows = arange(operator.index(n))
    return 1 / (rows[:, None] + rows + 1)


def helmert(n: int, full: bool = False) -> ClArray:
    """Orthonormal contrasts of each element with those before it. `full` adds the constant row."""
    columns = arange(operator.index(n))
    rows = columns[0 if full else 1 :, None]
    weights = select((columns < rows) | (rows == 0), 1, select(columns == rows, -rows, 0))
    return weights / ufuncs.sqrt(select(rows == 0, n, rows * (rows + 1)))


def dft(n: int, scale: str | None = None) -> ClArray:
    """The matrix of `fft`, divided by nothing, by "sqrtn" or by "n"."""
    if scale not in (None, "sqrtn", "n"):
        raise ValueError(f"scale must be None, 'sqrtn' or 'n', not {scale!r}")
    rows = arange(operator.index(n))
    roots = ufuncs.exp(rows[:, None] * rows % max(n, 1) * (-2j * math.pi / max(n, 1)))
    return roots if scale is None else roots / (n if scale == "n" else math.sqrt(n))


def _vectors(*given: Any) -> list[ClArray]:
    """With at least one axis, and broadcast to one batch."""
    arrays = [x if x.ndim else x[None] for x in operands.as_arrays(*given)]
    batch = layout.broadcast_shapes(*(x.shape[:-1] for x in arrays))
    return [views.broadcast_to(x, (*batch, x.shape[-1])) for x in arrays]


def _windows(values: ClArray, rows: int, columns: int) -> ClArray:
    """A view in which element (i, j) is `values[..., i + j]`."""
    if rows and columns:
        return sliding_window_view(values, columns, -1)
    return operands.empty((*values.shape[:-1], rows, columns), values.dtype, values)


def _with_subdiagonal(first_row: ClArray, below: ClArray) -> ClArray:
    """`below` is a column."""
    columns = arange(first_row.shape[-1], device=first_row.device)
    return concatenate(
        [first_row[..., None, :], select(columns[:-1, None] == columns, below, below.dtype.type(0))], -2
    )

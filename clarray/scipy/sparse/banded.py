"""Matrices that are made of their diagonals."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from clarray.core import precision
from clarray.core.array import ClArray
from clarray.engine.tape.recorder import tape_of
from clarray.routines.manipulation.joining import concatenate, with_dims
from clarray.routines.operands import is_on_device
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.algorithms.rows import canonical_facts, rows_of
from clarray.scipy.sparse.formats.base import class_of
from clarray.scipy.sparse.formats.diagonals import dia_array, dia_matrix
from clarray.spec import dtypes
from clarray.spec.dtypes import kind_of

#: The default of `dtype`, under which integers become floats.
_INEXACT: Any = type("Inexact", (), {"__repr__": lambda self: "<inexact>"})()


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: Any = _INEXACT,
) -> Any:
    """A sparse array with the given diagonals. With a `shape`, one value may fill a diagonal."""
    if operands.is_scalar(offsets):
        if len(diagonals) and not operands.is_scalar(diagonals[0]):
            raise ValueError("several diagonals need as many offsets")
        diagonals = [diagonals]
    offsets = [operator.index(k) for k in ([offsets] if operands.is_scalar(offsets) else offsets)]
    beside = operands.first_on_device(*diagonals)
    asked = None if dtype is None or dtype is _INEXACT else np.dtype(dtype)
    if any(map(precision.is_double, (*diagonals, asked))):  # then Python's floats keep their digits
        diagonals = [x if is_on_device(x) else np.asarray(x) for x in diagonals]
    lines = [with_dims(operands.on_device(each, beside), 1) for each in diagonals]
    if not lines or len(lines) != len(offsets):
        raise ValueError(f"there are {len(lines)} diagonals for {len(offsets)} offsets")
    height, width = (
        (len(lines[0]) + abs(offsets[0]),) * 2 if shape is None else operands.as_shape(shape, (2,))
    )
    if dtype is None or dtype is _INEXACT:
        kinds = [x.dtype if dtype is None or kind_of(x.dtype) in "fc" else float for x in lines]
        dtype = operands.upcast(lines[0], *kinds)
    dtype = precision.on_device(dtype, lines[0]._storage.tape)
    stored = max(0, *(min(height + k, width - k) + max(0, k) for k in offsets))
    data = arrays.full((len(lines), stored), 0, dtype, lines[0])
    for number, (line, k) in enumerate(zip(lines, offsets, strict=True)):
        length = min(height + k, width - k, height, width)
        if length < 0:
            raise ValueError(f"a matrix of shape {(height, width)} has no diagonal {k}")
        if line.size < length and line.size != 1:
            raise ValueError(f"the diagonal {k} has {length} elements, not {line.size}")
        data[number, max(0, k) : max(0, k) + length] = line[..., :length]
    return dia_array((data, offsets), shape=(height, width)).asformat(format)


def diags(
    diagonals: Any, offsets: Any = 0, shape: Any = None, format: str | None = None, dtype: Any = _INEXACT
) -> Any:
    """`diags_array`, as a sparse matrix."""
    return dia_matrix(diags_array(diagonals, offsets=offsets, shape=shape, dtype=dtype)).asformat(format)


def spdiags(data: Any, diags: Any, m: Any = None, n: int | None = None, format: str | None = None) -> Any:
    """A sparse matrix from diagonals that are laid out as in `dia_matrix`."""
    shape = (len(data[0]),) * 2 if m is None and n is None else m if n is None else (m, n)
    return dia_matrix((data, diags), shape=shape).asformat(format)


def eye_array(
    m: int, n: int | None = None, *, k: int = 0, dtype: Any = None, format: str | None = None
) -> Any:
    """A sparse array with ones on the diagonal `k`."""
    return _eye(m, n, k, dtype, format, is_array=True)


def eye(m: int, n: int | None = None, k: int = 0, dtype: Any = None, format: str | None = None) -> Any:
    """`eye_array`, as a sparse matrix."""
    return _eye(m, n, k, dtype, format, is_array=False)


def identity(n: int, dtype: Any = None, format: str | None = None) -> Any:
    """The identity, as a sparse matrix."""
    return eye(n, dtype=dtype, format=format)


def _eye(m: int, n: int | None, k: int, dtype: Any, format: str | None, is_array: bool) -> Any:
    shape = height, width = operands.as_shape((int(m), int(m if n is None else n)), (2,))
    if not -height <= k <= width:
        raise ValueError(f"a matrix of shape {shape} has no diagonal {k}")
    beside = operands.no_values((0,), precision.on_device(dtype, tape_of()))
    length, kind = min(height + k, width - k, height, width), class_of(format or "dia", is_array)
    ones = arrays.full(length, 1, beside.dtype, beside)
    if kind.format == "dia":
        data = concatenate([arrays.full(max(0, k), 0, ones.dtype, ones), ones])
        return kind._of_diagonals(data[np.newaxis], [k], shape)
    if kind.format == "csc":
        return _eye(width, height, -k, dtype, "csr", is_array).T
    index = dtypes.index_dtype(*shape)
    indices: ClArray = arrays.counting(length, index, ones) + max(0, k)
    indptr = (arrays.counting(height + 1, index, ones) + min(0, k)).clip(0, length)
    return kind._of_rows(rows_of(ones, indices, indptr, (height, width), canonical_facts()), shape)

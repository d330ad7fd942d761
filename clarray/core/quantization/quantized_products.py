"""Products of quantized matrices that have something faster than decoding each element by its position."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from clarray.codegen.library.quantized import product as kernels
from clarray.codegen.library.quantized.units import WIDTH
from clarray.core import views
from clarray.core.array import READ_ONLY, WRITABLE, ClArray, wrap
from clarray.core.primitives import calls, contraction, reducing
from clarray.core.quantization import decoration, quantized
from clarray.ir.operation import Operation
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT32, INT32, UINT8, DType, is_half, kind_of
from clarray.spec.tensor_info import TensorInfo

_MOST_NOTES = 64


#: The operation; the codes, the scales and the zero points; the scalars; whether the vectors lie as the
#: kernel reads them; and whether the kernel gives whole sums. A plain tuple is quicker to take apart.
_Call = tuple[Operation, ClArray, ClArray, ClArray, tuple[Any, ...], bool, bool]


def matmul(left: Any, right: Any, dtype: DType) -> ClArray | None:
    """`left @ right` for shapes that fit and are not empty; None if there is no better way than the usual."""
    is_left, is_right = left._storage.is_quantized, right._storage.is_quantized
    result = _of_integers(left, right, dtype) if is_left and is_right else None
    if result is None and is_right:
        result = _times_vectors(right, 0, left, dtype)
    if result is not None or not is_left or len(right._layout.shape) > 2:
        return result
    if len(right._layout.shape) == 1:
        return _times_vectors(left, 1, right, dtype)
    result = _times_vectors(left, 1, right.T, dtype)
    return None if result is None else views.owning(views.in_order(result.T, "C"))


def _info(array: ClArray) -> TensorInfo | None:
    try:
        return array.info if isinstance(array._storage, quantized.Quantized) else None
    except ValueError:
        return None


def _of_integers(left: ClArray, right: ClArray, dtype: DType) -> ClArray | None:
    """Bytes by bytes, summed in int32. Zero points and scales must not change along K."""
    is_real = kind_of(dtype) == "f" and dtype.itemsize >= max(left.itemsize, right.itemsize)
    if not is_real or min(left.ndim, right.ndim) < 2:
        return None
    first, second, k = _as_bytes(left, -1), _as_bytes(right, -2), left.shape[-1]
    if first is None or second is None or k * first.reach * second.reach >= 2**31:
        return None
    # The parts may wrap, as long as the whole does not.
    total = contraction.record(
        first.codes, second.codes, *contraction.prepared(first.codes, second.codes, INT32)
    )
    if _is_set(second.zero):
        total = total - second.zero * first.codes.sum(-1, INT32, keepdims=True)
    if _is_set(first.zero):
        total = total - first.zero * (second.codes.sum(-2, INT32, keepdims=True) - second.zero * k)
    work = FLOAT32 if is_half(dtype) else dtype
    left_scale, right_scale = (
        x.astype(work) if type(x) is ClArray else x for x in (first.scale, second.scale)
    )
    return (total.astype(work) * (left_scale * right_scale)).astype(dtype, "C", copy=False)


class _Bytes(NamedTuple):
    codes: ClArray
    scale: Any
    zero: Any
    #: The farthest that a code can be from its zero point.
    reach: int


def _as_bytes(array: ClArray, k_axis: int) -> _Bytes | None:
    info = _info(array)
    if info is None or info.quantization is None or str(info.dtype) not in ("int8", "uint8"):
        return None
    backing = decoration.backing_of(array)
    storage = array._storage if info is array._storage.info else quantized.Quantized(backing, info)  # type: ignore[attr-defined]
    assert isinstance(storage, quantized.Quantized)
    if storage.axis is not None and (storage.quantization.block_size or storage.axis == k_axis % info.ndim):
        return None
    shape = [n if axis == storage.axis else 1 for axis, n in enumerate(info.shape)]
    scale, zero = (x.reshape(shape) if type(x) is ClArray else x for x in (storage.scale, storage.zero))
    codes = wrap(backing, layout.strided(info.shape, info.dtype, info.strides), info.offset, READ_ONLY)
    reach = 128 if info.dtype.kind == "i" and not _is_set(zero) else 255
    return _Bytes(codes, scale, zero.astype(INT32) if type(zero) is ClArray else zero, reach)


def _is_set(zero: Any) -> bool:
    return type(zero) is ClArray or zero != 0


def _times_vectors(matrix: Any, axis: int, vectors: Any, dtype: DType) -> ClArray | None:
    """The sums over an axis of a matrix and the last of `vectors`.

    Generating text spends its time here, so all but the entry itself is remembered.
    """
    storage: Any = matrix._storage
    notes, tape = storage.notes, matrix._storage.tape
    key = (matrix._layout, matrix._offset, axis, vectors._layout, dtype.char)
    call = notes.get(key, key)
    if call is key:
        if len(notes) >= _MOST_NOTES:
            notes.clear()
        call = notes[key] = _call(matrix if axis else matrix.T, vectors._layout, dtype)
    if call is None:
        return None
    operation, codes, scales, zeros, scalars, is_ready, is_along = call
    if not is_ready or vectors._offset or vectors._storage.is_quantized:
        vectors = views.astype(vectors.astype(dtype, copy=False), FLOAT32, "C")
    made = tape.record(operation, (vectors, codes, scales, zeros), scalars)
    out = wrap(made, operation.result, 0, WRITABLE)
    if not is_along:
        out = reducing.reduce(reducing.SUM, out, (0,), FLOAT32, False)
    return out if dtype is FLOAT32 else out.astype(dtype)


def _call(matrix: ClArray, vectors: layout.Layout, dtype: DType) -> _Call | None:
    """How the kernel reads a matrix whose last axis is summed over; None if it cannot."""
    # It never rounds weights to 16 bits, which only a result of 16 bits hides.
    is_single, count = (
        (dtype == FLOAT32 or is_half(dtype)) and matrix.dtype == dtype,
        math.prod(vectors.shape[:-1]),
    )
    if not is_single or matrix.ndim != 2 or (info := _info(matrix)) is None:
        return None
    storage = quantized.Quantized(decoration.backing_of(matrix), info)
    along = int(storage.steps[1] == 1 and info.shape[1] > 1)
    lines, length, pitch = info.shape[1 - along], info.shape[along], info.strides[1 - along]
    if storage.stored.codes is None or info.offset % 2 or pitch % 2 or length % WIDTH:
        return None
    block = (storage.quantization.block_size or 1) if storage.axis is not None else 1
    if storage.steps[along] != 1 or block.bit_count() != 1 or max(lines, length) >= 2**30:
        return None
    scale, zero = (x if type(x) is ClArray else None for x in (storage.scale, storage.zero))
    indices = {(x._offset // x.itemsize, storage.steps_in(x)) for x in (scale, zero) if x is not None}
    first, steps = indices.pop() if indices else (0, (0, 0))
    own_block, step = block if storage.axis == along else 1, steps[along]
    if own_block >= length:
        step = 0
    if indices or step not in (0, 1) or (step and 1 < own_block < WIDTH):
        return None
    if step and own_block == 1 and (first % WIDTH or steps[1 - along] % WIDTH):
        return None
    line_block = block if storage.axis == 1 - along else 1
    described = kernels.Matrix(
        storage.stored.name,
        lines,
        length,
        math.gcd(int(info.offset), int(pitch), 16),
        along == 1,
        "SAME" if not step else "EACH" if own_block == 1 else "BLOCKS",
        own_block if step and own_block > 1 else 0,
        min(line_block, 16) if steps[1 - along] else 16,
        None if scale is None else scale.dtype,
        None if zero is None else zero.dtype,
        zero is not None or storage.zero == 0,
    )
    if count > kernels.most_vectors(described, storage.tape.features):
        return None
    codes = wrap(storage.backing, layout.dense((), UINT8), 0, READ_ONLY)
    scalars = (
        int(info.offset),
        int(pitch),
        first,
        steps[1 - along],
        line_block.bit_length() - 1,
        storage.scale if scale is None else 1.0,
        storage.zero if zero is None else 0,
    )
    chunks = () if along else (-(-lines // kernels.chunk_length(described, storage.tape.features)),)
    result = layout.dense((*chunks, *vectors.shape[:-1], matrix.shape[0]), FLOAT32)
    tables = [
        codes,
        *(codes if x is None else wrap(x._storage, x._layout, 0, READ_ONLY) for x in (scale, zero)),
    ]
    operation = _operation(described, count, tables, result, len(scalars))
    is_ready = vectors.dtype == FLOAT32 == dtype and vectors.c_contiguous
    return operation, tables[0], tables[1], tables[2], scalars, is_ready, described.is_along


def _operation(
    matrix: kernels.Matrix, count: int, tables: list[ClArray], result: layout.Layout, scalars: int
) -> Operation:
    """Matrices that differ only in their data get one, and so share their plans."""
    tape, key = tables[0]._storage.tape, (_operation, matrix, result)
    if (operation := tape.checked.get(key)) is None:
        tape.check_size(result.nbytes)
        vectors = views.view_of(tables[0], layout.dense((), FLOAT32))
        tensors: list[Any] = [vectors, *tables, result]
        (operation,) = calls.operations_of(
            kernels.quantized_product,
            (matrix, count),
            tensors,
            [],
            scalars,
            matrix.is_along and "result",
            False,
        )
        tape.checked.keep(key, operation)
    return operation

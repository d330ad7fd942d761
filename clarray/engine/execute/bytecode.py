"""Writes a small operation as a routine of the interpreter. `codegen/fused/interpreter.py` has the format."""

from __future__ import annotations

import itertools
import math
from array import array
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from clarray.codegen.fused import interpreter
from clarray.codegen.fused.interpreter import AXES, IN_ROUTINE, IN_SCRATCH, IN_STREAM, Signature
from clarray.engine.execute.routine import DOUBLE, DOUBLES, FLOAT, FLOATS, INTEGER, Routine
from clarray.ir.index import Border
from clarray.ir.operation import GATHER, JOIN, Operation
from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import ScalarOp
from clarray.ir.ops.reducers import ARGMAX, MAXIMUM, MINIMUM, Contraction, IndexReducer, Reducer, lanes_for
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, INT32, INT64, UINT8, DType
from clarray.spec.layout import Layout, Shape

_LONGEST_SCAN = 1024  # which one work-item walks
_MOST_PIECES = 32  # of a part that is wrapped, clamped or reflected
_SCALAR_CODES = {"f4": FLOAT, "f8": DOUBLE, "c8": FLOATS, "c16": DOUBLES}


class _UnsupportedError(Exception):
    pass


class _View:
    __slots__ = ("dtype", "offset", "shape", "source", "strides")

    def __init__(self, source: int, offset: int, dtype: DType, shape: Shape, strides: Shape) -> None:
        self.source, self.offset, self.dtype, self.shape, self.strides = source, offset, dtype, shape, strides

    def walked(self, shape: Shape, strides: Shape) -> _View:
        return _View(self.source, self.offset, self.dtype, shape, strides)

    def broadcast(self, shape: Shape) -> _View:
        strides = [0] * (len(shape) - len(self.shape))
        strides += [0 if self.shape[axis] == 1 else self.strides[axis] for axis in range(len(self.shape))]
        return self.walked(shape, tuple(strides))

    def part(self, axis: int, start: int, length: int, step: int = 1) -> _View:
        shape, strides = list(self.shape), list(self.strides)
        shape[axis], strides[axis] = length, strides[axis] * step
        offset = self.offset + start * self.strides[axis]
        return _View(self.source, offset, self.dtype, tuple(shape), tuple(strides))

    def with_axes(self, axes: Sequence[int]) -> _View:
        return self.walked(tuple([self.shape[a] for a in axes]), tuple([self.strides[a] for a in axes]))


def routine_of(operation: Operation) -> Routine | None:
    """None if the interpreter cannot run it."""
    try:
        return _Assembler(operation).routine() if operation.is_small else None
    except _UnsupportedError:
        return None


def copying(nbytes: int) -> Routine:
    """Its entry has a source and then a target."""
    opcode = interpreter.opcode(Signature("bytes", None, (UINT8,), UINT8))
    words = [opcode, 2, nbytes, 1, 1, 1, 1, 0, 0, 0, *(1, 0, 1, 0, 0, 0), *(0, 0, 1, 0, 0, 0)]
    return Routine(array("q", words), (0,), 2, interpreter.COMMON, b"", 0, 0, nbytes, 0)


class _Assembler:
    """An entry's words refer to its inputs, then to its result unless it is an update. Scalars follow."""

    def __init__(self, operation: Operation) -> None:
        self._operation, self._family = operation, interpreter.COMMON
        self._steps: list[list[int]] = []
        self._constants = bytearray()
        self._codes = bytearray()
        self._scratch = self._items = self._moved_itemsize = 0
        arrays = len(operation.layouts) - operation.is_update
        self._length = arrays + 1
        self._result = _of_layout(arrays, operation.result)

    def routine(self) -> Routine:
        operation, function = self._operation, self._operation.function
        if operation.collides or operation.scatters not in (None, "set"):
            raise _UnsupportedError
        operands = list(self._operands())
        if function is JOIN:
            self._join(operands)
        elif type(function) is ScalarOp:
            self._map(function, operands)
        elif type(function) in (Reducer, Contraction, IndexReducer):
            self._combine(function, operands)  # type: ignore[arg-type]
        else:
            raise _UnsupportedError
        words, starts, constants = array("q"), [], sum(map(len, self._steps))
        for step in self._steps:
            for at in range(interpreter.HEADER, len(step), interpreter.OPERAND):
                step[at + 1] += 8 * (constants - len(words)) if step[at] == IN_ROUTINE else 0
            starts.append(len(words))
            words.extend(step)
        words.frombytes(self._constants)
        room = max(4, (operation.result.nbytes - 1).bit_length())
        needs = self._moved_itemsize, self._scratch, self._items, room
        return Routine(words, (*starts,), self._length, self._family, bytes(self._codes), *needs)

    def _operands(self) -> Iterator[_View]:
        references = itertools.count()
        for dtype, own, _ in self._operation.arguments:
            if own is None:
                held = spelling.held_as(dtype)
                self._codes.append(_SCALAR_CODES.get(held.str[1:], INTEGER))
                yield self._in_stream(held, 1 + (held.itemsize > 8))
            else:
                yield _of_layout(next(references), own)
        if self._operation.position and (own := self._operation.position.layout):
            numbers = self._constant(np.arange(own.size, dtype=INT32))
            yield numbers.walked(own.shape, tuple(stride // own.dtype.itemsize * 4 for stride in own.strides))

    def _map(self, op: ScalarOp, operands: list[_View]) -> None:
        operation, result = self._operation, self._result
        dtypes = [argument.dtype for argument in operation.operands]
        if operation.scatters or op is GATHER:
            if not (operation.scatters or operands[0].dtype == dtypes[0] == result.dtype):
                raise _UnsupportedError
            values, indices = self._cast(operands[0], dtypes[0]), operands[1]
            indices = indices if indices.dtype == INT32 else self._cast(indices, INT64)
            if operation.scatters and not operation.is_update:
                result = result.walked((), ())
            self._moved_itemsize = result.dtype.itemsize
            inputs = [self._cast(values, result.dtype), indices, self._in_stream(INT64, 2)]
            kind: Any = "scatter" if operation.scatters else "gather"
            self._step(kind, None, inputs, result.broadcast(operation.shape))
        elif op is OPS["copy"]:
            self._store(
                operands[0] if dtypes[0] == result.dtype else self._cast(operands[0], dtypes[0]), result
            )
        else:
            inputs = list(map(self._cast, operands, dtypes))
            self._deliver(lambda out: self._step("apply", op, inputs, out), result)

    def _join(self, parts: list[_View]) -> None:
        for part, (_, own, window) in zip(parts, self._operation.arguments, strict=True):
            if own is None:
                self._store(part, self._result)
                continue
            axes = zip(window, part.shape, self._result.shape, strict=True)
            runs = [_runs(start, length, border, n) for (start, border), length, n in axes]
            if math.prod(map(len, runs)) > _MOST_PIECES:
                raise _UnsupportedError
            for piece in itertools.product(*runs):
                source, target = part, self._result
                for axis, (at, first, length, step) in enumerate(piece):
                    source, target = source.part(axis, first, length, step), target.part(axis, at, length)
                self._store(source, target)

    def _combine(self, reducer: Reducer, operands: list[_View]) -> None:
        operation = self._operation
        inputs = [self._cast(view, a.dtype) for view, a in zip(operands, operation.operands, strict=True)]
        kept = [axis for axis, n in enumerate(operation.shape) if axis not in operation.axes and n != 1]
        inputs = [view.broadcast(operation.shape).with_axes([*kept, *operation.axes]) for view in inputs]
        if isinstance(reducer, Contraction):
            factors = [self._cast(view, operation.dtype) for view in inputs]
            inputs = [self._applied("multiply", operation.dtype, *factors)]
        rows = [self._as_rows(view, len(kept)) for view in inputs]
        if operation.kind == "scan":
            result = self._as_rows(self._result.with_axes([*kept, *operation.axes]), len(kept))
            if rows[0].shape[-1] > _LONGEST_SCAN or (
                operation.dtype.kind in "fc" and not operation.is_ordered
            ):
                raise _UnsupportedError
            self._deliver(lambda out: self._fold(reducer, rows[0], out), result)
            return
        result = self._result.with_axes([axis for axis, n in enumerate(self._result.shape) if n != 1])
        if isinstance(reducer, IndexReducer):
            (values, numbers), extreme = rows, MAXIMUM if reducer is ARGMAX else MINIMUM
            self._reduce(extreme, values, best := self._new(result.shape, values.dtype))
            best = best.walked((*best.shape, 1), (*best.strides, 0))
            is_best = self._applied("equal", BOOL, values, best)
            if values.dtype.kind == "c":
                raise _UnsupportedError
            if values.dtype.kind == "f":  # if there is a NaN, nothing equals the extreme
                is_best = self._applied("logical_or", BOOL, is_best, self._applied("isnan", BOOL, values))
            last = self._constant(np.array(values.shape[-1], numbers.dtype))
            reducer, rows = MINIMUM, [self._applied("where", numbers.dtype, is_best, numbers, last)]
        self._deliver(lambda out: self._reduce(reducer, rows[0], out), result)

    def _reduce(self, reducer: Reducer, rows: _View, out: _View) -> None:
        lanes = lanes_for(rows.shape[-1])
        if lanes > 1 or rows.dtype.kind == "c":  # where even a neutral factor can change infinities
            terms, longer = divmod(rows.shape[-1], lanes)
            totals = self._new((*rows.shape[:-1], lanes), rows.dtype)
            for first, count, length in ((0, longer, terms + 1), (longer, lanes - longer, terms))[
                not longer :
            ]:
                starts, step = rows.part(-1, first, count), lanes * rows.strides[-1]
                walks = starts.walked((*starts.shape, length), (*starts.strides, step))
                self._fold(reducer, walks, totals.part(-1, first, count))
            rows = totals
        self._fold(reducer, rows, out)

    def _fold(self, reducer: Reducer, rows: _View, out: _View) -> None:
        """Along the last axis. If `out` has that too, it gets the running totals."""
        outer, is_running = range(len(rows.shape) - 1), len(out.shape) == len(rows.shape)
        start = self._constant(np.array(reducer.neutral(rows.dtype), rows.dtype))
        walk = (rows.shape[-1], rows.strides[-1], out.strides[-1] if is_running else 0)
        self._step(
            "scan" if is_running else "fold",
            reducer.op,
            [rows.with_axes(outer), start],
            out.with_axes(outer),
            walk,
        )

    def _as_rows(self, view: _View, kept: int) -> _View:
        """With all axes after the `kept` ones as one."""
        inner = layout.strided(view.shape[kept:], view.dtype, view.strides[kept:])
        if (strides := layout.reshaped_strides(inner, (inner.size,))) is None:
            if view.source == self._result.source:
                raise _UnsupportedError
            self._store(view, dense := self._new(view.shape, view.dtype))
            return self._as_rows(dense, kept)
        return view.walked((*view.shape[:kept], inner.size), (*view.strides[:kept], *strides))

    def _deliver(self, write: Any, result: _View) -> None:
        """Call `write` with where to put values of the operation's dtype."""
        if self._operation.dtype == result.dtype:
            write(result)
        else:
            write(computed := self._new(result.shape, self._operation.dtype))
            self._store(computed, result)

    def _applied(self, name: str, dtype: DType, *inputs: _View) -> _View:
        out = self._new(layout.broadcast_shapes(*(view.shape for view in inputs)), dtype)
        self._step("apply", OPS[name], inputs, out)
        return out

    def _cast(self, view: _View, dtype: DType) -> _View:
        if view.dtype == dtype:
            return view
        self._store(view, out := self._new(view.shape, dtype))
        return out

    def _store(self, view: _View, out: _View) -> None:
        self._step("cast", None, [view], out)

    def _step(
        self,
        kind: Any,
        op: ScalarOp | None,
        inputs: Sequence[_View],
        out: _View,
        walk: Sequence[int] = (0, 0, 0),
    ) -> None:
        signature = Signature(kind, op, tuple([each.dtype for each in inputs]), out.dtype)
        opcode = interpreter.opcode(signature)
        if opcode is None or not (
            family := interpreter.joined(self._family, interpreter.family_of(signature))
        ):
            raise _UnsupportedError
        views = [out] + [each.broadcast(out.shape) for each in inputs]
        axes = _collapsed(views)
        if len(axes) > AXES:
            raise _UnsupportedError
        axes += [(1, [0] * len(views))] * (AXES - len(axes))
        extents = [n for n, _ in axes]
        step = [opcode, len(views), *extents, math.prod(extents[1:]), *walk]
        for number in range(len(views)):
            view = views[number]
            step += view.source, view.offset
            for _, strides in axes:
                step.append(strides[number])
        self._steps.append(step)
        self._family, self._items = family, max(self._items, math.prod(extents))

    def _new(self, shape: Shape, dtype: DType) -> _View:
        view = _View(IN_SCRATCH, self._scratch, dtype, shape, layout.dense_strides(shape, dtype.itemsize))
        self._scratch += -(-math.prod(shape) * dtype.itemsize // 16) * 16
        return view

    def _constant(self, values: np.ndarray) -> _View:
        view = _View(IN_ROUTINE, len(self._constants), values.dtype, values.shape, values.strides)
        self._constants += values.tobytes() + bytes(-values.nbytes % 8)
        return view

    def _in_stream(self, dtype: DType, words: int) -> _View:
        self._length += words
        return _View(IN_STREAM, 8 * (self._length - words), dtype, (), ())


def _of_layout(source: int, own: Layout) -> _View:
    return _View(source, 0, own.dtype, own.shape, own.strides)


def _collapsed(views: list[_View]) -> list[tuple[int, list[int]]]:
    """The fewest axes that walk the same elements, from the innermost on: each with every view's stride."""
    axes: list[tuple[int, list[int]]] = []
    first = views[0]
    order = [(abs(first.strides[axis]), axis) for axis in range(len(first.shape)) if first.shape[axis] != 1]
    for _, axis in sorted(order):
        n, steps = first.shape[axis], [view.strides[axis] for view in views]
        if axes and steps == [axes[-1][0] * step for step in axes[-1][1]]:
            axes[-1] = axes[-1][0] * n, axes[-1][1]
        else:
            axes.append((n, steps))
    return axes


def _runs(start: int, length: int, border: Border, extent: int) -> list[tuple[int, int, int, int]]:
    """For one axis of a join's part: where each even run goes, its first element, its length and its step."""
    if border == "inside":
        first, end = max(start, 0), min(start + length, extent)
        return [(first, first - start, end - first, 1)] if first < end else []
    before, after = max(start, 0), max(extent - start - length, 0)
    sources = np.pad(np.arange(length), (before, after), border)[before - start :][:extent].tolist()
    runs, at = [], 0
    while at < extent:
        step, end = sources[at + 1] - sources[at] if at + 1 < extent else 1, at + 1
        while end < extent and sources[end] - sources[end - 1] == step:
            end += 1
        runs.append((at, sources[at], end - at, step))
        at = end
    return runs

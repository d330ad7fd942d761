"""Turns an update of nearly all of a large array into a new version of the whole, which fuses.

`u[1:-1] += f(u[2:], u[:-2])` would store `f` and then update `u`: five passes over memory. As
`u = where(inside, u + f(...), u)` it takes two. The pending operations behind the update are recorded
again over the whole shape; their operands then reach beyond their storages, so those loads are guarded.
"""

import functools
from typing import NamedTuple

from clarray.codegen.composite import Composite
from clarray.codegen.formulas import ScalarOp
from clarray.codegen.job import Instruction
from clarray.codegen.scalar_ops import OPS
from clarray.engine.caches import Cache
from clarray.engine.operation import Argument, Operation
from clarray.engine.storage import RETAINED, SPARED, Value, pending
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, FLOAT16, INT32, INT64, DType
from clarray.spec.features import Features
from clarray.spec.layout import Layout, Shape

LEAST_SHARE = 7 / 8
#: Operations that the program still holds are computed twice, so they must be cheap.
_MOST_COST = 32


def least_size(features: Features) -> int:
    """The elements from which the passes that are saved outweigh recording twice."""
    return 1 << (17 if features.is_cpu else 22)


class _Frame(NamedTuple):
    """A whole storage, with the axes and the strides of a window in it."""

    whole: Layout
    order: tuple[int, ...]
    window: Layout
    #: Where the window starts on each axis.
    corner: Shape


class _UnsuitableError(Exception):
    """The work behind an update cannot be recorded again, or would lose by it."""


def widened(entries: list[Value], recipes: Cache) -> list[Value] | None:
    """Entries to replace the last one, an update; the last of them is the new version. None if it stays."""
    update = entries[-1]
    operation, old = update.operation, update.inputs[-1]
    window, start = operation.result, update.offsets[-1] if update.offsets else 0
    # A float16 or a bool that passes through a kernel may not keep its bits.
    is_plain = window.dtype == old.layout.dtype and window.dtype not in (BOOL, FLOAT16)
    if not (is_plain and operation.is_elementwise and LEAST_SHARE <= window.size / old.layout.size < 1):
        return None
    if old.flags & RETAINED or (frame := _frame(window, start, old.layout.size)) is None:
        return None
    rewriter = _Rewriter(frame, old, start, recipes)
    try:
        computed = rewriter.repeated(update)
    except _UnsuitableError:
        return None
    if not (rewriter.reads_written or (not rewriter.reads_others and _could_fuse(old, entries, rewriter))):
        return None
    for original in rewriter.copies:
        original.flags |= SPARED
    return [*rewriter.copies.values(), _merged(frame, computed, old, recipes)]


@functools.lru_cache(maxsize=256)
def _frame(window: Layout, offset: int, size: int) -> _Frame | None:
    """None unless the window is a box in an array of `size` elements."""
    order = tuple(sorted(range(len(window.shape)), key=lambda axis: -window.strides[axis]))
    shape, corner = [1] * len(order), [0] * len(order)
    outer = size * window.dtype.itemsize
    for axis in order:
        if (n := window.shape[axis]) > 1:
            if (stride := window.strides[axis]) <= 0 or outer % stride:
                return None
            shape[axis], outer = outer // stride, stride
            corner[axis], offset = divmod(offset, stride)
            if corner[axis] + n > shape[axis]:
                return None
    if outer != window.dtype.itemsize:
        return None
    return _Frame(layout.dense(tuple(shape), window.dtype, order), order, window, tuple(corner))


def _could_fuse(old: Value, entries: list[Value], rewriter: "_Rewriter") -> bool:
    """Whether the old version need never be stored."""
    if old.block is not None or old.operation.is_update or old.operation.scatters or old.operation.axes:
        return False
    return all(entry in rewriter.copies for entry in entries if old in entry.inputs)


class _Rewriter:
    def __init__(self, frame: _Frame, old: Value, start: int, recipes: Cache) -> None:
        self._frame, self._old, self._start, self._recipes = frame, old, start, recipes
        self._cost = 0
        #: Each original entry with its copy over the whole shape, in an order that can run.
        self.copies: dict[Value, Value] = {}
        #: Whether the old version is read through another view than the window, within it or elsewhere.
        self.reads_written = self.reads_others = False

    def repeated(self, original: Value) -> Value:
        if original in self.copies:
            return self.copies[original]
        operation = original.operation
        assert isinstance(operation.function, ScalarOp)
        self._cost += max(1, operation.function.cost)
        if self._cost > _MOST_COST:
            raise _UnsuitableError
        views = [argument.layout for argument in operation.arguments if argument.layout]
        offsets = original.offsets or [0] * len(views)
        operands = [self._operand(*each) for each in zip(original.inputs, views, offsets, strict=False)]
        reads = tuple((view, is_guarded) for _, view, _, is_guarded in operands)
        key = (operation, self._frame.whole, reads)
        wide = self._recipes.get(key) or self._recipes.keep(key, _over_whole(operation, self._frame, reads))
        copy = self.copies[original] = pending(wide, [operand[0] for operand in operands], original.scalars)
        if any(offsets := [operand[2] for operand in operands]):
            copy.offsets = offsets
        return copy

    def _operand(self, value: Value, view: Layout, offset: int) -> tuple[Value, Layout, int, bool]:
        """The value, the view of it and its offset over the whole shape, and whether that reaches outside."""
        whole, _, window, corner = self._frame
        if value is self._old:
            if view is not window or offset != self._start:
                is_apart = layout.are_apart(window, view, offset - self._start)
                self.reads_others |= is_apart
                self.reads_written |= not is_apart
        elif value.block is None and view is value.layout and view.shape == window.shape:
            source = value.operation
            if source.is_update or not source.is_elementwise or value.flags & RETAINED:
                raise _UnsuitableError  # it would have to be stored
            copy = self.repeated(value)
            return copy, copy.layout, 0, False
        elif value.flags & SPARED:  # an update may be about to change it
            raise _UnsuitableError
        strides = view.broadcast_strides(window.shape)
        view = layout.strided(whole.shape, view.dtype, strides)
        offset -= sum(map(int.__mul__, corner, strides))
        start, end = layout.byte_bounds(view, offset)
        return value, view, offset, start < 0 or end > value.layout.nbytes


def _over_whole(operation: Operation, frame: _Frame, reads: tuple[tuple[Layout, bool], ...]) -> Operation:
    views = iter(reads)
    arguments = []
    for argument in operation.arguments:
        view, is_guarded = next(views) if argument.layout else (None, False)
        arguments.append(Argument(argument.dtype, view, "guarded" if is_guarded else "plain"))
    result = layout.dense(frame.whole.shape, operation.result.dtype, frame.order)
    return Operation("map", operation.function, tuple(arguments), operation.dtype, result)


def _merged(frame: _Frame, computed: Value, old: Value, recipes: Cache) -> Value:
    """The entry that takes `computed` within the window, and `old` around it."""
    whole, _, window, corner = frame
    axes = tuple(axis for axis, n in enumerate(window.shape) if n != whole.shape[axis])
    if (operation := recipes.get(key := (_merged, whole, axes))) is None:
        counting = INT32 if max(whole.shape) < 2**31 else INT64
        arguments = [Argument(whole.dtype, whole)] * 2
        for axis in axes:
            along = layout.dense(tuple(n if a == axis else 1 for a, n in enumerate(whole.shape)), INT64)
            arguments += Argument(counting, along, "position"), Argument(counting), Argument(counting)
        choice = _choice(whole.dtype, counting, len(axes))
        operation = recipes.keep(key, Operation("map", choice, tuple(arguments), whole.dtype, whole))
    bounds = [end for axis in axes for end in (corner[axis], corner[axis] + window.shape[axis])]
    return pending(operation, [computed, old], bounds)


@functools.cache
def _choice(dtype: DType, counting: DType, axes: int) -> Composite:
    """Its arguments are the values inside and outside, then each axis's position, start and end."""
    steps = [Instruction("load", dtype if n < 2 else counting, source=n) for n in range(2 + 3 * axes)]

    def applied(name: str, result: DType, *inputs: int) -> int:
        steps.append(Instruction("apply", result, inputs=inputs, source=OPS[name]))
        return len(steps) - 1

    tests: list[int] = []
    for at in range(2, len(steps), 3):
        tests += applied("greater_equal", BOOL, at, at + 1), applied("less", BOOL, at, at + 2)
    inside = functools.reduce(lambda left, right: applied("logical_and", BOOL, left, right), tests)
    applied("where", dtype, inside, 0, 1)
    return Composite("window", tuple(steps))

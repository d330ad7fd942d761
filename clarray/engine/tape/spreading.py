"""Does the work on a mask's selections where the elements lie, so that nothing is gathered or scattered.

`z[m] = z[m] ** 2 + c[m]` would scan the mask, gather twice and scatter. As `z = where(m, z ** 2 + c, z)`
it is one map. The pending operations behind the values are recorded again over the whole shape.
"""

import math
from typing import NamedTuple

from clarray.engine.storage import RETAINED, SPARED, Storage, Tensor, Value, pending
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops.formulas import ScalarOp
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import layout
from clarray.spec.layout import Layout, Shape

#: What a scan and a gather cost for each element of a mask, in simple operations.
_MOST_WASTE = 24
_COST_OF_A_LOAD = 2
#: This also bounds the depth of the recursion.
_MOST_ENTRIES = 32
#: These loop for a time that depends on the values, and a mask often leaves out the extreme ones.
_UNEVEN = frozenset(OPS[name] for name in ("floor_divide", "remainder", "fmod", "gcd", "lcm"))


class Picking(NamedTuple):
    """The note on a pending value that holds what a mask picks from the entry's first input."""

    #: Stands for one version of the mask.
    mask: object
    source: Layout


class _UnsuitableError(Exception):
    """The work cannot be recorded again, or would lose by it."""


def spread(values: Tensor, target: Tensor, mask: object, shape: Shape) -> Storage | None:
    """A storage of the target's shape, with the rows of `values` where the mask, of `shape`, is true.

    None unless they are still to be computed, element by element, from that mask's selections.
    """
    tape = target._storage.tape
    with tape.lock:
        root = values._storage.value
        if values._storage.tape is not tape or values._layout is not root.layout:
            return None
        rewriter = _Rewriter(target, mask, shape, root.layout.shape[0])
        try:
            whole = rewriter.repeated(root)
        except _UnsuitableError:
            return None
        root.flags |= SPARED
        tape.entries += rewriter.copies.values()
        return Storage(tape, whole)


class _Rewriter:
    def __init__(self, target: Tensor, mask: object, shape: Shape, total: int) -> None:
        self._target, self._mask, self._shape, self._total = target, mask, shape, total
        self._checked = target._storage.tape.checked
        size = math.prod(shape)
        self._unpicked, self._room, self._entries = size - total, _MOST_WASTE * size, 0
        #: Each original entry with its copy over the whole shape, in an order that can run.
        self.copies: dict[Value, Value] = {}

    def repeated(self, original: Value) -> Value:
        if original in self.copies:
            return self.copies[original]
        if original.block is not None or original.flags & RETAINED or not original.layout.size:
            raise _UnsuitableError
        operation, offsets = original.operation, original.offsets or (0,) * len(original.inputs)
        picking = (original.notes or {}).get(Picking)
        if picking and picking.mask is self._mask:
            self._spend(_COST_OF_A_LOAD, original)
            self._check_source(original.inputs[0], picking.source, offsets[0])
            copy = pending(self._loading(picking.source), original.inputs[:1], ())
            offsets = offsets[:1]
        elif operation.is_elementwise and not (operation.is_update or operation.function in _UNEVEN):
            assert isinstance(operation.function, ScalarOp)
            self._spend(operation.function.cost, original)
            views = [argument.layout for argument in operation.arguments if argument.layout]
            read = [
                self._operand(*each, operation.shape) for each in zip(original.inputs, views, strict=True)
            ]
            wide = self._over_whole(operation, tuple(view for _, view in read))
            copy = pending(wide, [value for value, _ in read], original.scalars)
        else:
            raise _UnsuitableError
        if any(offsets):
            copy.offsets = tuple(offsets)
        self.copies[original] = copy
        return copy

    def _spend(self, cost: int, original: Value) -> None:
        self._room -= cost * (original.layout.size // self._total) * self._unpicked
        self._entries += 1
        if self._room < 0 or self._entries > _MOST_ENTRIES:
            raise _UnsuitableError

    def _check_source(self, source: Value, view: Layout, offset: int) -> None:
        target = self._target
        # Another view of the target would need a temporary as large as all of it.
        is_shifted = source is target._storage.value and (view, offset) != (target._layout, target._offset)
        if is_shifted or source.flags & SPARED:  # or an update may be about to change it
            raise _UnsuitableError

    def _operand(self, value: Value, view: Layout, shape: Shape) -> tuple[Value, Layout]:
        """The value and the view of it that stand for an operand of an operation over `shape`."""
        strides = view.broadcast_strides(shape)
        if strides[0] and view is value.layout:
            copy = self.repeated(value)
            return copy, copy.layout
        if strides[0] or value.flags & SPARED:
            raise _UnsuitableError
        alike = (0,) * len(self._shape) + strides[1:]
        return value, layout.strided(self._shape + shape[1:], view.dtype, alike)

    def _loading(self, source: Layout) -> Operation:
        if (known := self._checked.get(key := (Picking, source))) is not None:
            return known
        dtype = source.dtype
        result = layout.dense(source.shape, dtype)
        return self._checked.keep(
            key, Operation("map", OPS["copy"], (Argument(dtype, source),), dtype, result)
        )

    def _over_whole(self, operation: Operation, reads: tuple[Layout, ...]) -> Operation:
        """The key leaves out how many elements are picked, which a loop keeps changing."""
        result = layout.dense(self._shape + operation.shape[1:], operation.result.dtype)
        views = iter(reads)
        arguments = tuple(Argument(a.dtype, a.layout and next(views)) for a in operation.arguments)
        key = (Picking, operation.function, arguments, operation.dtype.char, result)
        return self._checked.get(key) or self._checked.keep(
            key, Operation("map", operation.function, arguments, operation.dtype, result)
        )

"""Decides whether a write to a part of an array runs in place, or makes a new version of the whole.

In place, `u[1:-1] += f(u[2:], u[:-2])` must store `f` first: five passes over memory. As a selection
between the new elements and the old ones it takes two, and it fuses with its readers.
"""

import math

from clarray.ir.index import Span
from clarray.ir.nodes import Node, Nodes, View, reads_behind
from clarray.spec.dtypes import BOOL, FLOAT16
from clarray.spec.layout import Layout, Shape


def is_most(part: int, whole: int) -> bool:
    return 4 * part >= 3 * whole


def widen(node: Node, nodes: Nodes, old: Layout) -> None:
    """Make an update a selection, if it gains by that."""
    written = node.result
    # A float16 or a bool that passes through a kernel may not keep its bits.
    is_plain = written.dtype == old.dtype and written.dtype not in (BOOL, FLOAT16) and not written.offset
    if not (is_plain and node.operation.is_elementwise and is_most(math.prod(node.space), written.span)):
        return
    if not (_reads_shifted(node, nodes) or _can_be_fused(node.base, nodes)):
        return
    if (frame := _frame(node.space, written)) is None:
        return
    shape, node.window = frame
    terms = [term._replace(window=node.window) if isinstance(term, View) else term for term in node.terms]
    node.result = written._replace(start=0)
    node.terms = [*terms, node.result._replace(slot=node.base)]
    node.space, node.result_space, node.base = shape, shape, None


def _frame(space: Shape, written: View) -> tuple[Shape, tuple[Span | None, ...]] | None:
    """The shape of the whole value, and the window in it. None unless the view is a box in an array."""
    shape, window = list(space), list[Span | None]([None] * len(space))
    outer, start = written.span, written.start
    for axis in sorted(range(len(space)), key=written.strides.__getitem__, reverse=True):
        if (stride := written.strides[axis]) <= 0 or outer % stride:
            return None
        shape[axis], corner, outer, start = outer // stride, start // stride, stride, start % stride
        if corner + space[axis] > shape[axis]:
            return None
        if shape[axis] != space[axis]:
            window[axis] = Span(corner, space[axis])
    return (tuple(shape), tuple(window)) if outer == 1 and any(window) else None


def _reads_shifted(update: Node, nodes: Nodes) -> bool:
    """Whether its temporaries are made from much of what it overwrites, but not element by element."""
    written = update.result._replace(slot=update.base)
    behind = reads_behind(update, nodes, lambda node: node.slot != update.base and _is_temporary(node))
    views = (view for reader, view in behind if reader is not update and view.slot == update.base)
    return any(view != written and not view.offset and all(view.strides) for view in views)


def _can_be_fused(slot: int | None, nodes: Nodes) -> bool:
    """Whether the old version need never be stored."""
    views = (view for node in nodes.values() for _, view in node.views if view.slot == slot)
    is_pending = slot in nodes and _is_temporary(nodes[slot])
    return is_pending and not any(view.offset or view.is_indirect for view in views)


def _is_temporary(node: Node) -> bool:
    return node.operation.kind == "map" and not (node.is_kept or node.operation.scatters)

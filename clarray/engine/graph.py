"""A batch as a graph: the entries that must run, what each reads, and which edges can be fused."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Literal, NamedTuple

from clarray.codegen.composite import Composite, formula
from clarray.codegen.reducers import MATMUL
from clarray.codegen.scalar_ops import OPS
from clarray.codegen.user_code import UserOp
from clarray.engine.batch import OFFSET_ALIGNMENT, Batch
from clarray.engine.operation import Argument, Operation
from clarray.engine.storage import HELD, RETAINED, SPARED
from clarray.spec.dtypes import DType
from clarray.spec.layout import Layout, Shape, dense


class View(NamedTuple):
    """A tensor, with a stride in elements for each axis of a node's space."""

    #: The value's slot; None for a position.
    slot: int | None
    dtype: DType
    strides: tuple[int, ...]
    #: Which of the batch's offsets; None where the view covers the value.
    offset: int | None
    is_aligned: bool
    #: The number of elements in the whole value.
    span: int
    #: Whether an array of places moves each element, so that any part of the value may be touched.
    is_moved: bool = False
    #: Whether the update of its value, if there is one, writes none of these elements.
    is_apart: bool = False
    #: Whether it reaches outside the value.
    is_guarded: bool = False


class Expression(NamedTuple):
    """An operation with its operands: views, the batch's scalars by number, and repeated operations."""

    slot: int
    operation: Operation
    terms: tuple[View | int | Expression, ...]

    def leaves(self) -> Iterator[View | int]:
        for term in self.terms:
            yield from term.leaves() if isinstance(term, Expression) else (term,)

    def slots(self) -> Iterator[int]:
        yield self.slot
        for term in self.terms:
            if isinstance(term, Expression):
                yield from term.slots()


class Edge(NamedTuple):
    """`target` cannot run before `source`. They can share a kernel, unless the kind is "stored".

    same: the target needs each element just where the source makes it.
    overwrites: the target writes each element just where the source reads it.
    apart: the target writes the value that the source reads, but other elements of it.
    stretched: the target broadcasts the source along `axes`.
    """

    source: Node
    target: Node
    kind: Literal["same", "overwrites", "apart", "stretched", "stored"]
    axes: tuple[int, ...] = ()


class Node:
    """An entry, over its space: its shape without the axes of length 1."""

    def __init__(
        self, expression: Expression, result: View, base: int | None, is_held: bool, is_wanted: bool
    ) -> None:
        operation = expression.operation
        self.slot, self.operation, self.expression = expression.slot, operation, expression
        self.bit = 1 << self.slot
        self.space = _squeezed(operation.shape)
        long_axes = [axis for axis, n in enumerate(operation.shape) if n != 1]
        self.axes = tuple(long_axes.index(axis) for axis in operation.axes if axis in long_axes)
        #: Whether it is a product in tiles, which shares its kernel only with work on its results.
        self.is_matmul = operation.function is MATMUL
        self.result, self.result_space = result, _squeezed(operation.result.shape)
        #: The slot of the version that an update changes.
        self.base = base
        #: Whether its result goes to memory even if every reader is fused with it.
        self.is_kept = is_wanted or base is not None
        self.is_held = is_held
        #: Whether it has a reader that no kernel can share with it.
        self.is_viewed = False
        self.edges: list[Edge] = []
        #: The bits of the nodes that read it.
        self.readers = 0
        self.reads: list[View] = []
        #: The axes of each reduction or scan that it could be fused into, element by element.
        self.feeds = {self.axes} if self.axes else set()
        #: The bits of the nodes that its kernel, or that of each of its readers, must read from memory.
        self.awaits = 0
        #: Whether its group computes it once for each result of a reduction.
        self.per_row = False


def build(batch: Batch) -> list[Node]:
    """The nodes to run, in tape order."""
    nodes, readers = _live_nodes(batch)
    updated: dict[int | None, int] = {
        node.base: node.slot for node in nodes.values() if node.base is not None
    }
    for node in nodes.values():
        for number, term in reversed(list(enumerate(node.expression.terms))):  # a gather's places come first
            terms = list(node.expression.terms)
            terms[number] = _repeated(term, node, nodes, readers, updated)
            node.expression = node.expression._replace(terms=tuple(terms))
        node.reads = [
            leaf for leaf in node.expression.leaves() if isinstance(leaf, View) and leaf.slot is not None
        ]
    for node in reversed(list(nodes.values())):
        if not (node.is_kept or node.readers):  # it is repeated in every reader
            del nodes[node.slot]
            continue
        for view in node.reads:
            if view.slot in nodes:
                node.edges.append(_read_edge(nodes[view.slot], node, view))
        if node.base in nodes:
            node.edges.append(Edge(nodes[node.base], node, "stored"))
        for edge in node.edges:
            edge.source.readers |= node.bit
            edge.source.is_viewed |= edge.kind == "stored"
            if edge.kind == "same" and not edge.source.axes:
                edge.source.feeds |= node.feeds
    for node in nodes.values():
        if node.base is not None and not batch.state(node.base) & RETAINED:
            node.edges += _overwrite_edges(node, nodes)
    _find_awaited(list(nodes.values()))
    return list(nodes.values())


def _find_awaited(nodes: list[Node]) -> None:
    for node in nodes:
        for edge in node.edges:
            if edge.kind == "stored":
                node.awaits |= edge.source.bit
            elif not edge.source.is_viewed:
                node.awaits |= edge.source.awaits
    by_all_readers: dict[Node, int] = {}
    for node in reversed(nodes):
        if not (node.is_kept or node.is_viewed or node.axes):
            node.awaits |= by_all_readers.get(node, 0)
        for edge in node.edges:
            own = node.awaits if edge.kind == "same" else 0
            by_all_readers[edge.source] = by_all_readers.get(edge.source, own) & own


def _live_nodes(batch: Batch) -> tuple[dict[int, Node], dict[int, set[int]]]:
    """The entries that something needs, and the live entries that read each value."""
    ever_read = {batch.slots[value] for entry in batch.entries for value in entry.inputs}
    first_scalars = [0, *itertools.accumulate(len(entry.scalars) for entry in batch.entries)]
    nodes: list[Node] = []
    readers: dict[int, set[int]] = {}
    for slot in reversed(range(len(batch.entries))):
        # A dropped result that nothing read is computed, so that a timing loop measures real work.
        is_wanted = bool(batch.state(slot) & HELD) or not (slot in ever_read or batch.state(slot) & SPARED)
        if is_wanted or slot in readers:
            nodes.append(_node(batch, slot, first_scalars[slot], is_wanted))
            for value in batch.entries[slot].inputs:
                readers.setdefault(batch.slots[value], set()).add(slot)
    return {node.slot: node for node in reversed(nodes)}, readers


def _node(batch: Batch, slot: int, first_scalar: int, is_wanted: bool) -> Node:
    entry = batch.entries[slot]
    operation = entry.operation
    inputs = zip(entry.inputs, entry.offsets or itertools.repeat(0), strict=False)
    scalars = itertools.count(first_scalar)

    def view(
        slot: int | None, layout: Layout, shape: Shape, whole: Layout, offset: int = 0, is_moved: bool = False
    ) -> View:
        itemsize = layout.dtype.itemsize
        strides = tuple(
            s // itemsize for n, s in zip(shape, layout.broadcast_strides(shape), strict=True) if n != 1
        )
        number = batch.offsets.index(offset) if offset or is_moved or layout.nbytes < whole.nbytes else None
        return View(
            slot,
            layout.dtype,
            strides,
            number,
            offset % OFFSET_ALIGNMENT == 0,
            whole.nbytes // itemsize,
            is_moved,
        )

    terms: list[View | int] = []
    numbers = itertools.count()
    for _, layout, role in operation.arguments:
        if layout is None:
            terms.append(next(scalars))
        elif role == "position":
            terms.append(view(None, layout, operation.shape, layout))
        else:
            value, offset = next(inputs)
            read = view(batch.slots[value], layout, operation.shape, value.layout, offset, role == "moved")
            terms.append(
                read._replace(is_apart=(slot, next(numbers)) in batch.apart, is_guarded=role == "guarded")
            )
    base, offset = next(inputs) if operation.is_update else (None, 0)
    if operation.scatters:
        written = operation.result if operation.is_update else dense((), operation.result.dtype)
        result = view(slot, written, operation.shape, entry.layout, offset, True)
    else:
        result = view(slot, operation.result, operation.result.shape, entry.layout, offset)
    return Node(
        Expression(slot, operation, tuple(terms)),
        result,
        batch.slots[base] if base else None,
        bool(batch.state(slot) & HELD),
        is_wanted,
    )


def _repeated(
    term: View | int | Expression,
    reader: Node,
    nodes: dict[int, Node],
    readers: dict[int, set[int]],
    updated: dict[int | None, int],
) -> View | int | Expression:
    """The operation behind `term`, if computing it again is cheaper than reading its result."""
    if not isinstance(term, View) or term.slot not in nodes:
        return term
    source = nodes[term.slot]
    if isinstance(source.operation.function, Composite):
        return _decoded(term, reader, source)
    if term.is_moved or source.result.is_moved:
        return term
    if source.operation.kind != "map" or source.base is not None or term.dtype != source.result.dtype:
        return term
    if isinstance(source.operation.function, UserOp):  # it may cost anything
        return term
    if all(argument.layout is None or argument.role == "position" for argument in source.operation.arguments):
        # A constant or a ramp depends only on the position in its storage, which any view can tell.
        position = term._replace(slot=None)
        terms = tuple(own if isinstance(own, int) else position for own in source.expression.terms)
        return source.expression._replace(terms=terms)
    views = [leaf for leaf in source.expression.leaves() if isinstance(leaf, View)]
    for view in views:
        # An update would have to wait for the reader, which then could not share its kernel.
        is_safe = view.slot not in updated or (view.is_apart and reader.slot <= updated[view.slot])
        if view.is_moved or not is_safe:
            return term
    if not all(_is_generated(own) for own in source.expression.terms if isinstance(own, Expression)):
        return term
    if source.operation.function is OPS["copy"] and not source.space and reader.space:  # one element
        (element,) = source.expression.terms
        if isinstance(element, View):
            return source.expression._replace(terms=(element._replace(strides=term.strides),))
    if views and all(0 in view.strides for view in views) and len(readers[source.slot]) > 1:
        return source.expression if _read_edge(source, reader, term).kind == "same" else term
    return term


def _decoded(term: View, reader: Node, source: Node) -> View | Expression:
    """A decoding depends on the position and on whole tensors, so any view, even a gather, can do it."""
    first, *tables = source.expression.terms
    is_decoding = source.operation.arguments[0].role == "position"
    if not is_decoding or any(isinstance(table, View) and table.slot == reader.base for table in tables):
        return term  # an update must not read what it overwrites
    first = term._replace(slot=None, is_moved=False)
    if term.is_moved:
        dtype = source.operation.arguments[0].dtype
        wide = max(dtype, reader.operation.arguments[-1].dtype, key=lambda each: each.itemsize)
        adding = formula("add", "max($a + $b, ($T)(-1))")  # which no narrower type wraps into range
        moving = Operation("map", adding, (Argument(wide), Argument(wide)), wide, dense((), dtype))
        first = Expression(source.slot, moving, (first, reader.expression.terms[-1]))
    unwalked = (0,) * len(term.strides)
    tables = [table._replace(strides=unwalked) if isinstance(table, View) else table for table in tables]
    return source.expression._replace(terms=(first, *tables))


def _is_generated(expression: Expression) -> bool:
    return all(isinstance(term, int) or term.slot is None for term in expression.terms)


def _read_edge(source: Node, target: Node, view: View) -> Edge:
    is_plain = view.dtype == source.result.dtype and not (view.offset or view.is_moved or view.is_guarded)
    if source.base is None and is_plain and not (target.is_matmul or source.result.is_moved):
        walked = [(n, stride) for n, stride in zip(target.space, view.strides, strict=True) if stride]
        if walked == list(zip(source.result_space, source.result.strides, strict=True)):
            axes = tuple(axis for axis, stride in enumerate(view.strides) if not stride)
            return Edge(source, target, "stretched" if axes else "same", axes)
    return Edge(source, target, "stored")


def _overwrite_edges(update: Node, nodes: dict[int, Node]) -> Iterator[Edge]:
    """An update waits for every reader of the old version. One that it cannot disturb may join it."""
    written = update.result._replace(slot=update.base)
    for node in nodes.values():
        if node is not update and (views := [view for view in node.reads if view.slot == update.base]):
            disturbed = [view for view in views if not view.is_apart]
            if node.operation.avoids_update or not disturbed:
                yield Edge(node, update, "apart")
                continue
            is_once = not (written.is_moved or update.operation.collides or node.is_matmul)
            is_identical = is_once and node.space == update.space and {*disturbed} == {written}
            yield Edge(node, update, "overwrites" if is_identical else "stored")


def _squeezed(shape: Shape) -> Shape:
    return tuple(n for n in shape if n != 1)

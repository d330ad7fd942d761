"""A batch as a graph: the entries that must run, what each reads, and which edges can be fused."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator

from clarray.engine.batch import Batch
from clarray.engine.schedule import hulls, lowering, substitution, unrolling, updates
from clarray.engine.storage import HELD, RETAINED, SPARED
from clarray.ir.index import Offset, Span
from clarray.ir.nodes import Edge, Node, Nodes, View
from clarray.spec import dtypes
from clarray.spec.features import Features
from clarray.spec.layout import Layout, Shape, dense


def build(batch: Batch, features: Features, plain: Collection[int]) -> list[Node]:
    """The nodes to run, in tape order. Those in the slots `plain` are taken as they were recorded."""
    every = _live_nodes(batch)
    for node in list(every.values()):
        if node.slot in plain:
            continue
        node.terms = [_whole_elements(term, every, features) for term in node.terms]
        if node.axes:
            every[node.slot] = unrolling.unrolled(node, every)
        elif node.base is not None:
            updates.widen(node, every, batch.values[node.base].layout)
    hulls.share([node for node in every.values() if node.axes and node.slot not in plain], every)
    nodes = {node.slot: node for node in substitution.choose(every, features, plain)}
    for node in reversed(nodes.values()):
        lowering.find_reads(node)
        node.edges = [node.edge_from(nodes[v.slot], v) for v in node.reads if v.slot in nodes]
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


def _whole_elements(term: View | int, nodes: Nodes, features: Features) -> View | int:
    """A view of the parts of a pending complex value, as one of its elements, so that the two can fuse."""
    if not isinstance(term, View) or term.offset or term.is_indirect or term.slot not in nodes:
        return term
    source = nodes[term.slot]
    if source.result.dtype.kind != "c" or term.dtype != dtypes.real_part(source.result.dtype):
        return term
    if source.base is not None or any(stride % 2 for stride in term.strides):
        return term
    if features.is_cpu and not source.takes_work:  # its reader would lose its vectors
        return term
    strides, part = tuple(stride // 2 for stride in term.strides), 1 if term.start % 2 else 0
    return term._replace(
        dtype=source.result.dtype, strides=strides, span=term.span // 2, start=term.start // 2, part=part
    )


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


def _live_nodes(batch: Batch) -> dict[int, Node]:
    """The entries that something needs."""
    ever_read = {batch.slots[value] for entry in batch.entries for value in entry.inputs}
    first_scalars = [0, *itertools.accumulate(len(entry.scalars) for entry in batch.entries)]
    nodes: list[Node] = []
    needed: set[int] = set()
    for slot in reversed(range(len(batch.entries))):
        # A dropped result that nothing read is computed, so that a timing loop measures real work.
        is_wanted = bool(batch.state(slot) & HELD) or not (slot in ever_read or batch.state(slot) & SPARED)
        if is_wanted or slot in needed:
            nodes.append(_node(batch, slot, first_scalars[slot], is_wanted))
            needed.update(batch.slots[value] for value in batch.entries[slot].inputs)
    live = {node.slot: node for node in nodes}
    for slot, entry in enumerate(batch.entries):
        if entry.operation.kind == "output" and batch.slots[entry.inputs[0]] in live and slot not in live:
            live[slot] = _node(batch, slot, first_scalars[slot], True)  # its kernels write it anyway
    return dict(sorted(live.items()))


def _node(batch: Batch, slot: int, first_scalar: int, is_wanted: bool) -> Node:
    entry = batch.entries[slot]
    operation = entry.operation
    scalars, numbers = itertools.count(first_scalar), itertools.count()

    def view(own: int | None, layout: Layout, shape: Shape, whole: Layout, axes: Shape | None = None) -> View:
        itemsize = layout.dtype.itemsize
        walked = zip(shape if axes is None else axes, layout.broadcast_strides(shape), strict=True)
        strides = tuple(stride // itemsize for n, stride in walked if n != 1)
        return View(own, layout.dtype, strides, whole.nbytes // itemsize)

    def placed(read: View, number: int, layout: Layout) -> View:
        """With the offset of an input. An argument stands for it, unless it is part of the structure."""
        (offset, is_aligned), itemsize = batch.offset_of(entry, number), layout.dtype.itemsize
        if (slot, number) in batch.placed:
            return read._replace(start=batch.known[offset] // itemsize)
        is_whole = layout.is_dense and layout.size == read.span
        if not read.is_indirect and (is_whole or not (offset or layout.size < read.span)):
            return read
        return read._replace(offset=Offset(offset, itemsize, is_aligned, read.span))

    terms: list[View | int] = []
    for _, layout, window in operation.arguments:
        if layout is None:
            terms.append(next(scalars))
        else:
            value = entry.inputs[number := next(numbers)]
            shape = layout.shape if window else operation.shape
            read = view(batch.slots[value], layout, shape, value.layout, operation.shape)
            spans = tuple(
                Span(start, length, border) if start or length != n else None
                for (start, border), length, n in zip(window, shape, operation.shape, strict=False)
                if n != 1
            )
            read = read._replace(
                is_indirect=operation.layouts[number] is None,
                is_apart=(slot, number) in batch.apart,
                window=spans if any(spans) else (),
            )
            terms.append(placed(read, number, layout))
    if operation.position and (counted := operation.position.layout):
        terms.append(view(None, counted, operation.shape, counted))
    if operation.scatters:
        written = operation.result if operation.is_update else dense((), operation.result.dtype)
        result = view(slot, written, operation.shape, entry.layout)._replace(is_indirect=True)
    else:
        result = view(slot, operation.result, operation.result.shape, entry.layout)
    base = None
    if operation.is_update:
        base, result = batch.slots[entry.inputs[-1]], placed(result, next(numbers), operation.result)
    is_held, is_ordered = bool(batch.state(slot) & HELD), batch.interprets and operation.is_ordered
    return Node(slot, operation, terms, result, base, is_held, is_wanted, is_ordered)


def _overwrite_edges(update: Node, nodes: dict[int, Node]) -> Iterator[Edge]:
    """An update waits for every reader of the old version. One that it cannot disturb may join it."""
    written = update.result._replace(slot=update.base)
    for node in nodes.values():
        if node is not update and (views := [view for view in node.reads if view.slot == update.base]):
            disturbed = [view for view in views if not view.is_apart]
            if node.operation.avoids_update or not disturbed:
                yield Edge(node, update, "apart")
                continue
            is_once = not (written.is_indirect or update.operation.collides or node.is_matmul)
            is_identical = is_once and node.space == update.space and all(v == written for v in disturbed)
            yield Edge(node, update, "overwrites" if is_identical else "stored")

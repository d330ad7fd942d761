"""The nodes of a batch's graph, and their reads."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from clarray.ir import index
from clarray.ir.index import Box, Index, Offset, Span
from clarray.ir.operation import Call, Operation
from clarray.ir.ops.composite import Composite
from clarray.ir.ops.reducers import MATMUL
from clarray.spec.dtypes import DType
from clarray.spec.layout import Shape

#: A library's kernel takes longer to compile again than a smaller call could save.
_LEAST_FUSING_CALL = 1024

Coordinates = tuple[Index, ...]
#: A coordinate and a bound, and whether it must have reached the bound or not.
Test = tuple[Index, int, bool]


class View(NamedTuple):
    """A read or a write of a value, with a stride in elements for each axis of a node's space."""

    #: The value's slot; None for a position.
    slot: int | None
    dtype: DType
    strides: tuple[int, ...]
    #: The number of elements in the whole value.
    span: int
    #: It starts at this element, counted from `offset` if there is one.
    start: int = 0
    offset: Offset | None = None
    #: Whether the strides do not tell all, so that any part of the value may be touched.
    is_indirect: bool = False
    #: Whether the update of its value, if there is one, writes none of these elements.
    is_apart: bool = False
    #: Where it lies along each axis, if it does not fill the space.
    window: tuple[Span | None, ...] = ()
    #: 0 or 1 if only the real or the imaginary part of each element is taken.
    part: int | None = None

    @property
    def is_at_start(self) -> bool:
        return not (self.is_indirect or self.window or self.start or (self.offset and self.offset.number))

    def extents(self, space: Shape) -> Shape:
        if not self.window:
            return space
        return tuple(span.length if span else n for span, n in zip(self.window, space, strict=True))

    def own(self, at: Coordinates, box: Box) -> Coordinates:
        """Its own coordinates, where the node's are `at`."""
        if not self.window:
            return at
        return tuple(box.within(i, span) if span else i for i, span in zip(at, self.window, strict=True))

    def address(self, own: Coordinates) -> Index:
        address = index.combination(self.start, self.strides, own)
        return Index(address.constant, {**address.terms, self.offset: 1}) if self.offset else address


def tests(window: Sequence[Span | None], space: Shape, at: Coordinates, box: Box) -> list[Test] | None:
    """What remains to be tested for `at` to be inside a window; None if it never is."""
    wanted: list[Test] = []
    for span, n, own in zip(window, space, at, strict=False):
        if span and span.border == "inside":
            wanted += [(own, span.start, True)] if span.start else []
            wanted += [(own, end, False)] if (end := span.start + span.length) != n else []
    trial = Box(box.ranges)  # a window that is never met makes no cuts
    if any(trial.reaches(own, bound) == (not must) for own, bound, must in wanted):
        return None
    return [test for test in wanted if box.reaches(*test[:2]) is None]


class Edge(NamedTuple):
    """`target` cannot run before `source`. They can share a kernel, unless the kind is "stored".

    same: the target needs each element just where the source makes it.
    overwrites: the target writes each element just where the source reads it.
    apart: the target writes the value that the source reads, but other elements of it.
    broadcast: the target broadcasts the source along `axes`.
    """

    source: Node
    target: Node
    kind: Literal["same", "overwrites", "apart", "broadcast", "stored"]
    axes: tuple[int, ...] = ()


class Node:
    """An entry, over its space: its shape without the axes of length 1."""

    def __init__(
        self,
        slot: int,
        operation: Operation,
        terms: Sequence[View | int],
        result: View,
        base: int | None,
        is_held: bool,
        is_wanted: bool,
        is_ordered: bool = False,
    ) -> None:
        self.slot, self.bit, self.operation = slot, 1 << slot, operation
        #: Its operands: views, and the batch's scalars by number.
        self.terms = terms
        self.space = squeezed(operation.shape)
        long_axes = [axis for axis, n in enumerate(operation.shape) if n != 1]
        self.axes = tuple(long_axes.index(axis) for axis in operation.axes if axis in long_axes)
        #: Whether it is a product in tiles, which shares its kernel only with work on its results.
        self.is_matmul = operation.function is MATMUL and not is_ordered
        #: Whether it takes its terms in the interpreter's order.
        self.is_ordered = is_ordered
        self.call = operation.function if isinstance(operation.function, Call) else None
        self.result, self.result_space = result, squeezed(operation.result.shape)
        #: The slot of the version that it changes in place.
        self.base = base
        self.is_held, self.is_wanted = is_held, is_wanted
        #: If the operation applies within a window only: that. Around it, the node is its last term.
        self.window: tuple[Span | None, ...] = ()
        #: By the number of a term: the node that is computed in its place.
        self.substituted: dict[int, Node] = {}
        #: What its kernel reads for it, the slots of the entries that it computes on the way, and their cost.
        self.reads: list[View] = []
        self.scalars: set[int] = set()
        self.entries = {slot}
        self.whole_cost = 0
        #: Whether it has a reader that no kernel can share with it.
        self.is_viewed = False
        self.edges: list[Edge] = []
        #: The bits of the nodes that read it.
        self.readers = 0
        #: The axes of each reduction or scan that it could be fused into, element by element.
        self.feeds = {self.axes} if self.axes else set()
        #: The bits of the nodes that its kernel, or that of each of its readers, must read from memory.
        self.awaits = 0
        #: Whether its group computes it once for each result of a reduction.
        self.per_row = False
        self._maps: dict[int, Coordinates] = {}

    @property
    def is_kept(self) -> bool:
        """Whether its result goes to memory even if every reader is fused with it."""
        return self.is_wanted or self.base is not None

    @property
    def cost(self) -> int:
        """Roughly the instructions that its own operation takes."""
        function = self.operation.function
        steps = [step.source for step in function.steps] if isinstance(function, Composite) else [function]
        return sum(getattr(step, "cost", 0) for step in steps) * (
            4 if self.operation.dtype.kind == "c" else 1
        )

    @property
    def takes_work(self) -> bool:
        """Whether it is a call that work on its result fuses into."""
        return self.takes_loads or bool(self.call and self.call.fuses == "result")

    @property
    def takes_loads(self) -> bool:
        """Whether work on its first input does too."""
        return bool(self.call and self.call.fuses is True) and self.result.span >= _LEAST_FUSING_CALL

    @property
    def views(self) -> list[tuple[int, View]]:
        """The terms that read a value, with their numbers."""
        return [(n, t) for n, t in enumerate(self.terms) if isinstance(t, View) and t.slot is not None]

    def edge_from(self, source: Node, view: View) -> Edge:
        is_plain = view.dtype == source.result.dtype and view.is_at_start
        if source.base is None and is_plain and not (self.is_matmul or source.result.is_indirect):
            walked = [(n, stride) for n, stride in zip(self.space, view.strides, strict=True) if stride]
            if walked == list(zip(source.result_space, source.result.strides, strict=True)):
                axes = tuple(axis for axis, stride in enumerate(view.strides) if not stride)
                return Edge(source, self, "broadcast" if axes else "same", axes)
        return Edge(source, self, "stored")

    def coordinates_in(self, source: Node, number: int, at: Coordinates, box: Box) -> Coordinates:
        """Where a term reads its source, for the node's own coordinates `at`."""
        view = self.terms[number]
        assert isinstance(view, View)
        if not source.space:
            return ()
        if number not in self._maps:
            # The view's own extents tell which rows it stays within, though `at` may leave them.
            address = view.address(index.identity(range(len(self.space))))
            own_box = index.whole(view.extents(self.space))
            self._maps[number] = own_box.coordinates(address, source.result.strides)
        own = view.own(at, box)
        return tuple(box.composed(each, own) for each in self._maps[number])


def reads_behind(top: Node, nodes: Nodes, goes_on: Callable[[Node], bool]) -> Iterator[tuple[Node, View]]:
    """Each read, with its reader, of a node and of those sources to which the search `goes_on`."""
    waiting, seen = [top], {top}
    while waiting:
        for _, view in (reader := waiting.pop()).views:
            yield reader, view
            if (source := nodes.get(view.slot)) and source not in seen and goes_on(source):
                seen.add(source)
                waiting.append(source)


def squeezed(shape: Shape) -> Shape:
    return tuple(n for n in shape if n != 1)


#: By slot. A position has no slot, and so finds none.
Nodes = dict[Any, Node]

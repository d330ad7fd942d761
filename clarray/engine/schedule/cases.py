"""Gives a job a case of its own for each large box in which no test is needed."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

from clarray.codegen.fused.space import REACH
from clarray.codegen.job import Body, Case, Store
from clarray.engine.batch import OFFSET_ALIGNMENT
from clarray.engine.schedule import fusion_costs
from clarray.engine.schedule.fusion import Group
from clarray.engine.schedule.lowering import Arguments, Lowering, Result, number
from clarray.engine.schedule.walks import MOST_CHANNELS, Walk, stores_at
from clarray.ir import index
from clarray.ir.index import Box, Range
from clarray.ir.nodes import Coordinates, Node, View
from clarray.ir.operation import JOIN
from clarray.spec.features import Features
from clarray.spec.layout import Shape

_MOST_BOXES = 12
MOST_INSTRUCTIONS = 1024  # in all cases but the first and the general one


def shares_loads(group: Group) -> bool:
    """Whether it reads a value through views that are small shifts of each other, and nothing in tiles."""
    views = [
        view._replace(is_apart=False)
        for node in group.nodes
        for view in node.reads
        if view.slot is not None and not (node.per_row or view.is_indirect) and any(view.strides)
    ]
    if not any(view.start for view in views):
        return False
    origins = Arguments(len(group.space))
    if not any(any(origins.origin(view)[1]) for view in views):
        return False
    return not fusion_costs.walks_crosswise(group.space, [*views, *(node.result for node in group.stored)])


class _AroundCases(Lowering):
    """Leaves to the cases all that comes before the reductions, the scans and the scatters."""

    def __init__(self, group: Group, space: Shape, arguments: Arguments) -> None:
        super().__init__(arguments, index.whole(space), group.by_slot, group.axes)
        self.late: set[int | None] = set()
        for node in group.nodes:
            is_late = node.per_row or node.operation.kind != "map" or node.operation.scatters
            if is_late or any(view.slot in self.late for view in node.reads):
                self.late.add(node.slot)
        #: What the cases must give: a member, or one of its terms, at some coordinates.
        self.outputs: dict[tuple[Node, int | None, Coordinates], int] = {}

    def member(self, node: Node) -> Result:
        if node.slot in self.late:
            return super().member(node)
        return self._add("case", node.result.dtype, source=number(self.outputs, (node, None, self.at)))

    def _term(self, node: Node, term: int, at: Coordinates) -> Result:
        view = node.terms[term]
        # A member may also be substituted at other coordinates, for which the cases have no value.
        is_everywhere = at == self.at and not (node.per_row or node.window or node.operation.function is JOIN)
        is_read = isinstance(view, View) and view.slot is not None and view.slot not in self._members
        if (
            node.slot in self.late
            and is_everywhere
            and is_read
            and self.late.isdisjoint(_slots_behind(node, term))
        ):
            dtype = node.operation.operands[term].dtype
            return self._add("case", dtype, source=number(self.outputs, (node, term, self.at)))
        return super()._term(node, term, at)


def _slots_behind(node: Node, term: int) -> Iterator[int | None]:
    waiting, seen = [node.substituted.get(term)], set()
    while waiting:
        if (source := waiting.pop()) and source not in seen:
            seen.add(source)
            yield from (view.slot for own, view in source.views if own not in source.substituted)
            waiting += source.substituted.values()


def in_cases(
    group: Group, walk: Walk, features: Features
) -> tuple[Lowering, list[Store], list[tuple[Box, Case]]] | None:
    """The main body, its stores, and the cases. The last of those is right everywhere."""
    alignment = 1 if features.is_cpu else OFFSET_ALIGNMENT
    around = _AroundCases(group, walk.space, Arguments(len(walk.space), alignment))
    stores = stores_at(group, around, walk.points, around.late)

    def case(ranges: Sequence[Range], arguments: Arguments) -> tuple[Box, Case]:
        lowering = Lowering(arguments, Box(ranges), group.by_slot, group.axes, is_case=True)
        for lowering.at in walk.points:
            for node in group.nodes:  # in order, which keeps the recursion shallow
                if node.slot not in around.late:
                    lowering.member(node)
        outputs = []
        for node, term, lowering.at in around.outputs:
            outputs.append(lowering.member(node) if term is None else lowering.member_term(node, term))
        return lowering.box, Case(
            Body(tuple(lowering.instructions), ()), tuple(own.number for own in outputs)
        )

    general = case(around.box.ranges, around.arguments)
    if not features.is_cpu and _has_short_rows(group, general[0]):
        return None
    boxes = _boxes(general[0], lambda ranges: case(ranges, around.arguments.copy())[0])
    cases: list[tuple[Box, Case]] = []
    for box in sorted(boxes, key=_size, reverse=True)[:_MOST_BOXES]:
        if sum(len(own.body.instructions) for _, own in cases[1:]) < MOST_INSTRUCTIONS:
            cases.append(general if box is general[0] else case(box.ranges, around.arguments))
    if not (cases and around.outputs):
        return None
    return around, stores, [*cases, general]


def _has_short_rows(group: Group, box: Box) -> bool:
    """Whether neighbouring work-items would take different cases all over, as in a stack of channels."""
    strides = group.stored[0].result.strides
    return not group.axes and any(
        strides[axis] == 1 and group.space[axis] <= MOST_CHANNELS for axis in box.cuts
    )


def _boxes(whole: Box, tried: Callable[[Sequence[Range]], Box]) -> list[Box]:
    """The large boxes in which there is nothing to cut. `tried` finds the cuts within some ranges."""
    waiting, found = [whole], []
    for _ in range(3 * _MOST_BOXES):
        if not waiting:
            break
        if not (box := waiting.pop()).cuts:
            found.append(box)
            continue
        parts = [_wide_parts(own, box.cuts.get(axis, [])) for axis, own in enumerate(box.ranges)]
        waiting += map(tried, itertools.islice(itertools.product(*parts), _MOST_BOXES))
    return found


def _wide_parts(whole: Range, cuts: list[int]) -> list[Range]:
    """The others are borders, which the general case takes."""
    parts = list(itertools.pairwise([whole[0], *sorted(cuts), whole[1]]))
    longest = max(high - low for low, high in parts)
    return [
        (low, high)
        for low, high in parts
        if 4 * (high - low) >= longest or (high - low > REACH and 32 * (high - low) >= longest)
    ]


def _size(box: Box) -> int:
    return math.prod(high - low for low, high in box.ranges)

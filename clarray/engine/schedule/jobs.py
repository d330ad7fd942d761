"""Writes a group as a job, with a case of its own for each large box in which no test is needed."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from clarray.codegen.fused.choices import is_bound_by_latency
from clarray.codegen.fused.space import NARROW_LIMIT, REACH, TINY
from clarray.codegen.job import Body, Case, Job, Store
from clarray.engine.batch import OFFSET_ALIGNMENT
from clarray.engine.schedule import fusion_costs, placement
from clarray.engine.schedule.fusion import CALL_BYTES, Group
from clarray.engine.schedule.lowering import Arguments, Lowering, Result, number
from clarray.ir import index
from clarray.ir.index import Box, Index, Range
from clarray.ir.nodes import Coordinates, Node, View
from clarray.ir.operation import JOIN
from clarray.spec.features import Features
from clarray.spec.layout import Shape

_MOST_CHANNELS = 4 * TINY
_MOST_BOXES = 12
_MOST_INSTRUCTIONS = 1024  # in all cases but the first and the general one


class Lowered(NamedTuple):
    job: Job
    arguments: Arguments
    #: Whether the device takes the arguments of the job that the group was meant to be.
    fits: bool


def lowered(group: Group, features: Features, scalar_bytes: Sequence[int]) -> Lowered:
    def fits(job: Job, arguments: Arguments) -> bool:
        scalars = sum(scalar_bytes[own] for own in arguments.scalars)
        return parameter_bytes(job) + scalars <= features.max_parameter_size

    def plainly(walk: _Walk) -> tuple[Job, Lowering]:
        lowering = Lowering(Arguments(len(walk.space)), index.whole(walk.space), group.by_slot, group.axes)
        return _job(group, lowering, _stores(group, lowering, walk.points)), lowering

    if group.call and not group.call.takes_work:
        return Lowered(*_called_alone(group, group.call), True)
    if group.call:
        called = _called(group, group.call)
        return Lowered(*called, fits(*called))
    job, plain = plainly(walk := _unrolled(group.space, []))
    is_product = group.anchor and group.anchor.is_matmul
    size = math.prod(group.space)
    is_large = size >= placement.LEAST_SIZE and not (is_product or is_bound_by_latency(size, features))
    if is_large and (channels := _over_channels(group, plain.box, features)):
        wide_job, wide = plainly(channels)
        if len(wide.instructions) <= _MOST_INSTRUCTIONS and fits(wide_job, wide.arguments):
            job, plain, walk = wide_job, wide, channels
    if is_large and (plain.box.cuts or _shares_loads(group)) and (cased := _in_cases(group, walk, features)):
        return Lowered(*cased, True) if fits(*cased) else Lowered(job, plain.arguments, False)
    is_simple = all(len(node.entries) == 1 for node in group.nodes)
    return Lowered(job, plain.arguments, is_simple or fits(job, plain.arguments))


class _Walk(NamedTuple):
    """A kernel's space, and the coordinates in its group's that are computed for each element of it."""

    space: Shape
    points: Sequence[Coordinates]


def _unrolled(space: Shape, axes: Collection[int]) -> _Walk:
    choices = [
        [*map(Index, range(operator.index(n)))] if axis in axes else [index.variable(axis)]
        for axis, n in enumerate(space)
    ]
    return _Walk(
        tuple(1 if axis in axes else n for axis, n in enumerate(space)), [*itertools.product(*choices)]
    )


def _over_channels(group: Group, box: Box, features: Features) -> _Walk | None:
    """A walk that takes all parts of a stack at once, if they are interleaved or are made from one input."""
    axes = {axis for axis in box.cuts if group.space[axis] <= _MOST_CHANNELS}
    strides = group.stored[0].result.strides
    if features.is_cpu and not group.axes:  # whose vectors would take a pass over memory for each channel
        inner = (axis for axis, n in enumerate(group.space) if n <= TINY and strides[axis] == 1)
        axes.update(axis for axis in inner if any(strides[cut] == group.space[axis] for cut in box.cuts))
    if not axes or group.axes or any(node.operation.scatters for node in group.nodes):
        return None
    if math.prod(group.space[axis] for axis in axes) > _MOST_CHANNELS:
        return None
    walk = _unrolled(group.space, axes)
    if any(strides[axis] == 1 for axis in axes):
        return walk
    size, unread = math.prod(walk.space), {view.slot: view.span for view in group.views}
    for at in walk.points:
        lowering = Lowering(Arguments(len(at)), index.whole(walk.space), group.by_slot)
        _stores(group, lowering, [at])
        for slot in {view.slot for view in lowering.reads if view.slot is not None and view.span >= size}:
            unread[slot] -= size
    return walk if any(rest < 0 for rest in unread.values()) else None


def _stores(group: Group, lowering: Lowering, points: Sequence[Coordinates]) -> list[Store]:
    is_cased = isinstance(lowering, _AroundCases)
    late = lowering.late if isinstance(lowering, _AroundCases) else group.by_slot
    stores = []
    for lowering.at in points:
        values = {
            node: lowering.member(node) for node in group.nodes if node in group.stored or node.slot in late
        }
        for node in sorted(group.stored, key=lambda node: node.slot):
            if combine := node.operation.scatters:
                line = lowering.scatter_address(node), combine
                stores.append(Store(lowering.arguments.line(node.result), values[node].number, *line))
            else:
                stores.append(Store(lowering.result(node, is_cased and not group.axes), values[node].number))
    return stores


def _job(
    group: Group, lowering: Lowering, stores: list[Store], cases: Sequence[tuple[Box, Case]] = ()
) -> Job:
    arguments = lowering.arguments
    for slot in [
        *(node.base for node in group.stored),
        *sorted(v.slot for v in group.views if v.slot is not None),
    ]:
        if slot is not None:
            number(arguments.slots, slot)
    body = Body(tuple(lowering.instructions), tuple(stores), tuple(case for _, case in cases))
    boxes = tuple(box.ranges for box, _ in cases[:-1])
    extents = tuple(high for _, high in lowering.box.ranges)
    job = Job(body, tuple(arguments.operands), extents, group.axes, len(arguments.slots), boxes)
    return job._replace(is_ordered=any(node.is_ordered for node in group.nodes))


def _called_alone(group: Group, call: Node) -> tuple[Job, Arguments]:
    arguments = Arguments(1)
    slots = [*(node.slot for node in group.nodes), *(view.slot for _, view in call.views)]
    for slot in [*slots, *(node.base for node in group.nodes if node.base is not None)]:
        number(arguments.slots, slot)
    arguments.scalars = {own: at for at, own in enumerate(sorted(call.scalars))}
    buffers = tuple(arguments.slots[slot or 0] for slot in slots)
    return Job(Body((), ()), (), (), (), len(arguments.slots), call_buffers=buffers), arguments


def _called(group: Group, call: Node) -> tuple[Job, Arguments]:
    """The work before and after a call is done for one element at a time, given its number in memory."""
    arguments, cases, span = Arguments(1), [], call.result.span
    for term in call.terms:
        if not isinstance(term, View):
            number(arguments.scalars, term)
    after = Lowering(arguments, index.whole([span]), group.by_slot)
    after.at = after.box.coordinates(index.variable(0), call.result.strides)
    after.member(call)
    stores = _stores(group, after, [after.at])
    if source := call.substituted.get(0):
        before = Lowering(arguments, index.whole([source.result.span]), {})
        before.at = before.box.coordinates(index.variable(0), source.result.strides)
        outputs = (before.member(source).number,)
        cases.append((before.box, Case(Body(tuple(before.instructions), ()), outputs)))
        span = max(span, source.result.span)
    job = _job(group, after, stores, cases)
    # A buffer that is fused away is never touched, but something must be passed for it.
    result = job.operands[stores[0].operand].buffer or 0
    inputs = [
        result if own in call.substituted else arguments.slots[view.slot or 0] for own, view in call.views
    ]
    return job._replace(extents=(span,), call_buffers=(result, *inputs)), arguments


def _shares_loads(group: Group) -> bool:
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
        is_everywhere = not (node.per_row or node.window or node.operation.function is JOIN)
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


def _in_cases(group: Group, walk: _Walk, features: Features) -> tuple[Job, Arguments] | None:
    alignment = 1 if features.is_cpu else OFFSET_ALIGNMENT
    around = _AroundCases(group, walk.space, Arguments(len(walk.space), alignment))
    stores = _stores(group, around, walk.points)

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
        if sum(len(own.body.instructions) for _, own in cases[1:]) < _MOST_INSTRUCTIONS:
            cases.append(general if box is general[0] else case(box.ranges, around.arguments))
    if not (cases and around.outputs):
        return None
    return _job(group, around, stores, [*cases, general]), around.arguments


def _has_short_rows(group: Group, box: Box) -> bool:
    """Whether neighbouring work-items would take different cases all over, as in a stack of channels."""
    strides = group.stored[0].result.strides
    return not group.axes and any(
        strides[axis] == 1 and group.space[axis] <= _MOST_CHANNELS for axis in box.cuts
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


def parameter_bytes(job: Job) -> int:
    """An upper bound, without the scalars. A pointer may need padding."""
    origins = {operand._replace(shift=()) for operand in job.operands}
    pointers = len({(o.buffer, o.dtype) for o in origins if o.buffer is not None}) + 16 * bool(job.axes)
    written = [job.operands[store.operand].buffer for store in job.body.stores]
    pointers += len(written) - len(set(written))  # each store has its own
    numbers = sum((o.offset is not None or bool(o.start)) + o.is_flat for o in origins)
    numbers += len({each for o in origins for each in enumerate(o.strides) if not -1 <= each[1] <= TINY})
    numbers += len({end for box in job.boxes for ends in box for end in ends}) + 5 * len(job.extents) + 12
    is_wide = max([math.prod(job.extents), *(o.span for o in origins)]) > NARROW_LIMIT
    return 12 * pointers + (8 if is_wide else 4) * numbers + (CALL_BYTES if job.call_buffers else 0)

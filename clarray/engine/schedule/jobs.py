"""Writes a group as a job."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from clarray.codegen.fused.choices import is_bound_by_latency
from clarray.codegen.fused.space import NARROW_LIMIT, TINY
from clarray.codegen.job import Body, Case, Job, Store
from clarray.engine.schedule import placement
from clarray.engine.schedule.cases import MOST_INSTRUCTIONS, in_cases, shares_loads
from clarray.engine.schedule.fusion import CALL_BYTES, Group
from clarray.engine.schedule.lowering import Arguments, Lowering, number
from clarray.engine.schedule.walks import Walk, over_channels, stores_at, unrolled
from clarray.ir import index
from clarray.ir.index import Box
from clarray.ir.nodes import Node, View
from clarray.spec.features import Features


class Lowered(NamedTuple):
    job: Job
    arguments: Arguments
    #: Whether the device takes the arguments of the job that the group was meant to be.
    fits: bool


def lowered(group: Group, features: Features, scalar_bytes: Sequence[int]) -> Lowered:
    def fits(job: Job, arguments: Arguments) -> bool:
        scalars = sum(scalar_bytes[own] for own in arguments.scalars)
        return parameter_bytes(job) + scalars <= features.max_parameter_size

    def plainly(walk: Walk) -> tuple[Job, Lowering]:
        lowering = Lowering(Arguments(len(walk.space)), index.whole(walk.space), group.by_slot, group.axes)
        return _job(group, lowering, stores_at(group, lowering, walk.points)), lowering

    if group.call and not group.call.takes_work:
        return Lowered(*_called_alone(group, group.call), True)
    if group.call:
        called = _called(group, group.call)
        return Lowered(*called, fits(*called))
    job, plain = plainly(walk := unrolled(group.space, []))
    is_product = group.anchor and group.anchor.is_matmul
    size = math.prod(group.space)
    is_large = size >= placement.LEAST_SIZE and not (is_product or is_bound_by_latency(size, features))
    if is_large and (channels := over_channels(group, plain.box, features)):
        wide_job, wide = plainly(channels)
        if len(wide.instructions) <= MOST_INSTRUCTIONS and fits(wide_job, wide.arguments):
            job, plain, walk = wide_job, wide, channels
    if is_large and (plain.box.cuts or shares_loads(group)) and (parts := in_cases(group, walk, features)):
        cased = _job(group, *parts), parts[0].arguments
        return Lowered(*cased, True) if fits(*cased) else Lowered(job, plain.arguments, False)
    is_simple = all(len(node.entries) == 1 for node in group.nodes)
    return Lowered(job, plain.arguments, is_simple or fits(job, plain.arguments))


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
    after.flatten(call)
    after.member(call)
    stores = stores_at(group, after, [after.at])
    if source := call.substituted.get(0):
        before = Lowering(arguments, index.whole([source.result.span]), {})
        before.flatten(source)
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

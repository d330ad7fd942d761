"""Turns a batch into steps, and decides which buffers each reuses and frees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from clarray.codegen.job import Job
from clarray.engine.batch import Batch
from clarray.engine.schedule import fusion, graph, jobs
from clarray.engine.schedule.fusion import Group
from clarray.engine.schedule.steps import Output, Step, in_sequences
from clarray.engine.storage import HELD, LENT, RETAINED
from clarray.ir.nodes import Node
from clarray.spec.features import Features

#: In bytes: about the largest cache of a desktop's processor.
LEAST_STREAMED = 32 << 20


class Plan:
    """Steps, with the sizes of each in one batch."""

    __slots__ = ("is_brief", "sizes", "stages", "stamp", "steps")

    def __init__(self, steps: Sequence[Step], sizes: Sequence[Sequence[int]], is_brief: bool) -> None:
        self.steps, self.sizes, self.is_brief = steps, sizes, is_brief
        #: The steps that have run with their launches, and the state of the tuner that chose those.
        self.stages: list[Any] = []
        self.stamp: object = None


def make(batch: Batch, features: Features) -> tuple[Sequence[Step], tuple[Sequence[int], ...]]:
    """The steps, and the sizes of each."""
    scalar_bytes = [
        max(8, argument.dtype.itemsize)
        for entry in batch.entries
        for argument in entry.operation.arguments
        if argument.layout is None
    ]
    plain: set[int] = set()
    while True:  # until no kernel has more arguments than the device takes
        groups = fusion.partition(graph.build(batch, features, plain), features, scalar_bytes)
        lowered = [jobs.lowered(group, features, scalar_bytes) for group in groups]
        crowded = {slot for g, own in zip(groups, lowered, strict=True) if not own.fits for slot in g.entries}
        if crowded <= plain:
            break
        plain |= crowded
    steps: Sequence[Step] = list(map(_step, groups, lowered))
    last_use = {slot: step for step in steps for slot in step.slots}
    for group, step in zip(groups, steps, strict=True):
        step.released = [
            s for s in step.slots if last_use[s] is step and not batch.state(s) & (HELD | RETAINED)
        ]
        donors = {s for s in step.released if not batch.state(s) & LENT} - {
            node.base for node in group.stored
        }
        for node in group.stored:
            donor = node.base if node.base is not None else _take_donor(node, group, donors, batch)
            if node.base is not None and batch.state(node.base) & RETAINED:
                step.preserved.append(node.base)
            number = None if donor is None else step.slots.index(donor)
            step.outputs.append(Output(step.slots.index(node.slot), node.slot, number, node.result.dtype))
        if features.is_cpu:
            step.form = _with_streams(step, batch)
    steps = in_sequences(steps, features, scalar_bytes)
    return steps, tuple(step.without_sizes() for step in steps)


def _step(group: Group, lowered: jobs.Lowered) -> Step:
    job, arguments, _ = lowered
    step = Step(job, list(arguments.slots), list(arguments.scalars), list(arguments.offsets))
    step.entries, step.call = group.entries, group.call.slot if group.call else None
    return step


def _with_streams(step: Step, batch: Batch) -> Job:
    """Mark what no cache could keep. A result in place finds its lines there all the same."""
    large = {at for at, slot in enumerate(step.slots) if batch.values[slot].layout.nbytes >= LEAST_STREAMED}
    large -= {output.buffer for output in step.outputs if output.donor is not None}
    operands = (own._replace(is_streamed=own.buffer in large) for own in step.form.operands)
    return step.form._replace(operands=tuple(operands))


def _take_donor(node: Node, group: Group, donors: set[int], batch: Batch) -> int | None:
    """A dying input that the group reads only where, and just before, it writes this result."""
    result = node.result
    if node.result_space != group.space or result.is_indirect or group.call:
        return None
    for slot in sorted(donors):
        whole, views = batch.values[slot].layout, [view for view in group.views if view.slot == slot]
        if (
            views
            and whole.size == result.span
            and whole.dtype.itemsize == result.dtype.itemsize
            and all(
                v.is_at_start and v.strides == result.strides and v.dtype.itemsize == result.dtype.itemsize
                for v in views
            )
        ):
            donors.remove(slot)
            return slot
    return None

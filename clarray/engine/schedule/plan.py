"""Turns a batch into steps: a job for each group, and the buffers that it takes, reuses and frees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from clarray.codegen.job import Job
from clarray.engine.batch import Batch
from clarray.engine.schedule import fusion, graph, jobs
from clarray.engine.schedule.fusion import Group
from clarray.engine.storage import HELD, LENT, RETAINED
from clarray.ir.nodes import Node
from clarray.spec.dtypes import DType
from clarray.spec.features import Features


class Output(NamedTuple):
    #: Its number among the step's buffers, and its slot in the batch.
    buffer: int
    slot: int
    #: The number of the buffer that it takes over, or None if it needs a new one.
    donor: int | None
    dtype: DType


class Step:
    """One job of any sizes, and how it connects to a batch."""

    def __init__(self, form: Job, slots: list[int], scalars: list[int], offsets: list[int]) -> None:
        #: The job with each size replaced by its number.
        self.form = form
        #: The batch's slot, scalar and offset behind each of the job's.
        self.slots, self.scalars, self.offsets = slots, scalars, offsets
        #: The slots of all entries that it computes, stored or not.
        self.entries: set[int] = set()
        self.outputs: list[Output] = []
        #: The slots of old versions that must keep a copy, although they are updated in place.
        self.preserved: list[int] = []
        #: The slots whose buffers nothing needs afterwards.
        self.released: list[int] = []
        #: The slot of the entry whose `Call` it runs, which is no part of its form.
        self.call: int | None = None
        #: The planner's ways to launch it, and the state of the tuner that they were chosen under.
        self.replays: Any = None
        self.stamp: object = None

    def job(self, sizes: Sequence[Any]) -> Job:
        return _resized(self.form, sizes.__getitem__)


class Plan:
    """Steps, with the sizes of each in one batch."""

    __slots__ = ("bound", "is_brief", "runs", "shortcut", "sizes", "stamp", "steps")

    def __init__(self, steps: Sequence[Step], sizes: Sequence[Sequence[int]], is_brief: bool) -> None:
        self.steps, self.sizes, self.is_brief = steps, sizes, is_brief
        #: The launches of the steps that have run, and the state of the tuner that they were chosen under.
        self.bound: list[Any] = []
        self.stamp: object = None
        self.runs = 0
        self.shortcut: Callable[..., bool] | None = None


def make(batch: Batch, features: Features) -> tuple[list[Step], tuple[Sequence[int], ...]]:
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
    sizes: list[list[int]] = [[0, 1] for _ in groups]
    steps = list(map(_step, groups, lowered, sizes))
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
    return steps, tuple(map(tuple, sizes))


def _step(group: Group, lowered: jobs.Lowered, sizes: list[int]) -> Step:
    """Adds the job's distinct sizes to `sizes`."""

    def number(size: int) -> int:
        if size not in sizes:
            sizes.append(size)
        return sizes.index(size)

    job, arguments, _ = lowered
    step = Step(
        _resized(job, number), list(arguments.slots), list(arguments.scalars), list(arguments.offsets)
    )
    step.entries, step.call = group.entries, group.call.slot if group.call else None
    return step


def _resized(job: Job, size: Callable[[Any], Any]) -> Job:
    operands = (
        o._replace(strides=tuple(map(size, o.strides)), span=size(o.span), start=size(o.start))
        for o in job.operands
    )
    boxes = tuple(tuple((size(low), size(high)) for low, high in box) for box in job.boxes)
    return job._replace(operands=tuple(operands), extents=tuple(map(size, job.extents)), boxes=boxes)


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

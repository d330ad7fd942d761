"""A plan's steps: each is one job, with the buffers that it takes, reuses and frees."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from clarray.codegen.job import Body, Job, Part
from clarray.engine.schedule.jobs import parameter_bytes
from clarray.engine.schedule.lowering import number
from clarray.ir.operation import MOST_INTERPRETED
from clarray.ir.ops.formulas import ScalarOp
from clarray.ir.ops.user_code import UserOp
from clarray.spec.dtypes import DType
from clarray.spec.features import Features

#: One work-group does this many instructions in about the time of a launch.
_MOST_WORK = 8 * MOST_INTERPRETED
_MOST_PARTS = 16


class Output(NamedTuple):
    #: Its number among the step's buffers, and its slot in the batch.
    buffer: int
    slot: int
    #: The number of the buffer that it takes over, or None if it needs a new one.
    donor: int | None
    dtype: DType


class Step:
    """One job of any sizes, and how it connects to a batch."""

    def __init__(self, job: Job, slots: list[int], scalars: list[int], offsets: list[int]) -> None:
        #: The job. After `without_sizes`, each size is replaced by its number.
        self.form = job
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

    def without_sizes(self) -> tuple[int, ...]:
        """Take the job's distinct sizes out of it."""
        sizes = [0, 1]

        def numbered(size: int) -> int:
            if size not in sizes:
                sizes.append(size)
            return sizes.index(size)

        self.form = self.form.resized(numbered)
        return tuple(sizes)

    def job(self, sizes: Sequence[Any]) -> Job:
        return self.form.resized(sizes.__getitem__)


def in_sequences(steps: Sequence[Step], features: Features, scalar_bytes: Sequence[int]) -> Sequence[Step]:
    """Small maps that follow each other between larger work, as a grid's walls do, become one step.

    Without larger work they are the interpreter's, and until that is built, their own kernels serve again.
    """

    def argument_bytes(step: Step) -> int:
        return parameter_bytes(step.form) + sum(scalar_bytes[own] for own in step.scalars)

    if not features.long_loops or all(math.prod(s.form.extents) <= MOST_INTERPRETED for s in steps):
        return steps
    runs = _runs(steps, argument_bytes, features.max_parameter_size)
    return [_joined(run) if run[1:] else run[0] for run in runs]


def _runs(steps: Sequence[Step], weight: Callable[[Step], int], most: int) -> Iterator[list[Step]]:
    run: list[Step] = []
    for step in steps:
        is_open = bool(run) and len(run) < _MOST_PARTS and _is_slight(run[-1]) and _is_slight(step)
        if run and not (is_open and sum(map(weight, [*run, step])) <= most):
            yield run
            run = []
        run.append(step)
    yield run


def _is_slight(step: Step) -> bool:
    job = step.form
    if job.axes or job.call_buffers or job.body.cases or step.preserved:
        return False
    operations = [each.source for each in job.body.instructions if isinstance(each.source, ScalarOp)]
    if any(isinstance(op, UserOp) for op in operations):
        return False
    return math.prod(job.extents) * max(8, sum(op.cost for op in operations)) <= _MOST_WORK


def _joined(run: Sequence[Step]) -> Step:
    slots: dict[int, int] = {}
    scalars: dict[int, int] = {}
    offsets: dict[int, int] = {}
    parts = tuple(
        Part(
            step.form,
            tuple(number(slots, own) for own in step.slots),
            tuple(number(scalars, own) for own in step.scalars),
            tuple(number(offsets, own) for own in step.offsets),
        )
        for step in run
    )
    whole = Step(Job(Body((), ()), (), (), (), len(slots), parts=parts), [*slots], [*scalars], [*offsets])
    for step, (_, buffers, _, _) in zip(run, parts, strict=True):
        whole.entries |= step.entries
        whole.released += step.released
        for output in step.outputs:
            donor = None if output.donor is None else buffers[output.donor]
            whole.outputs.append(output._replace(buffer=buffers[output.buffer], donor=donor))
    return whole

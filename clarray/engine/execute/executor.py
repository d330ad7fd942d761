"""Runs a plan's steps on a batch, and knows at every moment how far it has come."""

from collections.abc import Sequence
from typing import Any

from clarray.engine.batch import Batch
from clarray.engine.execute import dispatch
from clarray.engine.execute.planner import Planner
from clarray.engine.schedule.plan import Plan, Step
from clarray.engine.storage import Value
from clarray.runtime.images import Attachments
from clarray.runtime.stream import Stream
from clarray.runtime.tuning.trials import Written
from clarray.runtime.tuning.tuner import Tuner, get_tuner


class Execution:
    """Small programs spend most of their time here, and plain loops are cheaper than comprehensions."""

    __slots__ = (
        "_batch",
        "_done",
        "_events",
        "_images",
        "_plan",
        "_planner",
        "_prepared",
        "_stream",
        "culprits",
    )

    #: The current step, with its launches, its blocks and the data of its arguments.
    _prepared: Any

    _images: Any

    def __init__(self, stream: Stream, planner: Planner, batch: Batch, plan: Plan) -> None:
        self._stream = stream
        self._planner = planner
        self._batch = batch
        self._plan = plan
        self._done = 0
        #: The events of the current step's launches so far.
        self._events: list[Any] = []
        #: After an error: the slots of the values that could not be computed.
        self.culprits: Sequence[int] = ()

    def run(self) -> None:
        tuner, plan = get_tuner(), self._plan
        if plan.stamp is not tuner._stamp:
            plan.bound, plan.runs, plan.shortcut, plan.stamp = [], 0, None, tuner._stamp
        for step in plan.steps:
            try:
                self._prepare(step, tuner)
                self._finish()
            except Exception:
                self.culprits = self.culprits or [output.slot for output in step.outputs]
                raise

    def left_over(self) -> list[Value]:
        """After `run` raised: the entries that have not run. An interrupted step is completed first."""
        if self._events and not self.culprits:  # it may have overwritten its inputs, so it cannot start again
            self._finish()
        slots = sorted({slot for step in self._plan.steps[self._done :] for slot in step.entries})
        return [value for slot in slots if (value := self._batch.values[slot]).block is None]

    def _prepare(self, step: Step, tuner: Tuner) -> None:
        batch, allocate = self._batch, self._stream.pool._allocate
        values: Any = batch.values
        blocks, buffers, scalars, offsets = [], [], [], []
        for slot in step.slots:
            value = values[slot]
            blocks.append(value.block)
        for number, slot, donor, _ in step.outputs:
            try:
                value = values[slot]
                blocks[number] = allocate(value.layout.nbytes) if donor is None else blocks[donor]
            except MemoryError:
                self.culprits = [slot] if step.call is None else ()
                raise
        for slot in step.preserved:
            old = values[slot]
            copy = allocate(old.layout.nbytes)
            self._stream.copy(copy.buffer, old.block.buffer, old.layout.nbytes)
            old.block = blocks[step.slots.index(slot)] = copy
        for block in blocks:
            buffers.append(block.buffer)
        for number in step.scalars:
            scalars.append(batch.scalars[number])
        for number in step.offsets:
            offsets.append(batch.offsets[number])
        if self._done == len(known := self._plan.bound):
            known.append(self._bound(step, tuner, buffers, scalars, offsets))
        bound = known[self._done]
        for nbytes in bound.scratch:
            blocks.append(block := allocate(nbytes))
            buffers.append(block.buffer)
        self._images = bound.images and Attachments(self._planner.device, buffers, bound.images)
        if self._images:
            self._images.load()
            buffers += self._images.handles
        self._prepared = step, bound, blocks, buffers, scalars, offsets

    def _finish(self) -> None:
        """Launch what is left of the prepared step, and hand over its buffers. This can be repeated."""
        step, bound, blocks, buffers, scalars, offsets = self._prepared
        events, values = self._events, self._batch.values
        for kernel, global_size, local_size, sizes, fill, start in bound.launches[len(events) :]:
            arguments = fill(buffers, scalars, offsets, sizes)
            self._stream.launch(
                kernel, global_size, local_size, arguments, events, start, self._plan.is_brief
            )
        if self._images:
            self._images.save()
        for number, slot, _, _ in step.outputs:
            value = values[slot]
            value.block = blocks[number]
        for slot in step.released:
            value = values[slot]
            value.block = None
        self._events, self._done = [], self._done + 1
        self._prepared = None  # so that the next step can have the blocks that this one released

    def _bound(self, step: Step, tuner: Tuner, *given: Sequence[Any]) -> dispatch.Bound:
        planner, sizes = self._planner, self._plan.sizes[self._done]
        if step.call is None and (bound := planner.replayed(step, sizes, tuner)):
            return bound
        values: Any = self._batch.values
        written = {
            number: Written(dtype, values[slot].layout.nbytes, donor is None)
            for number, slot, donor, dtype in step.outputs
        }
        buffers, scalars, offsets = given
        data = dispatch.Data(buffers, scalars, offsets, written)
        if step.call is None:
            return planner.bound(step, sizes, tuner, data)
        return planner.bound_call(values[step.call].operation.function, step.job(sizes), tuner, data)

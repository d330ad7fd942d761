"""Runs a plan's steps on a batch, and knows at every moment how far it has come."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from clarray.engine.batch import Batch
from clarray.engine.execute import dispatch
from clarray.engine.execute.launches import filled
from clarray.engine.execute.planner import Planner
from clarray.engine.schedule.plan import Plan
from clarray.engine.schedule.steps import Step
from clarray.engine.storage import Value
from clarray.runtime.images import Attachments
from clarray.runtime.stream import Stream
from clarray.runtime.tuning.trials import Written
from clarray.runtime.tuning.tuner import Tuner


class _Stage:
    """A step and its launches in plain lists and tuples, which compiled code reads fastest."""

    __slots__ = (
        *("slots", "scalars", "offsets", "outputs", "preserved", "released"),
        *("launches", "scratch", "images"),
    )

    def __init__(self, step: Step) -> None:
        self.slots, self.scalars, self.offsets = step.slots, step.scalars, step.offsets
        self.outputs = [output[:3] for output in step.outputs]
        self.preserved, self.released = step.preserved, step.released

    def bind(self, bound: dispatch.Bound) -> None:
        self.launches = [launch[:] for launch in bound.launches]
        self.scratch, self.images = bound.scratch, bound.images


class Execution:
    """Small programs spend most of their time here, and plain loops are cheaper than comprehensions."""

    __slots__ = (
        *("_batch", "_done", "_events", "_plan", "_planner", "_stream", "culprits"),
        *("_stage", "_blocks", "_buffers", "_scalars", "_offsets", "_images"),
    )

    #: The current step, once it is prepared, with its blocks and the data of its arguments.
    _stage: Any
    _blocks: Any
    _buffers: Any
    _scalars: list[Any]
    _offsets: list[int]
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

    def run(self, tuner: Tuner) -> None:
        plan = self._plan
        if plan.stamp is not tuner._stamp:
            plan.stages, plan.stamp = [], tuner._stamp
        stages, is_brief = plan.stages, plan.is_brief
        allocate, launch = self._stream.pool._allocate, self._stream.launch
        for step in plan.steps:
            try:
                self._prepare(step, stages, tuner, allocate)
                self._finish(launch, is_brief)
            except Exception:
                self.culprits = self.culprits or [output.slot for output in step.outputs]
                raise

    def left_over(self) -> list[Value]:
        """After `run` raised: the entries that have not run. An interrupted step is completed first."""
        if self._events and not self.culprits:  # it may have overwritten its inputs, so it cannot start again
            self._finish(self._stream.launch, self._plan.is_brief)
        slots = sorted({slot for step in self._plan.steps[self._done :] for slot in step.entries})
        return [value for slot in slots if (value := self._batch.values[slot]).block is None]

    def _prepare(
        self, step: Step, stages: list[_Stage], tuner: Tuner, allocate: Callable[[int], Any]
    ) -> None:
        batch, is_new = self._batch, self._done == len(stages)
        stage = _Stage(step) if is_new else stages[self._done]
        values: Any = batch.values
        blocks, buffers, scalars, offsets = [], [], [], []
        for slot in stage.slots:
            value = values[slot]
            blocks.append(value.block)
        for number, slot, donor in stage.outputs:
            try:
                value = values[slot]
                blocks[number] = allocate(value.layout.nbytes) if donor is None else blocks[donor]
            except MemoryError:
                self.culprits = [slot] if step.call is None else ()
                raise
        for slot in stage.preserved:
            old = values[slot]
            copy = allocate(old.layout.nbytes)
            self._stream.copy(copy.buffer, old.block.buffer, old.layout.nbytes)
            old.block = blocks[stage.slots.index(slot)] = copy
        for block in blocks:
            buffers.append(block.buffer)
        for number in stage.scalars:
            scalars.append(batch.scalars[number])
        for number in stage.offsets:
            offsets.append(batch.offsets[number])
        if is_new:
            stage.bind(self._bound(step, tuner, buffers, scalars, offsets))
            stages.append(stage)
        for nbytes in stage.scratch:
            blocks.append(block := allocate(nbytes))
            buffers.append(block.buffer)
        self._images = stage.images and Attachments(self._planner.device, buffers, stage.images)
        if self._images:
            self._images.load()
            buffers += self._images.handles
        self._stage, self._blocks, self._buffers = stage, blocks, buffers
        self._scalars, self._offsets = scalars, offsets

    def _finish(self, launch: Callable[..., None], is_brief: bool) -> None:
        """Launch what is left of the prepared step, and hand over its buffers. This can be repeated."""
        stage, events, values = self._stage, self._events, self._batch.values
        for at in range(len(events), len(stage.launches)):
            kernel, global_size, local_size, given, gaps, start = stage.launches[at]
            arguments = filled(given, gaps, self._buffers, self._scalars, self._offsets)
            launch(kernel, global_size, local_size, arguments, events, start, is_brief)
        if self._images:
            self._images.save()
        for number, slot, _ in stage.outputs:
            value = values[slot]
            value.block = self._blocks[number]
        for slot in stage.released:
            value = values[slot]
            value.block = None
        self._events, self._done = [], self._done + 1
        self._blocks = self._buffers = None  # so that the next step can have what this one released

    def _bound(self, step: Step, tuner: Tuner, *given: list[Any]) -> dispatch.Bound:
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
        programs = self._stream.programs
        programs.upcoming = functools.partial(planner.sources, self._plan, self._done, values, tuner)
        try:
            if step.call is None:
                return planner.bound(step, sizes, tuner, data)
            return planner.bound_call(values[step.call].operation.function, step.job(sizes), tuner, data)
        finally:
            programs.upcoming = None

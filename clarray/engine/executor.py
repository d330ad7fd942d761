"""Runs a plan's steps on a batch, and knows at every moment how far it has come."""

import operator
from collections.abc import Sequence
from typing import Any

from clarray.codegen import families
from clarray.engine import dispatch
from clarray.engine.batch import Batch
from clarray.engine.plan import Step
from clarray.engine.storage import Value
from clarray.runtime.device import Device
from clarray.runtime.stream import Stream
from clarray.runtime.trials import Written
from clarray.runtime.tuner import Tuner, get_tuner
from clarray.spec.heuristics import habits

_buffer_of = operator.attrgetter("buffer")


class Execution:
    __slots__ = ("_batch", "_blocks", "_device", "_done", "_events", "_steps", "_stream", "culprits")

    def __init__(self, device: Device, stream: Stream, batch: Batch, steps: Sequence[Step]) -> None:
        self._device = device
        self._stream = stream
        self._batch = batch
        self._steps = steps
        self._done = 0
        #: The events of the current step's launches so far.
        self._events: list[Any] = []
        self._blocks: list[Any] = []
        #: After an error: the slots of the values that could not be computed.
        self.culprits: Sequence[int] = ()

    def run(self) -> None:
        tuner = get_tuner()
        for step in self._steps:
            try:
                self._prepare(step, tuner)
                self._finish(step)
            except Exception:
                self.culprits = self.culprits or [output.slot for output in step.outputs]
                raise

    def left_over(self) -> list[Value]:
        """After `run` raised: the entries that have not run. An interrupted step is completed first."""
        if self._events and not self.culprits:  # it may have overwritten its inputs, so it cannot start again
            self._finish(self._steps[self._done])
        slots = sorted({slot for step in self._steps[self._done :] for slot in step.entries})
        return [value for slot in slots if (value := self._batch.values[slot]).block is None]

    def _prepare(self, step: Step, tuner: Tuner) -> None:
        values, allocate = self._batch.values, self._stream.pool._allocate
        blocks: list[Any] = [values[slot].block for slot in step.slots]
        for number, slot, nbytes, donor, _ in step.outputs:
            try:
                blocks[number] = allocate(nbytes) if donor is None else blocks[donor]
            except MemoryError:
                self.culprits = [slot]
                raise
        for slot in step.preserved:
            old: Any = values[slot]
            copy = allocate(old.layout.nbytes)
            self._stream.copy(copy.buffer, old.block.buffer, old.layout.nbytes)
            old.block = blocks[step.slots.index(slot)] = copy
        if step.stamp is not tuner._stamp:
            step.bound, step.stamp = self._bind(step, tuner, blocks), tuner._stamp
        if step.bound.scratch:
            blocks += map(allocate, step.bound.scratch)
        self._blocks = blocks

    def _finish(self, step: Step) -> None:
        """Launch what is left of a prepared step, and hand over its buffers. This can be repeated."""
        batch, blocks, events = self._batch, self._blocks, self._events
        buffers = list(map(_buffer_of, blocks))
        for launch in step.bound.launches[len(events) :]:
            arguments = launch.arguments(buffers, batch.scalars, batch.offsets)
            self._stream.launch(launch.kernel, launch.global_size, launch.local_size, arguments, events)
        values = batch.values
        for number, slot, _, _, _ in step.outputs:
            values[slot].block = blocks[number]
        for slot in step.released:
            values[slot].block = None
        self._events, self._blocks, self._done = [], [], self._done + 1

    def _bind(self, step: Step, tuner: Tuner, blocks: list[Any]) -> dispatch.Bound:
        device, batch = self._device, self._batch
        written = {out.buffer: Written(out.dtype, out.nbytes, out.donor is None) for out in step.outputs}
        call = dispatch.Call(list(map(_buffer_of, blocks)), batch.scalars, batch.offsets, written)
        liked = habits(device.target, device.features.is_cpu)
        return dispatch.bind(
            lambda features: families.offer(step.job, features, liked),
            device,
            tuner,
            call,
            step.scalars,
            step.offsets,
        )

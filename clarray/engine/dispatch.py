"""From a generator's offer to built kernels: the tuner chooses, within the driver's limits."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from clarray.codegen.job import BufferSlot, Launch, Offer, OffsetSlot, ScalarSlot, Schedule
from clarray.runtime.device import Device
from clarray.runtime.image_trials import ImageTrials
from clarray.runtime.images import ImageShape
from clarray.runtime.programs import Kernel
from clarray.runtime.trials import Command, Trials, Written
from clarray.runtime.tuner import Tuner
from clarray.spec import tuning
from clarray.spec.errors import DeviceError
from clarray.spec.features import Features
from clarray.spec.tuning import Parameters


class BoundLaunch:
    """A built kernel with its sizes. Only buffers, scalars and offsets are left to fill in."""

    __slots__ = ("_buffers", "_fixed", "_offsets", "_scalars", "global_size", "kernel", "local_size")

    def __init__(
        self, launch: Launch, kernel: Kernel, scalars: Sequence[int], offsets: Sequence[int]
    ) -> None:
        """`scalars` and `offsets` say where the job's are in the lists that `arguments` will get."""
        self.kernel, self.global_size, self.local_size = kernel, launch.global_size, launch.local_size
        self._fixed: list[Any] = list(launch.arguments)
        slots = list(enumerate(launch.arguments))
        self._buffers = [(at, slot.number) for at, slot in slots if isinstance(slot, BufferSlot)]
        self._scalars = [
            (at, scalars[slot.number], slot.part) for at, slot in slots if isinstance(slot, ScalarSlot)
        ]
        self._offsets = [
            (at, offsets[slot.number], slot.itemsize) for at, slot in slots if isinstance(slot, OffsetSlot)
        ]

    def arguments(self, buffers: Sequence[Any], scalars: Sequence[Any], offsets: Sequence[int]) -> list[Any]:
        arguments = self._fixed.copy()
        for at, number in self._buffers:
            arguments[at] = buffers[number]
        for at, number, part in self._scalars:
            value = scalars[number]
            arguments[at] = value if part is None else value.imag if part else value.real
        for at, number, itemsize in self._offsets:
            arguments[at] = offsets[number] // itemsize
        return arguments


class Bound(NamedTuple):
    launches: list[BoundLaunch]
    scratch: tuple[int, ...]


class Call(NamedTuple):
    """The data of one run, which the tuner times its candidates on."""

    buffers: Sequence[Any]
    scalars: Sequence[Any]
    offsets: Sequence[int]
    written: Mapping[int, Written]
    #: The buffers that the kernel sees as images.
    images: Mapping[int, ImageShape] | None = None


class _BeyondLimitError(DeviceError):
    """A built kernel allows a smaller work-group than the device does."""

    def __init__(self, kernel: Kernel, local_size: tuple[int, ...]) -> None:
        super().__init__(
            f"{kernel.name} allows {kernel.max_local_size} work-items in a group, not {local_size}"
        )
        self.limit = kernel.max_local_size


def bind(
    make_offer: Callable[[Features], Offer],
    device: Device,
    tuner: Tuner,
    call: Call,
    scalars: Sequence[int] = (),
    offsets: Sequence[int] = (),
) -> Bound:
    """Choose parameters, tuning them first if the tuner is set to, and build the kernels."""

    def built(schedule: Schedule) -> Bound:
        launches = []
        for launch in schedule.launches:
            kernel = device._stream.programs.kernel(launch.source)
            if math.prod(launch.local_size) > kernel.max_local_size:
                raise _BeyondLimitError(kernel, launch.local_size)
            launches.append(BoundLaunch(launch, kernel, scalars, offsets))
        return Bound(launches, schedule.scratch)

    def bench() -> Trials:
        candidate = functools.cache(lambda items: built(offer.schedule(dict(items))))
        scratch_blocks = functools.lru_cache(4)(
            lambda sizes: [device._stream.pool._allocate(n) for n in sizes]
        )

        def commands(parameters: Parameters, buffers: Sequence[Any]) -> list[Command]:
            launches, scratch = candidate(tuple(parameters.items()))
            buffers = [*buffers, *(block.buffer for block in scratch_blocks(scratch))]
            return [
                Command(
                    each.kernel,
                    each.global_size,
                    each.local_size,
                    each.arguments(buffers, call.scalars, call.offsets),
                )
                for each in launches
            ]

        if call.images:
            return ImageTrials(device, call.buffers, call.written, commands, call.images)
        return Trials(device, call.buffers, call.written, offer.is_exact, commands)

    features = device.features
    offer = make_offer(features)
    parameters = tuner._parameters(device, offer.tunable, bench if offer.tunable.choices else None)
    while True:
        try:
            return built(offer.schedule(parameters))
        except _BeyondLimitError as beyond:
            if beyond.limit >= features.max_work_group_size:
                raise DeviceError(str(beyond)) from None
            features = dataclasses.replace(features, max_work_group_size=beyond.limit)
        offer = make_offer(features)
        parameters = parameters | {"local": tuning.fitted(parameters["local"], features)}

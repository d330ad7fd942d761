"""Runs a user's kernel on the arrays' own buffers, after all that is pending."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from clarray.codegen.job import BufferSlot, Launch, Offer, ScalarSlot, Schedule
from clarray.core.array import ClArray
from clarray.custom import work_sizes
from clarray.custom.work_sizes import Sizes
from clarray.engine.caches import Cache
from clarray.engine.execute import dispatch
from clarray.engine.tape.recorder import Tape
from clarray.runtime.images import Attached, ImageShape
from clarray.runtime.tuning.trials import Written
from clarray.runtime.tuning.tuner import get_tuner
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters

_MOST_BOUND = 256


class Memory(NamedTuple):
    """An argument that is an array's buffer, or an image of it."""

    array: ClArray
    is_written: bool
    image: ImageShape | None = None


class Launcher:
    """One source on one device. With `is_guarded`, it tolerates work-items beyond the global size."""

    def __init__(self, tape: Tape, source: KernelSource, is_guarded: bool) -> None:
        self._tape, self._source, self._is_guarded = tape, source, is_guarded
        with tape.lock:
            self._kernel = tape.stream.programs.kernel(source)
        self._is_free = not work_sizes.uses_groups(source.text)
        self._bound = Cache(_MOST_BOUND)

    def __call__(self, arguments: Sequence[Any], whole: Sizes, local: Sizes | None) -> None:
        """`arguments` has a `Memory` or a plain value for each parameter."""
        tape, local = self._tape, self._demanded(whole, local)
        memory = [argument for argument in arguments if isinstance(argument, Memory)]
        read = [each.array._storage for each in memory]
        with tape.lock:
            changed = [each.array._storage for each in memory if each.is_written]
            blocks = tape.blocks_for(read, changed)
            if 0 in whole:
                return
            buffers: list[Any] = [block and block.buffer for block in blocks]
            images = {number: each.image for number, each in enumerate(memory) if each.image}
            tuner = get_tuner()
            if (launch := self._bound.get(key := (whole, local, tuner._stamp))) is None:
                call = dispatch.Call(buffers, arguments, (), _written(memory), images)
                launch = self._bound.keep(key, self._bind(call, whole, local))
            attached = {n: Attached(tape.device, buffers[n], shape) for n, shape in images.items()}
            for number, image in attached.items():
                image.load()  # also of an image to write: the kernel may leave some pixels alone
                buffers[number] = image.image
            filled = launch.arguments(buffers, arguments, ())
            tape.stream.launch(launch.kernel, launch.global_size, launch.local_size, filled, [])
            for number, image in attached.items():
                if memory[number].is_written:
                    image.save()
            tape.note_written(changed)

    def _demanded(self, whole: Sizes, local: Sizes | None) -> Sizes | None:
        """The local size that the caller or the source insists on."""
        if required := self._kernel.required_local_size:
            if (*(local or required[: len(whole)]), 1, 1)[:3] != required:
                raise ValueError(f"kernel {self._source.name} requires the local size {required}")
            local = required[: len(whole)]
        if local and not self._is_guarded and work_sizes.padded(whole, local) != whole:
            raise ValueError(f"global_size {whole} must be a multiple of local_size {local}")
        return local

    def _bind(self, call: dispatch.Call, whole: Sizes, demanded: Sizes | None) -> dispatch.BoundLaunch:
        source, device, numbers = self._source, self._tape.device, iter(range(len(call.buffers)))
        slots = tuple(
            BufferSlot(next(numbers)) if isinstance(argument, Memory) else ScalarSlot(at, None)
            for at, argument in enumerate(call.scalars)
        )

        def launch(local: Sizes) -> Launch:
            return Launch(source, work_sizes.padded(whole, local), local, slots)

        def offer(features: Features) -> Offer:
            def schedule(parameters: Parameters) -> Schedule:
                local = work_sizes.spread(parameters["local"], whole, features)
                return Schedule((launch(local if self._is_guarded else work_sizes.dividing(local, whole)),))

            tunable = work_sizes.tunable(source.name, source.text, whole, device, features, self._is_free)
            return Offer(tunable, schedule, is_exact=True)

        if demanded:
            return dispatch.bound_launch(launch(demanded), self._kernel)
        return dispatch.bind(offer, device, get_tuner(), call).launches[0]


def _written(memory: Sequence[Memory]) -> Mapping[int, Written]:
    """Each storage that is written, once."""
    numbers = {each.array._storage: number for number, each in enumerate(memory) if each.is_written}
    return {
        number: Written(memory[number].array.dtype, storage.value.layout.nbytes, is_fresh=False)
        for storage, number in numbers.items()
        if storage.value.layout.nbytes
    }

"""A user's kernel as a call, which starts at once."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from clarray.codegen.job import BufferSlot, Candidates, Image, Launch, ScalarSlot, Schedule
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.custom import work_sizes
from clarray.custom.work_sizes import Sizes
from clarray.engine.tape.recorder import Tape
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import ImageShape, KernelSource
from clarray.spec.tuning import Parameters


class Memory(NamedTuple):
    """An argument that is an array's buffer, or an image of it."""

    array: ClArray
    is_written: bool
    image: ImageShape | None = None


class Caller:
    """One source on one device. With `is_guarded`, it tolerates work-items beyond the global size."""

    def __init__(self, tape: Tape, source: KernelSource, is_guarded: bool) -> None:
        self._tape, self._source, self._is_guarded = tape, source, is_guarded
        with tape.lock:
            self._kernel = tape.stream.programs.kernel(source)
        self.max_local_size = self._kernel.max_local_size
        self._is_free = not work_sizes.uses_groups(source.text)

    def __call__(self, arguments: Sequence[Any], global_size: Sizes, local: Sizes | None) -> None:
        """`arguments` has a `Memory` or a plain value for each parameter."""
        local = self._demanded(global_size, local)
        arrays: list[ClArray] = []
        scalars, updated, kinds = list[Any](), [], list[Any]()
        for each in arguments:
            if isinstance(each, Memory) and each.array._storage.value.layout.nbytes:
                if each.is_written:
                    updated.append(len(arrays))
                arrays.append(each.array)
                kinds.append((each.image, each.is_written))
            else:
                scalars.append(None if isinstance(each, Memory) else each)
                kinds.append(None)
        if 0 not in global_size:
            problem = (tuple(kinds), global_size, local)
            calls.run(self._candidates, problem, arrays, scalars, updated, is_urgent=True, tape=self._tape)

    def _demanded(self, global_size: Sizes, local: Sizes | None) -> Sizes | None:
        """The local size that the caller or the source insists on."""
        if required := self._kernel.required_local_size:
            if (*(local or required[: len(global_size)]), 1, 1)[:3] != required:
                raise ValueError(f"kernel {self._source.name} requires the local size {required}")
            local = required[: len(global_size)]
        if local and not self._is_guarded and work_sizes.padded(global_size, local) != global_size:
            raise ValueError(f"global_size {global_size} must be a multiple of local_size {local}")
        return local

    def _candidates(
        self,
        kinds: Sequence[Any],
        global_size: Sizes,
        demanded: Sizes | None,
        features: Features,
        heuristics: Heuristics,
    ) -> Candidates:
        """`kinds` has None for a scalar, and else the `image` and `is_written` of a `Memory`."""
        source, memory = self._source, [kind for kind in kinds if kind]
        images = tuple(Image(number, *kind) for number, kind in enumerate(memory) if kind[0])
        scalars, further = itertools.count(), itertools.count(len(memory))
        buffers = iter([next(further) if image else number for number, (image, _) in enumerate(memory)])
        slots = tuple(
            BufferSlot(next(buffers)) if kind else ScalarSlot(next(scalars), None) for kind in kinds
        )

        def schedule(parameters: Parameters) -> Schedule:
            local = demanded or work_sizes.spread(parameters["local"], global_size, features)
            local = local if demanded or self._is_guarded else work_sizes.dividing(local, global_size)
            launch = Launch(source, work_sizes.padded(global_size, local), local, slots)
            return Schedule((launch,), images=images)

        is_free = self._is_free and not demanded
        tunable = work_sizes.tunable(source.name, source.text, global_size, heuristics, features, is_free)
        return Candidates(tunable, schedule, is_exact=True)

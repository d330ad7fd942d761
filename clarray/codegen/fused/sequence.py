"""Small maps that one work-group does in turn, so that they take one launch."""

import functools
import math
import zlib
from collections.abc import Sequence
from typing import Any

from clarray.codegen.fused.kernel import FusedKernel
from clarray.codegen.fused.space import Pattern, Space
from clarray.codegen.job import BufferSlot, Candidates, Job, Launch, OffsetSlot, Part, ScalarSlot, Schedule
from clarray.codegen.writer.library_writer import LibraryWriter
from clarray.spec import tuning
from clarray.spec.features import Features
from clarray.spec.kernel_source import FunctionSource, KernelSource
from clarray.spec.tuning import Parameters, Tunable

_LOCAL = 256


def candidates(job: Job, features: Features) -> Candidates:
    def schedule(parameters: Parameters) -> Schedule:
        spaces = [Space(part.job) for part in job.parts]
        specials = [space.specialized(space.inner, 1) for space in spaces]
        source, functions = _write(tuple(special.pattern for special in specials), features)
        arguments = tuple(
            _renumbered(slot, part)
            for part, special, function in zip(job.parts, specials, functions, strict=True)
            for slot in special.arguments(function.parameters, {"count": math.prod(special.steps)})
        )
        return Schedule((Launch(source, parameters["local"], parameters["local"], arguments),))

    local = (1,) if features.is_cpu else tuning.fitted((_LOCAL,), features)
    return Candidates(Tunable("map/sequence", {"local": local}, {}), schedule, is_exact=True)


def _renumbered(slot: Any, part: Part) -> Any:
    numbers = {BufferSlot: part.buffers, ScalarSlot: part.scalars, OffsetSlot: part.offsets}.get(type(slot))
    return slot if numbers is None else slot._replace(number=numbers[slot.number])


@functools.lru_cache(maxsize=256)
def _write(patterns: Sequence[Pattern], features: Features) -> tuple[KernelSource, list[FunctionSource]]:
    writer = LibraryWriter("sequence", f"{len(patterns)} small maps in turn.", features=features)
    functions = {pattern: _function(pattern, features) for pattern in dict.fromkeys(patterns)}
    for at, pattern in enumerate(patterns):
        if at and not features.is_cpu:
            writer.raw("barrier(CLK_GLOBAL_MEM_FENCE);")
        writer.call(functions[pattern], f"_{at}")
    return writer.finish(), [functions[pattern] for pattern in patterns]


def _function(pattern: Pattern, features: Features) -> FunctionSource:
    kernel = FusedKernel("map", pattern, features)
    writer = kernel.writer
    first, step = (0, 1) if features.is_cpu else (writer.local_id(), writer.local_size())
    with writer.loop(first, kernel.size("count"), step, name="at") as at:
        site = kernel.site(kernel.coordinates(at, range(len(pattern.extents))), unsure=[])
        kernel.store([site], pattern.body.stores)
    # Named after its text, so that it can share a program with those of other kernels.
    checksum = zlib.crc32(writer.function("void", "part", []).definitions[-1].encode())
    return writer.function("void", f"part_{checksum:08x}", [])

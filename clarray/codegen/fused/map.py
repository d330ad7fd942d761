"""Elementwise kernels: each work-item takes a few vectors of the flattened space."""

import functools
import math

from clarray.codegen.fused import choices
from clarray.codegen.fused.kernel import FusedKernel
from clarray.codegen.fused.space import Pattern, Space
from clarray.codegen.job import Candidates, Schedule
from clarray.ir.ops.spelling import power_of_two_above
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters

# Unrolling a long body gains nothing, and costs compile time and registers.
_MOST_UNROLLED_INSTRUCTIONS = 256


def candidates(space: Space, features: Features, heuristics: Heuristics) -> Candidates:
    axis = space.vector_axis(features)
    widest, natural = space.widest(axis, features), choices.natural_width(space, heuristics)
    is_strided = (
        axis != space.inner or widest == 1 or any(o.strides[axis] not in (0, 1) for o in space.operands)
    )
    access = "strided" if is_strided else "contiguous" if len(space.extents) == 1 else "lines"
    # Without vectors, a GPU needs several items to keep as many bytes in flight.
    items = min(8, natural) if widest == 1 and not features.is_cpu else 1
    ranges = {"items": (items, choices.ITEMS)}
    if features.is_cpu or not is_strided or choices.is_indirect(space):
        ranges["width"] = (natural, choices.widths(natural))

    def schedule(parameters: Parameters) -> Schedule:
        special = space.specialized(axis, min(parameters.get("width", 1), widest))
        items = unrolling(space, parameters["items"])
        work_items = -(-math.prod(special.steps) // items)
        (local,) = parameters["local"]
        if local == heuristics.local:  # which nobody has measured: a tiny job need not be padded to it
            local = min(local, power_of_two_above(work_items))
        source = _write(special.pattern, items, features)
        return Schedule((special.launch(source, (-(-work_items // local),), (local,)),))

    return Candidates(
        choices.tunable("map", access, space, features, heuristics.local, **ranges), schedule, True
    )


def unrolling(space: Space, items: int) -> int:
    cases = sum(len(case.body.instructions) for case in space.body.cases)
    while items > 1 and items * (cases + len(space.body.instructions)) > _MOST_UNROLLED_INSTRUCTIONS:
        items //= 2
    return items


@functools.lru_cache(maxsize=1024)
def _write(pattern: Pattern, items: int, features: Features) -> KernelSource:
    kernel = FusedKernel("map", pattern, features)
    writer = kernel.writer
    if items == 1 or features.is_cpu:
        first, apart = writer.global_id() * items, 1
    else:  # neighbouring work-items must read neighbouring memory
        apart = writer.named(writer.local_size(), "apart")
        first = writer.group_id() * apart * items + writer.local_id()
    first = writer.named(first, "first")
    axes = range(len(pattern.extents))
    sites = [kernel.site(kernel.coordinates(first + item * apart, axes), unsure=[0]) for item in range(items)]
    kernel.store(sites, pattern.body.stores)
    return writer.finish()

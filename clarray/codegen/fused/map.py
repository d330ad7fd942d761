"""Elementwise kernels: each work-item takes a few vectors of the flattened space."""

import functools
import math

from clarray.codegen.fused import choices
from clarray.codegen.fused.kernel import FusedKernel, Site
from clarray.codegen.fused.space import Pattern, Space, Specialized, reciprocal
from clarray.codegen.job import Candidates, Schedule
from clarray.codegen.writer.sampler import Sampler
from clarray.ir.ops.spelling import power_of_two_above
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters

# Unrolling a long body gains nothing, and costs compile time and registers.
_MOST_UNROLLED_INSTRUCTIONS = 256
# In vectors.
_SHORTEST_WALK, _LONGEST_WALK = 4, 128
_FEWER_WALKERS = 16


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
        if _walks(special, features):
            return _walking(special, parameters, features)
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


def _walks(special: Specialized, features: Features) -> bool:
    """Whether a CPU's work-items walk along rows, which spares each vector its divisions and its tests."""
    pattern = special.pattern
    last = len(pattern.extents) - 1
    gains = (last > 0 and pattern.width > 1) or special.space.has_complex  # which has no vectors
    is_long = gains and last == pattern.vector_axis and special.steps[-1] >= _SHORTEST_WALK
    return features.is_cpu and is_long and not (pattern.wide or choices.is_heavy(special.space))


def _walking(special: Specialized, parameters: Parameters, features: Features) -> Schedule:
    *rows, steps = special.steps
    segments = -(-steps // (_LONGEST_WALK * parameters["items"]))
    segment, (multiplier, shift) = -(-steps // segments), reciprocal(segments)
    local = max(1, parameters["local"][0] // _FEWER_WALKERS)
    sizes = {"segments": segments, "segment": segment * special.pattern.width}
    sizes |= {"multiplier_segment": multiplier, "shift_segment": shift}
    groups = -(-math.prod(rows) * segments // local)
    return Schedule((special.launch(_write_walk(special.pattern, features), (groups,), (local,), **sizes),))


@functools.lru_cache(maxsize=1024)
def _write_walk(pattern: Pattern, features: Features) -> KernelSource:
    kernel = FusedKernel("map", pattern, features)
    writer, last, width = kernel.writer, len(pattern.extents) - 1, pattern.width
    row, part = kernel.divmod(writer.named(writer.global_id(), "item"), kernel.size("segments"), "_segment")
    outer = kernel.coordinates(row, range(last)) if last else {}
    with writer.if_(outer[0] < kernel.dims[0] if last else row < 1):
        first = writer.named(part * kernel.size("segment"), "first")
        end = kernel.least("end", first + kernel.size("segment"), kernel.dims[last])
        whole = (
            kernel.greatest("whole", first, kernel.index("even", f"{end} & -{width}"))
            if pattern.ragged
            else end
        )
        for start, stop, step in [(first, whole, width), *[(whole, end, 1)] * pattern.ragged]:
            with writer.loop(start, stop, step, name="at") as at:
                site = Site(pattern.body, Sampler(*(outer[axis] for axis in range(last)), at), last, step)
                kernel.store([site], pattern.body.stores)
    return writer.finish()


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

"""Elementwise kernels with cases: stencils, rolls, pads and joins.

On a GPU a work-item takes a block of a few rows, which share their loads. On a CPU it walks along a row.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from clarray.codegen.fused import choices
from clarray.codegen.fused.cases import CaseKernel
from clarray.codegen.fused.kernel import Site
from clarray.codegen.fused.space import Pattern, Space, reciprocal
from clarray.codegen.job import Candidates, Schedule, Store
from clarray.codegen.writer.index import all_of
from clarray.ir.ops.spelling import power_of_two_above, power_of_two_below
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters, Tunable

_WARP = 32
_SEGMENT = 4096  # the elements that a CPU's work-item walks
_MOST_UNROLLED = 768  # instructions
_BUSY = 1024  # the work-items that keep a GPU's compute unit busy
_ROWS = Choice((1, 2, 4, 8), (1, 2, 4, 8, 16))


class Blocks(NamedTuple):
    """The part of how a GPU's work-items cover the space that a kernel's text depends on."""

    #: The axis along which a work-item takes several rows.
    down: int | None
    rows: int
    #: Whether the last block of that axis is incomplete, and whether the rows' ends have warps of their own.
    is_uneven: bool
    is_sorted: bool
    #: The work-items that share a block at such an end.
    sharers: int


def candidates(space: Space, features: Features, heuristics: Heuristics) -> Candidates:
    def schedule(parameters: Parameters) -> Schedule:
        if features.is_cpu:
            return _along_rows(space, parameters, features)
        width, blocks, work_items, sizes = arranged(space, parameters, features)
        special, local = (
            space.specialized(space.inner, width),
            min(*parameters["local"], power_of_two_above(work_items)),
        )
        source = _write_blocks(special.pattern, blocks, features)
        return Schedule((special.launch(source, (-(-work_items // local),), (local,), **sizes),))

    return Candidates(tunable(space, features, heuristics), schedule, True)


def tunable(space: Space, features: Features, heuristics: Heuristics) -> Tunable:
    natural = choices.natural_width(space, heuristics)
    access, local, ranges = "aligned", heuristics.local, {"width": (natural, choices.widths(natural))}
    if not features.is_cpu:
        down = _row_axis(space, space.inner)
        rows = 2 if down is not None and _is_shifted(space, down) else 1
        if _widest(space, space.inner, features) == 1 or _is_ragged(space, space.inner, natural):
            # Wide vectors that must be stored in pieces leave gaps within each warp's store.
            access, rows = "unaligned", 4
            ranges["width"] = (max(1, natural // 2), choices.widths(natural))
        elif down is not None and len(_shifts(space, down)) > 3 and not space.job.axes:
            # More rows share the halo's loads, and take more registers.
            access, rows, local = "deep", 4, min(local, 128)
        if space.job.axes:
            access, rows = f"{access}-whole", 4
        ranges["rows"] = (rows, _ROWS)
    return choices.tunable("stencil", access, space, features, local, **ranges)


def _widest(space: Space, axis: int, features: Features) -> int:
    if not space.has_vectors(features):
        return 1
    steps = (abs(o.strides[axis]) for o in space.operands if o.buffer is not None)
    if not features.is_cpu and any(step > 1 for step in steps):
        return 1  # neighbouring work-items read such elements better
    low, high = space.boxes[0][axis]
    return next((width for width in (16, 8, 4, 2) if high - low >= width * (1 if features.is_cpu else 4)), 1)


def _is_ragged(space: Space, axis: int, width: int) -> bool:
    """Whether the rows of some tensor start at all sorts of alignments."""
    tensors = (o for o in space.operands if o.buffer is not None and o.strides[axis])
    return any(stride % width for o in tensors for a, stride in enumerate(o.strides) if a != axis)


def _shifts(space: Space, axis: int) -> set[int]:
    return {o.shift[axis] for o in space.operands if o.shift and o.strides[axis]}


def _is_shifted(space: Space, axis: int) -> bool:
    return len(_shifts(space, axis)) > 1


def _row_axis(space: Space, inner: int) -> int | None:
    """The outermost long axis with shifts, whose neighbours no cache would hold; else any long one."""
    long = [a for a, (low, high) in enumerate(space.boxes[0]) if a != inner and high - low >= _WARP]
    shifted = [axis for axis in long if _is_shifted(space, axis)]
    return next(iter(shifted or long[::-1]), None)


def arranged(
    space: Space, parameters: Parameters, features: Features
) -> tuple[int, Blocks, int, dict[str, int]]:
    """For a GPU: the width, the blocks, the number of work-items, and the arguments that `cover` needs."""
    axis, down = space.inner, _row_axis(space, space.inner)
    width, rows = min(parameters["width"], _widest(space, axis, features)), parameters["rows"]
    while rows > 1 and (
        down is None
        or rows * len(space.body.usual) > _MOST_UNROLLED
        or space.size < rows * width * _BUSY * features.compute_units
    ):
        rows //= 2
    down = down if rows > 1 else None
    counts = [
        -(-n // (rows if a == down else width if a == axis else 1)) for a, n in enumerate(space.extents)
    ]
    first = -(-min(box[axis][0] for box in space.boxes) // width)
    inner = max(box[axis][1] for box in space.boxes) // width - first
    # A block at a row's end goes element by element, and its whole group would wait for that loop.
    # A total's work-items loop anyway.
    sharers = 1 if space.job.axes else rows * width
    edges = (counts[axis] - inner) * sharers
    sizes = {"first_inner": first, "edges": edges}
    divisors = {
        "inner": max(inner, 1),
        "band": max(inner + edges, 1),
        "down": 1 if down is None else counts[down],
    }
    for name, count in divisors.items():
        sizes[f"count_{name}"], (sizes[f"multiplier_{name}"], sizes[f"shift_{name}"]) = (
            count,
            reciprocal(count),
        )
    across = counts.pop(axis)
    is_sorted = 0 < inner < across and math.prod(counts) >= 4 * _WARP
    bands = -(-math.prod(counts) // _WARP)
    work_items = bands * (inner + edges) * _WARP if is_sorted else across * math.prod(counts)
    is_uneven = down is not None and space.extents[down] % rows != 0
    return width, Blocks(down, rows, is_uneven, is_sorted, sharers), work_items, sizes


@functools.lru_cache(maxsize=256)
def _write_blocks(pattern: Pattern, blocks: Blocks, features: Features) -> KernelSource:
    kernel = CaseKernel("stencil", pattern, features)
    cover(
        kernel,
        blocks,
        kernel.writer.named(kernel.writer.global_id(), "item"),
        functools.partial(_store, kernel),
    )
    return kernel.writer.finish()


def cover(kernel: CaseKernel, blocks: Blocks, item: Any, visit: Callable[[Sequence[Site]], None]) -> None:
    """Visit the sites of a work-item's block: all at once if it lies in a box, else each element."""
    writer, pattern, (down, rows, is_uneven, is_sorted, sharers) = kernel.writer, kernel.pattern, blocks
    axis, width, axes = pattern.vector_axis, pattern.width, range(len(pattern.extents))
    row, column, elements = 0, item, (0, rows * width)
    if is_sorted:
        row, column, own_elements = _borders_first(kernel, item, sharers)
        elements = own_elements if sharers > 1 else elements
    elif len(axes) > 1:
        row, column = kernel.divmod(item, kernel.steps(axis), str(axis))
    corner = _outer_coordinates(kernel, row, down) | {axis: writer.named(column * width, "column")}
    if down is not None:
        corner[down] = writer.named(corner[down] * rows, "row")
    at = [corner[a] for a in axes]
    outermost = next((a for a in axes if a != axis), axis)
    unsure = [
        a for a in axes if a == outermost or (a == axis and pattern.ragged) or (a == down and is_uneven)
    ]
    sides = {a: width if a == axis else rows if a == down else 1 for a in axes}
    steps = [tuple(step * (a == down) for a in axes) for step in range(rows)]
    boxes = range(len(pattern.boxes))
    for number in kernel.branches([kernel.holds(case, at, sides, unsure) for case in boxes]):
        if number in boxes:
            visit(kernel.block(pattern.body.cases[number], at, steps, width))
        elif kernel.has_border(width) or is_uneven:
            with writer.loop(*elements, name="element") as element:
                moved = {axis: element % width, down: element // width}
                own = [writer.named(at[a] + moved[a], f"at{a}") if a in moved else at[a] for a in axes]
                with kernel.element(own, unsure) as site:
                    visit([site])


def _borders_first(kernel: CaseKernel, item: Any, sharers: int) -> tuple[Any, Any, tuple[Any, Any]]:
    """A row, a step along it, and a range of that block's elements. A block at an end has `sharers`.

    The ends of 32 rows get warps of their own, so that no other diverges.
    """
    writer = kernel.writer
    first, inner, edges = map(kernel.size, ("first_inner", "count_inner", "edges"))
    band, warp = kernel.divmod(writer.named(item // _WARP, "warp"), kernel.size("count_band"), "_band")
    is_edge, lane = f"{warp} < {edges}", writer.named(item % _WARP, "lane")
    rest = kernel.index("rest", f"({is_edge} ? {warp} : {warp} - {edges}) * {_WARP} + {lane}")
    row, step = kernel.divmod(rest, inner, "_inner")
    edge = writer.named(warp // sharers, "edge")
    element = kernel.index("element", f"{is_edge} ? {rest % sharers} : 0")
    return (
        kernel.index("band_row", f"{band * _WARP} + ({is_edge} ? {rest // sharers % _WARP} : {row})"),
        kernel.index("step", f"!({is_edge}) ? {first + step} : {edge} < {first} ? {edge} : {edge + inner}"),
        (element, kernel.index("elements", f"{is_edge} ? {element + 1} : {sharers}")),
    )


def _outer_coordinates(kernel: CaseKernel, row: Any, down: int | None) -> dict[int, Any]:
    outer = [a for a in range(len(kernel.dims)) if a != kernel.pattern.vector_axis]
    found = {}
    for a in reversed(outer[1:]):
        divisor, suffix = (kernel.size("count_down"), "_down") if a == down else (kernel.dims[a], str(a))
        row, found[a] = kernel.divmod(row, divisor, suffix)
    return found | dict.fromkeys(outer[:1], row)


def _store(
    kernel: CaseKernel, sites: Sequence[Site], done: Any = None, streamed: Mapping[int, Any] | None = None
) -> None:
    """`streamed` has, by operand, the condition that its vector is aligned and that no lane is `done`."""
    writer, stores = kernel.writer, kernel.body.stores
    kernel.compute(sites, [index for store in stores for index in store.inputs])
    for site in sites:
        for store in stores:
            if store.address is not None:
                kernel.store([site], [store])
                continue
            if streamed and store.operand in streamed:
                with writer.if_(streamed[store.operand]):
                    kernel.store_row(store.operand, site, site[store.value], is_aligned=True)
                with writer.else_():
                    _store_rest(kernel, site, store, done)
            else:
                _store_rest(kernel, site, store, done)


def _store_rest(kernel: CaseKernel, site: Site, store: Store, done: Any) -> None:
    """The first `done` lanes have been stored already, and any result may have overwritten their inputs."""
    writer, value = kernel.writer, site[store.value]
    if done is not None:
        value = variable = writer.vector_variable("result", value, site.width)
        with writer.if_(done > 0):
            old = writer.load(kernel.tensors[store.operand], site.sampler, 1, site.width)
            variable.assign(writer.select(kernel.lane_numbers(site) < done, old, variable))
    kernel.store_row(store.operand, site, value)


def _along_rows(space: Space, parameters: Parameters, features: Features) -> Schedule:
    axis, (local,) = space.vector_axis(features), parameters["local"]
    width = min(parameters["width"], _widest(space, axis, features))
    special = space.specialized(axis, width)
    segments = -(-space.extents[axis] // _SEGMENT)
    length = -(-space.extents[axis] // (segments * width)) * width
    work_items = space.size // space.extents[axis] * segments
    local = min(local, power_of_two_below(work_items // (8 * features.compute_units)))
    sizes = {"segments": segments, "segment": length}
    sizes["multiplier_segment"], sizes["shift_segment"] = reciprocal(segments)
    source = _write_rows(special.pattern._replace(ragged=True), features)
    return Schedule((special.launch(source, (-(-work_items // local),), (local,), **sizes),))


def _misalignment(kernel: CaseKernel, operand: int, corner: Mapping[int, Any], at: Any) -> Any:
    """How far an element of a row lies after the start of an aligned vector."""
    address = kernel.element_number(
        [corner.get(a, at) for a in range(len(kernel.dims))], kernel.tensors[operand]
    )
    return kernel.index("behind", f"{address} & {kernel.pattern.width - 1}")


@functools.lru_cache(maxsize=256)
def _write_rows(pattern: Pattern, features: Features) -> KernelSource:
    kernel = CaseKernel("stencil", pattern, features)
    writer, axis, width, axes = kernel.writer, pattern.vector_axis, pattern.width, range(len(pattern.extents))
    row, segment = 0, writer.named(writer.global_id(), "item")
    if len(axes) > 1:
        row, segment = kernel.divmod(segment, kernel.size("segments"), "_segment")
    corner = _outer_coordinates(kernel, row, None)
    for outermost in sorted(corner)[:1]:
        writer.raw(f"if ({corner[outermost]} >= {kernel.dims[outermost]}) return;")
    first = writer.named(segment * kernel.size("segment"), "first")
    end = kernel.least("end", first + kernel.size("segment"), kernel.dims[axis])
    # At a box's ends a vector overlaps its neighbour, unless each element must be computed just once.
    overlaps = width > 1 and all(store.address is None for store in pattern.body.stores)
    streams = [
        store.operand
        for store in pattern.body.stores
        if overlaps and (result := pattern.tensors[store.operand]).is_streamed and result.strides[axis] == 1
    ]
    ranges = []
    for case in range(len(pattern.boxes)):
        low, high = kernel.ends(case, axis)
        low, high = kernel.greatest("low", low, first), kernel.least("high", high, end)
        fits = kernel.holds(case, [corner.get(a) for a in axes], dict.fromkeys(corner, 1), ())
        ranges.append((low, kernel.index("stop", f"{all_of([fits, low + width <= high])} ? {high} : 0")))
    with kernel.counting("at", str(first), f"< {end}") as at:
        tests = [(at >= low) & (at < stop if overlaps else at + width <= stop) for low, stop in ranges]
        for number in kernel.branches(tests):
            if number == len(ranges):
                with kernel.element([corner.get(a, at) for a in axes], ()) as site:
                    _store(kernel, [site])
                writer.raw(f"{at}++;")
                continue
            (low, stop), start = ranges[number], at
            if overlaps:
                back = _misalignment(kernel, streams[0], corner, at) if streams else f"({at} & {width - 1})"
                start = kernel.index("start", f"clamp({at} - {back}, {low}, {stop - width})")
            own = [corner.get(a, start) for a in axes]
            sites = kernel.block(pattern.body.cases[number], own, [(0,) * len(axes)], width)
            # A line that two vectors share stays in the cache.
            is_inner = streams and (start == at) & ((start + 2 * width <= stop) | (start + width == stop))
            streamed = {own: is_inner & (_misalignment(kernel, own, corner, start) == 0) for own in streams}
            _store(kernel, sites, at - start if overlaps else None, streamed)
            writer.raw(f"{at} = {start + width};")
    return writer.finish()

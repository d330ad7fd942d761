"""Elementwise kernels with transposed operands, which are transposed in local memory, a square at a time."""

import functools
import math
from collections.abc import Iterator
from typing import Any

from clarray.codegen.fused import choices
from clarray.codegen.fused.kernel import FusedKernel, Site
from clarray.codegen.fused.space import Pattern, Space
from clarray.codegen.job import Candidates, Schedule
from clarray.codegen.writer.sampler import Sampler
from clarray.ir.ops import spelling
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters

_SHORTEST_SIDE = 16
_MOST_TRANSPOSED = 4
_MOST_ITEMS = 4
#: A square's rows are too short and too far apart for a CPU to fetch the next ones by itself.
_ROWS_AHEAD = 4
_SIDES = Choice((32, 64, 128), (16, 32, 64, 128))


def crosswise_operands(space: Space, features: Features) -> dict[int, int]:
    """The inputs that are contiguous along one other axis than the result is, each with that axis."""
    *others, last = range(len(space.extents))
    found: dict[int, int] = {}
    for instruction in space.body.instructions:
        if (
            instruction.kind == "load"
            and abs((strides := space.operands[instruction.source].strides)[last]) > 1
        ):
            for axis in set(found.values()) or others:
                is_square = min(space.extents[axis], space.extents[last]) >= _SHORTEST_SIDE
                if strides[axis] == 1 and is_square and len(found) < _MOST_TRANSPOSED:
                    found[instruction.source] = axis
                    break
    return found if _local_bytes(space, found, _SHORTEST_SIDE) <= features.local_memory else {}


def candidates(
    space: Space, crosswise: dict[int, int], features: Features, heuristics: Heuristics
) -> Candidates:
    across, down = len(space.extents) - 1, next(iter(crosswise.values()))
    widest, natural = space.widest(across, features, crosswise), choices.natural_width(space, heuristics)

    straight = {o.buffer for index, o in enumerate(space.operands) if index not in crosswise}
    is_square = len(space.extents) == 2 and space.extents[0] == space.extents[1]
    is_mirrored = is_square and any(space.operands[index].buffer in straight for index in crosswise)

    def schedule(parameters: Parameters) -> Schedule:
        longest = spelling.power_of_two_above(max(space.extents[across], space.extents[down]))
        side = min(parameters["tile"], longest)
        while _local_bytes(space, crosswise, side) > features.local_memory:
            side //= 2
        width = min(parameters["width"], widest)
        special = space.specialized(across, width, crosswise)
        # On a CPU a work-group is one thread anyway, and barriers between its items are costly.
        (wanted,) = (1,) if features.is_cpu else parameters["local"]
        local = min(spelling.power_of_two_below(wanted), side * side // width)
        source = _write(special.pattern, tuple(crosswise), down, side, local, is_mirrored, features)
        squares = [-(-n // side) if axis in (across, down) else n for axis, n in enumerate(space.extents)]
        counts = {f"squares{axis}": count for axis, count in enumerate(squares)}
        return Schedule((special.launch(source, (math.prod(squares),), (local,), **counts),))

    ranges = {"width": (natural, choices.widths(natural)), "tile": (heuristics.tile, _SIDES)}
    access, local = "transposed", heuristics.local
    if len(crosswise) > 1 and not features.is_cpu:  # their squares leave room for few groups
        access, local = "transposed-several", max(local, heuristics.tile**2 // 8)
    return Candidates(choices.tunable("map", access, space, features, local, **ranges), schedule, True)


def _local_bytes(space: Space, crosswise: dict[int, int], side: int) -> int:
    return sum(side * (side + 1) * spelling.held_as(space.operands[i].dtype).itemsize for i in crosswise)


def _beside_its_mirror(kernel: FusedKernel, group: Any) -> Any:
    """An order in which each square follows its mirror image, whose loads the cache then still holds."""
    guess = kernel.index("guess", f"sqrt((float){group}) + 0.5f")
    shell = kernel.index("shell", f"{guess} - ({guess * guess} > {group})")
    step, count = kernel.writer.named(group - shell * shell, "step"), kernel.size("squares1")
    return kernel.index("square", f"{step} % 2 ? {step // 2 * count + shell} : {shell * count + step // 2}")


@functools.lru_cache(maxsize=256)
def _write(
    pattern: Pattern,
    crosswise: tuple[int, ...],
    down: int,
    side: int,
    local: int,
    is_mirrored: bool,
    features: Features,
) -> KernelSource:
    kernel = FusedKernel("tiled_map", pattern, features)
    writer, across, width = kernel.writer, pattern.vector_axis, pattern.width
    writer.require_local_size(local)
    corner, rest = {}, writer.named(writer.group_id(), "square")
    if is_mirrored:
        rest = _beside_its_mirror(kernel, rest)
    for axis in reversed(range(len(pattern.extents))):
        count = kernel.size(f"squares{axis}")
        corner[axis] = writer.named(rest % count * (side if axis in (across, down) else 1), f"corner{axis}")
        rest = rest // count
    vectors = side * side // width
    items = 1 if features.is_cpu else min(_MOST_ITEMS, vectors // local)

    read = [each.source for each in pattern.body.instructions if each.kind == "load"]
    written = [store.operand for store in pattern.body.stores if store.address is None]
    written = [operand for operand in written if not pattern.tensors[operand].is_streamed]

    def prefetch(at: dict[int, Any], along: int, other: int) -> None:
        row = kernel.least("ahead", at[other] + _ROWS_AHEAD, kernel.dims[other] - 1)
        site = kernel.site(at | {other: row}, unsure=())
        for operand in dict.fromkeys([*read, *written]):
            if pattern.tensors[operand].strides[along] == 1:
                kernel.prefetch(kernel.tensors[operand], site.sampler, operand in written)

    def sweep(along: int, other: int) -> Iterator[list[tuple[Site, Sampler]]]:
        """Cover the square with vectors along one axis. Each site comes with its place in the square."""
        with writer.loop(writer.local_id(), vectors, local * items, name="vector") as first:
            batch = []
            for item in range(items):
                number = first + item * local
                place: dict[int, Any] = {
                    along: number % (side // width) * width,
                    other: number // (side // width),
                }
                at = corner | {a: writer.named(corner[a] + place[a], f"at{a}") for a in place}
                if features.is_cpu:
                    prefetch(at, along, other)
                in_square = Sampler(place[down], place[across], column_axis=int(along == across))
                batch.append((kernel.site(at, unsure=place, vector_axis=along), in_square))
            yield batch

    # A padding column keeps a column's elements in different banks.
    squares = {i: writer.local(f"square{i}", pattern.tensors[i].dtype, (side, side + 1)) for i in crosswise}
    for batch in sweep(down, across):
        for operand, square in squares.items():
            tiles = [writer.load(kernel.tensors[operand], site.sampler, 1, width) for site, _ in batch]
            for tile, (_, in_square) in zip(tiles, batch, strict=True):
                writer.store(square, in_square, tile)
    writer.barrier()
    for batch in sweep(across, down):
        for index, instruction in enumerate(pattern.body.instructions):
            if instruction.kind == "load" and instruction.source in squares:
                for site, in_square in batch:
                    site.values[index] = writer.load(squares[instruction.source], in_square, 1, width)
        kernel.store([site for site, _ in batch], pattern.body.stores)
    return writer.finish()

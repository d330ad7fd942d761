"""The product for CPUs: one work-item packs blocks of the factors, and runs a vector micro-kernel on them."""

import functools
from typing import Any, NamedTuple

from clarray.codegen.fused.products.kernel import ProductKernel
from clarray.codegen.fused.products.problem import Frame, Problem
from clarray.codegen.job import Candidates, Schedule
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters

# Six rows of two vectors, with two vectors of one factor and an element of the other, fill 16 registers.
_REGISTER_ROWS = 6
_PADDING = 16  # keeps the rows of a block in different cache sets
_SHORTEST_SHARED = 1 << 18  # multiplications that are worth another core


class _Form(NamedTuple):
    #: The most rows, columns and K of a block. The actual sides are arguments, so one kernel serves all.
    room: tuple[int, int, int]
    #: The real numbers in a vector.
    lanes: int


def candidates(problem: Problem) -> Candidates:
    features, dtype = problem.features, problem.dtype
    parts = 2 if dtype.kind == "c" else 1
    lanes = max(parts, min(16, features.vector_width(dtypes.FLOAT32) * 4 * parts // dtype.itemsize))
    strip, panel = _REGISTER_ROWS // parts, 2 * lanes // parts

    def schedule(parameters: Parameters) -> Schedule:
        room = [parameters["rows"], max(panel, parameters["columns"]), parameters["depth"]]
        while sum(_block_sizes(*room)) * dtype.itemsize > features.local_memory:
            longest = max(range(3), key=lambda axis: room[axis] * (room[axis] > (strip * 2, panel, 16)[axis]))
            room[longest] //= 2
        down, across = -(-problem.rows // room[0]), -(-problem.columns // room[1])
        # Equal blocks, as many as gives each core the same number.
        if problem.space.size >= _SHORTEST_SHARED and problem.k < 16 * max(problem.rows, problem.columns):
            while (
                count := problem.matrices * down * across
            ) % features.compute_units and count < 8 * features.compute_units:
                is_tall = problem.rows * across >= problem.columns * down
                down, across = down + is_tall, across + (not is_tall)
        rows, columns = (
            -(-problem.rows // (down * strip)) * strip,
            -(-problem.columns // (across * panel)) * panel,
        )
        factors = [problem.factor(side, lanes) for side in (0, 1)]
        write = functools.partial(_write, _Form((room[0], room[1], room[2]), lanes))
        return problem.schedule(write, factors, (rows, columns, room[2]), 1, lanes, 1)

    return problem.candidates(
        "blocks",
        1,
        schedule,
        rows=(192, Choice((96, 192), (48, 96, 192, 384))),
        columns=(256, Choice((128, 256), (64, 128, 256, 512))),
        depth=(128, Choice((128, 256), (32, 64, 128, 256))),
    )


def _block_sizes(rows: int, columns: int, k: int) -> tuple[int, int, int]:
    """Of the left factor, the right one and the sums. A vector may reach past the last row."""
    return (rows + _PADDING) * (k + _PADDING), columns * (k + 1), rows * columns


@functools.lru_cache(maxsize=256)
def _write(form: _Form, frame: Frame) -> KernelSource:
    kernel = ProductKernel(frame, 1)
    writer, (_, most_columns, most_k) = kernel.writer, form.room
    parts, real = 2 if kernel.dtype.kind == "c" else 1, dtypes.real_part(kernel.dtype)
    strip, panel, pitch = _REGISTER_ROWS // parts, 2 * form.lanes // parts, most_k + _PADDING
    panel_size = (most_k + 1) * panel
    kernel.include(
        ("products/multiply_add.cl", "products/blocks.cl"),
        T=kernel.type,
        S=spelling.type_name(real),
        V=spelling.type_name(real, form.lanes),
        MULTIPLY_ADD=kernel.multiply_add(form.lanes),
        PARTS=parts,
        PITCH=pitch,
        PANEL=panel,
        PANEL_SIZE=panel_size,
        COLUMNS=most_columns,
    )
    names = ("left_block", "right_block", "sums")
    for name, size in zip(names, _block_sizes(*form.room), strict=True):
        writer.declare_local(f"{kernel.type} {name}[{size}] __attribute__((aligned(64)))")
    rows, columns = (
        kernel.least(name, kernel.dims[axis] - first, kernel.size(f"tile_{name}"))
        for name, (axis, first) in zip(("rows", "columns"), kernel.corner.items(), strict=True)
    )

    def pack(side: int, count: Any, first: Any, k: Any) -> None:
        factor = frame.factors[side]
        lines, length = (count, k) if factor.along_k else (k, count)
        with (
            writer.loop(lines, name="line") as line,
            writer.loop(0, length, factor.width, name="along") as along,
        ):
            outer, deep = (line, along) if factor.along_k else (along, line)
            value = kernel.factor_value(factor, kernel.factor_site(factor, outer, first + deep))
            if side == 0:
                place, apart = outer * pitch + deep, 1 if factor.along_k else pitch
            else:
                place = outer // panel * panel_size + deep * panel + outer % panel
                apart = panel if factor.along_k else 1
            if apart == 1 and factor.width > 1:
                name = spelling.type_name(kernel.dtype, factor.width)
                writer.raw(f"*(local {name} *)({names[side]} + {place}) = {value.widened(factor.width)};")
            else:
                for lane in range(factor.width):
                    writer.raw(f"{names[side]}[{place + lane * apart}] = {value.lane(lane)};")

    with writer.loop(kernel.start, kernel.end, most_k, name="at") as at:
        k = kernel.least("k", kernel.end - at, most_k)
        pack(0, (rows + (strip - 1)) // strip * strip, at, k)
        pack(1, (columns + (panel - 1)) // panel * panel, at, k)
        sizes = f"{rows}, {columns}, {k}"
        writer.raw(f"multiply_blocks(sums, left_block, right_block, {sizes}, {at} == {kernel.start});")
    name = spelling.type_name(kernel.dtype, frame.width)
    with writer.loop(rows, name="row") as row, writer.loop(0, columns, frame.width, name="column") as column:
        kernel.finish(row, [(column, f"*(local const {name} *)(sums + {row * most_columns + column})")])
    return writer.finish()

"""The portable product for GPUs: factors go through local memory, and sums stay in registers."""

import functools
from typing import Any, NamedTuple

from clarray.codegen.fused.products.kernel import Piece, ProductKernel, Spread
from clarray.codegen.fused.products.problem import Frame, Problem, halved
from clarray.codegen.job import Candidates, Schedule
from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Term
from clarray.ir.ops.scalar_ops import OPS
from clarray.ir.ops.spelling import power_of_two_above, power_of_two_below
from clarray.spec import dtypes
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters

_SIDES = Choice((64, 128), (32, 64, 128, 256))
_DEPTHS = Choice((8, 16), (4, 8, 16, 32))
_ARM_DOT = "cl_arm_integer_dot_product_accumulate_int8"
_DOT_EXTENSIONS = ("cl_khr_integer_dot_product", _ARM_DOT)
_FEWEST_SUMS = 4
_MOST_SUMS = 64
_MOST_SUM_BYTES = 512
_MOST_FETCHED = 16  # elements of one factor in a work-item's registers
_PADDING = 4  # keeps a column's elements in different banks, and rows aligned


class _Form(NamedTuple):
    tile: tuple[int, int, int]
    #: A work-item's rows and columns.
    share: tuple[int, int]
    #: The bytes along K that share a word for a dot-product instruction; else 1.
    packing: int


def candidates(problem: Problem) -> Candidates:
    itemsize, features = problem.dtype.itemsize, problem.features
    vector = 1 if problem.dtype.kind == "c" or not features.vectors else 16 // itemsize
    has_dot = features.ptx_arch >= 61 or not features.extensions.isdisjoint(_DOT_EXTENSIONS)
    packing = 4 if problem.is_of_bytes and has_dot else 1

    def schedule(parameters: Parameters) -> Schedule:
        rows, columns = problem.tile(parameters["rows"], parameters["columns"], least=4, worthwhile=32)
        local = min(power_of_two_below(parameters["local"][0]), rows * columns // _FEWEST_SUMS)
        while rows * columns > local * min(_MOST_SUMS, _MOST_SUM_BYTES // itemsize):
            rows, columns = halved(rows, columns)
        # A small tile has few sums to hide a load's latency behind, so it loads more at a time.
        k = max(parameters["depth"], min(32, 512 // min(rows, columns)))
        fetched = _MOST_FETCHED * local // max(rows, columns)
        k = max(1, min(k, min(power_of_two_above(problem.k), fetched) // packing))
        while k > 1 and 2 * k * (rows + columns + 2 * _PADDING) * itemsize > features.local_memory:
            k //= 2
        sums = rows * columns // local
        own_columns = max(min(columns, 1 << sums.bit_length() // 2), sums // rows)
        form = _Form((rows, columns, k * packing), (sums // own_columns, own_columns), packing)
        factors = [
            problem.factor(side, min(vector, form.tile[2], form.tile[side]), value)
            for side, value in enumerate(problem.narrow if packing > 1 else problem.values)
        ]
        write = functools.partial(_write, form, vector)
        return problem.schedule(
            write, factors, form.tile, local, min(vector, own_columns), max(2, 512 // local)
        )

    side = 128 if problem.heuristics.local >= 256 else 64 if problem.heuristics.local >= 128 else 32
    rows = side if itemsize < 8 or (features.ptx and itemsize == 8) else max(32, side // 2)
    columns = side if itemsize < 16 else rows
    ranges = {"rows": (rows, _SIDES), "columns": (columns, _SIDES), "depth": (8, _DEPTHS)}
    return problem.candidates("tiles", problem.heuristics.local, schedule, **ranges)


@functools.lru_cache(maxsize=256)
def _write(form: _Form, vector: int, frame: Frame) -> KernelSource:
    (rows, columns, _), share, packing = form
    k = form.tile[2] // packing
    across = columns // share[1]
    kernel = ProductKernel(frame, rows // share[0] * across, rows, columns)
    writer, pitches = kernel.writer, (rows + _PADDING, columns + _PADDING)
    runs = [min(vector, count) for count in share]
    # Neighbours take neighbouring runs, so that they read different banks and store whole lines.
    spreads = [
        Spread(writer.named(place * run, "first"), count, run, side // count * run)
        for place, side, count, run in zip(
            (kernel.me // across, kernel.me % across), (rows, columns), share, runs, strict=True
        )
    ]
    _include_multiply_add(kernel, packing)
    kernel.include(
        "products/tiles.cl",
        T=kernel.type,
        DEPTH=k,
        **{
            f"{name}_{part}": value
            for name, spread, pitch in zip(("ROW", "COLUMN"), spreads, pitches, strict=True)
            for part, value in {
                "COUNT": spread.length,
                "RUN": spread.run,
                "GAP": spread.gap,
                "PITCH": pitch,
                "VECTOR": spelling.type_name(kernel.dtype, spread.run),
            }.items()
        },
    )
    names = ("left_tiles", "right_tiles")
    for name, pitch in zip(names, pitches, strict=True):
        writer.declare_local(f"{kernel.type} {name}[2][{k * pitch}] __attribute__((aligned(16)))")

    def put(side: int, piece: Piece, value: Term, stage: Any) -> None:
        factor, pitch = frame.factors[side], pitches[side]
        first = f"{names[side]}[{stage}] + {piece.k // packing * pitch + piece.outer}"
        if packing > 1:
            first = f"(local {spelling.type_name(value.dtype)} *)({first}) + {piece.k % packing}"
            apart = 1 if factor.along_k else packing
        else:
            apart = pitch if factor.along_k else 1
        if apart == 1 and factor.width > 1:
            name = spelling.type_name(value.dtype, factor.width)
            writer.raw(f"*(local {name} *)({first}) = {value.widened(factor.width)};")
        else:
            for lane in range(factor.width):
                writer.raw(f"({first})[{lane * apart}] = {value.lane(lane)};")

    def multiply(stage: Any) -> None:
        starts = (f"{name}[{stage}] + {spread.first}" for name, spread in zip(names, spreads, strict=True))
        writer.raw(f"multiply_tiles(sums, {', '.join(starts)});")

    kernel.declare_sums(*spreads)
    kernel.sweep(form.tile, put, multiply)
    kernel.finish_sums(*spreads)
    return writer.finish()


def _include_multiply_add(kernel: ProductKernel, packing: int) -> None:
    if packing == 1:
        of_parts = f"({kernel.type})(c.x + a.x * b.x - a.y * b.y, c.y + a.x * b.y + a.y * b.x)"
        text = of_parts if kernel.dtype.kind == "c" else kernel.multiply_add()
        if dtypes.is_software(kernel.dtype):
            a, b, c = (Term(name, kernel.dtype, 1) for name in "abc")
            product = a._replace(text=OPS["multiply"].render([a, b], kernel.dtype, 1, 1))
            text = OPS["add"].render([product, c], kernel.dtype, 1, 1)
        kernel.include("products/multiply_add.cl", V=kernel.type, MULTIPLY_ADD=text)
        return
    left, right = (spelling.type_name(kernel.body.instructions[f.value].dtype) for f in kernel.frame.factors)
    kernel.include(
        "products/dot_bytes.cl",
        LEFT=left,
        RIGHT=right,
        SIGNS=".".join("s32" if name == "char" else "u32" for name in (left, right)),
        HAS_PTX=int(kernel.frame.features.ptx),
        HAS_ARM=int(left == right and _ARM_DOT in kernel.frame.features.extensions),
    )

"""Products on NVIDIA's tensor cores, by inline PTX. A warp keeps a block of sums in its registers."""

import functools
import math
from typing import Any, Literal, NamedTuple

from clarray.codegen.fused.products import packing, warp_groups
from clarray.codegen.fused.products.kernel import Piece, ProductKernel, Spread
from clarray.codegen.fused.products.problem import Frame, Problem, halved
from clarray.codegen.fused.space import is_aligned
from clarray.codegen.job import Candidates, Schedule
from clarray.ir.ops.formulas import Term
from clarray.ir.ops.spelling import power_of_two_below
from clarray.spec import dtypes
from clarray.spec.dtypes import FLOAT32, FLOAT64
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters

#: "half" is float16 or bfloat16. "split" is float32, as three bfloat16 numbers each.
Kind = Literal["half", "byte", "double", "split"]

_SIZES = {"half": 2, "byte": 1, "double": 8, "split": 2}
_WARP, _BLOCK, _STEP_BYTES = 32, 16, 32
_MOST_SUM_BYTES = 512  # in one work-item
_LEAST_WORK = 1 << 20  # multiplications; less takes no longer than a launch in any kernel
_SIDES = Choice((64, 128, 256), (32, 64, 128, 256))


class _Form(NamedTuple):
    kind: Kind
    tile: tuple[int, int, int]
    #: A warp's rows and columns.
    share: tuple[int, int]
    stages: int


def candidates(problem: Problem) -> Candidates | None:
    """None if tensor cores cannot do this product, or would not gain on it."""
    if (kind := _kind(problem)) is None:
        return None
    if kind in ("half", "byte") and warp_groups.suits(problem):
        return warp_groups.candidates(problem)
    size, features = _SIZES[kind], problem.features

    def schedule(parameters: Parameters) -> Schedule:
        rows, columns = problem.tile(parameters["rows"], parameters["columns"], least=_BLOCK, worthwhile=64)
        warps = max(1, power_of_two_below(parameters["local"][0]) // _WARP)
        most_sums = _WARP * _MOST_SUM_BYTES // problem.dtype.itemsize // (2 if kind == "split" else 1)
        k, stages = parameters["steps"] * _STEP_BYTES // size, parameters.get("stages", 2)
        while rows * columns > warps * most_sums:
            rows, columns = halved(rows, columns)
        while stages * sum(_tile_bytes(kind, side, k) for side in (rows, columns)) > _local_memory(features):
            if stages > 3 or (stages > 2 and rows * columns <= 128 * 64):
                stages -= 1
            else:
                rows, columns = halved(rows, columns)
        share = rows, columns
        while rows * columns < warps * math.prod(share) and math.prod(share) > max(
            _BLOCK**2, min(1024, rows * columns // 4)
        ):
            share = halved(*share[::-1])[::-1]
        form = _Form(kind, (rows, columns, k), share, stages)
        local = rows * columns // math.prod(share) * _WARP
        resident = max(1, 256 // local)
        if kind == "split":
            factors = [problem.factor(side, 4) for side in (0, 1)]
            return problem.schedule(
                functools.partial(_write_split, form), factors, form.tile, local, 2, resident
            )
        values = problem.values if kind == "double" else problem.narrow
        packed, factors, before = packing.in_memory(problem, values, needs_k=kind == "byte")
        for side, factor in enumerate(factors):
            operand = packed.space.operands[packed.space.body.instructions[factor.value].source]
            is_whole = is_aligned(operand, factor.inner(problem.k_axis), 16 // size)
            factors[side] = factor._replace(width=16 // size if is_whole else 1)
        main = packed.schedule(functools.partial(_write_copied, form), factors, form.tile, local, 2, resident)
        return main._replace(launches=(*before, *main.launches))

    ranges = {"rows": (128, _SIDES), "columns": (256 if kind in ("half", "byte") else 128, _SIDES)}
    if kind == "split":
        ranges["steps"] = (2 if features.ptx_arch == 90 else 1, Choice((1, 2), (1, 2)))
    else:
        ranges["steps"] = (4 if features.ptx_arch == 90 else 2, Choice((2, 4), (2, 4, 8)))
        ranges["stages"] = (4, Choice((3, 4), (2, 3, 4, 5)))
    return problem.candidates(kind, 512 if kind == "split" else 256, schedule, **ranges)


def _kind(problem: Problem) -> Kind | None:
    features, body = problem.features, problem.space.body
    shorter, longer = sorted((problem.rows, problem.columns))
    if features.ptx_arch < 80 or features.max_work_group_size < _WARP or problem.space.size < _LEAST_WORK:
        return None
    if shorter < 8 or longer < 32 or problem.k < 16:
        return None
    # Other kinds may copy a factor first, which must not happen to one that is decoded.
    is_decoded = any(body.instructions[index].kind == "gather" for index in body.needed_for(problem.values))
    if problem.is_of_bytes:
        return "byte"
    # Their sums are truncated, which only a result as narrow as the factors hides.
    readers = [step.dtype for step in body.instructions if problem.total in step.inputs]
    is_stored = any(store.value == problem.total for store in body.stores)
    narrow = problem.narrow_dtypes[0]
    is_half = (
        problem.dtype == FLOAT32
        and dtypes.is_half(narrow)
        and [*problem.narrow_dtypes, *readers] == [narrow] * 3
    )
    if is_half and not (is_stored or is_decoded):
        return "half"
    if (
        features.ptx_arch % 10 or features.ptx_arch > 100
    ):  # other chips' tensor cores are no faster at the rest
        return None
    if problem.dtype == FLOAT32 and shorter >= 64 and problem.k >= 128:
        # Splitting elements one by one, as unaligned rows need, costs more than it gains.
        return "split" if all(problem.factor(side, 4).width > 1 for side in (0, 1)) else None
    return "double" if problem.dtype == FLOAT64 and not is_decoded else None


def _local_memory(features: Features) -> int:
    """The driver reports 48 KB, but that binds only arguments. Hopper is known to run kernels with more."""
    return warp_groups.LOCAL_MEMORY if features.ptx_arch == 90 else features.local_memory - 64


def _pitch(kind: Kind, length: int) -> int:
    """The bytes between the lines of a tile. Padding spreads what a warp reads over the banks."""
    return length * _SIZES[kind] + (32 if kind == "double" else 16)


def _tile_bytes(kind: Kind, side: int, k: int) -> int:
    return max(side * _pitch(kind, k), k * _pitch(kind, side)) * (3 if kind == "split" else 1)


class _WarpKernel(ProductKernel):
    def __init__(self, form: _Form, frame: Frame, file: str, **placeholders: Any) -> None:
        (rows, columns, k), share = form.tile, form.share
        across = columns // share[1]
        super().__init__(frame, rows // share[0] * across * _WARP, rows, columns)
        writer, warp, lane = self.writer, self.me // _WARP, self.me % _WARP
        #: The warp's first row and column in the tile.
        self.firsts = (
            writer.named(warp // across * share[0], "warp_row"),
            writer.named(warp % across * share[1], "warp_column"),
        )
        self.spreads = (
            Spread(self.firsts[0] + lane // 4, share[0] // 8, 1, 8),
            Spread(self.firsts[1] + lane % 4 * 2, share[1] // 4, 2, 8),
        )
        self.pitches, self.plane_bytes = [], []
        for side, (name, factor) in enumerate(zip(("LEFT", "RIGHT"), frame.factors, strict=True)):
            lines, length = (form.tile[side], k) if factor.along_k else (k, form.tile[side])
            self.pitches.append(_pitch(form.kind, length))
            self.plane_bytes.append(lines * self.pitches[-1])
            placeholders[name] = (
                f"{{{int(side == 0)}, {int(factor.along_k)}, {lines}, {length * _SIZES[form.kind]}, "
                f"{self.pitches[-1]}, {factor.width * _SIZES[form.kind]}}}"
            )
        self.stage_bytes = sum(self.plane_bytes) * (3 if form.kind == "split" else 1)
        self.include(
            ("nvidia/fragments.cl", file),
            T=self.type,
            SIZE=_SIZES[form.kind],
            ARCH=frame.features.ptx_arch,
            STEPS=k * _SIZES[form.kind] // _STEP_BYTES,
            DOWN=share[0] // _BLOCK,
            ACROSS=share[1] // _BLOCK,
            **placeholders,
        )
        self.declare_tiles(form.stages * self.stage_bytes)
        self.declare_sums(*self.spreads)


@functools.lru_cache(maxsize=256)
def _write_copied(form: _Form, frame: Frame) -> KernelSource:
    """The factors are copied as they are, by `cp.async`, several tiles ahead of the products."""
    factors = frame.ptx_types()
    types = (
        f"m16n8k32.row.col.s32.{factors}.s32"
        if form.kind == "byte"
        else f"m16n8k16.row.col.f32.{factors}.f32"
    )
    local = math.prod(form.tile[:2]) // math.prod(form.share) * _WARP
    kernel = _WarpKernel(form, frame, "nvidia/copied.cl", TYPES=types, STAGES=form.stages, LOCAL=local)
    arguments = [
        f"{kernel.lines_of(f)}, {first}" for f, first in zip(frame.factors, kernel.firsts, strict=True)
    ]
    kernel.writer.raw(
        f"multiply_copies(sums, tiles, {kernel.end - kernel.start},\n    " + ",\n    ".join(arguments) + ");"
    )
    kernel.finish_sums(*kernel.spreads)
    return kernel.writer.finish()


@functools.lru_cache(maxsize=256)
def _write_split(form: _Form, frame: Frame) -> KernelSource:
    """Each float32 is split on its way to local memory. If that is not exact, plain arithmetic takes over."""
    kernel = _WarpKernel(form, frame, "nvidia/split.cl", TYPES="m16n8k16.row.col.f32.bf16.bf16.f32")
    writer, (rows, columns) = kernel.writer, kernel.spreads
    writer.declare_local("int is_inexact")
    writer.raw("uint lost = 0;\nif (me == 0) is_inexact = 0;")

    def put(side: int, piece: Piece, value: Term, stage: Any) -> None:
        factor = frame.factors[side]
        line, along = (piece.outer, piece.k) if factor.along_k else (piece.k, piece.outer)
        place = line * kernel.pitches[side] + along * 2 + side * 3 * kernel.plane_bytes[0]
        writer.raw(
            f"lost |= put_split{factor.width}(tiles + {stage} * {kernel.stage_bytes} + {place}, "
            f"{kernel.plane_bytes[side]}, {value.widened(factor.width)});"
        )

    def multiply(stage: Any) -> None:
        top, left = kernel.firsts
        writer.raw(f"multiply_split(sums, tiles + {stage} * {kernel.stage_bytes}, {top}, {left});")

    kernel.sweep(form.tile, put, multiply)
    writer.raw("if (lost & 0xffff) is_inexact = 1;\nbarrier(CLK_LOCAL_MEM_FENCE);")
    with writer.code.block("if (is_inexact || has_extremes(sums))"):
        kernel.clear_sums(rows, columns)
        writer.raw("#pragma unroll 1")
        with writer.loop(kernel.start, kernel.end, name="at") as at:
            singles = [factor._replace(width=1) for factor in frame.factors]
            lefts, rights = (
                [
                    kernel.factor_value(f, kernel.factor_site(f, spread.at(n), at)).text
                    for n in range(spread.length)
                ]
                for f, spread in zip(singles, kernel.spreads, strict=True)
            )
            writer.raw(f"const float lefts[] = {{{', '.join(lefts)}}};")
            writer.raw(f"const float rights[] = {{{', '.join(rights)}}};")
            writer.raw("multiply_plainly(sums, lefts, rights);")
    kernel.finish_sums(rows, columns)
    return writer.finish()

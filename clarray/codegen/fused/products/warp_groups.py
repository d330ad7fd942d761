"""Products of 16-bit floats and of bytes on Hopper, whose `wgmma` multiplies tiles in local memory."""

import functools

from clarray.codegen.fused.products import packing
from clarray.codegen.fused.products.kernel import ProductKernel, Spread
from clarray.codegen.fused.products.problem import Frame, Problem, halved
from clarray.codegen.job import Candidates, Schedule
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters

_LINE = 128  # bytes of depth in a tile
_GROUP_ROWS = 64  # which 128 work-items share
_ALIGNMENT = 1024
LOCAL_MEMORY = 224 << 10  # Hopper's, whatever its driver reports


def suits(problem: Problem) -> bool:
    features = problem.features
    is_large = min(problem.rows, problem.columns) >= _GROUP_ROWS and problem.k >= _LINE
    return features.ptx_arch == 90 and features.max_work_group_size >= 512 and is_large


def candidates(problem: Problem) -> Candidates:
    def schedule(parameters: Parameters) -> Schedule:
        rows, columns = problem.tile(parameters["rows"], parameters["columns"], _GROUP_ROWS, _GROUP_ROWS)
        while rows * columns > 128 * 256:  # more sums than there are registers
            rows, columns = halved(rows, columns)
        stage = (rows + columns) * _LINE
        stages = min(parameters["stages"], LOCAL_MEMORY // stage)
        packed, factors, before = packing.in_memory(problem, problem.narrow, needs_k=problem.is_of_bytes)
        size = problem.narrow_dtypes[0].itemsize
        main = packed.schedule(
            functools.partial(_write, rows, columns, stages),
            [factor._replace(width=16 // size) for factor in factors],
            (rows, columns, _LINE // size),
            2 * rows,
            2,
            LOCAL_MEMORY // (stages * stage),
        )
        return main._replace(launches=(*before, *main.launches))

    sides = Choice((128, 256), (64, 128, 256))
    stages = Choice((4, 5), (3, 4, 5, 6))
    return problem.candidates(
        "wgmma", 1, schedule, rows=(128, sides), columns=(256, sides), stages=(4, stages)
    )


@functools.lru_cache(maxsize=256)
def _write(rows: int, columns: int, stages: int, frame: Frame) -> KernelSource:
    kernel = ProductKernel(frame, 2 * rows, rows, columns)
    size, count = frame.pattern.body.instructions[frame.factors[0].value].dtype.itemsize, columns // 2
    operands = f"{{{', '.join(f'%{n}' for n in range(count))}}}, %{count}, %{count + 1}, 1"
    if size == 1:
        instruction = f"m64n{columns}k32.s32.{frame.ptx_types()} {operands}"
    else:
        transposed = ", ".join(str(int(not factor.along_k)) for factor in frame.factors)
        instruction = f"m64n{columns}k16.f32.{frame.ptx_types()} {operands}, 1, 1, {transposed}"
    # A work-item has two neighbouring sums in each of two rows, for every eight columns.
    sums = [f'"+{"r" if size == 1 else "f"}"(sums[{n // 2 % 2}][{n // 4 * 2 + n % 2}])' for n in range(count)]
    kernel.include(
        "nvidia/warp_groups.cl",
        T=kernel.type,
        SIZE=size,
        ROWS=rows,
        COLUMNS=columns,
        STAGES=stages,
        LOCAL=kernel.local,
        LEFT_ALONG_K=int(frame.factors[0].along_k),
        RIGHT_ALONG_K=int(frame.factors[1].along_k),
        INSTRUCTION=instruction,
        SUMS=", ".join(sums),
    )
    warp, lane = kernel.me // 32, kernel.me % 32
    spreads = Spread(warp * 16 + lane // 4, 2, 1, 8), Spread(lane % 4 * 2, columns // 4, 2, 8)
    kernel.declare_tiles(stages * (rows + columns) * _LINE + _ALIGNMENT)
    kernel.declare_sums(*spreads)
    arguments = ",\n    ".join(map(kernel.lines_of, frame.factors))
    kernel.writer.raw(f"multiply_in_groups(sums, tiles, {kernel.end - kernel.start},\n    {arguments});")
    kernel.finish_sums(*spreads)
    return kernel.writer.finish()

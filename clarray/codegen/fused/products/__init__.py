"""Matrix products in tiles, with the elementwise work on their results."""

from clarray.codegen.fused.products import blocks, narrow, tensor_cores, tiles
from clarray.codegen.fused.products.problem import Problem
from clarray.codegen.fused.space import TINY, Space
from clarray.codegen.job import Candidates, Job
from clarray.ir.ops.reducers import MATMUL
from clarray.spec import dtypes
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_MOST_UNTILED_RESULTS = 32
_LEAST_FOR_BLOCKS = 32 << 10  # bytes of local memory, in which the smallest blocks of any dtype fit


def has_tiles(job: Job, features: Features) -> bool:
    """Whether `job` is a product whose matrices are worth tiles. A tiny one is an ordinary reduction."""
    is_matmul = any(instruction.source is MATMUL for instruction in job.body.instructions)
    if not is_matmul:
        return False
    rows, columns, k = job.extents[-3:]
    # Points by a small matrix would leave most of a CPU's micro-kernel idle.
    return rows * columns > _MOST_UNTILED_RESULTS and not (
        features.is_cpu and max(min(rows, columns), k) <= TINY
    )


def candidates(job: Job, features: Features, heuristics: Heuristics) -> Candidates:
    problem = Problem(Space(job, is_matmul=True), features, heuristics)
    if dtypes.is_software(problem.dtype):
        return tiles.candidates(problem)
    if narrow.suits(problem):
        return narrow.candidates(problem)
    if features.is_cpu and features.local_memory >= _LEAST_FOR_BLOCKS:
        return blocks.candidates(problem)
    return tensor_cores.candidates(problem) or tiles.candidates(problem)

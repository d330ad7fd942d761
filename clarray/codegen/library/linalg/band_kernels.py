"""The launches that solve tridiagonal (one side) and bidiagonal (two sides) matrices.

The templates describe the buffers. Only `arrange` takes a `dtype` that may be complex.
"""

import functools
from typing import Any

from clarray.codegen.job import Candidates, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.linalg import launching, orthogonal
from clarray.ir.ops import spelling
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters

# The rows of the tables in merge.cl.
_REAL_ROWS, _INTEGER_ROWS = 8, 5


def _source(file: str, name: str, sides: int, dtype: DType, **others: Any) -> KernelSource:
    return orthogonal.source(("bands", file), name, dtype, IS_SVD=sides - 1, **others)


def _one_launch(
    kernel: KernelSource, tasks: int, dtype: DType, features: Features, *sizes: int
) -> Candidates:
    arguments = (*launching.buffers(len(kernel.parameters) - len(sizes)), *sizes)

    def schedule(parameters: Parameters) -> Schedule:
        local = orthogonal.flat_group(tasks, parameters, features)
        return Schedule((flat.launch(kernel, tasks, local, *arguments),))

    return Candidates(launching.tunable(kernel.name, dtype, tasks, 64, features), schedule, is_exact=True)


def leaves(
    batch: int,
    n: int,
    blocks: int,
    size: int,
    sides: int,
    has_vectors: bool,
    dtype: DType,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the bands, the failures, the values and the vectors."""
    most = max(4, spelling.power_of_two_above(size))
    # A GPU shares the rows of a block among work-items, and a CPU rotates them all as vectors.
    rows = 1 if not has_vectors else most if features.is_cpu or most == 4 else 1
    parts = -(-size // rows) if has_vectors else 1
    kernel = _source(
        "leaves", "solve_leaves", sides, dtype, MOST=most, ROWS=rows, HAS_VECTORS=int(has_vectors)
    )
    return _one_launch(kernel, batch * blocks * parts, dtype, features, batch, n, blocks, size, parts)


def merge(
    batch: int,
    n: int,
    blocks: int,
    size: int,
    sides: int,
    dtype: DType,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the bands, the values, the halves' vectors, and the mixers of `blocks` of a `size`."""
    count = batch * blocks
    bands, values, vectors, mixers, *tables = launching.buffers(6)

    def schedule(parameters: Parameters) -> Schedule:
        group = 1 if features.is_cpu else parameters["local"][0]
        local = orthogonal.flat_group(count * size, parameters, features)
        named = functools.partial(_source, "merge", sides=sides, dtype=dtype, LOCAL=group)
        deflating = (bands, values, vectors, *tables, count, size, n, blocks)
        launches = (
            flat.launch(named("deflate"), count * group, group, *deflating),
            flat.launch(named("find_roots"), count * size, local, values, *tables, count, size),
            flat.launch(named("find_weights"), count * size, local, *tables, count, size),
            flat.launch(named("make_mixers"), sides * count * size, local, mixers, *tables, count, size),
        )
        return Schedule(
            launches, (count * size * _REAL_ROWS * dtype.itemsize, count * size * _INTEGER_ROWS * 4)
        )

    return Candidates(
        launching.tunable("merge", dtype, count * size, heuristics.local, features), schedule, is_exact=True
    )


def arrange(
    batch: int,
    n: int,
    size: int,
    sides: int,
    has_vectors: bool,
    dtype: DType,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the values and the vectors, and then both in order."""
    kernel = _source("arrange", "arrange", sides, dtype, HAS_VECTORS=int(has_vectors))
    return _one_launch(kernel, batch * n, dtype, features, batch, n, size)


def bisect(
    batch: int, n: int, sides: int, dtype: DType, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are the bands and the values."""
    count = 16 if features.is_cpu and features.vectors else 1
    integer = spelling.type_name(spelling.mask_type(dtype))
    kernel = _source(
        "bisect", "bisect", sides, dtype, COUNT=count, LANES=spelling.suffix(count), INTEGER=integer
    )
    return _one_launch(kernel, batch * -(-n // count), dtype, features, batch, n)

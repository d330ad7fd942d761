"""The launches that solve with given factors: substitution, and the permutation of pivots."""

from __future__ import annotations

from clarray.codegen.job import Candidates, Launch, ScalarSlot, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.linalg import blocking, launching
from clarray.ir.ops import spelling
from clarray.spec import tuning
from clarray.spec.dtypes import FLOAT32, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Tunable

#: For so few right-hand sides, `solve` takes a triangle of any size, and needs no matrix product.
FEW_COLUMNS = 4

_GROUP, _GROUP_COLUMNS = 256, 8
#: On a GPU, one work-item takes a triangle of up to so many rows.
_TINY = 16
_CPU_ROWS, _CPU_VECTORS = 128, 4
#: The work-items that share a row of an update on a GPU.
_PARTS = 8
_SCALARS = [ScalarSlot(number, None) for number in range(7)]


def block_rows(features: Features) -> int:
    """The rows of a diagonal block, which one launch solves with."""
    return _CPU_ROWS if features.is_cpu else max(blocking.group_size(_GROUP, features), _TINY)


def solve(
    batch: int,
    n: int,
    columns: int,
    is_lower: bool,
    is_unit: bool,
    dtype: DType,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the triangles, and the right-hand sides, whose columns are adjacent.

    The scalars are in elements: the triangles' offset and three strides, and then the sides' offset, the
    stride of their rows, and that of their matrices.
    """
    block, steps = block_rows(features), []
    for done in range(0, n, block):
        rows = min(block, n - done)
        start = (done, 1) if is_lower else (n - 1 - done, -1)
        own = (rows, columns, *start)
        steps.append(_solve_block(batch, min(block, n), columns, is_unit, own, dtype, features))
        if rest := n - done - rows:
            bounds = (done + rows, rest, done) if is_lower else (0, rest, rest)
            steps.append(_update(batch, columns, bounds, dtype, features))
    return _untuned("triangular", dtype, batch * n * columns, steps)


def _solve_block(
    batch: int, most: int, columns: int, is_unit: bool, own: tuple[int, ...], dtype: DType, features: Features
) -> Launch:
    if features.is_cpu or most <= _TINY:
        lanes = blocking.choose(dtype, features).lanes if columns > 1 else 1
        vectors = _CPU_VECTORS if features.is_cpu and columns > lanes else 1
        local = blocking.group_size(64, features)
        shape = {"SIZE": _CPU_ROWS if features.is_cpu else _TINY, "VECTORS": vectors, "IS_UNIT": int(is_unit)}
        source = blocking.kernel(["triangular_columns"], "solve_triangular", dtype, local, lanes, **shape)
        work_items = batch * -(-columns // (lanes * vectors))
    else:
        local, taken = spelling.power_of_two_above(most), _GROUP_COLUMNS if columns > FEW_COLUMNS else 1
        shape = {"TAKEN": taken, "IS_UNIT": int(is_unit)}
        source = blocking.kernel(["triangular_rows"], "solve_triangular", dtype, local, 1, **shape)
        work_items = batch * -(-columns // taken) * local
    return flat.launch(source, work_items, local, *launching.buffers(2), batch, *own, *_SCALARS)


def _update(
    batch: int, columns: int, bounds: tuple[int, int, int], dtype: DType, features: Features
) -> Launch:
    """`bounds` has the first row to update, the number of rows, and the first unknown."""
    local, lanes = blocking.group_size(_GROUP, features), blocking.choose(dtype, features).lanes
    rows = 2 * _CPU_ROWS if local == 1 else max(local // _PARTS, 1)
    shape = {"SIZE": block_rows(features), "ROWS": rows}
    source = blocking.kernel(["triangular_update"], "subtract_unknowns", dtype, local, lanes, **shape)
    work_items = batch * columns * -(-bounds[1] // rows) * local
    return flat.launch(source, work_items, local, *launching.buffers(2), columns, *bounds, *_SCALARS)


def permutation(
    batch: int, n: int, rank: int, inverts: bool, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are `rank` pivots for each matrix, and its permutation of `n` rows."""
    local = blocking.group_size(64, features)
    source = blocking.kernel(["permutation"], "permutation", FLOAT32, local, 1)
    arguments = (*launching.buffers(2), batch, n, rank, int(inverts))
    launch = flat.launch(source, batch if local == 1 else batch * n, local, *arguments)
    return _untuned("permutation", FLOAT32, batch * n, [launch])


def _untuned(family: str, dtype: DType, size: int, steps: list[Launch]) -> Candidates:
    """The problem decides the sizes of the groups."""
    key = f"{family}/whole/{dtype.itemsize}B/heavy/{tuning.size_class(size)}"
    tunable = Tunable(key, {"local": steps[0].local_size}, {})
    return Candidates(tunable, lambda _: Schedule(tuple(steps)), is_exact=True)

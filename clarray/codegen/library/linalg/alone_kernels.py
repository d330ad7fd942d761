"""The launches for matrices that one of a CPU's work-items factors alone, up to `Blocking.alone` rows.

As for small matrices, a stack is read through four scalars. Of a workspace, only the sizes count.
"""

from __future__ import annotations

from typing import Any

from clarray.codegen.job import Candidates, Launch, ScalarSlot, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.linalg import blocking, launching
from clarray.codegen.library.linalg.blocking import Workspace
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_KERNELS = ("factor_alone", "solve_alone", "cholesky_alone")
_SCALARS = [ScalarSlot(number, None) for number in range(8)]


def factor(space: Workspace, features: Features, heuristics: Heuristics) -> Candidates:
    """The buffers are the matrices, and their factors, pivots, orders of rows, exchanges and outcomes."""
    return _candidates("lu", space, Schedule((_factoring(space, *launching.buffers(6)),)), features)


def solve(
    space: Workspace, columns: int, inverts: bool, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are the matrices, the right-hand sides, the solutions, and each matrix's int32 outcome."""
    matrices, sides, solutions, outcomes, factors, pivots, orders, exchanges = launching.buffers(8)
    first = _factoring(space, matrices, factors, pivots, orders, exchanges, outcomes)
    blocks, sizes = -(-columns // (2 * space.blocking.lanes)), (space.n, space.leading, columns, int(inverts))
    arguments = (factors, orders, sides, solutions, outcomes, *sizes, *_SCALARS[4:])
    second = _launch("solve_alone", space, space.batch * blocks, *arguments)
    each = (space.stride * space.dtype.itemsize, 4 * space.n, 4 * space.n, 4)
    return _candidates(
        "solve", space, Schedule((first, second), tuple(space.batch * n for n in each)), features
    )


def cholesky(space: Workspace, features: Features, heuristics: Heuristics) -> Candidates:
    """The buffers are the matrices, their lower factors, and which matrices are indefinite."""
    launch = _launch("cholesky_alone", space, space.batch, *launching.buffers(3), space.n, *_SCALARS[:4])
    return _candidates("cholesky", space, Schedule((launch,)), features)


def _factoring(space: Workspace, *buffers: Any) -> Launch:
    return _launch("factor_alone", space, space.batch, *buffers, space.n, space.leading, *_SCALARS[:4])


def _launch(name: str, space: Workspace, work_items: int, *arguments: Any) -> Launch:
    sizes, stage = space.blocking, _KERNELS.index(name)
    bits: dict[str, Any] = {"SINGULAR": blocking.SINGULAR, "DOUBTFUL": blocking.DOUBTFUL}
    source = blocking.kernel(
        ["alone"], name, space.dtype, 1, sizes.lanes, SIZE=sizes.alone, STAGE=stage, **bits
    )
    return flat.launch(source, work_items, 1, *arguments)


def _candidates(name: str, space: Workspace, schedule: Schedule, features: Features) -> Candidates:
    tunable = launching.tunable(name, space.dtype, space.batch * space.n**2, 1, features, "alone")
    return Candidates(tunable, lambda _: schedule, is_exact=True)

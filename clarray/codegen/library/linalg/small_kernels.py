"""The launches for matrices that fit in local memory: one each, whatever the batch.

A stack of matrices is read through four scalars, in elements: its offset and its three strides.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from clarray.codegen.job import BufferSlot, Candidates, Launch, ScalarSlot, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.linalg import blocking, launching
from clarray.codegen.library.linalg.blocking import Blocking
from clarray.ir.ops import spelling
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_LIKED_GROUP = 64


def solve(
    batch: int,
    n: int,
    columns: int,
    inverts: bool,
    dtype: DType,
    sizes: Blocking,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the matrices, the right-hand sides, the solutions, and each matrix's outcome."""
    arguments = (*launching.buffers(4), batch, n, columns, int(inverts), *_scalars(8))

    def launch(wanted: int) -> Launch:
        files = ("substitution", "small_lu", "small_solve")
        bits: dict[str, Any] = {"SINGULAR": blocking.SINGULAR, "DOUBTFUL": blocking.DOUBTFUL}
        return _launch(files, "solve_small", arguments, batch, n, dtype, sizes, wanted, features, **bits)

    return _candidates("solve", batch * n * n, dtype, launch, features)


def determinant(
    batch: int,
    n: int,
    splits: bool,
    dtype: DType,
    sizes: Blocking,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the matrices and the determinants; if it `splits` those, the signs and logarithms."""
    arguments = (*launching.buffers(2), BufferSlot(2 if splits else 1), batch, n, int(splits), *_scalars(4))

    def launch(wanted: int) -> Launch:
        files = ("substitution", "small_lu", "balance", "determinant", "small_determinant")
        own: dict[str, Any] = {"SPACE": "local", "TOP": blocking.DETERMINANT_TOP}
        return _launch(files, "small_determinant", arguments, batch, n, dtype, sizes, wanted, features, **own)

    return _candidates("determinant", batch * n * n, dtype, launch, features)


def factors(
    batch: int, n: int, dtype: DType, sizes: Blocking, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are the matrices, their factors L and U in one, and their pivots."""
    arguments = (*launching.buffers(3), batch, n, *_scalars(4))

    def launch(wanted: int) -> Launch:
        files = ("substitution", "small_lu", "pivots", "small_factors")
        return _launch(files, "small_factors", arguments, batch, n, dtype, sizes, wanted, features)

    return _candidates("lu", batch * n * n, dtype, launch, features)


def cholesky(
    batch: int, n: int, upper: bool, dtype: DType, sizes: Blocking, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are the matrices, their factors, and which matrices are indefinite."""
    arguments = (*launching.buffers(3), batch, n, 0, *_scalars(4), 0, n * n, *((1, n) if upper else (n, 1)))

    def launch(wanted: int) -> Launch:
        return cholesky_launch(arguments, batch, n, dtype, sizes, wanted, features)

    return _candidates("cholesky", batch * n * n, dtype, launch, features)


def cholesky_launch(
    arguments: Any, batch: int, n: int, dtype: DType, sizes: Blocking, wanted: int, features: Features
) -> Launch:
    # A subgroup needs a work-item for each row, or else one works alone.
    is_alone = blocking.group_size(sizes.small, features) < n
    files = ("substitution", "small_cholesky")
    return _launch(files, "factor_small", arguments, batch, n, dtype, sizes, wanted, features, is_alone)


def _launch(
    files: tuple[str, ...],
    name: str,
    arguments: Any,
    batch: int,
    n: int,
    dtype: DType,
    sizes: Blocking,
    wanted: int,
    features: Features,
    is_alone: bool = False,
    **own: Any,
) -> Launch:
    size = sizes.small if features.is_cpu else max(2, spelling.power_of_two_above(n))
    subgroup = 1 if is_alone else blocking.group_size(size, features)
    room = spelling.power_of_two_below(features.local_memory // blocking.square_bytes(size, dtype))
    local = max(subgroup, blocking.group_size(min(wanted, subgroup * room), features))
    source = blocking.kernel(files, name, dtype, local, sizes.lanes, SIZE=size, SUBGROUP=subgroup, **own)
    return flat.launch(source, batch * subgroup, local, *arguments)


def _candidates(
    name: str, size: int, dtype: DType, launch: Callable[[int], Launch], features: Features
) -> Candidates:
    tunable = launching.tunable(name, dtype, size, _LIKED_GROUP, features, "teams")
    return Candidates(tunable, lambda parameters: Schedule((launch(parameters["local"][0]),)), is_exact=False)


def _scalars(count: int) -> list[ScalarSlot]:
    return [ScalarSlot(number, None) for number in range(count)]

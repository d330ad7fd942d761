"""The launches that work through one block of a large matrix, panel by panel. Buffer 0 is the workspace."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from clarray.codegen.job import BufferSlot, Candidates, Launch, ScalarSlot, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.linalg import blocking, launching, small_kernels
from clarray.codegen.library.linalg.blocking import Workspace
from clarray.ir.ops import spelling
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_MATRICES, _EXCHANGES, _INDEFINITE, _PIVOTS = BufferSlot(0), BufferSlot(1), BufferSlot(1), BufferSlot(2)
_MOST_OWN_ROWS = 32  # a work-item keeps a bit for each
_MOST_OWN_COLUMNS = 8  # more would only unroll more code
_SUBGROUP_VECTORS = 4
_LONE_VECTORS = 8  # they share one copy of the triangle
_TRIANGLES = {
    "exchanging": ("EXCHANGES", "IS_UNIT"),
    "lower": ("IS_UNIT",),
    "upper": ("IS_UPPER",),
    "cholesky": ("CONJUGATES",),
}


def factor_lu(
    space: Workspace,
    start: int,
    stop: int,
    reach: int,
    keeps_lower: bool,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """Factor the columns from `start` to `stop`, and eliminate in those up to `reach`.

    Rows are exchanged in all columns from `start` on. Buffer 1 counts each matrix's exchanges.
    If it `keeps_lower`, they are exchanged in the earlier columns too, and buffer 2 gets LAPACK's pivots.
    """
    moves, moved = (BufferSlot(3), 0) if keeps_lower else (BufferSlot(2), start)

    def launches(local: int) -> Iterator[Launch]:
        for first, last in _panels(space, start, stop):
            yield _factor_panel(space, first, last, moves, local, features, heuristics)
            if keeps_lower:
                yield _record_pivots(space, first, last, moves, features)
            if count := space.columns - moved - (last - first):
                before, solved = first - moved, reach - moved - (last - first)
                vectors = (space.at(first, moved), 1, space.leading, count, before, solved)
                yield _solve_triangle(space, "exchanging", first, last, vectors, features, moves)
            yield from _subtract_panel(
                space, first, last, (last, space.n), (last, reach), heuristics.local, features
            )

    scratch = (space.batch * 2 * space.blocking.panel * 4,)  # two int32 rows for each column of a panel
    # The panel is bound by one compute unit, so it takes a larger group than other kernels do.
    return _candidates("lu", space, 2 * heuristics.local, launches, features, scratch)


def substitute(
    space: Workspace,
    start: int,
    stop: int,
    first_column: int,
    is_upper: bool,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """Solve with U or L from row `start` to `stop`, for those rows of all columns from `first_column` on."""
    columns, count = (first_column, space.columns), space.columns - first_column

    def launches(local: int) -> Iterator[Launch]:
        for first, last in _panels(space, start, stop)[:: -1 if is_upper else 1]:
            vectors = (space.at(first, first_column), 1, space.leading, count, 0, count)
            yield _solve_triangle(space, "upper" if is_upper else "lower", first, last, vectors, features)
            rows = (start, first) if is_upper else (last, stop)
            yield from _subtract_panel(space, first, last, rows, columns, local, features)

    return _candidates("substitute", space, heuristics.local, launches, features)


def factor_cholesky(
    space: Workspace, start: int, stop: int, features: Features, heuristics: Heuristics
) -> Candidates:
    """Factor the columns from `start` to `stop`. Buffer 1 tells which matrices are indefinite."""
    batch, n, sizes = space.batch, space.n, space.blocking

    def launches(local: int) -> Iterator[Launch]:
        for first, last in _panels(space, start, stop):
            square = (space.at(first, first), space.stride, 1, space.leading)
            buffers = (_MATRICES, _MATRICES, _INDEFINITE)
            arguments = (*buffers, batch, last - first, int(first > 0), *square, *square)
            yield small_kernels.cholesky_launch(
                arguments, batch, sizes.panel, space.dtype, sizes, 1, features
            )
            if count := n - last:
                vectors = (space.at(last, first), space.leading, 1, count, 0, count)
                yield _solve_triangle(space, "cholesky", first, last, vectors, features)
            yield from _subtract_panel(space, first, last, (last, n), (last, stop), local, features, True)

    return _candidates("cholesky", space, heuristics.local, launches, features)


def multiply_pivots(space: Workspace, splits: bool, features: Features, heuristics: Heuristics) -> Candidates:
    """After the exchanges and the sums of the shifts come the determinants, or signs and logarithms."""
    buffers = (*launching.buffers(4), BufferSlot(4 if splits else 3))
    arguments = (*buffers, space.batch, space.stride, space.leading, space.n, int(splits))

    def launches(local: int) -> Iterator[Launch]:
        source = blocking.kernel(
            ("determinant", "diagonal_product"), "multiply_pivots", space.dtype, local, 1
        )
        yield flat.launch(source, space.batch, local, *arguments)

    return _candidates("determinant", space, heuristics.local, launches, features)


def find_outcomes(
    space: Workspace, parts: int, inverts: bool, features: Features, heuristics: Heuristics
) -> Candidates:
    """Next come the right-hand sides, with their four scalars, and `parts` outcomes for each matrix."""
    sizes = (space.stride, space.leading, space.n, space.columns - space.n, parts, int(inverts))
    arguments = (*launching.buffers(3), *sizes, *(ScalarSlot(number, None) for number in range(4)))

    def launches(local: int) -> Iterator[Launch]:
        bits = {"SINGULAR": blocking.SINGULAR, "DOUBTFUL": blocking.DOUBTFUL}
        source = blocking.kernel(["outcomes"], "find_outcomes", space.dtype, local, 1, **bits)
        yield flat.launch(source, space.batch * parts * local, local, *arguments)

    return _candidates("outcomes", space, heuristics.local, launches, features)


def balance(space: Workspace, top: int, features: Features, heuristics: Heuristics) -> Candidates:
    """The other buffers are each matrix's largest entry, its shifts, and the sums of those."""
    arguments = (*launching.buffers(4), space.stride, space.leading, space.n, top)

    def launches(local: int) -> Iterator[Launch]:
        files = ("balance", "balance_matrices")
        source = blocking.kernel(files, "balance", space.dtype, local, 1, SPACE="global")
        yield flat.launch(source, space.batch * local, local, *arguments)

    return _candidates("balance", space, heuristics.local, launches, features)


def _candidates(
    name: str,
    space: Workspace,
    liked: int,
    launches: Callable[[int], Iterator[Launch]],
    features: Features,
    scratch: tuple[int, ...] = (),
) -> Candidates:
    return Candidates(
        launching.tunable(name, space.dtype, space.n**2, liked, features, "panels"),
        lambda chosen: Schedule(tuple(launches(blocking.group_size(chosen["local"][0], features))), scratch),
        is_exact=False,
    )


def _panels(space: Workspace, start: int, stop: int) -> list[tuple[int, int]]:
    width = space.blocking.panel
    return [(first, min(first + width, stop)) for first in range(start, stop, width)]


def _factor_panel(
    space: Workspace,
    first: int,
    last: int,
    moves: BufferSlot,
    local: int,
    features: Features,
    heuristics: Heuristics,
) -> Launch:
    height, dtype, sizes = space.n - first, space.dtype, space.blocking
    local = min(local, spelling.power_of_two_above(space.n))
    rows = spelling.power_of_two_above(-(-height // local))
    # What fits in registers: the GPUs that like large groups have the large register files.
    held = min(heuristics.local, heuristics.local * 512 // local) // dtype.itemsize
    if features.is_cpu or rows > min(held, _MOST_OWN_ROWS):
        local = min(local, spelling.power_of_two_below(features.local_memory // 16))
        source = blocking.kernel(
            ("panel_memory",), "factor_panel", dtype, local, sizes.lanes, SIZE=sizes.panel
        )
    else:
        width = min(held // rows, _MOST_OWN_COLUMNS, sizes.panel)
        shape = {"ROWS": rows, "WIDTH": width, "AHEAD": max(1, min(width, held // 2 // rows))}
        source = blocking.kernel(
            ("panel_registers",), "factor_panel", dtype, local, 1, SIZE=sizes.panel, **shape
        )
    panel = (space.stride, space.leading, space.at(first, first), height, last - first)
    return Launch(source, (space.batch * local,), (local,), (_MATRICES, _EXCHANGES, moves, *panel))


def _record_pivots(space: Workspace, first: int, last: int, moves: BufferSlot, features: Features) -> Launch:
    local, rank = blocking.group_size(32, features), min(space.n, space.columns)
    source = blocking.kernel(["pivots"], "record_pivots", space.dtype, local, 1, SIZE=space.blocking.panel)
    return flat.launch(source, space.batch, local, moves, _PIVOTS, space.batch, rank, first, last - first)


def _solve_triangle(
    space: Workspace,
    kind: str,
    first: int,
    last: int,
    vectors: tuple[int, ...],
    features: Features,
    moves: BufferSlot = _MATRICES,
) -> Launch:
    """`kind` is a key of `_TRIANGLES`, and `vectors` are the kernel's last six arguments."""
    side, lanes = space.blocking.panel, space.blocking.lanes
    local = blocking.group_size(side * max(1, side // 8), features)
    if local >= side:
        files, shape = ["triangle_subgroups"], {"TAKEN": _SUBGROUP_VECTORS * local // side}
    else:
        local, files, shape = 1, ["substitution", "triangle_alone"], {"TAKEN": _LONE_VECTORS * lanes}
    flags = {
        flag: int(flag in _TRIANGLES[kind]) for flag in ("EXCHANGES", "IS_UNIT", "IS_UPPER", "CONJUGATES")
    }
    source = blocking.kernel(files, "solve_triangle", space.dtype, local, lanes, SIZE=side, **shape, **flags)
    groups = space.batch * -(-vectors[3] // shape["TAKEN"])
    triangle = (space.stride, space.leading, space.at(first, first), last - first)
    return Launch(source, (groups * local,), (local,), (_MATRICES, moves, *triangle, *vectors))


def _subtract_panel(
    space: Workspace,
    first: int,
    last: int,
    rows: tuple[int, int],
    columns: tuple[int, int],
    local: int,
    features: Features,
    is_adjoint: bool = False,
) -> Iterator[Launch]:
    """Update a range of rows and columns with the panel from `first` to `last`, unless the range is empty."""
    height, width, sizes = rows[1] - rows[0], columns[1] - columns[0], space.blocking
    if not (height and width):
        return
    shape = {"SIZE": sizes.panel, "ADJOINT": int(is_adjoint)}
    if features.is_cpu:
        file, local, groups = "update_vectors", 1, -(-width // 4)
    else:
        local, tall, wide = _fitted_tile(local, space, features)
        file, groups = "update_tiles", -(-height // tall) * -(-width // wide)
        shape |= {"TALL": tall, "WIDE": wide}
    source = blocking.kernel([file], "subtract_panel", space.dtype, local, sizes.lanes, **shape)
    right = space.at(columns[0], first) if is_adjoint else space.at(first, columns[0])
    offsets = (space.at(rows[0], columns[0]), space.at(rows[0], first), right)
    arguments = (_MATRICES, space.stride, space.leading, *offsets, height, width, last - first)
    yield Launch(source, (space.batch * groups * local,), (local,), arguments)


def _fitted_tile(wanted: int, space: Workspace, features: Features) -> tuple[int, int, int]:
    """The work-items of a group, each with 2 x 4 elements, and the rows and columns of its tile."""
    side = space.blocking.panel
    local = blocking.group_size(min(wanted, side * side), features)
    while True:
        down = min(local, 1 << (local.bit_length() + 1) // 2)
        tall, wide = 2 * down, 4 * local // down
        if local == 1 or (tall + wide) * (side + 1) * space.dtype.itemsize <= features.local_memory:
            return local, tall, wide
        local //= 2

"""The kernels of sparse matrices: products, merges of rows, and searches in their index arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

from clarray.codegen.job import BufferSlot, Candidates, Launch, Schedule
from clarray.codegen.library import flat
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Term, render_cast
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes, tuning
from clarray.spec.dtypes import BOOL, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource

#: The most entries that one work-item walks through. Longer rows are cut into pieces.
GPU_PIECE, CPU_PIECE = 128, 1 << 14
#: The most pieces that one work-item of a GPU adds up.
FEW_PIECES = 16
#: The rows and entries that are worth a work-item of a CPU.
_SMALLEST_SHARE = 1 << 14
_CPU_COLUMNS = 16


class Types(NamedTuple):
    index: DType  # type: ignore[assignment]
    data: DType
    value: DType

    def in_kernels(self, features: Features) -> "Types":
        return Types(*map(features._in_kernels, self))


class Split(NamedTuple):
    """How many rows were cut into pieces, how many into more than `FEW_PIECES`, and the most of any."""

    rows: int
    shared_rows: int
    most_pieces: int


class RowMaker(NamedTuple):
    """A kernel that makes rows. `merge_rows` takes a ufunc, and `multiply_rows` how many rows it merges.

    `accumulate_rows` takes the result's columns, for each of which every core keeps a sum.
    """

    kernel: str
    ufunc: str = "add"
    ways: int = 1
    keeps_zeros: bool = False
    columns: int = 0


def piece_length(features: Features) -> int:
    return CPU_PIECE if features.is_cpu else GPU_PIECE


def product(
    types: Types,
    rows: int,
    entries: int,
    width: int,
    has_x: bool,
    split: Split | None,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """A CSR matrix times a dense array of `width` columns, or without `has_x` the sums of its rows.

    The buffers are the result, `indptr` and `data`; with `has_x`, `indices` and the dense array; and if rows
    are `split`, each piece's target, the long rows and each row's first piece. Then `rows` counts pieces.
    The long rows with more than `FEW_PIECES` come first.
    """
    types, inputs = types.in_kernels(features), 5 if has_x else 3
    y, *operands = map(BufferSlot, range(inputs))
    targets, long_rows, firsts, partials = map(BufferSlot, range(inputs, inputs + 4))
    buffers = (*operands, *((targets, partials) if split else ()), y)
    itemsize = types.value.itemsize

    def source(file: str, name: str, **shape: Any) -> KernelSource:
        return _kernel(("product", file), name, types, HAS_X=int(has_x), IS_SPLIT=int(bool(split)), **shape)

    def main(local: int) -> Launch:
        if features.is_cpu:
            work = rows + entries
            share = max(-(-_SMALLEST_SHARE // width), -(-work // (16 * features.compute_units)))
            shape = {"COLUMNS": min(width, _CPU_COLUMNS), "WIDTH": _width(width, _CPU_COLUMNS)}
            kernel = source("product_chunks", "multiply_chunks", **shape)
            return flat.launch(kernel, -(-work // share), 1, *buffers, rows, width, share)
        if width > 1:
            kernel = source("product_matrix", "multiply_matrix")
            return flat.launch(kernel, rows * width, local, *buffers, rows, width)
        # A tile should hold the entries of a group's rows, also where they are a little longer than usual.
        length, room = 1.125 * entries / rows, max(1, features.local_memory // (2 * itemsize))
        local = min(local, room)
        items = min(next((n for n in (2, 4, 6) if n >= length), 8), room // local)
        step = max(1, min(local, int(local * items / length)))
        kernel = source("product_vector", "multiply_vector", LOCAL=local, ITEMS=items)
        return flat.launch(kernel, -(-rows // step) * local, local, *buffers, rows, step)

    def schedule(local: int) -> Schedule:
        if not split:
            return Schedule((main(local),))
        # The lanes decide the order of a sum, so they do not follow the tuner.
        wanted = next((n for n in (1, 8, 32) if split.most_pieces <= FEW_PIECES * n), 256)
        lanes = 1 if features.is_cpu else spelling.power_of_two_below(tuning.fitted((wanted,), features)[0])
        group = max(lanes, spelling.power_of_two_below(local))
        kernel = _kernel(("add_pieces",), "add_pieces", types, LANES=lanes, LOCAL=group)
        shared_groups = -(-split.shared_rows * width * lanes // group)
        work_items = shared_groups * group + (split.rows - split.shared_rows) * width
        counts = (split.rows, split.shared_rows, shared_groups, width)
        finish = flat.launch(kernel, work_items, group, long_rows, firsts, partials, y, *counts)
        return Schedule((main(local), finish), (rows * width * itemsize,))

    access = "vector" if width == 1 else "matrix"
    return _candidates(access, itemsize, entries * width, schedule, features, heuristics)


def diagonal_product(
    types: Types,
    stored: tuple[int, int],
    shape: tuple[int, int],
    width: int,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are int64 offsets, diagonals of the shape `stored`, the dense array and the result."""
    types = types.in_kernels(features)
    chunk, size = 512 if features.is_cpu else 1, shape[0] * width
    kernel = _kernel(("product_diagonals",), "multiply_diagonals", types, CHUNK=chunk, WIDTH=_width(width, 1))
    arguments: tuple[Any, ...] = (
        *map(BufferSlot, range(4)),
        *stored,
        shape[0],
        min(shape[1], stored[1]),
        width,
    )

    def schedule(local: int) -> Schedule:
        return Schedule((flat.launch(kernel, -(-size // chunk), 1 if chunk > 1 else local, *arguments),))

    return _candidates("diagonals", types.value.itemsize, size, schedule, features, heuristics)


def new_rows(
    types: Types,
    result: DType,
    maker: RowMaker,
    rows: int,
    fills: bool,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the kernel's inputs, and one for the rows' lengths.

    If it `fills`, that one is the result's `indptr`, and the result's `indices` and `data` follow.
    """
    types, result = types.in_kernels(features), features._in_kernels(result)
    is_nonzero = f"({render_cast(Term('value', result, 1), BOOL)})"
    kernel = _kernel(
        ("rows_out", maker.kernel),
        maker.kernel,
        types,
        RESULT=dtypes.c_name(result),
        FILLS=int(fills),
        IS_KEPT="true" if maker.keeps_zeros else is_nonzero,
        NO_COLUMN="INT_MAX" if types.index.itemsize == 4 else "LONG_MAX",
        OPERATION=_formula(maker.ufunc, types.value, result),
        WAYS=maker.ways,
    )
    numbers = (rows, maker.columns) if maker.columns else (rows,)
    arguments = (*map(BufferSlot, range(len(kernel.parameters) - len(numbers))), *numbers)

    def schedule(local: int) -> Schedule:
        if not maker.columns:
            return Schedule((flat.launch(kernel, rows, local, *arguments),))
        cores = features.compute_units
        lines = tuple(cores * maker.columns * each.itemsize for each in (types.index, types.value))
        return Schedule((flat.launch(kernel, cores, 1, *arguments),), lines)

    return _candidates("merge", types.value.itemsize, rows, schedule, features, heuristics)


def search(name: str, index: DType, count: int, features: Features, heuristics: Heuristics) -> Candidates:
    """`locate`, `order_rows` or `cut_rows`, with a work-item for each of `count` results."""
    kernel = templates.kernel(f"sparse/{name}.cl", name, INDEX=dtypes.c_name(index))
    buffers = [*map(BufferSlot, range(len(kernel.parameters) - 1))]

    def schedule(local: int) -> Schedule:
        return Schedule((flat.launch(kernel, count, local, *buffers, count),))

    return _candidates("search", index.itemsize, count, schedule, features, heuristics)


def group_rows(
    index: DType,
    value: DType | None,
    table: tuple[int, int],
    count: int,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """For a CPU: counts `count` row numbers into a table of chunks by rows, which are the two buffers.

    With a `value` dtype it moves the entries instead, and uses up the table. Then the columns and the values
    follow, and their moved copies.
    """
    name, c_type = (
        ("count_rows", "int")
        if value is None
        else ("move_entries", dtypes.c_name(features._in_kernels(value)))
    )
    kernel = templates.kernel("sparse/group_rows.cl", name, INDEX=dtypes.c_name(index), VALUE=c_type)
    buffers = map(BufferSlot, range(len(kernel.parameters) - 3))
    launch = flat.launch(kernel, table[0], 1, *buffers, table[1], count, -(-count // table[0]))
    return _candidates("group", index.itemsize, count, lambda _: Schedule((launch,)), features, heuristics)


def count_below(
    index: DType, length: int, count: int, shift: int, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are `length` sorted integers and `count` results."""
    chunk = 4096 if features.is_cpu else 4
    kernel = templates.kernel("sparse/count_below.cl", "count_below", INDEX=dtypes.c_name(index), CHUNK=chunk)
    arguments = (BufferSlot(0), BufferSlot(1), length, count, shift)

    def schedule(local: int) -> Schedule:
        return Schedule(
            (flat.launch(kernel, -(-count // chunk), 1 if features.is_cpu else local, *arguments),)
        )

    return _candidates("count", index.itemsize, count, schedule, features, heuristics)


def _kernel(files: tuple[str, ...], name: str, types: Types, **placeholders: Any) -> KernelSource:
    index, data, value = types
    source = templates.kernel(
        tuple(f"sparse/{file}.cl" for file in ("numbers", *files)),
        name,
        INDEX=dtypes.c_name(index),
        DATA=dtypes.c_name(data),
        VALUE=dtypes.c_name(value),
        WIDENED=render_cast(Term("a", data, 1), value),
        PLUS=_formula("add", value, value),
        TIMES=_formula("multiply", value, value),
        **placeholders,
    )
    return templates.uncontracted(source)


def _formula(ufunc: str, dtype: DType, result: DType) -> str:
    return OPS[ufunc].render([Term(name, dtype, 1) for name in "ab"], result, 1, 1)


def _width(width: int, most_constant: int) -> int | str:
    return width if width <= most_constant else "given_width"


def _candidates(
    access: str,
    itemsize: int,
    size: int,
    schedule: Callable[[int], Schedule],
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    return flat.candidates(f"sparse/{access}/{itemsize}B/light", size, schedule, features, heuristics)

"""One pass of a radix sort over rows of unsigned keys: count the digits, sum the counts, move the keys."""

from typing import Any

from clarray.codegen.fused import families
from clarray.codegen.job import (
    Body,
    BufferSlot,
    Candidates,
    Job,
    Launch,
    Operand,
    ScalarSlot,
    Schedule,
    Store,
)
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.ir.ops.instructions import Instruction
from clarray.ir.ops.reducers import RUNNING_SUM
from clarray.spec import dtypes, tuning
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Choice, Parameters, Tunable

DIGIT_BITS = 8
_DIGITS = 1 << DIGIT_BITS
_SMALLEST_GROUP = 16
_SHORTEST_CHUNK = 4096


def candidates(
    rows: int,
    length: int,
    key: DType,
    index: DType,
    carries: bool,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the keys and the moved keys; if it `carries` indices, then those and the moved ones.

    The one scalar is the digit's lowest bit. `index` must hold `rows * length`.
    """
    by_tiles = not features.is_sequential and features.max_work_group_size >= _SMALLEST_GROUP
    counts = BufferSlot(4 if carries else 2)
    types = {"KEY": dtypes.c_name(key), "INDEX": dtypes.c_name(index), "CARRIES": int(carries)}

    def schedule(parameters: Parameters) -> Schedule:
        if by_tiles:
            local, items = _fitted_tile(parameters, length, index, features)
            file, chunk, shape = "sort/tiles.cl", local * items, {"LOCAL": local, "ITEMS": items}
        else:
            wanted = -(-parameters["items"] * features.compute_units // rows)
            file, chunk, shape, local = "sort/chunks.cl", max(_SHORTEST_CHUNK, -(-length // wanted)), {}, 1
        chunks = -(-length // chunk)

        def launch(name: str, *buffers: BufferSlot) -> Launch:
            arguments: Any = (*buffers, length, chunks, chunk, ScalarSlot(0, None))
            return Launch(
                templates.kernel(file, name, **types, **shape), (rows * chunks * local,), (local,), arguments
            )

        size = rows * _DIGITS * chunks
        summing = families.candidates(_running_sum(size, index, counts.number), features, heuristics)
        sums = summing.schedule(summing.tunable.heuristic)
        indices = (BufferSlot(2), BufferSlot(3)) if carries else ()
        moving = launch("move_keys", BufferSlot(0), counts, BufferSlot(1), *indices)
        launches = (launch("count_digits", BufferSlot(0), counts), *sums.launches, moving)
        return Schedule(launches, (size * index.itemsize, *sums.scratch))

    name = f"sort/{'pairs' if carries else 'keys'}/{key.itemsize}B/light/{tuning.size_class(rows * length)}"
    choices = {"items": Choice((8, 16), (4, 8, 16, 32))}
    if by_tiles:
        sizes = tuple((n,) for n in (64, 128, 256, 512) if tuning.fits((n,), features))
        choices["local"] = Choice(sizes[1:], sizes)
    heuristic = {"local": tuning.fitted((heuristics.local,), features), "items": 16 if by_tiles else 4}
    return Candidates(Tunable(name, heuristic, choices), schedule, is_exact=True)


def _fitted_tile(parameters: Parameters, length: int, index: DType, features: Features) -> tuple[int, int]:
    """The work-items of a group and the keys of each: no more than a row needs, or local memory holds."""
    local = max(_SMALLEST_GROUP, spelling.power_of_two_below(parameters["local"][0]))
    items = parameters["items"]
    while (local > _SMALLEST_GROUP or items > 1) and (
        (local * items >= 2 * length and local * items > _DIGITS)
        or local * items >= 1 << 16  # a place in the tile has 16 bits
        or 4.2 * local * (items + 10) + _DIGITS * index.itemsize > features.local_memory
    ):
        local, items = (local, items // 2) if items > 4 or local == _SMALLEST_GROUP else (local // 2, items)
    return local, items


def _running_sum(size: int, dtype: DType, buffer: int) -> Job:
    instructions = (
        Instruction("load", dtype, source=0),
        Instruction("scan", dtype, False, (0,), RUNNING_SUM),
    )
    return Job(
        Body(instructions, (Store(0, 1),)), (Operand(dtype, (1,), buffer, size),), (size,), (0,), buffer + 1
    )

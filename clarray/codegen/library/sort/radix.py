"""A radix sort of rows. For each byte it counts the digits, sums the counts, and moves the keys."""

from collections.abc import Sequence
from typing import Any, Literal

from clarray.codegen.fused import families
from clarray.codegen.job import (
    Body,
    BufferSlot,
    Candidates,
    Job,
    Launch,
    Operand,
    Schedule,
    Store,
)
from clarray.codegen.library import keys
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.ir.ops.instructions import Instruction
from clarray.ir.ops.reducers import RUNNING_SUM
from clarray.spec import dtypes, tuning
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Choice, Parameters, Tunable

_DIGIT_BITS = 8
_DIGITS = 1 << _DIGIT_BITS
_SMALLEST_GROUP = 16
_SHORTEST_CHUNK = 4096
_READS_VALUES, _NUMBERS, _IS_LAST = 1, 2, 4  # a pass's role in sort/passes.cl

#: The sorted values; their order; a given cargo in that order; or that and the sorted keys.
Result = Literal["values", "order", "cargo", "pairs"]


def candidates(
    rows: int,
    length: int,
    dtype: DType,
    bits: int,
    index: DType,
    cargo: DType,
    result: Result,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are real values, the result, any given cargo, and for "pairs" the sorted keys.

    `index` must hold `rows * length`. Only the lowest `bits` of a value's key count.
    """
    carries, shifts, size = result != "values", range(0, max(1, bits), _DIGIT_BITS), rows * length
    widest = max(dtype.itemsize, cargo.itemsize * carries)
    by_tiles = not features.is_sequential and features.max_work_group_size >= _SMALLEST_GROUP
    by_warps = by_tiles and features.ptx_arch >= 70 and tuning.fits((512,), features)
    types = keys.placeholders(dtype, carries) | {"INDEX": dtypes.c_name(index), "CARRIES": int(carries)}
    types["CARGO"], given = dtypes.c_name(cargo), {"cargo": 1, "pairs": 2}.get(result, 0)

    def division(parameters: Parameters) -> tuple[tuple[str, ...], int, int]:
        """The kernels' files, the work-items of a group, and the keys of each."""
        if by_warps:
            files = "sort/tile_counts.cl", "nvidia/warp_sort.cl"
            return files, *_warps_tile(parameters, size, length, widest, features)
        if by_tiles:
            return ("sort/tile_counts.cl", "sort/tiles.cl"), *_fitted_tile(
                parameters, length, index, features
            )
        wanted = -(-parameters["items"] * features.compute_units // rows)
        return ("sort/chunks.cl",), 1, max(_SHORTEST_CHUNK, -(-length // wanted))

    def schedule(parameters: Parameters) -> Schedule:
        files, local, items = division(parameters)
        chunk, shape = local * items, {"LOCAL": local, "ITEMS": items, "WIDEST": widest} if by_tiles else {}
        chunks, scratch = -(-length // chunk), list[int]()

        def spare(nbytes: int) -> BufferSlot:
            scratch.append(nbytes)
            return BufferSlot(given + 1 + len(scratch))

        def launch(name: str, buffers: Sequence[BufferSlot], shift: int, role: int) -> Launch:
            source = templates.kernel(("keys.cl", "sort/passes.cl", *files), name, **types, **shape)
            arguments: Any = (*buffers, length, chunks, chunk, shift, role)
            return Launch(source, (rows * chunks * local,), (local,), arguments)

        # The passes write to two buffers in turn, the last one to the result.
        results = [
            BufferSlot(1),
            *([spare(size * (cargo if carries else dtype).itemsize)] if shifts[1:] else []),
        ]
        moved = [spare(size * dtype.itemsize) for _ in shifts[1:3] if carries]
        counts = spare(rows * _DIGITS * chunks * index.itemsize)
        job = _running_sum(rows * _DIGITS * chunks, index, counts.number)
        summing = families.candidates(job, features, heuristics)
        sums, launches = summing.schedule(summing.tunable.heuristic), list[Launch]()
        source, carried = BufferSlot(0), BufferSlot(2 if given else 0)
        for number, shift in enumerate(shifts):
            left = len(shifts) - 1 - number
            role = 0 if number else _READS_VALUES | _NUMBERS * (result == "order")
            written = target = results[left % 2]
            if carries and left:
                target = moved[number % 2]
            elif result == "pairs":
                target = BufferSlot(3)
            elif not left:
                role |= _IS_LAST
            buffers = (source, counts, target, *((carried, written) if carries else ()))
            launches += launch("count_digits", (source, counts), shift, role), *sums.launches
            launches.append(launch("move_keys", buffers, shift, role))
            source, carried = target, written
        return Schedule((*launches,), (*scratch, *sums.scratch))

    name = f"sort/{'pairs' if carries else 'keys'}/{dtype.itemsize}B/light/{tuning.size_class(size)}"
    choices = {"items": Choice((8, 16), (4, 8, 16, 32))}
    if by_tiles:
        sizes = tuple((n,) for n in (64, 128, 256, 512) if tuning.fits((n,), features))
        choices["local"] = Choice(sizes[2:], sizes[2:]) if by_warps else Choice(sizes[1:], sizes)
    items = 32 if by_warps else 16 if by_tiles else 4
    heuristic = {"local": tuning.fitted((heuristics.local,), features), "items": items}
    return Candidates(Tunable(name, heuristic, choices), schedule, is_exact=True)


def _warps_tile(
    parameters: Parameters, size: int, length: int, widest: int, features: Features
) -> tuple[int, int]:
    """`_fitted_tile` for a kernel that has a work-item for each digit. Smaller tiles fill the device."""
    local, items = (512 if parameters["local"][0] >= 512 else _DIGITS), parameters["items"]
    while local * items > 4 * _DIGITS and (
        local * items >= 2 * length
        or local * items * features.compute_units > size
        or local * (items * widest + 16) + 9 * _DIGITS > features.local_memory
    ):
        local, items = (local, items // 2) if local == _DIGITS else (_DIGITS, items)
    return local, items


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

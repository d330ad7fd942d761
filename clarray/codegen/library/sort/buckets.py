"""A CPU's sort of long rows: they are split into buckets, each of which is sorted in a core's cache."""

from typing import Any

from clarray.codegen.job import BufferSlot, Candidates, Launch, Schedule
from clarray.codegen.library import sequential
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

#: More ranks leave few buckets unsorted.
MOST_RANKS = 128
# The lengths from which rows are split: to leave buckets unsorted, to have work for all cores, and always.
_SHORTEST_PARTITIONED, _SHORTEST_SHARED, _SHORTEST_UNCACHED = 1 << 11, 1 << 15, 1 << 17
_MOST_CELLS, _MOST_BUCKETS, _MOST_SAMPLES = 16384, 256, 4096


def candidates(
    rows: int,
    length: int,
    key: DType,
    index: DType | None,
    rank_count: int,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the keys, the sorted keys or else their stable order as `index`, and any int64 ranks.

    With ranks, only the elements at those need be in their places, with none greater before them.
    """
    carries, size = index is not None, rows * length
    counted = index or dtypes.index_dtype(size)
    types = {"KEY": dtypes.c_name(key), "INDEX": dtypes.c_name(counted), "CARRIES": int(carries)}
    keys, result, ranks = BufferSlot(0), BufferSlot(1), BufferSlot(2 if rank_count else 0)
    is_few = rows < 2 * features.compute_units
    shortest = _SHORTEST_PARTITIONED if rank_count else _SHORTEST_SHARED if is_few else _SHORTEST_UNCACHED

    def launch(name: str, work_items: int, *arguments: Any) -> Launch:
        source = templates.kernel(("batches.cl", "sort/buckets.cl"), name, **types)
        return sequential.launch(source, work_items, *arguments)

    def schedule(tasks: int) -> Schedule:
        scratch: list[int] = []

        def room(count: int, itemsize: int) -> BufferSlot:
            scratch.append(count * itemsize)
            return BufferSlot(1 + bool(rank_count) + len(scratch))

        def spare(count: int) -> tuple[BufferSlot, BufferSlot]:
            spare_keys = room(count, key.itemsize)
            return spare_keys, room(count, counted.itemsize) if carries else spare_keys

        outputs = (room(size, key.itemsize) if carries else result, result)
        if length < shortest:
            share = -(-rows // tasks)
            tasks = -(-rows // share)
            whole = launch("sort_rows", tasks, keys, *outputs, *spare(tasks * length), length, rows, share)
            return Schedule((whole,), tuple(scratch))
        # These depend on the length alone, and so the order within a partition does.
        cells = min(spelling.power_of_two_below(length // 4), _MOST_CELLS)
        buckets, samples = min(max(length >> 10, 16), _MOST_BUCKETS), min(length // 16, _MOST_SAMPLES)
        chunks = -(-tasks // rows)
        plan = (keys, room(2 * rows, key.itemsize), room(rows * cells, 1))
        counts, bounds = (room(rows * n, counted.itemsize) for n in (chunks * buckets, buckets + 1))
        sizes, tasks = (length, cells, buckets), rows * chunks
        launches = (
            launch("plan_buckets", rows, *plan, *sizes, samples),
            launch("count_buckets", tasks, *plan, counts, *sizes, chunks),
            launch("fill_buckets", tasks, *plan, counts, bounds, *outputs, *sizes, chunks),
            launch(
                "sort_buckets",
                tasks,
                bounds,
                ranks,
                *outputs,
                *spare(size),
                length,
                buckets,
                chunks,
                rank_count,
            ),
        )
        return Schedule(launches, tuple(scratch))

    kind = f"buckets/{'pairs' if carries else 'keys'}/{key.itemsize}B/light"
    return sequential.candidates(kind, size, schedule, features)

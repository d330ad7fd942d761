"""A GPU's radix selection: the keys at a few ranks of long rows, without sorting them."""

from typing import Any

from clarray.codegen.job import BufferSlot, Candidates, Launch, Schedule
from clarray.codegen.library import flat, keys
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_MOST_RANKS = 16
# For each rank, whose counts then take far less memory than the row.
_SHORTEST_RUN = 2048
_VALUES, _RANKS, _KEYS, _KNOWN, _LEFT, _COUNTS = map(BufferSlot, range(6))


def serves(length: int, rank_count: int, features: Features) -> bool:
    fits = 0 < _room(rank_count) <= min(_MOST_RANKS, features.local_memory // 2048)
    return fits and 0 < rank_count * _SHORTEST_RUN < length < 2**32 and not features.is_sequential


def _room(rank_count: int) -> int:
    return max(2, spelling.power_of_two_above(rank_count))


def candidates(
    rows: int,
    length: int,
    dtype: DType,
    rank_count: int,
    are_shared: bool,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the real values, the int64 ranks, and the keys, as [rank][row].

    So are the ranks, unless they `are_shared` by all rows.
    """
    searches, passes = rows * rank_count, dtype.itemsize
    runs = max(1, min(-(-8 * features.compute_units // rows), length // (rank_count * _SHORTEST_RUN)))
    placeholders = {"ROOM": _room(rank_count), **keys.placeholders(dtype, merges_zeros=False)}

    def schedule(local: int) -> Schedule:
        def launch(name: str, work_items: int, buffers: tuple[BufferSlot, ...], *sizes: Any) -> Launch:
            source = templates.kernel(("keys.cl", "sort/select.cl"), name, **placeholders)
            return flat.launch(source, work_items, local, *buffers, searches, rank_count, *sizes)

        steps = (1, 0) if are_shared else (rows, 1)
        launches = [launch("start_selection", searches * 256, (_RANKS, _KNOWN, _LEFT, _COUNTS), *steps)]
        for done in range(passes):
            launches += [
                launch(
                    "count_next_byte", rows * runs * local, (_VALUES, _KNOWN, _COUNTS), length, runs, done
                ),
                launch("choose_next_byte", searches, (_COUNTS, _KNOWN, _LEFT, _KEYS), done),
            ]
        return Schedule(tuple(launches), tuple(passes * searches * n for n in (dtype.itemsize, 4, 4 * 256)))

    return flat.candidates(
        f"select/rows/{dtype.itemsize}B/light", rows * length, schedule, features, heuristics
    )

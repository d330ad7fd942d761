"""Sorting networks, which sort short rows in one launch."""

from clarray.codegen.job import BufferSlot, Candidates, Launch, Schedule
from clarray.codegen.library import flat, sequential
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

# With fewer rows, most of a CPU's lanes are idle.
_FEWEST_FOR_LANES, _LONGEST_ALONE = 4, 32
_LARGEST_TILE = 4096
_KEYS_OF_A_WORK_ITEM = 4


def longest(rows: int, key: DType, carries: bool, features: Features) -> int:
    """The longest row that a network takes. On a CPU, a radix sort is faster from there on."""
    if not features.is_sequential:
        return _tile(key, carries, features)
    if not features.vectors:
        return 0
    return _room(key, carries) if rows >= _FEWEST_FOR_LANES else _LONGEST_ALONE


def _room(key: DType, carries: bool) -> int:
    return (2048, 1024, 256)[(key.itemsize == 8) + carries]


def _tile(key: DType, carries: bool, features: Features) -> int:
    room = features.local_memory * 15 // 16 // (key.itemsize + 2 * carries)
    return min(_LARGEST_TILE, spelling.power_of_two_below(room))


def candidates(
    rows: int, length: int, key: DType, index: DType | None, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are the keys, and the sorted keys or else their stable order, as `index`."""
    carries = index is not None
    types = {"KEY": dtypes.c_name(key), "RESULT": dtypes.c_name(index or key), "CARRIES": int(carries)}
    kind = f"network/{'pairs' if carries else 'keys'}/{key.itemsize}B/light"
    arguments = (BufferSlot(0), BufferSlot(1), length, rows)

    def in_lanes(chunks: int) -> Schedule:
        lane, width = ("long", 4) if key.itemsize == 8 else ("int", 8)
        most = _room(key, carries)
        source = templates.kernel(
            "sort/lanes.cl", "sort_in_lanes", LANE=lane, WIDTH=width, LONGEST=most, **types
        )
        share = -(-rows // (chunks * width)) * width
        return Schedule((sequential.launch(source, -(-rows // share), *arguments, share),))

    def in_tiles(local: int) -> Schedule:
        bits = (length - 1).bit_length()
        wanted = min(_KEYS_OF_A_WORK_ITEM * spelling.power_of_two_below(local), _least_tile(rows << bits))
        tile = min(max(wanted, 1 << bits, _KEYS_OF_A_WORK_ITEM), _tile(key, carries, features))
        source = templates.kernel("sort/bitonic.cl", "sort_in_tiles", TILE=tile, **types)
        local = min(local, tile // _KEYS_OF_A_WORK_ITEM)
        return Schedule(
            (Launch(source, (-(-rows // (tile >> bits)) * local,), (local,), (*arguments, bits)),)
        )

    if features.is_sequential:
        return sequential.candidates(kind, rows * length, in_lanes, features)
    return flat.candidates(kind, rows * length, in_tiles, features, heuristics)


def _least_tile(size: int) -> int:
    """Small arrays of many sizes share two kernels."""
    return 128 if size <= 128 else _LARGEST_TILE

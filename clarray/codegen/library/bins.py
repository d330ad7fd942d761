"""Partial histograms: in a GPU's local memory, or in a row for each of a CPU's work-items."""

from typing import Any

from clarray.codegen.job import BufferSlot, Candidates, Launch, Schedule
from clarray.codegen.library import flat, sequential
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.dtypes import FLOAT64, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_SHORTEST_RUN, _SHORTEST_CHUNK = 4096, 1 << 15
_GAP = 32


def most_local_bins(features: Features) -> int:
    return min(spelling.power_of_two_below(features.local_memory // 4), 1 << 16)


def partial_shape(size: int, bins: int, features: Features) -> tuple[int, int]:
    """The partial histograms, and the length of each. Each is worth its bins, and cannot overflow."""
    if features.is_sequential:
        wanted = min(4 * features.compute_units, size // max(_SHORTEST_CHUNK, 4 * bins))
        wanted = max(wanted, min(features.compute_units, size // max(_SHORTEST_CHUNK, bins // 2)))
        return max(wanted, -(-size // 2**31)), bins + _GAP
    return max(min(8 * features.compute_units, size // max(_SHORTEST_RUN, 4 * bins)), -(-size // 2**31)), bins


def _types(value: DType, edge: DType | None) -> dict[str, Any]:
    return {
        "VALUE": dtypes.c_name(value),
        "HAS_EDGES": int(edge is not None),
        "EDGE": dtypes.c_name(edge or value),
        "REAL": "double" if edge is FLOAT64 else "float",
    }


def in_groups(
    size: int, bins: int, value: DType, edge: DType | None, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are the uint32 counts of `partial_shape`, the values, and any edges."""
    room, groups = max(256, spelling.power_of_two_above(bins)), partial_shape(size, bins, features)[0]
    files = ("bins/numbers.cl", "bins/in_groups.cl")
    source = templates.kernel(files, "count_values", BINS=room, **_types(value, edge))
    arguments: Any = (*map(BufferSlot, (1, 1 if edge is None else 2, 0)), size, -(-size // groups), bins)

    def schedule(local: int) -> Schedule:
        return Schedule((Launch(source, (groups * local,), (local,), arguments),))

    return flat.candidates("count/whole/4B/light", size, schedule, features, heuristics)


def in_chunks(
    size: int,
    bins: int,
    value: DType,
    edge: DType | None,
    weight: DType | None,
    total: DType,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the totals of `partial_shape`, the values, any edges, and any weights."""
    source = templates.kernel(
        ("batches.cl", "bins/numbers.cl", "bins/in_chunks.cl"),
        "total_by_bin",
        WEIGHT=dtypes.c_name(weight or value),
        TOTAL=dtypes.c_name(total),
        TERM="1" if weight is None else "weights[first + i + k]",
        **_types(value, edge),
    )
    chunks, room = partial_shape(size, bins, features)
    edges = 1 if edge is None else 2
    buffers = map(BufferSlot, (1, edges, 1 if weight is None else edges + 1, 0))
    launch = sequential.launch(source, chunks, *buffers, size, -(-size // chunks), bins, room)
    return sequential.untuned(f"count/chunks/{total.itemsize}B/light", size, Schedule((launch,)))

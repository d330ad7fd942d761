"""The segmented reduction: levels of partial results over aligned blocks, then a launch for all segments."""

from typing import Any

from clarray.codegen.fused import choices
from clarray.codegen.job import BufferSlot, Candidates, Launch, Schedule
from clarray.codegen.library import flat
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Math, Term
from clarray.ir.ops.reducers import Reducer
from clarray.spec import dtypes, tuning
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Parameters, Tunable

#: How many elements of a level make one of the next.
BLOCK = 64
_BLOCK_LANES = 8
_TOTALS, _VALUES, _STARTS, _ENDS, _LEVELS = map(BufferSlot, range(5))


def candidates(
    reducer: Reducer,
    dtype: DType,
    shape: tuple[int, int, int],
    segments: int,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the totals, which are updated, the values of `shape`, and the int64 starts and ends.

    The segments lie along the middle axis. No parameter changes the order in which values are combined.
    """
    (outer, count, inner), dtype = shape, features._in_kernels(dtype)
    size = outer * max(count, segments) * inner
    # A GPU's neighbours read along the inner axis if there is one, and else share a segment.
    most_lanes = 1 if features.is_cpu or inner > 1 else _most_lanes(features)
    mean_length = count // segments
    segment_lanes = min(most_lanes, 32 if mean_length >= 128 else 8 if mean_length >= 16 else 1)
    columns = 1 if not features.is_cpu else inner if inner <= 4 else 16 if inner <= 16 else 64
    is_math = isinstance(reducer.op.formula(dtype), Math)
    width = features.math_width if is_math and inner == 1 else 1

    def combined(width: int) -> str:
        terms = [Term(name, dtype, width) for name in "ab"]
        return reducer.op.render(terms, dtype, width, features.math_width)

    placeholders: dict[str, Any] = {
        "VALUE": dtypes.c_name(dtype),
        "INDEX": dtypes.c_name(dtypes.index_dtype(size)),
        "COMBINED": combined(1),
        "COMBINED_VECTORS": combined(width),
        "WIDTH": width,
        "IN_TREES": int(features.is_cpu and inner == 1),
        "IDENTITY": spelling.literal(reducer.neutral(dtype), dtype),
        "BLOCK": BLOCK,
        "COLUMNS": columns,
        "INNER": "width" if inner > 4 else inner,
    }

    def schedule(parameters: Parameters) -> Schedule:
        def launch(name: str, results: int, lanes: int, *arguments: int | BufferSlot) -> Launch:
            local = max(lanes, spelling.power_of_two_below(parameters["local"][0]))
            source = templates.kernel(
                "segments.cl", name, LANES=lanes, LOCAL=local if lanes > 1 else 1, **placeholders
            )
            work_items = outer * results * -(-inner // columns) * lanes
            return flat.launch(templates.uncontracted(source), work_items, local, *arguments)

        launches, below, start, end, length = [], _VALUES, 0, 0, count
        while length >= 2 * BLOCK:  # the kernel goes up a level by the same rule
            arguments = (below, _LEVELS, start, end, outer, length, inner)
            length //= BLOCK
            launches.append(launch("reduce_blocks", length, min(most_lanes, _BLOCK_LANES), *arguments))
            below, start, end = _LEVELS, end, end + outer * length * inner
        buffers = (_TOTALS, _VALUES, _STARTS, _ENDS, _LEVELS)
        launches.append(launch("reduce_segments", segments, segment_lanes, *buffers, *shape, segments))
        return Schedule(tuple(launches), (max(end, 1) * dtype.itemsize,))

    key = f"segments/{'columns' if inner > 1 else 'rows'}/{dtype.itemsize}B/light/{tuning.size_class(size)}"
    heuristic = {"local": tuning.fitted((16 if columns > 16 else heuristics.local,), features)}
    return Candidates(
        Tunable(key, heuristic, {"local": choices.local_sizes(features)}), schedule, is_exact=True
    )


def _most_lanes(features: Features) -> int:
    return spelling.power_of_two_below(min(features.max_work_group_size, features.max_work_item_sizes[0]))

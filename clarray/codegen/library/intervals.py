"""The search for the interval of a grid that holds each point."""

from typing import Any

from clarray.codegen.job import BufferSlot, Candidates, ScalarSlot, Schedule
from clarray.codegen.library import flat, plain
from clarray.codegen.writer import templates
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics


def candidates(
    dtype: DType, intervals: int, count: int, stride: int, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are the breaks, the points and the int32 results. The scalars are their offsets."""
    index = plain.index_type(count, abs(count * stride))
    items, bits = 8 if features.is_cpu else 1, "ulong" if dtype.itemsize == 8 else "uint"
    source = templates.kernel(
        "intervals.cl", "locate", REAL=dtypes.c_name(dtype), INDEX=index, BITS=bits, ITEMS=items
    )
    arguments: tuple[Any, ...] = (
        *map(BufferSlot, range(3)),
        ScalarSlot(0, None),
        ScalarSlot(1, None),
        intervals,
        count,
        stride,
    )

    def schedule(local: int) -> Schedule:
        return Schedule((flat.launch(source, -(-count // items), local, *arguments),))

    return plain.candidates("intervals", dtype, count, schedule, features, heuristics)

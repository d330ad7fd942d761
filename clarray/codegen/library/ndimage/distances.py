"""One axis of the Euclidean distance transform, from coarse steps to fine ones."""

import math
from typing import Any

from clarray.codegen.job import BufferSlot, Candidates, ScalarSlot, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.ndimage import launches
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_REFINEMENT = 8  # a power of two


def far(dtype: DType) -> Any:
    """The cost where no background is in reach. Every true cost must be less."""
    return math.inf if dtype.kind == "f" else 1 << 8 * dtype.itemsize - 2


def candidates(
    shape: tuple[int, int, int], dtype: DType, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are the costs, the least totals, and where those come from. The scalar is the spacing."""
    (outer, length, inner), size = shape, math.prod(shape)
    source = launches.kernel(
        ("distances",),
        "nearest_along",
        COST=dtypes.c_name(dtype),
        INDEX=dtypes.c_name(dtypes.index_dtype(size)),
        INNER="width" if inner > 1 else 1,
        FAR=spelling.literal(far(dtype), dtype),
    )
    steps = [1]
    while steps[0] * _REFINEMENT < length:
        steps.insert(0, steps[0] * _REFINEMENT)

    def schedule(local: int) -> Schedule:
        given = (*map(BufferSlot, range(3)), ScalarSlot(0, None), *shape)
        return Schedule(
            tuple(
                flat.launch(source, outer * -(-length // step) * inner, local, *given, step, coarse)
                for step, coarse in zip(steps, [0, *steps], strict=False)
            )
        )

    return launches.by_local_size("distances", dtype.itemsize, size, schedule, features, heuristics)

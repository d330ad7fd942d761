"""Cuts a long launch into several, since the watchdog of a GPU that drives a display stops long ones.

The work-groups of a fused kernel are independent, and none asks how many there are.
"""

import math
import re
from collections.abc import Iterator

from clarray.codegen.job import Job, Launch
from clarray.ir.ops.formulas import ScalarOp
from clarray.spec.features import Features

#: The instructions for one compute unit in one launch: about half a second on a laptop's integrated GPU.
MOST_INSTRUCTIONS = 1 << 32
#: Consumer GPUs have few units for doubles.
_DOUBLE_COST = 16


def count(job: Job, features: Features) -> int:
    """How many launches the work of a job needs."""
    if not features.watchdog or job.call_buffers:
        return 1
    cost = 1
    for instruction in job.body.usual:
        own = instruction.source.cost if isinstance(instruction.source, ScalarOp) else 1
        own *= 4 if instruction.dtype.kind == "c" else 1
        cost += own * (_DOUBLE_COST if instruction.dtype.char in "dD" else 1)
    work, room = math.prod(job.extents) * cost, MOST_INSTRUCTIONS * features.compute_units
    return 1 if work <= room else -(-work // room)


def sliced(launch: Launch, wanted: int, features: Features) -> Iterator[tuple[Launch, tuple[int, ...]]]:
    """Up to `wanted` parts, each with its global offset. No part leaves compute units without a group."""
    groups = [size // local for size, local in zip(launch.global_size, launch.local_size, strict=True)]
    axis = groups.index(max(groups))
    parts = max(1, min(wanted, math.prod(groups) // features.compute_units))
    step, whole = -(-groups[axis] // parts) * launch.local_size[axis], launch.global_size[axis]
    # A work-item's id includes the offset, and a group's does not.
    text = re.sub(r"get_group_id\((\d)\)", r"(get_global_id(\1) / get_local_size(\1))", launch.source.text)
    for start in range(0, whole, step):
        size, offset = list(launch.global_size), [0] * len(groups)
        size[axis], offset[axis] = min(step, whole - start), start
        yield (
            launch._replace(source=launch.source._replace(text=text), global_size=tuple(size)),
            tuple(offset),
        )

"""The global and local sizes of users' kernels, in one to three dimensions."""

import itertools
import math
import re
import zlib
from typing import Any

from clarray.codegen.fused.choices import local_sizes, powers_of_two
from clarray.ir.ops.spelling import power_of_two_above
from clarray.spec import layout, tuning
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Choice, Tunable

Sizes = tuple[int, ...]

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_GROUP_WORDS = re.compile(
    r"\b(get_local_\w+|get_enqueued_local_size|get_group_id|get_num_groups|barrier|(__)?local"
    r"|\w*(work|sub)_group_\w+|asm|__asm__|include)\b"
)


def uses_groups(text: str) -> bool:
    """Whether a kernel can tell its local size, so that another could change its result."""
    return _GROUP_WORDS.search(_COMMENT.sub("", text)) is not None


def uses_global_size(text: str) -> bool:
    return re.search(r"\bget_global_(size|linear_id)\b", _COMMENT.sub("", text)) is not None


def checked(global_size: Any, local_size: Any, features: Features) -> tuple[Sizes, Sizes | None]:
    global_size = layout.as_shape(global_size)
    if not 1 <= len(global_size) <= 3 or min(global_size) < 0:
        raise ValueError(f"global_size must be one to three numbers that are not negative, not {global_size}")
    if local_size is None:
        return global_size, None
    local = layout.as_shape(local_size)
    if len(local) != len(global_size) or min(local) < 1:
        raise ValueError(
            f"local_size must be {len(global_size)} positive numbers, as global_size is, not {local}"
        )
    if not tuning.fits(local, features):
        limits = f"{features.max_work_group_size} work-items, and sides of {features.max_work_item_sizes}"
        raise ValueError(f"local_size {local} is beyond the device's limits: {limits}")
    return global_size, local


def tunable(
    name: str, text: str, global_size: Sizes, heuristics: Heuristics, features: Features, is_free: bool
) -> Tunable:
    """Only a kernel that is free of its local size has other candidates."""
    rank, size = len(global_size), tuning.size_class(math.prod(global_size))
    key = f"custom/{name}-{zlib.crc32(text.encode()):08x}/{rank}D/{size}"
    total = heuristics.local
    first = total if rank == 1 else min(total, 32)
    heuristic = tuning.fitted((first, total // first, 1)[:rank], features)
    if rank == 1:
        choice = local_sizes(features)
    else:
        sides = itertools.product(powers_of_two(4, 256), *[powers_of_two(1, 32), (1, 2, 4)][: rank - 1])
        possible = tuple(s for s in sides if 32 <= math.prod(s) <= 1024 and tuning.fits(s, features))
        choice = Choice(tuple(s for s in possible if math.prod(s) in (64, 256) and s[0] >= 16), possible)
    return Tunable(key, {"local": heuristic}, {"local": choice} if is_free else {})


def padded(global_size: Sizes, local: Sizes) -> Sizes:
    return tuple(-(-n // side) * side for n, side in zip(global_size, local, strict=True))


def spread(wanted: Sizes, global_size: Sizes, features: Features) -> Sizes:
    """`wanted`, with the work-items that a short axis has no use for moved to the others."""
    local = [min(side, power_of_two_above(n)) for side, n in zip(wanted, global_size, strict=True)]
    for axis, n in enumerate(global_size):
        limit = features.max_work_item_sizes[axis]
        while 2 * math.prod(local) <= math.prod(wanted) and local[axis] < n and 2 * local[axis] <= limit:
            local[axis] *= 2
    return tuple(local)


def dividing(wanted: Sizes, global_size: Sizes) -> Sizes:
    """The largest sides up to `wanted` that divide `global_size`, as OpenCL 1.2 demands."""
    pairs = zip(wanted, global_size, strict=True)
    return tuple(next(side for side in range(most, 0, -1) if n % side == 0) for most, n in pairs)

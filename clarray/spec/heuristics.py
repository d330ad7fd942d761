"""Starting points for kernel parameters where nothing has been measured."""

from typing import NamedTuple

from clarray.spec.target import Target


class Heuristics(NamedTuple):
    """What an architecture tends to like."""

    local: int  # work-items in a group
    vector_bytes: int  # bytes in one load
    tile: int  # the side of a transposed tile


_GENERIC = Heuristics(local=64, vector_bytes=16, tile=16)
_CPU = Heuristics(local=256, vector_bytes=64, tile=128)

# The first row that matches wins. Desktop GPUs hide latency with large groups. Phone GPUs share a
# small register file among a group, and Mali keeps local memory in the ordinary cache.
_HEURISTICS = (
    (("nvidia",), Heuristics(local=256, vector_bytes=16, tile=64)),
    (("amd", "apple", "intel"), Heuristics(local=256, vector_bytes=16, tile=32)),
    (("adreno", "valhall", "fifthgen"), Heuristics(local=128, vector_bytes=16, tile=32)),
    (("imagination",), Heuristics(local=128, vector_bytes=16, tile=16)),
)


def heuristics(target: Target, is_cpu: bool) -> Heuristics:
    if is_cpu:
        return _CPU
    return next((found for names, found in _HEURISTICS if target.is_in(*names)), _GENERIC)

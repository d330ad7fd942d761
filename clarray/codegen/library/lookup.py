"""Binary search, and histograms in local memory."""

from clarray.codegen.fused import choices
from clarray.codegen.job import BufferSlot, Candidates, Launch, Schedule
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.spec import dtypes, tuning
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Parameters, Tunable

_SHORTEST_RUN = 4096


def search(
    length: int, count: int, key: DType, is_right: bool, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are `length` sorted unsigned keys, `count` values, and their int64 results."""
    index = "int" if max(length, count) < 2**30 else "long"
    source = templates.kernel(
        "search.cl", "search", KEY=dtypes.c_name(key), INDEX=index, BELOW="<=" if is_right else "<"
    )

    def schedule(parameters: Parameters) -> Schedule:
        (local,) = parameters["local"]
        arguments = (BufferSlot(0), BufferSlot(1), BufferSlot(2), length, count)
        return Schedule((Launch(source, (-(-count // local) * local,), (local,), arguments),))

    return Candidates(_tunable("search", key.itemsize, count, features, heuristics), schedule, is_exact=True)


def most_local_bins(features: Features) -> int:
    return min(spelling.power_of_two_below(features.local_memory // 4), 1 << 16)


def counting_groups(size: int, bins: int, features: Features) -> int:
    """How many partial histograms `count_values` makes. Each is worth its bins, and cannot overflow."""
    wanted = min(features.compute_units * (2 if features.is_cpu else 8), size // max(_SHORTEST_RUN, 4 * bins))
    return max(wanted, -(-size // 2**31))


def count_values(size: int, bins: int, groups: int, features: Features, heuristics: Heuristics) -> Candidates:
    """The buffers are `size` uint32 values, and `groups` rows of `bins` counts."""
    room = max(256, spelling.power_of_two_above(bins))
    source = templates.kernel("count_values.cl", "count_values", BINS=room, ALONE=int(features.is_cpu))

    def schedule(parameters: Parameters) -> Schedule:
        (local,) = (1,) if features.is_cpu else parameters["local"]
        arguments = (BufferSlot(0), BufferSlot(1), size, -(-size // groups), bins)
        return Schedule((Launch(source, (groups * local,), (local,), arguments),))

    return Candidates(_tunable("count", 4, size, features, heuristics), schedule, is_exact=True)


def _tunable(family: str, itemsize: int, size: int, features: Features, heuristics: Heuristics) -> Tunable:
    key = f"{family}/whole/{itemsize}B/light/{tuning.size_class(size)}"
    return Tunable(
        key, {"local": tuning.fitted((heuristics.local,), features)}, {"local": choices.local_sizes(features)}
    )

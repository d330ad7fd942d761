"""How the templates of `kernels/linalg/orthogonal` are filled in and spread over work-items."""

from typing import Any, NamedTuple

from clarray.codegen.job import Launch
from clarray.codegen.library import flat
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters

#: Vectors no longer than this are left to one work-item.
LONGEST_ALONE = 8
_FLAT_GROUP = 64


def source(files: tuple[str, ...], name: str, dtype: DType, **others: Any) -> KernelSource:
    """$NUMBER is the C type of `dtype`, $REAL that of its parts, and $LIMIT is FLT or DBL."""
    real = dtypes.c_name(dtypes.real_part(dtype))
    return templates.kernel(
        tuple(f"linalg/orthogonal/{file}.cl" for file in files),
        name,
        NUMBER=dtypes.c_name(dtype),
        REAL=real,
        LIMIT=spelling.placeholders(real)["LIMIT"],
        IS_COMPLEX=int(dtype.kind == "c"),
        **others,
    )


def flat_group(tasks: int, parameters: Parameters, features: Features) -> int:
    """The size of a group of work-items that are each on their own. Small groups reach all compute units."""
    spread = spelling.power_of_two_below(tasks // (4 * features.compute_units))
    return min(parameters["local"][0], _FLAT_GROUP, spread if features.is_cpu else max(spread, 32))


class Workgroup(NamedTuple):
    """The work-items that share a matrix, or a part of one: subgroups, whose lanes share a vector."""

    lanes: int
    subgroups: int
    #: The launch's local size: that of all the subgroups, or any if each work-item works alone.
    local: int
    has_packs: bool

    def width(self, dtype: DType) -> int:
        """The numbers in a pack."""
        return 1 if not self.has_packs else 4 if dtype.kind == "c" else 8

    def kernel(self, file: str, name: str, dtype: DType, **others: Any) -> KernelSource:
        pack = spelling.type_name(dtypes.real_part(dtype), 8) if self.has_packs else dtypes.c_name(dtype)
        width = self.width(dtype)
        shape = {"LANES": self.lanes, "SUBGROUPS": self.subgroups, "LOCAL": self.local, "WIDTH": width}
        return source(("workgroup", file), name, dtype, PACK=pack, **shape, **others)

    def launch(self, kernel: KernelSource, workgroups: int, *arguments: Any) -> Launch:
        return flat.launch(kernel, workgroups * self.lanes * self.subgroups, self.local, *arguments)


def workgroup_for(
    length: int, vectors: int, dtype: DType, parameters: Parameters, features: Features, most_lanes: int = 32
) -> Workgroup:
    """A work-group for sweeps over so many `vectors` of a `length`."""
    if features.is_cpu:
        return Workgroup(1, 1, 1, features.vectors)
    # Half of the local memory is for sums, at two numbers for each work-item.
    room = spelling.power_of_two_below(
        min(parameters["local"][0], features.local_memory // (4 * dtype.itemsize))
    )
    if length <= LONGEST_ALONE:
        return Workgroup(1, 1, min(room, _FLAT_GROUP), False)
    lanes = min(spelling.power_of_two_above(length) // 4 or 1, most_lanes, room)
    subgroups = min(spelling.power_of_two_above(vectors), room // lanes)
    return Workgroup(lanes, subgroups, lanes * subgroups, False)

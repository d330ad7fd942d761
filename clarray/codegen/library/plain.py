"""As `flat.py`, for kernels whose work-items each do much."""

from collections.abc import Callable

from clarray.codegen.fused import choices
from clarray.codegen.job import Candidates, Schedule
from clarray.spec import tuning
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Tunable


def index_type(*extents: int) -> str:
    """A C type in which sums of a few numbers up to these do not overflow."""
    return "int" if max(extents) < 2**29 else "long"


def tunable(
    family: str, access: str, dtype: DType, size: int, features: Features, heuristics: Heuristics
) -> Tunable:
    """A CPU's groups are small, since each work-item does much."""
    key = f"{family}/{access}/{dtype.itemsize}B/light/{tuning.size_class(size)}"
    heuristic = {"local": tuning.fitted((16 if features.is_cpu else heuristics.local,), features)}
    return Tunable(key, heuristic, {"local": choices.local_sizes(features)})


def candidates(
    family: str,
    dtype: DType,
    size: int,
    schedule: Callable[[int], Schedule],
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """`schedule` takes the local size."""
    whole = tunable(family, "whole", dtype, size, features, heuristics)
    return Candidates(whole, lambda parameters: schedule(parameters["local"][0]), is_exact=True)

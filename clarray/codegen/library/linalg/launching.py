"""What the candidates of all factorisations are made of."""

from clarray.codegen.fused import choices
from clarray.codegen.job import BufferSlot
from clarray.spec import tuning
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.tuning import Tunable


def buffers(count: int) -> list[BufferSlot]:
    return [BufferSlot(number) for number in range(count)]


def tunable(
    family: str, dtype: DType, size: int, local: int, features: Features, access: str = "whole"
) -> Tunable:
    """A family whose one parameter is its largest work-group."""
    key = f"{family}/{access}/{dtype.itemsize}B/heavy/{tuning.size_class(size)}"
    heuristic = {"local": tuning.fitted((local,), features)}
    return Tunable(key, heuristic, {} if features.is_cpu else {"local": choices.local_sizes(features)})

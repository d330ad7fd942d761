"""Finishes a sort that has compared only the first bits of its keys."""

from clarray.codegen.job import BufferSlot, Candidates, Schedule
from clarray.codegen.library import flat, plain
from clarray.codegen.writer import templates
from clarray.spec import dtypes
from clarray.spec.dtypes import UINT64, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics


def settle(
    size: int, length: int, shift: int, index: DType, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are rows of uint64 keys in the order of `key >> shift`, their indices, and those sorted."""
    source = templates.kernel("settle_ties.cl", "settle_ties", INDEX=dtypes.c_name(index))

    def schedule(local: int) -> Schedule:
        return Schedule((flat.launch(source, size, local, *map(BufferSlot, range(3)), size, length, shift),))

    return plain.candidates("ties", UINT64, size, schedule, features, heuristics)

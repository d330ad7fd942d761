"""Binary search in a sorted table."""

from clarray.codegen.job import BufferSlot, Candidates, Schedule
from clarray.codegen.library import flat, keys, sequential
from clarray.codegen.writer import templates
from clarray.spec.dtypes import DType, c_name, index_dtype
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics


def candidates(
    length: int,
    count: int,
    dtype: DType,
    has_keys: bool,
    is_right: bool,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are a table of `length`, `count` real values, and their int64 results.

    The table is of their dtype, or else `has_keys`.
    """
    source = templates.kernel(
        ("keys.cl", "search.cl"),
        "search_in_blocks" if features.is_sequential else "search",
        INDEX=c_name(index_dtype(length, count)),
        BELOW="<=" if is_right else "<",
        **keys.placeholders(dtype, merges_zeros=True),
        HAS_KEYS=int(has_keys),
        IN_BLOCKS=int(features.is_sequential),
    )
    arguments = (*map(BufferSlot, range(3)), length, count)

    def in_blocks(chunks: int) -> Schedule:
        return Schedule((sequential.launch(source, chunks, *arguments, -(-count // chunks)),))

    def one_each(local: int) -> Schedule:
        return Schedule((flat.launch(source, count, local, *arguments),))

    if features.is_sequential:
        return sequential.candidates(f"search/blocks/{dtype.itemsize}B/light", count, in_blocks, features)
    return flat.candidates(f"search/whole/{dtype.itemsize}B/light", count, one_each, features, heuristics)

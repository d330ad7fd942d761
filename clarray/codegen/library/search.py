"""Binary search in a sorted table."""

import numpy as np

from clarray.codegen.job import BufferSlot, Candidates, Schedule
from clarray.codegen.library import flat, sequential
from clarray.codegen.writer import templates
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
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
    key = np.dtype(f"u{dtype.itemsize}")
    source = templates.kernel(
        "search.cl",
        "search_in_blocks" if features.is_sequential else "search",
        KEY=dtypes.c_name(key),
        INDEX="int" if max(length, count) < 2**30 else "long",
        BELOW="<=" if is_right else "<",
        IS_SIGNED=int(dtype.kind == "i"),
        INFINITY=0 if dtype.kind in "iu" else hex(np.array(np.inf, dtype).view(key)),
        HAS_KEYS=int(has_keys),
        IN_BLOCKS=int(features.is_sequential),
    )
    arguments = (*map(BufferSlot, range(3)), length, count)

    def in_blocks(chunks: int) -> Schedule:
        return Schedule((sequential.launch(source, chunks, *arguments, -(-count // chunks)),))

    def one_each(local: int) -> Schedule:
        return Schedule((flat.launch(source, count, local, *arguments),))

    if features.is_sequential:
        return sequential.candidates(f"search/blocks/{key.itemsize}B/light", count, in_blocks, features)
    return flat.candidates(f"search/whole/{key.itemsize}B/light", count, one_each, features, heuristics)

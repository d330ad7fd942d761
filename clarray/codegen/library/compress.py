"""A CPU's compaction of the elements that a mask picks."""

from clarray.codegen.job import BufferSlot, Candidates, ScalarSlot, Schedule
from clarray.codegen.library import sequential
from clarray.codegen.writer import templates
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics


def candidates(
    size: int, itemsize: int, has_values: bool, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are any values, the mask, and the picked values or else their numbers.

    The scalar is how many are picked.
    """
    placeholders = {"VALUE": sequential.bits_type(itemsize), "PICKED": "values[at]" if has_values else "(at)"}
    counting, copying = (
        templates.kernel(("batches.cl", "compress.cl"), name, **placeholders)
        for name in ("count_chunks", "compress_chunks")
    )
    mask, picked, counts = (BufferSlot(has_values + n) for n in range(3))

    def schedule(chunks: int) -> Schedule:
        sizes = (size, -(-size // (8 * chunks)) * 8)
        launches = (
            sequential.launch(counting, chunks, mask, counts, *sizes),
            sequential.launch(
                copying, chunks, mask, counts, BufferSlot(0), picked, *sizes, ScalarSlot(0, None)
            ),
        )
        return Schedule(launches, (8 * chunks,))

    return sequential.candidates(f"compress/whole/{itemsize}B/light", size, schedule, features)

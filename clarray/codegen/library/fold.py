"""Applies an operation that is not associative along lines, each of which one work-item walks in order."""

import functools

from clarray.codegen.fused import choices
from clarray.codegen.job import BufferSlot, Candidates, Launch, ScalarSlot, Schedule
from clarray.codegen.writer.library_writer import LibraryWriter
from clarray.codegen.writer.sampler import Sampler
from clarray.ir.ops.type_rules import Loop
from clarray.spec import tuning
from clarray.spec.dtypes import BOOL, INT64, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters, Tunable

#: The most steps in one launch, which must not trip a display's watchdog.
STEPS = 1 << 18
_BUFFERS = ("totals", "values", "starts", "counts", "mask")
_SCALARS = ("width", "size", "done")


def candidates(
    loop: Loop,
    total: DType,
    value: DType,
    size: int,
    is_masked: bool,
    is_running: bool,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """Each of `size` totals, in rows of one width, meets `counts[row]` rows of values from `starts[row]` on.

    The buffers and the scalars are named above; `done` steps have been taken. If it `is_running`, each value
    is replaced by the total so far.
    """
    source = _write(loop, total, value, is_masked, is_running, features)
    arguments = tuple(
        BufferSlot(_BUFFERS.index(p.name)) if p.dtype is None else ScalarSlot(_SCALARS.index(p.name), None)
        for p in source.parameters
    )

    def schedule(parameters: Parameters) -> Schedule:
        (local,) = parameters["local"]
        return Schedule((Launch(source, (-(-size // local) * local,), (local,), arguments),))

    key = f"fold/whole/{total.itemsize}B/light/{tuning.size_class(size)}"
    heuristic = {"local": tuning.fitted((min(64, heuristics.local),), features)}
    return Candidates(
        Tunable(key, heuristic, {"local": choices.local_sizes(features)}), schedule, is_exact=True
    )


@functools.lru_cache(maxsize=256)
def _write(
    loop: Loop, total: DType, value: DType, is_masked: bool, is_running: bool, features: Features
) -> KernelSource:
    writer = LibraryWriter(
        f"fold_{loop.op.name}", f"{loop.op.name}, in order.", features=features, index_dtype=INT64
    )
    totals, values, starts, counts, mask = (
        writer.add_tensor(name, dtype, 1, "buffer", {("offset", None): 0, ("stride", 0): 1})
        for name, dtype in zip(_BUFFERS, (total, value, INT64, INT64, BOOL), strict=True)
    )
    width, size, done = (writer.scalar(name, INT64) for name in _SCALARS)
    me = writer.global_id()
    with writer.if_(me < size):
        row = Sampler(me // width)
        first = writer.load(starts, row) * width + me % width
        result = writer.variable(writer.load(totals, Sampler(me)), name="total")
        with writer.loop(
            done, writer.apply("minimum", writer.load(counts, row), done + STEPS), name="taken"
        ) as step:
            at = Sampler(first + step * width)
            operands = [result.astype(loop.inputs[0])]
            operands += [writer.load(values, at).astype(dtype) for dtype in loop.inputs[1:]]
            new = writer.compute(loop.op, operands, loop.result).astype(total)
            result.assign(writer.select(writer.load(mask, at), new, result) if is_masked else new)
            if is_running:
                writer.store(values, at, result)
        writer.store(totals, Sampler(me), result)
    return writer.finish()

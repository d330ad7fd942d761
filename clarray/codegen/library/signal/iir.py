"""Recursive filters along an axis, parallel over the signals and over chunks of each."""

from typing import Any, NamedTuple

from clarray.codegen.job import BufferSlot, Candidates, Launch, ScalarSlot, Schedule
from clarray.codegen.library import flat, plain
from clarray.codegen.library.signal.transitions import RADIX
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_LEAST_SPAN, _FEWEST_CHUNKS = 64, 4
_CPU_LANES, _GPU_LANES = 8, 64
_X, _COEFFICIENTS, _INITIAL, _POWERS, _Y, _FINAL, _ENDS, _SUMS = map(BufferSlot, range(8))


class Problem(NamedTuple):
    source: DType
    dtype: DType
    #: [outer][length][inner]
    shape: tuple[int, int, int]
    sections: int
    #: That of each section.
    order: int
    #: The length of a chunk.
    span: int
    has_initial: bool
    is_backward: bool


def chunk_span(signals: int, length: int, features: Features) -> int:
    """Chunks cost a second pass, so signals are cut only if too few to fill the device."""
    lanes = features.compute_units * (_CPU_LANES if features.is_cpu else 8 * _GPU_LANES)
    if 2 * signals >= lanes or length < _FEWEST_CHUNKS * _LEAST_SPAN:
        return length
    chunks = max(_FEWEST_CHUNKS, (4 * lanes if features.is_cpu else lanes) // signals)
    return max(_LEAST_SPAN, spelling.power_of_two_above(-(-length // chunks)))


def rounds_of_scan(length: int, span: int) -> int:
    """The last chunk's state is not needed."""
    rounds = 0
    while RADIX**rounds < -(-length // span) - 1:
        rounds += 1
    return rounds


def candidates(problem: Problem, features: Features, heuristics: Heuristics) -> Candidates:
    """The buffers are x, the coefficients, the initial states, the powers, y and the final states."""
    dtype, (outer, length, inner), span = problem.dtype, problem.shape, problem.span
    chunks, order = -(-length // span), problem.sections * problem.order
    lanes, real = outer * chunks * inner, dtypes.real_part(dtype)
    reals = order * dtype.itemsize // real.itemsize
    index = plain.index_type((outer + _GPU_LANES) * length * inner, 2 * lanes * reals)
    placeholders = _placeholders(problem, features)
    group, width = placeholders["LANES"], placeholders["WIDTH"]

    def filtering(ends: BufferSlot, writes: bool) -> Launch:
        source = templates.kernel(
            "signal/iir.cl", "filter_chunks", INDEX=index, WRITES=int(writes), **placeholders
        )
        sizes = (
            outer,
            length,
            inner,
            span,
            chunks,
            int(problem.has_initial),
            -1 if problem.is_backward else 1,
        )
        buffers = (_X, _COEFFICIENTS, _INITIAL, _Y, _FINAL, ends)
        return flat.launch(source, -(-lanes // width), group // width, *buffers, *sizes)

    def schedule(local: int) -> Schedule:
        if chunks == 1:
            return Schedule((filtering(_FINAL, True),))
        carry = templates.kernel(
            "signal/iir_carry.cl", "carry", REAL=dtypes.c_name(real), INDEX=index, RADIX=RADIX
        )
        launches, states, sums = [filtering(_ENDS, False)], _ENDS, _SUMS
        for done in range(rounds_of_scan(length, span)):
            sizes = (done * (RADIX - 1) * 2 * reals**2, lanes, chunks, inner, RADIX**done, reals)
            launches.append(flat.launch(carry, lanes * reals, local, states, sums, _POWERS, *sizes))
            states, sums = sums, states
        return Schedule((*launches, filtering(states, True)), (2 * lanes * order * dtype.itemsize,) * 2)

    return plain.candidates("iir", dtype, outer * length * inner, schedule, features, heuristics)


def _placeholders(problem: Problem, features: Features) -> dict[str, Any]:
    dtype, value = problem.dtype, dtypes.c_name(problem.dtype)
    width = _CPU_LANES if features.is_cpu and features.vectors and dtype.kind == "f" else 1
    lanes = width if features.is_cpu else _most_lanes(features)
    # A GPU's tile takes 8 KB, and has a cache line of each lane.
    steps = 32 if width > 1 else min(lanes, 128 // dtype.itemsize)
    terms = "times(b[k], x) - times(a[k], y)"
    return {
        "SOURCE": dtypes.c_name(problem.source),
        "VALUE": value,
        "VECTOR": f"{value}{width if width > 1 else ''}",
        "PRODUCT": _product(dtype),
        # The order of SciPy's sums, so that a signal that is not cut gets its bits.
        "UPDATE": f"{terms} + state[k]" if problem.sections > 1 else f"state[k] + {terms}",
        "SECTIONS": problem.sections,
        "ORDER": problem.sections * problem.order,
        "WIDTH": width,
        "LANES": lanes,
        "STEPS": steps,
        "ACROSS": int(problem.shape[2] >= 8),
    }


def feedback(
    dtype: DType,
    shape: tuple[int, int, int],
    terms: int,
    reach: int,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are y, which is updated, the gains and the delays. The scalars are a range of the axis."""
    outer, length, inner = shape
    source = templates.kernel(
        "signal/feedback.cl", "feed_back", VALUE=dtypes.c_name(dtype), PRODUCT=_product(dtype)
    )
    scalars = (ScalarSlot(0, None), ScalarSlot(1, None))
    arguments: tuple[Any, ...] = (*map(BufferSlot, range(3)), terms, length, inner, *scalars)

    def schedule(local: int) -> Schedule:
        local = 1 if features.is_cpu else min(local, spelling.power_of_two_above(reach))
        return Schedule((Launch(source, (outer * inner * local,), (local,), arguments),))

    return plain.candidates("feedback", dtype, outer * length * inner, schedule, features, heuristics)


def _product(dtype: DType) -> str:
    return f"complex_multiply_{dtypes.c_name(dtype)}(a, b)" if dtype.kind == "c" else "a * b"


def _most_lanes(features: Features) -> int:
    return spelling.power_of_two_below(
        min(_GPU_LANES, features.max_work_group_size, features.max_work_item_sizes[0])
    )

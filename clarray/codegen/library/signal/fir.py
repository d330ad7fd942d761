"""Finite impulse responses along an axis, with or without a change of rate."""

from clarray.codegen.job import BufferSlot, Candidates, Schedule
from clarray.codegen.library import plain
from clarray.codegen.writer import templates
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource

_ITEMS, _WIDTH, _GPU_LANES = 4, 8, 32
_BUFFERS = tuple(map(BufferSlot, range(3)))


def loads_vectors_of_taps(inner: int, features: Features) -> bool:
    """Whether `polyphase` takes its taps as [up][width], rather than as [width][up]."""
    return features.is_cpu and features.vectors and inner == 1


def slide(
    dtype: DType,
    shape: tuple[int, int, int],
    taps: int,
    start: int,
    count: int,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the signals of `shape`, the taps, and `count` of the convolution from `start` on."""
    outer, length, inner = shape
    width, lanes = (_WIDTH if features.vectors else 1, 1) if features.is_cpu else (1, _GPU_LANES)
    items = 2 * _ITEMS if features.is_cpu or count * inner >= 1024 else _ITEMS
    work_items = outer * -(-count * inner // (items * width * lanes)) * lanes
    index = plain.index_type(outer * (length + count + taps + start) * inner, work_items)
    source = _source("slide", dtype, index, index, width, lanes, items)
    sizes = (outer, length * inner, count * inner, inner, start * inner, taps)

    def schedule(local: int) -> Schedule:
        return Schedule((plain.launch(source, work_items, local, *_BUFFERS, *sizes),))

    return plain.candidates("fir", dtype, outer * count * inner, schedule, features, heuristics)


def polyphase(
    dtype: DType,
    shape: tuple[int, int, int],
    taps: int,
    start: int,
    count: int,
    up: int,
    down: int,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """As `slide`, with so many `taps` in each phase. `start` counts at the raised rate."""
    outer, length, inner = shape
    period = up if features.is_cpu or inner >= _GPU_LANES else up * -(-_GPU_LANES // up)
    items = 2 * _ITEMS if features.is_cpu else _ITEMS
    work_items = outer * -(-count // (period * items)) * period * inner
    last = (count + period * items) * down + start
    index = plain.index_type(outer * (length + count) * inner, work_items, last // up, taps * up, start)
    width = _WIDTH if loads_vectors_of_taps(inner, features) else 1
    source = _source("polyphase", dtype, index, plain.index_type(last), width, 1, items)
    sizes = (outer, length, count, inner, up, down, start, taps, period)

    def schedule(local: int) -> Schedule:
        return Schedule((plain.launch(source, work_items, local, *_BUFFERS, *sizes),))

    return plain.candidates("polyphase", dtype, outer * count * inner, schedule, features, heuristics)


def _source(
    name: str, dtype: DType, index: str, time: str, width: int, lanes: int, items: int
) -> KernelSource:
    value = dtypes.c_name(dtype)
    types = {"VALUE": value, "VECTOR": f"{value}{width if width > 1 else ''}", "INDEX": index, "TIME": time}
    return templates.kernel("signal/fir.cl", name, WIDTH=width, LANES=lanes, ITEMS=items, **types)

"""Finite impulse responses along an axis, with or without a change of rate."""

from typing import Any

from clarray.codegen.job import BufferSlot, Candidates, Schedule
from clarray.codegen.library import flat, plain
from clarray.codegen.writer import templates
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters, Tunable

_ITEMS, _WIDTH, _GPU_LANES = 4, 8, 32
#: The taps that are summed apart, and the fewest that are worth sharing their loads.
_BLOCK, _SHARING_TAPS = 256, 4
#: For one launch. llvmpipe ends a work-item's loops after twice as many rounds.
_MOST_TAPS = 1 << 15
#: For one compute unit in one launch, under a display's watchdog.
_MOST_PRODUCTS = 1 << 28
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
    width, lanes = (features.vector_width(dtype), 1) if features.is_cpu else (1, _GPU_LANES)
    apart, size = width * lanes // inner, outer * count * inner
    is_long = width * lanes % inner == 0 and taps >= _SHARING_TAPS * apart
    timely = max(_BLOCK, _MOST_PRODUCTS * features.compute_units // size) if features.watchdog else taps
    most = min(_MOST_TAPS, timely)
    # A GPU's strips must fit short signals, and be enough to fill it.
    most_items = 16 if features.is_cpu else 4 if count * inner < 1024 else 8 if size < 1 << 20 else 16

    def schedule(parameters: Parameters) -> Schedule:
        items, sharing = min(parameters["items"], most_items), parameters.get("taps", 1)
        while sharing > 1 and sharing * apart > taps:
            sharing //= 2
        work_items = outer * -(-count * inner // (items * width * lanes)) * lanes
        index = plain.index_type(outer * (length + count + taps + start) * inner, work_items)
        source = _source("slide", dtype, index, index, width, lanes, items, sharing)
        arguments: Any = (*_BUFFERS, outer, length * inner, count * inner, inner, start * inner)
        parts = ((first, min(first + most, taps)) for first in range(0, taps, most))
        (local,) = parameters["local"]
        return Schedule(tuple(flat.launch(source, work_items, local, *arguments, *part) for part in parts))

    key, liked, ranges = plain.tunable(
        "fir", "long" if is_long else "whole", dtype, size, features, heuristics
    )
    liked, ranges = liked | {"items": 8}, {**ranges, "items": Choice((8, 16), (4, 8, 16))}
    if is_long:  # a CPU has only 16 registers
        liked |= {"taps": _SHARING_TAPS} if features.is_cpu else {"items": 16, "taps": 8}
        ranges["taps"] = Choice((4, 8), (1, 2, 4, 8))
    return Candidates(Tunable(key, liked, ranges), schedule, is_exact=dtype.kind != "f")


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
        return Schedule((flat.launch(source, work_items, local, *_BUFFERS, *sizes),))

    return plain.candidates("polyphase", dtype, outer * count * inner, schedule, features, heuristics)


def _source(
    name: str, dtype: DType, index: str, time: str, width: int, lanes: int, items: int, taps: int = 1
) -> KernelSource:
    value = dtypes.c_name(dtype)
    types = {"VALUE": value, "VECTOR": f"{value}{width if width > 1 else ''}", "INDEX": index, "TIME": time}
    shape: dict[str, Any] = {"WIDTH": width, "LANES": lanes, "ITEMS": items, "TAPS": taps, "BLOCK": _BLOCK}
    shape["UNROLLED"] = items if lanes > 1 else 1
    return templates.kernel(("signal/fir.cl", f"signal/{name}.cl"), name, **shape, **types)

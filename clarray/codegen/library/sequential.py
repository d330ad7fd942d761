"""Candidates for a CPU's kernels that have a few work-items, each a group of its own with a long loop."""

from collections.abc import Callable
from typing import Any

from clarray.codegen.job import Candidates, Launch, Schedule
from clarray.spec import tuning
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Tunable

# Fewer elements are done before another core has woken.
_SHORTEST_CHUNK = 1 << 13


def bits_type(itemsize: int) -> str:
    """The C type in which elements of a size are moved."""
    return {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "ulong2"}[itemsize]


def launch(source: KernelSource, work_items: int, *arguments: Any) -> Launch:
    return Launch(source, (work_items,), (1,), arguments)


def candidates(kind: str, size: int, schedule: Callable[[int], Schedule], features: Features) -> Candidates:
    """`schedule` takes the number of chunks for `size` elements, on which no result may depend.

    `kind` is the tuner's key without its size class. The one parameter is the chunks for each core.
    """

    def chunks(items: int) -> int:
        return max(1, min(items * features.compute_units, size // _SHORTEST_CHUNK))

    tunable = Tunable(
        f"{kind}/{tuning.size_class(size)}",
        {"local": (1,), "items": 4},
        {"items": Choice((1, 4, 16), (1, 2, 4, 8, 16))},
    )
    return Candidates(tunable, lambda parameters: schedule(chunks(parameters["items"])), is_exact=True)


def untuned(kind: str, size: int, schedule: Schedule) -> Candidates:
    """For a launch whose work-items decide the order of its operations."""
    tunable = Tunable(f"{kind}/{tuning.size_class(size)}", {"local": (1,)}, {})
    return Candidates(tunable, lambda parameters: schedule, is_exact=True)

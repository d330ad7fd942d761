"""Kernels over one axis of work-items, whose one parameter is the local size."""

from collections.abc import Callable
from typing import Any

from clarray.codegen.fused import choices
from clarray.codegen.job import Candidates, Launch, Schedule
from clarray.spec import tuning
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Tunable


def launch(source: KernelSource, work_items: int, local: int, *arguments: Any) -> Launch:
    return Launch(source, (-(-work_items // local) * local,), (local,), arguments)


def candidates(
    kind: str, size: int, schedule: Callable[[int], Schedule], features: Features, heuristics: Heuristics
) -> Candidates:
    """`kind` is the tuner's key without its size class."""
    tunable = Tunable(
        f"{kind}/{tuning.size_class(size)}",
        {"local": tuning.fitted((heuristics.local,), features)},
        {"local": choices.local_sizes(features)},
    )
    return Candidates(tunable, lambda parameters: schedule(parameters["local"][0]), is_exact=True)

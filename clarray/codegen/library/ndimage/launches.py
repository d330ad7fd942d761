"""What these generators share: kernels that round as written, and whose one parameter is the local size."""

from collections.abc import Callable
from typing import Any

from clarray.codegen.job import Candidates, Schedule
from clarray.codegen.library import flat
from clarray.codegen.writer import templates
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource


def kernel(files: tuple[str, ...], name: str, **placeholders: Any) -> KernelSource:
    source = templates.kernel(tuple(f"ndimage/{file}.cl" for file in files), name, **placeholders)
    return templates.uncontracted(source)


def by_local_size(
    family: str,
    itemsize: int,
    size: int,
    schedule: Callable[[int], Schedule],
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    return flat.candidates(f"{family}/whole/{itemsize}B/heavy", size, schedule, features, heuristics)

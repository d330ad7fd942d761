"""What these generators share: kernels that round as written, and whose one parameter is the local size."""

from collections.abc import Callable
from typing import Any

from clarray.codegen.fused import choices
from clarray.codegen.job import Candidates, Launch, Schedule
from clarray.codegen.writer import templates
from clarray.spec import tuning
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Tunable


def kernel(files: tuple[str, ...], name: str, **placeholders: Any) -> KernelSource:
    source = templates.kernel(tuple(f"ndimage/{file}.cl" for file in files), name, **placeholders)
    return source._replace(text=f"#pragma OPENCL FP_CONTRACT OFF\n\n{source.text}")


def index_type(size: int) -> str:
    return "int" if size < 2**30 else "long"


def over(source: KernelSource, work_items: int, local: int, *arguments: Any) -> Launch:
    return Launch(source, (-(-work_items // local) * local,), (local,), arguments)


def by_local_size(
    family: str,
    itemsize: int,
    size: int,
    schedule: Callable[[int], Schedule],
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    tunable = Tunable(
        f"{family}/whole/{itemsize}B/heavy/{tuning.size_class(size)}",
        {"local": tuning.fitted((heuristics.local,), features)},
        {"local": choices.local_sizes(features)},
    )
    return Candidates(tunable, lambda parameters: schedule(parameters["local"][0]), is_exact=True)

"""`clarray bench`: times the workloads and the whole programs, at sizes that NumPy runs quickly."""

import functools
import sys

from tqdm import tqdm

import clarray as ca
from clarray.cli.bench import cases, results
from clarray.cli.bench.cases import Case, WholeCase, WorkloadCase
from clarray.cli.bench.libraries import Clarray, CuPy, Library, NumPy, has_cupy
from clarray.cli.bench.results import Result
from clarray.cli.bench.timing import Trial, memory_floor
from clarray.cli.bench.view_workloads import VIEW_WORKLOADS
from clarray.cli.bench.whole_programs import WHOLE_PROGRAMS
from clarray.cli.bench.workloads import WORKLOADS
from clarray.runtime.drivers import discovery

_SECONDS = 0.2  # of repeating each call
_SIMULATED_SIDE = 8


def run() -> int:
    device = ca.current_device()
    device._open()
    print(f"Timing on {device.name} ({device.target}).", flush=True)
    is_simulated = discovery.is_simulator(device._handle)
    libraries = [Clarray(), NumPy(), *([CuPy()] if has_cupy() else [])]
    found: list[Result] = []
    with tqdm(_cases(is_simulated), unit="program", leave=False, disable=None) as progress:
        for case in progress:
            progress.set_description(case.program.name)
            found += [_measure(case, library, 0 if is_simulated else _SECONDS) for library in libraries]
    print(results.table(found))
    return int(any(result.seconds is None for result in found if result.library == "clarray"))


def _cases(is_simulated: bool) -> list[Case]:
    side, size = (_SIMULATED_SIDE, "tiny") if is_simulated else (cases.MOST_ON_HOST, "cpu")
    return [
        *(WorkloadCase(workload, side) for workload in WORKLOADS),
        *(WorkloadCase(workload, side, "views") for workload in VIEW_WORKLOADS),
        *(WholeCase(program, getattr(program.sizes, size), "float32") for program in WHOLE_PROGRAMS),
    ]


def _measure(case: Case, library: Library, seconds: float) -> Result:
    cell = case.title, case.program.name, library.name
    try:
        floor = memory_floor(case)
        trial = Trial(library, library.bind(case.program.function, case.arguments(library)))
        footprint = trial.warm_up(functools.partial(cases.check, case, library))
        result = Result(*cell, trial.median(seconds), *footprint, floor)
        del trial
        library.release()
    except Exception as error:  # whatever a library raises costs only its cell
        tqdm.write(f"{case.program.name} failed in {library.name}: {error}", file=sys.stderr)
        return Result(*cell, None)
    return result

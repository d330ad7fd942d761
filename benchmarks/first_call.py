"""Times the first call of some programs in this new process, and prints that and clarray's builds as JSON.

    python -m benchmarks.first_call LIBRARY PROGRAM...

The time of "all" includes opening the device and making the inputs. No time includes the imports.
"""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import peers, turns
from benchmarks.small_programs import GRID_STEPS, LOOPS
from clarray.cli.bench import cases
from clarray.cli.bench.whole_programs import WHOLE_PROGRAMS, Sizes
from clarray.cli.bench.workloads import WORKLOADS
from clarray.runtime import profiler

TINY_CASES = {
    **{each.name: cases.WorkloadCase(each, 256) for each in WORKLOADS},
    **{each.name: cases.WholeCase(each, each.sizes.tiny, "float32") for each in WHOLE_PROGRAMS},
}
CASES = {
    **TINY_CASES,
    **{each.name: cases.WholeCase(each, 1, "float64") for each in LOOPS + GRID_STEPS},
    **{
        f"{each.name}:{size}": cases.WholeCase(each, getattr(each.sizes, size), "float32")
        for each in WHOLE_PROGRAMS
        for size in Sizes._fields
    },
}
# Each library's cache, and those of the compilers and drivers below it.
_CACHES = [
    "CLARRAY_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "CUPY_CACHE_DIR",
    "JAX_COMPILATION_CACHE_DIR",
    "POCL_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "XDG_CACHE_HOME",
]


def empty_caches(folder: Path) -> dict[str, str]:
    """The settings with which a process finds nothing compiled."""
    for variable in _CACHES:
        (folder / variable).mkdir()
    settings = {variable: str(folder / variable) for variable in _CACHES}
    return settings | {"JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}


def last_line_of(*arguments: str, **settings: str) -> Any:
    """The JSON that a new Python process prints last."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | settings
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout.splitlines()[-1])


def main(name: str, *programs: str) -> None:
    library, results, figures, builds = peers.library(name), {}, {}, []
    # `ca.profile` counts builds too, but it waits for every launch.
    profiler.compile_watchers.append(lambda: contextlib.nullcontext(builds.append(None)))

    def since(started: float, built: int) -> dict[str, float | None]:
        compiles = len(builds) - built if name == "clarray" else None
        return {"seconds": time.perf_counter() - started, "compiles": compiles}

    with turns.alone(limit=120, is_cold=True):
        first = time.perf_counter()
        for program in programs:
            case, built = CASES[program], len(builds)
            hosts = case.arguments(peers.library("numpy"))
            arguments = [library.to_device(x) if isinstance(x, np.ndarray) else x for x in hosts]
            library.wait(arguments[0])
            started = time.perf_counter()
            results[case] = library.bind(case.program.function, arguments)()
            library.wait(results[case])
            figures[program] = since(started, built)
        figures["all"] = since(first, 0)
    for case, result in results.items():
        cases.check(case, library, result)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])

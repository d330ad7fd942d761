"""Times the twelve workloads as `clarray run` compiles them, beside the same code with `import clarray`.

usage: python benchmarks/as_script.py [SIDE]
Both take turns in one process. Each time includes the wait for the device, and is the median of many.
"""

import inspect
import statistics
import sys
import time

import numpy as np

import clarray as ca
from clarray.cli import text
from clarray.cli.bench import workloads
from clarray.compat.runner import importing, processes, state

SECONDS = 1.0


def time_once(function, xp, inputs):
    start = time.perf_counter()
    result = function(xp, *inputs)
    ca.synchronize()
    seconds = time.perf_counter() - start
    del result
    return seconds


def main(side=None):
    processes.set_up(state.Settings())
    # As a library, this file would be given host arrays.
    state.codes.update({id(each.__code__): each.__code__ for each in (main, time_once)})
    device = ca.current_device()
    side = int(side or workloads.large_side(device.features.is_cpu, device.memory))
    script = {"__name__": "__main__"}
    exec(importing.compiled(inspect.getsource(workloads), "workloads.py"), script)
    rows = [("ms", "import clarray", "as a script", "ratio")]
    for workload in workloads.WORKLOADS:
        seeds = range(workload.inputs)
        ways = [
            (workload.function, ca, [workloads.matrix(ca, side, seed) for seed in seeds]),
            (script[workload.name], np, [script["matrix"](np, side, seed) for seed in seeds]),
        ]
        for _ in range(40 if not device.features.is_cpu else 2):  # compiles, and lets the engine settle
            for way in ways:
                time_once(*way)
        rounds, end = [], time.perf_counter() + SECONDS
        while len(rounds) < 5 or time.perf_counter() < end:
            rounds.append([time_once(*way) for way in ways])
        direct, as_script = map(statistics.median, zip(*rounds, strict=True))
        rows.append(
            (workload.name, f"{direct * 1e3:.3f}", f"{as_script * 1e3:.3f}", f"{as_script / direct:.3f}")
        )
    print(f"{device.name}, {side} x {side} float32\n{text.table(rows, '<>>>')}")


if __name__ == "__main__":
    main(*sys.argv[1:])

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


class Way:
    """One workload with its inputs. The script has its own copy of this: a library would get host arrays."""

    def __init__(self, xp, workload, matrix, side):
        self.xp, self.function = xp, workload.function
        self.inputs = [matrix(xp, side, seed) for seed in range(workload.inputs)]

    def run(self):
        self.result = self.function(self.xp, *self.inputs)


def time_once(way):
    start = time.perf_counter()
    way.run()
    ca.synchronize()
    seconds = time.perf_counter() - start
    way.result = None
    return seconds


def main(side=None):
    processes.set_up(state.Settings())
    device = ca.current_device()
    side = int(side or workloads.large_side(device.features.is_cpu, device.memory))
    script = {"__name__": "__main__"}
    exec(importing.compiled(inspect.getsource(workloads) + inspect.getsource(Way), "workloads.py"), script)
    rows = [("ms", "import clarray", "as a script", "ratio")]
    for ours, theirs in zip(workloads.WORKLOADS, script["WORKLOADS"], strict=True):
        ways = Way(ca, ours, workloads.matrix, side), script["Way"](np, theirs, script["matrix"], side)
        for _ in range(2 if device.features.is_cpu else 40):  # compiles, and lets the engine settle
            for way in ways:
                time_once(way)
        rounds, end = [], time.perf_counter() + SECONDS
        while len(rounds) < 5 or time.perf_counter() < end:
            rounds.append([time_once(way) for way in ways])
        direct, as_script = (statistics.median(times) * 1e3 for times in zip(*rounds, strict=True))
        rows.append((ours.name, f"{direct:.3f}", f"{as_script:.3f}", f"{as_script / direct:.3f}"))
    print(f"{device.name}, {side} x {side} float32\n{text.table(rows, '<>>>')}")


if __name__ == "__main__":
    main(*sys.argv[1:])

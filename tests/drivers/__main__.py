"""Builds every kernel family with other makers' compilers, and checks our calls with Intel's GPU driver."""

import argparse
import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from tests.drivers import process

# The slowest first.
TARGETS = ("intel", "amd", "spir_without_float64", "spir_for_a_cpu", "nvidia")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.drivers", description=__doc__)
    parser.add_argument("--intel-driver", type=Path, required=True, help="the path of libigdrcl.so")
    parser.add_argument("targets", nargs="*", help=f"some of {', '.join(TARGETS)}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}")

    def in_new_process(name):
        spawn = multiprocessing.get_context("spawn")
        with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, spawn) as pool:
            try:
                faults, work, reached = pool.submit(
                    process.check, name, arguments.intel_driver.absolute(), Path(scratch)
                ).result()
            except Exception as error:  # a compiler is missing, or a driver crashed
                faults, work, reached = [repr(error)], "not finished", {}
        print(*faults, f"{name}: {len(faults)} faults, {work}", sep="\n", flush=True)
        return faults, reached

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        faults, reached = zip(*threads.map(in_new_process, arguments.targets or TARGETS), strict=True)
    missed = [file for file in reached[0] if not any(each.get(file) for each in reached)]
    if missed and not arguments.targets:
        print(f"No program of tests/drivers/programs.py reaches these kernels: {', '.join(sorted(missed))}")
        return 1
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main())

"""The everyday calls of benchmarks/sweep, beside CuPy on a GPU, or else beside NumPy."""

import pytest

import clarray as ca
from benchmarks.peers import library
from benchmarks.sweep import measuring
from benchmarks.sweep.calls import TOPICS
from clarray.cli.bench.libraries import has_cupy
from clarray.cli.bench.results import Result

CALLS = {
    f"{topic}-{number}": measuring.Call(topic, line)
    for topic, lines in TOPICS.items()
    for number, line in enumerate(lines.strip().splitlines())
}


@pytest.mark.keeps_memory
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_sweep(record, pytestconfig, call):
    n = pytestconfig.getoption("elements") or 2 ** (20 if ca.current_device().features.is_cpu else 24)
    libraries = [library("clarray"), library("cupy" if has_cupy() else "numpy")]
    found = measuring.measure(call, libraries, n, pytestconfig.getoption("seconds"))
    title = f"sweep, {n} elements: {call.topic}"
    for name, figures in found.items():
        if isinstance(figures, str):
            record(Result(title, call.code, name, None))
            continue
        record(Result(title, call.code, name, figures.seconds, figures.peak_bytes, figures.kernels))
        if pytestconfig.getoption("first_calls"):
            record(Result("first calls of the sweep", call.code, name, figures.first_seconds))
    ours, theirs = found.values()
    if isinstance(ours, str):
        pytest.fail(f"{call.code}: {ours}")
    if isinstance(theirs, str):
        pytest.skip(f"{call.code} failed in {libraries[1].name}: {theirs}")

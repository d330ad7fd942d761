"""The jobs of cupy_libraries.py, beside CuPy on a GPU, or else beside the library's own NumPy code."""

import importlib.util

import pytest

from benchmarks import cupy_libraries
from clarray.cli.bench.results import Result


@pytest.mark.parametrize("job", cupy_libraries.JOBS)
def test_libraries(record, pytestconfig, job):
    if not all(map(importlib.util.find_spec, ("pylops", "sigpy"))):
        pytest.skip("it needs pylops and sigpy")
    side, backends = cupy_libraries.defaults()
    side = int(pytestconfig.getoption("sides").split(",")[-1]) if pytestconfig.getoption("sides") else side
    seconds, difference = cupy_libraries.compare(backends, [job], side, repeats=3)[job]
    agrees = difference < cupy_libraries.TOLERANCE
    for backend in backends:
        record(Result(f"libraries for CuPy, side {side}", job, backend, seconds[backend] if agrees else None))
    assert agrees, f"the results differ by {difference:.0e}"

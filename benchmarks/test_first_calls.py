"""The first calls of programs that are bound by the host, one after another, from empty caches."""

import pytest

import clarray as ca
from benchmarks.first_call import empty_caches, last_line_of
from benchmarks.small_programs import GRID_STEPS, LOOPS
from clarray.cli.bench.results import Result


@pytest.fixture
def first_calls(name, tmp_path):
    return lambda *programs: last_line_of(
        "-m", "benchmarks.first_call", name, *programs, **empty_caches(tmp_path)
    )


def test_small_programs(record, first_calls, name):
    if not ca.current_device().features.fp64:
        pytest.skip("the device has no float64")
    figures = first_calls(*(program.name for program in LOOPS + GRID_STEPS))
    for title, programs in (("small loops", LOOPS), ("steps on small grids", GRID_STEPS)):
        for program in programs:
            record(Result(f"first calls of {title}", program.name, name, **figures[program.name]))


def test_elimination(record, first_calls, whole_size, name):
    program = f"elimination:{whole_size}"
    record(Result("first call of a whole program", "elimination", name, **first_calls(program)[program]))

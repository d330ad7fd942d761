"""What a new process pays: the import, and the first call with empty caches and with those that it filled."""

import statistics

import pytest

from benchmarks.first_call import TINY_CASES, empty_caches, last_line_of
from clarray.cli.bench.results import Result

TITLE = "a new process"
MODULES = {"pyopencl": "pyopencl.array", "jax": "jax.numpy"}


@pytest.fixture
def cold_then_warm(record, tmp_path):
    def run(row, name, *programs):
        settings, compiles = empty_caches(tmp_path), {}
        for cache in ("cold", "warm"):
            measured = last_line_of("-m", "benchmarks.first_call", name, *programs, **settings)["all"]
            record(Result(TITLE, f"{row}, {cache} cache", name, **measured))
            compiles[cache] = measured["compiles"]
        if name == "clarray":
            assert compiles["cold"] > compiles["warm"] == 0

    return run


@pytest.mark.all_peers
def test_import(record, name):
    code = (
        f"from time import perf_counter as now; t = now(); import {MODULES.get(name, name)}; print(now() - t)"
    )
    record(Result(TITLE, "import", name, statistics.median(last_line_of("-c", code) for _ in range(3))))


@pytest.mark.all_peers
def test_first_call(cold_then_warm, name):
    cold_then_warm("gelu", name, "gelu")


def test_first_call_of_every_program_in_clarray(cold_then_warm):
    cold_then_warm(f"all {len(TINY_CASES)} programs", "clarray", *TINY_CASES)

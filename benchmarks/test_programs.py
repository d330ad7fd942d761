"""Each program in clarray and in its peers."""

import functools
import operator

import pytest

import clarray as ca
from benchmarks import turns
from benchmarks.other_workloads import OTHERS
from benchmarks.peers import library
from benchmarks.small_programs import GRID_STEPS, LOOPS
from benchmarks.step_workloads import HEAVY_MAPS, STEPS
from clarray.cli.bench import cases
from clarray.cli.bench.libraries import has_cupy
from clarray.cli.bench.timing import memory_floor
from clarray.cli.bench.view_workloads import VIEW_WORKLOADS
from clarray.cli.bench.whole_programs import WHOLE_PROGRAMS
from clarray.cli.bench.workloads import WORKLOADS

by_name = operator.attrgetter("name")


class SmallCase(cases.WholeCase):
    @property
    def title(self):
        return "small loops" if self.program in LOOPS else "steps on small grids"


@pytest.fixture
def run(measure, name, pytestconfig):
    def run(case):
        peer = library(name)
        if not peer.expresses(case.program.name):
            pytest.skip(f"{name} cannot express it")
        if case.is_large and peer.is_host and has_cupy() and not pytestconfig.getoption("libraries"):
            pytest.skip("too large for the host")
        with turns.alone():
            floor = memory_floor(case) if name == "clarray" else None
        call = peer.bind(case.program.function, case.arguments(peer))
        measure(case.title, case.program.name, name, call, functools.partial(cases.check, case, peer), floor)

    return run


@pytest.mark.all_peers
@pytest.mark.parametrize("workload", WORKLOADS, ids=by_name)
def test_twelve(run, side, workload):
    run(cases.WorkloadCase(workload, side))


@pytest.mark.all_peers
@pytest.mark.parametrize("workload", VIEW_WORKLOADS, ids=by_name)
def test_views(run, side, workload):
    run(cases.WorkloadCase(workload, side, "views"))


@pytest.mark.all_peers
@pytest.mark.parametrize("workload", STEPS, ids=by_name)
def test_steps(run, side, workload):
    run(cases.WorkloadCase(workload, side, "steps"))


@pytest.mark.all_peers
@pytest.mark.parametrize("workload", HEAVY_MAPS, ids=by_name)
def test_heavy_maps(run, side, workload):
    run(cases.WorkloadCase(workload, side, "heavy maps"))


@pytest.mark.with_numpy
@pytest.mark.parametrize("workload", OTHERS, ids=by_name)
def test_others(run, side, workload):
    run(cases.WorkloadCase(workload, side, "others"))


@pytest.mark.all_peers
@pytest.mark.parametrize("program", WHOLE_PROGRAMS, ids=by_name)
def test_whole(run, whole_size, program):
    run(cases.WholeCase(program, getattr(program.sizes, whole_size), "float32"))


@pytest.mark.all_peers
@pytest.mark.parametrize("program", WHOLE_PROGRAMS, ids=by_name)
def test_whole_float64(run, whole_size, program):
    if not ca.current_device().features.fp64:
        pytest.skip("the device has no float64")
    run(cases.WholeCase(program, getattr(program.sizes, whole_size), "float64"))


@pytest.mark.with_numpy
@pytest.mark.parametrize("program", [*LOOPS, *GRID_STEPS], ids=by_name)
def test_small(run, program):
    if not ca.current_device().features.fp64:
        pytest.skip("the device has no float64")
    run(SmallCase(program, 1, "float64"))

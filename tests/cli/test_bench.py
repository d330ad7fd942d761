"""`clarray bench`, and the programs that it times."""

import re

import numpy as np
import pytest

import clarray as ca
from benchmarks.step_workloads import HEAVY_MAPS, STEPS
from clarray.cli import main
from clarray.cli.bench import cases, command, results
from clarray.cli.bench.libraries import Clarray, NumPy
from clarray.cli.bench.results import Result
from clarray.cli.bench.view_workloads import VIEW_WORKLOADS
from clarray.cli.bench.whole_programs import WHOLE_PROGRAMS
from clarray.cli.bench.workloads import WORKLOADS

NAMED = {program.name: program for program in WORKLOADS + WHOLE_PROGRAMS}


@pytest.fixture
def bench(monkeypatch, capsys):
    """Runs the command on some programs, at a simulator's sizes whatever the device."""
    tiny = {case.program.name: case for case in command._cases(is_simulated=True)}

    def run(*names, **functions):
        chosen = [tiny[name] for name in names]
        chosen += [
            tiny[name]._replace(program=NAMED[name]._replace(function=f)) for name, f in functions.items()
        ]
        monkeypatch.setattr(command, "_cases", lambda is_simulated: chosen)
        return main(["bench"]), *capsys.readouterr()

    return run


@pytest.mark.parametrize("name", [program.name for program in WHOLE_PROGRAMS])
def test_a_whole_program_gives_numpys_answer(name):
    program = NAMED[name]
    case = cases.WholeCase(program, program.sizes.tiny, "float32")
    arguments = case.arguments(Clarray())
    cases.check(case, Clarray(), program.function(ca, *arguments))
    for argument, original in zip(arguments, program.arguments(case.size, case.dtype), strict=True):
        assert np.array_equal(ca.asnumpy(argument), original)


@pytest.mark.parametrize("workload", VIEW_WORKLOADS + STEPS + HEAVY_MAPS, ids=lambda workload: workload.name)
def test_a_step_gives_numpys_answer(workload):
    case = cases.WorkloadCase(workload, 13)
    arguments = case.arguments(Clarray())
    cases.check(case, Clarray(), workload.function(ca, *arguments))
    for argument, original in zip(arguments, case.arguments(NumPy()), strict=True):
        assert np.array_equal(argument.get(), original)


def test_the_command_prints_a_ratio_for_each_program(bench):
    status, printed, errors = bench("add", "softmax", "nbody")
    assert (status, errors) == (0, "")
    assert re.findall(r"^  ([a-z ]+?)  .*\dx", printed, re.M) == ["add", "softmax", "geometric mean", "nbody"]


def test_a_wrong_result_costs_only_its_cell(bench):
    status, printed, errors = bench("sum_all", add=lambda xp, a, b: a - b if xp is ca else a + b)
    assert status == 1
    assert errors.startswith("add failed in clarray: the result has")
    assert re.search(r"^  sum_all .*\dx.*\n  add +failed +\d", printed, re.M)


@pytest.mark.parametrize(
    "spoil", [lambda x: x * 1.01, lambda x: x * np.nan, lambda x: x[1:], lambda x: x.astype("float16")]
)
@pytest.mark.parametrize(
    "case", [cases.WorkloadCase(NAMED["add"], 8), cases.WholeCase(NAMED["heat"], 8, "float32")]
)
def test_the_check_notices(case, spoil):
    right = case.program.function(np, *case.arguments(NumPy()))
    cases.check(case, NumPy(), right)
    with pytest.raises(cases.WrongResultError):
        cases.check(case, NumPy(), spoil(right))


def test_the_table():
    measured = [
        Result("work", "a", "clarray", 0.002, peak_bytes=1 << 20, kernels=1, floor_seconds=0.001),
        Result("work", "a", "numpy", 0.004, peak_bytes=3 << 20),
        Result("work", "a", "cupy", None),
        Result("work", "b", "clarray", 0.25),
        Result("work", "b", "numpy", 2.0),
    ]
    assert results.table(measured).splitlines()[1:5] == [
        "work              kernels    ms  floor  vs numpy  vs cupy  MiB  numpy MiB",
        "  a                     1  2.00   1.00     2.00x   failed  1.0        3.0",
        "  b                         250            8.00x",
        "  geometric mean                           4.00x",
    ]

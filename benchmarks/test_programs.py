"""Each program in clarray and in its peers."""

import functools

import pytest

from benchmarks import checking
from benchmarks.libraries import library
from benchmarks.programs import OTHERS, WORKLOADS


def run(measure, title, side, program, name):
    call = functools.partial(program.function, library(name).xp, *checking.inputs(name, program, side))
    check = functools.partial(checking.check, name, program, side)
    measure(f"{title}, side {side}", program.name, name, call, check)


@pytest.mark.programs(WORKLOADS)
def test_workloads(measure, side, program, name):
    run(measure, "workloads", side, program, name)


@pytest.mark.programs(OTHERS)
def test_others(measure, side, program, name):
    run(measure, "others", side, program, name)

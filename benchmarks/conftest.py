"""The options of `pytest benchmarks`, and the one way in which everything is timed."""

import time
from collections.abc import Callable, Generator
from typing import Any

import pytest

import clarray as ca
from benchmarks.libraries import NAMES, has_cupy, library
from benchmarks.programs import large_side
from benchmarks.summary import Summary

_SUMMARY = pytest.StashKey[Summary]()
_SMALL_SIDE = 32
_LEAST_SIDE = 10  # that leaves something in every window and row
_MOST_FOR_NUMPY = 4096  # beside CuPy


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("clarray")
    group.addoption(
        "--sides",
        help="sides of the square inputs, with commas (default: 32, and 4096 on a CPU or 16384 on a GPU; "
        "less if the GPU lacks the memory, or CuPy to check the results)",
    )
    group.addoption(
        "--libraries",
        help=f"some of {','.join(NAMES)} (default: all that work here, but CuPy only beside a GPU, "
        f"and then NumPy only up to side {_MOST_FOR_NUMPY})",
    )
    group.addoption("--seconds", type=float, default=0.1, help="how long to repeat each call (default: 0.1)")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_SUMMARY] = Summary()
    config.addinivalue_line("markers", "programs(list): run each at every side in every library")
    if (sides := config.getoption("sides")) and not all(
        side.isdecimal() and int(side) >= _LEAST_SIDE for side in sides.split(",")
    ):
        raise pytest.UsageError(f"--sides takes whole numbers from {_LEAST_SIDE}, not {sides}")
    names = set((config.getoption("libraries") or "clarray").split(","))
    if not names <= set(NAMES):
        raise pytest.UsageError(f"--libraries takes some of {','.join(NAMES)}")
    if "cupy" in names and not has_cupy():
        raise pytest.UsageError("CuPy is not installed, or finds no GPU")


def _sides(config: pytest.Config) -> list[int]:
    if chosen := config.getoption("sides"):
        return [int(side) for side in chosen.split(",")]
    device = ca.current_device()
    return [_SMALL_SIDE, large_side(device.features.is_cpu, device.memory) if has_cupy() else _MOST_FOR_NUMPY]


def _libraries(config: pytest.Config, side: int) -> list[str]:
    if chosen := config.getoption("libraries"):
        return chosen.split(",")
    if ca.current_device().features.is_cpu or not has_cupy():
        return ["clarray", "numpy"]
    return list(NAMES) if side <= _MOST_FOR_NUMPY else ["clarray", "cupy"]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """The libraries take turns at each program, and a side's inputs are made once for each set."""
    config = metafunc.config
    if marker := metafunc.definition.get_closest_marker("programs"):
        cases = [
            pytest.param(side, program, name, id=f"{side}-{program.name}-{name}")
            for side in _sides(config)
            for program in marker.args[0]
            for name in _libraries(config, side)
        ]
        metafunc.parametrize(("side", "program", "name"), cases)
    elif "name" in metafunc.fixturenames:
        metafunc.parametrize("name", _libraries(config, _MOST_FOR_NUMPY + 1))


@pytest.fixture
def measure(benchmark: Any, pytestconfig: pytest.Config) -> Callable[..., None]:
    """Check a call's result, then time the call, waiting for the device each time."""

    def measure(
        title: str, row: str, name: str, call: Callable[[], Any], check: Callable[[Any], None]
    ) -> None:
        wait, held = library(name).wait, list[Any]()

        def finished_call() -> None:
            held.append(call())  # a held result must be stored, and is freed outside the timing
            wait()

        with ca.profile() as counts:
            finished_call()
        check(held.pop())
        started = time.perf_counter()
        finished_call()
        rounds = pytestconfig.getoption("seconds") / (time.perf_counter() - started)

        kernels = counts.launches if name == "clarray" else None
        benchmark.group, benchmark.extra_info["kernels"] = f"{title}: {row}", kernels
        benchmark.pedantic(finished_call, setup=held.clear, rounds=min(max(round(rounds), 3), 1000))
        held.clear()
        if benchmark.stats:  # not with --benchmark-disable
            pytestconfig.stash[_SUMMARY].add(title, row, name, benchmark.stats.stats.median, kernels)

    return measure


@pytest.hookimpl(wrapper=True)
def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> Generator[None, None, None]:
    yield  # to come after pytest-benchmark's own tables
    if lines := list(config.stash[_SUMMARY].lines()):
        terminalreporter.section(f"medians on {ca.current_device().name}")
        for line in lines:
            terminalreporter.write_line(line)

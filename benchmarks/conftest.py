"""The options of `pytest benchmarks`, which libraries run what, and where the results go."""

import gc
import importlib.util
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

import clarray as ca
from benchmarks import peers, turns
from clarray.cli.bench.cases import MOST_ON_HOST
from clarray.cli.bench.libraries import Call, has_cupy
from clarray.cli.bench.results import Result, sections, table
from clarray.cli.bench.timing import Trial
from clarray.cli.bench.whole_programs import Sizes
from clarray.cli.bench.workloads import large_side

_RESULTS = pytest.StashKey[list[Result]]()
_SMALL_SIDES = (32, 1024)
_LEAST_SIDE = 10  # that leaves something in every window and row
_SIDE_OF_A_LARGE_GPU = 16384


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("clarray")
    group.addoption(
        "--sides",
        help="sides of the square inputs, with commas (default: 32, 1024, and 4096 on a CPU or 16384 on a "
        "GPU; less if the GPU lacks the memory, or CuPy to check the results)",
    )
    group.addoption(
        "--whole-size",
        choices=Sizes._fields,
        help="size of the whole programs (default: gpu where the largest side would be 16384, else cpu)",
    )
    group.addoption(
        "--libraries",
        help=f"some of {','.join(peers.LIBRARIES)} (default: all that are installed, but CuPy only beside "
        "a GPU, and then those on the host only for small work)",
    )
    group.addoption(
        "--elements",
        type=int,
        help="size of SciPy's calls and of the sweep's (default: 2**24 on a GPU; on a CPU 2**22 and 2**20)",
    )
    group.addoption("--seconds", type=float, default=0.1, help="how long to repeat each call (default: 0.1)")
    group.addoption(
        "--first-calls", action="store_true", help="keep the sweep's first calls too: start with empty caches"
    )
    group.addoption("--chart", type=Path, help="an .svg or .png file to draw the programs' figures in")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_RESULTS] = []
    config.addinivalue_line("markers", "all_peers: run in every library, not only in those like NumPy")
    config.addinivalue_line("markers", "with_numpy: run in NumPy beside CuPy too")
    config.addinivalue_line("markers", "keeps_memory: the test itself says when memory is given back")
    config.addinivalue_line("filterwarnings", "ignore:Benchmark fixture was not used")  # by a failed cell
    if (sides := config.getoption("sides")) and not all(
        side.isdecimal() and int(side) >= _LEAST_SIDE for side in sides.split(",")
    ):
        raise pytest.UsageError(f"--sides takes whole numbers from {_LEAST_SIDE}, not {sides}")
    for name in (config.getoption("libraries") or "clarray").split(","):
        if name not in peers.LIBRARIES:
            raise pytest.UsageError(f"--libraries takes some of {','.join(peers.LIBRARIES)}")
        if not peers.is_installed(name):
            raise pytest.UsageError(f"{name} is not installed, or cannot run beside this device")


def _large_side() -> int:
    device = ca.current_device()
    return large_side(device.features.is_cpu, device.memory) if has_cupy() else MOST_ON_HOST


def _libraries(metafunc: pytest.Metafunc) -> list[str]:
    chosen, marked = metafunc.config.getoption("libraries"), metafunc.definition.get_closest_marker
    names = chosen.split(",") if chosen else [name for name in peers.LIBRARIES if peers.is_installed(name)]
    if marked("all_peers"):
        return names
    drops_numpy = has_cupy() and not chosen and not marked("with_numpy")
    return [name for name in names if name in peers.NUMPY_LIKE and not (name == "numpy" and drops_numpy)]


@pytest.hookimpl(wrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Generator[None, None, None]:
    """The side varies slowest and the library fastest, so that the libraries take turns at each case."""
    if "side" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("sides")
        metafunc.parametrize(
            "side", [*map(int, chosen.split(","))] if chosen else [*_SMALL_SIDES, _large_side()]
        )
    yield
    if "name" in metafunc.fixturenames:
        metafunc.parametrize("name", _libraries(metafunc))


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    """Each library starts with the memory that the others have given back."""
    if pyfuncitem.session.testsfailed:  # tracebacks hold arrays in cycles
        gc.collect()
    if not pyfuncitem.get_closest_marker("keeps_memory"):
        for library in peers.loaded.values():
            library.release()
    return (yield)


@pytest.fixture
def whole_size(pytestconfig: pytest.Config) -> str:
    return pytestconfig.getoption("whole_size") or ("gpu" if _large_side() == _SIDE_OF_A_LARGE_GPU else "cpu")


@pytest.fixture
def record(request: pytest.FixtureRequest) -> Callable[[Result], None]:
    """Keep a result for the last table, and for the journal of `benchmarks.measure`."""

    def record(result: Result) -> None:
        request.config.stash[_RESULTS].append(result)
        request.node.user_properties.append(("result", list(result)))

    return record


@pytest.fixture
def measure(
    benchmark: Any, record: Callable[[Result], None], pytestconfig: pytest.Config
) -> Callable[..., None]:
    """Check a call's result, then time the call, waiting for the device each time."""

    def measure(
        title: str, row: str, name: str, call: Call, check: Callable[[Any], None], floor: float | None = None
    ) -> None:
        trial = Trial(peers.library(name), call)
        try:
            footprint = trial.warm_up(check)
            benchmark.group = f"{title}: {row}"
            benchmark.extra_info.update(footprint._asdict())
            with turns.alone():
                rounds = min(max(round(pytestconfig.getoption("seconds") / trial.time_once()), 3), 20_000)
                benchmark.pedantic(trial.run, setup=trial.clear, rounds=rounds)
        except Exception:
            record(Result(title, row, name, None))
            raise
        if benchmark.stats:  # not with --benchmark-disable
            record(Result(title, row, name, benchmark.stats.stats.median, *footprint, floor))

    return measure


@pytest.hookimpl(wrapper=True)
def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> Generator[None, None, None]:
    yield  # to come after pytest-benchmark's own tables
    if not (results := config.stash[_RESULTS]):
        return
    terminalreporter.section("results")
    terminalreporter.write_line(f"{ca.current_device().name}\n{table(results)}")
    if (path := config.getoption("chart")) and importlib.util.find_spec("matplotlib"):
        from benchmarks.report import chart

        if panels := chart.panels(sections(results)):
            chart.draw(ca.current_device().name, panels, path)
            terminalreporter.write_line(f"The chart is in {path}.")

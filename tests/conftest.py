"""Which device each test runs on.

By default that is Oclgrind, which compiles quickly, looks like a GPU and checks every access. The
fixtures `real_device` and `each_device` choose others. With `CLARRAY_DEVICE` set, every test runs
on that device instead. If it is not a CPU, or with `CLARRAY_TEST_LARGE=1`, the large cases run too.

A device without float64 runs as under `CLARRAY_FLOAT64=narrow`, and `comparing` narrows what NumPy gives.
A test is skipped there if a parameter names a double, or if it is marked `needs_float64`. Tests of doubles in
software take a device from `variants`, and so run everywhere.
"""

import atexit
import collections
import dataclasses
import functools
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

# Otherwise `from conftest import` runs this file again, and Oclgrind reports to a log that nobody reads.
sys.modules["conftest"] = sys.modules[__name__]

SCRATCH = Path(tempfile.mkdtemp(prefix="clarray-tests-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
OCLGRIND_LOG = SCRATCH / "oclgrind.log"
os.environ.update(OCLGRIND_LOG=str(OCLGRIND_LOG), OCLGRIND_DATA_RACES="1", OCLGRIND_NUM_THREADS="1")
if "CLARRAY_CACHE_DIR" not in os.environ:
    os.environ["CLARRAY_CACHE_DIR"] = str(SCRATCH / "cache")
    if kept := os.environ.get("CLARRAY_TEST_KERNELS"):  # but not the tuner's file, which tests write to
        (SCRATCH / "cache").mkdir()
        Path(kept).mkdir(parents=True, exist_ok=True)
        (SCRATCH / "cache" / "programs").symlink_to(Path(kept).resolve())
os.environ["CLARRAY_FALLBACK"] = "error"  # a test that wants the host takes `host_fallback`
os.environ.setdefault(
    "CLARRAY_EXECUTION", "compile"
)  # or the small arrays of most tests would meet no generator
os.environ.setdefault("SCIPY_ARRAY_API", "1")  # SciPy reads it once, when it is imported
IS_POINTED = bool(os.environ.get("CLARRAY_DEVICE"))

import clarray as ca  # noqa: E402
from clarray.codegen.fused import choices  # noqa: E402
from clarray.engine.execute import machine  # noqa: E402
from clarray.runtime.device import _default, opened_devices  # noqa: E402
from clarray.runtime.drivers import discovery  # noqa: E402

choices.FEWEST_PER_UNIT = 0  # or the small arrays of most tests would meet neither cases nor tiles
if not IS_POINTED:  # each work-item of so long a kernel takes Oclgrind a millisecond to start
    machine._LARGEST_GROUP = 2

if ca.is_available() and not _default().features.fp64:
    os.environ["CLARRAY_FLOAT64"] = "narrow"
    for _each in ca.devices():
        _each.features = dataclasses.replace(_each.features, soft_fp64=False)

RUNS_LARGE = IS_POINTED and (os.environ.get("CLARRAY_TEST_LARGE") == "1" or not _default().features.is_cpu)
large = pytest.mark.skipif(not RUNS_LARGE, reason="needs a GPU in CLARRAY_DEVICE, or CLARRAY_TEST_LARGE=1")
_MOST_KEPT_BYTES = 1 << 28
_DOUBLE = re.compile(r"\b(float64|complex128|f8|c16|double)\b")


def usable_devices():
    return [device for device in ca.devices() if not discovery.unusable_reason(device._handle)]


@functools.cache
def find_device(kind):
    simulator = next((device for device in ca.devices() if device.platform == "Oclgrind"), None)
    if kind == "real" or IS_POINTED or simulator is None:
        return _default()
    if kind == "simulator":
        return simulator
    # The same simulator, given the kernels that a CPU gets.
    device = ca.Device._wrap(simulator.index, simulator._handle)
    device.features = dataclasses.replace(device.features, is_cpu=True, vector_widths=(16, 16, 8, 4))
    return device


KINDS = ["real"] if IS_POINTED else ["simulator", "simulated-cpu", "real"]


#: A test with at least this many cases for each device spreads them over the devices.
_FEWEST_SPREAD = 4
#: A sample has one case in so many. It is a prime, so that it does not keep to one value of a parameter.
_SAMPLED = 11


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run every case on every device and source")
    parser.addoption(
        "--tier", choices=("quick", "default", "slow"), help="run only a part; see CONTRIBUTING.md"
    )


def pytest_collection_modifyitems(config, items):
    for choose in (_taking_turns, _outside_the_tier):
        left_out = choose(config, items)
        config.hook.pytest_deselected(items=[item for item in items if item in left_out])
        items[:] = [item for item in items if item not in left_out]


def _outside_the_tier(config, items):
    """The default tier has a sample of each slow table, the slow tier the rest, and the quick one no part."""
    if (tier := config.getoption("tier")) is None:
        return set()
    tables, quick = collections.defaultdict(list), []
    for item in items:
        (tables[item.function] if item.get_closest_marker("slow") else quick).append(item)
    default = {*quick, *(item for table in tables.values() for item in table[_SAMPLED // 2 :: _SAMPLED])}
    if tier == "slow":
        return default
    return set(items) - (default if tier == "default" else set(quick[::_SAMPLED]))


def _taking_turns(config, items):
    """To save time, the cases of a large table take turns at the devices. Each case still runs."""
    if config.getoption("thorough") or IS_POINTED:
        return set()
    tables = collections.defaultdict(list)
    for item in items:
        marked = [mark.args[0] for mark in item.iter_markers("takes_turns")]
        if name := next(
            (n for n in (*marked, "each_device", "each_simulator") if n in item.fixturenames), None
        ):
            tables[item.function, name].append(item)
    left_out = set()
    for (_, name), table in tables.items():
        turns, numbers = collections.defaultdict(list), collections.defaultdict(dict)
        for item in table:
            others = [(numbers[n], id(value)) for n, value in item.callspec.params.items() if n != name]
            turns[tuple(seen.setdefault(value, len(seen)) for seen, value in others)].append(item)
        for case, alike in turns.items() if len(turns) >= _FEWEST_SPREAD else ():
            left_out.update(item for turn, item in enumerate(alike) if turn != sum(case) % len(alike))
    return left_out


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes seconds, in all its cases together")
    config.addinivalue_line("markers", "takes_turns(name): each case runs with one value of this parameter")
    config.addinivalue_line("markers", "needs_float64: relies on doubles without asking for one")
    config.addinivalue_line("markers", "not_on_llvmpipe(why): meets a fault of Mesa's software device")
    config.addinivalue_line("markers", "needs_vectors: checks kernels that use vector types")


def pytest_runtest_setup(item):
    features = find_device("simulator").features
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if not features.images and "image" in item.name:
        pytest.skip("the device has no images")
    if (mark := item.get_closest_marker("not_on_llvmpipe")) and "llvmpipe" in find_device("simulator").name:
        pytest.skip(f"llvmpipe {mark.args[0]}")
    if not features.vectors and item.get_closest_marker("needs_vectors"):
        pytest.skip("vector types are disabled")
    if not features.fp64 and (
        item.get_closest_marker("needs_float64") or any(_DOUBLE.fullmatch(str(value)) for value in parameters)
    ):
        pytest.skip("the device has no float64")


@pytest.fixture(autouse=True)
def device():
    """The default device of a test. Any report from Oclgrind fails it."""
    reported = OCLGRIND_LOG.stat().st_size if OCLGRIND_LOG.exists() else 0
    with find_device("simulator") as chosen:
        yield chosen
    ca.synchronize()
    for each in opened_devices() if RUNS_LARGE else ():  # the workers share one GPU's memory
        with each:
            if (pool := ca.get_default_memory_pool()).total_bytes() > _MOST_KEPT_BYTES:
                pool.free_all_blocks()
    report = OCLGRIND_LOG.read_bytes()[reported:].decode(errors="replace") if OCLGRIND_LOG.exists() else ""
    assert not report.strip(), f"Oclgrind reported:\n{report[:3000]}"


@pytest.fixture
def real_device(device):
    """The best device that is not a simulator. A cold kernel is slow there, so use it for small sets."""
    with find_device("real") as chosen:
        yield chosen


@pytest.fixture(params=KINDS)
def each_device(request, device):
    """Run with the kernels of a GPU and of a CPU under the simulator, and on the real device."""
    with find_device(request.param) as chosen:
        yield chosen


@pytest.fixture(params=KINDS[:2])
def each_simulator(request, device):
    """Run with the kernels of a GPU and of a CPU under the simulator."""
    with find_device(request.param) as chosen:
        yield chosen


@pytest.fixture
def host_fallback(monkeypatch):
    """Let functions without a device version run on the host, with their warning."""
    monkeypatch.setenv("CLARRAY_FALLBACK", "warn")

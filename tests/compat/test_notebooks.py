"""`%load_ext clarray` in a real kernel. Its clock counts finished launches, so nothing here is timed."""

import sys

import pytest

from tests.compat.running import environment

manager = pytest.importorskip("jupyter_client.manager")
pytest.importorskip("ipykernel")

SETUP = """
%load_ext clarray
%reload_ext clarray
import timeit, cupy as cp, clarray as ca
from clarray.runtime.stream import Stream

x = cp.arange(4096.0, dtype="f4")
(x * 2).get()
launched = finished = 0
launch, finish = Stream.launch, Stream.finish

def counting_launch(*args, **options):
    globals()["launched"] += 1
    launch(*args, **options)

def counting_finish(stream):
    finish(stream)
    globals()["finished"] = launched

Stream.launch, Stream.finish = counting_launch, counting_finish
timeit.default_timer = lambda: finished

class Clock:
    time = staticmethod(timeit.default_timer)

import IPython.core.magics.execution
IPython.core.magics.execution.time = Clock
"""


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Runs a cell, and gives all that it showed."""
    folder = tmp_path_factory.mktemp("kernel")
    local = {} if sys.platform == "win32" else {"transport": "ipc", "ip": str(folder / "socket")}
    kernel = manager.KernelManager(connection_file=str(folder / "kernel.json"), **local)
    kernel.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel.start_kernel(env=environment(IPYTHONDIR=str(folder)))
    client = kernel.client()
    client.start_channels()

    def run(code, status="ok"):
        shown = []

        def note(message):
            content = message["content"]
            shown.append(
                content.get("text") or content.get("evalue") or content.get("data", {}).get("text/plain", "")
            )

        reply = client.execute_interactive(code, output_hook=note, timeout=300, stop_on_error=False)
        assert reply["content"]["status"] == status, shown
        return "".join(shown).strip()

    try:
        client.wait_for_ready(300)
        run(SETUP)
        yield run
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


@pytest.mark.slow
def test_a_cells_work_is_finished_when_it_ends(cell):
    assert cell("before = finished; y = x * 2; print(finished - before)") == "0"
    assert cell("print(finished - before)") == "1"


@pytest.mark.parametrize(
    "code", ["%time y = x * 2", "%time x * 2;", "%%time\ny = x\ny * 2;", "z = x * 2\n%time y = x * 2"]
)
def test_time_counts_the_work_and_no_earlier_work(cell, code):
    assert "Wall time: 1 s" in cell(code)


def test_time_keeps_its_value_and_its_scope(cell):
    assert cell("def f(a):\n    b = %time a + 1\n    return b\nf(2)").endswith("3")


@pytest.mark.parametrize(
    ("code", "each"), [("x * 2", 1), ("y = x * 2", 1), ("\nx * 2", 1), ("y = x * 2\n1 + 1", 0)]
)
def test_timeit_counts_the_work_of_every_round(cell, code, each):
    cell(f"{'%%' if chr(10) in code else '%'}timeit -n 5 -r 2 -q -o {code}")
    assert cell("_.timings") == str([float(each)] * 2)


def test_work_that_fails_is_the_cells_error(cell):
    cell("cp.get_default_memory_pool().set_limit(1 << 20)")
    assert "cannot allocate" in cell("y = cp.ones(1 << 20) + 1", "error")
    assert cell("del y; cp.get_default_memory_pool().set_limit(0); print(x[1])") == "1.0"


def test_a_chosen_device_lasts_beyond_its_cell(cell):
    cell("last = cp.cuda.runtime.getDeviceCount() - 1; cp.cuda.Device(last).use()")
    assert cell("print(cp.cuda.get_device_id() == last); cp.cuda.Device(0).use();") == "True"

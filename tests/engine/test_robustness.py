"""Threads, failing drivers, forks, exits and folders that cannot be written."""

import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest
from comparing import assert_same, sample
from variants import variant

import clarray as ca
from clarray.runtime import programs, stream, transfers


@pytest.fixture
def own_device(device):
    """A device that a test may break."""
    with variant(device) as own:
        yield own
    own._stream.failure = None


def driver_error(code):
    return cl.RuntimeError(cl._cl._ErrorRecord(msg="made up", code=code, routine="clTest"))


def run(code, **variables):
    environment = os.environ | variables
    return subprocess.run(
        [sys.executable, "-c", code],
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


@pytest.mark.slow
def test_eight_threads_on_shared_arrays(real_device):
    shared, table = ca.zeros(8, "int64"), ca.zeros((8, 8), "int64")
    host = sample((8, 8), "int16").astype("int64")
    constant = ca.asarray(host)

    def work(me):
        total = 0
        for step in range(50):
            ca.add(shared, 1, out=shared)
            table[me] += constant[step % 8]
            if step % 25 == me:
                total += int((constant * step).sum())
        return total

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as threads:
            totals = list(threads.map(work, range(8)))
    finally:
        sys.setswitchinterval(interval)
    assert totals == [sum(range(me, 50, 25)) * host.sum() for me in range(8)]
    assert_same(shared, np.full(8, 400))
    assert_same(table, np.tile(host[np.arange(50) % 8].sum(0), (8, 1)))


def test_a_failed_compile_loses_nothing(own_device, monkeypatch):
    x = ca.asarray(np.arange(4))
    y = x * 3
    x[1:] += 1
    with monkeypatch.context() as patch:
        patch.setattr(programs.program_cache, "load", lambda name: None)
        patch.setattr(programs.Programs, "_from_source", lambda *_: (_ for _ in ()).throw(driver_error(-11)))
        with pytest.raises(ca.CompileError):
            y.get()
    assert (x.tolist(), y.tolist()) == ([0, 2, 3, 4], [0, 3, 6, 9])


@pytest.mark.parametrize("failures", [1, 2, 4])
def test_memory_that_the_driver_misses_late(own_device, monkeypatch, failures):
    enqueue, calls = stream._enqueue, itertools.count()

    def late(*arguments):
        if next(calls) < failures:
            raise cl.MemoryError(cl._cl._ErrorRecord(msg="", code=-4, routine="clEnqueueNDRangeKernel"))
        return enqueue(*arguments)

    x = ca.asarray(np.arange(4))
    ca.empty(1000)
    monkeypatch.setattr(stream, "_enqueue", late)
    monkeypatch.setattr(ca.current_device()._stream, "_driver", None)
    x[1:] *= 2
    if failures == 4:  # the launch is tried twice, and so is the work
        with pytest.raises(ca.OutOfMemoryError, match="bytes are in use"):
            ca.synchronize()
    assert x.tolist() == [0, 2, 4, 6]
    assert ca.get_default_memory_pool().free_bytes() < 8000


def test_a_device_that_is_lost_during_a_read_stays_lost(own_device, monkeypatch):
    x = ca.asarray(np.arange(4))
    y = x + 1
    with monkeypatch.context() as patch:
        patch.setattr(transfers.cl, "enqueue_copy", lambda *_, **__: (_ for _ in ()).throw(driver_error(-5)))
        with pytest.raises(ca.DeviceError):
            y.get()
    for use in (x.get, y.get, x.sum().item, lambda: ca.asarray([1, 2])):
        with pytest.raises(ca.DeviceError):
            use()
    with pytest.raises(ca.DeviceError), x.map():
        pass
    own_device._stream.failure = None


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.not_on_llvmpipe("crashes any forked child as it exits")
def test_a_forked_child_is_told_to_spawn_and_exit_is_clean_with_work_pending():
    result = run(
        """
import os, warnings, clarray as ca
x = ca.arange(1e6)
x.sum().item()
pending = x * 2
warnings.simplefilter("ignore")
if not os.fork():
    try:
        pending.get()
    except ca.DeviceError as error:
        print(error, flush=True)
    raise SystemExit
status = os.wait()[1]
assert status == 0, status
ca.evaluate(ca.sin(x))
more = x + 1
"""
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "spawn" in result.stdout


def test_a_cache_folder_that_cannot_be_made_costs_only_speed(tmp_path):
    (tmp_path / "file").touch()
    result = run(
        "import clarray as ca; print(ca.arange(4).sum())", CLARRAY_CACHE_DIR=str(tmp_path / "file" / "x")
    )
    assert (result.returncode, result.stdout) == (0, "6\n")


def test_an_upload_is_tried_again_with_an_empty_pool(own_device, monkeypatch):
    copy, calls = transfers.cl.enqueue_copy, itertools.count()

    def late(*arguments, **options):
        if not next(calls):
            raise cl.MemoryError(cl._cl._ErrorRecord(msg="", code=-4, routine="clEnqueueWriteBuffer"))
        return copy(*arguments, **options)

    ca.empty(1000)
    monkeypatch.setattr(transfers.cl, "enqueue_copy", late)
    x = ca.asarray([1, 2])
    assert (ca.get_default_memory_pool().free_bytes(), x.tolist()) == (0, [1, 2])


def test_nothing_is_released_while_the_interpreter_ends():
    result = run(
        """
import os, clarray as ca

class Witness:
    def __del__(self, write=os.write):
        write(1, b"released")

x = ca.arange(4) + 1
print(x, flush=True)
x.device._stream.programs.witness = x.device._stream.pool.witness = Witness()
"""
    )
    assert (result.returncode, result.stdout) == (0, "[1 2 3 4]\n")

"""Ctrl-C."""

import signal
import subprocess
import sys
import time
from unittest import mock

import numpy as np
import pyopencl.array
import pytest

import clarray as ca
from clarray.runtime import waiting

ENDLESS = """
import os, signal, threading, clarray as ca
x = ca.ones(1, "int32")
spin = ca.RawKernel("kernel void spin(global volatile int *x) { while (x[0]) {} }", "spin")
spin(ca.zeros(1, "int32"), global_size=1)
ca.synchronize()
spin(x, global_size=1)
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    x.get()
except KeyboardInterrupt:
    print("interrupted", flush=True)
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
ca.synchronize()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
@pytest.mark.not_on_llvmpipe("cuts long loops short")
def test_it_ends_a_wait_and_then_the_process(real_device):
    if not real_device.features.is_cpu or real_device.platform == "Oclgrind":
        pytest.skip("the endless kernel would stall a GPU's other users")
    done = subprocess.run(
        [sys.executable, "-c", ENDLESS], capture_output=True, text=True, timeout=120, check=False
    )
    assert (done.stdout, done.returncode) == ("interrupted\n", -signal.SIGINT)


def test_freeing_arrays_runs_no_python_that_could_swallow_it(device):
    theirs = pyopencl.array.to_device(device.queue, np.ones(3, "float32"))
    arrays = [ca.asarray([1, 2]), ca.asarray([3, 4]), ca.from_pyopencl(theirs)]
    assert arrays[1].buffer is not None
    del theirs
    pool, called = ca.get_default_memory_pool(), []
    used = pool.used_bytes()
    sys.setprofile(lambda frame, event, _: called.append(frame.f_code.co_name) if event == "call" else None)
    try:
        arrays.clear()
    finally:
        sys.setprofile(None)
    assert called == []
    assert pool.used_bytes() < used


def test_no_thread_is_still_in_the_driver_after_a_wait():
    """If the program ended then, that thread would abort the process."""

    class Event:
        command_execution_status, is_left = pyopencl.command_execution_status.RUNNING, False

        def wait(self):
            self.command_execution_status = pyopencl.command_execution_status.COMPLETE
            time.sleep(3 * waiting._SIGNAL_CHECK)  # as on a busy machine
            self.is_left = True

    waiting.wait(mock.Mock(), event := Event(), 0)
    assert event.is_left

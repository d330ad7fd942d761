"""PoCL's threads each keep to a CPU, unless the user has chosen otherwise."""

import os
import subprocess
import sys

import pytest

from clarray.runtime.drivers import pocl

SCRIPT = """
import os, clarray
clarray.devices()
allowed = [os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")]
print(sorted(min(cpus) for cpus in allowed if len(cpus) == 1))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these calls")
@pytest.mark.parametrize("setting", [{}, {"POCL_AFFINITY": "0"}, {"POCL_MAX_PTHREAD_COUNT": "1"}])
def test_threads_are_pinned_only_if_they_fill_the_cpus(real_device, setting):
    cpus = sorted(os.sched_getaffinity(0))
    if not (pocl.is_wheel(real_device._handle) and real_device.features.compute_units == len(cpus) > 1):
        pytest.skip("needs the embedded PoCL, on all of several CPUs")
    given = {name: value for name, value in os.environ.items() if name != "POCL_AFFINITY"} | setting
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=given, text=True)
    assert printed.strip() == str([] if setting else cpus)

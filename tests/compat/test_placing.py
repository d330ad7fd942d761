"""Counts the launches, compiles and transfers of scripts."""

import pytest

from tests.compat.running import PYTHON, RUNNER, cases_of, outcome_of, start

pytestmark = pytest.mark.needs_float64


@pytest.mark.slow
@pytest.mark.parametrize("case", cases_of("placing"))
def test_where_the_work_runs(case):
    assert outcome_of(RUNNER, "placing", case)["error"] is None


@pytest.mark.slow
def test_float32_narrows_large_arrays_only():
    code = "import numpy as np; print(*(np.ones(n).dtype for n in (1 << 16, 2)), np.ones(1 << 16, int).dtype)"
    done = start(*RUNNER, "--float32", "-c", code)
    assert (done.stdout, done.stderr) == ("float32 float64 int64\n", "")


def test_device_random_draws_seeded_numbers_on_the_device():
    code = """
import clarray, numpy as np
with clarray.profile() as counts:
    first, second, other = (np.random.default_rng(seed).random(1 << 16) for seed in (1, 1, 2))
print(counts.launches > 0, counts.bytes_to_device < 1000, first[5] == second[5] != other[5])"""
    done = start(*RUNNER, "--device-random", "-c", code)
    assert done.stdout == "True True True\n", done.stderr


def test_the_profile_names_the_calls_that_moved_or_hold_arrays():
    code = """
import sys, zlib
import numpy as np
x, y, z = (np.arange(65536.0) for _ in range(3))
zlib.crc32(x)
masked = np.ma.masked_array(y)
np.spacing(z)
sys.exit(7)"""
    done = start(*RUNNER, "--profile", "-c", code)
    report = " ".join(done.stderr.split())
    assert done.returncode == 7
    assert "HostFallbackWarning: numpy.spacing" in report
    assert "Fell back to the host: 1 calls numpy.spacing 1" in report
    assert "Fetched for code on the host: 3 arrays zlib.crc32 1 512 KiB" in report
    assert "Held on the host: 512 KiB numpy.ma.MaskedArray 512 KiB" in report
    assert report.endswith("Transferred: 0 B to the device, 2 MiB to the host")


@pytest.mark.slow
def test_arrays_for_which_the_device_has_no_room_are_numpys():
    code = """
import sys, clarray, numpy as np
clarray.get_default_memory_pool().set_limit(8 << 20)
x = np.arange(65536.0)
kept = [x + i for i in range(20)] + [np.zeros(65536) for _ in range(20)]
kept[1].sort()
kept[2] += kept[19]
kept[30] += kept[3]
print(sum(each.sum() for each in kept), np.median(kept[2]), np.stack(kept).sum())
del kept
with clarray.profile() as counts:
    print((x + 1).sum())
sys.exit(counts.launches == 0)"""
    done = start(*RUNNER, "-c", code)
    assert (done.returncode, done.stdout) == (0, start(*PYTHON, "-c", code).stdout), done.stderr

"""Start-up, the pool, transfers and the program cache."""

import os
import subprocess
import sys

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca
from clarray.runtime import program_cache, transfers

COUNT_COMPILES = """
import clarray as ca
with ca.profile() as p:
    total = (ca.arange(100) * 3).sum()
print(p.compiles, total)
"""


def run(script, **variables):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=environment | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    return (done.stdout + done.stderr).strip()


def test_import_touches_no_device():
    script = "import pyopencl; del pyopencl.get_platforms; import clarray; print(clarray.float32(1))"
    assert run(script) == "1.0"


def test_a_device_that_is_not_there_is_a_clear_error():
    output = run(
        "import clarray as ca; print(ca.is_available()); ca.zeros(1)", CLARRAY_DEVICE="no such thing"
    )
    assert output.startswith("False")
    assert "DeviceError: CLARRAY_DEVICE=no such thing matches no device" in output


def test_fusion_can_be_turned_off():
    assert run(COUNT_COMPILES.replace("compiles", "launches"), CLARRAY_FUSION="0") == "3 14850"


@pytest.mark.slow
def test_programs_come_from_disk_unless_they_are_damaged(tmp_path):
    assert [run(COUNT_COMPILES, CLARRAY_CACHE_DIR=str(tmp_path)) for _ in range(2)] == ["1 14850", "0 14850"]
    (program,) = (tmp_path / "programs").iterdir()
    program.write_bytes(program.read_bytes()[:-10])
    assert run(COUNT_COMPILES, CLARRAY_CACHE_DIR=str(tmp_path)) == "1 14850"


def test_the_program_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))
    for age, name in enumerate(["new.bin", "old.bin"]):
        program_cache.store(name, bytes(100))
        os.utime(program_cache.folder() / name, (0, 1000 - age))
    program_cache.trim(200)
    assert [program_cache.load(name) for name in ("new.bin", "old.bin")] == [bytes(100), None]


def test_the_pool_reuses_and_releases_buffers(real_device):
    ca.synchronize()
    pool = ca.get_default_memory_pool()
    pool.free_all_blocks()
    before = pool.total_bytes()
    for _ in range(3):
        x = ca.empty(1_000_000, "uint8")
        assert 1_000_000 <= pool.total_bytes() - before == pool.used_bytes() - before <= 1_062_500
        del x
    assert (pool.used_bytes(), pool.n_free_blocks()) == (before, 1)
    pool.free_all_blocks()
    assert (pool.total_bytes(), pool.free_bytes()) == (before, 0)


@pytest.mark.parametrize("is_staged", [False, True])
def test_large_transfers(real_device, monkeypatch, is_staged):
    monkeypatch.setattr(real_device._transfers, "_has_own_memory", is_staged)
    host = sample(5 * transfers._PIECE // 4 + 123, "int32")
    x, expected = ca.array(host), host.copy()
    host[...] = 0
    x[-1] += 1
    expected[-1] += 1
    assert_same(x[7:], expected[7:])


def test_a_small_upload_is_taken_at_the_call(real_device):
    busy, host = ca.arange(10**7).sum(), np.arange(9)
    ca.evaluate(busy)
    x = ca.array(host)
    host[...] = 0
    assert_same(x, np.arange(9))


SLOW_BUILD = """
import atexit, os, signal, time, clarray as ca
builds = ca.current_device()._stream.programs.background
def build(_):
    time.sleep(1)
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.3)
    print("built")
builds._build = build
"""
ENDINGS = {
    "at once": "builds.start({})",
    "in a handler": "atexit.register(builds.start, {})",
    "after Ctrl-C in a wait": "builds.start({})\ntry: builds.wait()\nexcept KeyboardInterrupt: pass",
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")
@pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)
def test_no_process_ends_under_a_background_build(ending):
    assert run(SLOW_BUILD + ending) == "built"


@pytest.mark.slow
def test_a_timed_kernel_sees_the_upload_before_it():
    """It runs on another queue. Without a wait of its own, it now and then reads stale data on Rusticl."""
    for number in range(2000):
        x, _ = (ca.array(np.full(48, value, "float32")) for value in (number, -1))
        with ca.profile():
            assert (x * 2).get()[0] == 2 * number

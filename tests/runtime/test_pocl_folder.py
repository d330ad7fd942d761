"""PoCL's folder: nothing that was left there is trusted, and nothing piles up."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import usable_devices

from clarray.runtime.drivers import pocl

START = "import clarray as ca, numpy as np; x = ca.asarray(np.arange(3, dtype='i4'))\n"
ADD = START + "with ca.profile() as p: print((x + x).tolist(), p.compiles)\n"


@pytest.fixture
def start(tmp_path):
    device = next((each for each in usable_devices() if pocl.is_pocl(each._handle)), None)
    if device is None or sys.platform == "win32":
        pytest.skip("needs PoCL")
    (tmp_path / "tmp").mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "POCL_CACHE_DIR"} | {
        "CLARRAY_CACHE_DIR": str(tmp_path),
        "CLARRAY_DEVICE": str(device.index),
        "TMPDIR": str(tmp_path / "tmp"),
    }
    return lambda code, **variables: subprocess.Popen(
        [sys.executable, "-uc", code],
        cwd=Path(__file__).parents[2],
        env=environment | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def output(process):
    printed = process.communicate("\n")[0].strip()
    assert process.returncode == 0
    return printed


def truncate(folder):
    files = [*folder.rglob("*.so"), *folder.rglob("*.bc")]
    assert files
    for file in files:
        os.truncate(file, file.stat().st_size // 3)


@pytest.mark.slow
def test_truncated_libraries_cost_no_build_and_are_swept_away(start, tmp_path):
    assert output(start(ADD)) == "[0, 2, 4] 1"
    truncate(tmp_path / "pocl")
    (first,) = (tmp_path / "pocl").iterdir()
    (tmp_path / "pocl/AB/OLD").mkdir(parents=True)
    assert output(start(ADD)) == "[0, 2, 4] 0"
    (second,) = (tmp_path / "pocl").iterdir()
    assert second != first
    assert not (second.stat().st_mode | second.parent.stat().st_mode) & 0o077


@pytest.mark.slow
def test_a_damaged_folder_of_the_users_does_not_spoil_our_cache(start, tmp_path):
    theirs = str(tmp_path / "theirs")
    output(start(ADD, POCL_CACHE_DIR=theirs))
    assert output(start(ADD)) == "[0, 2, 4] 1"


def test_a_folder_that_others_can_write_to_is_not_used(start, tmp_path):
    (tmp_path / "pocl").mkdir()
    (tmp_path / "pocl").chmod(0o777)
    last_words = "import atexit, clarray; atexit.register(lambda: print((x * x).tolist()))\n"
    assert output(start(last_words + START)) == "[0, 1, 4]"
    assert not [*(tmp_path / "pocl").iterdir(), *(tmp_path / "tmp").iterdir()]


@pytest.mark.slow
def test_a_running_process_keeps_its_folder_and_a_killed_one_does_not(start, tmp_path):
    running, killed = (start(ADD + "input(); print((x * x).tolist())") for _ in range(2))
    with running, killed:
        assert all(process.stdout.readline().startswith("[0, 2, 4]") for process in (running, killed))
        killed.kill()
        killed.wait()
        assert len(list((tmp_path / "pocl").iterdir())) == 2
        output(start("from clarray.cli import main; main(['cache', 'clear'])"))
        assert len(list((tmp_path / "pocl").iterdir())) == 1
        assert output(running) == "[0, 1, 4]"


@pytest.mark.slow
def test_a_long_process_keeps_to_the_limit(start, tmp_path):
    code = """
from clarray.runtime import program_cache; from clarray.runtime.drivers import pocl_folder
pocl_folder._BUILDS_BETWEEN_TRIMS, program_cache.MOST_BYTES = 1, 0
source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"
import pyopencl as cl
waiting = cl.Program(x.device.context, source).build(cache_dir=False)
waiting = cl.Program(x.device.context, waiting.devices, waiting.binaries).build().twice
print((x + x).tolist(), (x * x).tolist(), len(list(pocl_folder.own().rglob("*.so"))))
host = np.arange(3, dtype="i4")
buffer = cl.Buffer(x.device.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)
waiting(x.device.queue, (3,), None, buffer)  # whose library is gone by now
cl.enqueue_copy(x.device.queue, host, buffer)
print(host.tolist())
"""
    assert output(start(START + code)).splitlines() == ["[0, 2, 4] [0, 1, 4] 1", "[0, 2, 4]"]

"""How `clarray run` starts and ends a script."""

import os
import select
import signal
import subprocess
import sys

import pytest

from clarray.cli import main
from tests.compat.running import PYTHON, RUNNER, SCRIPTS, environment, start

#: Prints whether the file that holds it computes on the device.
PROBE = """
import clarray
from numpy import *
with clarray.profile() as counts:
    made = arange(1 << 16)
print(counts.launches > 0)
"""
ABOUT = "import sys; print(__name__, sys.argv, repr(sys.path[0]), __package__); sys.exit(3)\n"


def test_only_the_scripts_modules_use_the_device(tmp_path):
    for name in ("venv/site-packages/library.py", "package/inner.py"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(PROBE)
    (script := tmp_path / "main.py").write_text(
        "import importlib, sys, numpy\n"
        f"sys.path.append({str(tmp_path / 'venv/site-packages')!r})\n"
        "from package import inner\n"
        "import library\n"
        "assert numpy is sys.modules['numpy'] is importlib.import_module('numpy')\n"
        "print(sys.argv[1:])"
    )
    done = start(*RUNNER, script, "--profile", "-x", PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX="")
    assert (done.stdout, done.stderr) == ("True\nFalse\n['--profile', '-x']\n", "")
    assert not (tmp_path / "package" / "__pycache__").exists()  # Python would load the hooks from there


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [("tool/__main__.py",), ("tool",), ("-m", "tool"), ("-c", PROBE + ABOUT)],
    ids=["file", "folder", "-m", "-c"],
)
def test_the_ways_to_name_a_script(line, tmp_path):
    (tmp_path / "tool").mkdir()
    (tmp_path / "tool" / "__main__.py").write_text(PROBE + ABOUT)
    expected, done = (start(*command, *line, "-c", "--float32", cwd=tmp_path) for command in (PYTHON, RUNNER))
    assert (done.returncode, done.stdout) == (3, expected.stdout.replace("False", "True")), done.stderr


def test_a_script_from_standard_input():
    line = [*RUNNER, "-", "a"]
    done = subprocess.run(
        line, input=PROBE + ABOUT, env=environment(), capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout) == (3, "True\n__main__ ['-', 'a'] '' None\n"), done.stderr


def test_a_script_in_another_coding_with_a_module_named_as_one_of_pythons(tmp_path):
    (tmp_path / "json.py").write_bytes("\ufeffWORD = 'é'\r\n".encode())
    (script := tmp_path / "main.py").write_bytes(
        "# coding: latin-1\nimport json, numpy\nprint(json.WORD == 'é', numpy.arange(1 << 16)[1])".encode(
            "latin-1"
        )
    )
    done = start(*RUNNER, script)
    assert (done.stdout, done.stderr) == ("True 1\n", "")


def test_finalizers_run_at_the_end():
    code = """
import numpy as np
class Log:
    def __init__(self):
        self.values = np.arange(1 << 16)
    def __del__(self):
        print((self.values + 1)[0])
log = Log()
np.spacing(log.values[:2])"""
    done = start(*RUNNER, "-c", code)
    assert (done.stdout, done.stderr) == ("1\n", "")


def test_a_traceback_is_the_scripts_own(tmp_path):
    (tmp_path / "beside.py").write_text("import numpy as np\nnp.ones(1 << 16, int) + np.ones(3, int)")
    (script := tmp_path / "main.py").write_text(
        "try:\n    import absent\nexcept ImportError:\n    import beside"
    )
    expected, done = start(*PYTHON, script), start(*RUNNER, script)
    assert (done.returncode, done.stderr) == (1, expected.stderr)


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("absent.py", None, "there is no script absent.py"),
        ("lab.ipynb", b'{"cells": []}', "lab.ipynb is a notebook, not a script"),
        ("renamed.py", b'{"cells": [], "nbformat": 4}', "renamed.py is a notebook, not a script"),
        ("data.npy", b"\x93NUMPY\x01\x00", "data.npy is no Python script"),
        (".", None, ". is a folder without a __main__.py"),
        ("", None, "the name of the script is empty"),
        ("-m", None, "-m needs a module"),
    ],
)
def test_what_is_no_script_is_refused(name, content, error, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert main(["run", name]) == 1
    assert capsys.readouterr().err.startswith(f"clarray: {error}")


ENDLESS = """
import atexit, clarray as ca
atexit.register(print, "exit handlers ran")
x = ca.ones(1, "int32")
ca.RawKernel("kernel void spin(volatile global int* x) { while (x[0]) {} }", "spin")(x, global_size=1)
print("launched", flush=True)
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("ending", ["x.get()", ""], ids=["in a read", "after its last line"])
def test_ctrl_c_ends_a_script_during_a_kernel(ending, real_device):
    if not real_device.features.is_cpu:
        pytest.skip("an endless kernel would hang a display")
    line = [*RUNNER, "-c", ENDLESS + ending]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, env=environment(), text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "launched\n"
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, output) == (-signal.SIGINT, "exit handlers ran\n")
    assert errors.count("KeyboardInterrupt") == 1
    assert "clarray" not in errors


#: Its compile lasts until the notice has been read.
SLOW_COMPILE = """
import contextlib, sys
import numpy as np
from clarray.runtime import profiler

@contextlib.contextmanager
def stalling():
    sys.stdin.read()
    yield

profiler.compile_watchers.append(stalling)
print(np.arange(1 << 16)[1])
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
def test_a_slow_compile_shows_on_a_terminal(tmp_path):
    ours, theirs = os.openpty()
    settings = environment(CLARRAY_CACHE_DIR=str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
    with (
        subprocess.Popen([*RUNNER, "-c", SLOW_COMPILE], env=settings, **pipes) as process,
        open(ours) as terminal,
    ):
        os.close(theirs)
        is_shown = select.select([terminal], [], [], 60)[0]
        notice = terminal.readline() if is_shown else ""
        assert process.communicate()[0] == b"1\n"
    assert notice.startswith("clarray: compiling a kernel")


@pytest.mark.slow
def test_cupy():
    done = start(*RUNNER, SCRIPTS / "for_cupy.py")
    assert (done.returncode, done.stdout) == (0, "[0. 1. 2. 3.] [3. 3. 9. 9.] 12.0 (1, 2)\n"), done.stderr

"""What `pip install` copies. The other tests import the checkout, so they would not miss a file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def files_in(folder, *patterns):
    return {path.relative_to(folder) for pattern in patterns for path in folder.rglob(pattern)}


def test_an_installed_package_has_every_module_kernel_and_table(tmp_path):
    command = [sys.executable, "setup.py", "--quiet", "build_py", "--build-lib", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    wanted = files_in(ROOT / "clarray", "*.py", "*.pxd", "py.typed", "tables/*.json")
    wanted |= {"kernels" / path for path in files_in(ROOT / "kernels", "*.cl", "*.cuh")}
    assert not wanted - files_in(tmp_path / "clarray", "*")


@pytest.mark.skipif(sys.platform == "win32", reason="there CC does not choose the compiler")
def test_without_a_compiler_the_build_succeeds_and_translates_nothing(tmp_path):
    command = [sys.executable, "setup.py", "build_ext", "--build-lib", tmp_path, "--build-temp", tmp_path]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"CC": "false"}, capture_output=True, text=True, check=True
    )
    assert "clarray will run uncompiled" in done.stderr
    assert not files_in(tmp_path, "*.c", "*.json")

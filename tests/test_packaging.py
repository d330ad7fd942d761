"""What `pip install` copies. The other tests import the checkout, so they would not miss a file."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def files_in(folder, *patterns):
    return {path.relative_to(folder) for pattern in patterns for path in folder.rglob(pattern)}


def test_an_installed_package_has_every_module_kernel_and_table(tmp_path):
    command = [sys.executable, "setup.py", "--quiet", "build_py", "--build-lib", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    wanted = files_in(ROOT / "clarray", "*.py", "*.pxd", "py.typed", "tables/*.json")
    wanted |= {"kernels" / path for path in files_in(ROOT / "kernels", "*.cl", "*.cuh")}
    assert not wanted - files_in(tmp_path / "clarray", "*")

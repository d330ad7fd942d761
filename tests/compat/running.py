"""Starts scripts. `clarray run` changes its process for good, so none runs in that of the tests."""

import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import find_device

SCRIPTS = Path(__file__).parent / "scripts"
PYTHON, RUNNER = (sys.executable,), (sys.executable, "-m", "clarray", "run")


def environment(**settings):
    """On the real device, since large arrays take the simulator too long."""
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "CLARRAY_DEVICE": str(find_device("real").index),
        "CLARRAY_FALLBACK": "warn",
        "OCLGRIND_LOG": os.devnull,  # a child would cut the log of the tests short
        "SCIPY_ARRAY_API": "",
        **settings,
    }


def start(*line, cwd=None, **settings):
    return subprocess.run(
        [*map(str, line)],
        cwd=cwd,
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=400,
        check=False,
    )


def cases_of(script):
    return re.findall(r"^def case_(\w+)", (SCRIPTS / f"{script}.py").read_text("utf-8"), re.M)


@functools.cache
def _run_cases(command, script, **settings):
    return start(*command, SCRIPTS / f"{script}.py", **settings)


def outcome_of(command, script, case, **settings):
    """What scripts/harness.py says of a case. All those of a script run in one process."""
    done = _run_cases(command, script, **settings)
    assert done.returncode == 0, done.stderr
    outcome = json.loads(done.stdout)[case]
    if outcome["missing"]:
        pytest.skip(f"needs {outcome['missing']}")
    assert outcome["error"] is None, outcome["error"]
    return outcome

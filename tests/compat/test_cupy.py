"""Programs and libraries that were written for CuPy. Serving it changes a process, so each has its own."""

import importlib.util
import os

import pytest
from conftest import find_device

import clarray as ca
from tests.compat.running import PYTHON, RUNNER, cases_of, environment, outcome_of, start

CASES = [
    (script, case) for script in ("cupy_names", "cupy_jit", "cupy_libraries") for case in cases_of(script)
]
LARGE = "import numpy as np; x = np.arange(1 << 16)"
KIND = "import importlib.util; print(type(x.sum).__name__, importlib.util.find_spec('cu' + 'py') is not None)"
#: What a CuPy program prints for that. A proxy's method is not built in.
AS_CUPY = "builtin_function_or_method True\n"
PROBE = "import importlib.util; found = importlib.util.find_spec('cupy') is not None"


@pytest.mark.slow
@pytest.mark.parametrize(("script", "case"), CASES)
def test_case(script, case):
    if case == "sigpy" and "llvmpipe" in find_device("simulator").name:
        pytest.skip("llvmpipe misreads a kernel's arguments in loops that diverge")
    outcome_of(RUNNER, script, case, CLARRAY_DEVICE=str(find_device("simulator").index))


@pytest.fixture
def run(tmp_path):
    """Runs `main` beside the program's other files, with a library that looks for CuPy."""

    def run(main, *line, **files):
        for name, text in {"main": main, "site-packages/prober": PROBE, **files}.items():
            (path := tmp_path / f"{name}.py").parent.mkdir(exist_ok=True)
            path.write_text(text)
        path = os.pathsep.join([environment()["PYTHONPATH"], "site-packages"])
        return start(*RUNNER, *(line or ["main.py"]), cwd=tmp_path, PYTHONPATH=path)

    return run


def test_any_of_its_own_files_makes_a_cupy_program(run):
    files = {"pack/first": "from . import second", "pack/second": "def later(): import cupyx.scipy"}
    done = run(f"{LARGE}; import prober, pack.first; assert prober.found; {KIND}", "-m", "main", **files)
    assert done.stdout == AS_CUPY, done.stderr


@pytest.mark.slow
def test_a_librarys_probe_does_not_count(run):
    main = f"import prober, typing; {LARGE}; print(type(x.sum).__name__, prober.found)"
    main += "\nif typing.TYPE_CHECKING: import cupy"
    is_installed = importlib.util.find_spec("cupy") is not None
    assert run(main).stdout == f"method {is_installed}\n"
    assert run(main, "--cupy", "main.py").stdout == AS_CUPY


def test_it_can_be_learnt_on_the_way(run):
    done = run(f"__import__('plug' + 'in'); {LARGE}; {KIND}", plugin="import cupy")
    assert done.stdout == AS_CUPY, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "reason"), [(LARGE, "on the device already"), ("import prober", "prober has")]
)
def test_too_late_is_an_error(run, before, reason):
    done = run(f"{before}; __import__('plug' + 'in')", plugin="try: import cupy\nexcept Exception: pass")
    assert done.returncode == 1
    assert all(words in done.stderr for words in ("plugin.py imports CuPy", reason, "clarray run --cupy"))


def test_only_serve_cupy_serves_it():
    code = """if True:
        import sys, clarray as ca
        assert not (hasattr(ca.ClArray, "data") or hasattr(ca.Device, "id"))
        assert not any(name.startswith(("cupy", "clarray.compat.cupy")) for name in sys.modules)
        sys.modules["cupy"] = sys
        try:
            ca.serve_cupy()
        except RuntimeError as error:
            print(error)
        del sys.modules["cupy"]
        ca.serve_cupy(), ca.serve_cupy()
        import cupy
        print(cupy.cuda.Device(0) is ca.devices()[-1], cupy.empty(0).device.id)"""
    done = start(*PYTHON, "-c", code, CLARRAY_DEVICE=str(len(ca.devices()) - 1))
    assert done.stdout.startswith("another CuPy is imported already"), done.stderr
    assert done.stdout.endswith("True 0\n"), done.stderr

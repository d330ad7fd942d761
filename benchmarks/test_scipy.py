"""SciPy's everyday calls: about 2**24 elements on a GPU, and 2**22 on a CPU.

Each file of `scipy_calls` has `CALLS`, in which `prepare(xp, sp, size)` makes inputs with the array module
`xp`, and returns a function that makes the call through `sp`. The column of NumPy is SciPy's.
"""

import functools
import importlib
import os
import time
from pathlib import Path

import numpy as np
import pytest

import clarray as ca
from benchmarks import turns
from benchmarks.peers import library
from clarray.cli.bench.results import Result

# All now, so that no call's time includes an import.
for module in ("fft", "interpolate", "linalg", "ndimage", "signal", "sparse.linalg", "spatial", "special"):
    pytest.importorskip(f"scipy.{module}")

_SLOW = 0.4  # seconds, from which one call of SciPy is steady enough
# CuPy's results differ from SciPy's in a few places, and are timed all the same.
_INEXACT_IN_CUPY = ("ndimage: label", "ndimage: mean_of_labels", "ndimage: distance_transform_edt")

PACKAGES = {"clarray": "clarray.scipy", "numpy": "scipy", "cupy": "cupyx.scipy"}
CALLS = {
    f"{path.stem}: {title}": prepare
    for path in sorted(Path(__file__).with_name("scipy_calls").glob("[!_]*.py"))
    for title, prepare in importlib.import_module(f"benchmarks.scipy_calls.{path.stem}").CALLS.items()
}


class Package:
    """A package whose submodules load when they are named, which those of `cupyx.scipy` do not."""

    def __init__(self, name):
        self._module = importlib.import_module(name)

    def __getattr__(self, name):
        path = f"{self._module.__name__}.{name}"
        found = getattr(self._module, name, None) or importlib.import_module(path)
        found = Package(path) if hasattr(found, "__path__") else found
        setattr(self, name, found)
        return found


@pytest.fixture
def size(pytestconfig):
    return pytestconfig.getoption("elements") or 2 ** (22 if ca.current_device().features.is_cpu else 24)


def on_host(result):
    """The arrays of a result. A sparse matrix is compared through its product with a fixed vector."""
    if isinstance(result, tuple | list):
        return [array for part in result for array in on_host(part)]
    result = result.get() if hasattr(result, "get") else result
    if hasattr(result, "tocsr"):
        return [result @ np.random.default_rng(0).uniform(1, 2, result.shape[1]).astype(result.dtype)]
    return [np.asarray(result)]


@functools.lru_cache(maxsize=1)  # the libraries take turns at one call
def expected(title, size):
    """SciPy's arrays, and the seconds that it took."""
    call = CALLS[title](np, Package("scipy"), size)
    started = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - started
    return on_host(result), seconds


def assert_close(got, wanted, compares_dtypes):
    assert got.shape == wanted.shape
    assert not compares_dtypes or got.dtype == wanted.dtype
    if wanted.dtype.kind not in "fc":
        assert np.array_equal(got, wanted)
        return
    # Half of the digits: the libraries sum in different orders, and solvers stop at a tolerance.
    bound = 1e-8 if min(np.finfo(x.dtype).bits for x in (got, wanted)) == 64 else 1e-3
    largest = abs(wanted[np.isfinite(wanted)]).max(initial=0)
    np.testing.assert_allclose(got, wanted, rtol=bound, atol=bound * largest)


@pytest.mark.with_numpy
@pytest.mark.parametrize("title", CALLS)
def test_scipy(measure, record, title, size, name):
    def check(result):
        if name == "cupy" and title in _INEXACT_IN_CUPY:
            return
        for got, wanted in zip(on_host(result), expected(title, size)[0], strict=True):
            assert_close(got, wanted, name == "clarray" and ca.current_device().features.fp64)

    if name == "numpy" and turns.VARIABLE not in os.environ and (seconds := expected(title, size)[1]) > _SLOW:
        record(Result(f"scipy, {size} elements", title, name, seconds))
        return
    try:
        call = CALLS[title](library(name).xp, Package(PACKAGES[name]), size)
        if name == "cupy":
            call()
    except (ImportError, NotImplementedError, RuntimeError) as error:
        if name != "cupy":
            raise
        pytest.skip(f"CuPy cannot make this call: {error}")
    measure(f"scipy, {size} elements", title, name, call, check)

"""`clarray doctor`: runs a kernel of each family and compares it with NumPy."""

import platform
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

import clarray as ca
from clarray import compiled
from clarray.engine.tape.recorder import tape_of
from clarray.runtime.drivers import discovery
from clarray.spec import settings

_CHECKS: dict[str, Callable[[Any, Any], Any]] = {
    "transfers": lambda xp, a: a,
    "arithmetic": lambda xp, a: a * a + a / 3,
    "math functions": lambda xp, a: xp.exp(a) + xp.sin(a),
    "transposed operands": lambda xp, a: a + a.T,
    "reductions": lambda xp, a: a / a.sum(axis=1, keepdims=True),
    "scans": lambda xp, a: (a * 100).astype(xp.int32).cumsum(),
    "small operations": lambda xp, a: (a[0] * a[1] + 1).sum(),
}


def run() -> int:
    print(
        f"clarray {ca.__version__}, NumPy {np.__version__}, pyopencl {discovery.cl.VERSION_TEXT}, "
        f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    )
    settings.tune_level()  # these raise if they are wrongly set
    settings.fusion_enabled()
    settings.execution()
    device = ca.current_device()  # where there is none, the error says how to get a driver
    print(f"device: {device.name} ({device.target}), {device.platform} {device.driver_version}")
    device._open()
    print(f"cache: {settings.cache_dir()}{_cache_trouble()}")
    print(f"host code: {f'not compiled, since {compiled.why_not}' if compiled.why_not else 'compiled'}")

    host = np.linspace(0.5, 1.5, 48 * 48, dtype=np.float32).reshape(48, 48)
    failures = 0
    tape = tape_of()
    chosen, tape.execution = tape.execution, "interpret"  # only the last check is small enough for that
    with ca.Tuner():
        for name, check in _CHECKS.items():
            fault = _fault(check, host)
            failures += fault is not None
            print(f"{name}: {'ok' if fault is None else f'FAILED, {fault}'}")
    tape.execution = chosen
    print(f"{failures} of {len(_CHECKS)} checks failed." if failures else "All checks passed.")
    return int(failures > 0)


def _fault(check: Callable[[Any, Any], Any], host: np.ndarray) -> str | None:
    try:
        actual = check(ca, ca.asarray(host)).get()
    except (ca.CompileError, ca.DeviceError, ca.OutOfMemoryError) as error:
        return str(error)
    return None if np.allclose(actual, check(np, host), rtol=1e-5) else "the result differs from NumPy's"


def _cache_trouble() -> str:
    try:
        settings.cache_dir().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=settings.cache_dir()).close()
    except OSError as error:
        return f" cannot be written ({error.strerror}), so nothing is kept: set CLARRAY_CACHE_DIR"
    return ""

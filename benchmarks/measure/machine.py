"""What a result file says of the device, the host and the software."""

import concurrent.futures
import importlib.metadata
import multiprocessing
import platform
import re
from pathlib import Path
from typing import NamedTuple

import psutil

import clarray as ca
from clarray import compiled
from clarray.cli.bench.libraries import CuPy, has_cupy
from clarray.cli.bench.workloads import large_side

_PACKAGES = ("pyopencl", "numpy", "scipy", "numexpr", "jax", "torch", "scikit-learn", "pylops", "sigpy")


class Machine(NamedTuple):
    device: str
    kind: str
    hardware: str
    software: dict[str, str]
    large_side: int
    #: Why clarray's compiled modules are not in use, if they are not.
    why_uncompiled: str | None


def describe() -> Machine:
    """It asks in another process, so that this one holds nothing of the device."""
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other:
        return other.submit(_describe).result()


def _describe() -> Machine:
    device = ca.current_device()
    is_cpu, driver = device.features.is_cpu, f"{device.platform} {device.driver_version}"
    software = {
        "driver": driver,
        "python": platform.python_version(),
        "clarray": "uncompiled" if compiled.why_not else "compiled",
    }
    for name in _PACKAGES:
        try:
            software[name] = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            continue
    if has_cupy():  # its distributions are named after CUDA's versions
        software["cupy"] = CuPy().xp.__version__
    host = f"{psutil.cpu_count()} cores of {_processor()}"
    hardware = host if is_cpu else f"{device.name}, with {host}"
    side = large_side(is_cpu or not has_cupy(), device.memory)  # CuPy checks the large results
    return Machine(device.name, "cpu" if is_cpu else "gpu", hardware, software, side, compiled.why_not)


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"^model name\s*: (.*)", listing.read_text(), re.M)
    return named[1] if named else platform.processor() or platform.machine()

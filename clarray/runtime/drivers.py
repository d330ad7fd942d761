"""Loads pyopencl, finds the machine's OpenCL devices, and says what to install when none will do.

Take pyopencl from here (`from clarray.runtime.drivers import cl`), so that its disk caches are off.
"""

from __future__ import annotations

import contextlib
import os
import platform
import site
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from clarray.runtime import pocl, pocl_zen
from clarray.runtime.pocl import quick_build

__all__ = ["cl", "driver_advice", "find_devices", "is_simulator", "quick_build", "unusable_reason"]

_INTEL_CURE = "Intel's CPU runtime with `pip install \".[intel]\"` in clarray's source folder"

_discovery = threading.Lock()


@contextlib.contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    """Set variables for a while, so that the user's child processes do not inherit them."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


# pyopencl's caches of programs and of kernel invokers raise when they are read-only or corrupt.
# It reads this switch for both just once, on import.
with _environment({"PYOPENCL_NO_CACHE": os.environ.get("PYOPENCL_NO_CACHE") or "1"}):
    import pyopencl as cl

pocl_zen.redirect()  # now, since the program may go on to use pyopencl itself


def find_devices() -> list[cl.Device]:
    """Every OpenCL device, best first; simulators come last, after even the unusable devices."""
    devices: list[cl.Device] = []
    with _discovery, _environment(pocl.configure() | _intel_variables()):
        try:
            platforms = cl.get_platforms()
        except cl.Error:  # how the loader reports that there is no driver
            return []
        for driver in platforms:
            with contextlib.suppress(cl.Error):  # a driver without its hardware must not hide the others
                # A driver that is registered twice lists its devices twice.
                devices += [device for device in driver.get_devices() if device not in devices]
    return sorted(devices, key=_rank)


def is_simulator(device: cl.Device) -> bool:
    """Whether the device only imitates hardware, and so is never chosen unasked.

    Most are far too slow. Mesa's llvmpipe silently ends a work-item's loops after 65,535 rounds.
    """
    return device.platform.name == "Oclgrind" or "FPGA Emulation" in device.name or "llvmpipe" in device.name


def unusable_reason(device: cl.Device) -> str | None:
    """Why the device cannot run kernels, with the cure; None if it can. Ask before the first build."""
    if not device.available:
        return "The driver reports that the device is not available."
    if not device.compiler_available:
        return "The driver has no OpenCL C compiler."
    fault = pocl.fault(device)
    return None if fault is None else f"{fault}, or install {_INTEL_CURE}."


def driver_advice() -> str:
    """How to get a driver on this machine."""
    if sys.platform == "darwin":
        return "macOS includes OpenCL, but a virtual machine may show no device. PoCL runs on the CPU."
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if sys.platform == "win32":
        gpu = "For a GPU, install its maker's graphics driver, which includes OpenCL."
        return f"{gpu} For the CPU, install {_INTEL_CURE}." if is_x86 else gpu
    cpu = "PoCL with `apt install pocl-opencl-icd` or `dnf install pocl`"
    advice = [*_linux_gpu_advice(), f"For the CPU, install {cpu}{f', or {_INTEL_CURE}' if is_x86 else ''}."]
    # Each of these can hide a driver that is installed.
    hiding = ("OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH", "POCL_DEVICES", "POCL_CACHE_DIR")
    advice += [f"Check {name}, which is {os.environ[name]!r}." for name in hiding if os.environ.get(name)]
    return " ".join(advice)


def _linux_gpu_advice() -> list[str]:
    by_pci_vendor = {
        "0x10de": "For an NVIDIA GPU, install NVIDIA's driver with its OpenCL library; in a container, "
        "/etc/OpenCL/vendors/nvidia.icd must also hold the line `libnvidia-opencl.so.1`.",
        "0x1002": "For an AMD GPU, install ROCm's OpenCL runtime, "
        "or `mesa-opencl-icd` and set RUSTICL_ENABLE=radeonsi.",
        "0x8086": "For an Intel GPU, install `intel-opencl-icd` (on Fedora, `intel-compute-runtime`).",
    }
    vendors = set()
    for folder in Path("/sys/bus/pci/devices").glob("*"):
        with contextlib.suppress(OSError):
            if (folder / "class").read_text().startswith("0x03"):  # display controllers
                vendors.add((folder / "vendor").read_text().strip())
    advice = [text for vendor, text in by_pci_vendor.items() if vendor in vendors]
    return advice or ["For a GPU, install its maker's OpenCL driver."]


def _intel_variables() -> dict[str, str]:
    """Name Intel's pip-installed runtime to the loader, which adds it to the drivers that it finds itself."""
    library = "Library/bin/intelocl64.dll" if sys.platform == "win32" else "lib/libintelocl.so"
    prefixes = [sys.prefix, site.getuserbase()] if site.ENABLE_USER_SITE else [sys.prefix]
    named = [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep) if name]
    if any("intelocl" in name for name in named):
        return {}
    for prefix in prefixes:
        if os.path.isfile(path := os.path.join(prefix, library)):
            return {"OCL_ICD_FILENAMES": os.pathsep.join([*named, os.path.normpath(path)])}
    return {}


def _rank(device: cl.Device) -> tuple[int, ...]:
    """Sorts the better device first. Equal devices keep the loader's order."""
    if device.type & cl.device_type.GPU:
        kind, merit = int(shares_host_memory(device)), device.global_mem_size >> 30
    elif device.type & cl.device_type.ACCELERATOR:
        kind, merit = 2, 0
    elif device.type & cl.device_type.CPU:
        kind, merit = 3, int(pocl.is_pocl(device))  # the CPU kernels are shaped for it
    else:
        kind, merit = 4, 0
    return is_simulator(device), unusable_reason(device) is not None, kind, -merit


def shares_host_memory(device: cl.Device) -> bool:
    try:
        return bool(device.host_unified_memory)
    except cl.Error:  # deprecated since OpenCL 2.0, so a driver may refuse it
        return False

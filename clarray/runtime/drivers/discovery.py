"""Loads pyopencl, finds the machine's OpenCL devices, and says what to install when none will do.

Take pyopencl from here (`from clarray.runtime.drivers.discovery import cl`), so that its disk caches are off.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import platform
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from clarray.runtime.drivers import intel_cpu, pocl, pocl_zen
from clarray.runtime.drivers.pocl import quick_build

__all__ = ["cl", "driver_advice", "find_devices", "is_simulator", "quick_build", "unusable_reason"]

_INTEL_CURE = "Intel's CPU runtime with `pip install intel-opencl-rt intel-cmplr-lib-rt`"
#: Platforms that translate to Direct3D or Vulkan, and the beginnings of the names of Mesa's devices that do.
_LAYER_PLATFORMS = ("OpenCLOn12", "clvk", "ANGLE Platform")
_LAYER_DEVICES = ("zink", "D3D12", "virgl")
_MESA_PLATFORMS = ("rusticl", "Clover")
_SOFTWARE_DEVICES = ("FPGA Emulation", "llvmpipe", "SwiftShader", "Microsoft Basic Render Driver")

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
    with _discovery, _environment(pocl.configure() | intel_cpu.variables()):
        threads = pocl.threads()
        for driver in _platforms():
            with contextlib.suppress(cl.Error):  # a driver without its hardware must not hide the others
                # A driver that is registered twice lists its devices twice.
                devices += [device for device in driver.get_devices() if device not in devices]
        pocl.pin(pocl.threads() - threads, devices)
    return sorted(devices, key=lambda device: _rank(device, devices))


def _platforms() -> list[cl.Platform]:
    try:
        listed = cl.get_platforms()
    except cl.Error:  # how the loader reports that there is no driver
        listed = []
    return [*listed, *map(cl.Platform.from_int_ptr, intel_cpu.platform_addresses())]


def opencl_version(device: cl.Device) -> tuple[int, int]:
    """The highest version that both the device and its platform have."""
    found = [re.match(r"OpenCL (\d+)\.(\d+)", text) for text in (device.version, device.platform.version)]
    return min((int(match[1]), int(match[2])) if match else (1, 2) for match in found)


def is_nvidias(device: cl.Device) -> bool:
    """Whether the driver is NVIDIA's own. PoCL on CUDA has the extension too, but another compiler."""
    return "cl_nv_device_attribute_query" in device.extensions.split() and not pocl.is_pocl(device)


def finish_misses_uploads(device: cl.Device) -> bool:
    """Rusticl's `clFinish` can return before an upload has ended. Waiting for a marker does not."""
    return device.platform.name == "rusticl"


def is_intels_cpu(device: cl.Device) -> bool:
    return device.platform.name == "Intel(R) OpenCL" and bool(device.type & cl.device_type.CPU)


@functools.cache
def seconds_per_tick(device: cl.Device) -> float:
    """The unit of events' times. It should be a nanosecond, but Apple's driver counts the system's ticks."""
    if device.platform.name != "Apple":
        return 1e-9
    ratio = (ctypes.c_uint32 * 2)(1, 1)
    ctypes.CDLL(None).mach_timebase_info(ratio)
    return 1e-9 * ratio[0] / ratio[1]


def for_compiler(device: cl.Device, source: str) -> str:
    """The text from which the driver computes what `source` says."""
    return intel_cpu.for_compiler(source) if is_intels_cpu(device) else source


def entry_point(name: str) -> Any:
    """A function of the OpenCL loader that pyopencl uses, for ctypes; None if it cannot be had."""
    try:  # Windows does not search a library's dependencies
        return ctypes.CDLL("OpenCL" if sys.platform == "win32" else cl._cl.__file__)[name]
    except (OSError, AttributeError):
        return None


def is_simulator(device: cl.Device) -> bool:
    """Whether the device only imitates hardware, and so is never chosen unasked.

    Most are far too slow. Mesa's llvmpipe silently ends a work-item's loops after 65,535 rounds.
    """
    return device.platform.name == "Oclgrind" or any(name in device.name for name in _SOFTWARE_DEVICES)


def unusable_reason(device: cl.Device) -> str | None:
    """Why the device cannot run kernels, with the cure; None if it can. Ask before the first build."""
    if not device.available:
        return "The driver reports that the device is not available."
    if not device.compiler_available:
        return "The driver has no OpenCL C compiler."
    if (version := opencl_version(device)) < (1, 2):
        return f"Its driver has OpenCL {version[0]}.{version[1]}, and clarray needs 1.2. {driver_advice()}"
    fault = pocl.fault(device)
    return None if fault is None else f"{fault}, or install {_INTEL_CURE}."


def driver_advice() -> str:
    """How to get a driver on this machine."""
    if sys.platform == "darwin":
        return "macOS includes OpenCL, but a virtual machine may show no device. PoCL runs on the CPU."
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if sys.platform == "win32":
        gpu = "For a GPU, install its maker's graphics driver, which includes OpenCL."
        if library := intel_cpu.library():
            return (
                f"{gpu} Intel's CPU runtime is installed. If it shows no device, use a shell that is not "
                "elevated (not run as administrator), or register it from one that is: "
                rf'`reg add HKLM\SOFTWARE\Khronos\OpenCL\Vendors /v "{library}" /t REG_DWORD /d 0`.'
            )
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
        "0x1002": "For an AMD GPU, install ROCm's OpenCL runtime, or `mesa-opencl-icd` 23.1 or later and set "
        "RUSTICL_ENABLE=radeonsi. Debian 12's own Mesa is too old: take it from bookworm-backports.",
        "0x8086": "For an Intel GPU, install `intel-opencl-icd` (on Fedora, `intel-compute-runtime`).",
    }
    vendors = set()
    for folder in Path("/sys/bus/pci/devices").glob("*"):
        with contextlib.suppress(OSError):
            if (folder / "class").read_text().startswith("0x03"):  # display controllers
                vendors.add((folder / "vendor").read_text().strip())
    advice = [text for vendor, text in by_pci_vendor.items() if vendor in vendors]
    return advice or ["For a GPU, install its maker's OpenCL driver."]


def _rank(device: cl.Device, devices: list[cl.Device]) -> tuple[int, ...]:
    """Sorts the better device first. Equal devices keep the loader's order."""
    if device.type & cl.device_type.GPU:
        kind = int(shares_host_memory(device)) + 2 * _is_second_choice(device, devices)
        merit = device.global_mem_size >> 30
    elif device.type & cl.device_type.ACCELERATOR:
        kind, merit = 4, 0
    elif device.type & cl.device_type.CPU:
        kind, merit = 5, int(pocl.is_pocl(device))  # the CPU kernels are shaped for it
    else:
        kind, merit = 6, 0
    return is_simulator(device), unusable_reason(device) is not None, kind, -merit


def _is_second_choice(gpu: cl.Device, devices: list[cl.Device]) -> bool:
    """A GPU may be listed again by another driver than its maker's, and there with more memory."""
    if _is_layer(gpu):
        return True
    return gpu.platform.name in _MESA_PLATFORMS and any(
        other.type & cl.device_type.GPU
        and other.vendor_id == gpu.vendor_id
        and not (other.platform.name in _MESA_PLATFORMS or _is_layer(other) or unusable_reason(other))
        for other in devices
    )


def _is_layer(gpu: cl.Device) -> bool:
    """Whether it works through another API. PoCL reaches a GPU by CUDA, Level Zero or Vulkan."""
    return gpu.platform.name in _LAYER_PLATFORMS or gpu.name.startswith(_LAYER_DEVICES) or pocl.is_pocl(gpu)


def shares_host_memory(device: cl.Device) -> bool:
    try:
        return bool(device.host_unified_memory)
    except cl.Error:  # deprecated since OpenCL 2.0, so a driver may refuse it
        return False

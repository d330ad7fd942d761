"""`cupy.cuda.Device` and `cupy.cuda.runtime`. As under CUDA_VISIBLE_DEVICES, the chosen one is number 0."""

import functools
import operator
from typing import Any

import clarray as ca
from clarray.compat.cupy import absent
from clarray.core.array import members_of
from clarray.runtime import device as runtime

#: For other makers' devices: CUDA's last level without float16 arithmetic or tensor cores.
_PLAIN_CAPABILITY = 50
_CUDA_VERSION = 12000
_HANDLES = ("cublas_handle", "cusolver_handle", "cusolver_sp_handle", "cusparse_handle", "cutensor_handle")


def _numbered() -> list[ca.Device]:
    first = runtime._default()
    return [first, *(device for device in ca.devices() if device is not first)]


class _DeviceType(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, ca.Device)


class Device(metaclass=_DeviceType):
    """`cupy.cuda.Device`. Its instances are clarray's devices, so `x.device` is one."""

    def __new__(cls, device: Any = None) -> Any:
        if device is None or isinstance(device, ca.Device):
            return ca.Device(device)
        found, number = _numbered(), int(device)
        if not 0 <= number < len(found):
            raise ca.DeviceError(f"there is no device {number}: the numbers end at {len(found) - 1}")
        return found[number]


def _number_of(device: ca.Device) -> int:
    first = runtime._default().index
    return 0 if device.index == first else device.index + (device.index < first)


def _capability(device: ca.Device) -> int:
    return device.features.ptx_arch or _PLAIN_CAPABILITY


def _attributes(device: ca.Device) -> dict[str, int]:
    features, handle = device.features, device._handle
    return {
        "ClockRate": handle.max_clock_frequency * 1000,
        "ComputeCapabilityMajor": _capability(device) // 10,
        "ComputeCapabilityMinor": _capability(device) % 10,
        "ConcurrentKernels": 0,
        "CooperativeLaunch": 0,
        "Integrated": int(features.is_cpu),
        "KernelExecTimeout": int(features.watchdog),
        "L2CacheSize": handle.global_mem_cache_size,
        "ManagedMemory": 0,
        **{f"MaxBlockDim{x}": n for x, n in zip("XYZ", features.max_work_item_sizes, strict=False)},
        "MaxGridDimX": 2**31 - 1,
        "MaxGridDimY": 65535,
        "MaxGridDimZ": 65535,
        "MaxSharedMemoryPerBlock": features.local_memory,
        "MaxSharedMemoryPerBlockOptin": features.local_memory,
        "MaxSharedMemoryPerMultiprocessor": features.local_memory,
        "MaxThreadsPerBlock": features.max_work_group_size,
        "MaxThreadsPerMultiProcessor": features.max_work_group_size,
        "MemoryPoolsSupported": 0,
        "MultiProcessorCount": features.compute_units,
        "TotalConstantMemory": handle.max_constant_buffer_size,
        "UnifiedAddressing": 0,
        "WarpSize": 32,
    }


def _memory_info(device: ca.Device) -> tuple[int, int]:
    """The bytes that our pool does not hold, and all bytes."""
    ca.evaluate()
    return device.memory - device._stream.pool.total_bytes(), device.memory


@members_of(ca.Device)
class _Members:
    id = property(_number_of)
    __int__ = _number_of
    attributes = property(_attributes)
    compute_capability = property(lambda device: str(_capability(device)))
    mem_info = property(_memory_info)

    def use(self: Any) -> Any:
        runtime.make_current(self)
        return self

    def __lt__(self: Any, other: Any) -> bool:
        return _number_of(self) < _number_of(other) if isinstance(other, ca.Device) else NotImplemented


functools.total_ordering(ca.Device)
absent.add_attributes(ca.Device, "a device", *_HANDLES)


def get_device_id() -> int:
    return _number_of(ca.current_device())


def get_compute_capability() -> str:
    return str(_capability(ca.current_device()))


def _get(device: Any) -> ca.Device:
    return Device(operator.index(device))


def _properties(device: int) -> dict[str, Any]:
    found = _get(device)
    limits = _attributes(found)
    kept = "ClockRate ConcurrentKernels Integrated L2CacheSize ManagedMemory MaxThreadsPerBlock"
    kept += " MaxThreadsPerMultiProcessor MultiProcessorCount UnifiedAddressing WarpSize"
    return {
        "name": found.name.encode(),
        "totalGlobalMem": found.memory,
        "totalConstMem": limits["TotalConstantMemory"],
        "major": limits["ComputeCapabilityMajor"],
        "minor": limits["ComputeCapabilityMinor"],
        "maxGridSize": tuple(limits[f"MaxGridDim{x}"] for x in "XYZ"),
        "maxThreadsDim": tuple(limits[f"MaxBlockDim{x}"] for x in "XYZ"),
        "sharedMemPerBlock": limits["MaxSharedMemoryPerBlock"],
        "sharedMemPerBlockOptin": limits["MaxSharedMemoryPerBlock"],
        "sharedMemPerMultiprocessor": limits["MaxSharedMemoryPerBlock"],
        **{name[0].lower() + name[1:]: limits[name] for name in kept.split()},
    }


def _count() -> int:
    return len(_numbered())  # without a device it raises, as CUDA does


def _can_access_peer(device: int, peerDevice: int) -> int:  # noqa: N803
    """Each device has a context of its own."""
    _get(device), _get(peerDevice)
    return 0


RUNTIME = {
    "CUDARuntimeError": ca.DeviceError,
    "deviceCanAccessPeer": _can_access_peer,
    "deviceSynchronize": lambda: ca.current_device().synchronize(),
    "driverGetVersion": lambda: _CUDA_VERSION,
    "getDevice": get_device_id,
    "getDeviceCount": _count,
    "getDeviceProperties": _properties,
    "is_hip": False,
    "memGetInfo": lambda: _memory_info(ca.current_device()),
    "runtimeGetVersion": lambda: _CUDA_VERSION,
    "setDevice": lambda device: runtime.make_current(_get(device)),
    "streamSynchronize": lambda stream: ca.synchronize(),
}

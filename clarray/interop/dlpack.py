"""The DLPack protocol. On OpenCL, a tensor's data is a `cl_mem` and its device is `Device.index`."""

import enum
from typing import Any

import numpy as np

from clarray.core import conversion, precision
from clarray.core.array import SCALAR, WRITABLE, ClArray
from clarray.core.quantization.quantized import Quantized
from clarray.core.registry import routine
from clarray.core.sharing import adoption
from clarray.engine.tape.recorder import tape_of
from clarray.interop import capsules
from clarray.interop.capsules import DLDevice
from clarray.routines.creation.arrays import array
from clarray.runtime import foreign
from clarray.runtime.device import Device, devices
from clarray.spec import layout


class DeviceType(enum.IntEnum):
    """DLPack's numbers for the kinds of device that we tell apart."""

    CPU = 1
    OPENCL = 4


_HOST = (DeviceType.CPU, 0)


def dlpack_device(x: ClArray) -> DLDevice:
    return DeviceType.OPENCL, x.device.index


def to_dlpack(
    x: ClArray,
    /,
    *,
    stream: None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: DLDevice | None = None,
    copy: bool | None = None,
) -> Any:
    """A capsule of `x`, or of a copy. The consumer's queue is unknown, so this waits for the device."""
    if stream is not None:
        raise ValueError("DLPack has no streams for OpenCL, so stream must be None")
    for name, pair in (("max_version", max_version), ("dl_device", dl_device)):
        if pair is not None and not (isinstance(pair, tuple) and len(pair) == 2):
            raise TypeError(f"{name} must be None or a tuple of two integers")
    is_versioned = max_version is not None and max_version[0] >= 1
    kind, index = dlpack_device(x) if dl_device is None else (_number(dl_device[0]), dl_device[1])
    is_moved = (kind, index) != dlpack_device(x)
    if is_moved and copy is not None and not copy:
        raise BufferError(f"an array on {x.device.name} cannot reach the device {dl_device} without a copy")
    if (kind, index) == _HOST:
        return capsules.of_host(x.get(), is_versioned, True)
    if is_moved and not (kind == DeviceType.OPENCL and 0 <= index < len(devices())):
        raise BufferError(f"an array can be exported to the CPU or to an OpenCL device, not to {dl_device}")
    # A scalar never changes, which only a versioned capsule can tell its consumer.
    is_copy = is_moved or bool(copy) or (copy is None and x._mode == SCALAR and not is_versioned)
    if isinstance(x._storage, Quantized) and not is_copy:
        raise BufferError("DLPack has no quantized types: dequantize the array, or pass copy=True")
    if is_copy:
        x = array(x, device=index if is_moved else None)
    handle = x.buffer.int_ptr if x.size else 0
    x._storage.tape.stream.finish()
    return capsules.of_buffer(handle, (kind, index), x.info, x, x._mode == WRITABLE, is_versioned, is_copy)


def _number(kind: Any) -> int:
    return kind.value if isinstance(kind, enum.Enum) else kind


@routine
def from_dlpack(x: Any, /, *, device: Device | int | None = None, copy: bool | None = None) -> ClArray:
    """An array of another library's data. It shares memory that is in the context of the device."""
    may_copy = copy is None or copy
    shared = x[...] if type(x) is ClArray else _shared(x)
    if shared is None or (device is not None and Device(device) is not shared.device):
        if not may_copy:
            raise BufferError("the data is not in the device's OpenCL context, so it must be copied")
        return conversion.from_host(_on_host(x) if shared is None else shared.get(), tape_of(Device(device)))
    return shared.copy("K") if copy else shared


def _shared(x: Any) -> ClArray | None:
    """A view of the data, if that is in the context of one of our devices."""
    if _number(x.__dlpack_device__()[0]) != DeviceType.OPENCL:
        return None
    try:
        capsule = x.__dlpack__(max_version=capsules.VERSION)
    except TypeError:  # a producer from before there were versions
        capsule = x.__dlpack__()
    try:
        tensor = capsules.Consumed(capsule)
        if tensor.device[0] != DeviceType.OPENCL or (tensor.info.size and not tensor.handle):
            raise BufferError("the capsule holds no OpenCL buffer")
        if not (tensor.info.size and tensor.handle):
            index = tensor.device[1]
            tape = tape_of(Device(index if 0 <= index < len(devices()) else None))
            dtype = precision.on_device(tensor.info.dtype, tape)
            return conversion.new(layout.dense(tensor.info.shape, dtype), tape)
        region = foreign.region_of(tensor.handle)
        if (owning := adoption.tape_with(region.buffer.context)) is None:
            return None
        region = region._replace(is_writable=region.is_writable and tensor.is_writable)
        return adoption.adopt(region, tensor.info, owning, tensor)
    except (TypeError, ValueError) as error:
        raise BufferError(str(error)) from None


def _on_host(x: Any) -> np.ndarray:
    if _number(x.__dlpack_device__()[0]) == DeviceType.CPU:
        return capsules.HostReader(x).read()
    try:
        return capsules.HostReader(x).read(device="cpu")
    except TypeError as error:
        raise BufferError(
            f"the data is not in the context of any of clarray's devices, and no CPU copy is offered: {error}"
        ) from None

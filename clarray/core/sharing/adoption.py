"""Arrays over buffers that other code has made."""

from __future__ import annotations

from typing import Any

from clarray.core import precision
from clarray.core.array import READ_ONLY, WRITABLE, ClArray, wrap
from clarray.engine.storage import Storage
from clarray.engine.tape.recorder import Tape, tape_of
from clarray.runtime import foreign
from clarray.runtime.device import opened_devices
from clarray.spec import layout
from clarray.spec.dtypes import UINT8
from clarray.spec.tensor_info import TensorInfo


def tape_with(context: Any) -> Tape | None:
    """The tape of the device that has this OpenCL context, if one has."""
    return next((tape_of(device) for device in opened_devices() if device.context == context), None)


def adopt(region: foreign.Region, info: TensorInfo, tape: Tape, owner: Any) -> ClArray:
    """The array that `info` describes within `region`. `owner` lives for as long as its storage does."""
    if not precision.holds(info.dtype, tape):
        raise TypeError(f"{tape.device.name} has no {info.dtype}")
    view, offset = layout.strided(info.shape, info.dtype, info.strides), region.start + info.offset
    steps = [stride for n, stride in zip(view.shape, view.strides, strict=True) if n > 1]
    if any(step % info.dtype.itemsize for step in (offset, *steps)):
        raise ValueError(
            f"a device needs an offset and strides that are multiples of the size of {info.dtype}"
        )
    with tape.lock:
        storage = _storage_in(region.buffer, tape)
        start, end = layout.byte_bounds(view, info.offset)
        available = min(region.nbytes, storage.value.layout.nbytes - region.start)
        if start < 0 or end > available:
            raise ValueError(f"the array would span bytes {start} to {end} of a buffer of {available} bytes")
        if isinstance(block := tape.pin(storage), foreign.ForeignBlock):
            block.hold(owner)
    return wrap(storage, view, offset, WRITABLE if region.is_writable else READ_ONLY)


def _storage_in(buffer: Any, tape: Tape) -> Storage:
    """A buffer has one storage, or overlapping writes would go unnoticed."""
    for storage in tape.pinned():
        if storage.value.block is not None and storage.value.block.buffer == buffer:
            return storage
    storage = tape.allocate(layout.dense((0,), UINT8))
    storage.value.layout = layout.dense((buffer.size,), UINT8)
    storage.value.block = foreign.ForeignBlock(buffer, tape.stream)
    return storage

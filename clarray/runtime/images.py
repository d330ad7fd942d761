"""2-D images of one channel: over a buffer's own memory where the device can do that, else copies of it."""

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

from clarray.runtime.device import Device
from clarray.runtime.drivers import discovery
from clarray.runtime.drivers.discovery import cl
from clarray.spec.dtypes import DType
from clarray.spec.errors import DeviceError
from clarray.spec.kernel_source import ImageShape

_CHANNEL_TYPES = {"float16": "UNSIGNED_INT16", "float32": "FLOAT"}
_IMAGE_PITCH_ALIGNMENT = 0x104A  # pyopencl for Windows has no name for it


def check(device: Device, dtype: DType, height: int, width: int) -> None:
    if not device.features.images:
        raise DeviceError(f'{device.name} has no images: declare the tensor with storage="buffer"')
    most = (device._handle.image2d_max_height, device._handle.image2d_max_width)
    if not (0 < height <= most[0] and 0 < width <= most[1]):
        raise ValueError(
            f"an image on {device.name} has a shape from (1, 1) to {most}, not {(height, width)}"
        )


def can_share(device: Device, shape: ImageShape) -> bool:
    if not device.features.image_from_buffer:
        return False
    pixels = _pitch_alignment(device)
    return pixels > 0 and shape.pitch % (pixels * shape.dtype.itemsize) == 0


@functools.cache
def _pitch_alignment(device: Device) -> int:
    """In pixels, or 0 if it is unknown. pyopencl refuses this query, so it goes to pyopencl's own loader."""
    if not (query := discovery.entry_point("clGetDeviceInfo")):
        return 0
    handle, pixels = ctypes.c_void_p(device._handle.int_ptr), ctypes.c_uint32()
    size = ctypes.c_size_t(ctypes.sizeof(pixels))
    failed = query(handle, _IMAGE_PITCH_ALIGNMENT, size, ctypes.byref(pixels), None)
    return 0 if failed else pixels.value


class _Attached:
    """An image that stands for a buffer. Where it is a copy, the buffer's rows must have no gaps."""

    def __init__(self, device: Device, buffer: cl.Buffer, shape: ImageShape) -> None:
        self._stream, self._buffer = device._stream, buffer
        self._region: Any = {"offset": 0, "origin": (0, 0), "region": (shape.width, shape.height)}
        self._is_shared = can_share(device, shape)
        name = shape.dtype.name
        integer = f"{'UN' * name.startswith('u')}SIGNED_INT{8 * shape.dtype.itemsize}"
        pixel = cl.ImageFormat(
            cl.channel_order.R, getattr(cl.channel_type, _CHANNEL_TYPES.get(name, integer))
        )
        # `create_image` takes no pitch together with a buffer.
        description: Any = cl.ImageDescriptor()
        description.image_type, description.shape = cl.mem_object_type.IMAGE2D, (shape.width, shape.height)
        if self._is_shared:
            description.pitches, description.buffer = (shape.pitch,), buffer
        with self._stream.doing(f"make a {shape.height} x {shape.width} image of {name}"):
            self.image = cl.Image(self._stream.context, cl.mem_flags.READ_WRITE, pixel, desc=description)

    def load(self) -> None:
        """Give the image the buffer's values."""
        self._copy(self.image, self._buffer)

    def save(self) -> None:
        """Give the buffer the image's values."""
        self._copy(self._buffer, self.image)

    def _copy(self, target: Any, source: Any) -> None:
        if not self._is_shared:
            with self._stream.doing("copy between a buffer and an image"):
                cl.enqueue_copy(self._stream.queue, target, source, **self._region)


class Attachments:
    """The images of one launch. Each is given by its buffer's number, its shape and whether it is written."""

    def __init__(
        self, device: Device, buffers: Sequence[Any], images: Sequence[tuple[int, ImageShape, bool]]
    ) -> None:
        self._images = [(_Attached(device, buffers[n], shape), is_written) for n, shape, is_written in images]
        self.handles = [attached.image for attached, _ in self._images]

    def load(self) -> None:
        """Also into an image to write: the kernel may leave some pixels alone."""
        for attached, _ in self._images:
            attached.load()

    def save(self) -> None:
        for attached, is_written in self._images:
            if is_written:
                attached.save()

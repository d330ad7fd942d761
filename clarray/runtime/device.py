"""The machine's devices, and which of them is current."""

from __future__ import annotations

import atexit
import ctypes
import functools
import operator
import threading
from contextvars import ContextVar

from clarray.runtime import deferred
from clarray.runtime.drivers import capabilities, discovery
from clarray.runtime.drivers.discovery import cl
from clarray.runtime.memory import MemoryPool
from clarray.runtime.stream import Stream
from clarray.runtime.transfers import Transfers
from clarray.spec import settings
from clarray.spec.errors import DeviceError
from clarray.spec.features import Features
from clarray.spec.target import Target

_lock = threading.RLock()
_opened: list[Device] = []
_entered: ContextVar[tuple[Device, ...]] = ContextVar("clarray_devices", default=())
#: Those of the `with` blocks that are open.
entered_devices = _entered.get


class Device:
    """An OpenCL device. `Device(i)` is `devices()[i]`, and `with device:` makes new arrays on it."""

    __module__ = "clarray"  # what pickles refer to

    index: int
    name: str
    target: Target
    features: Features
    _handle: cl.Device
    _uses_tables: bool
    _opened: tuple[Stream, Transfers] | None

    def __new__(cls, index: int | Device | None = None) -> Device:
        if index is None or isinstance(index, Device):
            return index or current_device()
        found = devices()
        if not 0 <= operator.index(index) < len(found):
            raise DeviceError(f"there is no device {index}. {_listing(found)}")
        return found[index]

    @classmethod
    def from_queue(cls, queue: cl.CommandQueue) -> Device:
        """A device that works in the context of an in-order `pyopencl.CommandQueue`, and through that queue.

        It has its own pool, and is not among `devices()`. The same queue gives the same device.
        """
        if not isinstance(queue, cl.CommandQueue):
            raise TypeError(f"from_queue takes a pyopencl.CommandQueue, not {type(queue).__name__}")
        if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
            raise ValueError("clarray needs a queue that runs its commands in order")
        with _lock:
            if found := next((d for d in opened_devices() if d.queue == queue), None):
                return found
            index = next((d.index for d in devices() if d._handle == queue.device), 0)
            adopted = cls._wrap(index, queue.device)
            adopted._open(queue)
            return adopted

    @classmethod
    def _wrap(cls, index: int, handle: cl.Device) -> Device:
        self = object.__new__(cls)
        self.index, self.name, self.target = index, handle.name.strip(), Target.from_device(handle)
        disabled = settings.disabled_features()
        self.features, self._uses_tables = capabilities.query(handle, disabled), "tables" not in disabled
        self._handle, self._opened = handle, None
        return self

    def __repr__(self) -> str:
        return f"<clarray.Device {self.index}: {self.name}>"

    def __reduce__(self) -> tuple[type[Device], tuple[int]]:
        return Device, (self.index,)

    def __enter__(self) -> Device:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])

    @property
    def platform(self) -> str:
        """The name of the driver's platform."""
        return self._handle.platform.name.strip()

    @property
    def driver_version(self) -> str:
        """The version of the driver, as it reports it."""
        return self._handle.driver_version.strip()

    @property
    def memory(self) -> int:
        """The device's memory in bytes."""
        return self._handle.global_mem_size

    @property
    def context(self) -> cl.Context:
        """The `pyopencl.Context` that owns this device's buffers."""
        return self._stream.context

    @property
    def queue(self) -> cl.CommandQueue:
        """The in-order queue that all of clarray's work on this device goes through."""
        return self._stream.queue

    def supports(self, extension: str) -> bool:
        """Whether the device has the extension of exactly this name, and it is not disabled."""
        return extension in self.features.extensions

    def synchronize(self) -> None:
        """Start all pending work, and wait for this device."""
        deferred.start_all(needs_all=True)
        self._stream.finish()

    @property
    def _stream(self) -> Stream:
        return (self._opened or self._open())[0]

    @property
    def _transfers(self) -> Transfers:
        return (self._opened or self._open())[1]

    def _open(self, queue: cl.CommandQueue | None = None) -> tuple[Stream, Transfers]:
        with _lock:
            if self._opened is None:
                check_usable(self)
                stream = Stream(self._handle, self.features, queue)
                # Oclgrind claims memory of its own, but crashes under the threads that would feed it.
                is_on_host = self.features.is_cpu or discovery.is_simulator(self._handle)
                has_own_memory = not (is_on_host or discovery.shares_host_memory(self._handle))
                self._opened = stream, Transfers(stream, has_own_memory)
                _opened.append(self)
                atexit.register(_leave, self)
            return self._opened


def check_usable(device: Device) -> None:
    if reason := discovery.unusable_reason(device._handle):
        raise DeviceError(f"{device.name} cannot be used. {reason}")


def _leave(device: Device) -> None:
    """Drivers crash if a process or its fork ends under a running kernel, or releases objects then."""
    # This keeps its context, queue, programs and pool, to which all buffers return, for good.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(device))
    device._stream.leave()


@functools.cache
def _discovered() -> tuple[Device, ...]:
    return tuple(Device._wrap(index, handle) for index, handle in enumerate(discovery.find_devices()))


def opened_devices() -> list[Device]:
    """Those that have a queue by now."""
    return list(_opened)


def devices() -> list[Device]:
    """All OpenCL devices, the best first."""
    with _lock:
        return list(_discovered())


@functools.cache
def _default() -> Device:
    found, choice = devices(), settings.device_choice()
    if not choice:
        if not found or discovery.is_simulator(found[0]._handle):
            raise DeviceError(f"no OpenCL device was found. {discovery.driver_advice()}")
        check_usable(found[0])
        return found[0]
    if choice.isdecimal() and int(choice) < len(found):
        return found[int(choice)]
    if not (choice.isdecimal() and len(choice) < 3):  # 4090 is part of a name
        for describe in (operator.attrgetter("name"), operator.attrgetter("platform")):
            for device in found:
                if choice.lower() in describe(device).lower():
                    return device
    raise DeviceError(f"CLARRAY_DEVICE={choice} matches no device. {_listing(found)}")


def _listing(found: list[Device]) -> str:
    listed = "; ".join(f"{device.index}: {device.name} ({device.platform})" for device in found)
    return f"The devices are {listed}." if found else f"None was found. {discovery.driver_advice()}"


def current_device() -> Device:
    """The device of the innermost `with device:`, else that of `CLARRAY_DEVICE`, else the best one."""
    entered = _entered.get()
    return entered[-1] if entered else _default()


def make_current(device: Device) -> None:
    """Until the innermost `with device:` ends, or for good outside one."""
    _entered.set((*_entered.get()[:-1], device))


def is_available() -> bool:
    """Whether there is a device to make arrays on."""
    try:
        current_device()._open()
    except DeviceError:
        return False
    return True


def get_default_memory_pool() -> MemoryPool:
    """The current device's pool."""
    return current_device()._stream.pool

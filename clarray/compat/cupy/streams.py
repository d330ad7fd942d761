"""CuPy's streams and events. A device has one queue, which runs in order, so all streams are that one."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import clarray as ca
from clarray.compat.cupy import absent


class Event:
    """`cupy.cuda.Event`. One that takes the time waits for the device when it is recorded."""

    def __init__(self, block: bool = False, disable_timing: bool = False, interprocess: bool = False) -> None:
        self._is_timed = not disable_timing
        self._time: float | None = None

    @property
    def done(self) -> bool:
        self.synchronize()
        return True

    def record(self, stream: Stream | None = None) -> None:
        if self._is_timed:
            ca.synchronize()
            self._time = time.perf_counter()

    def synchronize(self) -> None:
        if not self._is_timed:
            ca.synchronize()


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    """Milliseconds."""
    if start_event._time is None or end_event._time is None:
        raise RuntimeError("both events must have been recorded, and without disable_timing")
    return (end_event._time - start_event._time) * 1e3


class Stream:
    """`cupy.cuda.Stream`."""

    null: Stream
    ptds: Stream
    #: That of CUDA's default stream.
    ptr = 0
    device_id = -1

    def __init__(
        self, null: bool = False, non_blocking: bool = False, ptds: bool = False, priority: int | None = None
    ) -> None:
        self.is_non_blocking, self.priority = non_blocking, priority or 0

    def __enter__(self) -> Stream:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *error: object) -> None:
        _entered.set(_entered.get()[:-1])

    def use(self) -> Stream:
        _entered.set((*_entered.get()[:-1], self))
        return self

    @property
    def done(self) -> bool:
        self.synchronize()
        return True

    def synchronize(self) -> None:
        ca.synchronize()

    def record(self, event: Event | None = None) -> Event:
        (event := event or Event()).record()
        return event

    def wait_event(self, event: Event) -> None:
        """The queue runs in order."""

    def launch_host_func(self, callback: Callable[[Any], object], arg: Any) -> None:
        self.synchronize()
        callback(arg)

    def add_callback(self, callback: Callable[[Stream, int, Any], object], arg: Any) -> None:
        self.synchronize()
        callback(self, 0, arg)

    def is_capturing(self) -> bool:
        return False

    begin_capture = absent.Attribute("a stream")
    end_capture = absent.Attribute("a stream")
    from_external = absent.Attribute("a stream")
    __cuda_stream__ = absent.Attribute("a stream")


Stream.null, Stream.ptds = Stream(), Stream()
_entered: ContextVar[tuple[Stream, ...]] = ContextVar("clarray_streams", default=())


def get_current_stream(device_id: int = -1) -> Stream:
    return (_entered.get() or (Stream.null,))[-1]


def check(stream: Any) -> None:
    """Of a `stream` argument."""
    if not (stream is None or isinstance(stream, Stream)):
        raise TypeError(f"stream must be a cupy.cuda.Stream or None, not {type(stream).__name__}")

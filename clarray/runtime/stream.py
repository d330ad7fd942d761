"""One device's in-order queue, with the pool and the programs that belong to it."""

import contextlib
import ctypes
import functools
import os
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import cython

from clarray.runtime import profiler, waiting
from clarray.runtime.drivers import discovery
from clarray.runtime.drivers.discovery import cl
from clarray.runtime.lock import new_lock
from clarray.runtime.memory import MemoryPool
from clarray.runtime.programs import Kernel, Programs
from clarray.spec.errors import DeviceError, OutOfMemoryError
from clarray.spec.features import Features

Sizes = tuple[int, ...]

# The host may run this far ahead of the device, twice over; every queued command takes memory.
_LAUNCHES_AHEAD = 512
_OUT_OF_MEMORY = (cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE, cl.status_code.OUT_OF_HOST_MEMORY)
_enqueue = cl.enqueue_nd_range_kernel
#: Sets the arguments and launches, with no event, sooner than pyopencl. Only compiled code has it.
#: If anything is amiss it launches nothing and gives False.
_launch_directly: Callable[..., bool]
#: Stands for the event of such a launch.
_UNMARKED: Any = object()


def _entry_points(queue: cl.CommandQueue) -> tuple[int, ...] | None:
    """The addresses that `_launch_directly` needs, from the OpenCL library that pyopencl has loaded."""
    functions = [*map(discovery.entry_point, ("clSetKernelArg", "clEnqueueNDRangeKernel"))]
    if sys.platform == "win32" or None in functions:  # there pyopencl may have a loader of its own
        return None
    return *(ctypes.cast(function, ctypes.c_void_p).value or 0 for function in functions), queue.int_ptr


class Stream:
    def __init__(self, device: cl.Device, features: Features, queue: cl.CommandQueue | None = None) -> None:
        self.device = device
        self.lock = new_lock()
        try:
            self.context = cl.Context([device]) if queue is None else queue.context
            self.queue = cl.CommandQueue(self.context, device) if queue is None else queue
        except cl.Error as error:
            raise DeviceError(f"cannot open {device.name}: {error}") from None
        self.pool = MemoryPool(self.context, device, exact_sizes=discovery.is_simulator(device))
        self.programs = Programs(self.context, device, features)
        #: Why nothing can run here any more, if that is so.
        self.failure: str | None = None
        #: The queue, for as long as a finalizer may wait for it.
        self._usable = [self.queue]
        self._driver = _entry_points(self.queue) if cython.compiled else None
        #: The last launch that may be long, until it has been waited for. It may have no event yet.
        self._running: cl.Event | None = None
        self._patience = waiting.CPU_SPIN if features.is_cpu else waiting.GPU_SPIN
        self._finish_needs_marker = discovery.finish_misses_uploads(device)
        self._until_checkpoint = _LAUNCHES_AHEAD
        self._checkpoint: cl.Event | None = None
        _streams.add(self)

    @functools.cached_property
    def _timed_queue(self) -> cl.CommandQueue:
        """Timing makes every launch dearer, so it has a queue of its own."""
        return cl.CommandQueue(
            self.context, self.device, properties=cl.command_queue_properties.PROFILING_ENABLE
        )

    def check(self) -> None:
        if self.failure:
            raise DeviceError(self.failure)

    def launch(
        self,
        kernel: Kernel,
        global_size: Sizes,
        local_size: Sizes,
        arguments: Sequence[Any],
        log: list[Any],
        start: Sizes | None = None,
        is_brief: bool = False,
    ) -> None:
        """Enqueue a kernel, and add an item to `log` in one step that Ctrl-C cannot cut in two.

        A kernel that `is_brief` is waited for inside the driver, which is quicker.
        """
        try:
            if (
                (driver := self._driver) is not None
                and not (start or profiler.active)
                and _launch_directly(driver, kernel.address, kernel.codes, arguments, global_size, local_size)  # noqa: F821
            ):
                log.append(event := _UNMARKED)
            else:
                event = self._launch_with_event(kernel, global_size, local_size, arguments, log, start)
            if not is_brief:
                self._running = event
            self._until_checkpoint -= 1
            if self._until_checkpoint <= 0:
                if self._checkpoint is not None:
                    waiting.wait(self.queue, self._checkpoint, self._patience)
                self._checkpoint, self._until_checkpoint = cl.enqueue_marker(self.queue), _LAUNCHES_AHEAD
        except cl.Error as error:
            self._raise(error, f"launch {kernel.name} with local size {local_size}")

    def _launch_with_event(
        self,
        kernel: Kernel,
        global_size: Sizes,
        local_size: Sizes,
        arguments: Sequence[Any],
        log: list[Any],
        start: Sizes | None,
    ) -> cl.Event:
        kernel.set_arguments(*arguments)
        queue = self.queue
        if is_timed := bool(profiler.active):
            self.finish()
            queue = self._timed_queue
        before = len(log)
        try:
            log += map(_enqueue, (queue,), (kernel.handle,), (global_size,), (local_size,), (start,))
        except cl.MemoryError:  # drivers allocate at a buffer's first use
            self.pool.free_all_blocks()
            queue.finish()
            log += map(_enqueue, (queue,), (kernel.handle,), (global_size,), (local_size,), (start,))
        finally:
            if is_timed and len(log) > before:
                self._join(log[-1])
        if start:  # a watchdog times what is submitted together
            queue.flush()
        if is_timed:
            run = profiler.KernelRun(kernel.name, global_size, local_size, _seconds(log[-1]))
            profiler.note_launch(run, self.pool.used_bytes())
        return log[-1]

    def time(self, kernel: Kernel, global_size: Sizes, local_size: Sizes, arguments: Sequence[Any]) -> float:
        """Run a kernel on its own, and return the seconds that it took on the device."""
        with self.doing(f"launch {kernel.name} with local size {local_size}"):
            self.finish()
            kernel.set_arguments(*arguments)
            self._join(event := _enqueue(self._timed_queue, kernel.handle, global_size, local_size))
            profiler.note_tuning_launch()
            return _seconds(event)

    def _join(self, timed: cl.Event) -> None:
        """Wait for a launch on the timed queue. If Ctrl-C ends that, later work still comes after it."""
        try:
            waiting.wait(self._timed_queue, timed, self._patience)
        except KeyboardInterrupt:
            self._running = cl.enqueue_barrier(self.queue, [timed])
            raise
        self._timed_queue.finish()

    def copy(self, target: cl.Buffer, source: cl.Buffer, nbytes: int) -> None:
        with self.doing("copy a buffer"):
            try:
                cl.enqueue_copy(self.queue, target, source, byte_count=nbytes)
            except cl.MemoryError:  # drivers allocate at a buffer's first use
                self.pool.free_all_blocks()
                cl.enqueue_copy(self.queue, target, source, byte_count=nbytes)

    def flush(self) -> None:
        with self.doing("start the queued work"):
            self.queue.flush()

    def wait(self) -> None:
        """Wait for the kernels, in a way that Ctrl-C can end. Call it before any command that blocks."""
        if (running := self._running) is not None and not self.failure:
            try:
                if running is _UNMARKED:
                    self._running = running = cl.enqueue_marker(self.queue)
                waiting.wait(self.queue, running, self._patience)
            except cl.Error:  # the blocking command meets it too, and knows what it means
                pass
            if self._running is running:
                self._running = None

    def finalizer(self) -> Callable[[], object]:
        """A wait for the queue that runs no Python code, which would swallow Ctrl-C. It works once."""
        return functools.partial(list, map(cl.CommandQueue.finish, self._usable))

    def leave(self) -> None:
        """Wait as the process ends. After Ctrl-C, Python ends it by the signal, which is safe at any time."""
        self._usable.clear()
        self.programs.background.close()
        if not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
            with contextlib.suppress(DeviceError):
                self.finish()

    def fail(self, reason: str) -> None:
        self.failure = reason
        self._usable.clear()

    def finish(self) -> None:
        if self.failure:
            self.check()
        if self._finish_needs_marker:
            self._running = _UNMARKED
        self.wait()
        try:
            self.queue.finish()
        except cl.Error as error:
            # Queued kernels were lost, so no buffer can be trusted.
            self.fail(f"{self.device.name} failed while it ran queued work: {error}{_hint(error)}")
            self.check()

    @contextlib.contextmanager
    def doing(self, action: str, waits: bool = False) -> Iterator[None]:
        """Turn the driver's errors into ours. An action that `waits` also hears of the failures before it."""
        self.check()
        if waits:
            self.wait()
        try:
            yield
        except cl.Error as error:
            self._raise(error, action, waits)

    def _raise(self, error: cl.Error, action: str, waits: bool = False) -> NoReturn:
        message = f"{self.device.name} could not {action}: {error}"
        self.finish()  # which tells a refused command from a lost device
        if (code := getattr(error, "code", None)) in _OUT_OF_MEMORY:
            raise OutOfMemoryError(f"{message} ({self.pool.used_bytes():,} bytes are in use)") from None
        if waits or code == cl.status_code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
            self.fail(message := message + _hint(error))  # queued kernels may be lost
        raise DeviceError(message) from None


def _hint(error: cl.Error) -> str:
    is_vague = getattr(error, "code", None) == cl.status_code.OUT_OF_RESOURCES
    return ". A display's watchdog may have stopped a long kernel" if is_vague else ""


def _seconds(event: cl.Event) -> float:
    ticks = event.profile.end - event.profile.start
    return float(ticks) * discovery.seconds_per_tick(event.command_queue.device)


_streams: "weakref.WeakSet[Stream]" = weakref.WeakSet()


def _disable_after_fork() -> None:
    for stream in _streams:
        stream.fail('a forked process cannot use OpenCL: use multiprocessing.get_context("spawn")')


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disable_after_fork)

"""Waits that Ctrl-C can end. Python handles no signal while a driver's own wait blocks its main thread."""

import contextlib
import functools
import queue
import threading
import time

from clarray.runtime.drivers.discovery import cl

#: For so many seconds the event is polled, which adds no delay. On a CPU that takes a core from the kernel.
GPU_SPIN, CPU_SPIN = 0.02, 0.0
#: On Windows, a signal does not end a wait for a lock.
_SIGNAL_CHECK = 0.1
_COMPLETE = int(cl.command_execution_status.COMPLETE)


def is_pending(event: cl.Event) -> bool:
    """An event that has failed has a negative status."""
    return event.command_execution_status > _COMPLETE


def wait(commands: cl.CommandQueue, event: cl.Event, spin: float) -> None:
    """Return once `event` has ended. A failure is left for the next blocking command to report."""
    commands.flush()
    if not is_pending(event):
        return
    if threading.current_thread() is not threading.main_thread():
        event.wait()
        return
    deadline = time.perf_counter() + spin
    while time.perf_counter() < deadline:
        if not is_pending(event):
            return
    done, in_driver = threading.Lock(), threading.Lock()
    done.acquire()
    try:
        _requests().put((event, done, in_driver))
    except RuntimeError:  # no thread starts once the interpreter is exiting
        event.wait()
        return
    while not done.acquire(timeout=_SIGNAL_CHECK) and is_pending(event):
        pass
    with in_driver:  # a thread that comes back from the driver while Python exits aborts the process
        pass


@functools.cache
def _requests() -> "queue.SimpleQueue[tuple[cl.Event, threading.Lock, threading.Lock]]":
    """The work of a thread that blocks in our place."""
    requests: queue.SimpleQueue[tuple[cl.Event, threading.Lock, threading.Lock]] = queue.SimpleQueue()

    def serve() -> None:
        while True:
            event, done, in_driver = requests.get()
            with in_driver, contextlib.suppress(cl.Error):
                if is_pending(event):
                    event.wait()
            done.release()

    threading.Thread(target=serve, name="clarray-wait", daemon=True).start()
    return requests

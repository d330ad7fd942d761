"""Builds programs in a thread, while the caller does without them."""

import contextlib
import ctypes
import threading

from clarray.runtime.drivers import discovery
from clarray.runtime.drivers.discovery import cl


class BackgroundBuilds:
    def __init__(self, context: cl.Context, device: cl.Device) -> None:
        self._context, self._device = context, device
        self._thread: threading.Thread | None = None
        #: By name, until they are taken. None stands for one that failed: an ordinary build reports why.
        self.programs: dict[str, cl.Program | None] = {}

    def is_busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self, builds: dict[str, tuple[str, list[str]]]) -> None:
        """Each is a source and its options. The process waits for them before it ends, as drivers need."""
        self.programs |= dict.fromkeys(builds)
        self._thread = threading.Thread(target=self._build, args=[builds], name="clarray build", daemon=False)
        with contextlib.suppress(RuntimeError):  # Python is ending, or has no thread to spare
            self._thread.start()

    def wait(self) -> None:
        if self._thread is not None and self._thread.is_alive():
            self._thread.join()

    def _build(self, builds: dict[str, tuple[str, list[str]]]) -> None:
        for name, (text, options) in builds.items():
            with contextlib.suppress(cl.Error):
                # The public `build` warns of any log, and a thread cannot filter warnings for itself alone.
                program = cl._Program(self._context, text)
                program._build(" ".join(options).encode(), [self._device])
                _generate_code(program)
                self.programs[name] = cl.Program(program)


def _generate_code(program: cl._Program) -> None:
    """PoCL does that when it is asked for the binary's size, and pyopencl would hold the GIL meanwhile."""
    if query := discovery.entry_point("clGetProgramInfo"):
        size = ctypes.c_size_t()
        room = ctypes.c_size_t(ctypes.sizeof(size))
        query(ctypes.c_void_p(program.int_ptr), cl.program_info.BINARY_SIZES, room, ctypes.byref(size), None)

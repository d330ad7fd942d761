"""Builds programs in a thread, while the caller does without them."""

import contextlib
import threading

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
                program = cl._cl._Program(self._context, text)
                program._build(" ".join(options).encode(), [self._device])
                self.programs[name] = cl.Program(program)

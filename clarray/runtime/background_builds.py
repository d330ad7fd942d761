"""Builds programs in a thread, while the caller does without them."""

import contextlib
import os
import threading

from clarray.runtime.drivers.discovery import cl

#: By name, a source and its options.
Builds = dict[str, tuple[str, list[str]]]


class BackgroundBuilds:
    def __init__(self, context: cl.Context, device: cl.Device) -> None:
        self._context, self._device = context, device
        self._thread, self._done = threading.Thread(), threading.Event()
        self._process, self._is_closed = os.getpid(), False
        #: By name, until they are taken. None stands for one that failed: an ordinary build reports why.
        self.programs: dict[str, cl.Program | None] = {}

    def is_busy(self) -> bool:
        # Not `is_alive`: before Python 3.13, Ctrl-C in `join` marks a running thread as ended.
        return self._thread.ident is not None and not self._done.is_set() and os.getpid() == self._process

    def start(self, builds: Builds) -> None:
        self.programs |= dict.fromkeys(builds)
        if not self._is_closed:
            done = threading.Event()
            thread = threading.Thread(
                target=self._run, args=[builds, done], name="clarray build", daemon=True
            )
            self._thread, self._done = thread, done
            with contextlib.suppress(RuntimeError):  # Python is ending, or has no thread to spare
                thread.start()

    def wait(self) -> None:
        if self.is_busy():
            self._done.wait()

    def close(self) -> None:
        """Drivers crash if the process ends under a build, so not even Ctrl-C ends this wait."""
        self._is_closed = True
        while self.is_busy():
            with contextlib.suppress(KeyboardInterrupt):
                self._done.wait()

    def _run(self, builds: Builds, done: threading.Event) -> None:
        try:
            self._build(builds)
        finally:
            done.set()

    def _build(self, builds: Builds) -> None:
        for name, (text, options) in builds.items():
            with contextlib.suppress(cl.Error):
                # The public `build` warns of any log, and a thread cannot filter warnings for itself alone.
                program = cl._cl._Program(self._context, text)
                program._build(" ".join(options).encode(), [self._device])
                self.programs[name] = cl.Program(program)

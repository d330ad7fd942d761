"""Runs a group in a process of its own, and takes its results over case by case."""

import contextlib
import datetime as dt
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
import pytest

from benchmarks import turns
from benchmarks.result_files import ROOT, Run
from clarray.cli.bench.results import Result

_PYTEST = "pytest -p benchmarks.measure.journal -p no:cacheprovider -q --tb=short --benchmark-quiet"
_SAVING_INTERVAL = 5
#: A test that takes longer than this many seconds counts as hanging.
_PATIENCE = 150
_ENDED = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


def now() -> str:
    return dt.datetime.now(dt.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class _Reader:
    """Only a finished case counts, so that a case's libraries are always timed side by side."""

    def __init__(self, run: Run, journal: Path) -> None:
        self._run, self._journal, self._offset = run, journal, 0
        self._pending: list[tuple[str, Any]] = []
        self._time = self.last_event = time.monotonic()
        self.open_case: str | None = None
        journal.write_bytes(b"")

    def read(self) -> None:
        lines = self._journal.read_bytes()[self._offset :].split(b"\n")[:-1]
        self._offset += sum(len(line) + 1 for line in lines)
        for line in lines:
            ((event, value),) = json.loads(line).items()
            if event == "started":
                self.open_case = value
            elif event == "finished":
                self.close_case()
            else:
                self._pending.append((event, value))
        before, self._time = self._time, time.monotonic()
        self._run.seconds_taken = round(self._run.seconds_taken + self._time - before, 1)
        self._run.date = now()
        if lines:
            self.last_event = self._time

    def close_case(self) -> None:
        run = self._run
        for event, value in self._pending:
            if event == "result":
                run.results.append(Result(*value))
            else:
                (run.failures if event == "failed" else run.skips).update([value])
        run.last_case, self.open_case, self._pending = self.open_case, None, []


def advance(
    run: Run, seconds: float, settings: dict[str, str], save: Callable[[], None], stop: threading.Event
) -> str | None:
    """Go on with a run for at most `seconds`. Returns why it is not complete, if it is not."""
    end = time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = os.environ | settings
        settings["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))

        def left() -> float:
            return 0 if stop.is_set() else end - time.monotonic()

        while left() > 0:
            reader, last_case = _Reader(run, folder / "journal"), run.last_case
            status = _follow(run, folder, settings, left, reader, save)
            if status is None and left() <= 0:
                break
            ending = "hung" if status is None else f"ended with status {status}"
            if reader.open_case:
                run.failures[reader.open_case] = f"the process {ending}"
                reader.close_case()
            elif status in _ENDED:
                run.is_complete, run.last_case = True, None
                save()
                return None
            elif run.last_case == last_case:
                return f"pytest {ending}:\n{(folder / 'output').read_text('utf-8', 'replace')[-2000:]}"
            save()
    return "it ran out of time"


def _follow(
    run: Run,
    folder: Path,
    settings: dict[str, str],
    left: Callable[[], float],
    reader: _Reader,
    save: Callable[[], None],
) -> int | None:
    """The status of one process, or None if it had to be stopped."""
    line = [sys.executable, "-m", *_PYTEST.split(), f"--journal={folder / 'journal'}", *run.arguments]
    line += [f"--after={run.last_case}"] if run.last_case else []
    shared = settings.get(turns.VARIABLE)
    with (folder / "output").open("wb") as output:
        process = subprocess.Popen(
            line, cwd=ROOT, env=settings, stdout=output, stderr=output, start_new_session=bool(shared)
        )
    try:
        if shared:
            turns.join(Path(shared), process.pid)
        patience = _PATIENCE * (4 if shared else 1)  # it is suspended during the others' turns
        while (seconds := min(left(), reader.last_event + patience - time.monotonic())) > 0:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(min(seconds, _SAVING_INTERVAL))
            reader.read()
            save()
        return None
    finally:
        if process.poll() is None:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()
        if shared:
            turns.leave(Path(shared), process.pid)
        reader.read()
        save()

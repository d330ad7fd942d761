"""Runs groups side by side, the long ones in several parts, and joins each group's parts again."""

import concurrent.futures
import contextlib
import dataclasses
import itertools
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import turns
from benchmarks.first_call import empty_caches
from benchmarks.measure import running
from benchmarks.result_files import Run


class Job(NamedTuple):
    #: One that has not begun. It gets the results.
    run: Run
    parts: int
    is_cold: bool


def _join(run: Run, parts: Sequence[Run]) -> None:
    """The cases were dealt out in turn, so they are collected in turn."""
    rows = [[[*row] for _, row in itertools.groupby(part.results, lambda each: each.row)] for part in parts]
    run.results = [
        each for dealt in itertools.zip_longest(*rows, fillvalue=()) for row in dealt for each in row
    ]
    for part in parts:
        run.failures |= part.failures
        run.skips |= part.skips
    run.seconds_taken = max(part.seconds_taken for part in parts)
    run.is_complete, run.date = all(part.is_complete for part in parts), running.now()


def advance(jobs: Sequence[Job], processes: int, seconds: float) -> Iterator[tuple[Job, str | None]]:
    """Each job as it ends, with the reason why it is not complete, if it is not."""
    end, stop = time.monotonic() + seconds, threading.Event()

    def run_part(job: Job, number: int, settings: dict[str, str]) -> tuple[Run, str | None]:
        arguments = [*job.run.arguments, f"--part={number}/{job.parts}"]
        part = dataclasses.replace(job.run, arguments=arguments, failures={}, skips={}, results=[])
        return part, running.advance(part, end - time.monotonic(), settings, lambda: None, stop)

    with contextlib.ExitStack() as stack:
        shared = {turns.VARIABLE: stack.enter_context(tempfile.TemporaryDirectory())}
        caches = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in jobs]
        pool = stack.enter_context(concurrent.futures.ThreadPoolExecutor(processes))
        stack.callback(stop.set)
        futures = []
        for job, folder in zip(jobs, caches, strict=True):
            settings = shared | (empty_caches(folder) if job.is_cold else {})
            futures.append([pool.submit(run_part, job, number, settings) for number in range(job.parts)])
        left = dict(enumerate(futures))
        for _ in concurrent.futures.as_completed(itertools.chain(*futures)):
            for index in [index for index, own in left.items() if all(each.done() for each in own)]:
                parts, reasons = zip(*(each.result() for each in left.pop(index)), strict=True)
                _join(jobs[index].run, parts)
                yield jobs[index], next(filter(None, reasons), None)

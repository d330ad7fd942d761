"""Measures one commit on the current device, and writes the device's result file.

Run it again to go on where it stopped: a group that is complete for this commit is left alone.
`python -m benchmarks.report` then compares the figures with their targets, and writes the manual's tables.
"""

import argparse
import math
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from benchmarks import result_files
from benchmarks.first_call import empty_caches
from benchmarks.measure import parallel, running
from benchmarks.measure.groups import BY_NAME, GROUPS, Group
from benchmarks.measure.machine import Machine, describe
from benchmarks.report import targets
from benchmarks.result_files import FOLDER, ROOT, ResultFile, Run
from clarray.cli import text

#: What the figures depend on. A commit of results or of the manual leaves them valid.
_CODE = ["clarray", "kernels", "examples", "benchmarks", ":!benchmarks/results", ":!benchmarks/report"]
_LIMIT_IN_ESTIMATES = 3


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.measure", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--list", action="store_true", help="print the groups and roughly how long each takes")
    add("--only", help="groups, with commas, in the order to run; `targets` means all that have targets")
    add("--again", action="store_true", help="measure the groups anew, even if they are complete")
    add("--minutes", type=float, default=math.inf, help="stop after this long in all")
    add(
        "--limit",
        type=float,
        help=f"seconds for each group (default: {_LIMIT_IN_ESTIMATES} times its estimate)",
    )
    add("--jobs", type=int, default=1, help="processes that compile and check at once (not on Windows)")
    add("--commit", help="what is being measured (default: ask git)")
    add("--folder", type=Path, help="of the result files (default: benchmarks/results)")
    add("--copy-to", type=Path, metavar="FOLDER", help="keep a second copy of the result file there")
    add(
        "--merge",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="measure nothing, but take in these result files",
    )
    add("--smoke", action="store_true", help="try two small cases of each test, into .benchmarks/smoke")
    options = parser.parse_args()
    only = (options.only or ",".join(BY_NAME)).replace("targets", ",".join(group.name for group in GROUPS))
    if unknown := [name for name in only.split(",") if name not in BY_NAME]:
        parser.error(f"there is no group {unknown[0]!r}; there are {', '.join(BY_NAME)}")
    if options.limit and options.jobs > 1:
        parser.error("--limit is for one process at a time; with --jobs, use --minutes")
    options.groups = [BY_NAME[name] for name in dict.fromkeys(only.split(","))]
    options.folder = options.folder or (ROOT / ".benchmarks" / "smoke" if options.smoke else FOLDER)
    if options.smoke and options.folder.resolve() == FOLDER.resolve():
        parser.error("the figures of --smoke do not belong in benchmarks/results")
    if not (options.list or options.merge or options.commit):
        options.commit = _commit() or parser.error("git cannot name the commit here: give it with --commit")
    return options


def _commit() -> str | None:
    def git(*words: str) -> str:
        line = ["git", *words, "--", *_CODE]
        return subprocess.run(line, cwd=ROOT, capture_output=True, text=True, check=True).stdout.strip()

    try:
        last = git("log", "-1", "--format=%h")
        return f"{last}, changed" if last and git("status", "--porcelain") else last
    except (OSError, subprocess.CalledProcessError):
        return None


def _listing(groups: list[Group]) -> str:
    rows = [(group.name, group.on_gpu, group.on_cpu) for group in groups]
    rows.append(("in all", *(sum(row[column] for row in rows) for column in (1, 2))))
    return text.table(
        [("seconds, roughly", "H100", "two CPU cores"), *([*map(str, row)] for row in rows)], "<>>"
    )


def _merged(file: ResultFile, *folders: Path) -> ResultFile:
    """With what those folders already have for its device."""
    for folder in folders:
        if (folder / file.name).exists():
            file.merge(result_files.load(folder / file.name))
    return file


def _run_of(group: Group, machine: Machine, file: ResultFile, options: argparse.Namespace) -> Run:
    """The run to go on with, or a new one. One in parts cannot go on, nor can another go on in parts."""
    arguments, run = group.arguments(machine, options.smoke), file.groups.get(group.name)
    is_ours = run and not options.again and (run.commit, run.arguments) == (options.commit, arguments)
    if is_ours and (run.is_complete or (run.last_case and options.jobs == 1)):
        return run
    return Run(options.commit, running.now(), machine.software, arguments)


def _report(group: Group, run: Run, reason: str | None) -> None:
    unfinished = f"not complete, since {reason}; so far " if reason else ""
    print(f"{group.name}: {unfinished}{len(run.results)} figures in {run.seconds_taken:.0f} s", flush=True)
    for test, why in run.failures.items():
        print(f"  {test} failed: {why}")


def _measure(machine: Machine, file: ResultFile, options: argparse.Namespace, end: float) -> bool:
    """Whether every group is complete now, with no failure."""

    def save() -> None:
        for folder in options.folders:
            file.save(folder)

    runs, due = [_run_of(group, machine, file, options) for group in options.groups], []
    for group, run in zip(options.groups, runs, strict=True):
        missing, left = [name for name in group.needs if name not in machine.software], end - time.monotonic()
        if run.is_complete:
            _report(group, run, None)
        elif missing or left <= 0:
            reason = f"it needs {' and '.join(missing)}" if missing else "the time is up"
            print(f"{group.name}: not run, since {reason}")
        elif options.jobs > 1:
            due.append((group, parallel.Job(run, group.parts, group.starts_cold(machine))))
        else:
            file.groups[group.name] = run
            seconds = min(left, options.limit or _LIMIT_IN_ESTIMATES * group.estimate(machine))
            with tempfile.TemporaryDirectory() as folder:
                settings = empty_caches(Path(folder)) if group.starts_cold(machine) else {}
                _report(group, run, running.advance(run, seconds, settings, save, threading.Event()))
    for ended, reason in parallel.advance([job for _, job in due], options.jobs, end - time.monotonic()):
        group = next(group for group, job in due if job is ended)
        if ended.run.is_complete or group.name not in file.groups:  # a part of one would replace a whole one
            file.groups[group.name] = ended.run
        _report(group, ended.run, reason)
        save()
    save()
    return all(run.is_complete and not run.failures for run in runs)


def main() -> int:
    started, options = time.monotonic(), _options()
    if options.list:
        print(_listing(options.groups))
        return 0
    if options.merge:
        for path in options.merge:
            _merged(result_files.load(path), options.folder).save(options.folder)
        return 0
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))  # so that the group's process ends too
    machine = describe()
    print(f"{machine.hardware}; {machine.software['driver']}; commit {options.commit}")
    if machine.why_uncompiled:
        print(f"Small work will be slow, since clarray runs uncompiled: {machine.why_uncompiled}")
    if machine.kind == "gpu" and "cupy" not in machine.software:
        print("CuPy does not work here, so NumPy takes its place.")
    options.folders = [options.folder, *filter(None, [options.copy_to])]
    file = _merged(ResultFile(machine.device, machine.kind, machine.hardware), *options.folders)
    is_done = _measure(machine, file, options, started + 60 * options.minutes)
    print(f"\n{targets.listing(file, [group.name for group in options.groups])}")
    print(f"The results are in {options.folder / file.name}.")
    return int(not is_done)


if __name__ == "__main__":
    sys.exit(main())

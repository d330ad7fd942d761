"""Puts the figure that was reached beside each target of targets.txt."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers import LIBRARIES
from benchmarks.report import figures
from benchmarks.result_files import ResultFile, Run
from clarray.cli import text

HEADING = ("work", "figure", "target", "reached", "")


class Target(NamedTuple):
    device: str
    group: str
    work: str
    rows: str
    against: str
    figure: str
    bound: str


def load() -> list[Target]:
    lines = Path(__file__).with_name("targets.txt").read_text("utf-8").splitlines()
    cells = [line.split(" | ") for line in lines if line and not line.startswith("#")]
    return [Target(*map(str.strip, row)) for row in cells[1:]]


def _reached(target: Target, run: Run, rows: figures.Rows) -> tuple[float, list[str]] | None:
    """The figure, and remarks on it."""
    if not target.against:
        field, combine = {"builds": ("compiles", sum), "kernels": ("kernels", max)}[target.figure]
        counts = [getattr(row.get("clarray"), field, None) for row in rows.values()]
        counts = [count for count in counts if count is not None]
        return (combine(counts), []) if counts else None
    if not (times := figures.times(run, rows, target.against)):
        return None
    remarks = [f"{len(times)} of {len(rows)} compared"] if len(times) < len(rows) else []
    if target.figure == "total":
        return sum(theirs for _, _, theirs in times) / sum(ours for _, ours, _ in times), remarks
    ratios = figures.ratios(run, rows, target.against)
    if target.figure == "worst" and len(ratios) > 1:
        remarks.insert(0, f"`{min(ratios, key=ratios.get)}`")
    return figures.STATISTICS[target.figure](ratios.values()), remarks


def _lost(run: Run) -> int:
    """How many of clarray's tests left no row, since they crashed or failed before they were timed."""
    of_peers = tuple(f"{name}]" for name in LIBRARIES if name != "clarray")
    recorded = sum(result.seconds is None for result in run.results if result.library == "clarray")
    return max(sum(not test.endswith(of_peers) for test in run.failures) - recorded, 0)


def line(target: Target, file: ResultFile) -> tuple[str, ...]:
    """The cells under `HEADING`. A target is met only by a complete group, and with no failed row."""
    sign, bound = target.bound.split()
    figure = (
        f"{target.figure} over {figures.label(target.against, target.group)}"
        if target.against
        else target.figure
    )
    start = target.work, figure, f"{bound}x" if sign == ">=" else f"at most {bound}"
    run = file.groups.get(target.group)
    rows = figures.rows(run, target.rows) if run else {}
    failed = sum(figures.seconds(row, "clarray") is None for row in rows.values())
    if not run or not (reached := _reached(target, run, rows)):
        return *start, "", "failed" if failed else "not measured"
    value, remarks = reached
    if failed := failed + _lost(run):
        verdict = f"{failed} failed"
    elif not run.is_complete:
        verdict = "not complete"
    else:
        verdict = "met" if (value >= float(bound) if sign == ">=" else value <= float(bound)) else "missed"
    return *start, f"{value:.2f}x" if target.against else str(value), "; ".join([verdict, *remarks])


def lines(file: ResultFile, groups: Collection[str] | None = None) -> list[tuple[str, ...]]:
    chosen = [
        each for each in load() if each.device == file.kind and (groups is None or each.group in groups)
    ]
    return [line(target, file) for target in chosen]


def listing(file: ResultFile, groups: Collection[str] | None = None) -> str:
    return text.table(
        [[cell.replace("`", "") for cell in row] for row in [HEADING, *lines(file, groups)]], "<<>><"
    )

"""What was measured, and the table of it."""

import statistics
from collections.abc import Iterable
from typing import NamedTuple

from clarray.cli import text

LEGEND = (
    "ms: clarray's median. floor: what the memory bus alone needs. vs: how many times as fast clarray is.\n"
    "MiB: the peak of memory, less the inputs."
)


class Result(NamedTuple):
    title: str
    row: str
    library: str
    #: None if the call failed, or gave a wrong result.
    seconds: float | None
    peak_bytes: int | None = None
    kernels: int | None = None
    floor_seconds: float | None = None
    compiles: int | None = None


#: For each row of one title, each library's result.
Section = dict[str, dict[str, Result]]


def sections(results: Iterable[Result]) -> dict[str, Section]:
    """Of two results for one cell, the later counts."""
    found: dict[str, Section] = {}
    for result in results:
        found.setdefault(result.title, {}).setdefault(result.row, {})[result.library] = result
    return found


def speed_up(row: dict[str, Result], library: str, baseline: str) -> float | None:
    new, old = (row[name].seconds if name in row else None for name in (library, baseline))
    return old / new if new and old else None


def mean_speed_up(section: Section, library: str, baseline: str) -> float | None:
    """The geometric mean over the rows that both have."""
    ratios = [ratio for row in section.values() if (ratio := speed_up(row, library, baseline))]
    return statistics.geometric_mean(ratios) if ratios else None


def table(results: list[Result]) -> str:
    peers = [name for name in dict.fromkeys(result.library for result in results) if name != "clarray"]
    lines: list[tuple[str, dict[str, str]]] = []
    for title, section in sections(results).items():
        rows = [(f"  {name}", row_cells(row)) for name, row in section.items()]
        means = {f"vs {peer}": ratio_text(mean_speed_up(section, "clarray", peer)) for peer in peers}
        if len(rows) > 1 and any(means.values()):
            rows.append(("  geometric mean", means))
        heading = {column: column for _, cells in rows for column, cell in cells.items() if cell}
        lines += [("", {}), (title, heading), *rows]
    columns = ["kernels", "compiles", "ms", "floor", *(f"{peer} ms" for peer in peers)]
    columns += [*(f"vs {peer}" for peer in peers), "MiB", *(f"{peer} MiB" for peer in peers)]
    columns = [column for column in columns if any(cells.get(column) for _, cells in lines)]
    grid = [[label, *(cells.get(column, "") for column in columns)] for label, cells in lines]
    return f"{text.table(grid, '<' + '>' * len(columns))}\n\n{LEGEND}"


def row_cells(row: dict[str, Result]) -> dict[str, str]:
    """A peer's own time is shown only where there is no ratio."""
    cells = {}
    for name, result in row.items():
        prefix = "" if name == "clarray" else f"{name} "
        if name == "clarray":
            cells["ms"] = _milliseconds(result.seconds) or "failed"
            cells["floor"] = _milliseconds(result.floor_seconds)
            cells["kernels"], cells["compiles"] = _count(result.kernels), _count(result.compiles)
        elif ratio := speed_up(row, "clarray", name):
            cells[f"vs {name}"] = ratio_text(ratio)
        elif result.seconds:
            cells[f"{name} ms"] = _milliseconds(result.seconds)
        else:
            cells[f"vs {name}"] = "failed"
        if result.peak_bytes is not None:
            cells[f"{prefix}MiB"] = f"{result.peak_bytes / 2**20:.1f}"
    return cells


def _milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1e3:.0f}" if seconds >= 0.0999 else f"{seconds * 1e3:#.3g}"


def ratio_text(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.{2 if ratio >= 0.01 else 4}f}x"


def _count(count: int | None) -> str:
    return "" if count is None else str(count)

"""Picks rows from a run, and compares clarray's times in them with others."""

import re
import statistics

from benchmarks.result_files import Run
from clarray.cli.bench.results import Result, sections

#: Each library's result, by the title and name of its row.
Rows = dict[tuple[str, str], dict[str, Result]]

_LABELS = {"cupy": "CuPy", "numpy": "NumPy", "torch": "`torch.compile`", "jax": "`jax.jit`"}
STATISTICS = {"mean": statistics.geometric_mean, "median": statistics.median, "worst": min}


def label(peer: str, group: str) -> str:
    if peer.startswith("row "):
        return f"our {peer.removeprefix('row ')}"
    return "SciPy" if (peer, group) == ("numpy", "scipy") else _LABELS.get(peer, peer)


def rows(run: Run, pattern: str = "") -> Rows:
    return {
        (title, name): row
        for title, section in sections(run.results).items()
        for name, row in section.items()
        if re.search(pattern, f"{title}: {name}")
    }


def peers(chosen: Rows) -> list[str]:
    return [
        name for name in dict.fromkeys(name for row in chosen.values() for name in row) if name != "clarray"
    ]


def seconds(row: dict[str, Result], library: str) -> float | None:
    return row[library].seconds if library in row else None


def times(run: Run, chosen: Rows, against: str) -> list[tuple[str, float, float]]:
    """The name, clarray's time and the other time of each row that has both."""
    own = sections(run.results)
    found = []
    for (title, name), row in chosen.items():
        if against.startswith("row "):
            theirs = seconds(own[title].get(against.removeprefix("row "), {}), "clarray")
        else:
            theirs = seconds(row, against)
        if theirs and (ours := seconds(row, "clarray")):
            found.append((name, ours, theirs))
    return found


def ratios(run: Run, chosen: Rows, against: str) -> dict[str, float]:
    return {name: theirs / ours for name, ours, theirs in times(run, chosen, against)}

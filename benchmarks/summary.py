"""The table at the end of a run: medians, and how many times as fast as each peer clarray is."""

import statistics
from collections.abc import Iterator, Sequence

from benchmarks.libraries import NAMES


class Summary:
    def __init__(self) -> None:
        self._seconds: dict[str, dict[str, dict[str, float]]] = {}
        self._kernels: dict[tuple[str, str], int] = {}

    def add(self, title: str, row: str, library: str, seconds: float, kernels: int | None) -> None:
        self._seconds.setdefault(title, {}).setdefault(row, {})[library] = seconds
        if kernels is not None:
            self._kernels[title, row] = kernels

    def lines(self) -> Iterator[str]:
        for title, rows in self._seconds.items():
            names = [name for name in NAMES if any(name in times for times in rows.values())]
            peers = names[1:] if names[0] == "clarray" else []
            ratios = [
                {row: t[peer] / t["clarray"] for row, t in rows.items() if {peer, "clarray"} <= t.keys()}
                for peer in peers
            ]
            yield ""
            yield _line(title, ["kernels", *(f"{name} ms" for name in names), *(f"vs {p}" for p in peers)])
            for row, times in rows.items():
                medians = [f"{times[name] * 1e3:.4f}" if name in times else "" for name in names]
                gains = [f"{ratio[row]:.2f}x" if row in ratio else "" for ratio in ratios]
                yield _line(row, [str(self._kernels.get((title, row), "")), *medians, *gains])
            if peers:
                means = [f"{statistics.geometric_mean(r.values()):.2f}x" if r else "" for r in ratios]
                yield _line("geometric mean", [""] * (1 + len(names)) + means)


def _line(label: str, cells: Sequence[str]) -> str:
    return f"{label:<22}{''.join(f'{cell:>11}' for cell in cells)}".rstrip()

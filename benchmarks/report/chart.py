"""The README's chart: each library's speed-up over CuPy, or else over NumPy."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from clarray.cli.bench.results import Section, mean_speed_up, speed_up

_BASELINES = {"cupy": "CuPy", "numpy": "NumPy"}
#: Each peer's label, marker and colour.
_PEERS = {
    "torch": ("torch.compile", "o", "#d55e00"),
    "jax": ("jax.jit", "^", "#009e73"),
    "numexpr": ("numexpr", "s", "#cc79a7"),
    "pyopencl": ("pyopencl.array", "x", "#777777"),
}
#: How the titles of the panels begin.
_TITLES = ("workloads", "views", "whole programs, float32", "small loops", "steps on small grids")
_COLUMNS = 2
_BLUE = "#8dbde3"
# Text stays text, and equal results give equal files.
_STYLE = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "clarray"}


class Panel(NamedTuple):
    title: str
    section: Section
    baseline: str


def panels(sections: dict[str, Section]) -> list[Panel]:
    """Each kind of program, at its largest side."""
    found = []
    for start in _TITLES:
        title = max((t for t in sections if t.startswith(start)), key=lambda t: (len(t), t), default=start)
        section = sections.get(title, {})
        if baseline := next((name for name in _BASELINES if mean_speed_up(section, "clarray", name)), None):
            found.append(Panel(title, section, baseline))
    return found


def digest(device: str, panels: list[Panel]) -> str:
    """The file holds it, and so says what it shows whichever version of Matplotlib drew it."""
    return hashlib.sha256(repr((device, panels)).encode()).hexdigest()[:16]


def draw(device: str, panels: list[Panel], path: Path) -> None:
    with mpl.rc_context(_STYLE):
        rows, columns = -(-len(panels) // _COLUMNS), min(len(panels), _COLUMNS)
        figure = Figure(figsize=(5 * columns, 0.6 + 3.3 * rows), layout="constrained")
        figure.get_layout_engine().set(wspace=0.06, hspace=0.05)
        figure.suptitle(device, fontweight="bold")
        legend = {}
        for number, panel in enumerate(panels, 1):
            axes = figure.add_subplot(rows, columns, number)
            _draw_panel(axes, panel)
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        order = sorted(legend, key=lambda label: label != "clarray")
        handles = [legend[label] for label in order]
        figure.legend(handles, order, loc="outside lower center", ncols=3 * columns, frameon=False)
        path.parent.mkdir(parents=True, exist_ok=True)
        metadata = {"Date": None, "Identifier": digest(device, panels)}
        figure.savefig(path, dpi=150, metadata=metadata if path.suffix == ".svg" else None)


def _speed_ups(panel: Panel, library: str) -> dict[int, float]:
    """By the index of the row. The mean comes last, and only for a library that has clarray's rows."""
    ratios = [speed_up(row, library, panel.baseline) for row in panel.section.values()]
    ours = [speed_up(row, "clarray", panel.baseline) for row in panel.section.values()]
    if [*map(bool, ratios)] == [*map(bool, ours)]:
        ratios.append(mean_speed_up(panel.section, library, panel.baseline))
    return {index: ratio for index, ratio in enumerate(ratios) if ratio}


def _draw_panel(axes: Axes, panel: Panel) -> None:
    ours = _speed_ups(panel, "clarray")
    axes.barh(list(ours), [ratio - 1 for ratio in ours.values()], 0.7, left=1, color=_BLUE, label="clarray")
    for index, ratio in ours.items():
        figure = f"{ratio:.2f}x" if ratio < 1 else f"{ratio:.1f}x"
        axes.text(1.13, index, figure, transform=axes.get_yaxis_transform(), ha="right", va="center")
    for name, (label, marker, colour) in _PEERS.items():
        if theirs := _speed_ups(panel, name):
            axes.scatter(theirs.values(), theirs.keys(), 16, colour, marker=marker, label=label, zorder=3)
    floors = {
        index: row[panel.baseline].seconds / row["clarray"].floor_seconds
        for index, row in enumerate(panel.section.values())
        if index in ours and row["clarray"].floor_seconds
    }
    if floors:
        axes.scatter(floors.values(), floors.keys(), 110, "black", marker="|", label="memory floor", zorder=4)

    axes.use_sticky_edges = False
    axes.set(xscale="log", title=panel.title, xlabel=f"times as fast as {_BASELINES[panel.baseline]}")
    axes.axvline(1, color="black", linewidth=0.8)
    is_narrow = axes.get_xlim()[1] < 500 * axes.get_xlim()[0]
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, position: f"{value:g}"))
    axes.set_yticks(range(len(panel.section) + 1), [*panel.section, "geometric mean"])
    axes.get_yticklabels()[-1].set_fontweight("bold")
    axes.set_ylim(len(panel.section) + 0.6, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)

"""The files of the manual that come from the result files."""

from pathlib import Path

from benchmarks.report import chart, tables
from benchmarks.result_files import ResultFile
from clarray.cli.bench.results import sections

PAGES = ("docs/performance.md", "README.md")
CHART = "docs/speed.svg"
#: The chart is drawn once a GPU has all of these.
_CHARTED = ("twelve", "views", "whole", "small")


def _charted(files: list[ResultFile]) -> tuple[str, list[chart.Panel]] | None:
    for file in files:
        runs = [file.groups.get(name) for name in _CHARTED]
        if file.kind == "gpu" and all(run and run.is_complete for run in runs):
            return file.device, chart.panels(sections(result for run in runs for result in run.results))
    return None


def outdated(root: Path, files: list[ResultFile]) -> list[str]:
    texts = {name: (root / name).read_text("utf-8") for name in (*PAGES, CHART)}
    found = [name for name in PAGES if tables.filled(texts[name], files) != texts[name]]
    if (charted := _charted(files)) and chart.digest(*charted) not in texts[CHART]:
        found.append(CHART)
    return found


def write(root: Path, files: list[ResultFile]) -> list[str]:
    """Returns the files that changed."""
    names = outdated(root, files)
    for name in names:
        if name == CHART:
            chart.draw(*_charted(files), root / name)
        else:
            (root / name).write_text(tables.filled((root / name).read_text("utf-8"), files), "utf-8")
    return names

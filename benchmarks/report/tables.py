"""Writes the tables of the manual from result files.

A page marks a table's place with `<!-- figures: NAME KIND -->` and `<!-- end -->`. NAME is a group or one of
`OVERVIEWS`, and KIND is gpu or cpu. What stands there is kept until a device of that kind has those figures.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from benchmarks.report import figures, targets
from benchmarks.report.figures import STATISTICS, Rows
from benchmarks.result_files import ResultFile, Run
from clarray.cli.bench import results

BLOCK = re.compile(r"(<!-- figures: (\S+) (gpu|cpu) -->\n).*?(<!-- end -->)", re.S)

#: The groups whose rows are of one kind, so that a mean says something.
_WITH_MEANS = (
    "twelve",
    "views",
    "steps",
    "heavy-maps",
    "others",
    "whole",
    "small",
    "first-calls",
    "routines",
)
_WITH_MEMORY = ("whole", "whole-float64")
#: The lines of the summary: the work, its group and its rows.
_KINDS = [
    ("twelve large expressions", "twelve", ""),
    ("the same at side 32", "twelve-small", ""),
    ("simulation steps", "views", ""),
    ("whole programs", "whole", ""),
    ("loops over elements", "small", "^small loops"),
    ("steps on small grids", "small", "^steps"),
    ("first calls of those loops and steps", "first-calls", "^first calls"),
    ("everyday calls", "sweep", "^sweep"),
    ("SciPy's calls", "scipy", ""),
]


def _markdown(rows: Sequence[Sequence[str]]) -> str:
    """A column that has only its heading is left out."""
    kept = [column for column in zip(*rows, strict=True) if any(column[1:])]
    lines = [
        " | ".join(["", *(cell.replace("|", r"\|") for cell in row), ""]) for row in zip(*kept, strict=True)
    ]
    lines = [re.sub(" +", " ", line).strip() for line in lines]
    return "\n".join([lines[0], "|" + "---|" * len(kept), *lines[1:]])


def _by_rows(file: ResultFile, group: str, run: Run) -> Iterator[str]:
    for title, section in results.sections(run.results).items():
        rows = {(title, name): row for name, row in section.items()}
        peers = figures.peers(rows)
        columns = {"kernels": "kernels", "compiles": "builds", "ms": "clarray", "floor": "floor"}
        for peer in peers:
            label = figures.label(peer, group)
            columns |= {f"vs {peer}": label, f"{peer} ms": f"{label}'s time"}
        if group in _WITH_MEMORY:
            columns["MiB"] = "peak"
            columns |= {f"{peer} MiB": f"{figures.label(peer, group)}'s peak" for peer in peers}
        lines = {name: results.row_cells(row) for name, row in section.items()}
        if group.startswith(_WITH_MEANS) and len(lines) > 1:
            means = {peer: results.mean_speed_up(section, "clarray", peer) for peer in peers}
            lines["geometric mean"] = {
                f"vs {peer}": f"**{results.ratio_text(x)}**" for peer, x in means.items() if x
            }
        body = [[name, *(cells.get(column, "") for column in columns)] for name, cells in lines.items()]
        yield f"On {file.hardware}; {title}:"
        yield _markdown([["", *columns.values()], *body])


def _spread(run: Run, rows: Rows, peer: str) -> list[str]:
    """The count, mean, median and worst."""
    if not (ratios := figures.ratios(run, rows, peer)):
        return ["0", "", "", ""]
    count = str(len(rows)) if len(ratios) == len(rows) else f"{len(ratios)} of {len(rows)}"
    *others, worst = (results.ratio_text(statistic(ratios.values())) for statistic in STATISTICS.values())
    return [count, *others, f"{worst}, `{min(ratios, key=ratios.get)}`"]


def _by_topics(file: ResultFile, group: str, run: Run) -> Iterator[str]:
    """For the long lists. A call's topic stands in its title or before its name."""
    rows, topics = figures.rows(run, f"^{group}"), {}
    for key, row in rows.items():
        title, topic, _ = ": ".join(key).split(": ", 2)
        topics.setdefault(topic, {})[key] = row
    for peer in figures.peers(rows):
        body = [
            [topic, *_spread(run, chosen, peer)] for topic, chosen in [*topics.items(), ("**all**", rows)]
        ]
        yield f"On {file.hardware}, against {figures.label(peer, group)}; {title}:"
        yield _markdown([["topic", "calls", "geometric mean", "median", "worst"], *body])
        if first := figures.times(run, figures.rows(run, "^first calls"), peer):
            ours, theirs = (sum(row[column] for row in first) for column in (1, 2))
            yield f"From empty caches, the first calls took {ours:.0f} s, and the peer's {theirs:.0f} s."


def _group(file: ResultFile, group: str) -> Iterator[str]:
    if (run := file.groups.get(group)) and run.is_complete and run.results:
        yield from (_by_topics if group in ("sweep", "scipy") else _by_rows)(file, group, run)
        if run.failures:
            yield f"These failed: {', '.join(f'`{test}`' for test in run.failures)}."


def _complete(file: ResultFile) -> dict[str, Run]:
    return {name: run for name, run in file.groups.items() if run.is_complete}


def _summary(file: ResultFile) -> Iterator[str]:
    body = []
    for work, group, pattern in _KINDS:
        if run := _complete(file).get(group):
            rows = figures.rows(run, pattern)
            for peer in figures.peers(rows):
                _, mean, _, worst = _spread(run, rows, peer)
                body.append([work, figures.label(peer, group), mean, worst])
    if body:
        yield f"On {file.hardware}:"
        yield _markdown([["work", "against", "geometric mean", "worst"], *body])


def _targets(file: ResultFile) -> Iterator[str]:
    if _complete(file):
        yield f"On {file.hardware}:"
        yield _markdown([targets.HEADING, *targets.lines(file)])


def _machine(file: ResultFile) -> Iterator[str]:
    if runs := _complete(file).values():
        versions = sorted({pair for run in runs for pair in run.software.items()})
        commits = len({run.commit for run in runs})
        yield (
            f"[{file.name}](../benchmarks/results/{file.name}) has the results of "
            f"{'one commit' if commits == 1 else f'{commits} commits'} on {file.hardware}, with "
            f"{', '.join(f'{name} {version}' for name, version in versions)}."
        )


OVERVIEWS: dict[str, Callable[[ResultFile], Iterator[str]]] = {
    "machine": _machine,
    "summary": _summary,
    "targets": _targets,
}


def filled(page: str, files: list[ResultFile]) -> str:
    def block(match: re.Match[str]) -> str:
        start, name, kind, end = match.groups()
        write = OVERVIEWS.get(name) or (lambda file: _group(file, name))
        parts = [part for file in files if file.kind == kind for part in write(file)]
        return start + "\n\n".join([*parts, end]) if parts else match[0]

    return BLOCK.sub(block, page)

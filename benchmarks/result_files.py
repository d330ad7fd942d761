"""The result files in benchmarks/results/: one for each device, with what each group measured there."""

import dataclasses
import json
import re
from pathlib import Path

from clarray.cli.bench.results import Result

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "benchmarks" / "results"
METHOD = (
    "A call is timed on the host's clock, from its start until the device has finished, with its result "
    "held. Its result is checked first, in a call that also warms up. The figure is the median of the calls "
    "that fit in --seconds, and of at least three (in the sweep two). Where one call of SciPy, or in the "
    "sweep of NumPy, is slow, that call counts. First calls are single calls in a new process with empty "
    "caches. A library's job is the best of three. The libraries take turns at each case."
)


@dataclasses.dataclass
class Run:
    """One group on one device. It may have taken several processes."""

    commit: str
    date: str
    #: The versions of the driver and the packages.
    software: dict[str, str]
    #: Those of `pytest`, which repeat the run.
    arguments: list[str]
    seconds_taken: float = 0
    is_complete: bool = False
    #: A run that is not complete goes on after this case.
    last_case: str | None = None
    #: Why a test gave no figure, by its name.
    failures: dict[str, str] = dataclasses.field(default_factory=dict)
    skips: dict[str, str] = dataclasses.field(default_factory=dict)
    results: list[Result] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class ResultFile:
    device: str
    #: "gpu" or "cpu".
    kind: str
    hardware: str
    method: str = METHOD
    groups: dict[str, Run] = dataclasses.field(default_factory=dict)

    @property
    def name(self) -> str:
        return "-".join(re.findall(r"[a-z0-9]+", self.device.lower())) + ".json"

    def merge(self, other: "ResultFile") -> None:
        """Of two runs of a group, take the one that ended later."""
        for name, run in other.groups.items():
            if name not in self.groups or run.date >= self.groups[name].date:
                self.groups[name] = run

    def save(self, folder: Path) -> None:
        """Each result gets a line, and the file is whole at every moment."""
        fields = dataclasses.asdict(self)
        for run in fields["groups"].values():
            run["results"] = [_rounded(result) for result in run["results"]]
        text = re.sub(r'\{\n +"title": .*?\n +\}', _on_one_line, json.dumps(fields, indent=1), flags=re.S)
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{self.name}.partial"
        partial.write_text(f"{text}\n", "utf-8")
        partial.replace(folder / self.name)


def _rounded(result: Result) -> dict[str, object]:
    kept = {name: x for name, x in result._asdict().items() if x is not None or name == "seconds"}
    return {name: float(f"{x:.5g}") if isinstance(x, float) else x for name, x in kept.items()}


def _on_one_line(match: re.Match[str]) -> str:
    return json.dumps(json.loads(match[0]))


def load(path: Path) -> ResultFile:
    try:
        file = ResultFile(**json.loads(path.read_text("utf-8")))
        file.groups = {
            name: Run(**run | {"results": [Result(**result) for result in run["results"]]})
            for name, run in file.groups.items()
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise SystemExit(f"cannot read the results in {path}: {error}") from None
    return file


def load_all(folder: Path = FOLDER) -> list[ResultFile]:
    return [load(path) for path in sorted(folder.glob("*.json"))]

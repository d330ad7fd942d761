"""Searches a kernel's parameters for the fastest."""

import itertools
import math
import statistics
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol

from clarray.spec import tuning
from clarray.spec.tuning import Parameters, Tunable

#: A candidate replaces the default only if it takes this share of the time, or less.
_MARGIN = 0.97
_LEAST_GAIN = 0.5e-6  # seconds; timers are no finer
_LEAST_WINS = 0.8  # of the final's rounds
_HOPELESS = 1.5  # times the best so far


class Bench(Protocol):
    def admit(self, parameters: Parameters) -> Hashable | None:
        """Build, run and check a candidate. None drops it; candidates with equal results launch alike."""

    def time(self, parameters: Parameters) -> float:
        """The seconds that one run of an admitted candidate takes."""


class Outcome(NamedTuple):
    parameters: Parameters
    seconds_before: float
    seconds_after: float


class _Effort(NamedTuple):
    rounds: int  # of trying each parameter in turn
    repeats: int  # timed runs of each candidate
    is_wide: bool  # whether unlikely values are tried too
    combines: bool  # whether all combinations follow


_EFFORTS = {
    "rapid": _Effort(1, 5, False, False),
    "normal": _Effort(3, 7, True, False),
    "exhaustive": _Effort(3, 7, True, True),
}


class _Field:
    """The candidates so far, with their times."""

    def __init__(self, bench: Bench, repeats: int) -> None:
        self._bench, self._repeats = bench, repeats
        self._identities: dict[Hashable, Hashable | None] = {}
        self._ranking: dict[Hashable, tuple[float, Parameters]] = {}

    def attempt(self, candidate: Parameters) -> float:
        """The candidate's seconds; infinity if it was dropped."""
        label = tuple(sorted(candidate.items()))
        if label not in self._identities:
            self._identities[label] = self._bench.admit(candidate)  # which is also its warm-up
        if (identity := self._identities[label]) is None:
            return math.inf
        if identity not in self._ranking:
            times = [self._bench.time(candidate) for _ in range(2)]
            if not self.is_hopeless(min(times)):
                times += [self._bench.time(candidate) for _ in range(self._repeats - 2)]
            self._ranking[identity] = statistics.median(times), candidate
        return self._ranking[identity][0]

    def is_hopeless(self, seconds: float) -> bool:
        return seconds > _HOPELESS * min((best for best, _ in self._ranking.values()), default=math.inf)

    def leaders(self) -> list[Parameters]:
        return [candidate for _, candidate in sorted(self._ranking.values(), key=lambda entry: entry[0])]


def search(
    tunable: Tunable, default: Parameters, level: str, bench: Bench, rivals: Sequence[Parameters] = ()
) -> Outcome | None:
    """The parameters to keep; None if the default, whose output the others must match, does not run.

    `rivals` are tried at every level.
    """
    effort = _EFFORTS[level]
    field = _Field(bench, effort.repeats)
    while field.attempt(default) == math.inf:
        # A built kernel may allow a smaller work-group than the device does.
        if math.prod(default["local"]) == 1:
            return None
        default = default | {"local": tuning.shrunk(default["local"])}
    for rival in rivals:
        field.attempt(rival)

    values = {name: c.possible if effort.is_wide else c.likely for name, c in tunable.choices.items()}
    promising: dict[str, list[Any]] = {}
    for _ in range(effort.rounds):
        for name in values:
            base = field.leaders()[0]
            times = {value: field.attempt(base | {name: value}) for value in values[name]}
            promising[name] = [value for value, seconds in times.items() if not field.is_hopeless(seconds)]
    if effort.combines:
        for combination in itertools.product(*promising.values()):
            field.attempt(default | dict(zip(promising, combination, strict=True)))
    return _final([default, *(p for p in field.leaders()[:2] if p is not default)], effort.repeats, bench)


def _final(finalists: list[Parameters], repeats: int, bench: Bench) -> Outcome:
    """Time the default and the leaders afresh and in turns: a leader's first time was partly luck."""
    rounds = [[bench.time(finalist) for finalist in finalists] for _ in range(2 * repeats + 1)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    best = medians.index(min(medians))
    is_faster = medians[best] <= min(_MARGIN * medians[0], medians[0] - _LEAST_GAIN)
    is_steady = sum(times[best] < times[0] for times in rounds) >= _LEAST_WINS * len(rounds)
    chosen = best if is_faster and is_steady else 0
    return Outcome(finalists[chosen], medians[0], medians[chosen])

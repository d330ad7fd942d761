"""Searches a kernel's parameters for the fastest."""

import itertools
import statistics
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, Protocol

from clarray.spec.tuning import Parameters, Tunable

#: A candidate replaces the default only if it takes this share of the time, or less.
_MARGIN = 0.97
_LEAST_GAIN = 0.5e-6  # seconds; timers are no finer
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


_EFFORTS = {"rapid": _Effort(1, 5, False), "normal": _Effort(3, 7, True), "exhaustive": _Effort(0, 7, True)}


def search(tunable: Tunable, default: Parameters, level: str, bench: Bench) -> Outcome | None:
    """The parameters to keep; None if not even the default runs. The first candidate is the reference."""
    effort = _EFFORTS[level]
    tried: set[Hashable] = set()
    ranking: dict[Hashable, tuple[float, Parameters]] = {}

    def attempt(candidate: Parameters) -> None:
        if (label := tuple(sorted(candidate.items()))) in tried:
            return
        tried.add(label)
        identity = bench.admit(candidate)  # which is also its warm-up
        if identity is not None and identity not in ranking:
            times = [bench.time(candidate) for _ in range(2)]
            if not ranking or min(times) < _HOPELESS * leaders()[0][0]:
                times += [bench.time(candidate) for _ in range(effort.repeats - 2)]
            ranking[identity] = statistics.median(times), candidate

    def leaders() -> list[tuple[float, Parameters]]:
        return sorted(ranking.values(), key=lambda entry: entry[0])

    attempt(default)
    if not ranking:
        return None
    values = {name: c.possible if effort.is_wide else c.likely for name, c in tunable.choices.items()}
    for _ in range(effort.rounds):
        for name in values:
            base = leaders()[0][1]
            for value in values[name]:
                attempt(base | {name: value})
    if not effort.rounds:
        for candidate in _grid(values):
            attempt(default | candidate)
    return _final([default, *(p for _, p in leaders()[:2] if p is not default)], effort.repeats, bench)


def _grid(values: dict[str, tuple[Any, ...]]) -> Iterator[Parameters]:
    for combination in itertools.product(*values.values()):
        yield dict(zip(values, combination, strict=True))


def _final(finalists: list[Parameters], repeats: int, bench: Bench) -> Outcome:
    """Time the default and the leaders afresh and in turns: a leader's first time was partly luck."""
    rounds = [[bench.time(finalist) for finalist in finalists] for _ in range(2 * repeats + 1)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    best = medians.index(min(medians))
    wins = sum(times[best] < times[0] for times in rounds)
    is_clear = medians[best] <= min(_MARGIN * medians[0], medians[0] - _LEAST_GAIN) and wins >= 0.8 * len(
        rounds
    )
    chosen = best if is_clear else 0
    return Outcome(finalists[chosen], medians[0], medians[chosen])

"""Where to cut a long tape, so that little is stored and a loop keeps meeting the same kernels."""

import itertools
from array import array
from collections.abc import Sequence
from typing import Any

from clarray.engine.caches import Cache
from clarray.engine.storage import Value
from clarray.ir.operation import Operation

_CONTEXT = 8  # operations before a cut that identify it
_FREE_COUNTS = 3  # round counts of one loop that get kernels of their own
_MOST_BYTES = 1 << 48  # so that sums fit 64 bits
_MOST_LOOPS = 1024
_LEAST_SHAPES = 8  # fewer may be the fields or the walls of one step


def middle(entries: Sequence[Value]) -> int:
    """The length of the prefix to run when the tape is full."""
    return _cheapest(entries, range(max(1, len(entries) // 4), len(entries) * 3 // 4 + 1))


def _cheapest(entries: Sequence[Value], places: range) -> int:
    """The place that the fewest bytes cross. Ties go by what precedes it, so a loop is always cut alike."""
    crossing, tokens = _crossing_bytes(entries), _tokens(entries)
    best, best_hash, least = 0, None, -1
    for place in range(places.start, places.stop):
        least = crossing[place] if least < 0 else min(least, crossing[place])
    for place in range(places.stop - 1, places.start - 1, -1):
        if crossing[place] == least:
            # Unlike that of a string, the hash of a tuple of ints is the same in every process.
            own = hash(tokens[max(0, place - _CONTEXT) : place])
            if best_hash is None or own < best_hash:
                best, best_hash = place, own
    return best


def _crossing_bytes(entries: Sequence[Value]) -> Sequence[int]:
    """For each place, the bytes that a cut there would store."""
    crossing: Any = array("q", bytes(8 * (len(entries) + 2)))
    for index in range(len(entries)):
        entry = entries[index]
        entry.last = 0
        for value in entry.inputs:
            value.last = index
    for index in range(len(entries)):
        entry = entries[index]
        crossing[index + 1] += crossing[index]
        if entry.last and not entry.operation.is_update:  # an update is in memory anyway
            nbytes = min(entry.layout.nbytes, _MOST_BYTES)
            crossing[index + 1] += nbytes
            crossing[entry.last + 1] -= nbytes
    return crossing


def _tokens(entries: Sequence[Value]) -> tuple[int, ...]:
    tokens = []
    for entry in entries:
        tokens.append(entry.operation.token)  # noqa: PERF401 (a comprehension's variable has no C type)
    return tuple(tokens)


class Rounds:
    """Runs a loop whose length keeps changing in powers of two, which bounds the number of its kernels.

    A loop's first few lengths stay whole: a polynomial looks like a loop too, and must be one kernel.
    """

    def __init__(self) -> None:
        #: By the operations of a round: the counts that ran whole.
        self._counts = Cache(_MOST_LOOPS)

    def cut(self, entries: Sequence[Value]) -> int | None:
        """The length of the prefix to run first, or None to run all at once."""
        slots = {entry: index for index, entry in enumerate(entries)}
        tokens = [
            hash((entry.operation.token, *(index - slots.get(value, index) for value in entry.inputs)))
            for index, entry in enumerate(entries)
        ]
        start, period, count = _longest_repeat(tokens)
        if count < 3:
            return None
        body = tuple(sorted(tokens[start : start + period]))
        seen: set[int] = self._counts.get(body) or self._counts.keep(body, set())
        if len(seen) < _FREE_COUNTS:
            seen.add(count)
        if count in seen:
            return None
        end = start + (period << (count - 1).bit_length() - 1)
        return _cheapest(entries, range(end - period + 1, end + 1))


def _longest_repeat(tokens: Sequence[int]) -> tuple[int, int, int]:
    """The start, the period and the number of rounds of the longest stretch that repeats."""
    best = (0, 1, 0)
    for period in range(1, len(tokens) // 3 + 1):
        start = 0
        for is_equal, run in itertools.groupby(map(int.__eq__, tokens, tokens[period:])):
            length = len(list(run))
            count = length // period + 1
            if is_equal and count >= 3 and length > best[1] * best[2]:
                best = (start, period, count)
            start += length
    return best


class Bodies:
    """Finds the ends of the rounds of loops whose shapes change, so that one plan serves them all.

    Such a round ends with its only write, of one shape, or with the last that keeps shrinking or growing.
    """

    def __init__(self) -> None:
        #: By the tokens of a round: its first different operations, or None once those came again.
        self._rounds: dict[tuple[int, ...], set[tuple[Operation, ...]] | None] = {}
        self._tokens: tuple[int, ...] = ()
        self._update: Operation | None = None
        #: By the kind of a write: its last size, and how often in a row it has grown or, if negative, shrunk.
        self._trends: dict[int, list[int]] = {}
        #: The kind that ends the rounds of the latest loop with such a trend.
        self._closer: int | None = None

    def forget(self) -> None:
        self._rounds.clear()
        self._trends.clear()
        self._closer = None

    def ends(self, entries: list[Value]) -> bool:
        """Whether the last entry, an update, ends a round."""
        entry = entries[len(entries) - 1]
        is_alike = self._ends_with_one_shape(entries)
        return self._ends_a_trend(entry.operation) or is_alike

    def _ends_a_trend(self, update: Operation) -> bool:
        kind, size = update.token + len(update.shape), update.result.size
        if (trend := self._trends.get(kind)) is None:
            trend = self._trends[kind] = [size, 0]
        step, before = (size > trend[0]) - (size < trend[0]), trend[1]
        trend[0], trend[1] = size, before + step if step * before > 0 else step
        if abs(trend[1]) == _LEAST_SHAPES:
            self._closer = kind
        return kind == self._closer and abs(trend[1]) > _LEAST_SHAPES

    def _ends_with_one_shape(self, entries: list[Value]) -> bool:
        at = len(entries) - 1
        entry = entries[at]
        last, self._update = self._update, entry.operation
        while last is self._update and at:
            entry = entries[at - 1]
            if entry.operation.is_update:
                break
            at -= 1
        if at == len(entries) - 1:
            self._tokens = ()
            return False
        before, self._tokens = self._tokens, _tokens(entries[at:])
        if self._tokens != before:
            return False
        if (seen := self._rounds.setdefault(before, set())) is None:
            return True
        operations = tuple([each.operation for each in entries[at:]])
        if len(seen) < _LEAST_SHAPES:
            seen.add(operations)
        elif operations in seen:
            self._rounds[before] = None
        return False

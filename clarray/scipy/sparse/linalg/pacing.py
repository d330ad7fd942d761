"""How often an iterative solver waits for the device."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeVar

from clarray.core.array import ClArray
from clarray.scipy.sparse.linalg.operators import LinearOperator

Item = TypeVar("Item")

_MOST_AHEAD = 16
#: What the vectors of the iterations ahead may take, where each must be kept.
_MOST_BYTES = 1 << 29


class Pace:
    """A solver runs some iterations ahead of its stopping test, and discards those that it did not need.

    It does not if the caller could tell, through a callback or an operator of their own. Nor does it
    on a CPU, where a wait costs little and every iteration takes the cores from the host.
    """

    def __init__(self, vector: ClArray, operators: Sequence[LinearOperator | None], is_watched: bool) -> None:
        self._tape, self._bytes = vector._storage.tape, max(1, vector.nbytes)
        is_plain = all(each is None or each._is_plain for each in operators)
        self._most = _MOST_AHEAD if is_plain and not (is_watched or self._tape.features.is_cpu) else 1
        self._due = 0

    def ahead(self, done: int) -> int:
        """How many iterations to run before the next wait. Few are wasted, compared with those `done`."""
        return min(self._most, max(2, done // 6))

    def is_due(self, done: int) -> bool:
        """Whether to wait now. Either way the iteration starts, so that each has the same plan."""
        if done < self._due:
            self._tape.run()
            return False
        self._due = done + self.ahead(done)
        return True

    def read(self, steps: Iterator[tuple[Item, Sequence[ClArray]]]) -> Iterator[tuple[Item, list[float]]]:
        """The same steps, with their real scalars on the host."""
        done = 0
        while True:
            block = []
            for step in itertools.islice(steps, min(self.ahead(done), max(1, _MOST_BYTES // self._bytes))):
                block.append(step)
                self._tape.run()
            if not block:
                return
            done += len(block)
            yield from [(item, [float(x) for x in scalars]) for item, scalars in block]

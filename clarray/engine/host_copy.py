"""A storage's bytes on the host. While it has such a copy, the copy is the truth."""

import weakref
from typing import Any

import numpy as np

from clarray.runtime.transfers import Bytes, Transfers
from clarray.spec.dtypes import UINT8

#: The first byte, and the one after the last.
Span = tuple[int, int]


class HostCopy:
    """Only the span that has been asked for is fetched. Call its methods under the tape's lock."""

    def __init__(self, nbytes: int, transfers: Transfers) -> None:
        self.memory: Bytes = np.empty(nbytes, UINT8)
        self._transfers = transfers
        self._fetched: Span | None = None
        #: What the host may have changed.
        self.written: Span | None = None
        #: What other code reaches the memory through, by whether it can write.
        self.loans: dict[bool, weakref.ref[Any]] = {}

    @property
    def is_lent(self) -> bool:
        return any(loan() is not None for loan in self.loans.values())

    def covers(self, span: Span) -> bool:
        return self._fetched is not None and _hull(self._fetched, span) == self._fetched

    def cover(self, buffer: Any, span: Span, is_written: bool) -> None:
        """Make a span valid, and have it sent back if it may change."""
        low, high = self._fetched or (span[0], span[0])
        for gap in ((span[0], low), (high, span[1])):
            self._download(buffer, *gap)
        self._fetched = _hull((low, high), span)
        if is_written:
            self.written = _hull(self.written or span, span)

    def hold(self, memory: Bytes) -> None:
        """Take over memory that has all of the contents, before anything is lent."""
        self.memory = memory
        self._fetched = self.written = (0, memory.size)

    def send(self, buffer: Any) -> None:
        """Give the device what the host may have changed."""
        if self.written:
            start, end = self.written
            self._transfers.upload(buffer, self.memory[start:end], start)

    def refresh(self, buffer: Any, span: Span | None = None) -> None:
        """Take over what the device has changed: a span, or anything."""
        if self._fetched:
            start, end = span or self._fetched
            self._download(buffer, max(start, self._fetched[0]), min(end, self._fetched[1]))

    def _download(self, buffer: Any, start: int, end: int) -> None:
        if start < end:
            self._transfers.download(self.memory[start:end], buffer, start)


def _hull(first: Span, second: Span) -> Span:
    return min(first[0], second[0]), max(first[1], second[1])

"""The runner's part of `--profile`: which calls fetched arrays, and which keep them on the host."""

import weakref
from collections import Counter
from collections.abc import Callable
from typing import Any

from clarray.runtime.profiler import Profile


class Ledger:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        #: By the name of the call: how many arrays it fetched, and their bytes.
        self.fetches: Counter[str] = Counter()
        self.fetched_bytes: Counter[str] = Counter()
        #: By the name of the call: the most bytes that it was seen to keep on the host.
        self.held_bytes: Counter[str] = Counter()
        self._loans: list[tuple[weakref.ref[Any], str, int]] = []

    def fetching(self, name: str, fetch: Callable[..., Any], *args: Any) -> Any:
        before = self._profile.bytes_to_host
        result = fetch(*args)
        if moved := self._profile.bytes_to_host - before:
            self.fetches[name] += 1
            self.fetched_bytes[name] += moved
        return result

    def note_loan(self, name: str, root: Any) -> None:
        """`root` lives for as long as the borrower keeps any view of the array."""
        self._loans = [loan for loan in self._loans if loan[0]() is not None]
        if not any(loan[0]() is root for loan in self._loans):
            self._loans.append((weakref.ref(root), name, root.nbytes))

    def note_holders(self) -> None:
        """Called where an open loan is no longer that of a call in progress."""
        held: Counter[str] = Counter()
        for root, name, nbytes in self._loans:
            if root() is not None:
                held[name] += nbytes
        self.held_bytes |= held


#: Set while the script is profiled.
current: Ledger | None = None

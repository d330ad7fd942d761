"""The state behind the random numbers: a key, and how many streams have been drawn with it."""

from __future__ import annotations

import hashlib
import threading
from typing import Any

import numpy as np
from numpy.random import SeedSequence


class BitGenerator:
    """Hands each draw its own stream of Philox2x32-10. It belongs to no device, and threads may share it."""

    __module__ = "clarray.random"  # what pickles refer to

    def __init__(self, seed: Any = None) -> None:
        self.lock = threading.Lock()
        self._seed(seed)

    def _seed(self, seed: Any) -> None:
        source = getattr(seed, "_bit_generator", seed)
        if isinstance(source, np.random.BitGenerator):
            # Drawing advances it, so that a generator which is passed twice gives two streams.
            seed = source.random_raw(4)
        if hasattr(seed, "tolist"):
            seed = seed.tolist()
        sequence = seed if isinstance(seed, SeedSequence) else SeedSequence(seed)
        key = sequence.generate_state(4, np.uint32).astype("<u4").tobytes()
        with self.lock:
            self.seed_seq, self._key, self._drawn = sequence, key, 0

    @property
    def _seed_seq(self) -> SeedSequence:
        """NumPy's private name, which Dask reads."""
        return self.seed_seq

    def _next_stream(self) -> tuple[int, int]:
        """A first counter and a key. Philox's own key has only 32 bits, so both come from a hash."""
        with self.lock:
            message = self._key + self._drawn.to_bytes(8, "little")
            self._drawn += 1
        digest = hashlib.sha256(message).digest()
        return int.from_bytes(digest[:8], "little"), int.from_bytes(digest[8:12], "little")

    @property
    def state(self) -> dict[str, Any]:
        """Plain values that, when assigned, make the generator repeat from here."""
        with self.lock:
            key, drawn = int.from_bytes(self._key, "little"), self._drawn
        return {"bit_generator": "Philox2x32", "state": {"key": key, "counter": drawn}}

    @state.setter
    def state(self, value: dict[str, Any]) -> None:
        if not isinstance(value, dict):
            raise TypeError("the state must be a dict")
        if value.get("bit_generator") != "Philox2x32":
            raise ValueError("the state must be that of one of clarray's generators")
        key, drawn = int(value["state"]["key"]), int(value["state"]["counter"])
        if not (0 <= key < 2**128 and 0 <= drawn < 2**63):
            raise ValueError("the state's key or counter is out of range")
        with self.lock:
            self._key, self._drawn = key.to_bytes(16, "little"), drawn

    def spawn(self, n_children: int) -> list[BitGenerator]:
        """New generators, independent of this one and of each other."""
        with self.lock:
            return [type(self)(child) for child in self.seed_seq.spawn(n_children)]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.seed_seq,), self.state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.state = state


class Philox(BitGenerator):
    """The one algorithm that there is, by name. Its streams are not those of NumPy's `Philox`."""

    __module__ = "clarray.random"  # what pickles refer to

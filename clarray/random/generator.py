"""NumPy's current interface to random numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from clarray.core import conversion, elementwise
from clarray.core.array import ClArray
from clarray.random import selecting
from clarray.random.bit_generator import BitGenerator, Philox
from clarray.random.continuous import Continuous
from clarray.random.discrete import Discrete
from clarray.random.multivariate import Multivariate
from clarray.spec.dtypes import INT64


class Generator(Continuous, Discrete, Multivariate):
    """Draws arrays on the device of their parameters, or else on the current one."""

    __module__ = "clarray.random"  # what pickles refer to

    def __init__(self, bit_generator: BitGenerator | np.random.BitGenerator) -> None:
        if isinstance(bit_generator, np.random.BitGenerator):
            bit_generator = Philox(bit_generator)
        if not isinstance(bit_generator, BitGenerator):
            raise TypeError(f"a Generator needs a BitGenerator, not a {type(bit_generator).__name__}")
        self._bit_generator = bit_generator

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bit_generator,)

    def __repr__(self) -> str:
        return f"Generator({type(self._bit_generator).__name__}) at 0x{id(self):X}"

    @property
    def bit_generator(self) -> BitGenerator:
        """What holds the state."""
        return self._bit_generator

    def spawn(self, n_children: int) -> list[Generator]:
        """New generators, independent of this one and of each other."""
        return [type(self)(child) for child in self._bit_generator.spawn(n_children)]

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = INT64, endpoint: bool = False
    ) -> ClArray:
        """Uniform integers from `low` up to `high`, or from 0 up to `low`."""
        return self._integers(low, high, size, dtype, endpoint)

    def multivariate_hypergeometric(
        self, colors: Any, nsample: int, size: Any = None, method: str = "marginals"
    ) -> ClArray:
        """How many of each colour are among `nsample` items taken without replacement, by either `method`."""
        if method not in ("count", "marginals"):
            raise ValueError("method must be 'count' or 'marginals'")
        return self._multivariate_hypergeometric(colors, nsample, size)

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> ClArray:
        """Items of an array, or integers below `a`. Their order is random even without `shuffle`."""
        return selecting.choice(self._bit_generator, a, size, replace, p, axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put the slices along an axis in a random order, in place."""
        selecting.shuffle(self._bit_generator, x, axis)

    def permutation(self, x: Any, axis: int = 0) -> ClArray:
        """A shuffled copy of an array, or of `arange(x)`."""
        return selecting.permutation(self._bit_generator, x, axis)

    def permuted(self, x: Any, *, axis: int | None = None, out: ClArray | None = None) -> ClArray:
        """Shuffle each line along an axis by itself."""
        x = conversion.as_array_beside(x, out)
        if out is None:
            return selecting.permuted(self._bit_generator, x, axis)
        elementwise.check_writable(out)
        if out.shape != x.shape:
            raise ValueError(f"out must have the shape {x.shape}, not {out.shape}")
        out[...] = selecting.permuted(self._bit_generator, x, axis).astype(out.dtype, casting="safe")
        return out


def default_rng(seed: Any = None) -> Generator:
    """A generator for a seed: integers, a `SeedSequence`, one of NumPy's generators, or None for entropy."""
    if isinstance(seed, Generator):
        return seed
    source = getattr(seed, "_bit_generator", seed)  # a RandomState shares its own
    return Generator(source if isinstance(source, BitGenerator) else Philox(seed))

"""An orthonormal basis of a Krylov space, which grows without waiting for the device."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.routines.linear_algebra.products import vdot
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.algorithms import arrays
from clarray.scipy.sparse.linalg.systems import column_scales, reciprocal

Product = Callable[[ClArray], ClArray]


class Basis:
    """Up to `size` + 1 vectors like `like`. With a `metric` B, the inner product is `x^H B y`."""

    def __init__(self, product: Product, size: int, like: ClArray, metric: Product | None = None) -> None:
        self._product, self._metric = product, metric or (lambda x: x)
        #: A vector in each row.
        self.vectors = arrays.full((size + 1, like.size), 0, like.dtype, like)
        self._coefficients = arrays.full((size, size + 1), 0, like.dtype, like)

    def put(self, number: int, w: ClArray) -> tuple[ClArray | None, ClArray]:
        """Store what of `w` is orthogonal to the vectors before, normalised. Gives its parts and its norm."""
        parts = None
        # Classical Gram-Schmidt is two products with a matrix. Done twice, it is as exact as the modified.
        for _ in range(2 if number else 0):
            before = self.vectors[:number]
            found = _conjugate(before @ _conjugate(self._metric(w)))
            w, parts = w - found @ before, found if parts is None else parts + found
        scale = column_scales(w)
        w = w * scale
        length = ufuncs.sqrt(abs(vdot(w, self._metric(w)).real))
        self.vectors[number] = w * reciprocal(length)
        return parts, length / scale

    def extend(self, last: int) -> None:
        """Add the next vector, from the product with the vector `last`."""
        parts, length = self.put(last + 1, self._product(self.vectors[last]))
        self._coefficients[last, : last + 1], self._coefficients[last, last + 1] = parts, length
        del parts, length
        self.vectors._storage.tape.run()

    def coefficients(self) -> NDArray[Any]:
        """Row j expresses the product with vector j in the vectors up to j + 1. This waits."""
        return self._coefficients.get()

    def combined(self, weights: NDArray[Any]) -> ClArray:
        """Combinations of the first vectors: one for each row of `weights`, or one for a 1-D array."""
        return (
            operands.on_device(weights, self.vectors, self.vectors.dtype) @ self.vectors[: weights.shape[-1]]
        )


def host_norm(column: NDArray[Any]) -> float:
    """Of a few coefficients. NumPy's norm squares them, which may overflow or underflow."""
    return math.hypot(*abs(column).tolist())


def _conjugate(x: ClArray) -> ClArray:
    return x.conj() if x.dtype.kind == "c" else x

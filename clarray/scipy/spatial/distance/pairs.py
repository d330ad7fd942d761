"""The primitive: a total over the columns, for every pair of rows."""

import math
from typing import NamedTuple

import numpy as np

from clarray.codegen.library import pairs as kernels
from clarray.core import ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.routines.creation.arrays import zeros
from clarray.routines.manipulation.padding import pad
from clarray.scipy.host import constant
from clarray.spec import layout


class Pairs(NamedTuple):
    """Each row of `a` with each of `b`, which are floats of one dtype, and a weight for each column."""

    a: ClArray
    b: ClArray
    #: Whether only the pairs above the diagonal of a square are wanted, in a 1-D array.
    is_condensed: bool
    weights: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return (math.comb(len(self.a), 2),) if self.is_condensed else (len(self.a), len(self.b))

    def total(self, step: str, exponent: float = 0, takes_root: bool = False) -> ClArray:
        """`step` is a key of `codegen.library.pairs.STEPS`."""
        a, b, features = self.a, self.b, self.a._storage.tape.features
        columns, size = a.shape[1] // (2 if step == "bilinear" else 1), math.prod(self.shape)
        if not (size and columns):
            return zeros(self.shape, a.dtype, device=a.device)
        share = min(columns, kernels.column_share(size, columns, features))
        is_whole, is_weighted = share == columns, self.weights is not None
        problem = kernels.Problem(
            step,
            a.dtype,
            len(a),
            len(b),
            columns,
            share,
            is_weighted,
            self.is_condensed,
            takes_root and is_whole,
        )
        missing = -len(b) % kernels.block(features)[1]
        numbers = np.append(exponent, () if self.weights is None else self.weights)
        inputs = (a, pad(b.T, ((0, 0), (0, missing))) if missing else b.T, constant(numbers, a, a.dtype))
        result = layout.dense(self.shape if is_whole else (-(-columns // share), *self.shape), a.dtype)
        (totals,) = calls.run(kernels.candidates, (problem,), [*map(views.packed, inputs), result])
        if is_whole:
            return totals
        totals = totals.max(0) if step == "largest" else totals.sum(0)
        return ufuncs.sqrt(totals) if takes_root else totals

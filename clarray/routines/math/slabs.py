"""Arrays as the filters' kernels see them: dense and [outer][length][inner], and real where that will do."""

import math

import numpy as np

from clarray.core import views
from clarray.core.array import ClArray
from clarray.spec import dtypes


def slab_shape(x: ClArray, axis: int) -> tuple[int, int, int]:
    return math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :])


def as_pairs(x: ClArray) -> ClArray:
    """A complex array with its two parts along a new last axis. A real filter treats them alike."""
    return views.packed(x).reshape(-1).view(dtypes.real_part(x.dtype)).reshape(*x.shape, 2)


def from_pairs(pairs: ClArray) -> ClArray:
    joined = views.packed(pairs).reshape(-1).view(np.result_type(pairs.dtype, np.complex64))
    return views.owning(joined.reshape(pairs.shape[:-1]))

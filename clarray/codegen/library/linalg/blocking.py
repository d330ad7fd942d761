"""How LU and Cholesky cut a matrix into blocks and panels, and how it lies in memory meanwhile."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.spec import dtypes, tuning
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource

_ALIGNMENT = 16  # elements; no vector is longer
_PRIVATE_BYTES = 32 << 10  # for a CPU's work-item, and its first cache

#: In single precision, sizes within 2 to the plus or minus this need no scaling.
SAFE_EXPONENT = 50
#: A determinant's matrix is balanced to entries of 2 to this, which leaves most of the range for small ones.
DETERMINANT_TOP = 96
#: The bits of a solution's outcome: a pivot is zero; single precision may have overflowed or underflowed.
SINGULAR, DOUBTFUL = 1, 2


class Blocking(NamedTuple):
    """Powers of two, but for `rest`."""

    #: The largest matrix that one kernel factors in local memory.
    small: int
    #: The columns of a panel, which one work-group factors.
    panel: int
    #: The columns of a block. Its panels update only each other, and the matrix product does the rest.
    block: int
    #: With so few elements left to update, the panels do without the matrix product.
    rest: int
    #: The numbers in a vector: at most `panel`.
    lanes: int
    #: The largest matrix that one work-item factors without local memory, if it is not `small`.
    alone: int = 0


@functools.cache
def choose(dtype: DType, features: Features) -> Blocking:
    small = 64 if features.is_cpu and not features.is_sequential else 32
    while small > 2 and square_bytes(small, dtype) > features.local_memory:
        small //= 2
    if not features.is_cpu:
        return Blocking(small, small, 256, 1 << 20, 1)
    panel = min(small, 16)
    lanes = min(features.vector_width(dtype), panel) if features.vectors else 1
    # Complex numbers have no vectors, so the matrix product gains on them sooner.
    alone = min(256 if dtype.kind == "c" else 512, _PRIVATE_BYTES // (2 * lanes * dtype.itemsize))
    return Blocking(small, panel, 128, 1 << 16, lanes, alone * features.is_sequential)


def square_bytes(side: int, dtype: DType) -> int:
    """The local memory that any of the kernels needs for one square."""
    return side * ((side + 2) * dtype.itemsize + 32)


class Workspace(NamedTuple):
    """A batch of matrices of `n` rows that lie column by column. Further columns are right-hand sides."""

    batch: int
    n: int
    columns: int
    dtype: DType
    blocking: Blocking

    @property
    def leading(self) -> int:
        """The distance between columns. A large power of two would crowd a row into few cache sets."""
        aligned = -(-self.n // _ALIGNMENT) * _ALIGNMENT
        return aligned if aligned % (8 * _ALIGNMENT) else aligned + _ALIGNMENT

    @property
    def stride(self) -> int:
        return self.columns * self.leading

    def at(self, row: int, column: int) -> int:
        return column * self.leading + row


def group_size(wanted: int, features: Features) -> int:
    """The largest power of two up to `wanted` that the device allows. A CPU's work-items work alone."""
    return 1 if features.is_cpu else spelling.power_of_two_below(tuning.fitted((wanted,), features)[0])


def kernel(files: Sequence[str], name: str, dtype: DType, local: int, lanes: int, **own: Any) -> KernelSource:
    """A kernel from templates in `kernels/linalg/`, which follow `numbers.cl`."""
    real = spelling.placeholders(dtypes.c_name(dtypes.real_part(dtype)))
    return templates.kernel(
        tuple(f"linalg/{file}.cl" for file in ("numbers", *files)),
        name,
        REAL=real["T"],
        BITS=real["BITS"],
        LIMIT=real["LIMIT"],
        SAFE=SAFE_EXPONENT,
        NUMBER=dtypes.c_name(dtype),
        IS_COMPLEX=int(dtype.kind == "c"),
        LOCAL=local,
        LANES=lanes,
        LOADS=", ".join(f"(from)[{lane}]" for lane in range(lanes)),
        STORES="; ".join(f"(to)[{lane}] = stored.s{lane:x}" for lane in range(lanes)),
        **own,
    )

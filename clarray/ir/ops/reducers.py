"""How the values of a reduction or a scan are combined."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from clarray.ir.ops.formulas import ScalarOp
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes
from clarray.spec.dtypes import DType


@dataclass(frozen=True, eq=False)
class Reducer:
    """An associative and commutative operation, with the value that changes nothing."""

    name: str
    op: ScalarOp
    neutral: Callable[[DType], Any]


def lanes_for(length: int) -> int:
    """The order of a small sum of floats, which the interpreter and the compiled kernels share.

    Term `i` goes to lane `i % lanes`. Each lane adds its terms in turn, and then the lanes are added in turn.
    """
    return 1 if length <= 16 else 1 << ((length - 1).bit_length() + 1) // 2


class IndexReducer(Reducer):
    """Finds the index of the value that wins by `op`. NaN beats all, and the first of equals wins."""


class Contraction(Reducer):
    """The sum of two operands' products."""


@dataclass(frozen=True, eq=False)
class UserReducer(Reducer):
    """A reduction in a user's C. Its operations end with an operand for their result's old value."""

    start: ScalarOp


SUM = Reducer("sum", OPS["add"], lambda dtype: 0)
# Adding +0.0 would turn a leading -0.0 into +0.0. NumPy's sum does that, but its cumsum does not.
RUNNING_SUM = Reducer("sum", OPS["add"], lambda dtype: -dtype.type(0) if dtype.kind in "fc" else 0)
DOT = Contraction("dot", OPS["add"], lambda dtype: 0)
#: Its last axes are rows, columns and depth. The first operand has no columns, and the second no rows.
MATMUL = Contraction("matmul", OPS["add"], lambda dtype: 0)
PRODUCT = Reducer("product", OPS["multiply"], lambda dtype: 1)
MAXIMUM = Reducer("highest", OPS["maximum"], dtypes.lowest)
MINIMUM = Reducer("lowest", OPS["minimum"], dtypes.highest)
ANY = Reducer("any_true", OPS["logical_or"], lambda dtype: False)
ALL = Reducer("all_true", OPS["logical_and"], lambda dtype: True)
ARGMAX = IndexReducer("argmax", OPS["greater"], dtypes.lowest)
ARGMIN = IndexReducer("argmin", OPS["less"], dtypes.highest)

#: The ufuncs whose operands may be combined in any order.
BY_UFUNC = {reducer.op.name: reducer for reducer in (SUM, PRODUCT, MAXIMUM, MINIMUM, ANY, ALL)}
for _name, _neutral in {
    "fmax": lambda dtype: math.nan if dtype.kind in "fc" else dtypes.lowest(dtype),
    "fmin": lambda dtype: math.nan if dtype.kind in "fc" else dtypes.highest(dtype),
    "bitwise_and": lambda dtype: ~dtype.type(0),
    "lcm": lambda dtype: 1,
    **dict.fromkeys(("bitwise_or", "bitwise_xor", "logical_xor", "gcd", "hypot"), lambda dtype: 0),
    **dict.fromkeys(("logaddexp", "logaddexp2"), lambda dtype: -math.inf),
}.items():
    BY_UFUNC[_name] = Reducer(f"{_name}_total", OPS[_name], _neutral)

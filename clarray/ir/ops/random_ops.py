"""The scalar operations that draw random numbers. Their functions are in `kernels/random.cl`."""

import functools
from collections.abc import Sequence

from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Math, ScalarOp, Term
from clarray.ir.ops.type_rules import Loop
from clarray.spec.dtypes import INT64, UINT32, UINT64, DType


class _Call(Math):
    """A call with any number of operands. Its text is a helper's name, less the vector width."""

    def _filled(self, operands: Sequence[str], dtype: DType, width: int) -> str:
        return f"{self.text}{spelling.suffix(width)}({', '.join(operands)})"


class _Exact(_Call):
    """A draw with the same bits at any width. The wider a CPU's call, the more of Philox's chains overlap."""

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        return super().render(terms, result, width, width if math_width > 1 else 1)


_EXACT = ("bits", "uniform", "integer")
# The cost, the parameters and the result. None stands for the dtype that is computed in.
_DRAWS: dict[str, tuple[int, tuple[DType | None, ...], DType | None]] = {
    "bits": (24, (), None),
    "uniform": (28, (), None),
    "open": (32, (), None),
    "normal": (72, (), None),
    "integer": (48, (None,), None),
    "gamma": (256, (None,), None),
    "vonmises": (256, (None,), None),
    "poisson": (256, (None,), INT64),
    "zipf": (256, (None,), INT64),
    "binomial": (256, (INT64, None), INT64),
    "hypergeometric": (256, (INT64, INT64, INT64), INT64),
}


@functools.cache
def loop(name: str, dtype: DType) -> Loop:
    """The draw `name`, computed in `dtype`. Its operands are the place, the key, and its parameters."""
    cost, parameters, result = _DRAWS[name]
    formula = (_Exact if name in _EXACT else _Call)(f"random_{name}_{spelling.type_name(dtype)}")
    op = ScalarOp(f"random_{name}", dict.fromkeys("iuf", formula), cost)
    inputs = (UINT64, UINT32, *(dtype if each is None else each for each in parameters))
    return Loop(op, inputs, dtype if result is None else result)

"""The scalar operations that draw random numbers. Their functions are in `kernels/random.cl`."""

import functools
from collections.abc import Sequence

from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Formula, Lanewise, Math, ScalarOp
from clarray.ir.ops.type_rules import Loop
from clarray.spec.dtypes import INT64, UINT32, UINT64, DType


class _Call(Formula):
    """A call with any number of operands. Its text is a helper's name, less the vector width."""

    def _filled(self, operands: Sequence[str], dtype: DType, width: int) -> str:
        return f"{self.text}{spelling.suffix(width)}({', '.join(operands)})"


class _InVectors(_Call, Math):
    """A draw that a CPU makes for a whole vector at once."""


class _InLanes(_Call, Lanewise):
    """A draw that is made for one value at a time."""


# The formula, the cost, the parameters and the result. None stands for the dtype that is computed in.
_DRAWS: dict[str, tuple[type[_Call], int, tuple[DType | None, ...], DType | None]] = {
    "bits": (_InVectors, 24, (), None),
    "uniform": (_InVectors, 28, (), None),
    "open": (_InVectors, 32, (), None),
    "normal": (_InVectors, 72, (), None),
    "integer": (_InVectors, 48, (None,), None),
    "gamma": (_InVectors, 256, (None,), None),
    "vonmises": (_InLanes, 256, (None,), None),
    "poisson": (_InVectors, 256, (None,), INT64),
    "zipf": (_InLanes, 256, (None,), INT64),
    "binomial": (_InVectors, 256, (INT64, None), INT64),
    "hypergeometric": (_InLanes, 256, (INT64, INT64, INT64), INT64),
}


@functools.cache
def loop(name: str, dtype: DType) -> Loop:
    """The draw `name`, computed in `dtype`. Its operands are the place, the key, and its parameters."""
    kind, cost, parameters, result = _DRAWS[name]
    formula = kind(f"random_{name}_{spelling.type_name(dtype)}")
    op = ScalarOp(f"random_{name}", dict.fromkeys("iuf", formula), cost)
    inputs = (UINT64, UINT32, *(dtype if each is None else each for each in parameters))
    return Loop(op, inputs, dtype if result is None else result)

"""The steps that kernels and composite operations are made of."""

from typing import Any, Literal, NamedTuple

from clarray.spec.dtypes import DType


class Instruction(NamedTuple):
    """One value, computed for each element, or (`per_row`) once for each result of the reductions."""

    kind: Literal[
        "load", "gather", "position", "scalar", "literal", "case", "call", "cast", "apply", "reduce", "scan"
    ]
    dtype: DType
    per_row: bool = False
    inputs: tuple[int, ...] = ()
    #: The operand of a load, a gather or a position, the number of a scalar or of the cases' output,
    #: a literal's value, a `ScalarOp`, or a `Reducer`.
    source: Any = None
    #: Whether a gather's address is known to be inside, so that its load need not wait for a test.
    is_inside: bool = False

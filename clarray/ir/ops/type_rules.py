"""Which scalar operation a ufunc runs for given operands, and in which dtypes. The rules are NumPy's own."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clarray.ir.ops.formulas import ScalarOp
from clarray.ir.ops.scalar_ops import COMPARISONS, OPS, PAIRS
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, INT64, DType


class Loop(NamedTuple):
    op: ScalarOp
    inputs: Sequence[DType]
    result: DType


def resolve(name: str, operands: Sequence[Any], out: DType | None = None, **options: Any) -> Loop:
    """An operand is a dtype, or int, float or complex for a Python scalar.

    `options` are the ufunc's `signature` and `casting`.
    """
    rules = getattr(np, name, None)
    if name not in OPS or not isinstance(rules, np.ufunc):
        raise TypeError(f"there is no elementwise function {name!r}")
    if len(operands) != rules.nin:
        raise TypeError(f"{name} takes {rules.nin} operands, not {len(operands)}")
    if name in COMPARISONS and all(x is int or getattr(x, "kind", "") in ("i", "u") for x in operands):
        # NumPy would compare a Python int as an object.
        own = next((x for x in operands if x is not int), INT64)
        operands = [own if x is int else x for x in operands]
    *inputs, result = rules.resolve_dtypes((*operands, out), **options)
    inputs = [BOOL if name.startswith("logical_") else dtypes.canonical(dtype) for dtype in inputs]
    if name in COMPARISONS and inputs[0] != inputs[1]:
        name = f"{name}_{inputs[0].kind}{inputs[1].kind}"
    OPS[name].formula(inputs[-1])  # raises if there is none
    return Loop(OPS[name], inputs, dtypes.canonical(result))


def resolve_part(name: str, part: int, operands: Sequence[Any], out: DType | None, **options: Any) -> Loop:
    """The loop of the first (0) or second (1) result of a ufunc that has two."""
    outs = (None, out) if part else (out, None)
    *inputs, first, second = map(
        dtypes.canonical, getattr(np, name).resolve_dtypes((*operands, *outs), **options)
    )
    return Loop(OPS[PAIRS[name][part]], inputs, second if part else first)

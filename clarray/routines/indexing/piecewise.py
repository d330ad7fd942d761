"""Results whose every element comes from one of several alternatives."""

from typing import Any

import numpy as np

from clarray.core import conversion, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives import choosing, indirect
from clarray.core.registry import routine
from clarray.core.views import scalar_if_0d
from clarray.routines.creation.arrays import zeros_like
from clarray.routines.math.reductions import delivered
from clarray.routines.operands import promoted, tape_beside
from clarray.routines.sorting.searching import as_integers, within
from clarray.spec.dtypes import BOOL


def _in_common_dtype(choices: list[Any], beside: ClArray) -> list[ClArray]:
    """Arrays of the dtype that `choices` promote to. Python's scalars are weak."""
    tape = beside._storage.tape
    operands = conversion.as_operands(choices, tape)
    dtype = promoted(beside, *(getattr(x, "dtype", x) for x in operands))
    return [as_array_beside(x, beside, dtype).astype(dtype, copy=False) for x in operands]


@routine
def choose(a: Any, choices: Any, out: ClArray | None = None, mode: str = "raise") -> ClArray:
    """For each element of `a`, the matching element of the choice that it numbers."""
    is_table = isinstance(choices, ClArray | np.ndarray)
    choices = choices if is_table else list(choices)
    others = (out, choices) if is_table else (out, *choices)
    a = as_integers(a, *others)
    if not len(choices):
        raise ValueError("choose needs at least one choice")
    a = within(a, len(choices), mode, tape_beside(a, *others))
    if is_table:
        table = as_array_beside(choices, a)
        chosen = indirect.gather(table[0, ...], a * (table.strides[0] // table.itemsize))
    else:
        arrays = _in_common_dtype(choices, a)
        chosen = arrays[0]
        for number, choice in enumerate(arrays):
            chosen = choosing.select(a == number, choice, chosen)
    return delivered(scalar_if_0d(views.astype(chosen, chosen.dtype, "C")), out)


@routine
def select(condlist: Any, choicelist: Any, default: Any = 0) -> ClArray:
    """For each element, the choice of the first condition that holds, or else `default`."""
    if len(condlist) != len(choicelist):
        raise ValueError("list of cases must be same length as list of conditions")
    if not len(condlist):
        raise ValueError("select with an empty condition list is not possible")
    everything = [*condlist, *choicelist, default]
    masks = [as_array_beside(condition, *everything) for condition in everything[: len(condlist)]]
    if any(mask.dtype != BOOL for mask in masks):
        raise TypeError("every condition must be an array of booleans")
    *choices, result = _in_common_dtype(everything[len(masks) :], masks[0])
    for mask, choice in zip(reversed(masks), reversed(choices), strict=True):
        result = choosing.select(mask, choice, result)
    return result.astype(result.dtype, "C", copy=False)


@routine
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> ClArray:
    """Each function, or constant, on the elements where its condition holds. One more covers the rest."""
    x = as_array_beside(x, condlist)
    conditions = as_array_beside(condlist, x).astype(BOOL, copy=False)
    if not conditions.ndim or (conditions.ndim == 1 and x.ndim):
        conditions = conditions[None]
    masks = [conditions[number, ...] for number in range(len(conditions))]
    if len(funclist) == len(masks) + 1:
        masks.append(~conditions.any(0))
    elif len(funclist) != len(masks):
        raise ValueError(f"{len(masks)} conditions need {len(masks)} or {len(masks) + 1} functions")
    result = zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (inside := x[mask]).size:
            result[mask] = piece(inside, *args, **kw)
    return result

"""Dtypes on a device without float64."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from clarray.core.warning import warn
from clarray.engine.tape.recorder import Tape
from clarray.ir.ops.composite import Composite
from clarray.ir.ops.formulas import ScalarOp
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.errors import PrecisionWarning

_Result = TypeVar("_Result")

_WIDENED = {single: double for double, single in dtypes.NARROWED.items()}
_NUMBERS = frozenset((bool, int, float, complex))
_warned: set[Tape] = set()


def on_device(dtype: DTypeLike | None, tape: Tape, asked: bool = True) -> DType:
    """What stands for `dtype` on a device. A double that was `asked` for is kept, or warns."""
    wanted = dtypes.canonical(dtype)
    if tape.features.fp64 or wanted not in dtypes.NARROWED:
        return wanted
    if asked and dtype is not None:
        if tape.features.soft_fp64:
            return wanted
        if tape not in _warned:
            _warned.add(tape)
            warn(f"{tape.device.name} has no float64, so float32 is used instead", PrecisionWarning)
    return dtypes.NARROWED[wanted]


def derived(dtype: DTypeLike, tape: Tape, *sources: Any) -> DType:
    """What stands for the `dtype` that NumPy derives from `sources`: arrays, dtypes, scalars or None.

    It stays a double if one of them is. Python's numbers adapt, and so do not count.
    """
    return on_device(dtype, tape, asked=tape.features.soft_fp64 and any(map(is_double, sources)))


def is_double(source: Any) -> bool:
    """Whether it is a double's dtype or has one, or is a list that holds such a thing."""
    if type(source) in (list, tuple):
        return not _NUMBERS.issuperset(map(type, source)) and any(map(is_double, source))
    own = source if isinstance(source, np.dtype) else getattr(source, "dtype", None)
    return isinstance(own, np.dtype) and own.char in "dD"


def holds(dtype: DType, tape: Tape) -> bool:
    """Whether an array on the device can have this dtype."""
    return derived(dtype, tape, dtype) == dtype


def check_form(op: ScalarOp | Composite, inputs: Sequence[DType], result: DType, tape: Tape) -> None:
    """Raise if an operation meets a double that the device computes in software, and cannot take it."""
    if not tape.features.soft_fp64:
        return
    if isinstance(op, Composite):
        for step in op.steps:
            if isinstance(step.source, ScalarOp) and step.kind == "apply":
                check_form(step.source, [op.steps[each].dtype for each in step.inputs], step.dtype, tape)
    else:
        *inputs, result = map(tape.features._in_kernels, (*inputs, result))
        op.formula_for(inputs, result)


def can_cast(old: DType, new: DType, casting: Any, tape: Tape) -> bool:
    """As NumPy's, but a single that may stand for a double is also allowed what that would be."""
    if np.can_cast(old, new, casting):
        return True
    return not tape.features.fp64 and np.can_cast(_WIDENED.get(old, old), _WIDENED.get(new, new), casting)


def resolved(rule: Callable[..., _Result], tape: Tape, *kinds: Any) -> _Result:
    """`rule(*kinds)`. If that refuses singles which may stand for doubles, it is tried with those."""
    try:
        return rule(*kinds)
    except TypeError:
        if not tape.features.fp64:
            with contextlib.suppress(TypeError):
                return rule(*(_WIDENED.get(kind, kind) for kind in kinds))
        raise

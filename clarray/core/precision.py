"""Dtypes on a device without float64."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from clarray.core.warning import warn
from clarray.engine.tape.recorder import Tape
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.errors import PrecisionWarning

_Result = TypeVar("_Result")

_WIDENED = {single: double for double, single in dtypes.NARROWED.items()}
_warned: set[Tape] = set()


def on_device(dtype: DTypeLike | None, tape: Tape, asked: bool = True) -> DType:
    """What stands for `dtype` on a device. A double that was `asked` for is narrowed with a warning."""
    wanted = dtypes.canonical(dtype)
    if tape.features.fp64 or wanted not in dtypes.NARROWED:
        return wanted
    if asked and dtype is not None and tape not in _warned:
        _warned.add(tape)
        warn(f"{tape.device.name} has no float64, so float32 is used instead", PrecisionWarning)
    return dtypes.NARROWED[wanted]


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

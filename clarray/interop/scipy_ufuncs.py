"""Makes `scipy.special.erf(x)` of a device array run `clarray.scipy.special.erf`, and so for its kin."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from clarray.core.array import ClArray
from clarray.core.ufuncs.classes import ufunc
from clarray.interop.importing import when_imported
from clarray.interop.scipy_outputs import replace

_MODULE = "scipy.special"


def device_version(theirs: np.ufunc, operands: Sequence[Any], options: dict[str, Any]) -> ufunc | None:
    """Our ufunc, if `theirs` is SciPy's and we can compute this call of it."""
    if getattr(sys.modules.get(f"{_MODULE}._ufuncs"), theirs.__name__, None) is not theirs:
        return None
    ours: Any = vars(importlib.import_module("clarray.scipy.special")).get(theirs.__name__)
    return None if ours is None or ours._needs_host(operands, options) else ours


def _asking_the_array(wrapper: FunctionType, inner: np.ufunc) -> Callable[..., Any]:
    @functools.wraps(wrapper)
    def stand_in(*args: Any, **options: Any) -> Any:
        is_ours = ClArray in map(type, args) and device_version(inner, args, options)
        return (inner if is_ours else wrapper)(*args, **options)

    return stand_in


def _adapt(was_imported: bool) -> None:
    """With `SCIPY_ARRAY_API` set, SciPy wraps its ufuncs in functions that copy our arrays to the host."""
    functions = (each for each in vars(sys.modules[_MODULE]).values() if type(each) is FunctionType)
    wrapped = {each: inspect.unwrap(each) for each in functions}
    stand_ins = {f: _asking_the_array(f, inner) for f, inner in wrapped.items() if type(inner) is np.ufunc}
    if stand_ins:
        replace(_MODULE, stand_ins, was_imported)


when_imported(_MODULE, functools.partial(_adapt, _MODULE in sys.modules))

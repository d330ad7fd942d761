"""NumPy's `errstate`, for device arrays.

A device has no exception flags. So while a kind of error is set to raise, to call or to log, each operation
looks for elements that could have set one, and NumPy computes those again and reports in its own way.
"""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clarray.core import conversion, elementwise, errstate
from clarray.core.array import SCALAR, ClArray
from clarray.engine.tape.recorder import Tape
from clarray.spec import layout
from clarray.spec.dtypes import DType, finfo, kind_of

_DIVISIONS = ("floor_divide", "remainder", "fmod", "divmod", "reciprocal")
#: No later step of these brings a result back that has once overflowed or become NaN.
_KEEPING_INFINITIES = ("add", "subtract", "multiply", "maximum", "minimum", "fmax", "fmin")
#: As operators of integer scalars these report an overflow, though their ufuncs do not.
_WRAPPING: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
    "absolute": operator.abs,
}
_ROUTINE_ROOMS = ("routines", "linalg", "fft", "random", "lib", "custom")
#: The routines that do just the arithmetic that NumPy's do. Others may compute values that they discard.
_REPORTING = frozenset(
    """array asarray astype copyto full full_like sum prod cumsum cumprod cumulative_sum cumulative_prod
    nansum nanprod nancumsum nancumprod mean var std average ptp trace diff ediff1d gradient trapezoid cross
    polyval corrcoef dot vecdot matvec vecmat inner outer kron matmul imatmul tensordot round around norm
    vector_norm matrix_norm reduce accumulate reduceat at""".split()  # noqa: SIM905
)


def in_force() -> bool:
    """Whether the operation that is being recorded must be checked."""
    if errstate.is_calm():
        return False
    if not any(map(_is_reported, np.geterr())):
        errstate.note_calm()
        return False
    frame, outermost = inspect.currentframe(), None
    while frame is not None and (module := frame.f_globals.get("__name__", "")).startswith("clarray."):
        outermost = frame.f_code.co_name if module.split(".")[1] in _ROUTINE_ROOMS else outermost
        frame = frame.f_back
    return outermost is None or outermost in _REPORTING


def checked(
    name: str, run: Callable[..., Any], operands: Sequence[Any], mask: Any = True, **options: Any
) -> Any:
    """`run(operands)`, which calls a ufunc. As in NumPy, an output is written before the error is raised."""
    with_underflow = _is_reported("under")
    with np.errstate(all="ignore"):
        operands = conversion.as_operands(operands)
        # An output may be an operand.
        before = [x.copy("K") if type(x) is ClArray else x for x in operands]
        returned = run(operands)
        results = returned if type(returned) is tuple else (returned,)
        if type(results[0]._storage.tape) is not Tape:  # a traced function has no values
            return returned
        suspects = _suspects(name, results[0], before, with_underflow)
        picked = None if suspects is None else _picked(suspects & mask, before)
    if picked is not None:
        count = max(np.size(x) for x in picked)
        outputs = tuple(np.empty(count, result.dtype) for result in results)
        getattr(np, name)(*picked, out=outputs, **options | {"casting": "unsafe"})
    return returned


def checked_method(name: str, method: str, run: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """`run(*args, **options)`, which is a method of a ufunc. NumPy repeats all of it if it is in doubt."""
    with_underflow = _is_reported("under")
    with np.errstate(all="ignore"):
        # `at` changes its first operand, and an output may be an operand.
        before = _on_arrays(lambda x: x.copy("K"), args)
        returned = run(*args, **options)
        result = args[0] if method == "at" else returned
        if type(result._storage.tape) is not Tape:
            return returned
        if kind_of(result.dtype) not in "fc":
            is_cast = method == "at" and any(map(_is_inexact, args))
            is_fine = not (is_cast or name in _DIVISIONS)
        elif name in _KEEPING_INFINITIES and not (with_underflow and name == "multiply" and method == "at"):
            is_fine = bool(np.isfinite(result).all())
        else:
            is_fine = False
    if not is_fine:
        given = {
            key: _on_arrays(ClArray.get, x) for key, x in options.items() if x is not None or key == "axis"
        }
        getattr(getattr(np, name), method)(*_on_arrays(ClArray.get, before), **given)
    return returned


def _on_arrays(change: Callable[[ClArray], Any], value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_on_arrays(change, item) for item in value)
    return change(value) if type(value) is ClArray else value


def _is_inexact(operand: Any) -> bool:
    return type(operand) is float or (hasattr(operand, "dtype") and kind_of(operand.dtype) in "fc")


def check_cast(source: ClArray, dtype: DType) -> None:
    if kind_of(source.dtype) not in "fc" or dtype.kind == "b" or type(source._storage.tape) is not Tape:
        return
    if np.can_cast(source.dtype, dtype):
        return
    with np.errstate(all="ignore"):
        size = abs(source.real if dtype.kind != "c" else source)
        if dtype.kind in "iu":
            suspects = ~(size < np.iinfo(dtype).max)
        else:
            suspects = (size > finfo(dtype).max) | _underflows(size, [source], dtype)
        picked = _picked(suspects, [source if dtype.kind == "c" else source.real])
    if picked is not None:
        picked[0].astype(dtype)


def check_operator(name: str, result: ClArray, operands: Sequence[Any]) -> None:
    """For an operator whose result is a scalar."""
    if name in _WRAPPING and result.dtype.kind in "iu" and type(result._storage.tape) is Tape:
        _WRAPPING[name](*_on_arrays(lambda x: x.get()[()] if x._mode == SCALAR else x.get(), operands))


def check_sum(result: ClArray, repeat: Callable[..., Any], *operands: ClArray) -> None:
    """For a reduction, a scan or a product, which `repeat` computes in NumPy."""
    if kind_of(result.dtype) in "fc" and type(result._storage.tape) is Tape:
        with np.errstate(all="ignore"):
            is_fine = bool(np.isfinite(result).all())
        if not is_fine:
            repeat(*(x.get() for x in operands))


def _suspects(name: str, result: Any, operands: Sequence[Any], with_underflow: bool) -> Any:
    if kind_of(result.dtype) not in "fc":
        is_division = name in _DIVISIONS and result.dtype.kind in "iu"
        return (result == result) & ((operands[-1] == 0) | (operands[-1] == -1)) if is_division else None
    floats = [x for x in operands if not isinstance(x, int)]
    has_nan = functools.reduce(operator.or_, map(np.isnan, floats), np.False_)
    is_finite = functools.reduce(operator.and_, map(np.isfinite, floats), np.True_)
    suspects = (np.isnan(result) & ~has_nan) | (np.isinf(result) & is_finite)
    return suspects | _underflows(abs(result), operands, result.dtype) if with_underflow else suspects


def _underflows(size: Any, operands: Sequence[Any], dtype: DType) -> Any:
    return functools.reduce(operator.and_, (x != 0 for x in operands), size < finfo(dtype).smallest_normal)


def _is_reported(kind: str) -> bool:
    return np.geterr()[kind] not in ("ignore", "warn")  # type: ignore[literal-required]


def _picked(suspects: Any, operands: Sequence[Any]) -> list[Any] | None:
    """The operands of the suspect elements, on the host; None if there are none."""
    if not suspects.any():
        return None
    return [
        elementwise.cast(x, layout.dense(suspects.shape, x.dtype))[suspects].get()
        if type(x) is ClArray
        else x
        for x in operands
    ]

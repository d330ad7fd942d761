"""Keeps float64 in NumPy where the device has none, since clarray would narrow it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clarray.compat.runner import state
from clarray.compat.runner.arrays.proxy import Proxy
from clarray.core.array import ClArray
from clarray.core.sharing.host_copies import leaves, mapped
from clarray.spec import dtypes

_SUPPORTED = frozenset(dtypes.SUPPORTED)
_SINGLES = frozenset(dtypes.NARROWED.values())


def can_hold(dtype: np.dtype) -> bool:
    """Whether the device serves this dtype as it is. A script asks for another byte order for its bytes."""
    return (
        dtype.isbuiltin == 1
        and dtype in _SUPPORTED
        and not (state.keeps_doubles and dtype in dtypes.NARROWED)
    )


def narrowed(host: np.ndarray) -> np.ndarray:
    if state.settings.float32 and host.dtype in dtypes.NARROWED:
        with np.errstate(all="ignore"):
            return host.astype(dtypes.NARROWED[host.dtype])
    return host


def _named_dtypes(args: Sequence[Any], options: dict[str, Any]) -> list[np.dtype]:
    found = []
    for value in (*args, options.get("dtype")):
        if issubclass(type(value), type | np.dtype) or (type(value) is str and len(value) > 0):
            try:
                found.append(np.dtype(value))
            except (TypeError, ValueError, SyntaxError):
                continue
    return found


def _operand_dtypes(args: Sequence[Any], options: dict[str, Any]) -> list[Any]:
    kinds: list[Any] = []
    for value in (*args, *options.values()):
        if type(value) in (float, complex):
            kinds.append(type(value)(1))
        elif type(value) in (list, tuple) and not {float, complex}.isdisjoint(_types_within(value)):
            kinds.append(dtypes.FLOAT64)
        kinds += [x.dtype for x in leaves(value) if isinstance(x, np.ndarray | np.generic)]
    return kinds


def _types_within(items: Sequence[Any]) -> set[type]:
    found = set(map(type, items))
    return (
        found.union(*(_types_within(x) for x in items if type(x) in (list, tuple)))
        if found & {list, tuple}
        else found
    )


def are_given(args: Sequence[Any], options: dict[str, Any]) -> bool:
    """Whether a call names a double, or its operands meet in one."""
    if named := _named_dtypes(args, options):
        return any(dtype in dtypes.NARROWED for dtype in named)
    kinds = _operand_dtypes(args, options)
    return bool(kinds) and np.result_type(*kinds) in dtypes.NARROWED


def were_narrowed(
    result: Any, theirs: Callable[..., Any], args: Sequence[Any], options: dict[str, Any]
) -> bool:
    """Whether a result of the device has singles where that of NumPy's function has doubles."""
    if not any(type(x) is ClArray and x.dtype in _SINGLES for x in leaves(result)):
        return False
    if not _SINGLES.isdisjoint(_named_dtypes(args, options)):
        return False
    if not any(isinstance(kind, np.dtype) and kind in _SINGLES for kind in _operand_dtypes(args, options)):
        return True
    # A few functions, such as `interp` and `cov`, widen singles. NumPy tells on tiny arrays.
    tiny_args, tiny_options = mapped(_tiny, (args, options))
    try:
        with np.errstate(all="ignore"):
            sample = theirs(*tiny_args, **tiny_options)
    except Exception:  # an argument depends on the shape, as those of `reshape` do
        return False
    return any(getattr(x, "dtype", None) in dtypes.NARROWED for x in leaves(sample))


def _tiny(value: Any) -> Any:
    if type(value) not in (Proxy, np.ndarray):
        return value
    shape = tuple(min(length, 3) for length in value.shape)
    return (np.arange(np.prod(shape, dtype=int)) ** 2 % 7).reshape(shape).astype(value.dtype)

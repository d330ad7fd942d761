"""Filters given by a transfer function or by second-order sections, run one way or both."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.manipulation.shapes import flip, moveaxis
from clarray.routines.manipulation.slicing import along, shape_with
from clarray.routines.math import fir
from clarray.routines.operands import as_given, promoted
from clarray.scipy.host import constant, narrowed, on_host, through_host, uploaded
from clarray.scipy.signal import iir
from clarray.scipy.signal.extension import extended
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType

_SECTIONS_IN_A_PASS = 8
_PADDINGS = {"odd": "antireflect", "even": "reflect", "constant": "edge", None: "edge"}
#: From signals, their first states and whether to run backward, to the output and the last states.
_Filter = Callable[[ClArray, Any, bool], tuple[ClArray, Any]]


def lfilter(b: Any, a: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    """`x` through the filter b / a. With the first state `zi`, the last state is returned too."""
    x, axis = _signals(x, axis, b, a, zi)
    b, a = _polynomial(b, "b", x), _polynomial(a, "a", x)
    if zi is None:
        return _transfer(b, a, _filter_dtype(x, b, a), axis, x, None, False)[0]
    zi, shape = uploaded(zi, x), shape_with(x, axis, max(len(b), len(a)) - 1)
    if zi.ndim != x.ndim or zi.shape[axis] != shape[axis] or not layout.broadcasts_to(zi.shape, shape):
        raise ValueError(f"zi must have the shape {shape}, not {zi.shape}")
    y, final = _transfer(b, a, _filter_dtype(x, b, a, zi), axis, x, moveaxis(zi, axis, 0), False)
    return y, moveaxis(final, 0, axis)


def sosfilt(sos: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    """`x` through second-order sections. With the first states `zi`, the last states are returned too."""
    x, axis = _signals(x, axis, sos, zi)
    sos = _sections(sos, x)
    if zi is None:
        return _cascade(sos, _filter_dtype(x, sos), axis, x, None, False)[0]
    zi, shape = uploaded(zi, x), (len(sos), *shape_with(x, axis, 2))
    dtype = _filter_dtype(x, sos, zi)
    if zi.shape != shape:
        raise ValueError(f"zi must have the shape {shape}, not {zi.shape}")
    zi = moveaxis(zi, axis + 1, 1)
    y, final = _cascade(sos, dtype, axis, x, zi.reshape(2 * len(sos), *zi.shape[2:]), False)
    return y, moveaxis(final.reshape(zi.shape), 1, axis + 1)


def filtfilt(
    b: Any,
    a: Any,
    x: Any,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> ClArray:
    """`x` through the filter b / a, forward and then backward, which shifts no phase."""
    if method not in ("pad", "gust"):
        raise ValueError(f"method must be 'pad' or 'gust', not {method!r}")
    x, axis = _signals(x, axis, b, a)
    if method == "gust":
        return through_host(
            "signal",
            "filtfilt with 'gust'",
            lambda sp, *arrays: sp.filtfilt(*arrays, axis, method=method, irlen=irlen),
            b,
            a,
            x,
        )
    b, a = on_host(_polynomial(b, "b", x)), on_host(_polynomial(a, "a", x))
    if (taps := max(len(b), len(a))) < 2:
        raise ValueError("the filter must have at least two coefficients in b or in a")
    steady = narrowed(_steady_state(b, a), x, b, a)
    run = functools.partial(_transfer, b, a, _filter_dtype(x, b, a, steady), axis)
    return _both_ways(run, steady, x, axis, padtype, 3 * taps if padlen is None else padlen)


def sosfiltfilt(
    sos: Any, x: Any, axis: int = -1, padtype: str | None = "odd", padlen: int | None = None
) -> ClArray:
    """`x` through second-order sections, forward and then backward, which shifts no phase."""
    x, axis = _signals(x, axis, sos)
    sos, states, gain = _sections(sos, x), [], 1
    for section in sos:
        states.append(gain * _steady_state(section[:3], section[3:]))
        gain *= section[:3].sum() / section[3:].sum()
    steady = narrowed(np.concatenate(states), x, sos)
    if padlen is None:
        padlen = 3 * (2 * len(sos) + 1 - int((sos[:, 2::3] == 0).sum(0).min()))
    run = functools.partial(_cascade, sos, _filter_dtype(x, sos, steady), axis)
    return _both_ways(run, steady, x, axis, padtype, padlen)


def _signals(x: Any, axis: int, *others: Any) -> tuple[ClArray, int]:
    x = as_array_beside(x, *others)
    if not x.ndim:
        raise ValueError("x must have at least one dimension")
    return x, normalize_axis_index(axis, x.ndim)


def _polynomial(coefficients: Any, name: str, x: ClArray) -> Any:
    given = narrowed(as_given(coefficients), x, coefficients)
    if given.ndim > 1 or not given.size:
        raise ValueError(f"{name} must be a 1-D array that is not empty, but has the shape {given.shape}")
    return given.reshape(-1)


def _sections(sos: Any, x: ClArray) -> np.ndarray:
    sos = narrowed(np.atleast_2d(on_host(sos)), x, sos)
    if sos.shape[1:] != (6,) or not sos.size:
        raise ValueError(f"sos must have the shape (sections, 6), not {sos.shape}")
    if not (sos[:, 3] == 1).all():
        raise ValueError("sos[:, 3] must be all ones")
    return sos


def _filter_dtype(x: ClArray, *others: Any) -> DType:
    dtype = promoted(x, x.dtype, *(each.dtype for each in others))
    if dtype.char not in "fdFD":
        raise NotImplementedError(
            f"the inputs promote to {dtype}, but a filter needs float32, float64 or complex"
        )
    return dtype


def _rounded(coefficients: Any, dtype: DType) -> Any:
    """In the precision of `dtype`, but still real if they were."""
    return coefficients.astype(
        dtype if coefficients.dtype.kind == "c" else dtypes.real_part(dtype), copy=False
    )


def _pair(b: np.ndarray, a: np.ndarray) -> np.ndarray:
    """Both in rows of one length, with a[0] = 1."""
    if a[0] == 0:
        raise ValueError("a[0] must not be zero")
    pair = np.zeros((2, max(len(b), len(a))), np.result_type(b, a))
    pair[0, : len(b)], pair[1, : len(a)] = b, a
    pair = pair / a[0]
    pair[1, 0] = 1
    return pair


def _transfer(
    b: Any, a: Any, dtype: DType, axis: int, x: ClArray, initial: ClArray | None, is_backward: bool
) -> tuple[ClArray, Any]:
    b, a = _rounded(b, dtype), _rounded(a, dtype)
    order, length = max(len(b), len(a)) - 1, x.shape[axis]
    if len(a) > 1 and order <= iir.MOST_ORDER:
        return iir.filtered(x, _pair(on_host(b), on_host(a))[None], dtype, axis, initial, is_backward)
    if is_backward:
        y, final = _transfer(b, a, dtype, axis, flip(x, axis), initial, False)
        return flip(y, axis), final
    if len(a) > 1:
        pair = _pair(on_host(b), on_host(a))
        b, a = pair[0, : len(b)], pair[1, : len(a)]
    else:
        b = b / a if type(a) is type(b) else uploaded(b, x) / uploaded(a, x)
    # The numerator first. A state is what the past adds to each of the next outputs of that.
    sums = fir.convolved(x, b, dtype, axis, 0, length if initial is None else length + order)
    if initial is not None:
        along(sums, axis, 0, order)[...] += moveaxis(initial, 0, axis)
    y, final = along(sums, axis, 0, length), along(sums, axis, length, None)
    if len(a) - 1 > iir.MOST_ORDER:
        y = iir.fed_back(y, a, axis)
    elif len(a) > 1:
        y = iir.filtered(y, _pair(a[:1], a)[None], dtype, axis, None)[0]
    if initial is not None and len(a) > 1:
        final = final - fir.convolved(y, a, dtype, axis, length, order)
    return y, moveaxis(final, axis, 0)


def _cascade(
    sos: np.ndarray, dtype: DType, axis: int, x: ClArray, initial: ClArray | None, is_backward: bool
) -> tuple[ClArray, Any]:
    sections, finals = _rounded(sos, dtype).reshape(-1, 2, 3), []
    for start in range(0, len(sos), _SECTIONS_IN_A_PASS):
        stop = start + _SECTIONS_IN_A_PASS
        states = None if initial is None else initial[2 * start : 2 * stop]
        x, final = iir.filtered(x, sections[start:stop], dtype, axis, states, is_backward)
        finals.append(final)
    return x, concatenate(finals) if len(finals) > 1 else finals[0]


def _steady_state(b: np.ndarray, a: np.ndarray) -> np.ndarray:
    """The state after an input of ones without end."""
    dtype = np.result_type(b, a, 1.0)
    b, a = _pair(*(each.astype(np.result_type(dtype, float)) for each in (b, a)))
    if a.sum() == 0:
        raise np.linalg.LinAlgError("a filter with a pole at 1 has no steady state")
    return np.cumsum((b - b.sum() / a.sum() * a)[:0:-1])[::-1].astype(dtype)


def _both_ways(run: _Filter, steady: np.ndarray, x: ClArray, axis: int, padtype: Any, padlen: int) -> ClArray:
    if padtype not in _PADDINGS:
        raise ValueError(f"padtype must be 'even', 'odd', 'constant' or None, not {padtype!r}")
    edge, length = 0 if padtype is None else max(0, operator.index(padlen)), x.shape[axis]
    if length <= edge:
        raise ValueError(f"x must be longer than padlen, which is {edge}")
    y, states = extended(x, axis, edge, edge, _PADDINGS[padtype]), constant(steady, x)
    states = views.reshape(states, (len(steady), *[1] * (x.ndim - 1)))
    for end, is_backward in ((0, False), (-1, True)):
        y = run(y, states * moveaxis(y, axis, 0)[end], is_backward)[0]
    return along(y, axis, edge, edge + length)

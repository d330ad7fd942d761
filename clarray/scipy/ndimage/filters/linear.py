"""Correlation and convolution, and the filters that are made of them.

Sums are taken in float64 and in SciPy's order, and each pass is cast to the output's dtype as SciPy's is.
An integer image is truncated, so the last bit of a sum can decide a whole level.
"""

import functools
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.codegen.library.ndimage.windows import NEGLIGIBLE
from clarray.core import elementwise, ufuncs
from clarray.core.array import ClArray
from clarray.routines.operands import as_given, default_float
from clarray.scipy.host import on_host
from clarray.scipy.ndimage import arguments, windows
from clarray.scipy.ndimage.arguments import Output, as_axes, as_input, as_number, as_output, per_axis
from clarray.scipy.ndimage.windows import Fold
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType

#: A filter of real arrays, given the input, the border's constant and the result's dtype.
Pass = Callable[[ClArray, Any, DType], ClArray]

_DIFFERENCE, _SECOND_DIFFERENCE = np.array([-1.0, 0.0, 1.0]), np.array([1.0, -2.0, 1.0])


def in_passes(x: ClArray, passes: Sequence[Pass], output: Any, cval: Any) -> ClArray:
    """Real filters, one after another. They take the parts of a complex array separately."""
    out, cval = as_output(output, x, is_complex=x.dtype.kind == "c"), as_number(cval)

    def filtered(part: ClArray, constant: Any) -> ClArray:
        for each in passes:
            part = each(part, constant, dtypes.real_part(out.stored))
        return part

    if x.dtype.kind == "c":
        return out.filled_by_parts(filtered(x.real, cval.real), filtered(x.imag, cval.imag))
    return out.filled(filtered(x, float(cval)), x)


def _with_weights(x: ClArray, weights: Any, make: Callable[[Any], Pass], output: Any, cval: Any) -> ClArray:
    if weights.dtype.kind != "c":
        return in_passes(x, [make(weights)], output, cval)
    out, cval = as_output(output, x, is_complex=True), as_number(cval)
    real, imag, dtype = make(weights.real), make(weights.imag), dtypes.real_part(out.dtype)
    if x.dtype.kind != "c":
        if np.iscomplexobj(cval):
            raise ValueError("a real input cannot have a complex cval")
        return out.filled_by_parts(real(x, cval, dtype), imag(x, cval, dtype))
    return out.filled_by_parts(
        real(x.real, cval.real, dtype) - imag(x.imag, cval.imag, dtype),
        imag(x.real, cval.real, dtype) + real(x.imag, cval.imag, dtype),
    )


@functools.lru_cache(maxsize=256)
def _terms(weights: bytes) -> tuple[str | None, list[int], np.ndarray]:
    """How the taps of a 1-D filter pair up, their order, and the weight of each term."""
    w = np.frombuffer(weights)
    size, middle = len(w), len(w) // 2
    for pair, sign in (("add", -1), ("subtract", 1)) if size % 2 else ():
        with np.errstate(all="ignore"):
            is_paired = (abs(w[:middle] + sign * w[:middle:-1]) <= NEGLIGIBLE).all()
        if is_paired:
            steps = [middle, *(step for left in range(middle) for step in (left, size - 1 - left))]
            return pair, steps, w[[middle, *range(middle)]]
    return None, [size - 1, *range(size - 1)], np.roll(w, 1)


def along_axis(weights: Any, axis: int, mode: Any, origin: int = 0, step: int = 1) -> Pass:
    """The correlation with real weights along one axis, whose taps are `step` apart."""
    size = (len(weights) - 1) * step + 1

    def correlated(x: ClArray, cval: Any, dtype: DType) -> ClArray:
        work, own = default_float(x), normalize_axis_index(axis, x.ndim)
        source = windows.around_axis(windows.able_to_hold(x, mode, cval), own, size, origin, mode, cval)
        factors: Any
        # Only an integer result is worth a wait for weights, whose symmetry decides the order of the sum.
        if type(weights) is ClArray and dtype.kind == "f":
            pair, steps, factors = None, list(range(len(weights))), weights.astype(work, copy=False)
        else:
            pair, steps, factors = _terms(on_host(weights, float).tobytes())
        fold = Fold(work, "add", "multiply", pair)
        return windows.folded(
            fold, source, step * windows.on_axis(steps, own, x.ndim), x.shape, factors, dtype
        )

    return correlated


def _line_of_weights(weights: Any, x: ClArray) -> Any:
    if (line := as_given(weights, x)).ndim != 1 or not line.size:
        raise RuntimeError(f"the weights must be a 1-D array that is not empty, not of shape {line.shape}")
    return line


def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ClArray:
    """The sum of the conjugate weights times each window along one axis."""
    x = as_input(input, weights, output)
    line = _line_of_weights(weights, x)
    line = line.conj() if line.dtype.kind == "c" else line
    return _with_weights(x, line, lambda part: along_axis(part, axis, mode, origin), output, cval)


def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ClArray:
    """The convolution with 1-D weights along one axis."""
    x = as_input(input, weights, output)
    line = _line_of_weights(weights, x)[::-1]
    (origin,) = arguments.mirrored([origin], line.shape)
    return _with_weights(x, line, lambda part: along_axis(part, axis, mode, origin), output, cval)


def _over_window(weights: Any, mode: Any, origins: Sequence[int]) -> Pass:
    def correlated(x: ClArray, cval: Any, dtype: DType) -> ClArray:
        work, is_on_device = default_float(x), type(weights) is ClArray
        source = windows.around(windows.able_to_hold(x, mode, cval), weights.shape, origins, mode, cval)
        if is_on_device:
            counts, factors = np.ones(weights.shape, bool), weights.astype(work, copy=False).reshape(-1)
        else:
            counts = abs(weights.astype(float)) > NEGLIGIBLE
            factors = weights[counts].astype(float)
        fold = Fold(work, "add", "multiply", skips=is_on_device)
        return windows.folded(fold, source, np.argwhere(counts), x.shape, factors, dtype)

    return correlated


def _correlate(
    input: Any, weights: Any, output: Any, mode: Any, cval: Any, origin: Any, axes: Any, reverses: bool
) -> ClArray:
    x = as_input(input, weights, output)
    axes, weights = as_axes(axes, x.ndim), as_given(weights, x)
    weights = weights.reshape(arguments.window_shape(weights.shape, axes, x.ndim))
    origins = arguments.spread(origin, axes, x.ndim)
    if reverses:
        weights = weights[(slice(None, None, -1),) * x.ndim + (...,)]
        origins = arguments.mirrored(origins, weights.shape)
    elif weights.dtype.kind == "c":
        weights = weights.conj()
    return _with_weights(x, weights, lambda part: _over_window(part, mode, origins), output, cval)


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The sum of the conjugate weights times the window around each element."""
    return _correlate(input, weights, output, mode, cval, origin, axes, False)


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The convolution with weights that have a dimension for each of `axes`."""
    return _correlate(input, weights, output, mode, cval, origin, axes, True)


@functools.lru_cache(maxsize=256, typed=True)
def _gaussian(sigma: Any, order: int, truncate: float, radius: Any) -> np.ndarray:
    """The weights of a correlation with a Gaussian's derivative."""
    radius = int(truncate * float(sigma) + 0.5) if radius is None else radius
    if not isinstance(radius, numbers.Integral) or radius < 0:
        raise ValueError(f"the radius must be an integer from 0 up, not {radius!r}")
    if operator.index(order) < 0:
        raise ValueError("the order of a derivative cannot be negative")
    at, variance = np.arange(int(radius), -int(radius) - 1, -1), sigma * sigma
    bell = np.exp(-0.5 / variance * at**2)
    # Each derivative is the bell times a polynomial: p becomes p' - x p / variance.
    factor = np.polynomial.Polynomial([1.0])
    for _ in range(order):
        factor = factor.deriv() + factor * [0.0, -1 / float(variance)]
    return factor(at) * (bell / bell.sum())


def gaussian_filter1d(
    input: Any,
    sigma: Any,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> ClArray:
    """Smooth along one axis with a Gaussian, or with its derivative of some order."""
    weights = _gaussian(as_number(sigma), order, truncate, radius)
    return in_passes(as_input(input, output), [along_axis(weights, axis, mode)], output, cval)


def gaussian_filter(
    input: Any,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> ClArray:
    """Smooth with a Gaussian, or with its derivatives, one axis after another."""
    x = as_input(input, output)
    axes = as_axes(axes, x.ndim)
    rows = zip(axes, *(per_axis(each, len(axes)) for each in (sigma, order, mode, radius)), strict=True)
    passes = [
        along_axis(_gaussian(width, derivative, truncate, reach), axis, border)
        for axis, width, derivative, border, reach in rows
        if width > 1e-15
    ]
    return in_passes(x, passes, output, cval)


def _mean_along(size: int, axis: int, mode: Any, origin: int) -> Pass:
    def averaged(x: ClArray, cval: Any, dtype: DType) -> ClArray:
        source = windows.around_axis(windows.able_to_hold(x, mode, cval), axis, size, origin, mode, cval)
        total = windows.running(Fold(default_float(x), "add"), source, axis, size)
        return (total / size).astype(dtype, copy=False)

    return averaged


def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> ClArray:
    """The mean of each window along one axis."""
    x = as_input(input, output)
    axis = normalize_axis_index(axis, x.ndim)
    if size < 1:
        raise RuntimeError("a filter's size must be 1 or more")
    return in_passes(x, [_mean_along(operator.index(size), axis, mode, origin)], output, cval)


def uniform_filter(
    input: Any,
    size: Any = 3,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """The mean of the box around each element, one axis after another."""
    x = as_input(input, output)
    axes = as_axes(axes, x.ndim)
    rows = zip(axes, *(per_axis(each, len(axes)) for each in (size, mode, origin)), strict=True)
    passes = [_mean_along(int(n), axis, border, shift) for axis, n, border, shift in rows if n > 1]
    return in_passes(x, passes, output, cval)


def _edges(input: Any, axis: int, output: Any, mode: Any, cval: Any, middle: float) -> ClArray:
    x = as_input(input, output)
    axis, modes = normalize_axis_index(axis, x.ndim), per_axis(mode, x.ndim)
    across = [along_axis(np.array([1, middle, 1]), a, modes[a]) for a in range(x.ndim) if a != axis]
    return in_passes(x, [along_axis(_DIFFERENCE, axis, modes[axis]), *across], output, cval)


def prewitt(
    input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0
) -> ClArray:
    """The central difference along one axis, summed over three elements along each other."""
    return _edges(input, axis, output, mode, cval, 1.0)


def sobel(input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0) -> ClArray:
    """The central difference along one axis, smoothed with 1, 2, 1 along each other."""
    return _edges(input, axis, output, mode, cval, 2.0)


def _derivatives(
    x: ClArray, out: Output, derivative: Callable[..., Any], mode: Any, axes: Any, *others: Any, **named: Any
) -> list[ClArray]:
    """As in SciPy, the first call gets an array to fill, and the others get a dtype."""
    axes = as_axes(axes, x.ndim)
    found: list[ClArray] = []
    for axis, own in zip(axes, per_axis(mode, len(axes)), strict=True):
        if found:
            found.append(derivative(x, axis, out.dtype, own, *others, **named))
        else:
            found.append(elementwise.filled(layout.dense(x.shape, out.dtype), 0, x._storage.tape))
            derivative(x, axis, found[0], own, *others, **named)
    return found


def generic_laplace(
    input: Any,
    derivative2: Callable[..., Any],
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Any = None,
) -> ClArray:
    """The sum over the axes of `derivative2(input, axis, output, mode, cval, ...)`."""
    x = as_input(input, output)
    out = as_output(output, x, is_complex=x.dtype.kind == "c")
    terms = _derivatives(x, out, derivative2, mode, axes, cval, *extra_arguments, **extra_keywords or {})
    return out.filled(functools.reduce(operator.add, terms or [x]), x)


def laplace(
    input: Any, output: Any = None, mode: Any = "reflect", cval: Any = 0.0, *, axes: Any = None
) -> ClArray:
    """The sum of the second differences along the axes."""

    def derivative(x: ClArray, axis: int, *others: Any) -> ClArray:
        return correlate1d(x, _SECOND_DIFFERENCE, axis, *others)

    return generic_laplace(input, derivative, output, mode, cval, axes=axes)


def _gaussian_derivative(order: int, sigma: Any, options: dict[str, Any]) -> Callable[..., ClArray]:
    def derivative(x: ClArray, axis: int, *others: Any) -> ClArray:
        return gaussian_filter(x, sigma, [order * (a == axis) for a in range(x.ndim)], *others, **options)

    return derivative


def gaussian_laplace(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> ClArray:
    """The sum of a Gaussian's second derivatives. Other keywords go to `gaussian_filter`."""
    x = as_input(input, output)
    sigmas = arguments.spread(sigma, as_axes(axes, x.ndim), x.ndim)
    return generic_laplace(x, _gaussian_derivative(2, sigmas, kwargs), output, mode, cval, axes=axes)


def generic_gradient_magnitude(
    input: Any,
    derivative: Callable[..., Any],
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Any = None,
) -> ClArray:
    """The root of the summed squares of `derivative(input, axis, output, mode, cval, ...)`."""
    x = as_input(input, output)
    out = as_output(output, x, is_complex=x.dtype.kind == "c")
    terms = _derivatives(x, out, derivative, mode, axes, cval, *extra_arguments, **extra_keywords or {})
    return out.filled(ufuncs.sqrt(functools.reduce(operator.add, [t * t for t in terms])) if terms else x, x)


def gaussian_gradient_magnitude(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> ClArray:
    """The length of the gradient after Gaussian smoothing. Other keywords go to `gaussian_filter`."""
    derivative = _gaussian_derivative(1, sigma, kwargs)
    return generic_gradient_magnitude(input, derivative, output, mode, cval, axes=axes)

"""Cosine and sine transforms of one axis of a real array, through one Fourier transform each.

The reordering and the twiddle factors are elementwise, so they fuse with the transform and with each other.
A sine transform of type 2 to 4 is the cosine transform with one side reversed and every second sign of the
other side changed.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from clarray.codegen.library.fft.roots import roots
from clarray.core import elementwise, tables, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import reducing
from clarray.core.primitives.choosing import select
from clarray.engine.tape.recorder import Tape
from clarray.fft.transforms import fft, irfft, rfft
from clarray.ir.ops.formulas import Formula, ScalarOp
from clarray.ir.ops.type_rules import Loop
from clarray.routines.creation.arrays import empty, zeros
from clarray.routines.manipulation.joining import concatenate, stack
from clarray.routines.manipulation.slicing import shape_with
from clarray.scipy.host import constant
from clarray.scipy.ramps import ramp
from clarray.spec import dtypes
from clarray.spec.dtypes import DType

_ROOT_2 = math.sqrt(2)
_LONGEST_PRODUCT, _FEWEST_FOR_A_PRODUCT = 32, 1 << 12
_FROM_PARTS = ScalarOp("complex", {"f": Formula("(${S}2)($a, $b)")}, exact=True)


def as_complex(real: ClArray, imaginary: ClArray) -> ClArray:
    """Unlike `real + 1j * imaginary`, this multiplies nothing."""
    dtype = dtypes.canonical(np.result_type(real.dtype, 1j))
    if _fuses_loads(real):
        loop = Loop(_FROM_PARTS, (real.dtype, real.dtype), dtype)
        return elementwise.apply(elementwise.given_loop, (real, imaginary), loop)
    result = empty(real.shape, dtype, device=real.device)
    result.real, result.imag = real, imaginary
    return result


def _fuses_loads(x: ClArray) -> bool:
    """A transform's load has no vectors. So on a CPU, it is faster to store what it loads."""
    return not x._storage.tape.features.is_cpu


def _type_1(x: ClArray, axis: int, scale: float, is_sine: bool, is_orthogonal: bool) -> ClArray:
    """The Fourier transform of the odd or even extension."""
    n = x.shape[axis]
    if is_sine:
        zero = zeros(shape_with(x, axis, 1), x.dtype, device=x.device)
        extended = concatenate([zero, x, zero, -_sliced(x, axis, None, None, -1)], axis)
        return _sliced(rfft(extended, axis=axis).imag, axis, 1, n + 1) * -scale
    extended = concatenate([x, _sliced(x, axis, n - 2, 0, -1)], axis)
    if not is_orthogonal:
        return rfft(extended, axis=axis).real * scale
    weights = select(ramp(x, axis, 0, 2 * n - 2, np.int64) % (n - 1) == 0, x.dtype.type(_ROOT_2), 1)
    return rfft(extended * weights, axis=axis).real * (scale / _sliced(weights, 0, 0, n))


def _type_2(x: ClArray, axis: int, scale: float, is_sine: bool, is_orthogonal: bool) -> ClArray:
    """Makhoul's method: the even elements, and then the odd ones backwards."""
    n, odd = x.shape[axis], _backwards(_sliced(x, axis, 1, None, 2), axis)
    spectrum = rfft(_joined(_sliced(x, axis, 0, None, 2), -odd if is_sine else odd, axis), axis=axis)
    cos, sin = _twiddles(x, axis, 2 * scale, 1 / _ROOT_2 if is_orthogonal else 1)
    real, imaginary = spectrum.real, spectrum.imag
    low = cos * real + sin * imaginary
    high = _sliced(sin * real - cos * imaginary, axis, 1, (n + 1) // 2)
    return concatenate([high, _backwards(low, axis)] if is_sine else [low, _backwards(high, axis)], axis)


def _type_3(x: ClArray, axis: int, scale: float, is_sine: bool, is_orthogonal: bool) -> ClArray:
    """The steps of type 2, transposed."""
    n, x = x.shape[axis], _backwards(x, axis) if is_sine else x
    zero = zeros(shape_with(x, axis, 1), x.dtype, device=x.device)
    low = _sliced(x, axis, 0, n // 2 + 1)
    high = concatenate([zero, _sliced(_backwards(x, axis), axis, 0, n // 2)], axis)
    cos, sin = _twiddles(x, axis, scale, _ROOT_2 if is_orthogonal else 1)
    folded = irfft(as_complex(cos * low + sin * high, sin * low - cos * high), n, axis, "forward")
    odd = _sliced(_backwards(folded, axis), axis, 0, n // 2)
    return _interleaved(_sliced(folded, axis, 0, (n + 1) // 2), -odd if is_sine else odd, axis, n)


def _type_4(x: ClArray, axis: int, scale: float, is_sine: bool, is_orthogonal: bool) -> ClArray:
    """An even length is a complex transform of half that. An odd one is half of a type 2 of twice that."""
    n = x.shape[axis]
    if n % 2:
        padded = concatenate([x, zeros(x.shape, x.dtype, device=x.device)], axis)
        return _sliced(_type_2(padded, axis, scale, is_sine, False), axis, int(not is_sine), None, 2).copy()
    first, second = (_sliced(each, axis, 0, None, 2) for each in (x, _backwards(x, axis)))
    pairs = as_complex(second, first) if is_sine else as_complex(first, second)
    steps = ramp(x, axis, 0, n // 2, x.dtype)
    spectrum = fft(pairs * as_complex(*_circle((steps + 0.25) * (-math.pi / n), 1)), axis=axis)
    (cos, sin), real, imaginary = _circle(steps * (math.pi / n), 2 * scale), spectrum.real, spectrum.imag
    odd = cos * imaginary - sin * real if is_sine else sin * real - cos * imaginary
    return _interleaved(cos * real + sin * imaginary, _backwards(odd, axis), axis, n)


#: Each takes the array, the axis, a factor, whether it is a sine transform, and whether it is orthogonal.
_BY_TYPE: dict[int, Callable[[ClArray, int, float, bool, bool], ClArray]] = {
    1: _type_1,
    2: _type_2,
    3: _type_3,
    4: _type_4,
}


def transformed(
    x: ClArray, kind: int, axis: int, scale: float, is_sine: bool, is_orthogonal: bool
) -> ClArray:
    """On a CPU many short lines, such as the rows of an image's blocks, take one product with a matrix."""
    n = x.shape[axis]
    if n > _LONGEST_PRODUCT or x.size < _FEWEST_FOR_A_PRODUCT or not x._storage.tape.features.is_cpu:
        return _BY_TYPE[kind](x, axis, scale, is_sine, is_orthogonal)
    matrix = constant(_matrix(kind, n, is_sine, is_orthogonal) * scale, x, x.dtype)
    if axis == x.ndim - 1:
        return views.owning((x.reshape(-1, n) @ matrix.T).reshape(x.shape))
    return views.owning((matrix @ x.reshape(-1, n, math.prod(x.shape[axis + 1 :]))).reshape(x.shape))


@functools.lru_cache(maxsize=64)
def _matrix(kind: int, n: int, is_sine: bool, is_orthogonal: bool) -> np.ndarray:
    """A row for each result."""
    shift = 2 * is_sine  # these count half steps
    rows, columns = (2 * np.arange(n) + (1 if kind in odd else shift) for odd in ((3, 4), (2, 4)))
    period = 8 * (n if kind != 1 else n + 1 if is_sine else n - 1)
    phases = roots(np.outer(rows, columns), period)
    matrix = 2 * (-phases.imag if is_sine else phases.real)
    # These elements are their own mirror images.
    ends = ([] if is_sine else [0, -1]) if kind == 1 else [-is_sine]
    if kind in (1, 3):
        matrix[:, ends] /= _ROOT_2 if is_orthogonal else 2
    if kind in (1, 2) and is_orthogonal:
        matrix[ends] /= _ROOT_2
    return matrix


def _twiddles(x: ClArray, axis: int, scale: float, first: float) -> tuple[ClArray, ClArray]:
    """Those of types 2 and 3. The constant term has the further factor `first`."""
    n, later_axes = x.shape[axis], x.ndim - axis - 1
    return tables.kept(n * x.itemsize, _new_twiddles, x._storage.tape, x.dtype, n, later_axes, scale, first)


def _new_twiddles(
    tape: Tape, dtype: DType, n: int, later_axes: int, scale: float, first: float
) -> tuple[ClArray, ClArray]:
    steps = reducing.counter((n // 2 + 1, *[1] * later_axes), dtype, tape)
    cos, sin = _circle(steps * (math.pi / (2 * n)), scale)
    return cos if first == 1 else select(steps == 0, scale * first, cos), sin


def _circle(angles: ClArray, radius: float) -> tuple[ClArray, ClArray]:
    return ufuncs.cos(angles) * radius, ufuncs.sin(angles) * radius


def _sliced(x: ClArray, axis: int, start: int | None, stop: int | None, step: int = 1) -> ClArray:
    return x[(slice(None),) * axis + (slice(start, stop, step),)]


def _backwards(x: ClArray, axis: int) -> ClArray:
    return _sliced(x, axis, None, None, -1)


def _joined(first: ClArray, second: ClArray, axis: int) -> ClArray:
    if _fuses_loads(first):
        return concatenate([first, second], axis)
    middle = first.shape[axis]
    result = empty(shape_with(first, axis, middle + second.shape[axis]), first.dtype, device=first.device)
    _sliced(result, axis, 0, middle)[...] = first
    _sliced(result, axis, middle, None)[...] = second
    return result


def _interleaved(even: ClArray, odd: ClArray, axis: int, n: int) -> ClArray:
    if n % 2 == 0 and not even._storage.tape.features.is_cpu:  # one pass, which writes whole cache lines
        return views.owning(stack([even, odd], axis + 1).reshape(shape_with(even, axis, n)))
    result = empty(shape_with(even, axis, n), even.dtype, device=even.device)
    _sliced(result, axis, 0, None, 2)[...] = even
    _sliced(result, axis, 1, None, 2)[...] = odd
    return result

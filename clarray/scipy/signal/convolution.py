"""SciPy's convolutions and correlations: their modes, methods and dtypes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from clarray.core import ufuncs, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.routines.creation.arrays import arange, zeros
from clarray.routines.manipulation.shapes import flip
from clarray.routines.operands import as_inexact, promoted
from clarray.routines.support.timing import benchmark
from clarray.scipy.host import on_host
from clarray.scipy.signal import direct_convolution, fast_convolution
from clarray.spec.dtypes import FLOAT32, INT64, kind_of, real_part

_BORDERS = {
    **dict.fromkeys(("fill", "pad"), "constant"),
    **dict.fromkeys(("wrap", "circular"), "wrap"),
    **dict.fromkeys(("symm", "symmetric"), "symmetric"),
}
#: The direct method is the faster up to so many taps along one axis, or over several, or so many products.
_MOST_IN_A_ROW, _MOST_IN_A_BLOCK, _FEW_PRODUCTS = 256, 64, 1 << 22
#: Up to so many taps SciPy may sum a 1-D signal directly, which keeps a NaN or an infinity to its windows.
_MOST_KEPT_LOCAL = 1024
#: Transforms in float64 round to the right integers if no sum of products can be above this.
_LARGEST_EXACT = 2**44


def convolve(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> ClArray:
    """The convolution of two arrays of as many dimensions, by sums or by Fourier transforms."""
    a, b = _operands(in1, in2)
    if not a.ndim:
        return a * b
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"method must be 'auto', 'direct' or 'fft', not {method!r}")
    ranges, dtype = _ranges(a, b, mode, range(a.ndim)), promoted(a, a.dtype, b.dtype)
    if not (a.size and b.size):
        raise ValueError("an array to convolve cannot be empty")
    if method == "direct" or (method == "auto" and choose_conv_method(a, b, mode) == "direct"):
        return direct_convolution.convolved(a, b, dtype, ranges)
    result = fftconvolve(a, b, mode)
    if dtype.kind in "biu":
        result = ufuncs.rint(result).astype(INT64)
    return result.astype(dtype, copy=False)


def correlate(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> ClArray:
    """The cross-correlation of two arrays: the convolution with `in2` reversed and conjugated."""
    a, b = _operands(in1, in2)
    return convolve(a, _mirrored(b), mode, method)


def fftconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> ClArray:
    """The convolution along `axes`, by Fourier transforms. The other axes broadcast."""
    a, b = _operands(in1, in2)
    if not a.ndim:
        return a * b
    if not (a.size and b.size):
        return zeros(0, device=a.device)
    if not (axes := normalize_axis_tuple(range(a.ndim) if axes is None else axes, a.ndim)):
        raise ValueError("axes cannot be empty")
    axes = [axis for axis in axes if a.shape[axis] > 1 and b.shape[axis] > 1]
    for axis, lengths in enumerate(zip(a.shape, b.shape, strict=True)):
        if axis not in axes and lengths[0] != lengths[1] and 1 not in lengths:
            raise ValueError(f"the shapes {a.shape} and {b.shape} do not broadcast along axis {axis}")
    ranges, shape = dict(zip(axes, _ranges(a, b, mode, axes), strict=True)), a.shape
    if axes:
        real = promoted(a, *(real_part(as_inexact(x).dtype) for x in (a, b)), FLOAT32)
        a, b = (x.astype(promoted(x, real, 1j if x.dtype.kind == "c" else 1), copy=False) for x in (a, b))
    result = fast_convolution.convolved(a, b, ranges) if axes else a * b
    if mode == "same":  # it is also cut along the axes that were broadcast
        result = result[
            tuple(slice((n - m) // 2, (n + m) // 2) for n, m in zip(result.shape, shape, strict=True))
        ]
    return views.owning(views.in_order(result, "C"))


def oaconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> ClArray:
    """As `fftconvolve`, which already takes overlapping blocks where one array is much the longer."""
    return fftconvolve(in1, in2, mode, axes)


def convolve2d(in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0) -> ClArray:
    """The convolution of two matrices by sums. `boundary` says how `in1` goes on beyond its edges."""
    a, b = _operands(in1, in2)
    return _of_matrices(a, b, _ranges(a, b, mode, range(a.ndim)), mode, boundary, fillvalue)


def correlate2d(
    in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0
) -> ClArray:
    """The cross-correlation of two matrices by sums."""
    a, b = _operands(in1, in2)
    ranges = _ranges(a, b, mode, range(a.ndim))
    if mode == "same":  # an even length has its centre on the other side than in `correlate`
        ranges = [(m // 2, n) for n, m in zip(a.shape, b.shape, strict=True)]
    result = _of_matrices(a, _mirrored(b), ranges, mode, boundary, fillvalue)
    # Where SciPy swaps the operands, it conjugates the wrong one.
    return result.conj() if mode == "valid" and b.size > a.size and result.dtype.kind == "c" else result


def choose_conv_method(in1: Any, in2: Any, mode: str = "full", measure: bool = False) -> Any:
    """The faster of "direct" and "fft" on a device. With `measure`, also the seconds that each took."""
    a, b = _operands(in1, in2)
    if measure:
        times = {
            method: benchmark(convolve, (a, b, mode, method), n_repeat=3, n_warmup=1).median
            for method in ("fft", "direct")
        }
        return min(times, key=times.__getitem__), times
    small = min(a, b, key=lambda x: x.size)
    results = math.prod(count for _, count in _ranges(a, b, mode, range(a.ndim)))
    most = _MOST_IN_A_ROW if small.size in small.shape else _MOST_IN_A_BLOCK
    if min(small.size, results) <= most or small.size * results <= _FEW_PRODUCTS:
        return "direct"
    if (kind := kind_of(np.result_type(a.dtype, b.dtype))) in "fc":
        is_short = a.ndim == 1 and min(small.size, results) <= _MOST_KEPT_LOCAL
        return "direct" if is_short and not (ufuncs.isfinite(a).all() & ufuncs.isfinite(b).all()) else "fft"
    if kind == "b" or not a.device.features.fp64:
        return "direct"
    bound = abs(as_inexact(a)).max() * abs(as_inexact(b)).max() * small.size
    return "fft" if bound <= _LARGEST_EXACT else "direct"


def correlation_lags(in1_len: int, in2_len: int, mode: str = "full") -> ClArray:
    """The lag of each element of a 1-D `correlate`."""
    start, count = _range(in1_len, in2_len, mode)
    if mode == "same":
        start = (in1_len + in2_len - 1) // 2 - in1_len // 2
    return arange(start - in2_len + 1, start - in2_len + 1 + count)


def _operands(in1: Any, in2: Any) -> tuple[ClArray, ClArray]:
    a, b = as_array_beside(in1, in2), as_array_beside(in2, in1)
    if a.ndim != b.ndim:
        raise ValueError(f"in1 and in2 must have as many dimensions, but have {a.ndim} and {b.ndim}")
    return a, b


def _mirrored(b: ClArray) -> ClArray:
    return flip(b.conj() if b.dtype.kind == "c" else b)


def _range(n: int, m: int, mode: str) -> tuple[int, int]:
    """The first element of the full convolution that a mode keeps, and how many."""
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"mode must be 'valid', 'same' or 'full', not {mode!r}")
    return {"full": (0, n + m - 1), "same": ((m - 1) // 2, n), "valid": (min(n, m) - 1, abs(n - m) + 1)}[mode]


def _ranges(a: ClArray, b: ClArray, mode: str, axes: Sequence[int]) -> list[tuple[int, int]]:
    _range(1, 1, mode)
    excess = [a.shape[axis] - b.shape[axis] for axis in axes]
    if mode == "valid" and excess and min(excess) < 0 < max(excess):
        raise ValueError(
            "in the mode 'valid', one array must be at least as long as the other along every axis"
        )
    return [_range(a.shape[axis], b.shape[axis], mode) for axis in axes]


def _of_matrices(
    a: ClArray, b: ClArray, ranges: list[tuple[int, int]], mode: str, boundary: str, fillvalue: Any
) -> ClArray:
    if a.ndim != 2:
        raise ValueError(f"in1 and in2 must be matrices, but have {a.ndim} dimensions")
    if boundary not in _BORDERS:
        raise ValueError(f"boundary must be 'fill', 'wrap' or 'symm', not {boundary!r}")
    dtype, border = promoted(a, a.dtype, b.dtype), _BORDERS[boundary]
    if dtype.char in "?e":
        raise ValueError(f"as in SciPy, matrices of {dtype} cannot be convolved: convert one of them")
    fill = on_host(fillvalue if border == "constant" else 0)
    if fill.size != 1 or (fill.dtype.kind == "c" and dtype.kind != "c"):
        raise ValueError(f"fillvalue must be one number that can be cast to {dtype}")
    if not (a.size and b.size):
        return zeros([count for _, count in ranges], dtype, device=a.device)
    if mode == "valid":
        return direct_convolution.convolved(a, b, dtype, ranges)
    return direct_convolution.convolved(a, b, dtype, ranges, border, fill.astype(dtype).reshape(())[()])

"""Convolution through Fourier transforms: of the whole arrays, or of overlapping blocks of the longer one."""

from clarray import fft
from clarray.core.array import ClArray
from clarray.lib.stride_tricks import sliding_window_view
from clarray.routines.manipulation.shapes import expand_dims, moveaxis
from clarray.routines.manipulation.slicing import along
from clarray.scipy.fft import next_fast_len
from clarray.scipy.signal.extension import extended
from clarray.spec.dtypes import kind_of

#: A block of this length is still transformed in one pass over memory.
_LEAST_BLOCK, _BLOCK = 256, 4096
#: For each axis that is convolved, the first element of the full convolution that is wanted, and their count.
Ranges = dict[int, tuple[int, int]]


def convolved(a: ClArray, b: ClArray, ranges: Ranges) -> ClArray:
    """The arrays have one precision, and broadcast along the other axes."""
    ranges = dict(sorted(ranges.items()))
    axis = max(ranges, key=lambda axis: max(a.shape[axis], b.shape[axis]) / min(a.shape[axis], b.shape[axis]))
    if a.shape[axis] < b.shape[axis]:
        a, b = b, a
    overlap, (start, count) = b.shape[axis] - 1, ranges[axis]
    block = max(_LEAST_BLOCK, min(_BLOCK, 16 << overlap.bit_length()), 2 << overlap.bit_length())
    if count < 8 * block or (len(ranges) > 1 and count < 4 * _BLOCK):
        return _circular(a, b, ranges)
    # Overlap-save. The start of each block's circular convolution is spoilt, and the rest is the answer.
    step = block - overlap - overlap % 2
    blocks, lead = -(-count // step), block - step
    before, after = lead - start, start + blocks * step - a.shape[axis]
    a = along(a, axis, max(0, -before), a.shape[axis] + min(0, after))
    a = extended(a, axis, max(0, before), max(0, after), "constant")
    windows = sliding_window_view(a, block, axis)[(slice(None),) * axis + (slice(None, None, step),)]
    within = {other + (other >= axis): wanted for other, wanted in ranges.items()} | {axis + 1: (lead, step)}
    parts = _circular(moveaxis(windows, -1, axis + 1), expand_dims(b, axis), within)
    return along(parts.reshape(*parts.shape[:axis], blocks * step, *parts.shape[axis + 2 :]), axis, 0, count)


def _circular(a: ClArray, b: ClArray, ranges: Ranges) -> ClArray:
    is_real, axes = kind_of(a.dtype) == kind_of(b.dtype) == "f", list(ranges)
    lengths = [_length(a.shape[axis], b.shape[axis], *ranges[axis], is_real) for axis in axes]
    forward, inverse = (fft.rfftn, fft.irfftn) if is_real else (fft.fftn, fft.ifftn)
    result = inverse(forward(a, lengths, axes) * forward(b, lengths, axes), lengths, axes)
    for axis, (start, count) in ranges.items():
        result = along(result, axis, start, start + count)
    return result


def _length(n: int, m: int, start: int, count: int, is_real: bool) -> int:
    """A fast length at which what wraps around misses the wanted range. Real data is faster if it is even."""
    least = max(start + count, n + m - 1 - start)
    return 2 * next_fast_len(-(-least // 2), True) if is_real else next_fast_len(least, True)

"""Where the elements of an array lie, and the stride arithmetic behind views."""

import functools
import math
import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from clarray.spec.dtypes import DType

Shape = tuple[int, ...]
Strides = tuple[int, ...]

MAX_DIMS = 64
#: The size of a cache with shapes for keys. It holds a loop that changes them some thousands of times.
MOST_CACHED = 1 << 15
_SURELY_FITS = sys.maxsize // 16  # elements of any dtype


class Layout:
    """A shape, a dtype and strides in bytes, without an offset.

    Make one with `strided` or `dense`. They intern it, so caches can key on identity. Equal layouts
    may still be two objects, which only costs a cache miss.
    """

    __slots__ = ("dtype", "element_copy", "is_dense", "nbytes", "outline", "shape", "size", "strides")

    def __init__(self, shape: Shape, dtype: DType, strides: Strides) -> None:
        self.shape = shape
        self.dtype = dtype
        self.strides = strides
        self.size = size = math.prod(shape)
        self.nbytes = size * dtype.itemsize
        #: Whether the elements fill `nbytes` bytes from the offset on, in some order of the axes.
        self.is_dense = not size or _has_no_gaps(shape, strides, dtype.itemsize)
        self.outline: tuple[Any, Sequence[int]] | None = None
        #: The operation that reads one element, for whoever records those to keep here.
        self.element_copy: Any = None

    def outlined(self) -> tuple[Any, Sequence[int]]:
        """What is left of it without its sizes, and those, in elements. `outline` keeps them."""
        itemsize, sizes = self.dtype.itemsize, [self.size, *self.shape]
        for stride in self.strides:
            sizes.append(stride // itemsize)
        self.outline = (self.dtype, len(sizes), self.is_dense), sizes
        return self.outline

    def resized(self, size: Callable[[int], Any]) -> "Layout":
        """A stand-in whose sizes, as `outlined` lists them, have gone through `size`."""
        new, itemsize = Layout.__new__(Layout), self.dtype.itemsize
        new.dtype, new.size, new.shape = self.dtype, size(self.size), tuple(map(size, self.shape))
        new.nbytes, new.is_dense = new.size * itemsize, self.is_dense
        new.strides = tuple(size(stride // itemsize) * itemsize for stride in self.strides)
        return new

    def __repr__(self) -> str:
        return f"Layout({self.shape}, {self.dtype}, {self.strides})"

    def is_contiguous(self, order: Sequence[int]) -> bool:
        """Whether the elements have no gaps when the axes are nested in `order`, outermost first."""
        expected = self.dtype.itemsize
        for axis in reversed(order):
            if self.shape[axis] != 1 and self.strides[axis] != expected:
                return self.size == 0
            expected *= self.shape[axis]
        return True

    @property
    def c_contiguous(self) -> bool:
        return self.is_contiguous(range(len(self.shape)))

    @property
    def f_contiguous(self) -> bool:
        return self.is_contiguous(range(len(self.shape))[::-1])

    def broadcast_strides(self, shape: Shape) -> Strides:
        """The strides of this layout broadcast to `shape`, to which it must be broadcastable."""
        if shape == self.shape and 1 not in shape:
            return self.strides
        own = (0 if n == 1 else stride for n, stride in zip(self.shape, self.strides, strict=True))
        return (0,) * (len(shape) - len(self.shape)) + tuple(own)


def _has_no_gaps(shape: Shape, strides: Strides, step: int) -> bool:
    for stride, n in sorted(zip(strides, shape)):  # noqa: B905 (the check would double the time)
        if n != 1:
            if stride != step:
                return False
            step *= n
    return True


@functools.lru_cache(maxsize=MOST_CACHED)
def strided(shape: Shape, dtype: DType, strides: Strides) -> Layout:
    # A NumPy integer equals its int, so whatever is kept here is served for both.
    return Layout(tuple(map(operator.index, shape)), dtype, tuple(map(operator.index, strides)))


@functools.lru_cache(maxsize=MOST_CACHED)
def dense(shape: Shape, dtype: DType, order: tuple[int, ...] | None = None) -> Layout:
    """The layout of a new array whose axes are nested in `order` (by default C order)."""
    shape = tuple(map(operator.index, shape))
    if len(shape) > MAX_DIMS or min(shape, default=1) < 1 or math.prod(shape) > _SURELY_FITS:
        check_size(shape, dtype)
    return strided(shape, dtype, dense_strides(shape, dtype.itemsize, order))


def dense_strides(shape: Shape, itemsize: int, order: Sequence[int] | None = None) -> Strides:
    strides = [0] * len(shape)
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = itemsize
        itemsize *= shape[axis] or 1
    return tuple(strides)


def check_size(shape: Shape, dtype: DType) -> None:
    if len(shape) > MAX_DIMS:
        raise ValueError(f"an array has at most {MAX_DIMS} dimensions, not {len(shape)}")
    if any(n < 0 for n in shape):
        raise ValueError(f"negative dimensions are not allowed: {shape}")
    if math.prod(n or 1 for n in shape) * dtype.itemsize > sys.maxsize:
        raise ValueError(f"an array of shape {shape} and dtype {dtype} is too big")


def as_shape(shape: Any) -> Shape:
    """An integer or a sequence of integers, as a tuple of ints."""
    if type(shape) is int:
        return (shape,)
    if type(shape) is not tuple and type(shape) is not list:
        if isinstance(shape, Iterator):
            raise TypeError("a shape is an integer or a sequence of integers, not an iterator")
        is_single = getattr(shape, "ndim", None) == 0 or not isinstance(shape, Iterable)
        shape = (shape,) if is_single else tuple(shape)
    if bool in map(type, shape):
        raise TypeError("a shape is made of integers, not booleans")
    return tuple(map(operator.index, shape))


def broadcast_shapes(*shapes: Shape) -> Shape:
    if len(distinct := {*shapes, ()}) <= 2:
        return max(distinct)
    ndim = max(map(len, shapes))
    result = [1] * ndim
    for shape in shapes:
        for axis, n in enumerate(shape, ndim - len(shape)):
            if result[axis] == 1:
                result[axis] = n
            elif n not in (1, result[axis]):
                listed = " ".join(map(str, shapes))
                raise ValueError(f"operands could not be broadcast together with shapes {listed}")
    return tuple(result)


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(n in (1, wanted) for n, wanted in pairs)


def memory_order(ndim: int, operands: Sequence[Strides]) -> tuple[int, ...]:
    """The axes from outermost to innermost, as NumPy's order "K" nests them for these operands.

    A zero stride has no say, and C order wins wherever the operands disagree.
    """
    if ndim < 2:
        return (0,) * ndim
    inner_first: list[int] = []
    for axis in reversed(range(ndim)):
        place = len(inner_first)
        for index in reversed(range(len(inner_first))):
            other = inner_first[index]
            votes = [abs(s[other]) > abs(s[axis]) for s in operands if s[axis] and s[other]]
            if False in votes:
                break
            if votes:
                place = index
        inner_first.insert(place, axis)
    return tuple(reversed(inner_first))


def reshaped_strides(layout: Layout, shape: Shape) -> Strides | None:
    """Strides that show the same elements in C order under `shape`, or None if that needs a copy."""
    if layout.c_contiguous:
        return dense_strides(shape, layout.dtype.itemsize)
    runs: list[tuple[int, int]] = []  # (length, step) of each evenly spaced run of axes
    for n, stride in zip(layout.shape, layout.strides, strict=True):
        if n != 1:
            merges = bool(runs) and runs[-1][1] == n * stride
            runs.append((n * runs.pop()[0] if merges else n, stride))
    strides = []
    left, step = runs.pop()
    for n in reversed(shape):
        if left == 1 and n != 1:
            left, step = runs.pop()
        if left % n:
            return None
        strides.append(step)
        left, step = left // n, step * n
    return tuple(reversed(strides))


def byte_bounds(layout: Layout, offset: int, period: int = 0) -> tuple[int, int]:
    """The first byte that a view touches, and the one after its last, less whole steps of `period`."""
    if layout.size == 0:
        return offset, offset
    low, high = offset, offset + layout.dtype.itemsize
    for n, stride in zip(layout.shape, layout.strides):  # noqa: B905
        if not period or stride % period:
            if stride < 0:
                low += (n - 1) * stride
            else:
                high += (n - 1) * stride
    return low, high


def may_overlap_itself(layout: Layout) -> bool:
    """False only if no two elements share a byte."""
    if layout.is_dense:
        return False
    reach = layout.dtype.itemsize
    for stride, n in sorted(zip(map(abs, layout.strides), layout.shape)):  # noqa: B905
        if n > 1 and stride < reach:
            return True
        reach += (n - 1) * stride
    return False


@functools.lru_cache(maxsize=MOST_CACHED)
def are_apart(first: Layout, second: Layout, distance: int) -> bool:
    """True only if no byte is in both views, of which the second starts `distance` bytes further on.

    It knows separate stretches of memory, and interleaved ones such as the columns of a matrix.
    """
    (start, end), (other_start, other_end) = byte_bounds(first, 0), byte_bounds(second, distance)
    if end <= other_start or other_end <= start:
        return True
    for period in map(abs, first.strides):
        if period > first.dtype.itemsize:
            start, end = byte_bounds(first, 0, period)
            other_start, other_end = byte_bounds(second, distance, period)
            if end - start <= (other_start - start) % period <= period - (other_end - other_start):
                return True
    return False

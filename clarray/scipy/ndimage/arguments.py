"""The arguments that these functions share, with SciPy's checks and its types of exception."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from clarray.core import conversion, elementwise, precision
from clarray.core.array import ClArray
from clarray.core.primitives import reducing
from clarray.core.warning import warn
from clarray.routines.operands import is_on_device
from clarray.scipy.host import on_host
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, COMPLEX64, INT32, UINT8, DType, is_half
from clarray.spec.layout import Shape

_MODES = ("constant", "grid-constant", "nearest", "mirror", "reflect", "wrap", "grid-wrap")


def as_input(input: Any, *others: Any) -> ClArray:
    x = conversion.as_array_beside(input, *others)
    refuse_half(x.dtype)
    return x


def as_real_input(input: Any, *others: Any) -> ClArray:
    if (x := as_input(input, *others)).dtype.kind == "c":
        raise TypeError("this function takes no complex input")
    return x


def refuse_half(dtype: DType) -> None:
    if is_half(dtype):
        raise RuntimeError(f"ndimage does not support {dtype}: convert to float32")


def as_number(value: Any) -> Any:
    return value.item() if isinstance(value, ClArray | np.ndarray) else value


def is_sequence(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0


def per_axis(value: Any, count: int) -> list[Any]:
    """One value for all axes, or one for each."""
    value = on_host(value) if is_on_device(value) else value
    if not is_sequence(value):
        return [value[()] if isinstance(value, np.ndarray) else value] * count
    if len(values := list(value)) != count:
        raise RuntimeError(f"a sequence must have one value for each of {count} axes, not {len(values)}")
    return values


def as_axes(axes: Any, ndim: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(ndim))
    if not (np.isscalar(axes) or isinstance(axes, Iterable)):
        raise ValueError("axes must be an integer, a sequence of integers, or None")
    several: Any = axes if is_sequence(axes) else [axes]
    given = [operator.index(axis) for axis in several]
    if any(not -ndim <= axis < ndim for axis in given):
        raise ValueError(f"the axes {given} are out of range for {ndim} dimensions")
    if len(set(found := tuple(axis % ndim for axis in given))) < len(found):
        raise ValueError("axes must be unique")
    return found


def as_mode(mode: Any) -> str:
    if not isinstance(mode, str) or mode not in (*_MODES, "grid-mirror"):
        raise RuntimeError(f"mode must be one of {', '.join(_MODES)}; not {mode!r}")
    return "reflect" if mode == "grid-mirror" else mode


def spread(values: Any, axes: Sequence[int], ndim: int, default: Any = 0) -> list[Any]:
    """A value for every axis, from those for some."""
    given = per_axis(values, len(axes))
    if len(axes) == ndim:  # SciPy then ignores their order
        return given
    by_axis = dict(zip(axes, given, strict=True))
    return [by_axis.get(axis, default) for axis in range(ndim)]


def window_shape(shape: Shape, axes: Sequence[int], ndim: int) -> Shape:
    """That of a footprint over some axes, with a 1 for each other. Its own axes keep their order."""
    if len(shape) != len(axes) or 0 in shape:
        raise RuntimeError(f"a filter over {len(axes)} axes cannot have the shape {shape}")
    return tuple(spread(shape, sorted(axes), ndim, 1))


def as_footprint(size: Any, footprint: Any, axes: Sequence[int], ndim: int) -> np.ndarray:
    """The footprint, or else a box of that size, with an axis for each of the input's."""
    if footprint is None and size is None:
        raise RuntimeError("either a size or a footprint is needed")
    mask = np.ones(per_axis(size, len(axes)), bool) if footprint is None else on_host(footprint, bool)
    return mask.reshape(window_shape(mask.shape, axes, ndim))


def mirrored(origins: Sequence[int], shape: Sequence[int]) -> list[int]:
    """The origins of a window that has been reversed."""
    return [-origin - (n + 1) % 2 for origin, n in zip(origins, shape, strict=True)]


def indices_along(x: ClArray, axis: int, dtype: DType = INT32) -> ClArray:
    """The indices of one axis, in a shape that broadcasts against `x`."""
    return reducing.counter((x.shape[axis],) + (1,) * (x.ndim - axis - 1), dtype, x._storage.tape)


def warn_if_both(size: Any, footprint: Any) -> None:
    if size is not None and footprint is not None:
        warn("size is ignored, since there is a footprint", UserWarning)


class Output(NamedTuple):
    """Where a result goes: into the caller's array, or into a new one."""

    dtype: DType
    array: ClArray | None

    @property
    def stored(self) -> DType:
        """The dtype between a filter's passes. SciPy casts to a bool as to a byte, so 0.5 is false."""
        return UINT8 if self.dtype == BOOL else self.dtype

    def filled(self, result: ClArray, source: ClArray | None = None) -> ClArray:
        """`result` is a temporary, unless it is `source`."""
        if self.array is not None:
            return elementwise.apply_into(self.array, elementwise.copying, (result,))
        wanted = layout.dense(result.shape, self.dtype)
        is_ready = result._layout is wanted and result is not source and result.ndim and result.base is None
        return result if is_ready else elementwise.cast(result, wanted)

    def filled_by_parts(self, real: ClArray, imag: ClArray) -> ClArray:
        result = conversion.new(layout.dense(real.shape, self.dtype), real._storage.tape)
        result.real[...], result.imag[...] = real, imag
        return self.filled(result)


def as_output(output: Any, x: ClArray, shape: Shape | None = None, is_complex: bool = False) -> Output:
    """From a caller's `output`: an array, a dtype, or None for the dtype of `x`."""
    if isinstance(output, ClArray | np.ndarray):
        elementwise.check_writable(output)
        assert isinstance(output, ClArray)
        if output.shape != (wanted := x.shape if shape is None else shape):
            raise RuntimeError(f"the output has the shape {output.shape}, not {wanted}")
        found = Output(output.dtype, output)
    else:
        dtype = x.dtype if output is None else np.dtype(output)
        if is_complex and dtype.kind != "c" and not isinstance(output, str):
            if output is not None:
                warn("the output's dtype is promoted to a complex one", UserWarning)
            dtype = np.promote_types(dtype, COMPLEX64)
        found = Output(precision.on_device(dtype, x._storage.tape, asked=False), None)
    refuse_half(found.dtype)
    if is_complex != (found.dtype.kind == "c"):
        raise RuntimeError(f"the output must be {'complex' if is_complex else 'real'}, not {found.dtype}")
    return found

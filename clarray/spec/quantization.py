"""How stored integers stand for real numbers."""

import numbers
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from clarray.spec import dtypes
from clarray.spec.dtypes import FLOAT32, DType
from clarray.spec.layout import Shape
from clarray.spec.stored_types import StoredType


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Quantization:
    """`real = scale * (stored - zero_point)`, by ONNX's rules.

    One scale serves the whole tensor. With `axis` there is one for each index along that axis. With
    `block_size` there is one for each run of that length along `axis` (by default the last), in an array
    with the tensor's shape on the other axes. The zero point is one integer, or has the shape of the scales.
    Arrays, on the host or on a device, are copied.
    """

    scale: Any
    zero_point: Any
    axis: int | None
    block_size: int | None
    #: The least and the greatest zero point, or bounds on them.
    _zero_range: tuple[int, int]

    def __init__(
        self, scale: Any, zero_point: Any = 0, axis: int | None = None, block_size: int | None = None
    ) -> None:
        scale, zero_point = _scales(scale), _zero_points(zero_point)
        axis, block_size = checked_axis(axis, block_size)
        shape, zero_shape = (getattr(each, "shape", ()) for each in (scale, zero_point))
        if zero_shape not in ((), shape):
            raise ValueError(f"zero points of shape {zero_shape} do not go with scales of shape {shape}")
        if axis is None and shape not in ((), (1,)):
            raise ValueError(f"scales of shape {shape} need an axis")
        zero_range = _range_of(zero_point)
        vars(self).update(
            scale=scale, zero_point=zero_point, axis=axis, block_size=block_size, _zero_range=zero_range
        )

    @classmethod
    def _trusted(
        cls, scale: Any, zero_point: Any, axis: int | None, block_size: int | None, stored: StoredType
    ) -> "Quantization":
        """From values that are good for `stored`, and that nobody changes: this neither waits nor copies."""
        self, scale, zero_point = object.__new__(cls), _frozen(scale), _frozen(zero_point)
        vars(self).update(
            scale=scale, zero_point=zero_point, axis=axis, block_size=block_size, _zero_range=stored.limits
        )
        return self

    @property
    def _real_dtype(self) -> DType:
        return getattr(self.scale, "dtype", FLOAT32)

    def _check(self, shape: Shape, stored: StoredType) -> None:
        if stored.limits is None:
            raise ValueError(f"{stored.name} holds its own scales, so it takes no quantization")
        low, high = stored.limits
        if not all(low <= end <= high for end in self._zero_range):
            for end in _range_of(self.zero_point):
                if not low <= end <= high:
                    raise ValueError(f"a zero point of {stored.name} must be from {low} to {high}, not {end}")
        given, wanted = getattr(self.scale, "shape", ()), scales_shape(shape, self.axis, self.block_size)
        if given != wanted and self.axis is not None and (given or self.block_size):
            raise ValueError(f"a tensor of shape {shape} needs scales of shape {wanted} here, not {given}")

    def __repr__(self) -> str:
        def shown(value: Any) -> str:
            return (
                f"<{value.dtype} array of shape {value.shape}>" if getattr(value, "shape", ()) else str(value)
            )

        options = [
            f", {name}={value}"
            for name in ("axis", "block_size")
            if (value := getattr(self, name)) is not None
        ]
        return (
            f"Quantization(scale={shown(self.scale)}, zero_point={shown(self.zero_point)}{''.join(options)})"
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Quantization):
            return NotImplemented
        return self is other or (
            (self.axis, self.block_size, self._real_dtype)
            == (other.axis, other.block_size, other._real_dtype)
            and np.array_equal(self.scale, other.scale)
            and bool(np.all(self.zero_point == other.zero_point))
        )

    def __hash__(self) -> int:
        return hash((self.axis, self.block_size, self._real_dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        return Quantization, (self.scale, self.zero_point, self.axis, self.block_size)


Quantization.__module__ = "clarray"  # what pickles refer to


def checked_axis(axis: int | None, block_size: int | None) -> tuple[int | None, int | None]:
    if block_size is None:
        return (None if axis is None else operator.index(axis)), None
    if operator.index(block_size) < 1:
        raise ValueError(f"block_size must be positive, not {block_size}")
    return -1 if axis is None else operator.index(axis), operator.index(block_size)


def scales_shape(shape: Shape, axis: int | None, block_size: int | None) -> Shape:
    if axis is None:
        return ()
    axis = np.lib.array_utils.normalize_axis_index(axis, len(shape))
    if block_size is None:
        return (shape[axis],)
    return tuple(-(-n // block_size) if own == axis else n for own, n in enumerate(shape))


def _scales(given: Any) -> Any:
    is_number, is_array = isinstance(given, numbers.Number), hasattr(given, "__array_function__")
    values = given if is_array else np.asarray(given)
    if (kind := dtypes.kind_of(values.dtype)) not in "iuf":
        raise ValueError(f"a scale must be a real number, not of dtype {values.dtype}")
    with np.errstate(over="ignore"):
        values = values.astype(dtypes.canonical(values.dtype) if is_array and kind == "f" else FLOAT32, "C")
    if not bool((np.isfinite(values) & (values != 0)).all()):
        raise ValueError(f"a scale must be finite and not zero in {values.dtype}")
    return float(values) if is_number else _frozen(values)


def _zero_points(given: Any) -> Any:
    if isinstance(given, numbers.Integral):
        return int(given)
    values = given if hasattr(given, "__array_function__") else np.asarray(given)
    if dtypes.kind_of(values.dtype) == "f" and bool(
        (np.isfinite(values) & (values == np.rint(values))).all()
    ):
        values = np.clip(values.astype(FLOAT32), -(2**30), 2**30).astype(dtypes.INT32)
    if values.dtype.kind not in "iu":
        raise ValueError("a zero point must be an integer")
    return _frozen(values.copy("C")) if values.shape else int(values)


def _range_of(zero_point: Any) -> tuple[int, int]:
    if isinstance(zero_point, int):
        return zero_point, zero_point
    return (int(zero_point.min()), int(zero_point.max())) if zero_point.size else (0, 0)


def _frozen(values: Any) -> Any:
    """A read-only view, of an array on either side."""
    return np.broadcast_to(values, values.shape) if hasattr(values, "shape") else values

"""The storage behind a quantized view: real values that are in no buffer, but decoded from other storages."""

from __future__ import annotations

import functools
from fractions import Fraction
from typing import Any

import numpy as np

from clarray.core import conversion, precision, views
from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.core.primitives import indirect, reducing
from clarray.core.primitives.choosing import select
from clarray.core.quantization import codec
from clarray.core.quantization.codec import Digit, Scheme, Table
from clarray.core.ufuncs.classes import by_name
from clarray.engine.storage import Decoding, QuantizedStorage, Storage, Tensor
from clarray.spec import layout
from clarray.spec.dtypes import INT32, INT64, DType, is_half
from clarray.spec.quantization import Quantization
from clarray.spec.stored_types import stored_type
from clarray.spec.tensor_info import TensorInfo

_UNSCALED = Quantization(1.0)


class Quantized(QuantizedStorage):
    def __init__(self, backing: Storage, info: TensorInfo) -> None:
        """`info` must lie within `backing`."""
        self.backing, self.info, self.tape = backing, info, backing.tape
        self.stored, self.quantization = stored_type(info.dtype), info.quantization or _UNSCALED
        real = precision.on_device(self.quantization._real_dtype, self.tape)
        if real != self.quantization._real_dtype:
            Quantization(self.quantization.scale.astype(real).reshape(-1), axis=0)  # they must survive that
        #: The strides, and from the byte `origin` on the offset, in elements of the stored type.
        self.steps = tuple(int(Fraction(stride) / self.stored.itemsize) for stride in info.strides)
        self.origin = 0 if self.stored.limits else info._byte_bounds()[0]
        self.first = int((Fraction(info.offset) - self.origin) / self.stored.itemsize)
        #: Each is a number, or an array on this device.
        self.scale, self.zero = (
            self._here(x) for x in (self.quantization.scale, self.quantization.zero_point)
        )
        #: What others have worked out about its views.
        self.notes: dict[Any, Any] = {}
        super().__init__(
            self.tape, layout.dense(info.shape, real, layout.memory_order(info.ndim, [self.steps]))
        )

    @functools.cached_property
    def scheme(self) -> Scheme:
        real = self.value.layout
        nbytes = self.backing.value.layout.nbytes
        codes = Table(self.backing, self.stored.unit, self.first, self._digits(self.steps))
        scale, zero = self._table(self.scale), self._table(self.zero)
        tables = [
            t.storage.value.layout.nbytes // t.dtype.itemsize for t in (scale, zero) if type(t) is Table
        ]
        is_narrow = max(real.size, nbytes, nbytes // self.stored.itemsize, *tables) < 2**31 - 256
        return Scheme(self.stored, real, INT32 if is_narrow else INT64, codes, self.origin, scale, zero)

    @functools.cached_property
    def decoding(self) -> Decoding:
        return codec.decoding(self.scheme)

    @property
    def axis(self) -> int | None:
        """The axis along which the scales are counted, if there are several."""
        axis, is_shared = self.quantization.axis, not getattr(self.scale, "ndim", 0)
        return None if axis is None or is_shared else axis % self.info.ndim

    def steps_in(self, table: ClArray) -> tuple[int, ...]:
        """The elements by which each of the tensor's axes moves on in its scales or zero points."""
        steps = tuple(stride // table.itemsize for stride in table.strides)
        if self.quantization.block_size and steps:
            return steps
        return tuple(steps[0] if steps and axis == self.axis else 0 for axis in range(self.info.ndim))

    def write(
        self, target: Tensor, values: ClArray, indices: ClArray | None = None, work: DType | None = None
    ) -> None:
        """Quantize `values` into a view of this storage, or into the `indices` that count on from it."""
        scheme, tape, view = self.scheme, self.tape, target._layout
        steps = tuple(stride // view.dtype.itemsize * scheme.index_dtype.itemsize for stride in view.strides)
        positions = views.view_of(
            reducing.counter((scheme.real.size,), scheme.index_dtype, tape),
            layout.strided(view.shape, scheme.index_dtype, steps),
            target._offset // view.dtype.itemsize * scheme.index_dtype.itemsize,
        )
        if indices is None and work is None and is_half(view.dtype):
            # These cannot tell all codes apart, so an element that is given its own value keeps its code.
            indices = select(values == wrap(self, view, target._offset, WRITABLE), -scheme.real.size, 0)
        if indices is not None:
            positions = by_name["maximum"](positions + indices, -1)  # which no narrower type wraps into range
        positions = views.broadcast_to(positions, layout.broadcast_shapes(positions.shape, values.shape))
        if not positions.size:
            return
        encoding = codec.encoding(scheme, positions._layout, values._layout, work or view.dtype)
        codes = self._run(encoding, positions, values)
        del values
        if indices is None and self._fills_backing(target):
            nbytes, codes = self.backing.value.layout.nbytes, codes.reshape(-1)
            whole = wrap(self.backing, layout.dense((nbytes // codes.itemsize,), codes.dtype), 0, WRITABLE)
            whole[...] = codes if self.stored.block == 1 else codes[::2] & 15 | codes[1::2] << 4
            return
        start = wrap(self.backing, layout.dense((), codes.dtype), 0, WRITABLE)
        locating = codec.locating(scheme, positions._layout)
        if self.stored.block == 1:
            indirect.scatter(start, self._run(locating, positions), codes)
            return
        for shift in (0, 4):  # two neighbours must not change one byte at the same time

            def own_bytes(parity: int = shift // 4) -> ClArray:
                at = self._run(locating, positions)
                return select(at & 1 == parity, at >> 1, -1)

            merged = indirect.gather(start, own_bytes()) & (0xF0 >> shift) | (codes & 15) << shift
            indirect.scatter(start, own_bytes(), merged)

    def _fills_backing(self, target: Tensor) -> bool:
        """Whether the codes of a view are all of the buffer, in C order."""
        view, real = target._layout, self.value.layout
        is_whole = view.c_contiguous and view.size == real.size
        is_same_order = self.scheme.codes.digits == (Digit(1, real.size, 1, 1),)
        return (
            is_whole
            and is_same_order
            and real.size * self.stored.itemsize == self.backing.value.layout.nbytes
        )

    def _run(self, decoding: Decoding, *operands: ClArray) -> ClArray:
        tables = [wrap(storage, storage.value.layout, 0, WRITABLE) for storage in decoding.storages]
        storage = self.tape.record(decoding.operation, [*operands, *tables], decoding.scalars)
        return wrap(storage, decoding.operation.result, 0, WRITABLE)

    def _here(self, values: Any) -> Any:
        if isinstance(values, np.ndarray):
            if values.size == 1 and self.info.size:
                return values.item()
            narrowed = self.stored.code_dtype if values.dtype.kind in "iu" else None
            return conversion.from_host(values, self.tape, narrowed, "C")
        return values.to_device(self.tape.device) if type(values) is ClArray else values

    def _table(self, values: Any) -> Any:
        if type(values) is not ClArray:
            return values
        digits = self._digits(self.steps_in(values), self.quantization.block_size or 1)
        return Table(values._storage, values.dtype, values._offset // values.itemsize, digits)

    def _digits(self, steps: tuple[int, ...], block: int = 1) -> tuple[Digit, ...]:
        real = self.value.layout
        return codec.simplified(
            Digit(
                real.strides[axis] // real.dtype.itemsize, n, block if axis == self.axis else 1, steps[axis]
            )
            for axis, n in enumerate(real.shape)
        )

"""Sharing memory with pyopencl's arrays."""

from typing import Any

from clarray.core import conversion, precision
from clarray.core.array import ClArray
from clarray.core.quantization.quantized import Quantized
from clarray.core.sharing import adoption
from clarray.runtime import foreign
from clarray.spec import layout


def to_pyopencl(x: ClArray) -> Any:
    """A `pyopencl.array.Array` on `x.device.queue` that shares the memory of `x`. A scalar is copied."""
    if type(x) is not ClArray:
        raise TypeError(f"to_pyopencl takes a ClArray, not a {type(x).__name__}")
    if isinstance(x._storage, Quantized):
        raise ValueError("pyopencl has no quantized arrays: dequantize it, or decorate it with a plain dtype")
    x = x[...]
    return foreign.as_pyopencl(x._storage.tape.stream, x.buffer if x.size else None, x.info)


def from_pyopencl(array: Any) -> ClArray:
    """A `ClArray` that shares the memory of a `pyopencl.array.Array` in the context of a clarray device."""
    info = foreign.describe(array)
    if (tape := adoption.tape_with(array.context)) is None:
        raise ValueError("the array is in another OpenCL context: make it in `device.context`, or copy it")
    if not info.size:
        return conversion.new(layout.dense(info.shape, precision.on_device(info.dtype, tape)), tape)
    foreign.wait_for(array, tape.stream)
    return adoption.adopt(foreign.region_of(array.base_data.int_ptr), info, tape, array.base_data)

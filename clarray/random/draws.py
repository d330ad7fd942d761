"""The basic draws that all distributions are made of. They are elementwise operations, and so they fuse."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clarray.core import conversion, elementwise, precision, ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives import reducing
from clarray.core.primitives.choosing import select
from clarray.engine.tape.recorder import Tape, tape_of
from clarray.ir.ops import random_ops
from clarray.random import software
from clarray.random.bit_generator import BitGenerator
from clarray.random.parameters import is_double
from clarray.routines.operands import tape_beside
from clarray.spec import layout
from clarray.spec.dtypes import FLOAT32, FLOAT64, UINT64, DType
from clarray.spec.layout import Shape


def is_single(value: Any) -> bool:
    return not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0


def as_shape(size: Any) -> Shape:
    if size is None or (type(size) is int and size >= 0):
        return () if size is None else (size,)
    shape = tuple(map(operator.index, (size,) if is_single(size) else size))
    if any(n < 0 for n in shape):
        raise ValueError("negative dimensions are not allowed")
    return shape


class Draws:
    """Makes random arrays of one shape on one device, each from a new stream."""

    def __init__(self, source: BitGenerator, shape: Shape, tape: Tape, dtype: Any = None) -> None:
        self.source, self.shape, self.tape = source, shape, tape
        #: The dtype of floats.
        self.dtype = precision.on_device(dtype, tape)

    @classmethod
    def beside(cls, source: BitGenerator, shape: Shape, tape: Tape, parameters: Sequence[Any]) -> "Draws":
        """Those of the default float, or of doubles if a parameter is one."""
        is_asked = tape.features.soft_fp64 and any(map(is_double, parameters))
        return cls(source, shape, tape, FLOAT64 if is_asked else None)

    def shaped(self, shape: Shape) -> "Draws":
        return Draws(self.source, shape, self.tape, self.dtype)

    def array(self, value: Any) -> ClArray:
        """`value` as floats on the device."""
        if type(value) is ClArray:
            return value.astype(self.dtype, copy=False)
        return conversion.from_host(value, self.tape, self.dtype)

    def draw(
        self, name: str, *parameters: Any, dtype: DType | None = None, stream: tuple[int, int] | None = None
    ) -> ClArray:
        dtype = self.dtype if dtype is None else dtype
        start, key = stream or self.source._next_stream()
        if self.tape.features.soft_fp64 and dtype == FLOAT64:
            return software.draw(name, parameters, self.shape, self.tape, (start, key), self._bits_of)
        loop = random_ops.loop(name, dtype)
        places = reducing.counter(self.shape, UINT64, self.tape) + start
        like = layout.dense(self.shape, loop.result)
        return elementwise.apply(elementwise.given_loop, (places, key, *parameters), loop, like)

    def _bits_of(self, stream: tuple[int, int]) -> ClArray:
        return self.draw("bits", dtype=UINT64, stream=stream)

    def bits_at(self, places: ClArray, stream: tuple[int, int]) -> ClArray:
        """What `bits` gives at these positions of a stream."""
        loop, (start, key) = random_ops.loop("bits", UINT64), stream
        like = layout.dense(places.shape, UINT64)
        return elementwise.apply(elementwise.given_loop, (places + start, key), loop, like)

    def bits(self) -> ClArray:
        return self.draw("bits", dtype=UINT64)

    def up_to(self, top: Any) -> ClArray:
        """Unsigned integers from 0 to `top`, inclusive."""
        return self.draw("integer", top, dtype=UINT64)

    def uniform(self) -> ClArray:
        return self.draw("uniform")

    def open(self) -> ClArray:
        """Uniform, but never 0."""
        return self.draw("open")

    def normal(self) -> ClArray:
        return self.draw("normal")

    def exponential(self) -> ClArray:
        return -ufuncs.log(self.open())

    def gamma(self, shape: Any) -> ClArray:
        return self.draw("gamma", shape)

    def log_gamma(self, shape: Any, log_shape: Any) -> tuple[ClArray, ClArray]:
        """The logarithm of a gamma variate, which for a small shape would itself underflow; and its rank.

        For a tiny shape even the logarithm is -inf. Among such variates, a higher rank is a far larger one.
        """
        logarithm, wait = ufuncs.log(self.gamma(shape + 1)), self.exponential()
        return logarithm - wait / shape, log_shape - ufuncs.log(wait)

    def chisquare(self, df: Any) -> ClArray:
        return 2 * self.gamma(df / 2)

    def log_mean_square(self, df: Any) -> ClArray:
        """The logarithm of `chisquare(df) / df`. It takes apart the two factors of `random_gamma`."""
        shape, stream = self.array(df / 2), self.source._next_stream()
        is_small = shape < 1
        raised = select(is_small, shape + 1, shape)
        boost = ufuncs.log(self.draw("open", stream=stream)) / shape
        # A shape may have been rounded to 0, and two infinite terms would make NaN.
        boost = boost - ufuncs.log(ufuncs.maximum(shape / raised, float(np.finfo(self.dtype).tiny)))
        return ufuncs.log(self.draw("gamma", raised, stream=stream) / raised) + select(is_small, boost, 0)


class Sampler:
    """What the families of distributions share."""

    _bit_generator: BitGenerator

    def _begin(
        self,
        size: Any,
        *parameters: Any,
        dtype: Any = None,
        out: Any = None,
        counts: int = 0,
        check: Callable[..., None] | None = None,
    ) -> tuple[Any, ...]:
        """The `Draws` of a call, and then its parameters: Python numbers, or arrays on its device.

        The first `counts` of them stay integers, and the others become floats. `check` gets them too, but
        as they were given if all are on the host, so that it does not wait.
        """
        if dtype is not None and np.dtype(dtype) not in (FLOAT32, FLOAT64):
            raise TypeError(f"random floats are float32 or float64, not {np.dtype(dtype)}")
        if out is None and not parameters:
            return (Draws(self._bit_generator, as_shape(size), tape_of(), dtype),)
        tape = tape_beside(out, *parameters)
        needed = layout.broadcast_shapes(*(getattr(x, "shape", ()) for x in parameters))
        shape = needed if size is None else as_shape(size)
        if out is not None:
            elementwise.check_writable(out)
            if out.dtype != (
                precision.derived(FLOAT64, tape, out) if dtype is None else precision.on_device(dtype, tape)
            ):
                raise TypeError(f"out must have the dtype {np.dtype(dtype)}, not {out.dtype}")
            if size is not None and shape != out.shape:
                raise ValueError(f"size {shape} does not match the shape of out, {out.shape}")
            shape = out.shape
        if not layout.broadcasts_to(needed, shape):
            raise ValueError(f"parameters of shape {needed} cannot be broadcast to the size {shape}")
        source = self._bit_generator
        draws = (
            Draws.beside(source, shape, tape, (out, *parameters))
            if dtype is None
            else Draws(source, shape, tape, dtype)
        )
        integers = (x if type(x) is int else conversion.as_array(x, tape) for x in parameters[:counts])
        ready = (
            *integers,
            *(float(x) if isinstance(x, float) else draws.array(x) for x in parameters[counts:]),
        )
        if check is not None:
            with np.errstate(all="ignore"):
                check(*(ready if ClArray in map(type, parameters) else parameters))
        return draws, *ready

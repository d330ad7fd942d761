"""Small constant arrays that stay on a device, since making one again takes longer than a launch."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from clarray.core import conversion, macros
from clarray.core.array import ClArray
from clarray.core.sharing.host_copies import leaves
from clarray.engine.tape.recorder import Tape
from clarray.spec.dtypes import DType
from clarray.spec.layout import Shape

Made = TypeVar("Made")

_MOST_TABLES, _MOST_BYTES = 64, 1 << 16


def kept(nbytes: int, make: Callable[..., Made], tape: Tape, *arguments: Hashable) -> Made:
    """`make(tape, *arguments)`, which takes `nbytes`. Nobody may write to it, or hand it to a user."""
    return make(tape, *arguments) if nbytes > _MOST_BYTES else _cache_of(tape)(make, *arguments)


def table(numbers: np.ndarray, tape: Tape) -> ClArray:
    """A `kept` copy of numbers whose dtype the device has."""
    # NumPy may have warned in making what is not finite, and an upload keeps the call from being a macro.
    if numbers.nbytes > _MOST_BYTES or not np.isfinite(numbers).all():
        return conversion.from_host(numbers, tape, order="C")
    return kept(numbers.nbytes, _from_bytes, tape, numbers.tobytes(), numbers.dtype, numbers.shape)


def _from_bytes(tape: Tape, data: bytes, dtype: DType, shape: Shape) -> ClArray:
    return conversion.from_host(np.frombuffer(data, dtype).reshape(shape), tape)


@functools.cache
def _cache_of(tape: Tape) -> Callable[..., Any]:
    @functools.lru_cache(_MOST_TABLES)
    def cache(make: Callable[..., Any], *arguments: Hashable) -> Any:
        for each in leaves(made := make(tape, *arguments)):
            if type(each) is ClArray:
                macros.note_constant(each)
        return made

    tape.stream.pool._cache_clearers.append(cache.cache_clear)
    return cache

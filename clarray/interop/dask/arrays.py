"""The tables of `dask.array`, and the backend that `array.backend = "clarray"` chooses."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array import backends, dispatch

from clarray.core.array import ClArray
from clarray.random.bit_generator import Philox
from clarray.random.legacy import RandomState
from clarray.routines.creation.arrays import asarray, empty, full
from clarray.routines.support.execution import asnumpy


def _creator(name: str, sample: str = "meta") -> Any:
    """Dask's own function of this name, which takes the type of its chunks from the argument `sample`."""

    def create(*args: Any, **options: Any) -> da.Array:
        if options.get(sample) is None:
            options[sample] = empty((), np.float32)
        with dask.config.set({"array.backend": "numpy"}):
            return getattr(da, name)(*args, **options)

    create.__name__ = name
    return staticmethod(create)


class Backend(backends.ArrayBackendEntrypoint):
    """Makes chunks on the current device of whoever runs the task."""

    ones, zeros, empty, full = _creator("ones"), _creator("zeros"), _creator("empty"), _creator("full")
    arange = _creator("arange", "like")

    @property
    def RandomState(self) -> type[RandomState]:
        return RandomState

    @property
    def default_bit_generator(self) -> type[Philox]:
        return Philox

    @classmethod
    def to_backend_dispatch(cls) -> Callable[..., ClArray]:
        return _to_device

    @classmethod
    def to_backend(cls, data: da.Array, **options: Any) -> da.Array:
        return data if type(data._meta) is ClArray else data.map_blocks(_to_device, **options)


def _to_device(chunk: Any, **options: Any) -> ClArray:
    return asarray(chunk, **options)


def _count(chunk: ClArray, axis: Any = None, keepdims: bool = False, dtype: Any = float, **_: Any) -> ClArray:
    """How many elements a reduction takes for each result."""
    axes = range(chunk.ndim) if axis is None else np.lib.array_utils.normalize_axis_tuple(axis, chunk.ndim)
    shape = [1 if at in axes else n for at, n in enumerate(chunk.shape) if keepdims or at not in axes]
    return full(shape, math.prod(chunk.shape[at] for at in axes), dtype, device=chunk.device)


da.register_chunk_type(ClArray)
backends.array_creation_dispatch.register_backend("clarray", Backend())
dispatch.to_numpy_dispatch.register(ClArray, asnumpy)
dispatch.empty_lookup.register(ClArray, empty)
dispatch.numel_lookup.register(ClArray, _count)
dispatch.percentile_lookup.register(ClArray, backends.percentile)
# These are what Dask does for any type: NumPy's functions, which come to us by `__array_function__`.
for _table in ("concatenate", "take", "tensordot", "einsum", "nannumel"):
    _lookup = getattr(dispatch, f"{_table}_lookup")
    _lookup.register(ClArray, _lookup.dispatch(np.ndarray))

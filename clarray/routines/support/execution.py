"""Starting deferred work, waiting for it, looking at it, and fetching its results."""

import sys
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clarray.core.array import ClArray
from clarray.engine.tape import explanation
from clarray.engine.tape.recorder import Tape, start_all


def _start(arrays: tuple[Any, ...]) -> list[Tape]:
    tapes = []
    for array in arrays:
        if type(array) is ClArray:
            if array._layout.size:
                array._storage.tape.evaluate(array._storage)
            tapes.append(array._storage.tape)
        elif isinstance(array, list | tuple):
            tapes += _start(tuple(array))
        elif not (array is None or isinstance(array, np.ndarray) or np.isscalar(array)):
            raise TypeError(f"expected arrays, not {type(array).__name__}")
    return tapes


def evaluate(*arrays: Any) -> None:
    """Start the pending work on the arrays' devices, or on all devices, without waiting for it."""
    for tape in _start(arrays) if arrays else start_all(needs_all=True):
        tape.stream.flush()


def synchronize(*arrays: Any) -> None:
    """Start the pending work on the arrays' devices, or on all devices, and wait until it is done."""
    for tape in _start(arrays) if arrays else start_all(needs_all=True):
        tape.stream.finish()


class _Text(str):
    """A string that a prompt shows without quotes and escapes."""

    __slots__ = ()
    __repr__ = str.__str__


def explain(x: ClArray) -> str:
    """The kernels that will compute `x`, with their sizes and their source. Nothing is run."""
    if type(x) is not ClArray:
        raise TypeError(f"explain takes a ClArray, not {type(x).__name__}")
    return _Text(explanation.explain(x._storage))


def asnumpy(a: Any, *, order: Any = "K", out: NDArray[Any] | None = None) -> NDArray[Any]:
    """The values of `a` in a NumPy array. Data that is on the host already is passed to `numpy.asarray`."""
    if type(a) is ClArray:
        return a.get(order=order, out=out)
    if out is not None:
        np.copyto(out, a)
    return np.asarray(a, order=order) if out is None else out


def get_array_module(*args: Any) -> ModuleType:
    """`clarray` if any argument is a `ClArray`, else `numpy`: for code that serves both."""
    return sys.modules["clarray"] if any(type(x) is ClArray for x in args) else np

"""The arrays of one call, carried to the host and back."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from clarray.core import conversion, views
from clarray.core.array import SCALAR, WRITABLE, ClArray, wrap
from clarray.core.indexing.flat import flatiter
from clarray.engine.storage import QuantizedStorage, Storage
from clarray.engine.tape.recorder import Tape, tape_of
from clarray.spec import dtypes, layout

_NESTS = (list, tuple, dict)
_NUMBERS = frozenset((bool, int, float, complex))


def can_hold(dtype: np.dtype) -> bool:
    """Whether a device has this dtype, in either byte order."""
    return dtypes.kind_of(dtype) in "biufc" and dtypes.is_supported(dtype.newbyteorder("="))


def leaves(value: Any, depth: int = layout.MAX_DIMS) -> Iterator[Any]:
    """What nested lists, tuples and dicts hold, except Python's numbers."""
    if not isinstance(value, _NESTS):
        yield value
    elif depth:
        items = value.values() if isinstance(value, dict) else value
        if not _NUMBERS.issuperset(map(type, items)):
            for item in items:
                if type(item) not in _NUMBERS:
                    yield from leaves(item, depth - 1)


def mapped(change: Callable[[Any], Any], value: Any, depth: int = layout.MAX_DIMS) -> Any:
    """`value` with its leaves changed. A container in which nothing changes stays the same object."""
    if not isinstance(value, _NESTS):
        return change(value)
    items = list(value.values()) if isinstance(value, dict) else value
    if not depth or _NUMBERS.issuperset(map(type, items)):
        return value
    changed = [mapped(change, item, depth - 1) for item in items]
    if all(new is old for new, old in zip(changed, items, strict=True)):
        return value
    if isinstance(value, dict):
        return dict(zip(value, changed, strict=True))
    return changed if isinstance(value, list) else getattr(value, "_make", tuple)(changed)


def fetched(value: Any) -> Any:
    """`value` with NumPy's arrays and scalars in place of ours, to be read only."""
    return mapped(
        lambda x: x if type(x) is not ClArray else x.get()[()] if x._mode == SCALAR else x.get(), value
    )


class HostCopies:
    """Copies of the device arrays in `arguments`, which overlap in memory as those do."""

    def __init__(self, arguments: Any) -> None:
        given = [x.base if type(x) is flatiter else x for x in leaves(arguments)]
        self.arrays = list({id(x): x for x in given if type(x) is ClArray}.values())
        self._foreign = {id(x) for x in given if isinstance(x, np.ndarray)}
        self._copies: dict[int, Any] = {}
        #: What was copied of each storage: the bytes, their offset, and an array of that storage.
        self._spans: list[tuple[np.ndarray, int, ClArray]] = []
        sharing: dict[Storage, list[ClArray]] = {}
        for array in self.arrays:
            if array._mode == SCALAR or not array.size or isinstance(array._storage, QuantizedStorage):
                self._copies[id(array)] = fetched(array)
            else:
                sharing.setdefault(array._storage, []).append(array)
        for group in sharing.values():
            for overlapping in _overlapping(group):
                self._copy_together(overlapping)
        for array in self.arrays:
            if array._mode not in (WRITABLE, SCALAR):
                self._copies[id(array)].flags.writeable = False
        self._before = {id(x): self._copies[id(x)].tobytes("A") for x in self.arrays if x._mode == WRITABLE}
        self._originals = {id(self._copies[id(x)]): x for x in self.arrays if x._mode != SCALAR}
        self.arguments = mapped(self._copy_of, arguments)

    def _copy_together(self, group: list[ClArray]) -> None:
        first = group[0]
        if len(group) == 1 and not first._layout.is_dense:
            self._copies[id(first)] = first.get()
            return
        start, end = min(_bounds(x)[0] for x in group), max(_bounds(x)[1] for x in group)
        span = np.empty(end - start, np.uint8)
        first._storage.tape.read(first._storage, start, span)
        self._spans.append((span, start, first))
        for x in group:
            self._copies[id(x)] = np.ndarray(x.shape, x.dtype, span, x._offset - start, x.strides)

    def _copy_of(self, value: Any) -> Any:
        if type(value) is flatiter:
            return self._copies[id(value.base)].flat
        return self._copies[id(value)] if type(value) is ClArray else value

    def write_back(self) -> None:
        """Give each array what has been written to its copy."""
        for array in self.arrays:
            if array._mode == WRITABLE:
                copy = self._copies[id(array)]
                if (now := copy.tobytes("A")) != self._before[id(array)]:
                    array[...] = conversion.from_host(copy, array._storage.tape)
                    self._before[id(array)] = now

    def returned(self, result: Any, uploads: bool = True) -> Any:
        """A result with the originals in place of their copies, and new arrays on the arguments' device."""
        tape = self.arrays[0]._storage.tape if self.arrays else None

        def change(value: Any) -> Any:
            if id(value) in self._originals:
                return self._originals[id(value)]
            is_plain = type(value) is np.ndarray or isinstance(value, np.generic)
            if not (uploads and is_plain and can_hold(value.dtype)) or id(value) in self._foreign:
                return value
            view = self._view_like(value)
            return _uploaded(value, tape or tape_of()) if view is None else view

        return mapped(change, result)

    def _view_like(self, host: Any) -> ClArray | None:
        """If `host` is a view of a copy, the same view of the original."""
        for span, start, array in self._spans:
            if host.base is span and host.size and host.dtype == array.dtype:
                offset = start + host.__array_interface__["data"][0] - byte_bounds(span)[0]
                if not any(step % host.itemsize for step in (offset, *host.strides)):
                    view = layout.strided(host.shape, array.dtype, host.strides)
                    result = wrap(array._storage, view, offset, WRITABLE)
                    return result if host.flags.writeable else views.broadcast_to(result, host.shape)
        return None


def _uploaded(host: Any, tape: Tape) -> ClArray:
    array = conversion.from_host(host, tape)
    return array[()] if isinstance(host, np.generic) else array


def _bounds(array: ClArray) -> tuple[int, int]:
    return layout.byte_bounds(array._layout, array._offset)


def _overlapping(arrays: list[ClArray]) -> list[list[ClArray]]:
    """Views of one storage, in groups whose ranges of bytes meet."""
    groups: list[list[ClArray]] = []
    reach = 0
    for array in sorted(arrays, key=_bounds):
        start, end = _bounds(array)
        if start >= reach:
            groups.append([])
        groups[-1].append(array)
        reach = max(reach, end)
    return groups

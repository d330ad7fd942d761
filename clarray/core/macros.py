"""Repeats a routine's tape entries without running its Python, which takes several times as long.

Most routines only check shapes and record. Their entries then follow from their arguments' layouts and
Python values alone. Whether a call was such a one is observed: it had none of the `effects`, and wrote to
no argument.
"""

from __future__ import annotations

import cmath
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from clarray.core.array import ClArray, wrap
from clarray.core.errstate import is_calm
from clarray.engine import effects
from clarray.engine.storage import Value, new_storage, pending
from clarray.engine.tape.recorder import Tape, has_tapes, tape_of
from clarray.runtime.device import entered_devices

_MOST_ITEMS, _MOST_ENTRIES = 16, 96
#: A call is watched when it comes again, and a few times more, since the tape may just have been full.
_MOST_WATCHED = 4
#: After so many calls in a row that could not be repeated, only one in `_RARELY` is looked up.
_PATIENCE, _RARELY = 32, 16
_LONGEST_TEXT, _MOST_HOST_BYTES = 64, 1024
_BY_VALUE = frozenset((int, bool, type(None), type(...)))
#: The classes that name dtypes. Any other may be called, and do anything.
_DTYPE_CLASSES = frozenset((bool, int, float, complex, *np.sctypeDict.values()))
_CONSTANT = "constant"


def note_constant(array: ClArray) -> None:
    """Nothing will write to this table of the library's, so a macro may read it for as long as it lives."""
    array._storage.tape.notes_on(array._storage)[_CONSTANT] = True


class Repeater:
    """Stands in for one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._misses = function, 0

    def call(self, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        self._misses += 1
        if (self._misses > _PATIENCE and self._misses % _RARELY) or not is_calm():
            return self._function(*args, **options)
        key: list[Any] = [self, entered_devices()]
        arrays: list[ClArray] = []
        is_plain = _describe(args, key, arrays)
        for name, option in options.items():
            key.append(name)
            is_plain = is_plain and _describe(option, key, arrays)
        tape = arrays[0]._storage.tape if arrays else _current_tape() if is_plain else None
        if not is_plain or type(tape) is not Tape:
            return self._function(*args, **options)
        found = tape.checked.get(frozen := tuple(key))
        if type(found) is _Macro:
            macro = found
            if (result := macro.played(tape, arrays)) is not None:
                self._misses = 0
                return result
            found = 1
        if found is None:
            tape.checked.keep(frozen, 1)
        if found is None or found > _MOST_WATCHED:
            return self._function(*args, **options)
        # Not under the lock, since the routine may wait for a file or for another device.
        count, entries = effects.count[0], tape.entries
        first, inputs = len(entries), [array._storage.value for array in arrays]
        result = self._function(*args, **options)
        with tape.lock:
            is_pure = count == effects.count[0] and tape.entries is entries
            is_pure = is_pure and inputs == [array._storage.value for array in arrays]
            made = _macro(inputs, entries[first:], result) if is_pure else None
            tape.checked.keep(frozen, made or found + 1, len(entries) - first if made else 1)
        return result


def _current_tape() -> Tape | None:
    """None until one is open, since the routine may need no device."""
    return tape_of() if has_tapes() else None


def _describe(item: Any, key: list[Any], arrays: list[ClArray]) -> bool:
    """Add to `key` all that a routine can see of an argument, if that is possible."""
    kind = type(item)
    if kind is ClArray:
        array, sharer = item, 0
        storage = array._storage
        for other in arrays:
            if other._storage is storage:
                break
            sharer += 1
        arrays.append(array)
        key.append(array._layout)
        key.append(storage.value.layout)
        key.append(array._offset)
        key.append(8 * sharer + 2 * array._mode + (array._base is None))
        other = arrays[0]
        return storage.is_plain() and storage.tape is other._storage.tape
    key.append(kind)
    if kind is tuple or kind is list:
        key.append(len(item))
        if len(item) > _MOST_ITEMS:
            return False
        for each in item:  # noqa: SIM110
            if not _describe(each, key, arrays):
                return False
        return True
    is_name = (kind is str and len(item) <= _LONGEST_TEXT) or (kind is type and item in _DTYPE_CLASSES)
    if kind in _BY_VALUE or is_name or isinstance(item, np.dtype):
        key.append(item)
    elif kind is float or kind is complex:
        key.append(item if item and kind is float else repr(item))  # 0.0 equals -0.0
    elif isinstance(item, np.number):
        key.append(item.tobytes())
    elif kind is np.ndarray and item.nbytes <= _MOST_HOST_BYTES and item.dtype.kind in "biufc":
        key += item.dtype, item.shape, item.strides, item.tobytes()  # such as a filter's weights
    else:
        return False
    return True


class _Macro:
    """Values are numbered: the arguments', the constants, and then the entries."""

    __slots__ = ("constants", "entries", "is_single", "results")

    def __init__(self, constants: list[Any], entries: list[Any], results: list[Any], is_single: bool) -> None:
        self.constants, self.entries, self.results, self.is_single = constants, entries, results, is_single

    def played(self, tape: Tape, arrays: list[ClArray]) -> Any:
        """None if the routine must run after all."""
        with tape.lock:
            if not tape.is_deferring(arrays):
                return None
            values = []
            for array in arrays:
                values.append(array._storage.value)  # noqa: PERF401 (a comprehension's variable has no C type)
            for reference in self.constants:
                value = reference()
                if value is None or not value.is_named():
                    return None
                values.append(value)
            first = len(values)
            for operation, sources, offsets, scalars, layout, flags in self.entries:
                value = pending(operation, [values[source] for source in sources], scalars)
                value.offsets, value.layout, value.flags = offsets, layout, flags
                values.append(value)
            made = []
            for source, view, base in self.results:
                storage = new_storage(tape, values[source])
                owner = None if base is None else wrap(storage, base[0], base[1], base[2])
                made.append(wrap(storage, view[0], view[1], view[2], owner))
            tape.extend(values[first:])
        return made[0] if self.is_single else tuple(made)


def _macro(inputs: list[Value], entries: list[Value], result: Any) -> _Macro | None:
    """None unless the entries alone, from the inputs alone, make each array of the result."""
    results = result if type(result) is tuple else (result,)
    if not (0 < len(entries) <= _MOST_ENTRIES and results and all(type(x) is ClArray for x in results)):
        return None
    made = {x._storage.value for x in results if x._storage.is_plain()}
    if len(made) < len(results) or not made.issubset(entries):
        return None
    entries = _leading_to(made, entries)
    constants = [*{value: None for entry in entries for value in entry.inputs}.keys() - {*inputs, *entries}]
    if not all(value.notes and _CONSTANT in value.notes for value in constants):
        return None
    # NumPy may have warned of an overflow in making it.
    if not all(cmath.isfinite(number) for entry in entries for number in entry.scalars if _is_float(number)):
        return None
    numbers = {value: number for number, value in enumerate([*inputs, *constants, *entries])}
    return _Macro(
        [weakref.ref(value) for value in constants],
        [
            (e.operation, [numbers[v] for v in e.inputs], e.offsets, tuple(e.scalars), e.layout, e.flags)
            for e in entries
        ],
        [
            (numbers[x._storage.value], _place(x), None if x._base is None else _place(x._base))
            for x in results
        ],
        type(result) is not tuple,
    )


def _leading_to(results: set[Value], entries: list[Value]) -> list[Value]:
    """The others are unused, or another thread's."""
    needed = set(results)
    for entry in reversed(entries):
        if entry in needed or entry.operation.kind == "output":
            needed.update((entry, *entry.inputs))
    return [entry for entry in entries if entry in needed]


def _is_float(number: Any) -> bool:
    return isinstance(number, float | complex | np.inexact)


def _place(array: ClArray) -> tuple[Any, int, int]:
    return array._layout, array._offset, array._mode

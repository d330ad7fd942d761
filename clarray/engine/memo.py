"""A cache for the path of every operation, where making and hashing a key would take a third of the time."""

from collections.abc import Callable
from typing import Any

import cython

from clarray.engine.caches import Cache
from clarray.spec.layout import MOST_CACHED

_SLOTS = 4096
#: `id`, with no Python integer. Only compiled code has it.
_id: Callable[[object], int]


class _Slot:
    __slots__ = ("first", "fourth", "item", "second", "third")

    def __init__(self, first: Any, second: Any, third: Any, fourth: Any, item: Any) -> None:
        self.first, self.second, self.third, self.fourth, self.item = first, second, third, fourth, item


class Memo:
    """Its keys are four objects that are equal only if identical. A direct-mapped table has the latest."""

    def __init__(self) -> None:
        self._slots: list[Any] = [None] * _SLOTS
        self._all = Cache(MOST_CACHED)

    def get(self, first: Any, second: Any, third: Any, fourth: Any) -> Any:
        if not cython.compiled:
            return self._all.get((first, second, third, fourth))
        mixed = _id(first) * 7 + _id(second) * 29 + _id(third) * 113 + _id(fourth) * 449  # noqa: F821
        at = (mixed >> 4) & (_SLOTS - 1)
        slot = self._slots[at]
        is_near = slot is not None and slot.first is first and slot.second is second
        if is_near and slot.third is third and slot.fourth is fourth:
            return slot.item
        item = self._all.get((first, second, third, fourth))
        if item is not None:
            self._slots[at] = _Slot(first, second, third, fourth, item)
        return item

    def keep(self, first: Any, second: Any, third: Any, fourth: Any, item: Any) -> Any:
        """A key must always have an equivalent item, since the table may still give an earlier one."""
        key = first, second, third, fourth
        return self._all[key] if key in self._all else self._all.keep(key, item)

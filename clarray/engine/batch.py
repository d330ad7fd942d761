"""The entries that run together, split into structure (the plan's key) and data (its arguments)."""

from collections.abc import Sequence
from typing import Any

from clarray.engine.storage import HELD, Value

#: Offsets that are multiples of this allow vector loads.
OFFSET_ALIGNMENT = 16


class Batch:
    """Numbers the values that `entries` touch: first the entries themselves, then their inputs."""

    __slots__ = ("entries", "is_runnable", "key", "offsets", "scalars", "slots", "values")

    def __init__(self, entries: Sequence[Value], staying: Sequence[Value] = ()) -> None:
        self.entries = entries
        self.values = values = list(entries)
        slots: dict[Value, int] = {}
        #: The distinct offsets. Which are equal is structure; what they are is not.
        self.offsets = offsets = [0]
        #: False if an input was set aside, and must be put back on the tape first.
        self.is_runnable = True
        scalars: list[Any] = []
        key: list[Any] = []
        own_slot = 0
        for entry in entries:
            slots[entry] = own_slot
            own_slot += 1  # noqa: SIM113 (cheaper than enumerate on a short tape)
            key.append(entry.operation)
            for value in entry.inputs:
                if value in slots:
                    key.append(slots[value])
                else:
                    slots[value] = len(values)
                    values.append(value)
                    key.append(value.layout)
                    if value.block is None:
                        self.is_runnable = False
            if entry.scalars:
                scalars += entry.scalars
            if entry.offsets:
                for offset in entry.offsets:
                    if offset not in offsets:
                        offsets.append(offset)
                    key.append((offsets.index(offset), offset % OFFSET_ALIGNMENT == 0))
        first_state = len(key)
        key += [value.flags if value.owner() is None else value.flags | HELD for value in values]
        for entry in staying:
            for value in entry.inputs:
                if value in slots:
                    key[first_state + slots[value]] |= HELD
        self.slots = slots
        self.scalars = scalars
        self.key = tuple(key)

    def state(self, slot: int) -> int:
        """A value's flags, with `HELD` if anything but this batch can read it."""
        return self.key[slot - len(self.values)]

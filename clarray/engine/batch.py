"""The entries that run together, split into structure (the plan's key) and data (its arguments)."""

from collections.abc import Sequence
from typing import Any

from clarray.engine.storage import HELD, Value

#: Offsets that are multiples of this allow vector loads.
OFFSET_ALIGNMENT = 16


class Batch:
    """Numbers the values that `entries` touch: first the entries themselves, then their inputs."""

    __slots__ = ("entries", "is_runnable", "key", "offsets", "scalars", "slots", "states", "values")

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
        for own_slot, entry in enumerate(entries):
            slots[entry] = own_slot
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
        self.states = states = bytearray()
        for value in values:
            states.append(value.flags if value.owner() is None else value.flags | HELD)
        for entry in staying:
            for value in entry.inputs:
                if value in slots:
                    states[slots[value]] |= HELD
        key.append(bytes(states))
        self.slots, self.scalars, self.key = slots, scalars, tuple(key)

"""The entries that run together, split into structure (the plan's key) and data (its arguments)."""

from collections.abc import Sequence
from typing import Any

from clarray.engine.storage import HELD, Value
from clarray.spec.layout import are_apart

#: Offsets that are multiples of this allow vector loads.
OFFSET_ALIGNMENT = 16


class Batch:
    """Numbers the values that `entries` touch: first the entries themselves, then their inputs."""

    __slots__ = (
        "_numbers",
        "_slots",
        "apart",
        "entries",
        "interprets",
        "is_runnable",
        "key",
        "known",
        "offsets",
        "placed",
        "scalars",
        "values",
    )

    #: Once it is planned: the slot and the input's number of each view whose offset is part of the structure,
    #: and the size that stands for each such offset, by its number.
    placed: frozenset[tuple[int, int]]
    known: dict[int, int]

    def __init__(self, entries: list[Value], staying: Sequence[Value] = (), interprets: bool = False) -> None:
        self.entries = entries
        #: Whether small work may be interpreted elsewhere, so that small sums must keep to its order.
        self.interprets = interprets
        self._describe(staying)

    def _describe(self, staying: Sequence[Value]) -> None:
        entries = self.entries
        self.values = values = list(entries)
        self._slots: dict[Value, int] | None = None
        self._numbers: dict[Any, int] = {0: 0}
        numbers, offsets = self._numbers, [0]
        #: False if an input was set aside, and must be put back on the tape first.
        self.is_runnable = True
        scalars: list[Any] = []
        key: list[Any] = []
        #: The slot and the input's number of each read that the update of that input leaves alone.
        self.apart: tuple[tuple[int, int], ...] = ()
        own_slot = 0
        for entry in entries:
            if entry.operation.is_update:
                self.apart += _reads_apart(entries, _slot_of(entry.inputs[-1], values), own_slot)
            entry.slot = own_slot
            own_slot += 1
            key.append(entry.operation)
            for value in entry.inputs:
                if (slot := _slot_of(value, values)) < len(values):
                    key.append(slot)
                else:
                    value.slot = slot
                    values.append(value)
                    key.append(value.layout)
                    if value.block is None:
                        self.is_runnable = False
            if entry.scalars:
                scalars += entry.scalars
            if entry.offsets:
                key.append(None)
                for at in range(len(entry.offsets)):
                    offset, kind = entry.offsets[at], entry.operation.offset_kinds[at]
                    number = numbers.setdefault((offset, kind) if kind else offset, len(offsets))
                    if number == len(offsets):
                        offsets.append(offset)
                    key.append(~number if not kind and offset % OFFSET_ALIGNMENT else number)
        key.append(self.apart)
        key.append(self.interprets)
        first_state = len(key)
        for value in values:
            key.append(value.flags | HELD if value.is_named() else value.flags)
        for entry in staying:
            for value in entry.inputs:
                if (slot := _slot_of(value, values)) < len(values):
                    key[first_state + slot] |= HELD
        #: The offsets by their numbers. Which have one number is structure; what they are is not.
        self.offsets = offsets
        self.scalars = scalars
        self.key = tuple(key)

    @property
    def slots(self) -> dict[Value, int]:
        if self._slots is None:
            self._slots = dict(zip(self.values, range(len(self.values)), strict=True))
        return self._slots

    def offset_of(self, entry: Value, number: int) -> tuple[int, bool]:
        """The number of an input's offset, and whether the key says that it is aligned."""
        if not entry.offsets:
            return 0, True
        offset, kind = entry.offsets[number], entry.operation.offset_kinds[number]
        return self._numbers[(offset, kind) if kind else offset], not (kind or offset % OFFSET_ALIGNMENT)

    def state(self, slot: int) -> int:
        """A value's flags, with `HELD` if anything but this batch can read it."""
        return self.key[slot - len(self.values)]


def _slot_of(value: Value, values: list[Value]) -> int:
    """The next free one if it has none. Its own note of it may be from another batch."""
    return value.slot if value.slot < len(values) and values[value.slot] is value else len(values)


def _reads_apart(entries: list[Value], made_at: int, updated_at: int) -> tuple[tuple[int, int], ...]:
    """The reads, before an update, of the version that it changes, which touch nothing that it writes."""
    update, found = entries[updated_at], []
    old, written = update.inputs[-1], update.operation.result
    if update.operation.scatters:
        return ()
    start = update.offsets[-1] if update.offsets else 0
    for slot in range(made_at + 1 if made_at < updated_at else 0, updated_at):
        reader = entries[slot]
        for number in range(len(reader.inputs)):
            if reader.inputs[number] is old and (layout := reader.operation.layouts[number]):
                distance = (reader.offsets[number] if reader.offsets else 0) - start
                if are_apart(written, layout, distance):
                    found.append((slot, number))
    return tuple(found)

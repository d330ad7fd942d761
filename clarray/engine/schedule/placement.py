"""Which offsets of a batch are structure.

An offset is normally an argument of the plan, so that a loop over rows has one plan. But to fuse through a
view, or to share loads with its neighbour, the plan must know where it lies.
"""

from clarray.engine.batch import Batch
from clarray.engine.schedule.updates import is_most
from clarray.engine.storage import Value
from clarray.ir.operation import JOIN

#: The fewest elements that are worth a kernel of their own kind.
LEAST_SIZE = 256
_LEAST_SHARE = 16  # a smaller part of a value is taken for one of many


def place(batch: Batch) -> None:
    """Set the batch's `placed` and `known`."""
    #: By value: the slot, the input's number and the offset's number of each view of a large part of it.
    bulk: dict[Value, list[tuple[int, int, int]]] = {}
    has_joins = False
    for slot, entry in enumerate(batch.entries):
        has_joins |= entry.operation.function is JOIN
        for number, layout in enumerate(entry.operation.layouts):
            if layout and layout.size >= LEAST_SIZE:
                value = entry.inputs[number]
                if layout is not value.layout and layout.size * _LEAST_SHARE >= value.layout.size:
                    bulk.setdefault(value, []).append((slot, number, batch.offset_of(entry, number)[0]))
    views: list[tuple[int, int, int]] = []
    if bulk or has_joins:
        shifted = {value for value, own in bulk.items() if len({view[2] for view in own}) > 1}
        # What is made for reading shifted, such as a copy or a flux, can be made there from its sources.
        for entry in reversed(batch.entries):
            if entry in shifted and entry.operation.is_elementwise and not entry.operation.is_update:
                shifted.update(value for value in entry.inputs if value.layout.size == entry.layout.size)
        fusing: set[Value] = set()
        for entry in batch.entries:
            operation = entry.operation
            if (
                operation.kind == "map" or getattr(operation.function, "fuses", False)
            ) and not operation.scatters:
                old = entry.inputs[-1] if operation.is_update else None
                is_widened = (old in shifted or old in fusing) and is_most(
                    operation.result.size, entry.layout.size
                )
                if old is None or is_widened:
                    fusing.add(entry)
        views = [view for value, own in bulk.items() if value in shifted or value in fusing for view in own]
        views += _edges(batch, fusing) if has_joins else []
    batch.placed = frozenset(view[:2] for view in views)
    batch.known = {number: batch.offsets[number] for number in sorted({view[2] for view in views})}


def _edges(batch: Batch, fusing: set[Value]) -> list[tuple[int, int, int]]:
    """The thin views of pending values that go into a large join, as its borders do."""
    joined: set[Value] = set()
    found = []
    for slot, entry in reversed(list(enumerate(batch.entries))):
        size = entry.layout.size
        if entry in joined or (entry.operation.function is JOIN and size >= LEAST_SIZE):
            for number, layout in enumerate(entry.operation.layouts):
                if layout and (value := entry.inputs[number]) in fusing:
                    if layout.size == value.layout.size and (entry in joined or 2 * layout.size < size):
                        joined.add(value)
                    elif layout.size < value.layout.size >= LEAST_SIZE:
                        found.append((slot, number, batch.offset_of(entry, number)[0]))
    return found

"""Runs small entries on the device in one launch, with no plan and no compile.

The entries run one after another, as they were recorded. A result that only later ones of the launch read
lies in an arena, and has no buffer.
"""

import itertools
from array import array
from typing import Any

import numpy as np

from clarray.codegen.fused.interpreter import BUFFER_BITS, BUFFERS, COMMON, SHORT, joined
from clarray.engine.execute import bytecode
from clarray.engine.execute.machine import Machine
from clarray.engine.execute.routine import DOUBLE, FLOAT, FLOATS, INTEGER, Routine
from clarray.engine.storage import RETAINED, SPARED, Value
from clarray.ir.operation import Operation
from clarray.runtime.device import Device

#: A value's `last` if nothing reads it, if it is not computed either, and if it outlives the entries.
UNREAD, DEAD, KEPT = -1, -2, 1 << 30
_ROOMS, _STACK = 17, BUFFERS + 2
_DECODERS = 32  # work-items that a long stream gets, however small its steps are


def _is_possible(operation: Operation) -> bool:
    if operation.routine is None:
        operation.routine = bytecode.routine_of(operation) or False
    return operation.routine is not False


class Interpreter:
    def __init__(self, device: Device) -> None:
        self._machine, self._stream = Machine(device), device._stream
        self._copies: dict[int, Routine] = {}
        self._stamp = 0
        #: How many of the entries that `run` was given have been launched.
        self.done = 0
        self._buffers: list[Any] = []
        #: The values of the launch that have been given a block.
        self._kept: list[Value] = []
        self._reserve(SHORT)
        #: For each size: how many parts of the arena are free, and then their references.
        self._free: Any = array("q", [0]) * (_ROOMS * _STACK)

    def accepts(self, operation: Operation) -> bool:
        """Whether it can run an operation without building a kernel."""
        if not _is_possible(operation):
            return False
        routine = operation.routine
        if routine.taker is not self and self._machine.kernel(routine.family) is not None:
            routine.taker = self
        return routine.taker is self

    def build_for(self, entries: list[Value]) -> None:
        """Build the kernels that the leading small entries need: the widest first, which serve others."""
        operations = itertools.takewhile(_is_possible, (entry.operation for entry in entries))
        for family in sorted(
            {operation.routine.family for operation in operations}, key=lambda own: (own == COMMON, own)
        ):
            self._machine.kernel(family, builds=True)

    def leading(self, entries: list[Value]) -> int:
        """How many entries it can run from the first on. Work that was set aside is left to the plans."""
        count = 0
        for entry in entries:
            if not self.accepts(entry.operation):
                break
            flags = entry.flags
            for value in entry.inputs:
                if value.block is None or entry.operation.is_update:
                    flags |= value.flags
            if flags & RETAINED:
                break
            count += 1
        return count

    def run(self, entries: list[Value], count: int) -> None:
        """Launch the first `count`. Whatever happens, those from `done` on are what is left to run."""
        self.done = 0
        words = self._find_last_reads(entries, count)
        try:
            while self.done < count:
                self._begin(words)
                end = self.done
                while end < count and self._write(entries[end], end):
                    end += 1
                if end < count:
                    self._save_arena(entries, end)
                self._launch(end)
        except BaseException:
            for value in self._kept:
                value.place = None
            self._kept, self._buffers = [], []
            # What a dead entry reads may never have been stored, and must not be run again for it.
            entries[self.done : count] = [each for each in entries[self.done : count] if each.last != DEAD]
            raise

    def _find_last_reads(self, entries: list[Value], count: int) -> int:
        """Set each entry's `last`, and return the most words of a launch."""
        for at in range(count):
            entry = entries[at]
            entry.last = KEPT if entry.is_named() else UNREAD
        for at in range(count, len(entries)):
            entry = entries[at]
            for value in entry.inputs:
                value.last = KEPT
        words = 3 * BUFFERS
        for at in range(count - 1, -1, -1):
            entry = entries[at]
            # A dropped result that nothing read is computed, so that a timing loop measures real work.
            if entry.last == UNREAD and entry.flags & SPARED:
                entry.last = DEAD
                continue
            routine = entry.operation.routine
            words += routine.length + len(routine.steps)
            for value in entry.inputs:
                if value.block is None and value.last < at:
                    value.last = at
            if entry.operation.is_update and entry.last == KEPT:
                value = entry.inputs[-1]
                value.last = KEPT
        return words

    def _begin(self, words: int) -> None:
        self._starts = self._machine.with_room()
        if words > self._capacity:
            self._reserve(2 * words)
        self._stamp += 1
        self._family, self._length, self._items, self._scratch, self._live = COMMON, 0, 1, 0, 0
        self._buffers, self._kept, self._step_count = [], [], 0
        #: The arena follows the stream.
        self._top = 16 * ((words + 1) // 2)
        for room in range(_ROOMS):
            self._free[room * _STACK] = 0

    def _reserve(self, words: int) -> None:
        self._memory = np.zeros(max(words, SHORT), np.int64)
        raw: Any = self._memory.data.cast("B")
        self._words, self._unsigned = raw.cast("q"), raw.cast("Q")
        self._doubles, self._floats = raw.cast("d"), raw.cast("f")
        self._capacity = words
        #: The stream's words for its steps, until its data are complete.
        self._steps: Any = array("q", [0]) * words

    def _write(self, entry: Value, at: int) -> bool:
        """Add an entry to the stream, unless the launch has no room for it."""
        if entry.last == DEAD:
            return True
        routine = entry.operation.routine
        # Each value in the arena may yet need a buffer, if the launch ends before its last reader.
        if len(self._buffers) + self._live + len(entry.inputs) >= BUFFERS:
            return False
        is_served = routine.family is COMMON or routine.family is self._family
        if not is_served and joined(self._family, routine.family) is None:
            return False
        if entry.operation.is_update:
            self._write_words(entry, routine, 0)
            value = entry.inputs[-1]
            entry.reference, entry.room = value.reference, value.room
            entry.place = value.place if value.block is None else value.block
            value.room, value.place = 0, None
        else:
            self._allocate(entry, routine.room if entry.last != KEPT else 0)
            self._write_words(entry, routine, entry.reference)
        entry.stamp = self._stamp
        if entry.place is not None:
            self._kept.append(entry)
        for value in entry.inputs:
            if value.room and value.last == at:
                self._release(value)
        if entry.room and entry.last == UNREAD:
            self._release(entry)
        return True

    def _allocate(self, value: Value, room: int) -> None:
        """A part of the arena of 2 ** `room` bytes, or for 0 a block."""
        value.room, value.place = room, None
        if not room:
            value.place = self._stream.pool._allocate(value.layout.nbytes)
            self._buffers.append(value.place.buffer)
            value.reference = len(self._buffers)
            return
        self._live += 1
        count = self._free[room * _STACK]
        if count:
            value.reference, self._free[room * _STACK] = self._free[room * _STACK + count], count - 1
        else:
            value.reference = self._top << BUFFER_BITS
            self._top += 1 << room

    def _release(self, value: Value) -> None:
        stack = value.room * _STACK
        self._free[stack] += 1
        self._free[stack + self._free[stack]] = value.reference
        value.room = 0
        self._live -= 1

    def _write_words(self, entry: Value, routine: Routine, result: int) -> None:
        """`result` is its reference, or 0 for an update."""
        at, offset = self._start(routine), 0
        offsets, number = entry.offsets, 0
        for value in entry.inputs:
            if value.block is not None and value.stamp != self._stamp:
                self._buffers.append(value.block.buffer)
                value.stamp, value.reference, value.room = self._stamp, len(self._buffers), 0
            offset = 0 if offsets is None else offsets[number]
            self._words[at] = value.reference + (offset << BUFFER_BITS)
            at += 1
            number += 1
        if result:
            self._words[at] = result
            at += 1
        for number in range(len(routine.codes)):
            at = self._write_scalar(at, routine.codes[number], entry.scalars[number])
        if routine.moved_itemsize:
            value = entry if entry.operation.scatters else entry.inputs[0]
            if not entry.operation.is_update:
                offset = 0 if offsets is None or entry.operation.scatters else offsets[0]
            self._words[at] = -(offset // routine.moved_itemsize)
            self._words[at + 1] = (value.layout.nbytes - offset) // routine.moved_itemsize

    def _start(self, routine: Routine) -> int:
        """Begin an entry, and return where its data go."""
        if routine.starts is not self._starts:
            start = self._starts.get(routine)
            routine.start, routine.starts = (
                self._machine.add(routine) if start is None else start,
                self._starts,
            )
        at = self._length
        for step in routine.steps:
            self._steps[self._step_count] = (at << 32) + routine.start + step
            self._step_count += 1
        self._length += routine.length
        self._items, self._scratch = max(self._items, routine.items), max(self._scratch, routine.scratch)
        if routine.family is not COMMON and routine.family is not self._family:
            self._family = joined(self._family, routine.family) or COMMON
        return at

    def _write_scalar(self, at: int, code: int, scalar: Any) -> int:
        if code == DOUBLE:
            self._doubles[at] = scalar
        elif code == INTEGER:
            self._unsigned[at] = scalar & 0xFFFFFFFFFFFFFFFF
        elif code == FLOAT:
            self._floats[2 * at] = scalar
        elif code == FLOATS:
            self._floats[2 * at], self._floats[2 * at + 1] = scalar.real, scalar.imag
        else:
            self._doubles[at], self._doubles[at + 1] = scalar.real, scalar.imag
            return at + 2
        return at + 1

    def _save_arena(self, entries: list[Value], end: int) -> None:
        """Copy to blocks what the entries from `end` on will read."""
        for number in range(self.done, end):
            value = entries[number]
            if value.last != DEAD and value.room:
                nbytes, source = value.layout.nbytes, value.reference
                routine = self._copies.get(nbytes) or self._copies.setdefault(
                    nbytes, bytecode.copying(nbytes)
                )
                self._allocate(value, 0)
                self._kept.append(value)
                at = self._start(routine)
                self._words[at], self._words[at + 1] = source, value.reference

    def _launch(self, end: int) -> None:
        events: list[Any] = []
        try:
            if self._length:
                machine, top, first, count = self._machine, self._top, self._length, self._step_count
                for number in range(count):
                    self._words[first + number] = self._steps[number]
                kernel: Any = machine.kernel(self._family)
                arguments = machine.arguments(
                    self._memory, first, first + count, top, top + self._scratch, self._buffers
                )
                size = machine.group(kernel, max(self._items, min(count, _DECODERS)))
                self._stream.launch(kernel, size, size, arguments, events, None, True)
            self._hand_over(end)
        except BaseException:
            if events:  # it may have changed arrays in place, so it must not run again
                self._hand_over(end)
            raise

    def _hand_over(self, end: int) -> None:
        """This can be repeated."""
        for value in self._kept:
            if value.place is not None:
                value.block, value.inputs, value.place = value.place, (), None
        self.done = end
        self._kept, self._buffers = [], []

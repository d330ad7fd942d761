"""Storages, their versions, and views of them."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import cython

from clarray.engine.host_copy import HostCopy
from clarray.ir.operation import Operation
from clarray.runtime.mapping import Mapping
from clarray.runtime.memory import Block
from clarray.spec.layout import Layout

if TYPE_CHECKING:
    from clarray.engine.tape.recorder import Tape

# A value's state when the tape runs.
HELD = 1  # the program, or work that stays on the tape, can still read it
SPARED = 2  # it was overwritten, or is set aside, so it is not computed for its own sake
RETAINED = 4  # work that was set aside needs it, so its buffer is never given away
LENT = 8  # the host may still point into its buffer, which therefore never goes to another array


# Values and storages form no cycles, and the collector would take a quarter of a small loop's time.
@cython.freelist(2048)
@cython.no_gc
@cython.cclass
class Value:
    """One version of a storage's contents: in a buffer, or still the tape entry that computes it."""

    __slots__ = (
        *("__weakref__", "block", "flags", "inputs", "layout", "notes", "offsets", "operation", "outputs"),
        *("owner", "scalars", "last", "place", "reference", "room", "slot", "stamp"),
    )

    block: Block | None
    flags: int
    #: The layout in which it is computed; it covers the whole storage.
    layout: Layout
    #: None, unless this is a storage's current version. See `Storage.take`.
    owner: Any
    operation: Operation
    #: The value of each tensor argument; for an update, then the version that it changes.
    inputs: tuple[Value, ...]
    #: The byte offset that goes with each input, or None if all are 0.
    offsets: tuple[int, ...] | None
    scalars: Sequence[Any]
    #: For a call that is set aside: each further output (weakly), its operation and its old version.
    outputs: Sequence[tuple[Callable[[], Value | None], Operation, tuple[Value, ...]]]
    #: What has been found out about these contents, if anything. See `Tape.notes_on`. A note must hold no
    #: view of this storage, since the collector would not find that cycle.
    notes: dict[Any, Any] | None
    #: The number of the last entry that reads it, for whoever has just worked that out.
    last: int
    #: Its number in the latest batch that touched it.
    slot: int
    # For the interpreter, while it writes a launch.
    #: Its word in the stream, for the launch that has this `stamp`.
    reference: int
    stamp: int
    #: The block that it will have; or, in the arena, the logarithm of the bytes that it takes.
    place: Block | None
    room: int

    def is_named(self) -> bool:
        """Whether a storage that is still alive has it as its current version."""
        return self.owner is not None and (cython.compiled or self.owner() is not None)


def new_value(layout: Layout) -> Value:
    """One that has neither a buffer nor an entry yet."""
    value = Value.__new__(Value)
    value.layout, value.inputs = layout, ()
    if not cython.compiled:
        value.block = value.offsets = value.owner = value.notes = None
        value.flags = value.slot = value.stamp = 0
    return value


def pending(operation: Operation, inputs: Sequence[Value], scalars: Sequence[Any]) -> Value:
    """An entry that no storage names, and that is computed only for its readers."""
    value = new_value(operation.result)
    value.operation, value.inputs, value.scalars, value.flags = operation, tuple(inputs), scalars, SPARED
    return value


@cython.freelist(64)
@cython.no_gc
@cython.cclass
class Storage:
    """The memory that views share. It names its current version."""

    __slots__ = ("__weakref__", "host", "is_pinned", "is_quantized", "mapping", "mappings", "tape", "value")

    tape: Tape
    value: Value
    #: Whether other code has its buffer, so that it keeps that buffer and nothing on it is deferred.
    is_pinned: bool
    is_quantized: bool
    host: HostCopy | None
    #: How many `map` blocks are open, and their mapping if the device shares the host's memory.
    mappings: int
    mapping: Mapping | None

    def __init__(self, tape: Tape, value: Value) -> None:
        self.tape, self.host, self.mapping, self.mappings = tape, None, None, 0
        self.is_pinned = self.is_quantized = False
        self.value = value
        self.take(value)

    def take(self, value: Value) -> None:
        """Make this its current version."""
        self.value.owner = None
        # A weak reference costs as much as all else in an entry, but a finalizer in Python would lose Ctrl-C.
        self.value, value.owner = value, True if cython.compiled else weakref.ref(self)

    def __dealloc__(self) -> None:
        if self.value is not None:
            self.value.owner = None

    def is_plain(self) -> bool:
        """Whether its current version is all that there is to it."""
        return not (self.is_pinned or self.is_quantized or self.mappings) and self.host is None

    def check_unmapped(self) -> None:
        if self.mappings:
            raise RuntimeError("an array cannot be used while it is mapped: leave the `with` block first")


def new_storage(tape: Tape, value: Value) -> Storage:
    """`Storage(tape, value)`, in a third of the time."""
    if not cython.compiled:
        return Storage(tape, value)
    storage = Storage.__new__(Storage)
    storage.tape, storage.value, value.owner = tape, value, True
    return storage


class Decoding(NamedTuple):
    """An operation, with the whole storages and the scalars that it ends with."""

    operation: Operation
    storages: tuple[Storage, ...]
    scalars: tuple[Any, ...]


class QuantizedStorage(Storage):
    """Holds nothing: each of its readers computes the values anew, from what other storages hold by then."""

    def __init__(self, tape: Tape, decoded: Layout) -> None:
        super().__init__(tape, new_value(decoded))
        self.is_quantized = True

    @property
    def decoding(self) -> Decoding:
        raise NotImplementedError

    def write(self, target: Tensor, values: Any, places: Any = None) -> None:
        """Do what assigning an array to the view `target`, or scattering it to `places` from there, would."""
        raise NotImplementedError


class Tensor:
    """A view of a storage."""

    __slots__ = ("__weakref__", "_base", "_layout", "_mode", "_offset", "_storage")

    _storage: Storage
    _layout: Layout
    _offset: int
    #: For an array: what may be done to it, and the array that it is a view of.
    _mode: int
    _base: Any

"""Storages, their versions, and views of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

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

nobody: Callable[[], None] = type(None)


class Value:
    """One version of a storage's contents: in a buffer, or still the tape entry that computes it."""

    __slots__ = (
        *("__weakref__", "block", "flags", "inputs", "layout", "notes", "offsets", "operation", "outputs"),
        *("owner", "scalars", "last", "place", "reference", "room", "stamp"),
    )

    block: Block | None
    flags: int
    #: The layout in which it is computed; it covers the whole storage.
    layout: Layout
    #: A weak reference to the storage, while this is its current version.
    owner: Callable[[], Storage | None]
    operation: Operation
    #: The value of each tensor argument; for an update, then the version that it changes.
    inputs: tuple[Value, ...]
    #: The byte offset that goes with each input, or None if all are 0.
    offsets: list[int] | None
    scalars: Sequence[Any]
    #: For a call that is set aside: each further output (weakly), its operation and its old version.
    outputs: Sequence[tuple[Callable[[], Value | None], Operation, tuple[Value, ...]]]
    #: What has been found out about these contents, if anything. See `Tape.notes_on`.
    notes: dict[Any, Any]
    # For the interpreter, while it writes a launch.
    #: The number of the last entry that reads it.
    last: int
    #: Its word in the stream, for the launch that has this `stamp`.
    reference: int
    stamp: int
    #: The block that it will have; or, in the arena, the logarithm of the bytes that it takes.
    place: Block | None
    room: int


def pending(operation: Operation, inputs: Sequence[Value], scalars: Sequence[Any]) -> Value:
    """An entry that no storage names, and that is computed only for its readers."""
    value = Value()
    value.operation, value.layout, value.inputs, value.scalars = (
        operation,
        operation.result,
        (*inputs,),
        scalars,
    )
    value.block = value.offsets = None
    value.flags, value.owner, value.stamp = SPARED, nobody, 0
    return value


class Storage:
    """The memory that views share. It names its current version."""

    __slots__ = ("__weakref__", "host", "is_pinned", "mapping", "mappings", "tape", "value")

    value: Value

    def __init__(self, tape: Tape) -> None:
        self.tape = tape
        #: Whether other code has its buffer, so that it keeps that buffer and nothing on it is deferred.
        self.is_pinned = False
        self.host: HostCopy | None = None
        #: How many `map` blocks are open, and their mapping if the device shares the host's memory.
        self.mappings = 0
        self.mapping: Mapping | None = None

    def check_unmapped(self) -> None:
        if self.mappings:
            raise RuntimeError("an array cannot be used while it is mapped: leave the `with` block first")


class Decoding(NamedTuple):
    """An operation, with the whole storages and the scalars that it ends with."""

    operation: Operation
    storages: tuple[Storage, ...]
    scalars: tuple[Any, ...]


class QuantizedStorage(Storage):
    """Holds nothing: each of its readers computes the values anew, from what other storages hold by then."""

    def __init__(self, tape: Tape, decoded: Layout) -> None:
        super().__init__(tape)
        self.value = Value()
        self.value.layout, self.value.block = decoded, None
        self.tape.is_watchful = True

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

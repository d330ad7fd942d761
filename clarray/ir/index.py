"""Index expressions: integer functions of a kernel's coordinates, simplified within a box of them.

Their numbers may be symbolic sizes, so hashes leave the numbers out.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

#: An axis's first coordinate, and the one after its last.
Range = tuple[int, int]
#: What a read gives beyond an end of its source. With "inside" it is not valid there.
Border = Literal["inside", "wrap", "edge", "reflect", "symmetric"]

_MOST_PERIODS = 3  # that are worth telling apart


@dataclass(frozen=True)
class Offset:
    """Where a view starts, if that is known only when the plan runs."""

    number: int
    itemsize: int
    is_aligned: bool
    limit: int = field(hash=False)


@dataclass(frozen=True)
class Derived:
    """An index divided by `size`, or brought into `range(size)`."""

    kind: Literal["quotient", "wrap", "clamp"]
    index: Index
    size: int = field(hash=False)


#: An int stands for the coordinate along that axis.
Variable = int | Offset | Derived


class Index:
    """A constant, plus multiples of variables."""

    __slots__ = ("_hash", "constant", "terms")

    def __init__(self, constant: int = 0, terms: Mapping[Variable, int] | None = None) -> None:
        self.constant, self.terms = constant, terms or {}
        self._hash = hash(frozenset(self.terms))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Index) and self.constant == other.constant and self.terms == other.terms

    def __add__(self, constant: int) -> Index:
        return Index(self.constant + constant, self.terms)

    def __repr__(self) -> str:
        return f"Index({self.constant}, {self.terms})"

    @property
    def derived(self) -> list[Derived]:
        return [variable for variable in self.terms if isinstance(variable, Derived)]

    def strides(self, ndim: int) -> tuple[int, ...]:
        return tuple(self.terms.get(axis, 0) for axis in range(ndim))

    def interior(self) -> Index:
        """What it is away from all borders."""
        if not self.derived:
            return self
        parts = (
            v.index.interior() if isinstance(v, Derived) and v.kind != "quotient" else variable(v)
            for v in self.terms
        )
        return combination(self.constant, self.terms.values(), parts)


def variable(own: Variable) -> Index:
    return Index(0, {own: 1})


def combination(constant: int, factors: Iterable[int], indices: Iterable[Index]) -> Index:
    terms: dict[Variable, int] = {}
    for factor, index in zip(factors, indices, strict=True):
        if factor:
            constant += index.constant * factor
            for own, multiple in index.terms.items():
                terms[own] = terms.get(own, 0) + multiple * factor
    return Index(constant, {own: multiple for own, multiple in terms.items() if multiple})


class Span(NamedTuple):
    """Where a source lies along an axis of its reader."""

    start: int
    length: int
    border: Border = "inside"


class Box:
    """A range of each coordinate. It notes the cuts that would have decided what it could not."""

    def __init__(self, ranges: Sequence[Range]) -> None:
        self.ranges = tuple(ranges)
        #: By axis: the coordinates at which an expression changes its form.
        self.cuts: dict[int, list[int]] = {}

    def bounds(self, index: Index) -> tuple[int, int]:
        """The least and the greatest value, or looser ones."""
        low = high = index.constant
        for own, factor in index.terms.items():
            if isinstance(own, int):
                least, most = self.ranges[own][0], self.ranges[own][1] - 1
            elif isinstance(own, Offset):
                least, most = 0, own.limit
            elif own.kind == "quotient":
                least, most = (end // own.size for end in self.bounds(own.index))
            else:
                least, most = 0, own.size - 1
            if factor < 0:
                least, most = most, least
            low, high = low + least * factor, high + most * factor
        return low, high

    def reaches(self, index: Index, bound: int) -> bool | None:
        """Whether `index >= bound`; None if that differs within the box."""
        low, high = self.bounds(index)
        if low >= bound or high < bound:
            return low >= bound
        if len(index.terms) == 1 and isinstance(axis := next(iter(index.terms)), int):
            factor, gap = index.terms[axis], bound - index.constant
            cut = -(-gap // factor) if factor > 0 else gap // factor + 1
            if cut not in (cuts := self.cuts.setdefault(axis, [])):
                cuts.append(cut)
        return None

    def quotient(self, index: Index, size: int) -> Index:
        """Rounded down."""
        if size == 1:
            return index
        whole = {own: f // size if f > 0 else -(-f // size) for own, f in index.terms.items()}
        outside = Index(0, {own: factor for own, factor in whole.items() if factor})
        rest = combination(0, (1, -size), (index, outside))
        first, last = self._periods(rest, size)
        if first == last:
            return outside + first
        return combination(
            first, (1, 1), (outside, variable(Derived("quotient", rest + -first * size, size)))
        )

    def wrap(self, index: Index, size: int) -> Index:
        parts = (
            v.index if isinstance(v, Derived) and v.kind == "wrap" and v.size == size else variable(v)
            for v in index.terms
        )
        index = combination(index.constant, index.terms.values(), parts)
        first, last = self._periods(index, size)
        if first == last:
            return index + -first * size
        # Of the equal forms, the one that is right in the middle.
        return variable(Derived("wrap", index + -(sum(self.bounds(index)) // 2 // size) * size, size))

    def clamp(self, index: Index, size: int) -> Index:
        is_past_start, is_past_end = self.reaches(index, 0), self.reaches(index, size)
        if is_past_start is False or is_past_end:
            return Index(size - 1 if is_past_end else 0)
        return index if is_past_start and is_past_end is False else variable(Derived("clamp", index, size))

    def within(self, index: Index, span: Span) -> Index:
        """The source's own coordinate."""
        index, length = index + -span.start, span.length
        if span.border == "inside":
            return index
        if length == 1:
            return Index()
        if span.border != "reflect" and span.border != "symmetric":
            return self.wrap(index, length) if span.border == "wrap" else self.clamp(index, length)
        # Going on past an end by so much is turning back by as much.
        repeats = span.border == "symmetric"
        low, high = self.bounds(index)
        if low < 1 - length or high > 2 * length - 2:
            index = self.wrap(index, 2 * (length - 1 + repeats))
        further = self.clamp(index + 1, length + 2) + -1 if repeats else self.clamp(index, length)
        return combination(0, (1, 1, -1), (self.clamp(index, length), further, index))

    def composed(self, index: Index, at: Sequence[Index]) -> Index:
        """`index`, an expression of other coordinates, where those are `at`."""

        def value(own: Variable) -> Index:
            if isinstance(own, Derived):
                return getattr(self, own.kind)(self.composed(own.index, at), own.size)
            return at[own] if isinstance(own, int) else variable(own)

        return combination(index.constant, index.terms.values(), map(value, index.terms))

    def coordinates(self, address: Index, strides: Sequence[int]) -> tuple[Index, ...]:
        """Those of the element at `address` in a dense array."""
        found = {}
        for axis in sorted(range(len(strides)), key=strides.__getitem__, reverse=True):
            found[axis] = self.quotient(address, strides[axis])
            address = combination(0, (1, -strides[axis]), (address, found[axis]))
        return tuple(found[axis] for axis in range(len(strides)))

    def _periods(self, index: Index, size: int) -> tuple[int, int]:
        first, last = (end // size for end in self.bounds(index))
        if first != last and last - first < _MOST_PERIODS:
            self.reaches(index, (first + 1) * size)
            self.reaches(index, last * size)
        return first, last


def whole(shape: Sequence[int]) -> Box:
    return Box([(0, n) for n in shape])


def identity(axes: Iterable[int]) -> tuple[Index, ...]:
    return tuple(map(variable, axes))

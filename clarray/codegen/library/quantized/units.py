"""The weights that a work-item decodes at a time, and what the two writers of their C share."""

import abc
from typing import NamedTuple

from clarray.spec.stored_types import Factor, StoredType

#: Weights are handed on in vectors of this many.
WIDTH = 8


class Unit(NamedTuple):
    """Some runs of neighbouring weights in a block. A type without scales has each unit as a block."""

    stored: StoredType
    run: int
    runs: int
    #: The weights from the start of one run to that of the next.
    spacing: int
    block: int
    #: The bytes that each block starts at a multiple of.
    alignment: int
    #: Whether of each 16 weights the even ones are handed on first, and then the odd ones.
    is_split: bool = False

    @property
    def size(self) -> int:
        return self.run * self.runs

    @property
    def block_bytes(self) -> int:
        return int(self.block * self.stored.itemsize)

    @property
    def shared(self) -> int:
        """So many of its weights in a row have one scale."""
        scale = self.stored.scale
        return min(self.run, self.stored.group) if scale and scale.integers else self.size

    def place(self, number: int) -> int:
        """How far a weight is from the unit's first."""
        return number // self.run * self.spacing + number % self.run


class Decoder(abc.ABC):
    """Writes the body of `add_unit` in `products/quantized.cl`."""

    def __init__(self, unit: Unit) -> None:
        self.unit, self.stored = unit, unit.stored
        self._lines: list[str] = []
        self._names: dict[tuple[str, str], str] = {}

    def body(self) -> str:
        unit, stored = self.unit, self.stored
        for start in range(0, unit.size, unit.shared):
            scale = self.factor(stored.scale, start) if stored.scale else "scale"
            offset = self.factor(stored.offset, start) if stored.offset else "0"
            for n in range(0, unit.shared, WIDTH):
                weights = self.weights(start + n)
                self._lines.append(f"weights[{n // WIDTH}] = {weights};")
            self._lines.append(
                f"add_group(sums, line, x, block + ahead, {start}, weights, {scale}, {offset});"
            )
        return "\n    ".join(self._lines)

    @abc.abstractmethod
    def weights(self, number: int) -> str:
        """A float8 of the unit's weights from this one on, before they are scaled."""

    @abc.abstractmethod
    def factor(self, factor: Factor, number: int) -> str:
        """The scale or the offset of this weight."""

    def named(self, c_type: str, stem: str, text: str) -> str:
        """A variable for an expression, which is computed once."""
        if (c_type, text) not in self._names:
            self._names[c_type, text] = name = f"{stem}{len(self._names)}"
            self._lines.append(f"const {c_type} {name} = {text};")
        return self._names[c_type, text]

    def half(self, factor: Factor) -> str:
        sign = "-" * factor.is_negated
        return self.named("float", "d", f"{sign}vload_half({factor.start // 2}, (global const half *)bytes)")

"""The output of a translation, and the base of its layers.

C++'s types, expressions and functions each contain the others. So the translator is one object in layers,
each a subclass of the one before: types, templates, declarations, overloads, conversions, calls, built-in
functions, operators, expressions, statements and lockstep. What one needs from a later one is abstract.
"""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from clarray.custom.cuda.semantics import c_types
from clarray.custom.cuda.semantics.c_types import (
    BOOL,
    DOUBLE,
    FLOAT,
    PRIVATE,
    VOID,
    Array,
    Pointer,
    Qualified,
    Scalar,
    Space,
    Type,
    Vector,
)
from clarray.custom.cuda.semantics.scopes import Struct
from clarray.custom.cuda.semantics.values import Value
from clarray.custom.cuda.source.tokens import SourceError, Token
from clarray.spec.features import Features

#: The variable behind every `extern __shared__` array.
DYNAMIC_SHARED = "dynamic_shared"


@dataclass
class Frame:
    """A function that is being translated."""

    result: Qualified = Qualified(VOID)  # noqa: RUF009
    #: Where a result that is a reference lies.
    result_space: Space = field(default_factory=Space)
    this: Value | None = None
    is_constructor: bool = False
    lines: list[str] = field(default_factory=list)
    temporaries: list[str] = field(default_factory=list)
    depth: int = 1
    #: The `__shared__` variables that it or its callees use. Only a kernel can have them, and passes them on.
    shared: dict[str, Type] = field(default_factory=dict)
    #: For each loop or switch around: where `break` and `continue` go in lockstep, or 0 if they are C's own.
    jumps: list[dict[str, int]] = field(default_factory=list)
    is_lockstep: bool = False
    #: In lockstep: the label after the statement that idle threads skip, and the variable for the result.
    skip: str = ""
    returned: Value | None = None


class Unit:
    def __init__(self, prefix: str, features: Features, has_blocks: bool) -> None:
        #: Starts every name at file scope, so that several units can share a fused kernel.
        self.prefix = prefix
        self.features = features
        #: Whether it is a whole kernel, which knows its threads and blocks, and not a snippet.
        self.has_blocks = has_blocks
        self.frame = Frame()
        self.definitions: list[str] = []
        self.extensions: set[str] = set()
        #: Whether it may write through a pointer that was `const`.
        self.casts_away_const = False
        #: Roughly how many instructions the functions so far take.
        self.cost = 0
        self._numbers = itertools.count()
        self._open_spaces: list[Space] = []

    def text(self, *more: str) -> str:
        pragmas = [f"#pragma OPENCL EXTENSION {name} : enable" for name in sorted(self.extensions)]
        text = "\n\n".join([*pragmas, *self.definitions, *more])
        spaces = [self.space_name(space) if space.name else "global " for space in self._open_spaces]
        return re.sub("\0(\\d+)\0 ", lambda match: spaces[int(match[1])], text)

    def unique(self, name: str) -> str:
        return f"{self.prefix}_{re.sub(r'[^A-Za-z0-9_]', '', name)[:40]}_{next(self._numbers)}"

    def temporary(self, type_: Type) -> Value:
        name = f"temporary{len(self.frame.temporaries)}"
        self.frame.temporaries.append(f"    {self.spelled(type_, name)};")
        return Value(name, type_, space=PRIVATE)

    def emit(self, line: str, token: Token | None = None) -> None:
        """The comment lets a driver's error be shown on the user's line."""
        origin = f"  // {token.label}, line {token.line}" if token and token.label else ""
        self.frame.lines.append("    " * self.frame.depth + line + origin)

    @contextlib.contextmanager
    def inside(self, frame: Frame) -> Iterator[Frame]:
        outer, self.frame = self.frame, frame
        try:
            yield frame
        finally:
            self.frame = outer

    def held(self, scalar: Scalar) -> Scalar:
        """OpenCL's bool has no fixed size, and not every device has doubles."""
        if scalar == BOOL:
            return c_types.SCALARS["uchar"]
        return FLOAT if scalar == DOUBLE and not self.features.fp64 else scalar

    def spelled(
        self, type_: Type, name: str = "", space: Space | None = None, is_volatile: bool = False
    ) -> str:
        """The declaration of `name` in OpenCL C. It has no `const`, which is checked here."""
        if isinstance(type_, Array):
            name = f"({name})" if name.startswith("*") else name
            return self.spelled(type_.element, f"{name}[{type_.length or 1}]", space, is_volatile)
        qualifiers = "volatile " * is_volatile + self.space_name(space)
        if isinstance(type_, Pointer):
            return self.spelled(type_.target, f"*{qualifiers}{name}", type_.space, type_.is_volatile)
        return f"{qualifiers}{self._base(type_)} {name}".rstrip()

    def space_name(self, space: Space | None) -> str:
        """With a blank after it. One that is not known yet leaves a mark, which `text` fills in."""
        if space is None or space.name == "private":  # unnamed, NVIDIA's pointers are generic, and mix
            return ""
        if space.name:
            return f"{space.name} "
        if space.root not in self._open_spaces:
            self._open_spaces.append(space.root)
        return f"\0{self._open_spaces.index(space.root)}\0 "

    def _base(self, type_: Type) -> str:
        if isinstance(type_, Scalar):
            return self.held(type_).name
        if isinstance(type_, Vector):
            return f"{self.held(type_.element)}{type_.width}"
        if isinstance(type_, Struct):
            if not type_.c_name:
                self._define(type_)
            return type_.c_name
        if type_ != VOID:
            raise SourceError(f"a variable cannot have the type of {type_}")
        return "void"

    def _define(self, struct: Struct) -> None:
        fields = struct.fields
        struct.c_name = f"{'union' if struct.is_union else 'struct'} {self.unique(struct.name)}"
        lines = [
            f"    {self.spelled(each.type.type, c_name(name))}{aligned(each.alignment)};"
            for name, each in fields.items()
        ]
        body = "\n".join(lines or ["    char empty;"])
        self.definitions.append(f"{struct.c_name} {{\n{body}\n}}{aligned(struct.alignment)};")

    def layout(self, type_: Type) -> tuple[int, int]:
        """The size and the alignment."""
        if isinstance(type_, Scalar):
            return self.held(type_).size, self.held(type_).size
        if isinstance(type_, Vector):
            size = self.held(type_.element).size * (type_.width + (type_.width == 3))
            return size, size
        if isinstance(type_, Pointer):
            return 8, 8
        if isinstance(type_, Array) and isinstance(type_.length, int):
            size, alignment = self.layout(type_.element)
            return size * type_.length, alignment
        if not isinstance(type_, Struct):
            raise SourceError(f"{type_} has no size")
        end, widest = 0, type_.alignment or 1
        for each in type_.fields.values():
            size, alignment = self.layout(each.type.type)
            alignment = max(alignment, each.alignment)
            end = max(end, size) if type_.is_union else end + -end % alignment + size
            widest = max(widest, alignment)
        return (end or 1) + -(end or 1) % widest, widest


def c_name(name: str) -> str:
    """For a user's variable or field. No word of OpenCL's or of ours ends so."""
    return f"{name}_"


def aligned(alignment: int) -> str:
    return f" __attribute__((aligned({alignment})))" if alignment > 0 else ""

"""The types of C++. A pointer's also has the address space that OpenCL must be told."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clarray.custom.cuda.source.tokens import SourceError

_MEMORIES = {"global": "global memory", "local": "shared memory", "private": "a local variable"}


class Space:
    """An address space. One that is not known yet is learnt from the pointers that are assigned to it."""

    def __init__(self, name: str = "") -> None:
        self._name = name
        self._same: Space | None = None

    @property
    def root(self) -> "Space":
        return self._same.root if self._same else self

    @property
    def name(self) -> str:
        return self.root._name

    def unify(self, other: "Space") -> None:
        known, unknown = sorted((self.root, other.root), key=lambda space: not space._name)
        if unknown._name and unknown._name != known._name:
            first, second = (_MEMORIES.get(space.name, "a constant table") for space in (self, other))
            raise SourceError(f"in OpenCL one pointer cannot point both to {first} and to {second}")
        if not unknown._name and unknown is not known:
            unknown._same = known


GLOBAL, LOCAL, CONSTANT, PRIVATE = map(Space, ("global", "local", "constant", "private"))


class Type:
    pass


@dataclass(frozen=True)
class Scalar(Type):
    name: str
    #: As NumPy's: "b", "i", "u" or "f".
    kind: str
    size: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Special(Type):
    """A type without values of its own in OpenCL."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Vector(Type):
    element: Scalar
    width: int

    def __str__(self) -> str:
        return f"{self.element}{self.width}"


@dataclass(frozen=True)
class Pointer(Type):
    target: Type
    #: Of the target.
    is_const: bool = False
    is_volatile: bool = field(default=False, compare=False)
    space: Space = field(default_factory=Space, compare=False)

    def __str__(self) -> str:
        return f"{'const ' * self.is_const}{self.target}*"


@dataclass(frozen=True)
class Unknown(Type):
    """A template's parameter, while the arguments are deduced. Without a name, nothing can be."""

    name: str = ""


@dataclass(frozen=True)
class Array(Type):
    element: Type
    length: int | Unknown | None

    def __str__(self) -> str:
        return f"{self.element}[{self.length or ''}]"


class Qualified(NamedTuple):
    type: Type
    is_const: bool = False
    is_volatile: bool = False
    is_reference: bool = False

    def __str__(self) -> str:
        return f"{'const ' * self.is_const}{self.type}{'&' * self.is_reference}"


#: Of a template.
Argument = Qualified | int


@dataclass(frozen=True)
class Pattern(Type):
    """A class template with some `Unknown` among its arguments."""

    template: Any
    arguments: tuple[Argument, ...]


VOID, AUTO, NULL, BRACES = map(Special, ("void", "auto", "nullptr", "a list in braces"))
BOOL, FLOAT, DOUBLE = Scalar("bool", "b", 1), Scalar("float", "f", 4), Scalar("double", "f", 8)
SCALARS = {
    prefix + name: Scalar(prefix + name, kind, size)
    for prefix, kind in (("", "i"), ("u", "u"))
    for name, size in (("char", 1), ("short", 2), ("int", 4), ("long", 8))
} | {"bool": BOOL, "float": FLOAT, "double": DOUBLE}
CHAR, INT, UINT, LONG, ULONG = (SCALARS[name] for name in ("char", "int", "uint", "long", "ulong"))


def is_integer(type_: Type) -> bool:
    return isinstance(type_, Scalar) and type_.kind != "f"


def promoted(scalar: Scalar) -> Scalar:
    return INT if scalar.size < 4 else scalar


def common(*scalars: Scalar) -> Scalar:
    """C's usual arithmetic conversions."""
    return max(map(promoted, scalars), key=lambda s: (s.kind == "f", s.size, s.kind == "u"))


def signed(size: int) -> Scalar:
    return next(scalar for scalar in SCALARS.values() if (scalar.kind, scalar.size) == ("i", size))


def fresh(type_: Type) -> Type:
    """The type for another variable, whose pointers may point to other address spaces."""
    if isinstance(type_, Pointer):
        return Pointer(fresh(type_.target), type_.is_const, type_.is_volatile)
    return Array(fresh(type_.element), type_.length) if isinstance(type_, Array) else type_


def unify(one: Type, other: Type) -> None:
    """Give the pointers in two types the same address spaces."""
    if isinstance(one, Pointer) and isinstance(other, Pointer):
        one.space.unify(other.space)
        unify(one.target, other.target)
    elif isinstance(one, Array) and isinstance(other, Array):
        unify(one.element, other.element)


def is_dependent(argument: Argument | Type) -> bool:
    if isinstance(argument, Qualified):
        return is_dependent(argument.type)
    if isinstance(argument, Pointer):
        return is_dependent(argument.target)
    if isinstance(argument, Array):
        return isinstance(argument.length, Unknown) or is_dependent(argument.element)
    return isinstance(argument, Unknown | Pattern)

"""What names stand for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clarray.custom.cuda.semantics.c_types import Argument, Qualified, Type
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError


class Lazy:
    """A declaration that is worked out when first used, so that an unused one cannot fail."""

    def __init__(self, name: str, make: Callable[[], Any]) -> None:
        self._name, self._make, self._is_busy = name, make, False
        self._made: Any = None

    def get(self) -> Any:
        if self._made is None:
            if self._is_busy:
                raise SourceError(f"`{self._name}` is defined by itself")
            self._is_busy = True
            try:
                self._made = self._make()
            finally:
                self._is_busy = False
        return self._made


class Scope:
    """A name is a `Value`, a `Qualified` type, a `Template`, a `Member`, a `Scope` or a list of functions."""

    def __init__(self, parent: "Scope | None" = None) -> None:
        self.parent = parent
        self.names: dict[str, Any] = {}
        #: Namespaces that it uses, or the base classes.
        self.used: list[Scope] = []

    def own(self, name: str) -> Iterator[Any]:
        """Its meanings here, not in the scopes around."""
        scopes = [self]
        for scope in scopes:
            if (found := scope.names.get(name)) is not None:
                yield found.get() if isinstance(found, Lazy) else found
            scopes += [used for used in scope.used if used not in scopes]

    def lookup(self, name: str) -> Iterator[Any]:
        """Its meanings, from the innermost scope outward."""
        scope: Scope | None = self
        while scope:
            yield from scope.own(name)
            scope = scope.parent

    def functions(self, name: str) -> "list[Function]":
        """All overloads of a name, here and in the scopes around."""
        return [function for found in self.lookup(name) if isinstance(found, list) for function in found]


class Member(NamedTuple):
    """A field of the object whose method is being translated."""

    name: str


class Field(NamedTuple):
    type: Qualified
    default: Node | None
    scope: Scope
    alignment: int = 0


@dataclass(eq=False)
class Struct(Type):
    name: str
    scope: Scope
    is_union: bool = False
    alignment: int = 0
    template: "Template | None" = None
    arguments: tuple[Argument, ...] = ()
    #: Each gives a `Field`.
    members: dict[str, Lazy] = field(default_factory=dict)
    constructors: "list[Function]" = field(default_factory=list)
    conversions: "list[Function]" = field(default_factory=list)
    c_name: str = ""

    @property
    def fields(self) -> dict[str, Field]:
        return {name: member.get() for name, member in self.members.items()}

    def __str__(self) -> str:
        return f"{self.name}<{', '.join(map(str, self.arguments))}>" if self.arguments else self.name


@dataclass(eq=False)
class Function:
    name: str
    #: The definition or the declaration.
    node: Node
    #: All of its declarator, and the part that has the parameters.
    declarator: Node
    signature: Node
    scope: Scope
    #: The parameters of its template; an explicit specialization has an empty list.
    template: list[Node] | None
    owner: Struct | None
    #: The arguments after the name of an explicit specialization.
    specialized: Node | None = None


@dataclass(eq=False)
class Template:
    """Of a class, an alias or a constant."""

    name: str
    parameters: list[Node]
    node: Node
    scope: Scope
    #: The parameters, the definition and the scope of each.
    specializations: list[tuple[list[Node], Node, Scope]] = field(default_factory=list)
    instances: dict[tuple[Argument, ...], Any] = field(default_factory=dict)

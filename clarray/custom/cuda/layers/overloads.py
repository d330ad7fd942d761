"""Chooses among functions of one name, by how well the arguments fit."""

import abc
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clarray.custom.cuda.layers import templates
from clarray.custom.cuda.layers.declarations import Declarations
from clarray.custom.cuda.layers.type_names import declared_name
from clarray.custom.cuda.semantics import c_types, values
from clarray.custom.cuda.semantics.c_types import (
    AUTO,
    BOOL,
    BRACES,
    DOUBLE,
    INT,
    NULL,
    VOID,
    Argument,
    Array,
    Pointer,
    Qualified,
    Scalar,
    Type,
    Unknown,
    Vector,
)
from clarray.custom.cuda.semantics.scopes import Function, Scope, Struct
from clarray.custom.cuda.semantics.values import Value
from clarray.custom.cuda.source import syntax
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError

#: C++'s ranks of conversions. The last goes through a constructor or a conversion operator.
EXACT, ADDS_CONST, PROMOTION, STANDARD, USER = 0, 1, 4, 16, 256


class Parameter(NamedTuple):
    name: str
    type: Qualified
    default: Node | None


class Candidate(NamedTuple):
    function: Function
    #: Has the arguments of its template.
    scope: Scope
    arguments: tuple[Argument, ...]
    parameters: list[Parameter]
    rank: int


def _parameter_nodes(function: Function) -> list[Node]:
    return [node for node in function.signature["parameters"].named if node.text != "void"]


def _as_parameter(type_: Qualified) -> Qualified:
    if isinstance(type_.type, Array) and not type_.is_reference:
        return Qualified(Pointer(type_.type.element, type_.is_const, type_.is_volatile))
    return type_


class Overloads(Declarations, abc.ABC):
    def choose(
        self,
        functions: Iterable[Function],
        given: Sequence[Value],
        this: Value | None = None,
        explicit: Sequence[Argument] | None = None,
        worst: int = USER,
    ) -> Candidate | None:
        """The best that can take `given` with no conversion worse than `worst`. The first wins a tie."""
        viable = []
        self.refusal: SourceError | None = None
        for function in functions:
            if function.template == [] or (explicit is not None and function.template is None):
                continue
            try:
                viable.append(self._candidate(function, given, this, explicit or (), worst))
            except SourceError as error:  # as in C++, that only rules this one out
                self.refusal = self.refusal or error
        return min(filter(None, viable), key=self._order, default=None)

    def _order(self, candidate: Candidate) -> tuple[int, bool, int]:
        """A plain function comes before a template, and one for `T*` before one for `T`."""
        function = candidate.function
        names = templates.parameter_names(function.template or ())
        general = sum(
            node["type"].text in names and "*" not in node.text for node in _parameter_nodes(function)
        )
        return candidate.rank, function.template is not None, general + len(names)

    def _candidate(
        self,
        function: Function,
        given: Sequence[Value],
        this: Value | None,
        explicit: Sequence[Argument],
        worst: int,
    ) -> Candidate | None:
        nodes, rank = _parameter_nodes(function), EXACT
        if variadic := next((node for node in nodes if node.kind.startswith("variadic")), None):
            raise syntax.unsupported(variadic)
        if len(given) > len(nodes) or any(not node.get("default_value") for node in nodes[len(given) :]):
            return None
        if this and function.owner and "static" not in function.node.words:
            if this.is_const and "const" not in function.signature.words:
                return None
            rank += ADDS_CONST * (this.is_const != ("const" in function.signature.words))
        scope, arguments = function.scope, tuple[Argument, ...]()
        if function.template:
            if (found := self._deduced(function, given, explicit)) is None:
                return None
            scope, arguments = self.bound(function.template, found, scope)
            if function.node.get("type"):
                self.specified(function.node, scope)  # where an `enable_if` may stand
        parameters = self.parameters(function, scope)
        for value, parameter in zip(given, parameters, strict=False):
            if (each := self.rank(value, parameter.type, worst)) is None or each > worst:
                return None
            rank += each
        return Candidate(function, scope, arguments, parameters, rank)

    def parameters(self, function: Function, scope: Scope) -> list[Parameter]:
        found = []
        for node in _parameter_nodes(function):
            name = declared_name(node.get("declarator"))
            type_ = _as_parameter(self.type_of(node, scope))
            if type_.type == AUTO:
                raise SourceError("a parameter of type `auto` is not supported", node.token)
            found.append(Parameter(name.text if name else "", type_, node.get("default_value")))
        return found

    def _deduced(
        self, function: Function, given: Sequence[Value], explicit: Sequence[Argument]
    ) -> templates.Bindings | None:
        parameters = function.template or []
        if len(explicit) > len(parameters):
            return None
        found = dict(zip(templates.parameter_names(parameters), explicit, strict=False))
        unknowns = self.with_unknowns(parameters, function.scope)
        unknowns.names |= self.bound(parameters[: len(found)], found, function.scope)[0].names
        for node, value in zip(_parameter_nodes(function), given, strict=False):
            pattern = self.pattern(self.type_of, node, unknowns)
            assert isinstance(pattern, Qualified)
            if not pattern.is_reference:
                pattern, value = _as_parameter(pattern), values.decayed(value)._replace(is_const=False)
            if value.type != BRACES and not templates.deduce(
                pattern, Qualified(value.type, value.is_const), found
            ):
                return None
        return found

    def definition(self, chosen: Candidate) -> Candidate:
        """The function with the body: an explicit specialization, or what a declaration announced."""
        function, wanted = chosen.function, [_plain(p.type) for p in chosen.parameters]
        namesakes = function.scope.functions(function.name)
        namesakes += function.owner.constructors if function.owner and not function.node.get("type") else ()
        for other in sorted(namesakes, key=lambda other: other.template != []):
            is_special = bool(function.template) and other.template == []
            is_announced = not function.node.get("body") and len(other.template or ()) == len(
                chosen.arguments
            )
            if not other.node.get("body") or not (is_special or (is_announced and other.template != [])):
                continue
            found = dict(zip(templates.parameter_names(other.template or ()), chosen.arguments, strict=False))
            scope, _ = self.bound(other.template or (), found, other.scope)
            parameters = self.parameters(other, scope)
            if [_plain(p.type) for p in parameters] == wanted and (
                not is_special or self._specializes(other, chosen)
            ):
                defaults = [
                    p._replace(default=q.default) for p, q in zip(parameters, chosen.parameters, strict=True)
                ]
                return chosen._replace(function=other, scope=scope, parameters=defaults)
        if not function.node.get("body"):
            raise SourceError(f"`{function.name}` is declared but not defined")
        return chosen

    def _specializes(self, special: Function, chosen: Candidate) -> bool:
        listed = tuple(self.arguments(special.specialized, special.scope))
        results = [
            self.specified(f.node, s).type
            for f, s in ((special, special.scope), (chosen.function, chosen.scope))
        ]
        return listed == chosen.arguments[: len(listed)] and (AUTO in results or results[0] == results[1])

    def rank(self, value: Value, wanted: Qualified, worst: int = USER) -> int | None:
        """None if it cannot be converted without a cast."""
        source, target = value.type, wanted.type
        if wanted.is_reference and source == target:
            return (
                None if value.is_const > wanted.is_const else ADDS_CONST * (value.is_const != wanted.is_const)
            )
        if wanted.is_reference and not wanted.is_const:
            return None
        if (rank := _standard_rank(values.decayed(value), target)) is not None or worst < USER:
            return rank
        if source == BRACES and isinstance(target, Scalar | Pointer) and value.items:
            return self.rank(value.items[0][1], wanted) if len(value.items) == 1 else None
        if source == BRACES:
            return None if isinstance(target, Array) and len(value.items) != target.length else USER
        if isinstance(target, Struct) and self.choose(target.constructors, [value], worst=STANDARD):
            return USER
        return USER if isinstance(source, Struct) and self.conversion(value, target) else None

    def conversion(self, value: Value, target: Type | None = None) -> Candidate | None:
        """A struct's operator that converts it to `target`, or to any type that operators take."""
        assert isinstance(value.type, Struct)
        ranked = []
        for function in value.type.conversions:
            made = Value("", self.result_of(function, function.scope).type)
            rank = EXACT if target is None else _standard_rank(made, target)
            if rank is not None and (chosen := self.choose([function], [], value)):
                ranked.append(chosen._replace(rank=chosen.rank + rank))
        return min(ranked, key=lambda candidate: candidate.rank, default=None)

    def result_of(self, function: Function, scope: Scope) -> Qualified:
        if function.declarator.kind == "operator_cast":
            return self.type_of(function.declarator, scope)
        if function.node.get("type") is None and function.owner:
            return Qualified(function.owner)
        if trailing := function.signature.first("trailing_return_type"):
            return self.type_of(trailing.named[0], scope)
        return self.declared(self.specified(function.node, scope), function.declarator, scope)


def _plain(type_: Qualified) -> Qualified:
    return type_ if type_.is_reference else Qualified(type_.type)


def _standard_rank(value: Value, target: Type) -> int | None:
    source = value.type
    if source == target and not isinstance(target, Unknown):
        return EXACT
    if isinstance(source, Scalar) and isinstance(target, Scalar):
        is_promoted = (source.size < 4 and target == INT) or (source.kind == "f" and target == DOUBLE)
        return PROMOTION if is_promoted else STANDARD
    if isinstance(source, Pointer) and isinstance(target, Pointer) and source.is_const <= target.is_const:
        return ADDS_CONST if source.target == target.target else STANDARD if target.target == VOID else None
    is_null = source == NULL or (value.constant == 0 and c_types.is_integer(source))
    if (is_null and isinstance(target, Pointer)) or (isinstance(source, Pointer) and target == BOOL):
        return STANDARD
    # OpenCL fills a vector with a scalar.
    return STANDARD + 1 if isinstance(source, Scalar) and isinstance(target, Vector) else None

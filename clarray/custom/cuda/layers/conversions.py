"""Conversions, casts, constructors and lists in braces."""

import abc
from collections import deque
from collections.abc import Sequence
from typing import TypeGuard

from clarray.custom.cuda.layers.overloads import STANDARD, Candidate, Overloads
from clarray.custom.cuda.layers.unit import c_name
from clarray.custom.cuda.semantics import c_types, values
from clarray.custom.cuda.semantics.c_types import (
    BOOL,
    BRACES,
    INT,
    NULL,
    PRIVATE,
    VOID,
    Array,
    Pointer,
    Qualified,
    Scalar,
    Type,
    Vector,
)
from clarray.custom.cuda.semantics.scopes import Field, Lazy, Scope, Struct
from clarray.custom.cuda.semantics.values import ASSIGNMENT, PRECEDENCES, UNARY, Value
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError

EMPTY_BRACES = Value("", BRACES)
_Items = deque[tuple[str, Value]]


def braced(items: Sequence[Value]) -> Value:
    return Value("", BRACES, items=tuple(("", item) for item in items))


def described(given: Sequence[Value]) -> str:
    return f"({', '.join(str(value.type) for value in given)})"


def _is_aggregate(type_: Type) -> TypeGuard[Struct | Array]:
    """Whether a list in braces fills it member by member."""
    return isinstance(type_, Array) or (isinstance(type_, Struct) and not type_.constructors)


class Conversions(Overloads):
    @abc.abstractmethod
    def invoke(self, chosen: Candidate, given: Sequence[Value], this: Value | None = None) -> Value: ...

    def convert(self, value: Value, target: Type) -> Value:
        """As an assignment does. A pointer gives its address space to `target`."""
        value = values.decayed(value)
        source = value.type
        if source == BRACES:
            return self._from_braces(value, target)
        constructors = target.constructors if isinstance(target, Struct) and source != target else []
        if constructors and (chosen := self.choose(constructors, [value], worst=STANDARD)):
            return self.invoke(chosen, [value])
        if isinstance(source, Struct) and source != target and (chosen := self.conversion(value, target)):
            return self.convert(self.invoke(chosen, [], value), target)
        is_from_void = isinstance(source, Pointer) and isinstance(target, Pointer) and source.target == VOID
        if self.rank(value, Qualified(target), STANDARD) is None and not is_from_void:
            raise SourceError(f"cannot convert {source} to {target}")
        c_types.unify(source, target)
        if source == target:
            return Value(value.text, target, value.precedence, constant=value.constant)
        if isinstance(target, Scalar) and target.kind != "f" and value.constant is not None:
            return values.integer(value.constant, target)
        if target == BOOL:
            return Value(f"{value.at(UNARY)} != 0", BOOL, PRECEDENCES["!="])
        if isinstance(target, Vector):
            return Value(
                f"({self.spelled(target)})({self.convert(value, target.element).text})", target, UNARY
            )
        return self._retyped(value, target)

    def _retyped(self, value: Value, target: Type) -> Value:
        return Value(f"({self.spelled(target)}){value.at(UNARY)}", target, UNARY)

    def cast(self, value: Value, wanted: Qualified) -> Value:
        target = wanted.type
        if wanted.is_reference and (value.space or not wanted.is_const):
            return values.pointed_to(
                self.cast(values.address_of(value), Qualified(Pointer(target, wanted.is_const)))
            )
        if target == VOID:
            return self._retyped(value, VOID)
        if isinstance(target, Struct) and value.type not in (target, BRACES) and target.constructors:
            return self.construct(target, [value])
        value = self.operand(value) if isinstance(target, Pointer) else values.decayed(value)
        source = value.type
        if isinstance(source, Pointer) and isinstance(target, Pointer):
            self.casts_away_const |= source.is_const > target.is_const and source.space.name in ("global", "")
            c_types.unify(source, target)
            return self._retyped(value, target)
        if isinstance(source, Pointer) and c_types.is_integer(target) and target != BOOL:
            return self._retyped(self._retyped(value, c_types.ULONG), target)
        if isinstance(target, Pointer) and c_types.is_integer(source) and value.constant != 0:
            raise SourceError("an integer cannot be cast to a pointer: arrays have no addresses in OpenCL")
        return self.convert(value, target)

    def operand(self, value: Value) -> Value:
        """As a built-in operator or function takes it."""
        if isinstance(value.type, Struct) and (chosen := self.conversion(value)):
            return self.invoke(chosen, [], value)
        return values.decayed(value)

    def truth(self, value: Value) -> Value:
        """As a condition, for which OpenCL takes any integer."""
        return value if c_types.is_integer(value.type) else self.convert(value, BOOL)

    def in_memory(self, value: Value) -> Value:
        """An lvalue. It may compute the value, so its text must be used once."""
        if value.space:
            return value
        held = self.temporary(value.type)
        address = f"({held.text} = {value.at(ASSIGNMENT)}, &{held.text})"
        return Value(f"*{address}", value.type, UNARY, PRIVATE, address=address)

    def construct(self, target: Type, given: Sequence[Value]) -> Value:
        """`T(...)`."""
        if isinstance(target, Struct) and target.constructors and [v.type for v in given] != [target]:
            if chosen := self.choose(target.constructors, given):
                return self.invoke(chosen, given)
            if len(given) == 1:
                return self.convert(given[0], target)
            if given:
                raise SourceError(f"no constructor of {target} takes {described(given)}")
            return self._aggregate(EMPTY_BRACES, target)
        return (
            self.cast(given[0], Qualified(target)) if len(given) == 1 else self.convert(braced(given), target)
        )

    def has_default(self, type_: Type) -> bool:
        """Whether a variable gets a value without being given one."""
        if isinstance(type_, Array):
            return self.has_default(type_.element)
        if not isinstance(type_, Struct):
            return False
        if self.choose(type_.constructors, []):
            return True
        return any(each.default or self.has_default(each.type.type) for each in type_.fields.values())

    def initial_value(self, node: Node, type_: Type, scope: Scope) -> Value:
        """Of `= value`, `{...}` or `(...)`."""
        if node.kind != "argument_list":
            return self.expression(node, scope)
        return self.construct(type_, [self.expression(each, scope) for each in node.named])

    def field_default(self, field: Field) -> Value:
        return (
            self.initial_value(field.default, field.type.type, field.scope) if field.default else EMPTY_BRACES
        )

    def _from_braces(self, value: Value, target: Type) -> Value:
        items = [item for _, item in value.items]
        if isinstance(target, Struct) and target.constructors:
            return self.construct(target, items)
        if len(items) == 1 and items[0].type == target:
            return self.convert(items[0], target)
        if isinstance(target, Struct | Array):
            return self._aggregate(value, target)
        if isinstance(target, Vector) and len(items) <= target.width:
            items += [values.integer(0, INT)] * (target.width - len(items))
            lanes = [self.convert(item, target.element) for item in items]
            return Value(f"({self.spelled(target)})({values.listed(lanes)})", target, UNARY)
        if len(items) > 1:
            raise SourceError(f"{len(items)} values are too many for {target}")
        return self.convert(
            items[0] if items else Value("0", NULL if isinstance(target, Pointer) else INT, constant=0),
            target,
        )

    def _aggregate(self, value: Value, target: Struct | Array) -> Value:
        if isinstance(target, Struct):
            return Value(f"(({self.spelled(target)}){self._listed(value, target)})", target)
        # Clang gives an array's literal no address space, so a struct holds it.
        holder = Struct("array", self.file_scope)
        holder.members["items"] = Lazy("items", lambda: Field(Qualified(target), None, holder.scope))
        held = self.in_memory(self._aggregate(braced([value]), holder))
        return Value(f"{held.address}->{c_name('items')}", target, space=PRIVATE)

    def initializer(self, value: Value, target: Type) -> str:
        """What follows `=` in a declaration. Unlike an expression, it can fill an array."""
        if (
            value.type == BRACES
            and _is_aggregate(target)
            and [item.type for _, item in value.items] != [target]
        ):
            return self._listed(value, target)
        return self.convert(value, target).at(ASSIGNMENT)

    def _listed(self, value: Value, target: Struct | Array) -> str:
        items = deque(value.items)
        text = self._taken(items, target)
        if items:
            raise SourceError(f"there are too many values in the braces for {target}")
        return text

    def _taken(self, items: _Items, target: Struct | Array) -> str:
        """The braces for `target`, from as many items as it takes."""
        parts: list[str] = []
        if isinstance(target, Array):
            assert isinstance(target.length, int)
            is_filled = self.has_default(target)  # C fills the rest with zeros
            while len(parts) < target.length and (items or is_filled or not parts):
                parts.append(self._next(items, target.element, EMPTY_BRACES))
            return f"{{{', '.join(parts)}}}"
        named = {name: item for name, item in items if name in target.members}
        for _ in named:
            items.popleft()
        for name, field in target.fields.items():
            if target.is_union and (parts or (named and name not in named)):
                continue
            source = deque([("", named[name])] if name in named else []) if named else items
            designator = f".{c_name(name)} = " * target.is_union
            parts.append(designator + self._next(source, field.type.type, self.field_default(field)))
        return f"{{{', '.join(parts) or 0}}}"

    def _next(self, items: _Items, target: Type, default: Value) -> str:
        if not items:
            return self.initializer(default, target)
        if items[0][0]:
            raise SourceError(f"there is no field `{items[0][0]}` here")
        if _is_aggregate(target) and items[0][1].type not in (
            BRACES,
            target,
        ):  # the inner braces are left out
            return self._taken(items, target)
        return self.initializer(items.popleft()[1], target)

    def sized(self, type_: Type, value: Value) -> Type:
        """`T x[] = {...}` with its length."""
        if not (isinstance(type_, Array) and type_.length is None):
            return type_
        items, length = deque(value.items), 0
        while items:
            self._next(items, type_.element, EMPTY_BRACES)
            length += 1
        return Array(type_.element, length)

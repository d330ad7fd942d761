"""Calls of users' functions. Each is translated once for each set of types and address spaces."""

import abc
from collections.abc import Sequence
from typing import Any, NamedTuple

from clarray.custom.cuda.layers.conversions import Conversions, braced
from clarray.custom.cuda.layers.overloads import Candidate, Parameter
from clarray.custom.cuda.layers.unit import Frame, c_name
from clarray.custom.cuda.semantics import c_types, values
from clarray.custom.cuda.semantics.c_types import (
    AUTO,
    LOCAL,
    PRIVATE,
    VOID,
    Array,
    Pointer,
    Qualified,
    Space,
    Type,
)
from clarray.custom.cuda.semantics.scopes import Function, Scope, Struct
from clarray.custom.cuda.semantics.values import ASSIGNMENT, POSTFIX, Value
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError
from clarray.spec.features import Features


class Instance(NamedTuple):
    name: str
    result: Qualified
    result_space: Space
    shared: dict[str, Type]
    is_lockstep: bool
    cost: int = 0


class Passed(NamedTuple):
    value: Value
    #: Whether it is the address that a reference stands for.
    is_address: bool


class Calls(Conversions):
    def __init__(self, prefix: str, features: Features, has_blocks: bool) -> None:
        super().__init__(prefix, features, has_blocks)
        #: None while the body is being translated.
        self._instances: dict[Any, Instance | None] = {}
        self.is_folding = False

    @abc.abstractmethod
    def statements(self, nodes: Sequence[Node], scope: Scope) -> None: ...

    def field(self, whole: Value, name: str) -> Value:
        assert isinstance(whole.type, Struct)
        type_ = whole.type.members[name].get().type
        whole = self.in_memory(whole) if isinstance(type_.type, Array) else whole
        text = f"{whole.address}->" if whole.address else f"{whole.at(POSTFIX)}."
        return Value(text + c_name(name), type_.type, POSTFIX, whole.space, whole.is_const or type_.is_const)

    def invoke(self, chosen: Candidate, given: Sequence[Value], this: Value | None = None) -> Value:
        defaults = [
            self.expression(p.default, chosen.scope) for p in chosen.parameters[len(given) :] if p.default
        ]
        chosen, given = self.definition(chosen), [*given, *defaults]
        if folded := self._folded(chosen, given):
            return folded
        passed = [self._passed(value, p.type) for value, p in zip(given, chosen.parameters, strict=True)]
        has_this = chosen.function.owner and "static" not in chosen.function.node.words
        this = values.address_of(self.in_memory(this)) if this and has_this else None
        instance = self.instantiate(chosen, passed, this)
        self.frame.shared |= instance.shared
        self.cost += instance.cost
        arguments = [*([this] if this else []), *(each.value for each in passed)]
        result = instance.result
        if not result.is_reference:
            return self.called(instance, arguments, result.type)
        pointer = Pointer(result.type, result.is_const, False, instance.result_space)
        return values.pointed_to(self.called(instance, arguments, pointer))

    def called(self, instance: Instance, arguments: Sequence[Value], result: Type) -> Value:
        texts = [*(argument.at(ASSIGNMENT) for argument in arguments), *instance.shared]
        return Value(f"{instance.name}({', '.join(texts)})", result)

    def body(self, function: Function, scope: Scope) -> list[str]:
        """Emit it. Returns any further parameters that it needs."""
        self.statements(function.node["body"].named, scope)
        return []

    def _passed(self, value: Value, wanted: Qualified) -> Passed:
        if wanted.is_reference and isinstance(wanted.type, Array) and value.type != wanted.type:
            value = self.convert(value, wanted.type)
        if wanted.is_reference and value.type == wanted.type and (value.space or not wanted.is_const):
            return Passed(values.address_of(self.in_memory(value)), True)
        return Passed(self.convert(value, c_types.fresh(wanted.type)), False)

    def _folded(self, chosen: Candidate, given: Sequence[Value]) -> Value | None:
        """The result of a `constexpr` function that is one expression of integers."""
        node = chosen.function.node
        body = node["body"].named
        if "constexpr" not in node.words or [each.kind for each in body] != ["return_statement"]:
            return None
        types = [parameter.type.type for parameter in chosen.parameters]
        if any(value.constant is None for value in given) or not all(map(c_types.is_integer, types)):
            return None
        if chosen.function.owner and "static" not in node.words:
            return None
        scope = Scope(chosen.scope)
        for parameter, value in zip(chosen.parameters, given, strict=True):
            scope.names[parameter.name] = self.convert(value, parameter.type.type)
        was_folding, self.is_folding = self.is_folding, True
        try:
            result, value = (
                self.result_of(chosen.function, scope).type,
                self.expression(body[0].named[0], scope),
            )
        finally:
            self.is_folding = was_folding
        if value.constant is None:
            return None
        return value if result == AUTO else self.convert(value, result)

    def instantiate(self, chosen: Candidate, passed: Sequence[Passed], this: Value | None) -> Instance:
        forms = [(self.spelled(each.value.type), each.is_address) for each in passed]
        key = (chosen.function, chosen.arguments, this and self.spelled(this.type), *forms)
        if key not in self._instances:
            self._instances[key], before = None, self.cost
            try:
                with self.inside(Frame()):
                    instance = self._translate(chosen, passed, this)
                self._instances[key] = instance._replace(cost=self.cost - before)
            except SourceError as error:
                del self._instances[key]
                error.locate(chosen.function.declarator.token)
                raise
            self.cost = before
        if (found := self._instances[key]) is None:
            raise SourceError(f"`{chosen.function.name}` calls itself, and OpenCL has no recursion")
        return found

    def _translate(self, chosen: Candidate, passed: Sequence[Passed], this: Value | None) -> Instance:
        function, frame, scope = chosen.function, self.frame, Scope(chosen.scope)
        declarations = []
        if this:
            assert isinstance(this.type, Pointer)
            pointer = Pointer(this.type.target, "const" in function.signature.words, False, this.type.space)
            frame.this = values.pointed_to(Value("self", pointer))
            declarations.append(self.spelled(pointer, "self"))
        for number, (parameter, each) in enumerate(zip(chosen.parameters, passed, strict=True)):
            name = c_name(parameter.name) if parameter.name else f"unused{number}"
            declarations.append(self.spelled(each.value.type, name))
            scope.names[parameter.name] = _as_variable(name, parameter, each)
        frame.result, body = self.result_of(function, scope), function.node["body"]
        if frame.result.is_const and body.text.split().count("return") > 1:
            frame.result = frame.result._replace(is_reference=False)  # they may lie in different spaces
        if function.owner and function in function.owner.constructors:
            self._start_constructor(function, scope)
        declarations += self.body(function, scope)
        if frame.is_constructor:
            self.emit("return made;")
        result = Qualified(VOID) if frame.result.type == AUTO else frame.result
        returned = Pointer(result.type, space=frame.result_space) if result.is_reference else result.type
        declarations += [
            self.spelled(Pointer(type_, space=LOCAL), name) for name, type_ in frame.shared.items()
        ]
        name = self.unique(function.name)
        head = self.spelled(returned, f"{name}({', '.join(declarations) or 'void'})")
        self.definitions.append(
            "\n".join([f"static inline {head} {{", *frame.temporaries, *frame.lines, "}"])
        )
        return Instance(name, result, frame.result_space, frame.shared, frame.is_lockstep)

    def _start_constructor(self, function: Function, scope: Scope) -> None:
        """A constructor is a function that returns the object."""
        struct, listed = function.owner, function.node.first("field_initializer_list")
        assert struct is not None
        self.frame.this, self.frame.is_constructor = (made := Value("made", struct, space=PRIVATE)), True
        self.emit(f"{self.spelled(struct, 'made')};")
        given = {each.named[0].text: each.named[-1] for each in listed.named} if listed else {}
        if (delegated := given.pop(struct.name, None)) is not None:
            self.emit(f"made = {self.convert(self.initial_value(delegated, struct, scope), struct).text};")
            return
        for name, field in struct.fields.items():
            type_ = field.type.type
            if (node := given.pop(name, None)) is not None:
                is_array = isinstance(type_, Array) and node.kind == "argument_list"
                value = braced([self.expression(each, scope) for each in node.named]) if is_array else None
                self._fill(self.field(made, name), value or self.initial_value(node, type_, scope))
            elif field.default or self.has_default(type_):
                self._fill(self.field(made, name), self.field_default(field))
        if given:
            raise SourceError(f"{struct} has no field `{next(iter(given))}`")

    def _fill(self, target: Value, value: Value) -> None:
        self.store(target, self.initializer(value, target.type))

    def store(self, target: Value, initializer: str) -> None:
        """Give a private variable its first value, after its declaration."""
        if not initializer.startswith("{"):
            self.emit(f"{target.text} = {initializer};")
            return
        size = self.layout(target.type)[0]
        self.emit(f"{{ {self.spelled(target.type, 'items')} = {initializer};")
        self.emit(f"  for (int k = 0; k < {size}; k++) ((char *)&{target.text})[k] = ((char *)&items)[k]; }}")


def _as_variable(name: str, parameter: Parameter, passed: Passed) -> Value:
    type_, wanted = passed.value.type, parameter.type
    if passed.is_address:
        assert isinstance(type_, Pointer)
        return values.pointed_to(
            Value(name, Pointer(type_.target, wanted.is_const, type_.is_volatile, type_.space))
        )
    return Value(name, type_, space=PRIVATE, is_const=wanted.is_const)

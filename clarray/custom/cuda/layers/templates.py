"""Deduces templates' arguments, and makes the instances of class templates."""

import abc
from collections.abc import Callable, Sequence
from typing import Any

from clarray.custom.cuda.layers.type_names import STRUCTS, TypeNames, declared_name, template_arguments
from clarray.custom.cuda.semantics import c_types, values
from clarray.custom.cuda.semantics.c_types import (
    Argument,
    Array,
    Pattern,
    Pointer,
    Qualified,
    Scalar,
    Unknown,
)
from clarray.custom.cuda.semantics.scopes import Scope, Struct, Template
from clarray.custom.cuda.semantics.values import Value
from clarray.custom.cuda.source import syntax
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError

Bindings = dict[str, Argument]


def parameter_name(parameter: Node, number: int) -> str:
    if "variadic" in parameter.kind or parameter.kind.startswith("template"):
        raise syntax.unsupported(parameter)
    if parameter.kind == "type_parameter_declaration":
        name = parameter.first("type_identifier")
    else:
        name = parameter.get("name") or declared_name(parameter.get("declarator"))
    return name.text if name else f"#{number}"


def parameter_names(parameters: Sequence[Node]) -> list[str]:
    return [parameter_name(parameter, number) for number, parameter in enumerate(parameters)]


def deduce(pattern: Argument, given: Argument, found: Bindings) -> bool:
    """Whether `given` has the form of `pattern`. Adds to `found` what that makes of each `Unknown`."""
    if isinstance(pattern, int) or not c_types.is_dependent(pattern):
        return True
    form = pattern.type
    if isinstance(form, Unknown):
        if isinstance(given, Qualified):
            given = Qualified(c_types.fresh(given.type), given.is_const and not pattern.is_const)
        return not form.name or found.setdefault(form.name, given) == given
    if isinstance(given, int):
        return False
    type_ = given.type
    if isinstance(form, Pointer) and isinstance(type_, Pointer):
        return deduce(Qualified(form.target, form.is_const), Qualified(type_.target, type_.is_const), found)
    if isinstance(form, Array) and isinstance(type_, Array) and isinstance(type_.length, int):
        is_as_long = not isinstance(form.length, Unknown) or deduce(
            Qualified(form.length), type_.length, found
        )
        return is_as_long and deduce(
            pattern._replace(type=form.element), given._replace(type=type_.element), found
        )
    if isinstance(form, Pattern) and isinstance(type_, Struct) and form.template is type_.template:
        return all(deduce(a, b, found) for a, b in zip(form.arguments, type_.arguments, strict=False))
    return False


class Templates(TypeNames):
    @abc.abstractmethod
    def declare(self, node: Node, scope: Scope) -> None: ...

    @abc.abstractmethod
    def fill(self, struct: Struct, node: Node) -> None: ...

    def argument(self, node: Node, scope: Scope) -> Argument:
        if node.kind == "type_descriptor":
            # The parser takes any name for a type.
            is_name = len(node.children) == 1 and node["type"].kind.endswith(("identifier", "template_type"))
            if not is_name or not isinstance(next(self.lookup(node["type"], scope), None), Value):
                return self.type_of(node, scope)
            node = node["type"]
        return self.named_type(node, scope) or self.constant(node, scope, "a template's argument")

    def arguments(self, listed: Node | None, scope: Scope) -> list[Argument]:
        return [self.argument(node, scope) for node in listed.named] if listed else []

    def pattern(self, read: Callable[[Node, Scope], Argument], node: Node, scope: Scope) -> Argument:
        """A type that needs its unknowns to be worked out, such as `T::type`, deduces nothing."""
        try:
            return read(node, scope)
        except SourceError:
            return Qualified(Unknown())

    def with_unknowns(self, parameters: Sequence[Node], scope: Scope) -> Scope:
        within = Scope(scope)
        within.names = {name: Qualified(Unknown(name)) for name in parameter_names(parameters)}
        return within

    def bound(
        self, parameters: Sequence[Node], found: Bindings, scope: Scope
    ) -> tuple[Scope, tuple[Argument, ...]]:
        """The scope in which each parameter has its argument or its default, and those arguments."""
        within, arguments = Scope(scope), []
        for name, parameter in zip(parameter_names(parameters), parameters, strict=True):
            is_type = "type_parameter" in parameter.kind
            if (argument := found.get(name)) is None:
                if (default := parameter.get("default_type" if is_type else "default_value")) is None:
                    raise SourceError(f"nothing tells the template's argument {name}")
                argument = self.base_type(default, within) if is_type else self.argument(default, within)
            if isinstance(argument, int) and not is_type:
                type_ = self.type_of(parameter, within).type
                within.names[name] = values.integer(
                    argument, type_ if isinstance(type_, Scalar) else c_types.INT
                )
            elif isinstance(argument, Qualified) and (is_type or c_types.is_dependent(argument)):
                within.names[name] = argument
            else:
                raise SourceError(
                    f"the template's argument {name} must be a {'type' if is_type else 'number'}"
                )
            arguments.append(argument)
        return within, tuple(arguments)

    def instance(self, template: Template, arguments: Node, scope: Scope) -> Any:
        given, names = self.arguments(arguments, scope), parameter_names(template.parameters)
        if len(given) > len(names):
            raise SourceError(f"{template.name} takes {len(names)} template arguments, not {len(given)}")
        is_struct = template.node.kind in STRUCTS
        if is_struct and any(map(c_types.is_dependent, given)):
            return Qualified(Pattern(template, tuple(given)))
        within, key = self.bound(template.parameters, dict(zip(names, given, strict=False)), template.scope)
        if not is_struct:
            self.declare(template.node, within)
            return next(within.own(template.name))
        if key not in template.instances:
            node, within = self._specialization(template, key) or (template.node, within)
            struct = Struct(template.name, Scope(within), template=template, arguments=key)
            template.instances[key] = Qualified(struct)
            try:
                self.fill(struct, node)
            except SourceError:
                del template.instances[key]
                raise
        return template.instances[key]

    def _specialization(self, template: Template, key: tuple[Argument, ...]) -> tuple[Node, Scope] | None:
        for parameters, node, scope in sorted(template.specializations, key=lambda each: len(each[0])):
            listed, unknowns = (
                template_arguments(node["name"]),
                self.with_unknowns(parameters, scope),
            )
            assert listed is not None
            found: Bindings = {}
            patterns = [self.pattern(self.argument, each, unknowns) for each in listed.named]
            if all(deduce(pattern, given, found) for pattern, given in zip(patterns, key, strict=False)):
                try:
                    within, _ = self.bound(parameters, found, scope)
                    if tuple(self.arguments(listed, within)) == key[: len(patterns)]:
                        return node, within
                except SourceError:  # as in C++, that only rules this one out
                    continue
        return None

"""Enters the names that a file, a namespace or a class declares. Nothing is translated until it is used."""

import abc
import functools

from clarray.custom.cuda.layers.templates import Templates
from clarray.custom.cuda.layers.type_names import (
    STRUCTS,
    declared_name,
    inner,
    plain_name,
    template_arguments,
)
from clarray.custom.cuda.semantics import c_types, values
from clarray.custom.cuda.semantics.c_types import INT, Qualified, Scalar
from clarray.custom.cuda.semantics.scopes import Field, Function, Lazy, Member, Scope, Struct, Template
from clarray.custom.cuda.semantics.values import Value
from clarray.custom.cuda.source import syntax
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError

_WITHOUT_EFFECT = ("access_specifier", "template_instantiation", "attribute_declaration")


def signature_in(declarator: Node | None) -> Node | None:
    """The part of a function's declarator that has the parameters. None if it declares a variable."""
    while declarator and not declarator.kind.endswith("function_declarator"):
        is_nested = declarator.kind.endswith("declarator") or declarator.kind == "operator_cast"
        declarator = inner(declarator) if is_nested else None
    return declarator


class Declarations(Templates):
    @abc.abstractmethod
    def static_variable(self, node: Node, declarator: Node, base: Qualified, scope: Scope) -> Value: ...

    def declare(
        self, node: Node, scope: Scope, owner: Struct | None = None, template: list[Node] | None = None
    ) -> None:
        try:
            self._declare(node, scope, owner, template)
        except SourceError as error:
            error.locate(node.token)
            raise

    def _declare(self, node: Node, scope: Scope, owner: Struct | None, template: list[Node] | None) -> None:
        kind = node.kind
        if kind in ("translation_unit", "declaration_list", "field_declaration_list"):
            for child in node.named:
                self.declare(child, scope, owner)
        elif kind == "linkage_specification":
            self.declare(node["body"], scope)
        elif kind == "friend_declaration":
            if definition := node.first("function_definition"):
                self.declare(definition, scope, None, template)
        elif kind == "template_declaration":
            if template is not None:
                raise SourceError("a member of a class template must be defined inside the class")
            self.declare(node.named[-1], scope, owner, node["parameters"].named)
        elif kind == "namespace_definition":
            self.declare(node["body"], self._namespace(node.get("name"), scope))
        elif kind == "namespace_alias_definition":
            scope.names[node["name"].text] = next(self.lookup(node.named[-1], scope), None)
        elif kind == "using_declaration":
            self._use(node, scope)
        elif kind == "static_assert_declaration":
            if self.expression(node["condition"], scope).constant == 0:
                raise SourceError(f"a static_assert fails: {(node.get('message') or node['condition']).text}")
        elif template is not None and not signature_in(node.get("declarator")):
            self._declare_template(node, scope, template)
        elif kind in (*STRUCTS, "enum_specifier"):
            if node.get("body"):
                self.defined_type(node, scope)
        elif kind == "alias_declaration":
            name = node["name"].text
            scope.names[name] = Lazy(name, lambda: self.type_of(node["type"], scope))
        elif kind in ("declaration", "field_declaration", "function_definition", "type_definition"):
            self._declare_each(node, scope, owner, template)
        elif kind not in _WITHOUT_EFFECT and node.text != ";":
            raise syntax.unsupported(node)

    def _namespace(self, name: Node | None, scope: Scope) -> Scope:
        for part in name.text.split(" :: ") if name else ():
            if not isinstance(scope.names.get(part), Scope):
                built_in = [found for found in scope.lookup(part) if isinstance(found, Scope)]
                scope.names[part] = Scope(scope)
                scope.names[part].used += built_in[-1:]
            scope = scope.names[part]
        return scope

    def _use(self, node: Node, scope: Scope) -> None:
        name = node.named[-1]
        found = next(self.lookup(name, scope), None)
        if isinstance(found, Scope):
            scope.used.append(found)
        elif found is not None:  # a built-in function has no entry, and needs none
            alias = Scope()
            alias.names[plain_name(name)] = found
            scope.used.append(alias)

    def _declare_template(self, node: Node, scope: Scope, parameters: list[Node]) -> None:
        name = node.get("name") or declared_name(node.get("declarator"))
        if name is None:
            raise syntax.unsupported(node)
        outer = next(self.lookup(name["scope"], scope), None) if name.get("scope") else scope
        known = next(outer.lookup(plain_name(name)), None) if isinstance(outer, Scope) else None
        if template_arguments(name):
            if not isinstance(known, Template) or node.kind not in STRUCTS:
                raise SourceError(f"{plain_name(name)} is not a class template")
            known.specializations.append((parameters, node, scope))
        elif isinstance(known, Template) and known.scope is scope:
            if node.get("body"):
                known.node, known.parameters = node, parameters
        else:
            scope.names[name.text] = Template(name.text, parameters, node, scope)

    def _declare_each(
        self, node: Node, scope: Scope, owner: Struct | None, template: list[Node] | None
    ) -> None:
        base = Lazy(node.token.text, lambda: self.specified(node, scope))
        declarators, specifier = node.all("declarator"), node.get("type")
        if specifier and specifier.get("body"):  # it declares names of its own
            type_ = base.get().type
            if isinstance(type_, Struct) and not type_.name:
                if not declarators:
                    raise SourceError("a struct or union without a name is not supported as a member")
                type_.name = plain_name(declared_name(declarators[0]) or specifier)
        if bits := node.first("bitfield_clause"):
            raise syntax.unsupported(bits)
        for declarator in declarators:
            if node.kind != "type_definition" and (signature := signature_in(declarator)):
                self._declare_function(node, declarator, signature, scope, owner, template)
                continue
            name = plain_name(declared_name(declarator) or declarator)
            entry = Lazy(name, functools.partial(self._entity, node, declarator, base, scope, owner))
            if owner and node.kind == "field_declaration" and "static" not in node.words:
                if name in owner.members:
                    raise SourceError(f"{owner} already has a field `{name}`")
                owner.members[name], scope.names[name] = entry, Member(name)
            else:
                scope.names[name] = entry

    def _entity(
        self, node: Node, declarator: Node, base: Lazy, scope: Scope, owner: Struct | None
    ) -> Qualified | Field | Value:
        try:
            if node.kind == "type_definition":
                return self.declared(base.get(), declarator, scope)
            if owner is None or "static" in node.words:
                return self.static_variable(node, declarator, base.get(), scope)
            type_ = self.declared(base.get(), declarator, scope)
            if type_.is_reference:
                raise SourceError("a field that is a reference is not supported")
            return Field(type_, initializer_of(node, declarator), scope, self.alignment(node, scope))
        except SourceError as error:
            error.locate(declarator.token)
            raise

    def _declare_function(
        self,
        node: Node,
        declarator: Node,
        signature: Node,
        scope: Scope,
        owner: Struct | None,
        template: list[Node] | None,
    ) -> None:
        if node.first("delete_method_clause") or node.first("default_method_clause"):
            return
        name = declarator if declarator.kind == "operator_cast" else declared_name(signature) or declarator
        if name.kind == "destructor_name" and not (node.get("body") and node["body"].named):
            return
        if name.kind == "destructor_name" or "virtual" in node.words:
            raise SourceError("destructors and virtual functions are not supported")
        if name.kind == "qualified_identifier":
            if template:
                raise SourceError("a member of a class template must be defined inside the class")
            outer = next(self.lookup(name["scope"], scope), None)
            if isinstance(outer, Qualified) and isinstance(outer.type, Struct):
                owner, scope = outer.type, outer.type.scope
            elif isinstance(outer, Scope):
                scope = outer
        specialized = template_arguments(name)
        function = Function(
            plain_name(name), node, declarator, signature, scope, template, owner, specialized
        )
        if owner and name.kind == "operator_cast":
            owner.conversions.append(function)
        elif owner and node.get("type") is None:
            owner.constructors.append(function)
        elif isinstance(overloads := scope.names.get(function.name), list):
            overloads.append(function)
        elif isinstance(overloads, Member):  # complex numbers have both `real` and `real()`
            scope.names.setdefault(f"{function.name}()", []).append(function)
        else:
            scope.names[function.name] = [function]

    def alignment(self, node: Node, scope: Scope) -> int:
        """0 if none is asked for."""
        if node.alignment is None:
            return 0
        number = self.constant(node.alignment, scope, "an alignment")
        if number < 1 or number & (number - 1):
            raise SourceError(f"an alignment must be a power of two, not {number}")
        return number

    def defined_type(self, node: Node, scope: Scope) -> Qualified:
        name = node["name"].text if node.get("name") else ""
        if node.kind == "enum_specifier":
            defined = self._enum(node, name, scope)
        else:
            defined = Qualified(struct := Struct(name, Scope(scope)))
        if name:
            scope.names[name] = scope.names[f"struct {name}"] = defined
        if node.kind != "enum_specifier":
            self.fill(struct, node)
        return defined

    def _enum(self, node: Node, name: str, scope: Scope) -> Qualified:
        type_ = self.base_type(node["base"], scope).type if node.get("base") else INT
        if not (isinstance(type_, Scalar) and c_types.is_integer(type_)):
            raise SourceError(f"an enum cannot be of type {type_}")
        constants, number = Scope(scope), 0
        for each in node["body"].named:
            if value := each.get("value"):
                number = self.constant(value, constants, "an enum's value")
            is_wide = not node.get("base") and not -(2**31) <= number < 2**31
            wide = c_types.UINT if 0 <= number < 2**32 else c_types.LONG
            constants.names[each["name"].text] = values.integer(number, wide if is_wide else type_)
            number += 1
        if not node.words & {"class", "struct"}:
            scope.names.update(constants.names)
        scope.used.append(named := Scope())
        named.names[name] = constants
        return Qualified(type_)

    def fill(self, struct: Struct, node: Node) -> None:
        """Enter the members. The fields of a base come first, and its methods work on them."""
        if node.get("body") is None:
            raise SourceError(f"{struct} is declared but not defined")
        struct.is_union, struct.alignment = node.kind == "union_specifier", self.alignment(node, struct.scope)
        if struct.name:
            struct.scope.names[struct.name] = Qualified(struct)
        bases = node.first("base_class_clause")
        for name in bases.named if bases else ():
            if name.kind != "access_specifier":
                base = self.base_type(name, struct.scope).type
                if not isinstance(base, Struct) or base.constructors:
                    raise SourceError(f"only a struct without constructors can be a base class, not {base}")
                struct.members |= base.members
                struct.conversions += base.conversions
                struct.scope.used.append(base.scope)
        self.declare(node["body"], struct.scope, struct)


def initializer_of(node: Node, declarator: Node) -> Node | None:
    if declarator.kind == "init_declarator":
        return declarator["value"]
    for child in node.children[node.children.index(declarator) + 1 :]:
        if child.field in ("default_value", "value", "declarator"):
            return None if child.field == "declarator" else child
    return None

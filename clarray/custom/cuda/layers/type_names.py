"""Name lookup, and the type that a declaration spells."""

import abc
import re
from collections.abc import Iterator
from typing import Any

from clarray.custom.cuda.layers.unit import Unit
from clarray.custom.cuda.semantics import c_types
from clarray.custom.cuda.semantics.c_types import AUTO, SCALARS, Array, Pointer, Qualified, Unknown
from clarray.custom.cuda.semantics.scopes import Scope, Struct, Template
from clarray.custom.cuda.semantics.values import Value
from clarray.custom.cuda.source import syntax
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError

STRUCTS = ("struct_specifier", "class_specifier", "union_specifier")
TEMPLATE_NAMES = ("template_type", "template_function", "template_method")
_CONST = {"const", "constexpr", "constant", "__constant"}
#: What CUDA has and we have not.
_LACKING = {
    r"(tex|surf)([123]D|Cubemap).*|cuda(Texture|Surface).*": "for CUDA's textures, which are not supported",
    r"curand.*": "part of cuRAND, which is not supported",
    r"cub|nvcuda": "one of CUDA's own libraries, which are not supported",
    r"this_grid|grid_group": "not supported: OpenCL's work-groups cannot wait for each other",
    r"malloc|free": "not supported: a kernel cannot allocate memory",
    r"_*half2|_*nv_bfloat16.*|__(match|reduce)_.*|clock(64)?": "CUDA's, and is not supported",
}


def undeclared(name: str) -> SourceError:
    reason = next((reason for names, reason in _LACKING.items() if re.fullmatch(names, name)), "not declared")
    return SourceError(f"`{name}` is {reason}")


def inner(declarator: Node) -> Node | None:
    """The declarator within another."""
    if declarator.kind.endswith(("reference_declarator", "parenthesized_declarator")):
        return next((child for child in declarator.named if child.kind != "type_qualifier"), None)
    return declarator.get("declarator")


def declared_name(declarator: Node | None) -> Node | None:
    while declarator and declarator.kind.endswith("declarator"):
        declarator = inner(declarator)
    return declarator


def plain_name(node: Node) -> str:
    """Without scopes and a template's arguments."""
    while node.kind == "qualified_identifier" or node.kind in TEMPLATE_NAMES:
        node = node["name"]
    return plain_name(node.named[0]) if node.kind == "dependent_name" else node.text.replace(" ", "")


def template_arguments(node: Node) -> Node | None:
    while node.kind in ("qualified_identifier", "dependent_name"):
        node = node.named[-1]
    return node["arguments"] if node.kind in TEMPLATE_NAMES else None


class TypeNames(Unit, abc.ABC):
    file_scope: Scope

    @abc.abstractmethod
    def expression(self, node: Node, scope: Scope) -> Value: ...

    @abc.abstractmethod
    def instance(self, template: Template, arguments: Node, scope: Scope) -> Any: ...

    @abc.abstractmethod
    def defined_type(self, node: Node, scope: Scope) -> Qualified: ...

    def lookup(self, node: Node, scope: Scope) -> Iterator[Any]:
        """The meanings of a name that may have scopes before it and a template's arguments after it."""
        within, is_qualified = scope, False
        while node.kind == "qualified_identifier":
            if (outer := node.get("scope")) is None:
                within = self.file_scope
            else:
                found = self._lookup_in(outer, within, is_qualified, scope)
                within, is_qualified = _as_scope(outer, found), True
            node = node["name"]
        return self._lookup_in(node, within, is_qualified, scope)

    def _lookup_in(self, node: Node, within: Scope, is_qualified: bool, scope: Scope) -> Iterator[Any]:
        if node.kind == "decltype":
            yield self.base_type(node, scope)
            return
        name, arguments = plain_name(node), template_arguments(node)
        for found in within.own(name) if is_qualified else within.lookup(name):
            if arguments and isinstance(found, Qualified) and isinstance(found.type, Struct):
                found = found.type.template or found  # inside a class template, its name is the instance
            yield (
                self.instance(found, arguments, scope) if arguments and isinstance(found, Template) else found
            )

    def named_type(self, node: Node, scope: Scope) -> Qualified | None:
        """The type that a node in an expression's place names, if it names one."""
        if node.kind in ("primitive_type", "sized_type_specifier", "decltype", "dependent_type"):
            return self.base_type(node, scope)
        if node.kind in ("identifier", "type_identifier", "qualified_identifier", *TEMPLATE_NAMES):
            found = next(self.lookup(node, scope), None)
            return found if isinstance(found, Qualified) else None
        return None

    def base_type(self, node: Node, scope: Scope) -> Qualified:
        if node.kind == "sized_type_specifier":
            words = node.text.split()
            name = next((word for word in ("double", "char", "short", "long") if word in words), "int")
            return Qualified(SCALARS["u" * ("unsigned" in words) + name])
        if node.kind == "placeholder_type_specifier":
            return Qualified(AUTO)
        if node.kind == "decltype":
            return Qualified(c_types.fresh(self.expression(node.named[0], scope).type))
        if node.kind == "dependent_type":
            return self.base_type(node.named[0], scope)
        if node.kind in (*STRUCTS, "enum_specifier"):
            if node.get("body"):
                return self.defined_type(node, scope)
            if tagged := next(scope.lookup(f"struct {node['name'].text}"), None):
                return tagged
            node = node["name"]
        found = next(self.lookup(node, scope), None)
        if not isinstance(found, Qualified):
            error = SourceError(f"`{node.text}` is not a type") if found else undeclared(plain_name(node))
            error.locate(node.token)
            raise error
        return found

    def specified(self, node: Node, scope: Scope) -> Qualified:
        """The type that a declaration starts with."""
        base = self.base_type(node["type"], scope)
        return base._replace(
            is_const=base.is_const or bool(node.words & _CONST),
            is_volatile=base.is_volatile or "volatile" in node.words,
        )

    def declared(self, base: Qualified, declarator: Node | None, scope: Scope) -> Qualified:
        """`base` with the pointers, arrays and reference of a declarator, up to a function's parameters."""
        base = base._replace(type=c_types.fresh(base.type))
        while declarator and declarator.kind.endswith("declarator"):
            kind = declarator.kind.removeprefix("abstract_")
            if kind == "pointer_declarator":
                base = Qualified(
                    Pointer(base.type, base.is_const, base.is_volatile), "const" in declarator.words
                )
            elif kind == "reference_declarator":
                base = base._replace(is_reference=True)
            elif kind == "array_declarator":
                base = base._replace(type=Array(base.type, self._length(declarator.get("size"), scope)))
            elif kind == "function_declarator":
                if (within := inner(declarator)) and within.kind.endswith("parenthesized_declarator"):
                    raise syntax.unsupported(declarator)
                break
            elif kind not in ("init_declarator", "parenthesized_declarator"):
                raise syntax.unsupported(declarator)
            declarator = inner(declarator)
        return base

    def type_of(self, node: Node, scope: Scope) -> Qualified:
        """Of a parameter, or of a type as a cast has it."""
        return self.declared(self.specified(node, scope), node.get("declarator"), scope)

    def _length(self, size: Node | None, scope: Scope) -> int | Unknown | None:
        if size is None:
            return None
        if (unknown := self.named_type(size, scope)) and isinstance(unknown.type, Unknown):
            return unknown.type
        if (length := self.constant(size, scope, "the length of an array")) < 0:
            raise SourceError(f"an array cannot have the length {length}", size.token)
        return length

    def constant(self, node: Node, scope: Scope, role: str) -> int:
        if (number := self.expression(node, scope).constant) is None:
            raise SourceError(f"{role} must be a constant integer, which `{node.text}` is not", node.token)
        return number


def _as_scope(node: Node, candidates: Iterator[Any]) -> Scope:
    for found in candidates:
        if isinstance(found, Scope):
            return found
        if isinstance(found, Qualified):
            if isinstance(found.type, Struct):
                return found.type.scope
            # The constants of an enum have a scope of their own, which comes next.
            if (constants := next(candidates, None)) and isinstance(constants, Scope):
                return constants
            raise SourceError(f"`{node.text}` is {found.type}, which has no members")
    raise undeclared(plain_name(node))

"""Translates each kind of expression."""

import re
from collections.abc import Callable, Sequence

from clarray.custom.cuda.layers import built_ins
from clarray.custom.cuda.layers.built_ins import THREAD_VARIABLES
from clarray.custom.cuda.layers.conversions import braced, described
from clarray.custom.cuda.layers.operators import Operators, free_functions, methods
from clarray.custom.cuda.layers.overloads import ADDS_CONST, USER
from clarray.custom.cuda.layers.type_names import plain_name, template_arguments, undeclared
from clarray.custom.cuda.semantics import c_types, constants, values
from clarray.custom.cuda.semantics.c_types import (
    BOOL,
    BRACES,
    CHAR,
    CONSTANT,
    FLOAT,
    NULL,
    ULONG,
    VOID,
    Argument,
    Pointer,
    Qualified,
    Scalar,
    Type,
    Vector,
)
from clarray.custom.cuda.semantics.scopes import Function, Member, Scope, Struct
from clarray.custom.cuda.semantics.values import COMMA, POSTFIX, UNARY, Value
from clarray.custom.cuda.source import syntax
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError

_NAMES = ("identifier", "qualified_identifier", "type_identifier", "template_function", "template_type")
_CASTS = ("static_cast", "reinterpret_cast", "const_cast")
_MAKE_VECTOR = re.compile(r"make_(u?(char|short|int|long|longlong)|float|double)[1-4]")
_SWIZZLE = re.compile(r"[xyzw]{1,4}|[sS][0-9a-fA-F]+|lo|hi|even|odd")


class Expressions(Operators):
    #: The variables behind the `__shared__` values, by the text of each value.
    shared_variables: dict[str, tuple[str, Type]]

    def expression(self, node: Node, scope: Scope) -> Value:
        kind = "name" if node.kind in _NAMES else node.kind.removesuffix("_expression")
        translate: Callable[[Node, Scope], Value] | None = getattr(self, f"_on_{kind}", None)
        try:
            if translate is None:
                raise syntax.unsupported(node)
            return translate(node, scope)
        except SourceError as error:
            error.locate(node.token)
            raise

    def _on_number_literal(self, node: Node, scope: Scope) -> Value:
        number, scalar = constants.literal(node.text)
        if isinstance(number, int):
            return values.integer(number, scalar)
        return Value(number + "f" * (self.held(scalar) == FLOAT), scalar)

    _on_char_literal = _on_number_literal

    def _on_true(self, node: Node, scope: Scope) -> Value:
        return (
            values.integer(node.kind == "true", BOOL) if node.text.islower() else self._on_name(node, scope)
        )

    _on_false = _on_true

    def _on_null(self, node: Node, scope: Scope) -> Value:
        return Value("0", NULL)

    def _on_string_literal(self, node: Node, scope: Scope) -> Value:
        return Value(node.text, Pointer(CHAR, True, space=CONSTANT))

    _on_concatenated_string = _on_string_literal

    def _on_this(self, node: Node, scope: Scope) -> Value:
        if self.frame.this is None:
            raise SourceError(f"`{node.text}` needs an object")
        return values.address_of(self.frame.this)

    def _on_name(self, node: Node, scope: Scope) -> Value:
        found, name = next(self.lookup(node, scope), None), plain_name(node)
        if isinstance(found, Member):
            return self.field(values.pointed_to(self._on_this(node, scope)), found.name)
        if isinstance(found, Value):
            if found.text in self.shared_variables:
                self.frame.shared.update([self.shared_variables[found.text]])
            return found
        if found is None and name in THREAD_VARIABLES:
            axes = [self.thread_variable(name, axis) for axis in range(3)]
            return self.convert(braced(axes), next(scope.lookup("dim3")).type)
        if isinstance(found, list) or built_ins.is_built_in(name):
            raise SourceError(f"`{name}` is a function, and pointers to functions are not supported")
        raise SourceError(f"`{node.text}` is not a value") if found else undeclared(name)

    def _on_gnu_asm(self, node: Node, scope: Scope) -> Value:
        """PTX in our own headers. A user's would count on CUDA's generic pointers."""
        if node.token.label:
            raise syntax.unsupported(node)
        parts = [node["assembly_code"].text]
        for field in ("output_operands", "input_operands"):
            operands = listed.all("operand") if (listed := node.get(field)) else []
            parts.append(
                ", ".join(
                    f"{each['constraint'].text}({self.expression(each['value'], scope).text})"
                    for each in operands
                )
            )
        return Value(f'__asm__ volatile({" : ".join(parts)} : "memory")', VOID)

    def _on_parenthesized(self, node: Node, scope: Scope) -> Value:
        return self.expression(node.named[0], scope)

    def _on_initializer_list(self, node: Node, scope: Scope) -> Value:
        items = []
        for each in node.named:
            name = ""
            if each.kind == "initializer_pair":
                if [designator.kind for designator in each.all("designator")] != ["field_designator"]:
                    raise syntax.unsupported(each)
                name, each = each["designator"].named[0].text, each["value"]
            items.append((name, self.expression(each, scope)))
        return Value("", BRACES, items=tuple(items))

    def _on_comma(self, node: Node, scope: Scope) -> Value:
        left, right = (values.decayed(self.expression(node[side], scope)) for side in ("left", "right"))
        return Value(f"{left.text}, {right.text}", right.type, COMMA)

    def _on_unary(self, node: Node, scope: Scope) -> Value:
        symbol, value = node["operator"].text, self.expression(node["argument"], scope)
        return values.address_of(value) if symbol == "&" else self.unary(symbol, value, scope)

    _on_pointer = _on_unary

    def _on_binary(self, node: Node, scope: Scope) -> Value:
        chain = []  # a long sum would be too deep for recursion
        while node.kind == "binary_expression":
            chain.append(node)
            node = node["left"]
        value = self.expression(node, scope)
        for link in reversed(chain):
            symbol = link["operator"].text
            if value.constant is not None and symbol == ("||" if value.constant else "&&"):
                value = values.integer(value.constant, BOOL)
                continue
            try:
                value = self.binary(symbol, value, self.expression(link["right"], scope), scope)
            except SourceError as error:
                error.locate(link["operator"].token)
                raise
        return value

    def _on_assignment(self, node: Node, scope: Scope) -> Value:
        target, value = (self.expression(node[side], scope) for side in ("left", "right"))
        return self.assign(node["operator"].text, target, value, scope)

    def _on_update(self, node: Node, scope: Scope) -> Value:
        operator = node["operator"]
        return self.step(
            operator.text, self.expression(node["argument"], scope), operator is node.children[0], scope
        )

    def _on_conditional(self, node: Node, scope: Scope) -> Value:
        condition = self.expression(node["condition"], scope)
        if self.is_folding and condition.constant is not None:  # the other branch may never end
            taken = self.expression(node["consequence" if condition.constant else "alternative"], scope)
            if taken.constant is not None:
                return taken
        yes, no = (self.expression(node[field], scope) for field in ("consequence", "alternative"))
        return self.conditional(condition, yes, no)

    def _on_subscript(self, node: Node, scope: Scope) -> Value:
        whole = self.expression(node["argument"], scope)
        if len(indices := node["indices"].named) != 1:
            raise SourceError("an index is one value, or an array of them: x[i, j] would mean x[j] in C++")
        return self.subscript(whole, self.expression(indices[0], scope), scope)

    def _on_sizeof(self, node: Node, scope: Scope) -> Value:
        named = node.get("type")
        type_ = self.argument(named, scope) if named else None
        if not isinstance(type_, Qualified):
            type_ = Qualified(self.expression(named["type"] if named else node["value"], scope).type)
        return values.integer(self.layout(type_.type)[node.kind == "alignof_expression"], ULONG)

    _on_alignof = _on_sizeof

    def _on_cast(self, node: Node, scope: Scope) -> Value:
        wanted, value = self.type_of(node["type"], scope), node["value"]
        if isinstance(wanted.type, Vector) and value.kind == "parenthesized_expression":
            return self._vector_literal(wanted.type, value.named[0], scope)
        return self._checked_cast(self.expression(value, scope), wanted, node["type"])

    def _checked_cast(self, value: Value, wanted: Qualified, spelled: Node) -> Value:
        target = wanted.type.target if isinstance(wanted.type, Pointer) else None
        if isinstance(target, Vector) and target.width == 3 and not spelled.words & {"global", "__global"}:
            raise SourceError(
                f"in a snippet {target} is OpenCL's, with room for four: index the array itself"
            )
        return self.cast(value, wanted)

    def _vector_literal(self, vector: Vector, node: Node, scope: Scope) -> Value:
        """OpenCL's `(float4)(a, b, c, d)`."""
        nodes = []
        while node.kind == "comma_expression":
            nodes.append(node["left"])
            node = node["right"]
        parts = [self.expression(each, scope) for each in (*nodes, node)]
        if len(parts) == 1:
            return self.cast(parts[0], Qualified(vector))
        parts = [
            part if isinstance(part.type, Vector) else self.convert(part, vector.element) for part in parts
        ]
        return Value(f"({self.spelled(vector)})({values.listed(parts)})", vector, UNARY)

    def _on_compound_literal(self, node: Node, scope: Scope) -> Value:
        named, value = node["type"], self.expression(node["value"], scope)
        type_ = (
            self.type_of(named, scope) if named.kind == "type_descriptor" else self.base_type(named, scope)
        )
        return self.convert(value, self.sized(type_.type, value))

    def _object(self, node: Node, scope: Scope) -> Value:
        value = self.expression(node["argument"], scope)
        return values.pointed_to(self.operand(value)) if node["operator"].text == "->" else value

    def _on_field(self, node: Node, scope: Scope) -> Value:
        name, variable = node["field"].text, node["argument"].text
        if (
            variable in THREAD_VARIABLES
            and name in ("x", "y", "z")
            and not next(scope.lookup(variable), None)
        ):
            return self.thread_variable(variable, "xyz".index(name))
        return self._member(self._object(node, scope), name)

    def _member(self, whole: Value, name: str) -> Value:
        if isinstance(whole.type, Vector) and _SWIZZLE.fullmatch(name):
            return self._lanes(whole, whole.type, name)
        if isinstance(whole.type, Struct):
            if name in whole.type.members:
                return self.field(whole, name)
            if isinstance(found := next(whole.type.scope.own(name), None), Value):
                return found
        raise SourceError(f"{whole.type} has no field `{name}`")

    def _lanes(self, whole: Value, vector: Vector, name: str) -> Value:
        count = (vector.width + 1) // 2 if name in ("lo", "hi", "even", "odd") else len(name.lstrip("sS"))
        type_: Type = Vector(vector.element, count) if count > 1 else vector.element
        address = ""
        if whole.space and name in ("x", "y", "z", "w"):  # OpenCL's lanes have no addresses
            first = self.cast(values.address_of(whole), Qualified(Pointer(type_, whole.is_const)))
            address = f"({first.text} + {'xyzw'.index(name)})"
        return Value(
            f"{whole.at(POSTFIX)}.{name}", type_, POSTFIX, whole.space, whole.is_const, address=address
        )

    def _on_call(self, node: Node, scope: Scope) -> Value:
        callee, nodes = node["function"], node["arguments"].named
        is_named = callee.kind in _NAMES
        name = plain_name(callee) if is_named else ""
        if name in ("assert", "__builtin_assume") and not next(scope.lookup(name), None):
            return Value("(void)0", VOID, UNARY)
        given = [self.expression(each, scope) for each in nodes]
        if name in _CASTS and (listed := template_arguments(callee)) and len(given) == len(listed.named) == 1:
            return self._checked_cast(given[0], self.type_of(listed.named[0], scope), listed.named[0])
        if callee.kind == "field_expression":
            return self._method_call(self._object(callee, scope), callee["field"], given, scope)
        if _MAKE_VECTOR.fullmatch(name) and name[-1] == str(len(given)) and all(map(self._is_number, given)):
            return self.convert(braced(given), next(self.file_scope.lookup(name[5:])).type)
        if type_ := self.named_type(callee, scope):
            return self.construct(c_types.fresh(type_.type), given)
        found = next(self.lookup(callee, scope), None) if is_named else None
        if isinstance(found, Member) and self.frame.this:
            return self._method_call(self.frame.this, callee, given, scope)
        if not is_named or (isinstance(found, Value) and isinstance(found.type, Struct)):
            return self._object_call(self.expression(callee, scope), given, scope)
        explicit = self.arguments(listed, scope) if (listed := template_arguments(callee)) else None
        if isinstance(found, list) and (found[0].owner or callee.kind == "qualified_identifier"):
            return self.call(name, found, given, explicit, self._own_object(found[0]))
        return self.call(name, free_functions(name, given, scope), given, explicit)

    def _is_number(self, value: Value) -> bool:
        return self.rank(value, Qualified(FLOAT)) is not None

    def _own_object(self, function: Function) -> Value | None:
        this = self.frame.this
        is_own = this and isinstance(this.type, Struct) and function in methods(this.type, function.name)
        return this if is_own else None

    def _method_call(self, whole: Value, method: Node, given: Sequence[Value], scope: Scope) -> Value:
        name, listed = plain_name(method), template_arguments(method)
        if not isinstance(whole.type, Struct):
            raise SourceError(f"{whole.type} has no method `{name}`")
        if not (functions := methods(whole.type, name)):
            if name not in whole.type.members:
                raise SourceError(f"{whole.type} has no method `{name}`")
            return self._object_call(self.field(whole, name), given, scope)
        explicit = self.arguments(listed, scope) if listed else None
        if (chosen := self.choose(functions, given, whole, explicit)) is None:
            raise self._no_match(f"{whole.type}::{name}", given)
        return self.invoke(chosen, given, whole)

    def _object_call(self, whole: Value, given: Sequence[Value], scope: Scope) -> Value:
        if result := self.overloaded("()", [whole, *given], scope):
            return result
        raise SourceError(f"{whole.type} cannot be called with {described(given)}")

    def call(
        self,
        name: str,
        functions: Sequence[Function],
        given: Sequence[Value],
        explicit: Sequence[Argument] | None = None,
        this: Value | None = None,
    ) -> Value:
        is_contested = built_ins.is_built_in(name) and all(isinstance(value.type, Scalar) for value in given)
        is_contested = is_contested and not (functions and functions[0].owner)
        if chosen := self.choose(functions, given, this, explicit, ADDS_CONST if is_contested else USER):
            return self.invoke(chosen, given, this)
        no_match = self._no_match(name, given)
        try:
            result = self.built_in(name, given, explicit)
        except SourceError:
            if not (chosen := self.choose(functions, given, this, explicit)):
                raise
            return self.invoke(chosen, given, this)
        if result is None:
            raise no_match if functions else undeclared(name)
        return result

    def _no_match(self, name: str, given: Sequence[Value]) -> SourceError:
        reason = f": {self.refusal}" if self.refusal else ""
        return SourceError(f"no function `{name}` takes {described(given)}{reason}")

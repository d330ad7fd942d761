"""Translates statements, and the declarations of variables."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from clarray.custom.cuda.layers.conversions import EMPTY_BRACES
from clarray.custom.cuda.layers.declarations import initializer_of, signature_in
from clarray.custom.cuda.layers.expressions import Expressions
from clarray.custom.cuda.layers.type_names import declared_name
from clarray.custom.cuda.layers.unit import DYNAMIC_SHARED, Frame, aligned, c_name
from clarray.custom.cuda.semantics import c_types, values
from clarray.custom.cuda.semantics.c_types import (
    AUTO,
    BRACES,
    CONSTANT,
    LOCAL,
    PRIVATE,
    VOID,
    Array,
    Pointer,
    Qualified,
    Scalar,
    Type,
)
from clarray.custom.cuda.semantics.scopes import Scope
from clarray.custom.cuda.semantics.values import POSTFIX, Value
from clarray.custom.cuda.source import syntax
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError

_SHARED = {"__shared__", "local", "__local"}
_LOOP_COST = 24
_OWN_JUMPS = {kind: {"break": 0, "continue": 0} for kind in ("for", "for_range_loop", "while", "do")}
_OWN_JUMPS["switch"] = {"break": 0}


class Statements(Expressions):
    def statements(self, nodes: Sequence[Node], scope: Scope) -> None:
        for node in nodes:
            try:
                self.statement(node, scope)
            except SourceError as error:
                error.locate(node.token)
                raise

    def statement(self, node: Node, scope: Scope) -> None:
        kind = node.kind.removesuffix("_statement")
        translate: Callable[[Node, Scope], None] | None = getattr(self, f"_emit_{kind}", None)
        if translate is None and kind != node.kind:
            raise syntax.unsupported(node)
        with self.jumping(_OWN_JUMPS.get(kind, {})):
            (translate or self.declare)(node, scope)

    @contextlib.contextmanager
    def jumping(self, jumps: dict[str, int]) -> Iterator[None]:
        self.frame.jumps.append(jumps)
        yield
        self.frame.jumps.pop()

    @contextlib.contextmanager
    def _braces(self, head: str, node: Node | None = None, tail: str = "") -> Iterator[None]:
        if node and node.token.pragma:
            self.emit(f"#pragma {node.token.pragma}")
        self.emit(f"{head} {{".lstrip(), node.token if node and head else None)
        self.frame.depth += 1
        yield
        self.frame.depth -= 1
        self.emit("}" + tail)

    def _body(self, node: Node, scope: Scope) -> None:
        self.statements(node.named if node.kind == "compound_statement" else [node], Scope(scope))

    def _condition(self, node: Node, scope: Scope) -> Value:
        if node.kind == "condition_clause" and (
            node.get("initializer") or node["value"].kind == "declaration"
        ):
            raise SourceError("a declaration in a condition is not supported")
        return self.truth(self.expression(node["value"] if node.kind == "condition_clause" else node, scope))

    def _emit_compound(self, node: Node, scope: Scope) -> None:
        with self._braces(""):
            self._body(node, scope)

    def _emit_expression(self, node: Node, scope: Scope) -> None:
        for each in node.named:
            value = self.expression(each, scope)
            self.emit(f"{value.address or value.text};", node.token)

    def _emit_if(self, node: Node, scope: Scope) -> None:
        condition, otherwise = self._condition(node["condition"], scope), node.get("alternative")
        branches = [node["consequence"], otherwise.named[0] if otherwise else None]
        if "constexpr" in node.words:
            if condition.constant is None:
                raise SourceError("the condition of `if constexpr` is not a constant")
            if taken := branches[not condition.constant]:
                self._emit_compound(taken, scope)
            return
        for head, branch in zip((f"if ({condition.text})", "else"), branches, strict=True):
            if branch:
                with self._braces(head, node):
                    self._body(branch, scope)

    def _emit_while(self, node: Node, scope: Scope) -> None:
        self.cost += _LOOP_COST
        with self._braces(f"while ({self._condition(node['condition'], scope).text})", node):
            self._body(node["body"], scope)

    def _emit_do(self, node: Node, scope: Scope) -> None:
        with self._braces("do", node, f" while ({self._condition(node['condition'], scope).text});"):
            self._body(node["body"], scope)

    def _emit_for(self, node: Node, scope: Scope) -> None:
        self.cost += _LOOP_COST
        scope, start = Scope(scope), node.get("initializer")
        is_declared = start is not None and start.kind == "declaration"
        with self._braces("") if is_declared else contextlib.nullcontext():
            if start and is_declared:
                self._emit_declaration(start, scope)
            test, update = node.get("condition"), node.get("update")
            parts = [
                self.expression(start, scope).text if start and not is_declared else "",
                self._condition(test, scope).text if test else "",
                self.expression(update, scope).text if update else "",
            ]
            with self._braces(f"for ({'; '.join(parts)})", node):
                self._body(node["body"], scope)

    def _emit_for_range_loop(self, node: Node, scope: Scope) -> None:
        whole, scope = self.expression(node["right"], scope), Scope(scope)
        if not isinstance(whole.type, Array):
            raise SourceError(f"a range-based `for` takes an array, not {whole.type}")
        counter = Value(self.unique("k"), c_types.INT)
        with self._braces(
            f"for (int {counter.text} = 0; {counter.text} < {whole.type.length}; {counter.text}++)", node
        ):
            type_ = self.type_of(node, scope)
            self._variable(node["declarator"], type_, self.subscript(whole, counter, scope), scope)
            self._body(node["body"], scope)

    def _emit_switch(self, node: Node, scope: Scope) -> None:
        value = self.operand(self.expression(node["condition"]["value"], scope))
        if not c_types.is_integer(value.type):
            raise SourceError(f"`switch` takes an integer, not {value.type}")
        with self._braces(f"switch ({value.text})", node):
            self._body(node["body"], scope)

    def _emit_case(self, node: Node, scope: Scope) -> None:
        value = node.get("value")
        self.emit(f"case {self.constant(value, scope, 'a case')}:;" if value else "default:;", node.token)
        self.statements([child for child in node.named if child is not value], scope)

    def _emit_labeled(self, node: Node, scope: Scope) -> None:
        self.emit(f"{c_name(node['label'].text)}:;", node.token)
        self.statements(node.named[1:], scope)

    def _emit_goto(self, node: Node, scope: Scope) -> None:
        self.emit(f"goto {c_name(node['label'].text)};", node.token)

    def _emit_break(self, node: Node, scope: Scope) -> None:
        self.emit(f"{node.token.text};", node.token)

    _emit_continue = _emit_break

    def _emit_return(self, node: Node, scope: Scope) -> None:
        frame = self.frame
        if not node.named:
            self.leave(frame.this if frame.is_constructor else None, node)
            return
        value = self.expression(node.named[0], scope)
        result = frame.result = _deduced(frame.result, value)
        is_lasting = value.type == result.type and value.space and value.space.name != "private"
        if result.is_const and not (is_lasting or isinstance(value.type, Array)):
            # A copy is as good as a const reference, and outlives a parameter that was passed by value.
            result = frame.result = result._replace(is_reference=False)
        if result.is_reference:
            value = self.convert(
                values.address_of(value), Pointer(result.type, result.is_const, space=frame.result_space)
            )
        else:
            value = self.convert(value, result.type)
        self.leave(value, node)

    def leave(self, value: Value | None, node: Node) -> None:
        if value and value.type == VOID:
            self.emit(f"{value.text}; return;", node.token)
        else:
            self.emit(f"return {value.text};" if value else "return;", node.token)

    def _emit_declaration(self, node: Node, scope: Scope) -> None:
        base = self.specified(node, scope)
        for declarator in node.all("declarator"):
            if signature := signature_in(declarator):
                self.declared(base, declarator, scope)  # refuses a pointer to a function
                if not signature["parameters"].named:
                    raise SourceError("`T x();` declares a function in C++: leave the brackets out")
                continue
            type_ = self.declared(base, declarator, scope)
            if node.words & _SHARED and (not isinstance(type_.type, Pointer) or "__shared__" in node.words):
                scope.names[_name_of(declarator)] = self._shared(node, declarator, type_)
                continue
            if node.words & {"static", "extern"} and not type_.is_const:
                raise SourceError("a `static` variable that is not `const` is not supported")
            start = initializer_of(node, declarator)
            value = self.initial_value(start, type_.type, scope) if start else None
            self._variable(declarator, type_, value, scope, self.alignment(node, scope))

    def _variable(
        self, declarator: Node, wanted: Qualified, value: Value | None, scope: Scope, alignment: int = 0
    ) -> None:
        name = _name_of(declarator)
        if value is None and (wanted.is_reference or _has_auto(wanted.type)):
            raise SourceError(f"`{name}` needs a value")
        if value is None and self.has_default(wanted.type):
            value = EMPTY_BRACES
        wanted = _deduced(wanted, value) if value else wanted
        type_ = self.sized(wanted.type, value) if value else wanted.type
        if isinstance(type_, Array) and type_.length is None:
            raise SourceError(f"the array `{name}` needs a length")
        variable = Value(c_name(name), type_, POSTFIX, PRIVATE, wanted.is_const)
        if value and wanted.is_reference and (not wanted.is_const or (value.space and value.type == type_)):
            type_, value = Pointer(type_, wanted.is_const, value.is_volatile), values.address_of(value)
            variable = values.pointed_to(Value(c_name(name), type_))
        elif value and wanted.is_const and isinstance(type_, Scalar):
            value = self.convert(value, type_)
            variable = variable._replace(constant=value.constant)
        declaration = self.spelled(type_, c_name(name), None, wanted.is_volatile and not wanted.is_reference)
        self.define(declaration + aligned(alignment), Value(c_name(name), type_), value, declarator)
        scope.names[name] = variable

    def define(self, declaration: str, variable: Value, value: Value | None, declarator: Node) -> None:
        start = f" = {self.initializer(value, variable.type)}" if value else ""
        self.emit(f"{declaration}{start};", declarator.token)

    def _shared(self, node: Node, declarator: Node, wanted: Qualified) -> Value:
        self.require_blocks("__shared__")
        type_, name = wanted.type, self.unique(_name_of(declarator))
        if isinstance(type_, Array) and type_.length is None:
            pointer = Pointer(type_.element, wanted.is_const, wanted.is_volatile, LOCAL)
            value = Value(f"(({self.spelled(pointer)}){DYNAMIC_SHARED})", pointer)
            name, type_ = DYNAMIC_SHARED, c_types.CHAR
        else:
            value = values.pointed_to(Value(name, Pointer(type_, wanted.is_const, wanted.is_volatile, LOCAL)))
        self.shared_variables[value.text] = name, type_
        return value

    def static_variable(self, node: Node, declarator: Node, base: Qualified, scope: Scope) -> Value:
        """A number stands for itself wherever it is named, and a table lies in constant memory."""
        wanted, name = self.declared(base, declarator, scope), _name_of(declarator)
        if "__shared__" in node.words:
            return self._shared(node, declarator, wanted)
        start = initializer_of(node, declarator)
        if start is None or not (
            wanted.is_const or "__constant__" in node.words or isinstance(wanted.type, Array)
        ):
            raise SourceError(
                f"`{name}` is outside functions, where OpenCL has only constants: pass it to the kernel"
            )
        with self.inside(Frame()) as frame:
            value = self.initial_value(start, wanted.type, scope)
            type_ = self.sized(_deduced(wanted, value).type, value)
            text = self.initializer(value, type_)
        if frame.temporaries:
            raise SourceError(f"the value of `{name}` is not a constant")
        if not text.startswith("{"):
            return self.convert(value, type_)._replace(is_const=True)
        label = self.unique(name)
        self.definitions.append(
            f"{self.spelled(type_, label, CONSTANT)} = {text};  // {node.token.label}, line {node.token.line}"
        )
        return Value(label, type_, POSTFIX, CONSTANT, wanted.is_const)


def _name_of(declarator: Node) -> str:
    if (name := declared_name(declarator)) is None or not name.text.isidentifier():
        raise syntax.unsupported(declarator)
    return name.text


def _has_auto(type_: Type) -> bool:
    return _has_auto(type_.target) if isinstance(type_, Pointer) else type_ == AUTO


def _deduced(wanted: Qualified, value: Value) -> Qualified:
    """`auto`, as the value has it."""
    if not _has_auto(wanted.type):
        return wanted
    if value.type == BRACES:
        raise SourceError("`auto` cannot take a list in braces")
    if wanted.is_reference:
        return wanted._replace(type=value.type, is_const=wanted.is_const or value.is_const or not value.space)
    return wanted._replace(type=c_types.fresh(values.decayed(value).type))

"""Compiles a script's source with hooks wherever an array can pass to or from installed code.

The hooks are the functions of `hooks.py`. That module is a constant of the code, so the script's namespace
stays its own, and a function that is pickled by value imports it.
"""

import ast
import functools
import warnings
import weakref
from types import CodeType, ModuleType
from typing import Any

from clarray.compat.runner import libraries, state
from clarray.compat.runner.source import originals, syntax

_PLACEHOLDER = "<the hooks of clarray run>"
_CONTAINER_METHODS = {name for kind in libraries.CONTAINERS for name in vars(kind)}
_TAKING_KEYS = ("max", "min", "sort", "sorted")
_GRIDS = ("c_", "mgrid", "r_")
#: NumPy and Python insist on a true array from these.
_CONVERSIONS = ("__array__", "__array_wrap__", "__buffer__")
OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.MatMult: "matmul",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}


def compiled(
    source: str | bytes, file: str, hooks: ModuleType, mode: str = "exec", flags: int = 0
) -> CodeType:
    original = compile(source, file, mode, flags, dont_inherit=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the compiler has just given them
        tree = ast.parse(source, file, mode)
        try:
            tree = _Hooks(tree).visit(tree)
            code = _bound(
                compile(ast.fix_missing_locations(tree), file, mode, flags, dont_inherit=True), hooks
            )
        except RecursionError:  # a generated formula; the file then runs as a library does
            return original
    originals.note(code, original)
    _register(code)
    return code


def _register(code: CodeType) -> None:
    state.codes[id(code)] = weakref.ref(code, functools.partial(state.codes.pop, id(code)))
    for constant in code.co_consts:
        if type(constant) is CodeType:
            _register(constant)


def _bound(code: CodeType, hooks: ModuleType) -> CodeType:
    def bind(constant: Any) -> Any:
        if type(constant) is CodeType:
            return _bound(constant, hooks)
        return hooks if type(constant) is str and constant == _PLACEHOLDER else constant

    return code.replace(co_consts=tuple(map(bind, code.co_consts)))


def _hook(path: str, at: Any) -> ast.expr:
    # On one line, or the compiler would report the call at the last line of `at`.
    position = {"lineno": at.lineno, "end_lineno": at.lineno, "col_offset": 0, "end_col_offset": 0}
    node: ast.expr = ast.Constant(_PLACEHOLDER, **position)
    for name in path.split("."):
        node = ast.Attribute(node, name, ast.Load(), **position)
    return node


def _call(path: str, at: Any, *args: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(_hook(path, at), list(args), []), at)


def _operation(name: str, operands: str, at: ast.expr, *args: ast.expr) -> ast.expr:
    """`operator.name(*operands(*args))`, which leaves no frame of ours around the operation."""
    return _call(f"operator.{name}", at, ast.Starred(_call(operands, at, *args), ast.Load()))


class _Hooks(ast.NodeTransformer):
    def __init__(self, tree: ast.AST) -> None:
        self._module = self._scope = syntax.Names(tree)
        self._function = ""
        #: Those of the innermost class.
        self._methods: set[str] = set()

    def generic_visit(self, node: Any) -> Any:
        """Annotations may be turned into text, and patterns allow no calls, so those stay as they are."""
        fixed = ("annotation", "pattern", "returns", "type_params")
        kept = {name: vars(node).pop(name) for name in fixed if name in vars(node)}
        vars(node).update(dict.fromkeys(kept))
        super().generic_visit(node)
        vars(node).update(kept)
        return node

    def _plain_copy(self, node: ast.expr) -> ast.expr | None:
        """The expression as it is, if it can serve for as long as no proxy exists."""
        return syntax.copy(node) if syntax.can_repeat(node) else None

    def _gated(self, hooked: ast.expr, plain: ast.expr | None) -> ast.expr:
        if plain is None:
            return hooked
        return ast.copy_location(ast.IfExp(_hook("state.has_proxies", hooked), hooked, plain), hooked)

    # Calls

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function, may_repeat = node.func, syntax.can_repeat(node, most_calls=3)
        self.generic_visit(node)
        for keyword in node.keywords if syntax.last_name(function) in _TAKING_KEYS else ():
            if keyword.arg == "key" and not syntax.is_literal(keyword.value):
                keyword.value = _call("passed_on", keyword.value, keyword.value)
        if self._module.needs_no_hook(function, self._methods):
            return node
        if not (may_repeat and isinstance(function, ast.Attribute) and function.attr in _CONTAINER_METHODS):
            return self._hooked_call(node, function)
        if not isinstance(function.value, ast.Name):
            return self._hooked_call(node, function)
        # `items.append(x)` is most often just that.
        kind = _call("type_of", node, syntax.copy(function.value))
        is_container = ast.copy_location(ast.Compare(kind, [ast.In()], [_hook("containers", node)]), node)
        return ast.copy_location(
            ast.IfExp(is_container, syntax.copy(node), self._hooked_call(node, function)), node
        )

    def _hooked_call(self, node: ast.Call, function: ast.expr) -> ast.expr:
        """`f(x)` becomes `received(finisher(callee(f)(x))())`: see `hooks.callee`."""
        if isinstance(function, ast.Attribute) and function.end_lineno not in (None, node.lineno):
            # Python reports a call in a chain of methods at the method's name.
            node.lineno = function.end_lineno or node.lineno
            node.col_offset = max((function.end_col_offset or 0) - len(function.attr), 0)
        node.func = _call("callee", node, node.func)
        return _call(
            "received", node, ast.copy_location(ast.Call(_call("finisher", node, node), [], []), node)
        )

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> ast.stmt:
        outer = self._function, self._scope, self._methods
        if isinstance(node, ast.ClassDef):
            self._methods = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
        self._function, self._scope = node.name, syntax.Names(node)
        self.generic_visit(node)
        self._function, self._scope, self._methods = outer
        node.decorator_list = [_call("decorator", each, each) for each in node.decorator_list]
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef  # noqa: N815

    def _result(self, value: ast.expr) -> ast.expr:
        if syntax.is_literal(value):
            return self.visit(value)
        may_be_new, result = syntax.may_be_new_and_large(value), self.visit(value)
        result = _call("received", value, result) if may_be_new else result
        return _call("lent" if self._function in _CONVERSIONS else "returned", value, result)

    def visit_Return(self, node: ast.Return | ast.Yield) -> ast.AST:
        node.value = node.value and self._result(node.value)
        return node

    visit_Yield = visit_Return  # noqa: N815

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        node.args, node.body = self.visit(node.args), self._result(node.body)
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        tidy = self._gated(_call("tidy_traceback", node), ast.Constant(None))
        node.body.insert(0, ast.copy_location(ast.Expr(tidy), node))
        return node

    # Items and attributes

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return self._target(node)
        if syntax.last_name(node.value) in _GRIDS:
            self.generic_visit(node)
            return _call("received", node, _operation("getitem", "indexed", node, node.value, node.slice))
        if self._scope.is_plain_key(node.slice):
            return self.generic_visit(node)
        plain = self._plain_copy(node)
        self.generic_visit(node)
        return self._gated(_operation("getitem", "indexed", node, node.value, node.slice), plain)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        is_own = isinstance(node.value, ast.Name) and node.value.id == "self"
        return self.generic_visit(node) if is_own or isinstance(node.ctx, ast.Load) else self._target(node)

    def _target(self, node: ast.Subscript | ast.Attribute) -> ast.expr:
        plain = syntax.copy(node.value) if self._plain_copy(node) else None
        self.generic_visit(node)
        node.value = self._gated(_call("target", node, node.value), plain)
        return node

    # Operators

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        may_be_new = syntax.may_be_new_and_large(node.value)
        self.generic_visit(node)
        if may_be_new and isinstance(node.targets[0], ast.Name | ast.Attribute):
            node.value = _call("received", node.value, node.value)
        if syntax.last_name(node.targets[0]) in _CONVERSIONS:
            node.value = _call("converter", node.value, node.value)
        return node

    def _binary(self, node: ast.expr, operator: ast.AST, left: ast.expr, right: ast.expr) -> ast.expr:
        may_grow = (
            isinstance(operator, ast.MatMult) or syntax.adds_an_axis(left) or syntax.adds_an_axis(right)
        )
        if (
            not may_grow
            or type(operator) not in OPERATORS
            or syntax.is_literal(left)
            or syntax.is_literal(right)
        ):
            return self.generic_visit(node)
        hook = "factors" if isinstance(operator, ast.MatMult) else "operands"
        return _operation(OPERATORS[type(operator)], hook, node, self.visit(left), self.visit(right))

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return self._binary(node, node.op, node.left, node.right)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        if len(node.ops) > 1:
            return self.generic_visit(node)
        operator, left, right = node.ops[0], node.left, node.comparators[0]
        if (
            not isinstance(operator, ast.Is | ast.IsNot)
            or syntax.is_literal(left)
            or syntax.is_literal(right)
        ):
            return self._binary(node, operator, left, right)
        plain, name = self._plain_copy(node), "is_" if isinstance(operator, ast.Is) else "is_not"
        return self._gated(_operation(name, "identities", node, self.visit(left), self.visit(right)), plain)

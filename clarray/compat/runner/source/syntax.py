"""What can be told about a script's expressions before it runs, which spares most of them a hook."""

import ast
import builtins
import collections
from collections.abc import Iterator
from typing import Any

#: Built-in functions that read buffers, run their argument, or would tell a proxy from an array.
_HOOKED_BUILTINS = "bytearray bytes compile eval exec filter map memoryview setattr type".split()  # noqa: SIM905
_NEVER_ARRAYS = (ast.Constant, ast.JoinedStr, ast.Lambda, ast.Set, ast.SetComp, ast.GeneratorExp)
#: What must not be compiled twice.
_UNIQUE = (ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.Lambda, ast.comprehension)


def _bindings(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that is bound in a scope or below it, and to what kind of thing."""
    counters = set()
    for node in ast.walk(tree):  # which gives a loop before its target
        if isinstance(node, ast.For | ast.comprehension) and isinstance(node.iter, ast.Call):
            if (name := getattr(node.iter.func, "id", None)) == "range":
                counters.add(node.target)
            elif name == "enumerate" and isinstance(node.target, ast.Tuple) and node.target.elts:
                counters.add(node.target.elts[0])
        elif isinstance(node, ast.Name | ast.Attribute):
            if not isinstance(node.ctx, ast.Load):
                yield (
                    f"{'.' * isinstance(node, ast.Attribute)}{last_name(node)}",
                    "int" if node in counters else "",
                )
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0], "math" if node.name == "math" else ""
        elif isinstance(node, ast.arg):
            yield node.arg, ""
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "rest", None), str):
            yield name, "def" if isinstance(node, ast.FunctionDef) and not node.decorator_list else ""


class Names:
    """The kinds of the names of a module or a function."""

    def __init__(self, tree: ast.AST) -> None:
        self._kinds = collections.defaultdict(set)
        for name, kind in _bindings(tree):
            self._kinds[name].add(kind)

    def _is(self, node: ast.AST, kind: str) -> bool:
        return "*" not in self._kinds and self._kinds.get(last_name(node) or "") == {kind}

    def needs_no_hook(self, function: ast.expr, methods: set[str]) -> bool:
        """Whether a call is sure to reach the script's own code, or a harmless function of Python's."""
        if isinstance(function, ast.Attribute) and isinstance(owner := function.value, ast.Name):
            is_method = (
                owner.id == "self"
                and function.attr in methods
                and self._is(function, "def")
                and f".{function.attr}" not in self._kinds
            )
            return is_method or self._is(owner, "math")
        if not isinstance(function, ast.Name):
            return False
        is_builtin = function.id in vars(builtins) and self._kinds.keys().isdisjoint(("*", function.id))
        return self._is(function, "def") or (is_builtin and function.id not in _HOOKED_BUILTINS)

    def is_plain_key(self, key: ast.AST) -> bool:
        """Whether it is made of literals and loop counters."""
        if isinstance(key, ast.Tuple):
            return all(map(self.is_plain_key, key.elts))
        if isinstance(key, ast.BinOp):
            return self.is_plain_key(key.left) and self.is_plain_key(key.right)
        return is_literal(key) or (isinstance(key, ast.Name) and self._is(key, "int"))


def can_repeat(node: ast.AST, most_calls: int = 0) -> bool:
    """Whether it may stand in both branches of a condition. Without calls, it makes no proxy."""
    parts = list(ast.walk(node))
    return (
        not any(isinstance(x, _UNIQUE) for x in parts)
        and sum(isinstance(x, ast.Call) for x in parts) <= most_calls
    )


def is_literal(node: ast.AST) -> bool:
    """Whether it holds no array: a constant, or a slice or a tuple of those."""
    if isinstance(node, ast.Tuple):
        return all(map(is_literal, node.elts))
    if isinstance(node, ast.UnaryOp):
        return is_literal(node.operand)
    return isinstance(node, (ast.Slice, *_NEVER_ARRAYS))


def last_name(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", None)


def adds_an_axis(node: ast.AST) -> bool:
    """Whether an operand looks made for broadcasting, which can turn small arrays into a large one."""
    if isinstance(node, ast.BinOp):
        return adds_an_axis(node.left) or adds_an_axis(node.right)
    if isinstance(node, ast.Subscript):
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return any(last_name(x) == "newaxis" or getattr(x, "value", ...) is None for x in items)
    return last_name(node.func if isinstance(node, ast.Call) else node) in ("T", "reshape")


def may_be_new_and_large(node: ast.AST) -> bool:
    """Whether it can give such an array without a call: by broadcasting, or as `dataset[:]` does."""
    if isinstance(node, ast.Subscript):
        return isinstance(node.slice, ast.Slice) or getattr(node.slice, "value", None) is ...
    if not isinstance(node, ast.BinOp):
        return False
    if is_literal(node.left) or is_literal(node.right):
        return may_be_new_and_large(node.left) or may_be_new_and_large(node.right)
    return True


def copy(node: Any) -> Any:
    """`copy.deepcopy`, at a tenth of its cost."""
    if isinstance(node, list):
        return [copy(item) for item in node]
    if not isinstance(node, ast.AST):
        return node
    return type(node)(**{name: copy(value) for name, value in vars(node).items()})

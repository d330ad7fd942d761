"""Translates a Python function, for given types of arguments, into CUDA C++."""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import inspect
import itertools
import textwrap
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

import clarray as ca
from clarray.compat.cupy.jit import functions, values
from clarray.compat.cupy.jit.values import C_TYPES, Array, Scalar, is_constant
from clarray.spec.dtypes import BOOL, INT64, DType

_ERRORS = (AttributeError, IndexError, NameError, NotImplementedError, TypeError, ValueError)


class ArrayType(NamedTuple):
    dtype: DType
    ndim: int
    has_unit_stride: bool
    is_const: bool


Type = ArrayType | DType


class Program:
    """A kernel and the functions that it calls."""

    def __init__(self, mode: str) -> None:
        self.mode, self.parts = mode, [functions.PRELUDE]
        self.numbers = itertools.count()
        self._done: dict[Any, _Function | None] = {}

    def add(self, function: FunctionType, types: Sequence[Type], is_kernel: bool = False) -> _Function:
        if (key := (function, *types)) not in self._done:
            self._done[key] = None
            self._done[key] = translated = _Function(self, function, types)
            self.parts.append(translated.text(is_kernel))
        if (found := self._done[key]) is None:
            raise ValueError(f"{function.__name__} calls itself, which a kernel cannot do")
        return found


def _unsupported(node: ast.AST) -> NotImplementedError:
    return NotImplementedError(f"a kernel of cupyx.jit cannot have `{ast.unparse(node).splitlines()[0]}`")


class _Function:
    def __init__(self, program: Program, function: FunctionType, types: Sequence[Type]) -> None:
        self._program, self._mode, self._function = program, program.mode, function
        lines, self._first_line = inspect.getsourcelines(function)
        (tree,) = ast.parse(textwrap.dedent("".join(lines))).body
        if not isinstance(tree, ast.FunctionDef):
            raise NotImplementedError("a function of cupyx.jit must be made with `def`")
        names = list(inspect.signature(function).parameters)
        if len(names) != len(types):
            raise TypeError(f"{function.__name__} takes {len(names)} arguments, but got {len(types)}")
        self.name = self._new_name(function.__name__)
        self.result: DType | None = None
        self._parameters: list[str] = []
        self._declarations: list[str] = []
        self._lines: list[str] = []
        self._locals = {name: self._parameter(name, kind) for name, kind in zip(names, types, strict=True)}
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        self._outer = vars(builtins) | function.__globals__ | {name: x.cell_contents for name, x in cells}
        self._block(tree.body)

    def text(self, is_kernel: bool) -> str:
        if is_kernel and self.result is not None:
            raise TypeError(f"the kernel {self._function.__name__} must return nothing")
        result = "void" if self.result is None else C_TYPES[self.result]
        head = f"{'__global__' if is_kernel else '__device__'} {result} {self.name}"
        return "\n".join(
            [f"{head}({', '.join(self._parameters)}) {{", *self._declarations, *self._lines, "}"]
        )

    def _new_name(self, name: str) -> str:
        return f"{name if name.isascii() else 'v'}_{next(self._program.numbers)}"

    def _parameter(self, name: str, kind: Type) -> Any:
        name = self._new_name(name)
        if not isinstance(kind, ArrayType):
            self._parameters.append(f"{C_TYPES[kind]} {name}")
            return Scalar(name, kind)
        self._parameters.append(f"{'const ' * kind.is_const}{C_TYPES[kind.dtype]}* {name}")
        shape = [self._parameter("length", INT64) for _ in range(kind.ndim)]
        strides = [self._parameter("stride", INT64) for _ in range(kind.ndim)]
        if kind.has_unit_stride:
            strides[-1] = 1
        return Array(name, kind.dtype, tuple(shape), tuple(strides), kind.is_const)

    def _scalar(self, value: Any, dtype: DType | None = None) -> Scalar:
        return values.scalar(value, self._mode, dtype)

    def _variable(self, name: str, dtype: DType) -> Scalar:
        """Python's variables outlive their blocks, so all are declared at the start."""
        self._declarations.append(f"{C_TYPES[dtype]} {(name := self._new_name(name))};")
        return Scalar(name, dtype)

    def _kept(self, value: Any) -> Any:
        """The value as it is now, whatever is assigned later."""
        if type(value) is tuple:
            return tuple(map(self._kept, value))
        if isinstance(value, Array) and not value.pointer.isidentifier():
            pointer = self._new_name("row")
            self._lines.append(
                f"{'const ' * value.is_const}{C_TYPES[value.dtype]}* {pointer} = {value.pointer};"
            )
            return Array(pointer, value.dtype, value.shape, value.strides, value.is_const)
        if isinstance(value, Scalar):
            self._store(kept := self._variable("kept", value.dtype), value)
            return kept
        return value

    # Statements

    def _block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            with self._located(statement):
                if (translate := getattr(self, f"_do_{type(statement).__name__}", None)) is None:
                    raise _unsupported(statement)
                translate(statement)

    @contextlib.contextmanager
    def _located(self, node: ast.stmt) -> Iterator[None]:
        try:
            yield
        except _ERRORS as error:
            if not hasattr(error, "is_located"):
                line = self._first_line + node.lineno - 1
                error.args = (f"{self._function.__code__.co_filename}, line {line}: {error}",)
                vars(error)["is_located"] = True
            raise

    def _braced(self, head: str, statements: list[ast.stmt]) -> None:
        self._lines.append(f"{head} {{")
        self._block(statements)
        self._lines.append("}")

    def _do_Pass(self, node: ast.Pass) -> None:
        pass

    def _do_Break(self, node: ast.stmt) -> None:
        self._lines.append(f"{ast.unparse(node)};")

    _do_Continue = _do_Break  # noqa: N815

    def _do_Expr(self, node: ast.Expr) -> None:
        if isinstance(value := self._value(node.value), Scalar):
            self._lines.append(f"{value.code};")

    def _do_Return(self, node: ast.Return) -> None:
        if (value := node.value and self._value(node.value)) is None:
            self._lines.append("return;")
            return
        dtype = self._scalar(value).dtype
        if self.result is not None and self.result != dtype and not is_constant(value):
            raise TypeError(f"this returns {dtype}, and an earlier line {self.result}")
        self.result = dtype if self.result is None else self.result
        self._lines.append(f"return {self._fitted(value, self.result)};")

    def _do_If(self, node: ast.If) -> None:
        if is_constant(test := self._value(node.test)):  # the other branch need not fit these types
            self._block(node.body if test else node.orelse)
            return
        self._braced(f"if ({self._scalar(test, BOOL).code})", node.body)
        if node.orelse:
            self._braced("else", node.orelse)

    def _do_While(self, node: ast.While) -> None:
        if node.orelse:
            raise NotImplementedError("a loop of cupyx.jit cannot have `else`")
        self._braced(f"while ({self._scalar(self._value(node.test), BOOL).code})", node.body)

    def _do_For(self, node: ast.For) -> None:
        call = node.iter
        if node.orelse or not isinstance(call, ast.Call) or not 1 <= len(call.args) <= 3:
            raise _unsupported(node)
        if self._value(call.func) not in (range, functions.NAMES["range"]):
            raise _unsupported(node)
        given = [self._kept(self._value(each)) for each in call.args]
        start, stop, step = (0, *given, 1) if len(given) == 1 else (*given, 1)[:3]
        if values.common_dtype(given, "cuda").kind not in "biu" or step == 0:
            raise TypeError("range takes integers, and a step other than 0")
        dtype = np.promote_types(self._scalar(stop).dtype, "b") if self._mode == "cuda" else INT64
        rises = step.dtype.kind == "u" if isinstance(step, Scalar) else step > 0
        if dtype.itemsize < 4 or (dtype.kind == "u" and not rises):  # it could pass the end by wrapping
            dtype = INT64
        at = self._variable("at", dtype).code
        start, stop, step = (self._scalar(each, dtype).code for each in (start, stop, step))
        test = f"{at} < {stop}" if rises else f"{step} > 0 ? {at} < {stop} : {at} > {stop}"
        self._lines.append(f"for ({at} = {start}; {test}; {at} += {step}) {{")
        self._assign(node.target, Scalar(at, dtype))
        self._block(node.body)
        self._lines.append("}")

    def _do_Assign(self, node: ast.Assign) -> None:
        value = self._value(node.value)
        if type(value) is tuple or isinstance(value, Array) or len(node.targets) > 1:
            value = self._kept(value)
        for target in node.targets:
            self._assign(target, value)

    def _do_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Subscript):  # its index may have an effect, as an atomic's result
            index = self._kept(self._value(node.target.slice))
            target = functions.element(self._value(node.target.value), index, self._mode)
        elif isinstance(node.target, ast.Name) and node.target.id in self._locals:
            target = self._locals[node.target.id]
        else:
            raise _unsupported(node)
        self._store(target, self._operation(node.op, target, self._value(node.value)))

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple):
            if type(value) is not tuple or len(value) != len(target.elts):
                raise ValueError(f"{ast.unparse(target)} takes a tuple of {len(target.elts)} values")
            for each, part in zip(target.elts, value, strict=True):
                self._assign(each, part)
        elif isinstance(target, ast.Subscript):
            self._store(self._value(target), value)
        elif not isinstance(target, ast.Name):
            raise _unsupported(target)
        elif target.id in self._locals:
            self._store(self._locals[target.id], value)
        elif isinstance(value, Scalar | int | float | complex | np.generic):
            self._locals[target.id] = self._variable(target.id, self._scalar(value).dtype)
            self._store(self._locals[target.id], value)
        else:
            self._locals[target.id] = value

    def _store(self, target: Any, value: Any) -> None:
        if not isinstance(target, Scalar):
            raise TypeError("only a number or an element can be assigned again")
        self._lines.append(f"{target.code} = {self._fitted(value, target.dtype)};")

    def _fitted(self, value: Any, dtype: DType) -> str:
        given = self._scalar(value).dtype
        if not (np.can_cast(given, dtype, "same_kind") or {given.kind, dtype.kind} == {"i", "u"}):
            raise TypeError(f"a value of {given} cannot be stored as {dtype}: convert it")
        return self._scalar(value, dtype).code

    # Expressions

    def _value(self, node: ast.expr) -> Any:
        if (translate := getattr(self, f"_of_{type(node).__name__}", None)) is None:
            raise _unsupported(node)
        return translate(node)

    def _of_Constant(self, node: ast.Constant) -> Any:
        return node.value

    def _of_Tuple(self, node: ast.Tuple) -> Any:
        return tuple(map(self._value, node.elts))

    def _of_Name(self, node: ast.Name) -> Any:
        names = self._locals if node.id in self._function.__code__.co_varnames else self._outer
        if node.id not in names:
            raise NameError(f"name {node.id!r} is not defined")
        return names[node.id]

    def _of_Attribute(self, node: ast.Attribute) -> Any:
        owner, name = self._value(node.value), node.attr
        if isinstance(owner, Array):
            times = functools.partial(self._operation, ast.Mult())
            known = {"dtype": owner.dtype, "ndim": len(owner.shape), "shape": owner.shape}
            known["size"] = functools.reduce(times, owner.shape or (1,))
            known["strides"] = tuple(times(stride, owner.dtype.itemsize) for stride in owner.strides)
        elif isinstance(owner, Scalar):
            part = np.zeros(0, owner.dtype).real.dtype
            parts = (Scalar(f"{owner.code}.{each}()", part) for each in ("real", "imag"))
            known = dict(zip(("real", "imag"), parts if part != owner.dtype else (owner, 0), strict=True))
        else:
            return getattr(owner, name)
        if name not in known:
            raise _unsupported(node)
        return known[name]

    def _of_Subscript(self, node: ast.Subscript) -> Any:
        owner, index = self._value(node.value), self._value(node.slice)
        if is_constant(index) and not isinstance(owner, Array | Scalar):
            return owner[index]
        return functions.element(owner, index, self._mode)

    def _operation(self, operator: ast.AST, *operands: Any) -> Any:
        if is_constant(operands):
            names = [ast.Name(name, ast.Load()) for name in "ab"]
            node: Any = ast.UnaryOp(operator, names[0])  # type: ignore[arg-type]
            if isinstance(operator, ast.operator):
                node = ast.BinOp(names[0], operator, names[1])
            elif isinstance(operator, ast.cmpop):
                node = ast.Compare(names[0], [operator], names[1:])  # type: ignore[arg-type]
            elif isinstance(operator, ast.boolop):
                node = ast.BoolOp(operator, names)  # type: ignore[arg-type]
            return eval(ast.unparse(node), dict(zip("ab", operands, strict=False)))
        if type(operator) not in functions.OPERATORS:
            raise NotImplementedError(f"a kernel of cupyx.jit has no operator {type(operator).__name__}")
        return functions.ufunc(functions.OPERATORS[type(operator)], list(operands), self._mode)

    def _of_UnaryOp(self, node: ast.UnaryOp) -> Any:
        return self._operation(node.op, self._value(node.operand))

    def _of_BinOp(self, node: ast.BinOp) -> Any:
        return self._operation(node.op, self._value(node.left), self._value(node.right))

    def _of_BoolOp(self, node: ast.BoolOp) -> Any:
        return functools.reduce(functools.partial(self._operation, node.op), map(self._value, node.values))

    def _of_Compare(self, node: ast.Compare) -> Any:
        operands = list(map(self._value, (node.left, *node.comparators)))
        tests = map(self._operation, node.ops, operands, operands[1:])
        return functools.reduce(functools.partial(self._operation, ast.And()), tests)

    def _of_IfExp(self, node: ast.IfExp) -> Any:
        if is_constant(test := self._value(node.test)):
            return self._value(node.body if test else node.orelse)
        dtype = values.common_dtype(choices := [self._value(node.body), self._value(node.orelse)], self._mode)
        first, second = (self._scalar(each, dtype).code for each in choices)
        return Scalar(f"({self._scalar(test, BOOL).code} ? {first} : {second})", dtype)

    def _of_Call(self, node: ast.Call) -> Any:
        callee, args = self._value(node.func), tuple(map(self._value, node.args))
        options = {str(each.arg): self._value(each.value) for each in node.keywords}
        if callee is functions.NAMES["shared_memory"]:
            return self._shared_memory(*args, **options)
        if isinstance(callee, functions.Intrinsic) and callee.translate:
            return callee.translate(self._mode, *args, **options)
        function = getattr(callee, "python_function", callee)
        if isinstance(function, FunctionType) and not function.__module__.startswith(("clarray", "numpy")):
            (bound := inspect.signature(function).bind(*args, **options)).apply_defaults()
            return self._call(function, list(bound.arguments.values()))
        if isinstance(callee, ca.ufunc | np.ufunc) and len(args) == callee.nin and not options:
            return functions.ufunc(callee.__name__, list(args), self._mode)
        if is_constant((*args, *options.values())):
            return callee(*args, **options)
        if not options and (result := self._built_in(callee, args)) is not None:
            return result
        raise _unsupported(node)

    def _built_in(self, callee: Any, args: tuple[Any, ...]) -> Any:
        if callee in (max, min) and len(args) > 1:
            name = f"{callee.__name__}imum"
            return functools.reduce(lambda *pair: functions.ufunc(name, list(pair), self._mode), args)
        if len(args) != 1:
            return None
        if callee is len:
            return args[0].shape[0] if isinstance(args[0], Array) else len(args[0])
        if callee is abs:
            return functions.ufunc("absolute", list(args), self._mode)
        if callee in (bool, int, float, complex) or (
            isinstance(callee, type) and issubclass(callee, np.generic)
        ):
            return self._scalar(args[0], values.dtype_of(callee(), self._mode))
        return None

    def _shared_memory(self, dtype: Any, size: int | None, alignment: int | None = None) -> Array:
        if not is_constant(size):
            raise TypeError("the size of shared memory must be a constant, or None for that of shared_mem")
        name, dtype = self._new_name("shared"), np.dtype(dtype)
        declaration = f"__shared__ {C_TYPES[dtype]} {name}[{'' if size is None else int(size)}];"
        self._declarations.append("extern " * (size is None) + declaration)
        return Array(name, dtype, (size,), (1,))

    def _call(self, function: FunctionType, args: list[Any]) -> Scalar:
        types: list[Type] = []
        codes = []
        for each in args:
            if isinstance(each, Array):
                types.append(ArrayType(each.dtype, len(each.shape), each.strides[-1:] == (1,), each.is_const))
                sizes = (self._scalar(size or 0, INT64).code for size in (*each.shape, *each.strides))
                codes += [each.pointer, *sizes]
            else:
                types.append((given := self._scalar(each)).dtype)
                codes.append(given.code)
        called = self._program.add(function, types)
        return Scalar(f"{called.name}({', '.join(codes)})", BOOL if called.result is None else called.result)

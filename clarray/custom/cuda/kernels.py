"""Wraps a translated `__global__` function in a kernel of OpenCL's."""

from typing import NamedTuple

import numpy as np

from clarray.codegen.writer import helpers
from clarray.custom.cuda.layers.overloads import Candidate, Parameter
from clarray.custom.cuda.layers.templates import parameter_names
from clarray.custom.cuda.layers.type_names import plain_name, template_arguments
from clarray.custom.cuda.layers.unit import DYNAMIC_SHARED, aligned
from clarray.custom.cuda.semantics import c_types
from clarray.custom.cuda.semantics.c_types import GLOBAL, LOCAL, Array, Pointer, Type, Vector
from clarray.custom.cuda.semantics.scopes import Struct
from clarray.custom.cuda.semantics.values import UNARY, Value
from clarray.custom.cuda.source.tokens import Piece, SourceError
from clarray.custom.cuda.translator import Translator
from clarray.custom.options import Options
from clarray.custom.signature import check_kernel_name
from clarray.spec.dtypes import DType
from clarray.spec.features import Features


class Formal(NamedTuple):
    """A parameter. A pointer is passed as a buffer and an offset in bytes."""

    name: str
    type: str
    is_pointer: bool
    #: Of the value or of what it points to. None if NumPy has no such scalar.
    dtype: DType | None
    size: int
    is_declared_const: bool
    #: Whether the kernel is sure to leave the array alone.
    is_const: bool


class Translated(NamedTuple):
    name: str
    text: str
    formals: list[Formal]
    static_shared: int
    #: If so, the last parameter is that memory.
    has_dynamic_shared: bool
    originals: dict[str, str]


def translated(
    code: str, name: str, options: Options, features: Features, block: tuple[int, ...] | None
) -> Translated:
    pieces = [
        Piece("options", options.macros),
        Piece("code", code),
        Piece("", "; auto _ ="),
        Piece("name", name),
        Piece("", ";"),
    ]
    unit = Translator(pieces, features, True, options.folders)
    with unit.reporting():
        chosen = _kernel_in(unit)
        unit.prepare_lockstep(chosen.function.name)
        declarations, given = [], []
        for at, parameter in enumerate(chosen.parameters):
            declared, value = _argument(unit, parameter, f"argument{at}")
            declarations.append(declared)
            given.append(value)
        call = unit.invoke(chosen, given).text
        shared = unit.frame.shared
        has_dynamic = shared.pop(DYNAMIC_SHARED, None) is not None
        lines = [
            f"{unit.spelled(Array(type_, 1), label, LOCAL)}{aligned(16)};" for label, type_ in shared.items()
        ]
        if has_dynamic:
            declarations.append("local uint4 *aligned_shared")
            lines.append(f"local char *{DYNAMIC_SHARED} = (local char *)aligned_shared;")
        formals = [_formal(unit, parameter) for parameter in chosen.parameters]
        static = sum(unit.layout(type_)[0] for type_ in shared.values())
    c_name = check_kernel_name(f"{chosen.function.name}_kernel")
    required = f"__attribute__((reqd_work_group_size{block}))\n" if block else ""
    body = "\n    ".join([*lines, *map(str.strip, (*unit.frame.temporaries, *unit.frame.lines)), f"{call};"])
    kernel = f"{required}kernel void {c_name}({', '.join(declarations)}) {{\n    {body}\n}}\n"
    text = helpers.completed(unit.text(kernel), features.correct_rounding)
    return Translated(c_name, text, formals, static, has_dynamic, unit.originals)


def _kernel_in(unit: Translator) -> Candidate:
    name = unit.tree.root.named[-1]["declarator"]["value"]
    found = next(unit.lookup(name, unit.file_scope), None)
    explicit = unit.arguments(template_arguments(name), unit.file_scope)
    for function in found if isinstance(found, list) else ():
        if (
            "__global__" in function.node.words
            and function.template != []
            and (function.template or not explicit)
        ):
            parameters = function.template or []
            bindings = dict(zip(parameter_names(parameters), explicit, strict=False))
            scope, arguments = unit.bound(parameters, bindings, function.scope)
            return unit.definition(Candidate(function, scope, arguments, unit.parameters(function, scope), 0))
    raise SourceError(f"the code has no __global__ function `{plain_name(name)}`")


def _argument(unit: Translator, parameter: Parameter, name: str) -> tuple[str, Value]:
    type_ = parameter.type.type
    if _holds_pointers(type_.target if isinstance(type_, Pointer) else type_):
        problem = "holds pointers, and arrays have no addresses in OpenCL: pass each array by itself"
        raise SourceError(f"the parameter `{parameter.name}` {problem}")
    if parameter.type.is_reference and not parameter.type.is_const:
        raise SourceError(f"a kernel's parameter cannot be a reference, as `{parameter.name}` is")
    if not isinstance(type_, Pointer):
        return unit.spelled(type_, name), Value(name, type_)
    pointer = Pointer(type_.target, type_.is_const, type_.is_volatile, GLOBAL)
    text = f"({unit.spelled(pointer)})({name} + {name}_offset)"
    return f"global char *{name}, long {name}_offset", Value(text, pointer, UNARY)


def _holds_pointers(type_: Type) -> bool:
    if isinstance(type_, Struct):
        return any(_holds_pointers(field.type.type) for field in type_.fields.values())
    return _holds_pointers(type_.element) if isinstance(type_, Array) else isinstance(type_, Pointer)


def _formal(unit: Translator, parameter: Parameter) -> Formal:
    name, type_ = parameter.name or "a parameter", parameter.type.type
    if isinstance(type_, Pointer):
        is_const = type_.is_const and not unit.casts_away_const
        return Formal(name, str(type_), True, unit.dtype_of(type_.target), 0, type_.is_const, is_const)
    dtype = np.dtype("uint8") if type_ == c_types.BOOL else unit.dtype_of(type_)
    if isinstance(type_, Vector) and type_.width == 2 and type_.element.kind == "f":  # cuComplex
        dtype = np.dtype(f"c{unit.layout(type_)[0]}")
    return Formal(name, str(type_), False, dtype, unit.layout(type_)[0], True, True)

"""The interpreter's kernel: a case for each operation of the table, and for each dtype of one family.

All words have 64 bits. The *stream* has the data of each tape entry: a reference (a byte offset, and a
buffer's number in the low bits) for each array, and its scalars. It ends with a word for each step to take:
where that lies in the *table*, and in the high half where its entry's data begin. The table has each
operation's *routine*, which is its steps and then its constants.
A step has an opcode, the number of its operands, four extents from the innermost on, the product of the outer
three, and for a fold its length and the strides of its terms and of its running totals. Each operand, the
result first, then has its source, a byte offset from there, and a stride in bytes for each extent.
"""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from clarray.codegen.writer import helpers, templates
from clarray.ir.ops import random_ops, spelling, type_rules
from clarray.ir.ops.formulas import Math, ScalarOp, Term, render_cast
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, FLOAT32, FLOAT64, INT32, INT64, UINT8, UINT64, DType, is_half
from clarray.spec.errors import NoSoftwareFormError
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource, Parameter

#: The buffers of one launch. Their numbers start at 1, since 0 is the interpreter's own.
BUFFERS, BUFFER_BITS = 20, 5
#: A stream of up to this many words is a kernel's argument, and needs no transfer.
SHORT = 64
AXES, HEADER, OPERAND = 4, 10, 6
#: An operand's source is one of these, or else the number of the entry's word that refers to it.
#: A constant's offset counts from its step.
IN_STREAM, IN_SCRATCH, IN_ROUTINE = -1, -2, -3

#: Each kernel has the common family and at most one other, since all in one would take long to build.
#: The others are "math of" a common float, and "all of" any dtype.
COMMON = "common"
_COMMON_DTYPES = (BOOL, INT32, INT64, FLOAT32, FLOAT64)
_COMMON_OPS = frozenset(
    """add subtract multiply divide negative absolute square sqrt maximum minimum floor where ramp isnan
    equal not_equal less less_equal greater greater_equal logical_and logical_or logical_not
    bitwise_and bitwise_or invert""".split()  # noqa: SIM905
)
#: Those of integers are common.
_DIVISIONS = ("floor_divide", "remainder")
_COMMON_MATH = ("exp", "log", "sin", "cos", "tanh", "power", "scalar_power", *_DIVISIONS)
_FOLDS = ("add", "multiply", "maximum", "minimum", "logical_or", "logical_and")
_TABLE = dict(OPS)


class Signature(NamedTuple):
    """What a step does. Its last operand has a gather's or scatter's limits, or a fold's or scan's start."""

    kind: Literal["apply", "cast", "fold", "scan", "gather", "scatter", "bytes"]
    op: ScalarOp | None
    inputs: tuple[DType, ...]
    result: DType


def _drawing() -> Iterator[tuple[Signature, str]]:
    """The common draws belong to the math of their float, and the steps that count their places to all."""
    yield Signature("apply", OPS["ramp"], (UINT64,) * 4, UINT64), COMMON
    yield Signature("apply", OPS["add"], (UINT64, UINT64), UINT64), COMMON
    for source, result in ((INT32, UINT64), (INT64, UINT64), (UINT64, INT64), (UINT64, UINT64)):
        yield Signature("cast", None, (source,), result), COMMON
    for name, dtype in (
        *itertools.product(("uniform", "open", "normal"), (FLOAT32, FLOAT64)),
        ("integer", UINT64),
    ):
        op, inputs, result = random_ops.loop(name, dtype)
        yield (
            Signature("apply", op, tuple(inputs), result),
            f"math of {FLOAT32 if dtype == FLOAT32 else FLOAT64}",
        )


_DRAWING = dict(_drawing())


@functools.lru_cache(maxsize=4096)
def family_of(signature: Signature) -> str:
    kind, op, inputs, result = signature
    if signature in _DRAWING:
        return _DRAWING[signature]
    if kind != "bytes" and (rare := [dtype for dtype in (*inputs, result) if dtype not in _COMMON_DTYPES]):
        return f"all of {inputs[0] if op else max(rare, key=lambda dtype: dtype.itemsize)}"
    if not op or op.name in _COMMON_OPS or (op.name in _DIVISIONS and result.kind != "f"):
        return COMMON
    return f"{'math' if op.name in _COMMON_MATH and result.kind == 'f' else 'all'} of {inputs[0]}"


def joined(first: str, second: str) -> str | None:
    """The family whose kernel serves both, if there is one."""
    if first == COMMON or second in (first, first.replace("math", "all")):
        return second
    return first if second == COMMON or first == second.replace("math", "all") else None


@functools.lru_cache(maxsize=4096)
def opcode(signature: Signature) -> int | None:
    """None for what the interpreter cannot do."""
    return _opcodes(family_of(signature)).get(signature)


@functools.cache
def _opcodes(family: str) -> dict[Signature, int]:
    """Those of the common family too."""
    known, own = {}, _COMMON_DTYPES
    if family != COMMON:
        own = (np.dtype(family.split()[-1]),)  # type: ignore[assignment]
        known = _opcodes(family.replace("all", "math") if family.startswith("all") else COMMON)
    found = dict.fromkeys(s for dtype in own for s in _signatures(dtype) if family_of(s) == family)
    return known | {signature: number for number, signature in enumerate(found, len(known))}


def _signatures(dtype: DType) -> Iterator[Signature]:
    yield Signature("bytes", None, (UINT8,), UINT8)
    yield from _DRAWING
    for other in (*dtypes.SUPPORTED, dtype):
        yield Signature("cast", None, (dtype,), other)
        yield Signature("cast", None, (other,), dtype)
    for index in (INT32, INT64):
        yield Signature("gather", None, (dtype, index, INT64), dtype)
        yield Signature("scatter", None, (dtype, index, INT64), dtype)
    for name, op in _TABLE.items():
        if isinstance(rules := getattr(np, name, None), np.ufunc):
            with contextlib.suppress(TypeError):
                loop = type_rules.resolve(name, [dtype] * rules.nin)
                if loop.inputs[0] == dtype:
                    yield Signature("apply", loop.op, tuple(loop.inputs), loop.result)
                if name in _FOLDS and loop.result == dtype and not is_half(dtype):
                    yield Signature("fold", op, (dtype, dtype), dtype)
                    if dtype.kind not in "fc" or name in ("add", "multiply"):
                        yield Signature("scan", op, (dtype, dtype), dtype)
    yield Signature("apply", OPS["where"], (BOOL, dtype, dtype), dtype)
    if dtypes.kind_of(dtype) in "iuf":
        yield Signature("apply", OPS["ramp"], (dtype,) * 4, dtype)
    if dtypes.kind_of(dtype) == "f":
        yield Signature("apply", OPS["scalar_power"], (dtype, dtype), dtype)
        yield Signature("apply", OPS["ldexp"], (dtype, INT32), dtype)
        yield Signature("apply", OPS["ldexp"], (dtype, INT64), dtype)
        yield Signature("apply", OPS["exponent"], (dtype,), INT32)
        yield from (Signature("apply", OPS[name], (dtype,), dtype) for name in ("fraction", "mantissa"))


def _is_math(signature: Signature) -> bool:
    return bool(
        signature.op and isinstance(signature.op.formula_for(signature.inputs, signature.result), Math)
    )


@functools.cache
def source(family: str, features: Features) -> KernelSource:
    labels: dict[str, list[str]] = {}
    for signature, number in _opcodes(family).items():
        *inputs, result = own = [*signature.inputs, signature.result]
        if features.soft_fp64:
            *inputs, result = map(features._in_kernels, own)
        elif not (features.fp64 or dtypes.NARROWED.keys().isdisjoint(own)):
            continue
        with contextlib.suppress(NoSoftwareFormError):  # then it is never recorded
            statement = _statement(signature._replace(inputs=(*inputs,), result=result), features.math_width)
            labels.setdefault(statement, []).append(f"case {number}:")
    cases = [f"{' '.join(own)} {statement} break;" for statement, own in labels.items()]
    buffers = [f"buffer{number}" for number in range(1, BUFFERS + 1)]
    text = templates.filled(
        "interpreter.cl",
        CASES="\n".join(cases),
        PARAMETERS=", ".join(f"global uchar *{name}" for name in buffers),
        BUFFERS=", ".join(buffers),
        IS_CPU=int(features.is_cpu),
        BUFFER_MASK=(1 << BUFFER_BITS) - 1,
        **{name: globals()[name] for name in _SHARED},
    )
    parameters = (
        *(Parameter(name, "buffer", name) for name in ("work", "table")),
        Parameter("given", "scalar", "given", np.dtype(f"V{8 * SHORT}")),  # untyped, it would take 15 us
        *(Parameter(name, "scalar", name, INT32) for name in ("given_length", "first", "length", "scratch")),
        *(Parameter(name, "buffer", name) for name in buffers),
    )
    text = helpers.completed(text, features.correct_rounding)
    return KernelSource("interpret", f"#pragma OPENCL FP_CONTRACT OFF\n\n{text}", parameters)


_SHARED = ("SHORT", "HEADER", "OPERAND", "BUFFER_BITS", "IN_STREAM", "IN_SCRATCH")


def _statement(signature: Signature, math_width: int) -> str:
    kind, op, inputs, result = signature
    held = spelling.type_name(result)
    if kind in ("gather", "scatter"):
        moved, size = "a" if kind == "gather" else "out", result.itemsize
        index, at = _load("AT(b, i)", inputs[1]), f"{moved}_start + k * {size}"
        test = f"k >= {_load('c_start', INT64)} && k < {_load('c_start + 8', INT64)}"
        if kind == "scatter":
            access = f"if ({test}) {_store(at, result, _load('AT(a, i)', result))}"
        else:
            access = _store("AT(out, i)", result, f"{test} ? {_load(at, result)} : ({held})(0)")
        return f"EACH {{ const long k = ({moved}_at + i * {moved}_step) / {size} + {index}; {access} }}"
    if kind in ("fold", "scan"):
        assert op is not None
        step = op.render([Term("total", result, 1), Term("term", result, 1)], result, 1, math_width)
        is_sum = kind == "fold" and op is OPS["add"] and result.kind == "f"
        running = _store("AT(out, i) + j * step[9]", result, "total")
        lines = (
            f"EACH {{ {held} total = {_load('b_start', result)}; const long apart = step[8];",
            f"{'AHEAD' if is_sum else 'PLAIN'} for (int j = 0, n = step[7]; j < n; j++) {{",
            f"const {held} term = {_load('AT(a, i) + j * apart', result)}; total = {step};",
            f"{running} }} }}" if kind == "scan" else f"}} {_store('AT(out, i)', result, 'total')} }}",
        )
        return " ".join(lines)
    if math_width > 1 and _is_math(signature):
        return _in_vectors(signature, math_width)
    terms = [Term(name, dtype, 1) for name, dtype in zip("abcd", inputs, strict=False)]
    loads = (f"const {spelling.type_name(d)} {name} = {_load(f'AT({name}, i)', d)};" for name, d, _ in terms)
    value = op.render(terms, result, 1, math_width) if op else render_cast(terms[0], result, math_width)
    return f"EACH {{ {' '.join(loads)} {_store('AT(out, i)', result, value)} }}"


def _in_vectors(signature: Signature, width: int) -> str:
    """A CPU's math functions have the same bits as in other kernels only at this width."""
    _, op, inputs, result = signature
    assert op is not None
    names: Sequence[str] = "abcd"[: len(inputs)]
    lines = [f"PLAIN for (int i = 0; i < row; i += {width}) {{ {spelling.type_name(result)} lanes[{width}];"]
    for name, dtype in zip(names, inputs, strict=True):
        load = _load(f"AT({name}, min(i + j, row - 1))", dtype)
        lines.append(f"{spelling.type_name(dtype)} {name}_lanes[{width}];")
        lines.append(f"PLAIN for (int j = 0; j < {width}; j++) {name}_lanes[j] = {load};")
        lines.append(f"const {spelling.type_name(dtype, width)} {name} = vload{width}(0, {name}_lanes);")
    value = op.render(
        [Term(name, d, width) for name, d in zip(names, inputs, strict=True)], result, width, width
    )
    lines.append(f"vstore{width}({value}, 0, lanes);")
    store = _store("AT(out, i + j)", result, "lanes[j]")
    lines.append(f"PLAIN for (int j = 0; j < min({width}, row - i); j++) {store} }}")
    return " ".join(lines)


def _load(at: str, dtype: DType) -> str:
    part = f"(global {dtypes.c_name(dtypes.real_part(dtype))} *)({at})"
    if load := "vload2(0, {at})" if dtype.kind == "c" else dtypes.traits(dtype).load:
        return load.format(a="", n="", at=part)
    return f"(uchar)(*{part} != 0)" if dtype == BOOL else f"*{part}"


def _store(at: str, dtype: DType, value: str) -> str:
    part = f"(global {dtypes.c_name(dtypes.real_part(dtype))} *)({at})"
    if store := dtypes.traits(dtype).store:
        return store.format(a="", n="", at=part, value=value) + ";"
    return (
        f"vstore2(({spelling.type_name(dtype)})({value}), 0, {part});"
        if dtype.kind == "c"
        else f"*{part} = {value};"
    )

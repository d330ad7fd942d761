"""Snippets of C in CuPy's style, as functions that generated kernels can call."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Formula, ScalarOp, Term
from clarray.spec import kernel_files
from clarray.spec.dtypes import BOOL, DType

#: With a label, the comment that stands above each of the user's texts.
MARKER = "// The user's "

_C_TYPES = "bool|char|short|int|long|float|double"
#: The functions that take other types in CUDA than in OpenCL: see cuda_names.cl.
_OVERLOADED = "abs|min|max|pow|atan2|hypot|fmod|fmin|fmax|copysign"
_COSTLY = re.compile(r"\b(a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p)?|pow|erfc?|for|while)f?\s*\(")


class Declared(NamedTuple):
    """A name that a snippet can use. A raw one is a pointer to a whole array."""

    name: str
    dtype: DType
    is_raw: bool = False


class Snippet(NamedTuple):
    inputs: tuple[Declared, ...]
    outputs: tuple[Declared, ...]
    #: (label, text) of the statements before, in and after the part that `continue` leaves.
    parts: tuple[tuple[str, str], tuple[str, str], tuple[str, str]]


@dataclass(frozen=True, eq=False)
class UserOp(ScalarOp):
    """A user's function. Before its own operands comes a bool: whether the element exists."""

    #: Whether the user's preamble defines names, which another one could define again.
    has_own_names: bool = False


class _Call(Formula):
    """A call of the function `text`, made only if the first operand is true.

    A kernel computes on zeros past an array's end, and those could make a user's loop run for ever.
    """

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        held, parts = spelling.type_name(result), []
        for lane in range(width):
            is_real, *operands = (term.lane(lane) for term in terms)
            parts.append(f"({held})({is_real} ? {self.text}({', '.join(operands)}) : ({held})(0))")
        return spelling.pack(result, width, parts)


def type_name(dtype: DType) -> str:
    """The type that a snippet sees. A complex number is a struct, so that `*` is an error and not wrong."""
    return "bool" if dtype == BOOL else dtype.name if dtype.kind == "c" else spelling.type_name(dtype)


class Module:
    """A user's preamble and snippets, for one choice of the type placeholders.

    Snippet n is the function `function(n)`. It takes each input, then a pointer to each output; a raw
    one of either is a pointer, a size and a pointer to a shape.
    """

    def __init__(
        self,
        name: str,
        types: Mapping[str, DType],
        preamble: str,
        snippets: Sequence[Snippet],
        macros: str = "",
    ) -> None:
        self.name, self.snippets, self._types = name, snippets, types
        self._has_own_names = bool(preamble.strip())
        self._prefix = (
            "user_" + hashlib.sha256(repr((types, macros, preamble, snippets)).encode()).hexdigest()[:8]
        )
        #: The user's texts, by their labels.
        self.originals = {"preamble": preamble} | {label: text for s in snippets for label, text in s.parts}
        texts = "\n".join(self._quoted("", text, ()) for text in (macros, *self.originals.values()))
        self._returns_early = re.search(r"\breturn\s*(;|$)", texts, re.M) is not None
        # What the user defines must not reach the rest of a fused kernel, nor take a built-in macro from it.
        defined = dict.fromkeys([*types, *re.findall(r"^\s*#\s*(?:define|undef)\s+(\w+)", texts, re.M)])
        complexes = {d.dtype for s in snippets for d in (*s.inputs, *s.outputs) if d.dtype.kind == "c"}
        lines = [
            kernel_files.read("cuda_names.cl"),
            *map(_complex_struct, sorted(complexes, key=str)),
            *(f'#pragma push_macro("{macro}")' for macro in defined),
            *(f"#define {letter} {type_name(dtype)}" for letter, dtype in types.items()),
            self._quoted("options", macros.strip(), ()),
            self._quoted("preamble", preamble, ()),
            *map(self._definition, range(len(snippets))),
            *(f'#undef {macro}\n#pragma pop_macro("{macro}")' for macro in defined),
        ]
        self.text = "\n".join(filter(None, lines))
        self._ops: dict[tuple[int, int], UserOp] = {}

    def function(self, snippet: int) -> str:
        return f"{self._prefix}_{snippet}"

    def op(self, snippet: int, output: int) -> UserOp:
        """One output of a snippet without raw names. It takes the inputs, then the old outputs."""
        if (snippet, output) not in self._ops:
            formula = _Call(f"{self.function(snippet)}_{output}")
            cost = 1 + 24 * sum(len(_COSTLY.findall(text)) for _, text in self.snippets[snippet].parts)
            formulas = dict.fromkeys("biufc", formula)
            self._ops[snippet, output] = UserOp(
                self.name, formulas, cost, False, self.text, self._has_own_names
            )
        return self._ops[snippet, output]

    def _definition(self, number: int) -> str:
        inputs, outputs, (before, body, after) = self.snippets[number]
        parameters, entry, leaving = [], [], []
        for declared in (*inputs, *outputs):
            name, dtype, is_raw = declared
            held, seen = spelling.type_name(dtype), type_name(dtype)
            const = "const " if declared in inputs else ""
            given = f"_given_{name}" if const else f"(*_given_{name})"
            if is_raw:
                parameters.append(
                    f"global {const}{held} *_given_{name}, const long _size_{name}, const long *_shape_{name}"
                )
                entry.append(f"global {const}{seen} *{name} = (global {const}{seen} *)_given_{name};")
                continue
            parameters.append(f"{const}{held} {given.strip('()')}")
            entry.append(
                f"{const}{seen} {name} = {f'{{{given}.s0, {given}.s1}}' if dtype.kind == 'c' else given};"
            )
            if not const:
                leaving.append(
                    f"{given} = {f'({held})({name}.real, {name}.imag)' if dtype.kind == 'c' else name};"
                )
        raws = [declared.name for declared in (*inputs, *outputs) if declared.is_raw]
        statements = [
            self._quoted(*before, raws),
            ";" if before[1] else "",
            "do {",
            self._quoted(*body, raws),
            "; } while (0);",
        ]
        statements += [self._quoted(*after, raws), ";" if after[1] else ""]
        if self._returns_early:  # what the outputs hold by then must still be stored
            statements = ["#define return goto _leaving", *statements, "#undef return", "_leaving:;"]
        statements = [*entry, *statements, *leaving]
        lines = [f"static inline void {self.function(number)}({', '.join(parameters)}) {{"]
        lines += [f"    {line}" for line in statements if line]
        return "\n".join([*lines, "}", *([] if raws else self._wrappers(number))])

    def _wrappers(self, number: int) -> list[str]:
        inputs, outputs, _ = self.snippets[number]
        types = [spelling.type_name(declared.dtype) for declared in (*inputs, *outputs)]
        parameters = ", ".join(f"{held} v{at}" for at, held in enumerate(types))
        passed = ", ".join(f"{'' if at < len(inputs) else '&'}v{at}" for at in range(len(types)))
        name = self.function(number)
        return [
            f"static inline {types[at]} {name}_{output}({parameters}) {{ {name}({passed}); return v{at}; }}"
            for output, at in enumerate(range(len(inputs), len(types)))
        ]

    def _quoted(self, label: str, text: str, raws: Sequence[str]) -> str:
        """A user's text in OpenCL C, line for line, under its label."""
        if not text.strip():
            return ""
        types = "|".join([_C_TYPES, *self._types])
        for cuda, opencl in (
            (r"\b(__device__|__host__|__forceinline__|__inline__|__restrict__)(?!\w)", ""),
            (r"\blong\s+long\b", "long"),
            (r"\b(\d+|0x[0-9a-fA-F]+)([uU]?)(LL|ll)\b", r"\1\2L"),
            (r"\bstatic_cast\s*<([\w ]+)>", r"(\1)"),
            (rf"([=(\[,?:+\-*/%<>&|^!~]\s*|\breturn\s+|^\s*)({types})\(", r"\1(\2)("),
            (rf"(?<![\w.])({_OVERLOADED})(?=\s*\()", r"cuda_\1"),
            (r"\b(_ind|_in_ind|_out_ind)\.size\(\)", r"\1_size"),
            *((rf"\b{name}\.(size|shape)\(\)", rf"_\1_{name}") for name in raws),
        ):
            text = re.sub(cuda, opencl, text)
        return f"{MARKER}{label}\n{text}"


def _complex_struct(dtype: DType) -> str:
    part = spelling.type_name(dtype).rstrip("2")
    guard = f"HAS_{dtype.name.upper()}"
    return f"#ifndef {guard}\n#define {guard}\ntypedef struct {{ {part} real, imag; }} {dtype.name};\n#endif"

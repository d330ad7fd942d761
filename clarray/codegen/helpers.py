"""The helper functions in `kernels/`, instantiated for the C types that a kernel uses.

A helper is named `name_$T`. Templates and formulas may use these placeholders, shown for T = float8:
$T float8, $S float (one lane), $I int8 and $U uint8 (integers of the same size), $N 8 (empty for
a scalar), $BITS 32, $F, the suffix of a literal: f (empty for double), and $LIMIT, the prefix of
FLT_MAX and its kin. For a complex number, T is float2 or double2.
"""

import functools
import re
from string import Template

from clarray.spec import kernel_files

_FILES = (
    "integer.cl",
    "float.cl",
    "division.cl",
    "whole_results.cl",
    "vector_math.cl",
    "complex.cl",
    "complex_math.cl",
    "index.cl",
    "random.cl",
)
_BITS = {"char": 8, "short": 16, "int": 32, "long": 64, "float": 32, "double": 64}
_SIGNED = {8: "char", 16: "short", 32: "int", 64: "long"}
_CALL = re.compile(r"\b([a-z]\w*)_(u?(?:char|short|int|long)|float|double)(\d*)\(")


@functools.cache
def placeholders(c_type: str) -> dict[str, str]:
    scalar = c_type.rstrip("0123456789")
    count, bits = c_type[len(scalar) :], _BITS[scalar.removeprefix("u")]
    return {
        "T": c_type,
        "S": scalar,
        "I": _SIGNED[bits] + count,
        "U": f"u{_SIGNED[bits]}{count}",
        "N": count,
        "BITS": str(bits),
        "F": "f" if scalar == "float" else "",
        "LIMIT": "FLT" if scalar == "float" else "DBL",
    }


@functools.cache
def _templates(files: tuple[str, ...]) -> dict[str, Template]:
    """Each helper by name, with the comment above it. A function ends at a brace in the first column."""
    found = {}
    for file in files:
        for text in re.findall(r"^(?://[^\n]*\n)*inline .*?^}$", kernel_files.read(file), re.M | re.S):
            name = re.findall(r"^inline .*?(\w+)_\$\{?T\}?\(", text, re.M)[0]
            # Without `static`, a function that the compiler chooses not to inline has no definition.
            found[name] = Template(re.sub(r"(?m)^inline ", "static inline ", text))
    return found


def completed(code: str, rounds_correctly: bool = True) -> str:
    """`code`, after the helpers that it calls and the extension that it needs."""
    text = "\n\n".join([*_definitions(code, rounds_correctly), code])
    return (
        f"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n\n{text}" if re.search(r"\bdouble", text) else text
    )


def _definitions(code: str, rounds_correctly: bool) -> list[str]:
    """The helpers that `code` calls, each after those that it calls itself."""
    found: dict[tuple[str, str], str] = {}
    started = set()

    def visit(text: str) -> None:
        for name, scalar, count in _CALL.findall(text):
            instance = (name, scalar + count)
            is_corrected = scalar == "float" and not rounds_correctly
            templates = _templates((*_FILES, "corrected_division.cl") if is_corrected else _FILES)
            if name in templates and instance not in started:
                started.add(instance)
                definition = templates[name].substitute(placeholders(scalar + count))
                visit(definition)
                found[instance] = definition

    visit(code)
    return list(found.values())

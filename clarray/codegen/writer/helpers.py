"""The helper functions in `kernels/`, instantiated for the C types that a kernel uses.

A helper is named `name_$T`. Its text may use `spelling.placeholders`.
"""

import functools
import re
from string import Template

from clarray.ir.ops import spelling
from clarray.spec import kernel_files

_FILES = (
    "integer.cl",
    "float.cl",
    "bfloat.cl",
    "software_float64.cl",
    "division.cl",
    "whole_results.cl",
    "vector_math.cl",
    "scalar_sines.cl",
    "complex.cl",
    "complex_math.cl",
    "index.cl",
    "cache_hints.cl",
    "random.cl",
    *(
        f"special/{name}.cl"
        for name in ("common", "fits", "error", "gamma", "incomplete", "bessel", "statistics")
    ),
)
#: Its helpers take the place of others.
_CORRECTED = "corrected_division.cl"
_CALL = re.compile(r"\b([a-z]\w*)_(u?(?:char|short|int|long)|float|double)(\d*)\(")


@functools.cache
def _templates(files: tuple[str, ...]) -> dict[str, Template]:
    """Each helper by name, with the comment above it. A function ends at a brace in the first column."""
    found = {}
    for file in files:
        for text in re.findall(r"^(?://[^\n]*\n)*inline .*?^}$", kernel_files.read(file), re.M | re.S):
            name = re.findall(r"^inline .*?(\w+)_\$\{?T\}?\(", text, re.M)[0]
            assert name not in found or file == files[-1] == _CORRECTED, f"{name} is defined twice"
            # Without `static`, a function that the compiler chooses not to inline has no definition.
            found[name] = Template(re.sub(r"(?m)^inline ", "static inline ", text))
    return found


def completed(code: str, rounds_correctly: bool = True) -> str:
    """`code`, after the helpers that it calls."""
    return "\n\n".join([*definitions(code, rounds_correctly), code])


def definitions(code: str, rounds_correctly: bool) -> list[str]:
    """The helpers that `code` calls, each after those that it calls itself."""
    found: dict[tuple[str, str], str] = {}
    started = set()

    def visit(text: str) -> None:
        for name, scalar, count in _CALL.findall(text):
            instance = (name, scalar + count)
            is_corrected = scalar == "float" and not rounds_correctly
            templates = _templates((*_FILES, _CORRECTED) if is_corrected else _FILES)
            if name in templates and instance not in started:
                started.add(instance)
                definition = templates[name].substitute(spelling.placeholders(scalar + count))
                visit(definition)
                found[instance] = definition

    visit(code)
    return list(found.values())

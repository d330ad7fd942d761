"""Kernels whose algorithm is fixed, from the templates in `kernels/`."""

import functools
import re
from string import Template
from typing import Any

from clarray.codegen.writer import helpers
from clarray.spec import dtypes, kernel_files
from clarray.spec.kernel_source import KernelSource, Parameter

#: The work-items of these kernels loop on their own. Vectorised across those, some take ten times as long.
_ITEM_BY_ITEM = "#ifdef CLARRAY_INTEL_CPU\n__attribute__((vec_type_hint(float4)))\n#endif\n"


def filled(files: str | tuple[str, ...], **placeholders: Any) -> str:
    parts = [kernel_files.read(file) for file in ((files,) if isinstance(files, str) else files)]
    return Template("\n".join(parts)).substitute(placeholders)


def uncontracted(source: KernelSource) -> KernelSource:
    """The kernel with each product and sum rounded as it is written."""
    return source._replace(text=f"#pragma OPENCL FP_CONTRACT OFF\n\n{source.text}")


@functools.lru_cache(maxsize=512)
def kernel(
    files: str | tuple[str, ...],
    name: str,
    rounds_correctly: bool = True,
    fused: tuple[Parameter, ...] = (),
    **placeholders: Any,
) -> KernelSource:
    """The kernel `name` of a template, or of several in a row. It takes pointers and real numbers.

    The parameters of `fused` work keep their dtypes, since in C a software double is an integer.
    """
    known = {parameter.name: parameter.dtype for parameter in fused}
    text = filled(files, **placeholders)
    signature = re.findall(
        rf"void {name}\((.*?)\) \{{", re.sub(r"(?s)#if 0\n.*?#endif|#if 1|#endif", "", text), re.S
    )[0]
    parameters = []
    for declaration in signature.split(","):
        *_, c_type, own = declaration.split()
        is_pointer = "*" in declaration
        parameters.append(
            Parameter(
                own,
                "buffer" if is_pointer else "scalar",
                own,
                None if is_pointer else known.get(own, dtypes.BY_C_NAME[c_type]),
            )
        )
    text = text.replace("\nkernel ", f"\n{_ITEM_BY_ITEM}kernel ")
    return KernelSource(name, helpers.completed(text, rounds_correctly), tuple(parameters))

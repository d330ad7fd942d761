"""Kernels whose algorithm is fixed, from the templates in `kernels/`."""

import functools
import re
from string import Template
from typing import Any

from clarray.spec import dtypes, kernel_files
from clarray.spec.kernel_source import KernelSource, Parameter

_DTYPES = {dtypes.c_name(dtype): dtype for dtype in dtypes.SUPPORTED if dtype.kind in "iu"}


@functools.lru_cache(maxsize=512)
def kernel(file: str, name: str, **placeholders: Any) -> KernelSource:
    """The kernel `name` of a template. Its parameters are pointers and integers."""
    text = Template(kernel_files.read(file)).substitute(placeholders)
    signature = re.findall(
        rf"void {name}\((.*?)\) \{{", re.sub(r"(?s)#if 0\n.*?#endif|#if 1|#endif", "", text), re.S
    )[0]
    parameters = []
    for declaration in signature.split(","):
        *_, c_type, own = declaration.split()
        is_pointer = own.startswith("*")
        parameters.append(
            Parameter(own, "buffer" if is_pointer else "scalar", own, None if is_pointer else _DTYPES[c_type])
        )
    return KernelSource(name, text, tuple(parameters))

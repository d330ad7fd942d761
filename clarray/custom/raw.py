"""`RawKernel`: a kernel in OpenCL C, whole."""

import functools
import operator
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarray.core import elementwise
from clarray.core.array import ClArray
from clarray.custom import diagnostics, numbers, work_sizes
from clarray.custom.calling import Caller, Memory
from clarray.custom.options import checked as checked_options
from clarray.custom.signature import check_name_length, check_texts
from clarray.engine.tape.recorder import Tape
from clarray.routines.operands import tape_beside
from clarray.runtime import programs
from clarray.runtime.programs import Declaration
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, DType
from clarray.spec.kernel_source import KernelSource, Parameter


class RawKernel:
    """The kernel `name` of an OpenCL C `source`: `kernel(*arguments, global_size=..., local_size=None)`.

    A `global` or `constant` pointer takes a C-contiguous array that starts where its buffer does, and
    counts as written unless it is `const`. A `local` pointer takes a number of bytes. Scalars are
    converted to their parameters' types. `options` go to the compiler.
    """

    def __init__(self, source: str, name: str, options: Sequence[str] = ()) -> None:
        if not (isinstance(source, str) and isinstance(name, str)) or isinstance(options, str):
            raise TypeError("RawKernel takes a source, a kernel's name, and a sequence of options")
        check_texts(source=source, name=name)
        check_name_length(name)
        self.source, self.name, self.options = source, name, checked_options(options)
        self._built: dict[Tape, tuple[list[Declaration], Caller]] = {}

    def __repr__(self) -> str:
        return f"<clarray.RawKernel {self.name}>"

    def __call__(self, *args: Any, global_size: Any, local_size: Any = None) -> None:
        tape = tape_beside(*args)
        global_size, local = work_sizes.checked(global_size, local_size, tape.features)
        signature, caller = self._built.get(tape) or self._build(tape)
        if len(args) != len(signature):
            names = ", ".join(declaration.name for declaration in signature)
            raise TypeError(f"{self.name} takes {len(signature)} arguments ({names}), but got {len(args)}")
        if local is None and any(declaration.space == "local" for declaration in signature):
            raise ValueError(f"{self.name} is given local memory of a fixed size, so it needs a local_size")
        arguments, most = list(map(_argument, signature, args)), tape.features.local_memory
        if sum(int(x) for x, d in zip(args, signature, strict=True) if d.space == "local") > most:
            raise ValueError(f"{self.name} is given more local memory than the device's {most} bytes")
        caller(arguments, global_size, local)

    def _build(self, tape: Tape) -> tuple[list[Declaration], Caller]:
        text, options = self.source, (programs.SIGNATURE_OPTION, *self.options)
        with diagnostics.quoting(), tape.lock:
            signature = tape.stream.programs.signature(self.name, text, options)
            parameters = tuple(Parameter(d.name, "scalar", d.name, _scalar_dtype(d)) for d in signature)
            caller = Caller(tape, KernelSource(self.name, text, parameters, options), is_guarded=False)
        self._built[tape] = signature, caller
        return self._built[tape]


@functools.lru_cache(maxsize=1024)
def _parsed(declaration: Declaration) -> tuple[DType | None, int]:
    """The element's dtype, or None for a type of the user's own, and the vector's width."""
    name = declaration.type_name.replace("unsigned ", "u").rstrip("* ")
    scalar = re.sub(r"(2|3|4|8|16)$", "", name)
    return (
        (dtypes.BY_C_NAME[scalar], int(name[len(scalar) :] or 1)) if scalar in dtypes.BY_C_NAME else (None, 1)
    )


def _scalar_dtype(declaration: Declaration) -> DType | None:
    dtype, width = _parsed(declaration)
    is_plain = declaration.space == "private" and width == 1 and dtype != dtypes.FLOAT16
    return dtype if is_plain else None


def _argument(declaration: Declaration, value: Any) -> Any:
    name, type_name, space, _ = declaration
    if type_name.startswith(("image", "sampler")):
        raise TypeError(
            f"{name} is an {type_name}; a KernelWriter's tensors can be images, a RawKernel's cannot"
        )
    if space == "local":
        if not isinstance(value, int | np.integer) or value < 1:
            raise TypeError(f"{name} is local memory: pass its size in bytes")
        return programs.local_memory(operator.index(value))
    return _value(declaration, value) if space == "private" else _pointer(declaration, value)


def _pointer(declaration: Declaration, array: Any) -> Memory:
    name, type_name, space, is_const = declaration
    if type(array) is not ClArray:
        raise TypeError(f"{name} ({type_name}) takes a ClArray, not {type(array).__name__}")
    dtype, _ = _parsed(declaration)
    is_byte_of_bool = array.dtype == BOOL and dtype is not None and dtype.itemsize == 1
    if dtype is not None and dtype != dtypes.real_part(array.dtype) and not is_byte_of_bool:
        raise TypeError(f"{name} ({type_name}) takes an array of {dtype}, not of {array.dtype}")
    if array.size and (array._offset or not array.flags.c_contiguous):
        raise ValueError(
            f"{name} is a view that a pointer cannot address, being strided or not at the start of its "
            "buffer: pass a copy"
        )
    if is_written := space == "global" and not is_const:
        elementwise.check_writable(array)
    return Memory(array, is_written)


def _value(declaration: Declaration, value: Any) -> Any:
    name, (dtype, width) = declaration.name, _parsed(declaration)
    if dtype is None:
        if not isinstance(value, np.generic):
            raise TypeError(
                f"{name} has your own type {declaration.type_name}: pass a NumPy scalar of its layout"
            )
        return value
    if width == 1:
        number = numbers.converted(value, dtype, name)
        return dtype.type(number) if _scalar_dtype(declaration) is None else number
    lanes = (value.real, value.imag) if isinstance(value, complex | np.complexfloating) else value
    if not isinstance(lanes, Sequence | np.ndarray) or len(lanes) != width:
        raise TypeError(f"{name} ({declaration.type_name}) takes {width} numbers")
    padding = [0] * (width == 3)
    return np.array([*(numbers.converted(lane, dtype, name) for lane in lanes), *padding], dtype)

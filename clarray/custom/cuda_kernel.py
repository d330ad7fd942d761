"""A whole kernel in CUDA C++, launched on a grid of blocks."""

import dataclasses
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clarray.core import elementwise
from clarray.core.array import ClArray
from clarray.custom import diagnostics, numbers, options, work_sizes
from clarray.custom.calling import Caller, Memory
from clarray.custom.cuda import kernels
from clarray.custom.cuda.kernels import Formal, Translated
from clarray.custom.cuda.translator import MOST_THREADS
from clarray.custom.signature import check_computable, check_texts
from clarray.engine.tape.recorder import Tape
from clarray.routines.operands import tape_beside
from clarray.runtime import programs
from clarray.spec.dtypes import INT64
from clarray.spec.errors import CompileError
from clarray.spec.kernel_source import KernelSource, Parameter


class Built(NamedTuple):
    kernel: Translated
    caller: Caller


class CudaKernel:
    """The `__global__` function `name` of `code`. The name may have a template's arguments."""

    def __init__(self, code: str, name: str, compiler_options: Sequence[str] = ()) -> None:
        check_texts(code=code, name=name)
        self._code, self._name, self._options = code, name, options.parsed(compiler_options)
        self._built: dict[tuple[Tape, tuple[int, ...] | None], Built] = {}

    def build(self, tape: Tape, block: tuple[int, ...] | None = None) -> Built:
        """With `block`, for that size only."""
        if (tape, block) not in self._built:
            try:
                self._built[tape, block] = self._build(tape, block, tape.features.ptx_arch)
            except CompileError:
                if not tape.features.ptx_arch:
                    raise
                self._built[tape, block] = self._build(tape, block, 0)
        return self._built[tape, block]

    def _build(self, tape: Tape, block: tuple[int, ...] | None, ptx_arch: int) -> Built:
        features = dataclasses.replace(tape.features, ptx_arch=ptx_arch)
        kernel = kernels.translated(self._code, self._name, self._options, features, block)
        dtypes = [dtype for formal in kernel.formals for dtype in _passed_as(formal)]
        dtypes += [None] * kernel.has_dynamic_shared
        parameters = tuple(Parameter(f"argument{at}", "scalar", "", dtype) for at, dtype in enumerate(dtypes))
        with diagnostics.quoting(kernel.originals):
            return Built(
                kernel, Caller(tape, KernelSource(kernel.name, kernel.text, parameters), is_guarded=False)
            )

    def __call__(self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0) -> None:
        tape = tape_beside(*(x for x in args if type(x) is ClArray))
        groups, sides = _sizes("grid", grid), _sizes("block", block)
        if math.prod(sides) > MOST_THREADS:
            raise ValueError(f"a block has at most {MOST_THREADS} threads, not {sides}")
        counts = tuple(count * side for count, side in zip(groups, sides, strict=True))
        global_size, local = work_sizes.checked(counts, sides, tape.features)
        kernel, caller = self.build(tape)
        if math.prod(sides) > caller.max_local_size:  # a driver may fit a kernel to a size that it is told
            kernel, caller = self.build(tape, sides)
        if len(args) != len(kernel.formals):
            names = ", ".join(formal.name for formal in kernel.formals)
            raise TypeError(
                f"{self._name} takes {len(kernel.formals)} arguments ({names}), but got {len(args)}"
            )
        if (shared_mem := operator.index(shared_mem)) < 0:
            raise ValueError(f"shared_mem must not be negative, not {shared_mem}")
        for formal, x in zip(kernel.formals, args, strict=True):
            if type(x) is ClArray:
                check_computable(x.dtype, formal.name, tape)
        arguments = [each for pair in zip(kernel.formals, args, strict=True) for each in _arguments(*pair)]
        if kernel.has_dynamic_shared:
            if not shared_mem:
                raise ValueError(
                    f"{self._name} has an `extern __shared__` array: give its bytes as shared_mem"
                )
            arguments.append(programs.local_memory(shared_mem))
        needed = kernel.static_shared + shared_mem * kernel.has_dynamic_shared
        if needed > tape.features.local_memory:
            most = tape.features.local_memory
            raise ValueError(f"{self._name} needs {needed} bytes of shared memory, and the device has {most}")
        caller(arguments, global_size, local)


def _sizes(role: str, given: Any) -> tuple[int, ...]:
    if not isinstance(given, Sequence | np.ndarray) or not 1 <= len(given) <= 3:
        raise TypeError(f"{role} must be a tuple of one to three integers, not {given!r}")
    return (*map(operator.index, given), 1, 1)[:3]


def _passed_as(formal: Formal) -> list[Any]:
    if formal.is_pointer:
        return [None, INT64]
    return [formal.dtype if formal.dtype and formal.dtype.char not in "eFD" else None]


def _arguments(formal: Formal, value: Any) -> list[Any]:
    return _pointer(formal, value) if formal.is_pointer else [_value(formal, value)]


def _pointer(formal: Formal, array: Any) -> list[Any]:
    """As in CuPy, it points to the first element, whatever the strides."""
    if array is None or (isinstance(array, int | np.integer) and array == 0):
        return [None, 0]
    if type(array) is not ClArray:
        raise TypeError(
            f"{formal.name} ({formal.type}) takes an array on the device, not {type(array).__name__}"
        )
    wanted, given = formal.dtype, array.dtype
    if (
        wanted
        and wanted.kind in "fc"
        and given.kind in "fc"
        and np.finfo(wanted).bits != np.finfo(given).bits
    ):
        raise TypeError(f"{formal.name} ({formal.type}) takes an array of {wanted}, not of {given}")
    if not formal.is_const:
        if array.flags.writeable or not formal.is_declared_const:
            elementwise.check_writable(array)
        else:
            return [Memory(array, False), array._offset]
    return [Memory(array, not formal.is_const), array._offset]


def _value(formal: Formal, value: Any) -> Any:
    dtype = formal.dtype
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.reshape(())[()]
    if dtype is None or isinstance(value, np.void):
        if not isinstance(value, np.generic | np.ndarray) or value.nbytes != formal.size:
            raise TypeError(
                f"{formal.name} ({formal.type}) takes a NumPy scalar of its layout, of {formal.size} bytes"
            )
        return np.frombuffer(value.tobytes(), dtype)[0] if dtype else np.void(value.tobytes())
    if dtype.kind in "iu" and isinstance(value, int | np.integer):  # C keeps the low bits
        return np.uint64(int(value) % 2**64).astype(dtype)
    return dtype.type(numbers.converted(value, dtype, formal.name))

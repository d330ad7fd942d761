"""`cupyx.jit.rawkernel`."""

import functools
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from clarray.compat.cuda_kernels import RawKernel
from clarray.compat.cupy.jit import values
from clarray.compat.cupy.jit.translation import ArrayType, Program, Type
from clarray.core.array import ClArray


class JitKernel:
    """It is launched as `kernel(grid, block, args)` or `kernel[grid, block](*args)`."""

    def __init__(self, function: FunctionType, mode: str, is_device_function: bool) -> None:
        self.python_function, self._mode, self._is_device_function = function, mode, is_device_function
        self._kernels: dict[tuple[Type, ...], RawKernel] = {}
        functools.update_wrapper(self, function)

    def __call__(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0, stream: Any = None
    ) -> None:
        if self._is_device_function:
            raise TypeError(f"{self.python_function.__name__} is a device function: call it from a kernel")
        types: list[Type] = []
        passed: list[Any] = []
        for each in args:
            if type(each) is ClArray:
                strides = [stride // each.itemsize for stride in each.strides]
                types.append(ArrayType(each.dtype, each.ndim, strides[-1:] == [1], not each.flags.writeable))
                passed += [each, *each.shape, *strides]
            else:
                types.append(dtype := values.dtype_of(each, self._mode))
                passed.append(dtype.type(each))
        if (key := tuple(types)) not in self._kernels:
            program = Program(self._mode)
            name = program.add(self.python_function, key, is_kernel=True).name
            self._kernels[key] = RawKernel("\n".join(program.parts), name)
        self._kernels[key](grid, block, passed, shared_mem=shared_mem)

    def __getitem__(self, sizes: tuple[Any, Any]) -> Callable[..., None]:
        grid, block = (each if isinstance(each, Sequence) else (each,) for each in sizes)
        return lambda *args, **options: self(grid, block, args, **options)

    @property
    def cached_codes(self) -> dict[tuple[Type, ...], str]:
        return {types: kernel.code for types, kernel in self._kernels.items()}

    @property
    def cached_code(self) -> str:
        return next(iter(self.cached_codes.values()))


def rawkernel(*, mode: str = "cuda", device: bool = False) -> Callable[[FunctionType], JitKernel]:
    if mode not in ("cuda", "numpy"):
        raise ValueError(f"mode must be 'cuda' or 'numpy', not {mode!r}")
    return lambda function: JitKernel(function, mode, device)

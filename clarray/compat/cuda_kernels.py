"""CuPy's `RawKernel` and `RawModule`, which take CUDA C++."""

from collections.abc import Sequence
from typing import Any, NoReturn

from clarray.compat.cupy import pointers
from clarray.custom.cuda_kernel import Built, CudaKernel
from clarray.routines.operands import tape_beside


class RawKernel:
    """A kernel that is launched as `kernel(grid, block, args)`. The choice of a compiler has no effect."""

    def __init__(
        self,
        code: str,
        name: str,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        *,
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        jitify: bool = False,
    ) -> None:
        self._kernel = CudaKernel(code, name, options)
        self.code, self.name, self.options, self.backend = code, name, tuple(options), backend
        self.enable_cooperative_groups = enable_cooperative_groups

    def __call__(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        self._kernel(grid, block, [*map(pointers.as_argument, args)], shared_mem)

    def __reduce__(self) -> tuple[Any, ...]:
        return RawKernel, (self.code, self.name, self.options, self.backend)

    def compile(self, log_stream: Any = None) -> None:
        self._built()

    def _built(self) -> Built:
        return self._kernel.build(tape_beside())

    @property
    def max_threads_per_block(self) -> int:
        return self._built().caller.max_local_size

    @property
    def shared_size_bytes(self) -> int:
        return self._built().kernel.static_shared

    @property
    def max_dynamic_shared_size_bytes(self) -> int:
        return tape_beside().features.local_memory - self.shared_size_bytes

    @max_dynamic_shared_size_bytes.setter
    def max_dynamic_shared_size_bytes(self, size: int) -> None:
        if size > (most := self.max_dynamic_shared_size_bytes):
            raise ValueError(f"{self.name} can have {most} bytes of dynamic shared memory on this device")

    @property
    def attributes(self) -> dict[str, int]:
        """Those that OpenCL tells."""
        names = ("max_threads_per_block", "shared_size_bytes", "max_dynamic_shared_size_bytes")
        return {name: getattr(self, name) for name in names}


class RawModule:
    """A source with several kernels. Each is translated and built when it is first used."""

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | None = None,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Sequence[str] | None = None,
        jitify: bool = False,
    ) -> None:
        if (code is None) == (path is None):
            raise TypeError("RawModule takes exactly one of `code` and `path`")
        if code is None:
            raise NotImplementedError(f"{path} was compiled for NVIDIA's GPUs: pass its source as `code`")
        self.code, self.options, self.backend = code, tuple(options), backend
        self.name_expressions = name_expressions and tuple(name_expressions)
        self._kernels: dict[str, RawKernel] = {}

    def get_function(self, name: str) -> RawKernel:
        if name not in self._kernels:
            self._kernels[name] = RawKernel(self.code, name, self.options, self.backend)
        return self._kernels[name]

    def compile(self, log_stream: Any = None) -> None:
        for name in self.name_expressions or ():
            self.get_function(name).compile()

    def get_global(self, name: str) -> NoReturn:
        raise NotImplementedError(
            f"OpenCL has no variables outside functions: pass {name} to the kernel as an array"
        )

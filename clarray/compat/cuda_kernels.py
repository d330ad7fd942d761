"""CuPy's `RawKernel` and `RawModule`, which take CUDA C."""

from collections.abc import Sequence
from typing import Any

import clarray as ca
from clarray.custom import cuda


class RawKernel:
    """A kernel that is launched as `kernel(grid, block, args)`."""

    def __init__(self, code: str, name: str, options: Sequence[str] = (), **nvidia_options: Any) -> None:
        self.code, self.name = code, name
        definitions = [option for option in options if option.startswith("-D")]
        self._kernel = ca.RawKernel(cuda.translated(code), name, definitions)

    def __call__(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        if shared_mem:
            raise NotImplementedError("shared_mem is not served: give the __shared__ array a fixed size")
        groups, local = ((*sizes, 1, 1)[: max(len(grid), len(block))] for sizes in (grid, block))
        whole = tuple(count * size for count, size in zip(groups, local, strict=True))
        self._kernel(*args, global_size=whole, local_size=local)


class RawModule:
    """A source with several kernels."""

    def __init__(self, *, code: str, options: Sequence[str] = (), **nvidia_options: Any) -> None:
        self.code, self.options = code, options

    def get_function(self, name: str) -> RawKernel:
        return RawKernel(self.code, name, self.options)

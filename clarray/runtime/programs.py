"""Builds kernels for one device, or takes them from memory or from disk."""

import contextlib
import functools
import re
import warnings
from collections.abc import Iterator, Sequence

from clarray.runtime import drivers, profiler, program_cache
from clarray.runtime.drivers import cl
from clarray.spec.dtypes import DType
from clarray.spec.errors import CompileError
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource


class Kernel:
    """A built kernel. Its arguments are state, so it is used under the device's lock."""

    __slots__ = ("handle", "local_memory", "max_local_size", "name", "set_arguments")

    def __init__(self, handle: cl.Kernel, device: cl.Device, types: Sequence[DType | None]) -> None:
        # Untyped scalars are many times slower to set.
        handle.set_scalar_arg_dtypes(list(types))
        self.handle = handle
        self.name: str = handle.function_name
        self.set_arguments = handle.set_args
        info = cl.kernel_work_group_info
        self.max_local_size: int = handle.get_work_group_info(info.WORK_GROUP_SIZE, device)
        self.local_memory: int = handle.get_work_group_info(info.LOCAL_MEM_SIZE, device)


class Programs:
    def __init__(self, context: cl.Context, device: cl.Device, features: Features) -> None:
        self._context, self._device = context, device
        self._identity = (device.platform.version, device.name, device.version, device.driver_version)
        self._options = ["-cl-fp32-correctly-rounded-divide-sqrt"] if features.correct_rounding else []
        self._options.append("-w")  # PoCL prints warnings about wide vectors
        self.kernel = functools.lru_cache(maxsize=1024)(self._kernel)

    def _kernel(self, source: KernelSource) -> Kernel:
        handle = cl.Kernel(self.build(source.text), source.name)
        return Kernel(handle, self._device, [parameter.dtype for parameter in source.parameters])

    def build(self, text: str, options: Sequence[str] = (), use_disk: bool = True) -> cl.Program:
        options = [*self._options, *options]
        name = program_cache.name_for(*self._identity, *options, text)
        if use_disk and (binary := program_cache.load(name)):
            with contextlib.suppress(cl.Error), _quietly():  # a stale binary is replaced below
                return cl.Program(self._context, [self._device], [binary]).build(options)
        program = self._compile(text, options)
        profiler.note_compile()
        if use_disk:
            with contextlib.suppress(cl.Error):
                program_cache.store(name, bytes(program.get_info(cl.program_info.BINARIES)[0]))
        return program

    def _compile(self, text: str, options: list[str]) -> cl.Program:
        if quick := drivers.quick_build(self._device, text):
            with contextlib.suppress(cl.Error), _quietly():
                return cl.Program(self._context, quick[0]).build(options + quick[1], cache_dir=False)
        try:
            with _quietly():
                return cl.Program(self._context, text).build(options, cache_dir=False)
        except cl.Error as error:
            log = re.sub(r"(?s)^.*?Build on <.*?>:|\(options: .*", "", str(error)).strip() or str(error)
            raise CompileError(
                f"the kernel did not compile for {self._device.name}:\n{log}", log, text
            ) from None


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Some drivers log every successful build, which pyopencl turns into a warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cl.CompilerWarning)
        yield

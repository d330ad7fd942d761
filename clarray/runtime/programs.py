"""Builds kernels for one device, or takes them from memory or from disk."""

import contextlib
import functools
import json
import math
import re
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from clarray.runtime import profiler, program_cache
from clarray.runtime.background_builds import BackgroundBuilds
from clarray.runtime.drivers import discovery, nvidia, pocl, pocl_zen
from clarray.runtime.drivers.discovery import cl
from clarray.spec.dtypes import DType
from clarray.spec.errors import CompileError, DeviceError
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource

SIGNATURE_OPTION = "-cl-kernel-arg-info"
#: In the cache, it comes before the file of a program with several kernels, and the name of one.
_SHARED = b"shared "
_MOST_SHARING = 24
#: The name that a line at file scope defines.
_DEFINED = re.compile(r"(?m)^(?![\s/#}]).*?\b(?!__)(\w+) *[(\[=;{]")
_SPACES = ("global", "constant", "local", "private")

local_memory = cl.LocalMemory


class Declaration(NamedTuple):
    """A parameter of a kernel that a user wrote."""

    name: str
    type_name: str
    space: str
    is_const: bool


class Kernel:
    """A built kernel. Its arguments are state, so it is used under the device's lock."""

    __slots__ = (
        "__weakref__",
        "address",
        "codes",
        "handle",
        "max_local_size",
        "name",
        "required_local_size",
        "set_arguments",
    )

    def __init__(self, handle: cl.Kernel, device: cl.Device, source: KernelSource) -> None:
        types = [parameter.dtype for parameter in source.parameters]
        # Untyped scalars are many times slower to set.
        handle.set_scalar_arg_dtypes(types)
        self.handle, self.address = handle, handle.int_ptr
        #: A letter for the type of each argument, as in `struct`; "V" for plain bytes.
        self.codes = "".join(map(_code_of, types)).encode()
        self.name = source.name
        self.set_arguments = handle.set_args
        info = cl.kernel_work_group_info
        self.max_local_size: int = handle.get_work_group_info(info.WORK_GROUP_SIZE, device)
        required = handle.get_work_group_info(info.COMPILE_WORK_GROUP_SIZE, device)
        #: The local size that the source demands, if it does.
        self.required_local_size: tuple[int, ...] | None = tuple(required) if any(required) else None
        # NVIDIA reports 256 for every kernel, but fits the registers of one that demands a size to that size.
        if self.required_local_size and discovery.is_nvidias(device):
            self.max_local_size = min(math.prod(required), device.max_work_group_size)


def _code_of(dtype: DType | None) -> str:
    if dtype is None:
        return "P"
    return {"i8": "q", "u8": "Q", "i4": "i", "u4": "I"}.get(dtype.str[1:], dtype.char)


class Programs:
    def __init__(self, context: cl.Context, device: cl.Device, features: Features) -> None:
        self._context, self._device = context, device
        driver = (device.platform.version, device.name, device.version, device.driver_version)
        self._identity = (*driver, *pocl.cache_identity(device))
        self._options = ["-cl-fp32-correctly-rounded-divide-sqrt"] if features.correct_rounding else []
        self._options.append("-w")  # PoCL prints warnings about wide vectors
        if device.platform.name == "Oclgrind":  # which cannot run all that its own optimiser makes
            self._options.append("-cl-opt-disable")
        if pocl.is_misjudged(device):
            self._options.append(pocl_zen.BUILD_OPTION)
        #: By a tuner key whose kernel did not build: the lesser features for which it does.
        self.fallbacks: dict[str, Features] = {}
        self.compiles = 0
        self.kernel = functools.lru_cache(maxsize=1024)(self._kernel)
        #: Gives the kernels that will be needed soon. They join the next one that must be compiled, since
        #: most of a small build's time is the same for any source.
        self.upcoming: Callable[[], Iterable[KernelSource]] | None = None
        self._loaded: weakref.WeakValueDictionary[KernelSource, Kernel] = weakref.WeakValueDictionary()
        #: Kernels that were built along with another one, until they are asked for.
        self._waiting: dict[KernelSource, cl.Kernel] = {}
        self._shared = functools.lru_cache(maxsize=64)(self._stored)
        self.background = BackgroundBuilds(context, device)

    def _kernel(self, source: KernelSource) -> Kernel:
        handle = (
            self._waiting.pop(source, None) or self._from_shared(source) or self._built_with_others(source)
        )
        handle = handle or _kernel_in(self._build(source.text, source.options), source.name)
        self._loaded[source] = kernel = Kernel(handle, self._device, source)
        return kernel

    def is_stored(self, source: KernelSource) -> bool:
        """Whether the cache has it, so that it would not be compiled."""
        return bool(program_cache.load(self._file(source.text, source.options)))

    def are_ready(self, sources: Iterable[KernelSource]) -> bool:
        """Whether none of these would be compiled. If some would, a thread does that."""
        if discovery.is_simulator(self._device):  # Oclgrind cannot build while it runs
            return True
        if self.background.is_busy():
            return False
        builds = {}
        for source in filter(self._is_missing, sources):
            text, options = discovery.quick_build(self._device, source.text) or (source.text, [])
            builds[self._file(source.text, source.options)] = (
                discovery.for_compiler(self._device, text),
                [*self._options, *source.options, *options],
            )
        if not builds:
            return True
        pocl.note_build(self._device)
        pocl_zen.restore()
        self.background.start(builds)
        return False

    def _is_missing(self, source: KernelSource) -> bool:
        """Whether it has yet to be compiled, and needs only one plain build."""
        if source in self._loaded or source in self._waiting or nvidia.COVER in source.text:
            return False
        return not (
            self._file(source.text, source.options) in self.background.programs or self.is_stored(source)
        )

    def _file(self, text: str, options: Sequence[str] = ()) -> str:
        text = discovery.for_compiler(self._device, text)
        return program_cache.name_for(*self._identity, *self._options, *options, text)

    def _from_shared(self, source: KernelSource) -> cl.Kernel | None:
        if source.prelude and (found := program_cache.load(self._file(source.text)) or b"").startswith(
            _SHARED
        ):
            _, file, name = found.decode().split()
            if program := self._shared(file):
                return _kernel_in(program, name)
        return None

    def _built_with_others(self, source: KernelSource) -> cl.Kernel | None:
        def is_wanted(other: KernelSource) -> bool:
            return bool(other.prelude) and self._is_missing(other)

        if not (self.upcoming and is_wanted(source)):
            return None
        upcoming, self.upcoming = self.upcoming(), None
        sources = _compatible(dict.fromkeys([source, *filter(is_wanted, upcoming)]))[:_MOST_SHARING]
        if len(sources) < 2:
            return None
        names = [f"{own.name}_{number}" for number, own in enumerate(sources)]
        pieces = [*dict.fromkeys(piece for own in sources for piece in own.prelude)]
        for own, name in zip(sources, names, strict=True):
            kernel = own.text.removeprefix("\n\n".join(own.prelude))
            pieces.append(f"#define {own.name} {name}{kernel}#undef {own.name}")
        try:
            program = self._build(text := "\n\n".join(pieces), ())
            self._waiting = {own: _kernel_in(program, name) for own, name in zip(sources, names, strict=True)}
        except (CompileError, DeviceError, ValueError):  # each then gets its own error, or none
            return None
        for own, name in zip(sources, names, strict=True):
            program_cache.store(self._file(own.text), _SHARED + f"{self._file(text)} {name}".encode())
        return self._waiting.pop(source)

    def signature(self, name: str, text: str, options: Sequence[str]) -> list[Declaration]:
        """A kernel's parameters as the compiler saw them. `options` must hold `SIGNATURE_OPTION`."""
        file = program_cache.name_for(*self._identity, *options, text, name)
        if stored := program_cache.load(file):
            return [Declaration(*fields) for fields in json.loads(stored)]
        handle: Any = _kernel_in(self._build(text, options, from_source=True), name)
        info = cl.kernel_arg_info
        spaces = {getattr(cl.kernel_arg_address_qualifier, space.upper()): space for space in _SPACES}
        try:
            found = [
                Declaration(
                    handle.get_arg_info(index, info.NAME),
                    handle.get_arg_info(index, info.TYPE_NAME),
                    spaces[handle.get_arg_info(index, info.ADDRESS_QUALIFIER)],
                    bool(
                        handle.get_arg_info(index, info.TYPE_QUALIFIER) & cl.kernel_arg_type_qualifier.CONST
                    ),
                )
                for index in range(handle.num_args)
            ]
        except cl.Error as error:
            raise DeviceError(f"{self._device.name} does not tell the signature of {name}: {error}") from None
        program_cache.store(file, json.dumps(found).encode())
        return found

    def _build(self, text: str, options: Sequence[str], from_source: bool = False) -> cl.Program:
        name = self._file(text, options)
        if not from_source and (stored := self._stored(name, options)):
            return stored
        self.background.wait()
        pocl.note_build(self._device)
        with contextlib.ExitStack() as watching:
            for watcher in profiler.compile_watchers:
                watching.enter_context(watcher())
            program = self.background.programs.pop(name, None) or self._compile(
                text, [*self._options, *options]
            )
            profiler.note_compile()
            self.compiles += 1
            with contextlib.suppress(cl.Error):
                program_cache.store(name, bytes(program.binaries[0]))
        return program

    def _stored(self, file: str, options: Sequence[str] = ()) -> cl.Program | None:
        if (binary := program_cache.load(file)) and not binary.startswith(_SHARED):
            self.background.wait()
            pocl.note_build(self._device)
            with contextlib.suppress(cl.Error), _quietly():  # a stale binary will be replaced
                return cl.Program(self._context, [self._device], [binary]).build([*self._options, *options])
        return None

    def _compile(self, text: str, options: list[str]) -> cl.Program:
        pocl_zen.restore()
        if quick := discovery.quick_build(self._device, text):
            with contextlib.suppress(cl.Error), _quietly():
                return self._from_source(quick[0], options + quick[1])
        try:
            with _quietly():
                return self._from_source(text, options)
        except cl.Error as error:
            log = re.sub(r"(?s)^.*?Build on <.*?>:|\(options: .*", "", str(error)).strip() or str(error)
            raise CompileError(
                f"the kernel did not compile for {self._device.name}:\n{log}", log, text
            ) from None

    def _from_source(self, text: str, options: list[str]) -> cl.Program:
        # False turns off pyopencl's cache, which is on if the user imported pyopencl before us.
        program = cl.Program(self._context, discovery.for_compiler(self._device, text))
        program.build(options, cache_dir=False)  # type: ignore[arg-type]
        if nvidia.COVER not in text:
            return program
        ptx = nvidia.uncovered(bytes(program.binaries[0]), text)
        return cl.Program(self._context, [self._device], [ptx]).build(options)


def _compatible(sources: Iterable[KernelSource]) -> list[KernelSource]:
    """Those that give no name another meaning than an earlier one does."""
    meanings: dict[str, str] = {}
    kept = []
    for source in sources:
        own = {name: piece for piece in source.prelude for name in _DEFINED.findall(piece)}
        if all(meanings.get(name, piece) == piece for name, piece in own.items()):
            meanings |= own
            kept.append(source)
    return kept


def _kernel_in(program: cl.Program, name: str) -> cl.Kernel:
    try:
        return cl.Kernel(program, name)
    except cl.Error as error:
        if name in (names := program.kernel_names.split(";")):
            raise DeviceError(f"the driver could not make kernel {name}: {error}") from None
        raise ValueError(f"the source has no kernel {name!r}, only: {', '.join(names) or 'none'}") from None


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Some drivers log every successful build, which pyopencl turns into a warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cl.CompilerWarning)
        yield

"""From a user's pieces of source to OpenCL C."""

import contextlib
import functools
import hashlib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from clarray.custom import diagnostics
from clarray.custom.cuda.layers import divergence
from clarray.custom.cuda.layers.calls import Instance, Passed
from clarray.custom.cuda.layers.lockstep import Lockstep
from clarray.custom.cuda.layers.overloads import Candidate
from clarray.custom.cuda.preprocessor import Preprocessor
from clarray.custom.cuda.semantics import c_types, values
from clarray.custom.cuda.semantics.c_types import (
    SCALARS,
    VOID,
    Array,
    Pointer,
    Qualified,
    Scalar,
    Space,
    Type,
    Vector,
)
from clarray.custom.cuda.semantics.scopes import Field, Lazy, Member, Scope, Struct
from clarray.custom.cuda.semantics.values import Value
from clarray.custom.cuda.source.hints import Names
from clarray.custom.cuda.source.syntax import Tree
from clarray.custom.cuda.source.tokens import Piece, SourceError
from clarray.spec import kernel_files
from clarray.spec.dtypes import DType
from clarray.spec.errors import CompileError
from clarray.spec.features import Features

_HEADERS = ("types", "numbers", "complex", "half", "atomics", "blocks", "arrays")
_NAMESPACES = ("std", "thrust", "cuda", "cupy", "type_traits")
# Before 7.0, so that code which asks does without the newest instructions.
_MACROS = {"__CUDACC__": "1", "__CUDACC_RTC__": "1", "__CUDA_ARCH__": "600", "__cplusplus": "201703L"}
_MACROS |= {"__CUDACC_VER_MAJOR__": "12", "__CUDACC_VER_MINOR__": "0"}
#: In one of CUDA's blocks.
MOST_THREADS = 1024
_VECTORS = {
    f"{name}{width}": (scalar, width)
    for name, scalar in (SCALARS | {"longlong": c_types.LONG, "ulonglong": c_types.ULONG}).items()
    for width in (1, 2, 3, 4, 8, 16)
    if scalar != c_types.BOOL and name + str(width) != "float16"
}


@functools.cache
def _headers() -> Tree:
    preprocessor = Preprocessor({})
    tokens = [
        t
        for name in _HEADERS
        for t in preprocessor.expanded(Piece("", kernel_files.read(f"cuda/{name}.cuh")))
    ]
    return Tree(tokens, Names(frozenset([*SCALARS, *_VECTORS])))


class Translator(Lockstep):
    """Reads the pieces, and translates the functions that are asked for, with all that they use.

    With `has_blocks` the source is a RawKernel's. Without, it has snippets, which may also be in OpenCL C.
    """

    def __init__(
        self, pieces: Sequence[Piece], features: Features, has_blocks: bool, folders: Sequence[str] = ()
    ) -> None:
        preprocessor = _preprocessor(features, has_blocks, folders)
        #: The user's texts, by their labels.
        self.originals = preprocessor.originals
        with self.reporting():
            tokens = preprocessor.run(pieces)
            digest = hashlib.sha256(repr([token[:3] for token in tokens]).encode()).hexdigest()
            super().__init__("user" if has_blocks else f"user_{digest[:8]}", features, has_blocks)
            self.shared_variables = {}
            self.file_scope = built_in = self._built_in_scope()
            self.declare(_headers().root, built_in)
            self.file_scope = Scope(built_in)
            self.tree = Tree(tokens, _headers().names)
            self.declare(self.tree.root, self.file_scope)

    def _built_in_scope(self) -> Scope:
        scope = Scope()
        scope.names = {name: Qualified(scalar) for name, scalar in SCALARS.items()}
        scope.names |= {
            "void": Qualified(VOID),
            "unsigned": Qualified(c_types.UINT),
            "signed": Qualified(c_types.INT),
        }
        scope.names |= dict.fromkeys(_NAMESPACES, scope)
        scope.names["__PTX"] = values.integer(self.features.ptx_arch >= 60, c_types.BOOL)
        scope.names["__MOST_THREADS"] = values.integer(
            min(MOST_THREADS, self.features.max_work_group_size), c_types.INT
        )
        scope.names |= {name: Lazy(name, functools.partial(self._vector, name, scope)) for name in _VECTORS}
        return scope

    def _vector(self, name: str, scope: Scope) -> Qualified:
        """OpenCL's own where that has CUDA's size and alignment, and else a struct."""
        scalar, width = _VECTORS[name]
        size = self.layout(Array(scalar, width))[0]
        if width > 4 or (width > 1 and not self.has_blocks) or (width in (2, 4) and size <= 16):
            return Qualified(Vector(scalar, width))
        struct = Struct(name, Scope(scope), alignment=16 * (width == 4))
        for lane in "xyzw"[:width]:
            struct.members[lane] = Lazy(lane, lambda: Field(Qualified(scalar), None, scope))
            struct.scope.names[lane] = Member(lane)
        return Qualified(struct)

    def reporting(self) -> contextlib.AbstractContextManager[None]:
        """Turns what goes wrong into the error that users get."""
        return _reporting(self.originals)

    def prepare_lockstep(self, kernel: str) -> None:
        """Choose it if the kernel may need it. On NVIDIA's GPUs barriers are those of CUDA."""
        if self.features.ptx_arch < 60:
            functions = divergence.Functions([_headers().root, self.tree.root])
            self.collective = frozenset(functions.collective if functions.may_diverge(kernel) else ())
        if self.collective:
            self.frame.is_lockstep = True
            self.emit("const int idle = 0;")

    def entry(self, name: str, spaces: Sequence[str]) -> Instance:
        """Translate a function of one of our pieces, whose pointers point to `spaces`."""
        (function,), left = next(self.file_scope.own(name)), iter(spaces)
        chosen = Candidate(function, function.scope, (), self.parameters(function, function.scope), 0)
        for parameter in chosen.parameters:
            if isinstance(type_ := parameter.type.type, Pointer):
                type_.space.unify(Space(next(left)))
        return self.instantiate(
            chosen, [Passed(Value("", p.type.type), False) for p in chosen.parameters], None
        )

    def dtype_of(self, type_: Type) -> DType | None:
        """NumPy's scalar with the same bits, if it has one."""
        if isinstance(type_, Scalar):
            return np.dtype(f"{type_.kind}{self.layout(type_)[0]}")
        if isinstance(type_, Struct) and type_.template and type_.template.scope is self.file_scope.parent:
            kind = {"complex": "c", "__binary16": "f"}.get(type_.name)
            return np.dtype(f"{kind}{self.layout(type_)[0]}") if kind else None
        return None


def _preprocessor(features: Features, has_blocks: bool, folders: Sequence[str]) -> Preprocessor:
    opencl = {} if has_blocks else dict.fromkeys(features.extensions - {"cl_khr_fp16"}, "1")
    return Preprocessor(_MACROS | opencl, folders)


@contextlib.contextmanager
def _reporting(originals: Mapping[str, str]) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        quoted = (
            f"\n{diagnostics.quote(originals, error.token.label, error.token.line)}" if error.token else ""
        )
        raise CompileError(f"{error}{quoted}", str(error), "\n".join(originals.values())) from None
    except RecursionError:
        message = "the code, or a template or constexpr function that calls itself, is nested too deeply"
        raise CompileError(message, message, "\n".join(originals.values())) from None


def words(pieces: Sequence[Piece], features: Features, folders: Sequence[str]) -> dict[str, set[str]]:
    """The tokens in each piece of a snippet's, once the macros are expanded."""
    preprocessor = _preprocessor(features, False, folders)
    with _reporting(preprocessor.originals):
        return {piece.label: {token.text for token in preprocessor.expanded(piece)} for piece in pieces}

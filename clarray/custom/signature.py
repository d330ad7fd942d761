"""CuPy's parameter lists, such as "T x, raw float32 y", and the dtypes that a call gives them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clarray.core import conversion, precision, scalars
from clarray.core.array import ClArray
from clarray.engine.tape.recorder import Tape
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.errors import NoSoftwareFormError

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_C_WORDS = re.compile(
    "auto|bool|break|case|char|const|continue|default|do|double|else|enum|extern|false|float|for|goto|if|"
    "inline|int|long|register|return|short|signed|sizeof|static|struct|switch|true|typedef|union|unsigned|"
    "void|volatile|while|class|template|typename|this|operator|namespace|using|new|delete|"
    r"__\w*|(_given|_ind)_\w*"
)
# PoCL names files after a kernel, and aborts the process if it cannot.
_LONGEST_NAME = 200
NAMED_TYPES = {dtype.name: dtype for dtype in dtypes.SUPPORTED}


class Formal(NamedTuple):
    name: str
    #: A dtype's name, or a placeholder of one letter.
    type: str
    is_raw: bool


def check_kernel_name(name: str) -> str:
    """A name that generated code can use for the kernel `name`."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise ValueError(f"{name!r} is not a valid name for a kernel")
    return f"user_{name}"[:_LONGEST_NAME]


def check_name_length(name: str) -> None:
    if len(name.encode()) > _LONGEST_NAME:
        raise ValueError(f"a kernel's name can have {_LONGEST_NAME} characters, but {name[:30]}... has more")


def check_texts(**texts: Any) -> None:
    for label, text in texts.items():
        if not isinstance(text, str):
            raise TypeError(f"{label} must be a string, not {type(text).__name__}")
        if "\0" in text:
            raise ValueError(f"{label} holds a NUL character")
        if found := re.search("[\ud800-\udfff]", text):
            raise ValueError(f"{label} holds {found[0]!a}, which is not a character")


class Signature:
    def __init__(self, in_params: str, out_params: str, reserved: Sequence[str]) -> None:
        self.inputs, self.outputs = _parse(in_params), _parse(out_params)
        self.all = (*self.inputs, *self.outputs)
        taken = {*reserved, *(formal.type for formal in self.all)}
        for name, kind, _ in self.all:
            if kind in reserved:
                raise ValueError(f"the name {kind!r} is taken, and cannot be the type of a parameter")
            if name in taken or _C_WORDS.fullmatch(name):
                raise ValueError(f"the name {name!r} is taken, and cannot be that of a parameter")
            taken.add(name)

    def operands(self, kernel: str, args: Sequence[Any], tape: Tape) -> list[Any]:
        """Arrays and scalars for the inputs, then the outputs if they are given."""
        if len(args) not in (len(self.inputs), len(self.all)):
            counts = f"{len(self.inputs)} inputs, with or without {len(self.outputs)} outputs"
            raise TypeError(f"{kernel} takes {counts}, but got {len(args)} arguments")
        if any(type(x) is not ClArray for x in args[len(self.inputs) :]):
            raise TypeError(f"the outputs of {kernel} must be ClArrays")
        return conversion.as_operands(args, tape)

    def resolve(self, kinds: Sequence[Any], tape: Tape) -> dict[str, DType]:
        """The dtype of each type, given the dtype of each array and the class of each scalar."""
        types = {f.type: computed(NAMED_TYPES[f.type], tape) for f in self.all if f.type in NAMED_TYPES}
        for formal in self.outputs if tape.features.soft_fp64 else ():  # a result is never narrowed unasked
            check_computable(NAMED_TYPES.get(formal.type, dtypes.BOOL), formal.name, tape)
        pairs = list(zip(self.all, kinds, strict=False))
        for formal, kind in pairs:
            if not isinstance(kind, type):
                check_computable(kind, formal.name, tape)
            if not isinstance(kind, type) and types.setdefault(formal.type, kind) != kind:
                wanted = f"{formal.type} = " * (formal.type not in NAMED_TYPES) + str(types[formal.type])
                raise TypeError(f"{formal.name} must have dtype {wanted}, not {kind}")
        for letter in {formal.type for formal in self.all} - types.keys():
            given = [np.dtype(scalars.KINDS[kind]) for formal, kind in pairs if formal.type == letter]
            if not given:
                raise TypeError(f"no argument tells the type {letter}: pass the outputs too")
            types[letter] = precision.on_device(np.result_type(*given), tape, asked=False)
        return dict(sorted(types.items()))


def computed(dtype: DType, tape: Tape) -> DType:
    """Users' code has no doubles in software, so there too a single stands for one."""
    return precision.on_device(dtype, tape, asked=not tape.features.soft_fp64)


def check_computable(dtype: DType, name: str, tape: Tape) -> None:
    if dtype in dtypes.NARROWED and not tape.features.fp64:
        raise NoSoftwareFormError(f"a kernel of your own, given {name} as {dtype},")


def kinds_of(operands: Sequence[Any]) -> tuple[Any, ...]:
    return tuple([x._layout.dtype if type(x) is ClArray else type(x) for x in operands])


def raw_ranks(formals: Sequence[Formal], operands: Sequence[Any]) -> tuple[int | None, ...]:
    """The ndim of each raw array. A scalar that is given for a raw parameter is an ordinary one."""
    pairs = zip(formals, operands, strict=False)
    return tuple([x.ndim if formal.is_raw and type(x) is ClArray else None for formal, x in pairs])


def placeholders(types: dict[str, DType]) -> dict[str, DType]:
    return {name: dtype for name, dtype in types.items() if name not in NAMED_TYPES}


def _parse(text: str) -> tuple[Formal, ...]:
    formals = []
    for part in text.split(",") if text.strip() else ():
        words = part.split()
        if len(words) < 2 or words[:-2] not in ([], ["raw"]) or not _NAME.fullmatch(words[-1]):
            raise ValueError(f'cannot read the parameter {part.strip()!r}: write "[raw] type name"')
        *qualifiers, kind, name = words
        if kind not in NAMED_TYPES and not re.fullmatch("[A-Za-z]", kind):
            raise ValueError(
                f"the type of {name!r} must be one letter or a dtype such as float32, not {kind!r}"
            )
        formals.append(Formal(name, kind, "raw" in qualifiers))
    return tuple(formals)

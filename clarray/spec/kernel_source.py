"""A finished kernel: what the generators hand to the runtime."""

from typing import Literal, NamedTuple

from clarray.spec.dtypes import DType

Role = Literal["buffer", "image", "offset", "dim", "stride", "scalar", "work_items"]


class Parameter(NamedTuple):
    """One kernel argument."""

    name: str
    role: Role
    #: The tensor or the scalar that it belongs to.
    owner: str
    #: The type in which it is passed; None for memory objects.
    dtype: DType | None = None
    #: The axis of a dim or a stride; for a complex scalar, 0 is the real part and 1 the imaginary.
    axis: int | None = None


class KernelSource(NamedTuple):
    name: str
    text: str
    parameters: tuple[Parameter, ...]
    options: tuple[str, ...] = ()
    #: If it can share a program: the pieces of its text before the kernel, which others may have too.
    prelude: tuple[str, ...] = ()


class FunctionSource(NamedTuple):
    """A function, with the arguments that a kernel must take to call it."""

    name: str
    #: What it needs at file scope, and then its own definition.
    definitions: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    declarations: tuple[str, ...]


class ImageShape(NamedTuple):
    """A matrix at the start of a buffer, whose rows are `pitch` bytes apart."""

    dtype: DType
    height: int
    width: int
    pitch: int

"""A tensor as a kernel sees it."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.kernel_source import Parameter, Role

if TYPE_CHECKING:
    from clarray.codegen.writer.kernel_writer import KernelWriter

#: The dtypes that an image can hold, with the ending of the function that reads them and its result.
IMAGE_TYPES = {
    "float32": ("f", "float"),
    **dict.fromkeys(("int8", "int16", "int32"), ("i", "int")),
    **dict.fromkeys(("uint8", "uint16", "uint32", "float16"), ("ui", "uint")),
}

Component = tuple[Role, int | None]


class TensorArgument:
    """Hands out a tensor's storage and components. Only those that the kernel uses become arguments.

    `KernelWriter.tensor` makes one. Strides and the offset count elements.
    """

    def __init__(
        self,
        writer: KernelWriter,
        name: str,
        dtype: DType,
        ndim: int,
        storage: str,
        known: Mapping[Component, Any],
        aligned: bool = False,
    ) -> None:
        self._writer = writer
        self._components = dict(known)
        #: Whether every vector that is loaded or stored starts at a multiple of its size.
        self._aligned = aligned
        self._is_read = self._is_written = False
        #: Whether aligned vectors are written past the caches, and whether a load may span other elements.
        self._is_streamed = self._has_quiet_gaps = False
        #: The axes along which a load takes the nearest element, so that there must be one.
        self._clamped: set[int] = set()
        self._c_name = writer._code.claim(name)
        self.name = name
        self.dtype = dtype
        self.ndim = ndim
        #: "buffer", "image", or "local" for memory that a work-group shares.
        self.storage = storage

    def __repr__(self) -> str:
        return f"<TensorArgument {self.name}: {self.ndim}-D {self.dtype} {self.storage}>"

    def buffer(self, write: bool = False) -> str:
        """The name of the pointer, for raw code. It is `const` unless something writes the tensor."""
        return self._handed_out("buffer", is_read=True, is_written=write)

    def image(self, write: bool = False) -> str:
        """The name of the `image2d_t`, for raw code that reads it or writes it."""
        return self._handed_out("image", is_read=not write, is_written=write)

    def dim(self, axis: int) -> Any:
        """The length of an axis: a 1 x 1 tile, or an int where it is known."""
        return self._component("dim", self._axis(axis))

    def stride(self, axis: int) -> Any:
        """The step along an axis, in elements."""
        return self._component("stride", self._axis(axis))

    def offset(self) -> Any:
        """The place of the first element in the buffer, in elements."""
        return self._component("offset", None)

    def _axis(self, axis: int) -> int:
        if not -self.ndim <= operator.index(axis) < self.ndim:
            raise ValueError(f"tensor {self.name!r} has {self.ndim} dimensions, so no axis {axis}")
        return axis % self.ndim

    def _component(self, role: Role, axis: int | None) -> Any:
        if (role, axis) not in self._components:
            if self.storage == "image" and role != "dim":
                raise ValueError(f"tensor {self.name!r} is an image, which has no {role}")
            name = self._writer._code.fresh(f"{self.name}_{role}{'' if axis is None else axis}")
            parameter = Parameter(name, role, self.name, self._writer.index_dtype, axis)
            self._components[role, axis] = self._writer._index_parameter(parameter, role != "stride")
        return self._components[role, axis]

    def _handed_out(self, storage: str, is_read: bool, is_written: bool) -> str:
        if (storage == "image") != (self.storage == "image"):
            raise ValueError(f"tensor {self.name!r} has {self.storage} storage, not {storage}")
        self._note_use(is_read, is_written)
        return self._c_name

    def _note_use(self, is_read: bool = False, is_written: bool = False) -> None:
        is_read, is_written = is_read or self._is_read, is_written or self._is_written
        if self.storage == "image" and is_read and is_written:
            raise ValueError(
                f"tensor {self.name!r} is an image: one kernel can read it or write it, not both"
            )
        self._is_read, self._is_written = is_read, is_written
        if self.storage != "local":
            self._writer._used[self._c_name] = None

    def _declaration(self) -> str:
        if self.storage == "image":
            return f"{'write_only' if self._is_written else 'read_only'} image2d_t {self._c_name}"
        return f"global {'' if self._is_written else 'const '}{dtypes.c_name(self.dtype)} *{self._c_name}"


class TensorDeclaration(NamedTuple):
    """What a kernel's author promised about a tensor, which each call is checked against."""

    tensor: TensorArgument
    dims: tuple[int | None, ...]
    is_contiguous: bool

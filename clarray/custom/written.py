"""`Kernel`: runs what a `KernelWriter` wrote."""

from typing import Any

from clarray.codegen.writer.kernel_writer import KernelWriter
from clarray.codegen.writer.tensor_argument import TensorDeclaration
from clarray.core import elementwise
from clarray.core.array import ClArray
from clarray.core.indexing import basic
from clarray.custom import diagnostics, numbers, work_sizes
from clarray.custom.calling import Caller, Memory
from clarray.custom.signature import check_name_length, check_texts
from clarray.engine.tape.recorder import Tape
from clarray.routines.operands import tape_beside
from clarray.runtime import images
from clarray.spec import dtypes, kernel_source
from clarray.spec.kernel_source import Parameter

# Room for the coordinates of a tile that hangs over the edge.
_INDEX_MARGIN = 1 << 16


class Kernel:
    """A written kernel, ready to call: `kernel(*arguments, global_size=..., local_size=None)`.

    The arguments are the writer's tensors and scalars, in the order of their declaration or by name.
    Any view will do for a tensor. Later changes to the writer do not reach the kernel.
    """

    def __init__(self, writer: KernelWriter) -> None:
        if not isinstance(writer, KernelWriter):
            raise TypeError(f"Kernel takes a KernelWriter, not {type(writer).__name__}")
        if writer._code.scope is not writer._code.root:
            raise ValueError("the writer is still inside a `with` block")
        self.name = writer.name
        self.source = writer.source()
        check_name_length(self.name)
        check_texts(source=self.source)
        self._declared = dict(writer._declared)
        self._written = {name for name, tensor in writer._tensors.items() if tensor._is_written}
        self._clamped = {name: set(tensor._clamped) for name, tensor in writer._tensors.items()}
        self._most_elements = dtypes.highest(writer.index_dtype) - _INDEX_MARGIN
        self._has_local_memory = bool(writer._local_arrays)
        # Padding lets the tuner choose any local size, but a kernel that looks at the sizes would notice.
        self._is_guarded = not (
            work_sizes.uses_groups(self.source) or work_sizes.uses_global_size(self.source)
        )
        self._sources = {rank: writer._finish(rank * self._is_guarded) for rank in (1, 2, 3)}
        used = {(parameter.owner, parameter.role) for parameter in self._sources[1].parameters}
        #: Every load and store uses the offset, so only raw code addresses these.
        self._without_offset = {
            name for name, role in used if role == "buffer" and (name, "offset") not in used
        }
        self._with_strides = {name for name, role in used if role == "stride"}
        #: The users' texts within the source, which a compiler's messages can point into.
        self._snippets: dict[str, str] = {}
        self._callers: dict[tuple[Tape, int], Caller] = {}

    def __repr__(self) -> str:
        return f"<clarray.Kernel {self.name}({', '.join(self._declared)})>"

    def __call__(self, /, *args: Any, global_size: Any, local_size: Any = None, **named: Any) -> None:
        given = dict(zip(self._declared, args, strict=False), **named)
        if len(args) + len(named) != len(self._declared) or given.keys() != self._declared.keys():
            got = ", ".join([f"{len(args)} by position", *named])
            raise TypeError(f"{self.name} takes the arguments ({', '.join(self._declared)}), but got {got}")
        tape = tape_beside(*given.values())
        global_size, local = work_sizes.checked(global_size, local_size, tape.features)
        if local is None and self._has_local_memory:
            raise ValueError(f"{self.name} has local memory of a fixed size, so it needs a local_size")
        if max(global_size) > self._most_elements:
            raise ValueError(f"global_size {global_size} needs a writer with index_dtype=int64")
        values = {
            name: self._tensor(name, declared, given[name])
            if isinstance(declared, TensorDeclaration)
            else numbers.converted(given[name], declared, name)
            for name, declared in self._declared.items()
        }
        source = self._sources[len(global_size)]
        if (caller := self._callers.get((tape, len(global_size)))) is None:
            with diagnostics.quoting(self._snippets):
                self._callers[tape, len(global_size)] = caller = Caller(tape, source, self._is_guarded)
        arguments = [_argument(parameter, values, global_size) for parameter in source.parameters]
        caller(arguments, global_size, local)
        for name in self._written:
            if values[name].array is not given[name]:
                basic.assign(given[name], values[name].array)

    def _tensor(self, name: str, declared: TensorDeclaration, array: Any) -> Memory:
        tensor, dims, is_contiguous = declared
        if type(array) is not ClArray:
            raise TypeError(f"{name} must be a ClArray, not {type(array).__name__}")
        if array.dtype != tensor.dtype:
            raise TypeError(f"{name} must have dtype {tensor.dtype}, not {array.dtype}")
        if len(dims) != array.ndim or any(d not in (None, n) for d, n in zip(dims, array.shape, strict=True)):
            raise ValueError(f"{name} must have the shape {dims}, not {array.shape}")
        if any(array.shape[axis] == 0 for axis in self._clamped[name]):
            raise ValueError(f"{name} is empty, so it has no edge to clamp to")
        if is_contiguous and array.shape[-1] > 1 and array.strides[-1] != array.itemsize:
            raise ValueError(f"{name} was declared contiguous, but its last axis has gaps: pass a copy")
        if name in self._without_offset and array.size:
            is_walkable = name in self._with_strides or array.flags.c_contiguous
            if array._offset or not is_walkable:
                raise ValueError(
                    f"{name} is a view, but the raw code lacks its offset() or stride(): pass a copy"
                )
        if max(array._storage.value.layout.nbytes // array.itemsize, *array.shape, 0) > self._most_elements:
            raise ValueError(f"{name} is so large that it needs a writer with index_dtype=int64")
        if is_written := name in self._written:
            elementwise.check_writable(array)
        return _as_image(array, is_written) if tensor.storage == "image" else Memory(array, is_written)


def _as_image(array: ClArray, is_written: bool) -> Memory:
    """`array` where an image can stand for it as it lies, else a copy in C order."""
    (height, width), device = array.shape, array.device
    images.check(device, array.dtype, height, width)
    row = width * array.itemsize
    if array._offset == 0 and not array.flags.c_contiguous and array.strides[1] == array.itemsize:
        padded = kernel_source.ImageShape(array.dtype, height, width, array.strides[0])
        fits = row <= padded.pitch <= array._storage.value.layout.nbytes // height
        if fits and images.can_share(device, padded):
            return Memory(array, is_written, padded)
    dense = array if array._offset == 0 and array.flags.c_contiguous else array.copy()
    return Memory(dense, is_written, kernel_source.ImageShape(array.dtype, height, width, row))


def _argument(parameter: Parameter, values: dict[str, Any], global_size: tuple[int, ...]) -> Any:
    value, axis = values.get(parameter.owner), parameter.axis
    if parameter.role == "work_items":
        return global_size[axis or 0]
    assert value is not None
    if parameter.role == "scalar":
        return value if axis is None else (value.real, value.imag)[axis]
    if parameter.role == "dim":
        return value.array.shape[axis]
    if parameter.role == "stride":
        return value.array.strides[axis] // value.array.itemsize
    return value.array._offset // value.array.itemsize if parameter.role == "offset" else value

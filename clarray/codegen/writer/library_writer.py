"""The writer of the library's generators, who may do more than users are promised."""

import copy
from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from clarray.codegen.writer.code import Code
from clarray.codegen.writer.kernel_writer import KernelWriter
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tensor_argument import TensorArgument
from clarray.codegen.writer.tile import Tile
from clarray.ir.ops.formulas import Term
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.kernel_source import FunctionSource


class LibraryWriter(KernelWriter):
    add_tensor, index_parameter = KernelWriter._add_tensor, KernelWriter._index_parameter
    as_tile, from_elements, declare = (
        KernelWriter._as_tile,
        KernelWriter._from_elements,
        KernelWriter._declare,
    )
    named, vector_variable = KernelWriter._named, KernelWriter._variable
    compute, store_vector, finish = KernelWriter._compute, KernelWriter._store, KernelWriter._finish

    def _dtype(self, dtype: DTypeLike) -> DType:
        return self._features._in_kernels(dtypes.canonical(dtype))

    def _goes_item_by_item(self) -> bool:
        """A work-item that loops walks through memory, so the lanes would be far apart."""
        return self._code.has_loop or super()._goes_item_by_item()

    @property
    def code(self) -> Code:
        return self._code

    @property
    def features(self) -> Features:
        return self._features

    def include(self, text: str) -> None:
        """Put C before the kernel, once."""
        self._preambles[text] = None

    def declare_local(self, declaration: str) -> None:
        """Put a variable in local memory at the kernel's top, where OpenCL demands it."""
        self._local_arrays.append(f"    local {declaration};")

    @staticmethod
    def term(tile: Tile) -> Term:
        """A tile of one row, as an operand for raw code."""
        return tile._term(0)

    @staticmethod
    def promising(sampler: Sampler, *, whole_rows: bool = False, aligned: bool = False) -> Sampler:
        """The sampler, for rows that are never partly inside, or that start at a multiple of their size."""
        sampler._whole_rows, sampler._aligned = whole_rows, aligned
        return sampler

    @staticmethod
    def advise(tensor: TensorArgument, *, is_streamed: bool, has_quiet_gaps: bool) -> None:
        """`has_quiet_gaps` promises that nothing writes between its elements, so a load may span them."""
        tensor._is_streamed, tensor._has_quiet_gaps = is_streamed, has_quiet_gaps

    @staticmethod
    def share_pointer(tensor: TensorArgument, owner: TensorArgument) -> None:
        tensor._c_name = owner._c_name

    @staticmethod
    def at_offset(tensor: TensorArgument, offset: Any) -> TensorArgument:
        """The same tensor, starting elsewhere in its buffer."""
        moved = copy.copy(tensor)
        moved._components = tensor._components | {("offset", None): offset}
        return moved

    def require_local_size(self, size: int) -> None:
        self._required_local_size = (size,)

    def function(self, returned: str, name: str, first: Sequence[str]) -> FunctionSource:
        """The code as a function for another kernel to call, whose `first` parameters are the caller's."""
        body = "\n".join(["    #pragma OPENCL FP_CONTRACT OFF", *self._code.lines])
        parameters = tuple(self._parameters[name] for name in self._used)
        declarations = tuple(map(self._declaration, parameters))
        signature = ",".join(f"\n        {declaration}" for declaration in (*first, *declarations))
        function = f"static inline {returned} {name}({signature}) {{\n{body}\n}}"
        return FunctionSource(name, (*self._preambles, function), parameters, declarations)

    def call(self, function: FunctionSource, suffix: str) -> None:
        """Call a function with arguments that the kernel takes for it, under their names with `suffix`."""
        self._preambles.update(dict.fromkeys(function.definitions))
        for parameter, declaration in zip(function.parameters, function.declarations, strict=True):
            self._passed_on[parameter._replace(name=parameter.name + suffix)] = declaration + suffix
        self.raw(f"{function.name}({', '.join(own.name + suffix for own in function.parameters)});")

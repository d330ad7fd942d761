"""The writer of the library's generators, who may do more than users are promised."""

from collections.abc import Sequence

from numpy.typing import DTypeLike

from clarray.codegen.writer.code import Code
from clarray.codegen.writer.kernel_writer import KernelWriter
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

    @property
    def code(self) -> Code:
        return self._code

    @property
    def features(self) -> Features:
        return self._features

    def include(self, text: str) -> None:
        """Put C before the kernel, once."""
        self._preambles[text] = None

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

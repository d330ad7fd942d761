"""`ElementwiseKernel`, as CuPy has it."""

import math
import operator
import re
from collections.abc import Sequence
from typing import Any

from clarray.core.array import ClArray
from clarray.custom import signature
from clarray.custom.snippets import FLAT_INDEX, Program
from clarray.engine.tape.recorder import Tape
from clarray.ir.ops.user_code import Declared, Module, Snippet
from clarray.routines.operands import tape_beside
from clarray.spec import layout
from clarray.spec.dtypes import INT64
from clarray.spec.layout import Shape


class ElementwiseKernel:
    """Statements of C that run for each element of the broadcast arguments.

    A parameter is "[raw] type name", where the type is a dtype's name or a placeholder of one letter.
    `i` is the element's number and `_ind.size()` their count. A raw argument is not broadcast, but
    indexed: `x[i]`. Without raw arguments the kernel fuses with the operations around it.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        signature.check_texts(
            in_params=in_params,
            out_params=out_params,
            operation=operation,
            preamble=preamble,
            loop_prep=loop_prep,
            after_loop=after_loop,
        )
        self._c_name = signature.check_kernel_name(name)
        self._signature = signature.Signature(in_params, out_params, reserved=["i", "_ind_size"])
        self.name = self.__name__ = name
        self.operation, self.preamble = operation, preamble
        self.nin, self.nout = len(self._signature.inputs), len(self._signature.outputs)
        self.nargs = self.nin + self.nout
        self._macros = signature.as_macros(options)
        self._no_return, self._return_tuple = no_return, return_tuple
        before, body, after = map(self._signature.respelled, (loop_prep, operation, after_loop))
        self._parts = (("loop_prep", before), ("operation", body), ("after_loop", after))
        everything = " ".join((self._macros, preamble, loop_prep, operation, after_loop))
        self._uses_index = re.search(r"\bi\b", everything) is not None
        self._programs: dict[Any, Program] = {}

    def __repr__(self) -> str:
        return f"<clarray.ElementwiseKernel {self.name}>"

    def __call__(
        self, *args: Any, size: int | None = None, block_size: int | None = None, stream: None = None
    ) -> Any:
        """Run it on the inputs, and the outputs if they follow. `size` is for when all arrays are raw.

        `block_size` is accepted and ignored: the tuner chooses the local size.
        """
        if stream is not None:
            raise ValueError("clarray has one queue for each device, so stream must be None")
        tape = tape_beside(*args)
        operands = self._signature.operands(self.name, args, tape)
        shape, kinds = self._shape(operands, size), signature.kinds_of(operands)
        program = self._programs.get((tape, kinds)) or self._program(tape, kinds)
        inputs = [*operands[: self.nin], FLAT_INDEX if self._uses_index else 0, math.prod(shape)]
        outputs = program.run(0, inputs, operands[self.nin :], shape)
        if self._no_return:
            return None
        return outputs[0] if self.nout == 1 and not self._return_tuple else tuple(outputs)

    def _shape(self, operands: Sequence[Any], size: int | None) -> Shape:
        pairs = zip(self._signature.all, operands, strict=False)
        shapes = [x._layout.shape for formal, x in pairs if type(x) is ClArray and not formal.is_raw]
        if bool(shapes) == (size is not None):
            raise ValueError(f"{self.name} takes `size` if, and only if, every array is raw")
        if size is not None:
            if operator.index(size) < 0:
                raise ValueError(f"size must not be negative, not {size}")
            return (operator.index(size),)
        if len(operands) < self.nargs and any(formal.is_raw for formal in self._signature.outputs):
            raise ValueError(f"the size of a raw output of {self.name} is unknown: pass the outputs")
        shape = shapes[0] if len(set(shapes)) == 1 else layout.broadcast_shapes(*shapes)
        for formal, output in zip(self._signature.outputs, operands[self.nin :], strict=False):
            if not formal.is_raw and output.shape != shape:
                raise ValueError(f"the output {formal.name} has shape {output.shape}, but must have {shape}")
        return shape

    def _program(self, tape: Tape, kinds: tuple[Any, ...]) -> Program:
        types = self._signature.resolve(kinds, tape)
        inputs = signature.declared(self._signature.inputs, kinds, types)
        outputs = signature.declared(self._signature.outputs, (), types)
        snippet = Snippet((*inputs, Declared("i", INT64), Declared("_ind_size", INT64)), outputs, self._parts)
        module = Module(self._c_name, signature.placeholders(types), self.preamble, [snippet], self._macros)
        self._programs[tape, kinds] = program = Program(module, tape)
        return program

"""`ElementwiseKernel`, as CuPy has it."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from clarray.core.array import ClArray
from clarray.custom import module, signature, snippets
from clarray.custom.cuda import translator
from clarray.custom.cuda.source.tokens import Piece
from clarray.custom.module import Declared, Module, Snippet
from clarray.custom.options import parsed
from clarray.custom.snippets import FLAT_INDEX, Program
from clarray.engine.tape.recorder import Tape
from clarray.routines.operands import tape_beside
from clarray.spec import layout
from clarray.spec.dtypes import INT64
from clarray.spec.layout import Shape


class _Uses(NamedTuple):
    """What the snippets need besides their parameters."""

    position: bool
    shape: bool
    #: `_ind`, and CuPy's `_raw_x` for an `x` that is not raw, of which only the shape is served.
    indexers: list[str]


class ElementwiseKernel:
    """Statements of CUDA C++ that run for each element of the broadcast arguments.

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
        self._signature = signature.Signature(in_params, out_params, reserved=["i", "_ind"])
        self.name = self.__name__ = name
        self.operation, self.preamble = operation, preamble
        self.nin, self.nout = len(self._signature.inputs), len(self._signature.outputs)
        self.nargs = self.nin + self.nout
        self._options, self.reduce_dims = parsed(options), reduce_dims
        self._no_return, self._return_tuple = no_return, return_tuple
        self._parts = (
            Piece("loop_prep", loop_prep),
            Piece("operation", operation),
            Piece("after_loop", after_loop),
        )
        self._uses: _Uses | None = None
        self._programs: dict[Any, Program] = {}

    def __repr__(self) -> str:
        return f"<clarray.ElementwiseKernel {self.name}>"

    def __call__(
        self, *args: Any, size: int | None = None, block_size: int | None = None, stream: Any = None
    ) -> Any:
        """Run it on the inputs, and the outputs if they follow. `size` is for when all arrays are raw.

        `block_size` and `stream` have no effect: the tuner chooses sizes, and a device has one queue.
        """
        tape = tape_beside(*args)
        operands = self._signature.operands(self.name, args, tape)
        shape, kinds = self._shape(operands, size), signature.kinds_of(operands)
        uses = self._uses or self._read_uses(tape)
        dims = self._joined(shape, operands) if uses.shape else None
        ranks = signature.raw_ranks(self._signature.all, operands)
        key = (tape, kinds, ranks, None if dims is None else len(dims))
        program = self._programs.get(key) or self._program(*key)
        index = FLAT_INDEX if uses.position else 0
        inputs = [*operands[: self.nin], index, math.prod(shape), *(dims or ())]
        outputs = program.run(0, inputs, operands[self.nin :], shape)
        if self._no_return:
            return None
        return outputs[0] if self.nout == 1 and not self._return_tuple else tuple(outputs)

    def _read_uses(self, tape: Tape) -> _Uses:
        pieces = [*module.opening({}, self._options, self.preamble), *self._parts]
        found = translator.words(pieces, tape.features, self._options.folders)
        words = set[str]().union(*(found[part.label] for part in self._parts))
        wholes = [name for f in self._signature.all if not f.is_raw and (name := f"_raw_{f.name}") in words]
        has_axes = "_ind" in words and bool(words & {"get", "ndim"})
        indexers = ["_ind"] * ("_ind" in words)
        self._uses = _Uses("i" in words or has_axes, has_axes or bool(wholes), indexers + wholes)
        return self._uses

    def _joined(self, shape: Shape, operands: Sequence[Any]) -> Shape:
        """CuPy joins the axes, if it may and can."""
        is_flat = snippets.are_flat(self._walked(operands), shape)
        return (math.prod(shape),) if shape and self.reduce_dims and is_flat else shape

    def _walked(self, operands: Sequence[Any]) -> list[ClArray]:
        pairs = zip(self._signature.all, operands, strict=False)
        return [x for formal, x in pairs if type(x) is ClArray and not formal.is_raw]

    def _shape(self, operands: Sequence[Any], size: int | None) -> Shape:
        shapes = [x._layout.shape for x in self._walked(operands)]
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

    def _program(
        self, tape: Tape, kinds: tuple[Any, ...], ranks: tuple[int | None, ...], rank: int | None
    ) -> Program:
        types = self._signature.resolve(kinds, tape)
        new = [1 if formal.is_raw else None for formal in self._signature.all[len(ranks) :]]
        named = snippets.declared(self._signature.all, [*ranks, *new], types)
        dims = [f"_ind_dim{axis}" for axis in range(rank or 0)]
        counters = [
            Declared("i", INT64, is_variable=True),
            *(Declared(name, INT64) for name in ("_ind_size", *dims)),
        ]
        indexers = self._uses.indexers if self._uses else []
        text = "".join(
            f"CIndexer<{len(dims)}> {name} = {{_ind_size, {{{', '.join(dims)}}}}};" for name in indexers
        )
        start = Piece("", text + "_ind.set(i);" * bool(dims and "_ind" in indexers))
        before, operation, after = self._parts
        # `continue` leaves the operation.
        body = (start, before, Piece("", "; do {"), operation, Piece("", "; } while (0);"), after)
        snippet = Snippet((*named[: self.nin], *counters), named[self.nin :], body)
        opening = module.opening(signature.placeholders(types), self._options, self.preamble)
        program = Program(functools.partial(Module, self._c_name, opening, [snippet], self._options), tape)
        self._programs[tape, kinds, ranks, rank] = program
        return program

"""Applies a user's snippet to every element: fused with its neighbours, unless it has raw arguments."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from clarray.codegen.writer.library_writer import LibraryWriter
from clarray.codegen.writer.sampler import Sampler
from clarray.core import conversion, elementwise, views
from clarray.core.array import WRITABLE, ClArray
from clarray.core.indexing import basic
from clarray.core.primitives import reducing
from clarray.custom import diagnostics, numbers
from clarray.custom.module import Declared, Module
from clarray.custom.signature import Formal
from clarray.custom.written import Kernel
from clarray.engine.tape.recorder import Tape
from clarray.ir.ops import spelling
from clarray.ir.ops.type_rules import Loop
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL, INT64, DType
from clarray.spec.errors import CompileError
from clarray.spec.features import Features
from clarray.spec.layout import Shape

#: An input that is each element's number in C order.
FLAT_INDEX: Any = object()


def declared(
    formals: Sequence[Formal], ranks: Sequence[int | None], types: Mapping[str, DType]
) -> tuple[Declared, ...]:
    return tuple(Declared(f.name, types[f.type], ndim) for f, ndim in zip(formals, ranks, strict=True))


def are_flat(arrays: Sequence[ClArray], shape: Shape) -> bool:
    """Whether one flat index serves them all."""
    return all(x.shape == shape and x.flags.c_contiguous for x in arrays)


class Program:
    """A module on one device."""

    def __init__(self, translate: Callable[[Features], Module], tape: Tape) -> None:
        self.module = module = translate(tape.features)
        self._translate, self._tape = translate, tape
        self._direct: dict[Any, Kernel] = {}
        self._loops: dict[int, list[Loop]] = {}
        writer = LibraryWriter("check", features=tape.features)
        names = itertools.count()
        for number, ops in module.ops.items():
            inputs, outputs, _ = module.snippets[number]
            operands = tuple(declared.dtype for declared in (*inputs, *outputs))
            self._loops[number] = [Loop(op, operands, o.dtype) for op, o in zip(ops, outputs, strict=True)]
        for op, read, result in (loop for loops in self._loops.values() for loop in loops):
            *sources, target = (writer.tensor(f"t{next(names)}", d, 0) for d in (BOOL, *read, result))
            writer.store(
                target, Sampler(), writer.compute(op, [writer.load(t, Sampler()) for t in sources], result)
            )
        if self._loops:
            # Fused kernels are built later, where a mistake would surface far from its call.
            with diagnostics.quoting(module.originals), tape.lock:
                tape.stream.programs.kernel(writer.finish())

    def run(
        self, number: int, inputs: Sequence[Any], outputs: Sequence[ClArray], shape: Shape
    ) -> list[ClArray]:
        """Fill `outputs`, or new arrays if there are none. Inputs that are not raw broadcast to `shape`."""
        snippet = self.module.snippets[number]
        inputs = [
            x
            if type(x) is ClArray or x is FLAT_INDEX
            else numbers.converted(x, declared.dtype, declared.name)
            for x, declared in zip(inputs, snippet.inputs, strict=True)
        ]
        for output in outputs:
            elementwise.check_writable(output)
        if number in self._loops:
            return self._run_fused(number, inputs, outputs, shape)
        new = [
            conversion.new(layout.dense(shape, o.dtype), self._tape) for o in snippet.outputs[len(outputs) :]
        ]
        if math.prod(shape):
            self._run_direct(number, inputs, [*outputs, *new], shape)
        return [*outputs, *new]

    def _run_fused(
        self, number: int, inputs: list[Any], outputs: Sequence[ClArray], shape: Shape
    ) -> list[ClArray]:
        loops = self._loops[number]
        # A snippet may read its outputs, or leave them as they are. The compiler drops what it ignores.
        operands = [reducing.counter(shape, INT64, self._tape) if x is FLAT_INDEX else x for x in inputs]
        operands += outputs or [0] * len(loops)
        if len(outputs) == 1:
            return [elementwise.apply_into(outputs[0], elementwise.given_loop, operands, loops[0])]
        with self._tape.device:
            results = [
                elementwise.apply(elementwise.given_loop, operands, loop, layout.dense(shape, loop.result))
                for loop in loops
            ]
        for result in results:
            result._mode = WRITABLE
        for output, result in zip(outputs, results, strict=False):
            basic.assign(output, result)
        return list(outputs or results)

    def _run_direct(self, number: int, inputs: list[Any], outputs: list[ClArray], shape: Shape) -> None:
        snippet = self.module.snippets[number]
        formals, size = (*snippet.inputs, *snippet.outputs), math.prod(shape)
        given = [_unshared(x, outputs) for x in inputs] + outputs
        walked = [
            x for x, formal in zip(given, formals, strict=True) if type(x) is ClArray and not formal.is_raw
        ]
        is_flat = are_flat(walked, shape)
        passed = [_passed(x, formal, shape, is_flat) for x, formal in zip(given, formals, strict=True)]
        spans = [x._storage.value.layout.nbytes // x.itemsize for x in passed if type(x) is ClArray]
        forms = tuple(
            x.ndim if type(x) is ClArray else "index" if x is FLAT_INDEX else "scalar" for x in passed
        )
        raws = [at for at, formal in enumerate(snippet.inputs) if formal.is_raw]
        # A cast can take the `const` off an input.
        writes_inputs = self.module.may_write_inputs and all(given[at].flags.writeable for at in raws)
        key = (number, forms, dtypes.index_dtype(size, *spans), writes_inputs)
        arguments = [x for x in passed if x is not FLAT_INDEX]
        if kernel := self._direct.get(key):
            kernel(*arguments, global_size=size)
        else:
            self._first_run(key, arguments, size)
        written = [
            at for at in raws if writes_inputs and all(given[at]._storage is not y._storage for y in outputs)
        ]
        for at in (*written, *range(len(inputs), len(given))):
            if passed[at]._storage is not given[at]._storage:
                basic.assign(given[at], passed[at])

    def _first_run(
        self, key: tuple[int, Sequence[Any], DType, bool], arguments: Sequence[Any], size: int
    ) -> None:
        try:
            (kernel := _SnippetKernel(self.module, *key, self._tape))(*arguments, global_size=size)
        except CompileError:
            if not self._tape.features.ptx_arch:
                raise
            portable = self._translate(dataclasses.replace(self._tape.features, ptx_arch=0))
            (kernel := _SnippetKernel(portable, *key, self._tape))(*arguments, global_size=size)
        self._direct[key] = kernel


def _unshared(value: Any, outputs: Sequence[ClArray]) -> Any:
    """An input that no work-item's store can change under another, unless the user asked for just that."""
    if type(value) is ClArray:
        for output in outputs:
            if value._storage is output._storage and not elementwise.is_same_view(value, output):
                return value.copy()
    return value


def _passed(value: Any, formal: Declared, shape: Shape, is_flat: bool) -> Any:
    if type(value) is not ClArray:
        return value
    if formal.is_raw:  # `x[i]` counts in C order, and float16 is seen as float
        return value.astype(spelling.held_as(value.dtype), "C", copy=False)
    if is_flat:
        return views.reshape(value, -1)
    return value if value.shape == shape else views.broadcast_to(value, shape)


class _SnippetKernel(Kernel):
    """Calls a snippet once for each element. `forms` has "index", "scalar" or an ndim for each name."""

    def __init__(
        self,
        module: Module,
        number: int,
        forms: Sequence[Any],
        index_dtype: DType,
        writes_inputs: bool,
        tape: Tape,
    ) -> None:
        inputs, outputs, _ = module.snippets[number]
        writer = LibraryWriter(module.name, features=tape.features, index_dtype=index_dtype)
        writer.include(module.text)
        flat, sampler = writer.named(writer.global_id(), "flat"), None
        passed, stores = [], []
        for at, (formal, form) in enumerate(zip((*inputs, *outputs), forms, strict=True)):
            if isinstance(form, str):
                passed.append(str(flat if form == "index" else writer.scalar(f"argument{at}", formal.dtype)))
                continue
            dtype = spelling.held_as(formal.dtype) if formal.is_raw else formal.dtype
            tensor = writer.tensor(f"argument{at}", dtype, form)
            if formal.is_raw:
                buffer = tensor.buffer(write=formal in outputs or writes_inputs)
                passed.append(f"(global {spelling.type_name(dtype)} *){buffer} + {tensor.offset()}")
                passed += [str(tensor.dim(axis)) for axis in range(form)]
                continue
            sampler = sampler or _unravelled(writer, flat, [tensor.dim(axis) for axis in range(form)])
            tile = writer.load(tensor, sampler)
            if formal in outputs:
                stores.append((tensor, tile := writer.variable(tile)))
            passed.append(f"&{tile}" if formal in outputs else str(tile))
        writer.raw(f"{module.functions[number]}({', '.join(passed)});")
        for tensor, variable in stores:
            assert sampler is not None
            writer.store(tensor, sampler, variable)
        super().__init__(writer)
        self._snippets = module.originals


def _unravelled(writer: LibraryWriter, flat: Any, dims: Sequence[Any]) -> Sampler:
    coordinates = []
    for dim in reversed(dims[1:]):
        coordinates.append(writer.named(flat % dim, "at"))
        flat = writer.named(flat // dim, "outer")
    return Sampler(*[flat][: len(dims)], *reversed(coordinates))

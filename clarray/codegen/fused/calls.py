"""Jobs that a kernel of the library does, with the elementwise work on what it loads and what it stores."""

import functools
from typing import Any, NamedTuple

from clarray.codegen.fused.kernel import FusedKernel, Site
from clarray.codegen.fused.space import Pattern, Space
from clarray.codegen.job import BufferSlot, Candidates, Job, Schedule
from clarray.codegen.writer.index import Index
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tile import Tile
from clarray.ir.operation import Call
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import FunctionSource
from clarray.spec.tuning import Parameters


class Function(NamedTuple):
    """A C function that stands in for the access to a buffer. It takes an element's number first."""

    source: FunctionSource
    #: What a launch passes for its further parameters.
    arguments: tuple[Any, ...]
    is_complex: bool


class Fusion(NamedTuple):
    #: `fused_load` gives an element of the input. `fused_store` takes one of the result as well.
    load: Function | None = None
    store: Function | None = None
    #: Whether the result's buffer is still there, as room to work in.
    has_result: bool = True


class _Own(NamedTuple):
    """A buffer that has the job's number already, and not the family's."""

    number: int


def candidates(call: Call, job: Job, features: Features, heuristics: Heuristics) -> Candidates:
    buffers = [job.call_buffers[number] for number in call.buffers]
    fusion = [_fusion(job, features)] if call.fuses else []
    own = call.family(*call.problem, *fusion, features, heuristics)

    def renumbered(slot: Any) -> Any:
        if type(slot) is not BufferSlot:
            return BufferSlot(slot.number) if type(slot) is _Own else slot
        scratch = slot.number - len(buffers)
        return BufferSlot(buffers[slot.number] if scratch < 0 else job.buffers + scratch)

    def schedule(parameters: Parameters) -> Schedule:
        launches, scratch, images = own.schedule(parameters)
        return Schedule(
            tuple(x._replace(arguments=tuple(map(renumbered, x.arguments))) for x in launches),
            scratch,
            tuple(image._replace(buffer=buffers[image.buffer]) for image in images),
        )

    return own._replace(schedule=schedule)


def _fusion(job: Job, features: Features) -> Fusion:
    if not (body := job.body).stores:
        return Fusion()
    (result,) = body.of_kind("call")
    has_store = [store.value for store in body.stores] != [result]
    if not (body.cases or has_store):
        return Fusion()
    special = Space(job).specialized(0, 1)

    def function(source: FunctionSource, dtype: dtypes.DType) -> Function:
        slots = special.arguments(source.parameters, {})
        arguments = tuple(_Own(slot.number) if type(slot) is BufferSlot else slot for slot in slots)
        return Function(source, arguments, dtype.kind == "c")

    load = store = None
    if body.cases:
        (case,) = body.cases
        load = function(_load(special.pattern, features), case.body.instructions[case.outputs[0]].dtype)
    if has_store:
        store = function(_store(special.pattern, features), body.instructions[result].dtype)
    first = job.operands[body.stores[0].operand].dtype
    return Fusion(load, store, first.itemsize >= body.instructions[result].dtype.itemsize)


def _begun(pattern: Pattern, features: Features) -> tuple[FusedKernel, Sampler, str]:
    kernel = FusedKernel("fused", pattern, features)
    at = Index(kernel.writer, kernel.writer.code.claim("at"), kernel.writer.code.root)
    return kernel, Sampler(at), f"const {dtypes.c_name(kernel.writer.index_dtype)} at"


@functools.lru_cache(maxsize=256)
def _load(pattern: Pattern, features: Features) -> FunctionSource:
    (kernel, sampler, at), (case,) = _begun(pattern, features), pattern.body.cases
    kernel.compute([site := Site(case.body, sampler, 0, 1)], case.outputs)
    value = site[case.outputs[0]]
    kernel.writer.raw(f"return {value};")
    return kernel.writer.function(spelling.type_name(value.dtype), "fused_load", [at])


@functools.lru_cache(maxsize=256)
def _store(pattern: Pattern, features: Features) -> FunctionSource:
    (kernel, sampler, at), (result,) = _begun(pattern, features), pattern.body.of_kind("call")
    writer, dtype, site = (
        kernel.writer,
        pattern.body.instructions[result].dtype,
        Site(pattern.body, sampler, 0, 1),
    )
    site.values[result] = Tile(writer, dtype, 1, [writer.code.claim("result")], writer.code.root)
    kernel.store([site], pattern.body.stores)
    return writer.function("void", "fused_store", [at, f"const {spelling.type_name(dtype)} result"])

"""Products with a vector on a CPU. Reading several rows at once keeps more of the memory's lines in flight.

Where the matrix is contiguous along K, a work-item takes the dot products of a few rows. Otherwise it
adds rows, a few at a time, to a strip of sums that stays in the first cache.
"""

import functools
import math
from typing import Any, NamedTuple

from clarray.codegen.fused import reduce
from clarray.codegen.fused.kernel import FusedKernel
from clarray.codegen.fused.space import Pattern, Space, reciprocal
from clarray.codegen.job import Candidates, Schedule
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.ir.ops.reducers import DOT
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes, tuning
from clarray.spec.dtypes import FLOAT32, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters, Tunable

_MOST_INSTRUCTIONS = 16  # for the factors, whose code is repeated for each row
_SHORTEST_SUM = 8
_SHORTEST_SHARED = 1 << 17  # multiplications that are worth another core
#: So many rounds are added plainly.
_BLOCK = 64
#: The most rounds of a work-item's dot products. llvmpipe ends its loops after four times as many.
_LONGEST_CHUNK = 1 << 14
#: The most vectors of a strip, and the fewest that are worth cutting a row for.
_STRIP, _SHORTEST_STRIP = 256, 64


class _Form(NamedTuple):
    is_along_k: bool
    rows: int
    #: The numbers in a vector.
    width: int


def suits(space: Space, features: Features) -> bool:
    body, reductions = space.body, space.body.of_kind("reduce")
    if not (features.is_cpu and features.vectors) or len(reductions) != 1 or body.cases:
        return False
    total = body.instructions[reductions[0]]
    return (
        total.source is DOT
        and total.dtype.kind in "fc"
        and not dtypes.is_software(total.dtype)
        and (total.dtype.kind == "c" or not space.has_complex)
        and len(space.extents) == space.kept + 1
        and space.inner >= space.kept - 1
        and space.extents[-1] >= _SHORTEST_SUM
        and space.extents[space.inner] > 1
        and len(body.needed_for(total.inputs)) <= _MOST_INSTRUCTIONS
        and all(body.instructions[i].per_row for store in body.stores for i in store.inputs)
    )


def _width(space: Space, dtype: DType, features: Features) -> int:
    widest = min(16, max(8, features.vector_width(FLOAT32))) * 4 // dtype.itemsize
    return next(width for width in (16, 8, 4, 2) if width <= min(widest, space.extents[space.inner]))


def candidates(space: Space, features: Features, heuristics: Heuristics) -> Candidates:
    (total,) = space.body.of_kind("reduce")
    dtype, (*batch, results, k) = space.body.instructions[total].dtype, space.extents
    is_along_k, width, matrices = space.inner == space.kept, _width(space, dtype, features), math.prod(batch)
    cores = features.compute_units if space.size >= _SHORTEST_SHARED else 1

    def schedule(parameters: Parameters) -> Schedule:
        if is_along_k:
            side = rows = min(parameters["rows"], next(n for n in (8, 4, 2, 1) if n < 2 * results))
            blocks, step, longest = -(-results // side), 4 * width, _LONGEST_CHUNK * width
        else:
            rows = step = parameters["rows"]
            vectors, longest = results // width, 2 * _BLOCK * rows
            blocks = max(-(-vectors // _STRIP), min(-(-cores // matrices), vectors // _SHORTEST_STRIP))
            side = -(-vectors // blocks) * width
            blocks = -(-vectors * width // side)  # the last one also takes what fills no vector
        tiles = matrices * blocks
        splits = max(-(-k // longest), cores // tiles)
        chunk = -(-k // (splits * step)) * step
        splits = -(-k // chunk)
        own, scratch, after = reduce.in_chunks(space, splits, (), features, heuristics)
        special = own.specialized(space.inner, 1)
        # The last vector of a row overlaps the one before it, so none is known to be aligned.
        tensors = tuple(tensor._replace(alignment=1) for tensor in special.pattern.tensors)
        pattern = special.pattern._replace(tensors=tensors, ragged=True)
        local = min(parameters["local"][0], spelling.power_of_two_below(tiles // (8 * cores)))
        multiplier, shift = reciprocal(blocks)
        sizes = {"tiles": tiles, "blocks": blocks, "multiplier_blocks": multiplier, "shift_blocks": shift}
        source = _write(pattern, _Form(is_along_k, rows, width), features)
        groups = (-(-tiles // local), splits)
        return Schedule(
            (special.launch(source, groups, (local, 1), side=side, chunk=chunk, **sizes), *after), scratch
        )

    key = f"matmul/{'dots' if is_along_k else 'strips'}/{dtype.name}/vector/{tuning.size_class(space.size)}"
    liked = {"local": tuning.fitted((64,), features), "rows": 4 if is_along_k or dtype.kind == "c" else 8}
    return Candidates(Tunable(key, liked, {"rows": Choice((4, 8), (2, 4, 8))}), schedule, is_exact=False)


@functools.lru_cache(maxsize=256)
def _write(pattern: Pattern, form: _Form, features: Features) -> KernelSource:
    kernel = _VectorKernel(pattern, form, features)
    if form.is_along_k:
        kernel.take_dot_products()
    else:
        kernel.add_rows()
    return kernel.writer.finish()


class _VectorKernel(FusedKernel):
    """A work-item makes the results from `first` on of one matrix, over one chunk of K."""

    def __init__(self, pattern: Pattern, form: _Form, features: Features) -> None:
        super().__init__("matvec", pattern, features)
        writer, steps = self.writer, self.body.instructions
        self.form, self.k_axis, self.result_axis = form, pattern.kept, pattern.kept - 1
        (self.total,) = self.body.of_kind("reduce")
        self.dtype, (term,) = steps[self.total].dtype, steps[self.total].inputs
        #: The matrix and then the vector, whose parts are cheaper to swap.
        self.factors = sorted(steps[term].inputs, key=self._is_vector)
        self.real, self.parts = dtypes.real_part(self.dtype), 2 if self.dtype.kind == "c" else 1
        self.lanes = form.width * self.parts
        self.vector = spelling.type_name(self.real, self.lanes)
        self.mask = spelling.mask_type(self.real)
        text = templates.filled(
            ("products/multiply_add.cl", "products/vectors.cl"),
            V=self.vector,
            MULTIPLY_ADD="a * b + c",
            PARTS=self.parts,
            SWAPPED=spelling.lanes("", [lane ^ 1 for lane in range(self.lanes)]),
            IS_IMAGINARY=spelling.pack(self.mask, self.lanes, ["0", "-1"] * (self.lanes // 2)),
        )
        writer.include(text)

        tile = writer.named(writer.global_id(), "tile")
        writer.raw(f"if ({tile} >= {self.size('tiles')}) return;")
        self.matrix, self.block = {}, tile
        if self.result_axis:
            number, self.block = self.divmod(tile, self.size("blocks"), "_blocks")
            self.matrix = self.coordinates(number, range(self.result_axis))
        self.first = writer.named(self.block * (form.rows if form.is_along_k else self.size("side")), "first")
        self.split = writer.named(writer.group_id(1), "split")
        self.start = writer.named(self.split * self.size("chunk"), "chunk_start")
        self.end = self.least("chunk_end", self.start + self.size("chunk"), self.dims[-1])

    def _is_vector(self, value: int) -> bool:
        steps = (self.body.instructions[index] for index in self.body.needed_for([value]))
        loaded = (self.pattern.tensors[step.source] for step in steps if step.kind == "load")
        return all(tensor.strides[self.result_axis] == 0 for tensor in loaded)

    def take_dot_products(self) -> None:
        writer, (_, count, width) = self.writer, self.form
        last = self.dims[self.result_axis] - 1
        rows = [self.first, *(self.least("row", self.first + n, last) for n in range(1, count))]
        abreast = max(1, 4 // count)  # sums that do not wait for each other
        step = abreast * width
        whole = writer.named(self.end - (self.end - self.start) % step, "whole_end")
        writer.raw(f"{self.vector} totals[{count}] = {{0}}, errors[{count}] = {{0}};")
        writer.raw(f"products sums[{count * abreast}];")
        with writer.loop(self.start, whole, step * _BLOCK, name="block") as block:
            for n in range(count * abreast):
                writer.raw(f"clear(sums + {n});")
            with writer.loop(
                block, self.least("block_end", block + step * _BLOCK, whole), step, name="at"
            ) as at:
                for n in range(count * abreast):
                    a, b = self._factors(rows[n // abreast], at + n % abreast * width)
                    writer.raw(f"add_product(sums + {n}, {a}, {b});")
            for n in range(count):
                terms = " + ".join(f"numbers_of(sums + {n * abreast + i})" for i in range(abreast))
                writer.raw(f"add_compensated(totals + {n}, errors + {n}, {terms});")
        with writer.loop(whole, self.end, width, name="at") as at:
            start = self.least("start", at, self.end - width)
            numbers = spelling.pack(self.mask, self.lanes, [str(n // self.parts) for n in range(self.lanes)])
            writer.raw(
                f"const {spelling.type_name(self.mask, self.lanes)} is_new = {numbers} >= {at - start};"
            )
            for n, row in enumerate(rows):
                a, b = (f"is_new ? {factor} : ({self.vector})(0)" for factor in self._factors(row, start))
                writer.raw(f"clear(sums);\nadd_product(sums, {a}, {b});\ntotals[{n}] += numbers_of(sums);")
        writer.raw(f"{spelling.type_name(self.dtype)} results[{count}];")
        for n in range(count):
            writer.raw(f"results[{n}] = {self._over_lanes(f'totals[{n}]')};")
        self._finish(self.least("count", self.dims[self.result_axis] - self.first, count), count)

    def add_rows(self) -> None:
        writer, (_, rows, width) = self.writer, self.form
        rest, side = self.dims[self.result_axis] - self.first, self.size("side")
        count = self.index("count", f"{self.block} == {self.size('blocks')} - 1 ? {rest} : {side}")
        vectors, last = writer.named((count + (width - 1)) // width, "vectors"), count - width
        writer.raw(f"{self.vector} totals[{_STRIP + 1}];")
        writer.raw(f"for (int i = 0; i < {vectors}; i++) totals[i] = 0;")
        whole = writer.named(self.end - (self.end - self.start) % rows, "whole_end")
        for start, end, step in ((self.start, whole, rows), (whole, self.end, 1)):
            with (
                writer.loop(start, end, step, name="at") as at,
                writer.loop(vectors, name="vector") as vector,
            ):
                column = writer.named(self.first + self.least("within", vector * width, last), "column")
                writer.raw("products sums;\nclear(&sums);")
                for n in range(step):
                    writer.raw("add_product(&sums, {}, {});".format(*self._factors(column, at + n)))
                writer.raw(f"totals[{vector}] += numbers_of(&sums);")
        name, real = spelling.type_name(self.dtype), spelling.type_name(self.real)
        writer.raw(f"{name} *results = ({name} *)totals;")
        writer.raw(f"vstore{self.lanes}(totals[{vectors - 1}], 0, ({real} *)(results + {last}));")
        self._finish(count, width)

    def _factors(self, result: Any, k: Any) -> list[str]:
        """A vector of each factor, which must be wholly inside."""
        place = self.matrix | {self.result_axis: result, self.k_axis: k}
        return [self._vector(factor, place) for factor in self.factors]

    def _vector(self, value: int, place: dict[int, Any]) -> str:
        axis, width, step = self.pattern.vector_axis, self.form.width, self.body.instructions[value]
        if self.parts == 1:
            sites = [self.inner_site(place, axis, width)]
        elif step.source is OPS["conjugate"]:
            return f"conjugated({self._vector(step.inputs[0], place)})"
        elif step.kind == "load" and self.pattern.tensors[step.source].strides[axis] == 1:
            tensor = self.tensors[step.source]
            at = self.inner_site(place, axis, 1).sampler.coordinates
            address = f"{tensor.buffer()} + {self.element_number(at, tensor)}"
            return f"vload{self.lanes}(0, (global const {spelling.type_name(self.real)} *)({address}))"
        else:  # complex work has no vectors
            sites = [self.inner_site(place | {axis: place[axis] + n}, axis, 1) for n in range(width)]
        self.compute(sites, [value])
        return spelling.pack(self.real, self.lanes, [str(site[value]) for site in sites])

    def _over_lanes(self, vector: str) -> str:
        lanes = self.lanes
        while lanes > self.parts:
            lanes, name = lanes // 2, self.writer.code.fresh("folded")
            self.writer.raw(
                f"const {spelling.type_name(self.real, lanes)} {name} = {vector}.lo + {vector}.hi;"
            )
            vector = name
        return vector

    def _finish(self, count: Any, widest: int) -> None:
        """Do the work on the first `count` of the array `results`."""
        writer, axis = self.writer, self.result_axis
        width = widest if self.parts == 1 else 1
        with writer.loop(0, count, width, name="result") as result:
            # A partial sum has the chunks for its last axis, and nothing else has that axis.
            place = self.matrix | {axis: writer.named(self.first + result, "place"), self.k_axis: self.split}
            site = self.site(place, [], None, axis, width)
            text = f"results[{result}]" if width == 1 else f"vload{width}(0, results + {result})"
            site.values[self.total] = writer.declare("total", self.dtype, width, [text])
            self.store([site], self.body.stores)

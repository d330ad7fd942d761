"""A CPU's product with few columns. Each element of the left factor is used once, so it is not packed."""

import functools
from typing import Any, NamedTuple

from clarray.codegen.fused.kernel import Site
from clarray.codegen.fused.products.kernel import ProductKernel
from clarray.codegen.fused.products.problem import Frame, Problem
from clarray.codegen.job import Candidates, Schedule
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters

_MOST_VECTORS = 4
#: Of 16 registers, so many hold sums. More rows than eight would run out of registers for their addresses.
_SUMS, _MOST_STRIP = 12, 8


class _Form(NamedTuple):
    #: The most rows and K of a block.
    rows: int
    k: int
    #: The rows in registers, and the vectors of each. The last vector may overlap the one before it.
    strip: int
    vectors: int


def _width(problem: Problem) -> int:
    lanes = problem.features.vector_width(dtypes.FLOAT32) * 4 // problem.dtype.itemsize
    return next(width for width in (16, 8, 4, 2, 1) if width <= max(1, min(lanes, problem.columns)))


def suits(problem: Problem) -> bool:
    body = problem.space.body
    return (
        problem.features.is_sequential
        and not problem.space.has_complex
        and problem.columns <= _MOST_VECTORS * _width(problem)
        and all(body.instructions[i].kind in ("load", "cast") for i in body.needed_for(problem.values))
        and all(store.address is None for store in body.stores)  # a scatter would count an overlap twice
    )


def candidates(problem: Problem) -> Candidates:
    width = _width(problem)
    vectors = next(n for n in range(1, _MOST_VECTORS + 1) if n * width >= problem.columns)
    strip = min(_SUMS // vectors, _MOST_STRIP)
    if problem.rows <= 16 and problem.rows % strip:  # few rows mostly come in fours
        strip = min(strip, 4)

    def schedule(parameters: Parameters) -> Schedule:
        form = _Form(parameters["rows"] // strip * strip, parameters["depth"], strip, vectors)
        factors = [problem.factor(side, 1) for side in (0, 1)]
        tile = (form.rows, problem.columns, form.k)
        return problem.schedule(functools.partial(_write, form), factors, tile, 1, width, 1)

    return problem.candidates(
        "columns",
        1,
        schedule,
        rows=(96, Choice((48, 96), (24, 48, 96))),
        depth=(64, Choice((64, 128), (32, 64, 128))),
    )


@functools.lru_cache(maxsize=256)
def _write(form: _Form, frame: Frame) -> KernelSource:
    kernel = ProductKernel(frame, 1, form.rows)
    writer, width, (left, right) = kernel.writer, frame.width, frame.factors
    vector, (down, across) = spelling.type_name(kernel.dtype, width), kernel.corner
    kernel.include("products/multiply_add.cl", V=vector, MULTIPLY_ADD=kernel.multiply_add(width))
    rows = kernel.least("rows", kernel.dims[down] - kernel.corner[down], form.rows)
    columns = [*range(0, (form.vectors - 1) * width, width), kernel.dims[across] - width]

    def loaded(value: int, site: Site) -> str:
        kernel.compute([site], [value])
        return kernel.writer.term(site[value]).widened(width)

    def site_at(axis: int, outer: Any, k: Any) -> Site:
        place = kernel.matrix | {axis: outer, kernel.k_axis: k}
        return kernel.inner_site(place, axis, width if axis == across else 1)

    writer.raw(f"{vector} right_block[{form.k}][{form.vectors}], sums[{form.rows}][{form.vectors}];")
    with writer.loop(kernel.start, kernel.end, form.k, name="at") as at:
        k = kernel.least("k", kernel.end - at, form.k)
        with writer.loop(k, name="deep") as deep:
            for j, column in enumerate(columns):
                writer.raw(
                    f"right_block[{deep}][{j}] = {loaded(right.value, site_at(across, column, at + deep))};"
                )
        with writer.loop(0, rows, form.strip, name="first") as first:
            # Beyond the last row, they repeat it.
            own = [kernel.least("row", first + i, rows - 1) + kernel.corner[down] for i in range(form.strip)]
            writer.raw(f"{vector} totals[{form.strip}][{form.vectors}] = {{0}};")
            with writer.loop(k, name="deep") as deep:
                for i, row in enumerate(own):
                    element = loaded(left.value, site_at(down, row, at + deep))
                    for j in range(form.vectors):
                        total = f"totals[{i}][{j}]"
                        writer.raw(f"{total} = multiply_add({element}, right_block[{deep}][{j}], {total});")
            with kernel.unrolled(form.strip, "i") as i, kernel.unrolled(form.vectors, "j") as j:
                total, kept = f"totals[{i}][{j}]", f"sums[{first + i}][{j}]"
                writer.raw(f"{kept} = {at} == {kernel.start} ? {total} : multiply_add({total}, 1, {kept});")
    with writer.loop(rows, name="row") as row:
        kernel.finish(
            row, [(column, f"sums[{row}][{j}]") for j, column in enumerate(columns)], is_inside=True
        )
    return writer.finish()

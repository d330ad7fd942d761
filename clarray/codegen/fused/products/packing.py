"""Copies factors into scratch buffers, for kernels that take only aligned lines of memory."""

import copy
import math
from collections.abc import Sequence

from clarray.codegen.fused import elementwise
from clarray.codegen.fused.products.problem import Factor, Problem
from clarray.codegen.fused.space import NARROW_LIMIT, Space, is_aligned
from clarray.codegen.job import Body, Job, Launch, Operand, Store
from clarray.ir.ops.instructions import Instruction
from clarray.spec import layout

_PIECE, _CACHE_LINE = 16, 128


def in_memory(
    problem: Problem, values: Sequence[int], needs_k: bool
) -> tuple[Problem, list[Factor], list[Launch]]:
    """A problem whose factors `values` are plain loads, and the launches that make it so.

    With `needs_k`, they are contiguous along K.
    """
    factors, launches = [], []
    for side, value in enumerate(values):
        factor = problem.factor(side, 1, value)
        factor = factor._replace(along_k=True) if needs_k else factor
        instruction, inner = problem.space.body.instructions[value], factor.inner(problem.k_axis)
        width = 1 if instruction.dtype.itemsize == 8 else 16 // instruction.dtype.itemsize
        if not (
            instruction.kind == "load"
            and is_aligned(problem.space.operands[instruction.source], inner, width)
        ):
            problem, launch = _packed(problem, factor)
            factor = factor._replace(value=len(problem.space.body.instructions) - 1)
            launches.append(launch)
        factors.append(factor)
    return problem, factors, launches


def _packed(problem: Problem, factor: Factor) -> tuple[Problem, Launch]:
    """The problem's last instruction then loads the copy."""
    space, inner = problem.space, factor.inner(problem.k_axis)
    dtype, walked = space.body.instructions[factor.value].dtype, problem.operands_of([factor.value])
    extents = [
        n
        if axis in (factor.outer, problem.k_axis) or any(space.operands[i].strides[axis] for i in walked)
        else 1
        for axis, n in enumerate(space.extents)
    ]
    is_long = extents[inner] * dtype.itemsize >= 8 * _CACHE_LINE
    unit = (_CACHE_LINE if is_long else _PIECE) // dtype.itemsize
    padded = tuple(-(-n // unit) * unit if axis == inner else n for axis, n in enumerate(extents))
    dense = layout.dense_strides(padded, 1, sorted(range(len(padded)), key=inner.__eq__))
    strides = tuple(stride * (n > 1) for n, stride in zip(extents, dense, strict=True))
    target = Operand(dtype, strides, space.job.buffers + len(problem.scratch), math.prod(padded))

    operands, instructions, numbers = [target], list[Instruction](), dict[int, int]()
    for index in space.body.needed_for([factor.value]):
        step, numbers[index] = space.body.instructions[index], len(instructions)
        if step.kind in ("load", "gather", "position"):
            operands.append(space.operands[step.source])
            step = step._replace(source=len(operands) - 1)
        instructions.append(step._replace(inputs=tuple(numbers[i] for i in step.inputs)))
    body = Body(tuple(instructions), (Store(0, numbers[factor.value]),))
    job = Job(body, tuple(operands), tuple(extents), (), space.job.buffers)
    copying = elementwise.candidates(Space(job), problem.features, problem.heuristics)
    (launch,) = copying.schedule(copying.tunable.heuristic).launches

    changed = copy.copy(space)
    changed.operands = (*space.operands, target)
    changed.wide |= target.span > NARROW_LIMIT
    load = Instruction("load", dtype, source=len(space.operands))
    changed.body = space.body._replace(instructions=(*space.body.instructions, load))
    return problem.with_space(changed, (*problem.scratch, target.span * dtype.itemsize)), launch

"""The launches that transform one axis."""

import math
from typing import Any, Literal, NamedTuple

from clarray.codegen.fused import choices
from clarray.codegen.fused.calls import Fusion
from clarray.codegen.job import BufferSlot, Candidates, Launch, ScalarSlot, Schedule
from clarray.codegen.library.fft import sources
from clarray.codegen.library.fft.plan import Plan
from clarray.codegen.library.fft.sources import Variant
from clarray.codegen.library.fft.tables import Contents
from clarray.spec import tuning
from clarray.spec.dtypes import COMPLEX64
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Choice, Parameters, Tunable

#: Complex numbers to as many; real numbers to half of their spectrum; and back.
Kind = Literal["complex", "from_real", "to_real"]

_SOURCE, _TABLE, _SPECTRUM, _TARGET, _SCRATCH = range(5)
_LONGEST_INT_SPAN = 1 << 30


class Side(NamedTuple):
    """An array of shape (outer, `length`, inner) in a buffer. Its strides count elements of its `form`."""

    buffer: int
    form: str
    length: int
    strides: tuple[int, int, int]


class Problem(NamedTuple):
    plan: Plan
    kind: Kind
    is_inverse: bool
    outer: int
    inner: int
    source: Side
    #: The elements in the source's buffer.
    span: int


class _Step(NamedTuple):
    """A pass of the plan, or without a `number` the untangling of a real transform."""

    number: int | None
    chirps_first: bool = False
    filters: bool = False
    chirps_last: bool = False


def candidates(
    problem: Problem, contents: Contents, fusion: Fusion, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are the source, the tables, the spectrum of Bluestein's filter and the dense target.

    The scalars are the source's offset in its elements, and the `factors`.
    """
    plan, steps = problem.plan, _steps(problem)
    size = problem.outer * plan.size * problem.inner
    index = "int" if max(2 * size + 2, problem.span) < _LONGEST_INT_SPAN else "long"
    sides = _sides(problem, len(steps), fusion.has_result)
    scratch = (size * plan.dtype.itemsize,) * len({side.buffer for side in sides} - {_SOURCE, _TARGET})
    # The kernels transform forwards. Swapping the parts inverts that; a real transform conjugates instead.
    swaps = problem.kind == "to_real" or (problem.kind == "complex" and problem.is_inverse)
    sign = -1 if problem.is_inverse == (problem.kind == "from_real") else 1

    def launch(at: int, parameters: Parameters) -> Launch:
        step, source, target = steps[at], sides[at], sides[at + 1]
        is_first, is_last, (local,) = at == 0, at == len(steps) - 1, parameters["local"]
        radices = () if step.number is None else plan.passes[step.number]
        length, done = math.prod(radices), math.prod(map(math.prod, plan.passes[: step.number or 0]))
        columns = plan.points // 2 + 1 if step.number is None else plan.size // length
        load, store = fusion.load if is_first else None, fusion.store if is_last else None
        variant = Variant(
            plan.dtype,
            index,
            source.form,
            target.form,
            pads=source.length < _needed(source.form, plan.points),
            has_inner=problem.inner > 1,
            has_columns=columns > 1 or step.number is None,
            splits_halves=len(plan.passes) > 1 and "TANGLED" in (source.form, target.form),
            twists=done > 1,
            chirps_first=step.chirps_first,
            filters=step.filters,
            chirps_last=step.chirps_last,
            fused=sources.fused(load, store, features),
        )
        if step.number is None:
            shaped = sources.untangling(variant, local)
        elif plan.in_registers:
            shaped = sources.in_registers(
                variant, radices, problem.inner, local, parameters["items"], features
            )
        else:
            shaped = sources.in_tile(variant, length, local, features)
        lines, own = problem.outer * columns * problem.inner, contents.passes[step.number or 0]
        arguments: Any = (
            *map(BufferSlot, (source.buffer, target.buffer, _TABLE, _SPECTRUM)),
            *(lines, problem.inner, columns, done, plan.points, source.length),
            *(ScalarSlot(0, None) if is_first else 0, *source.strides[::-1], target.strides[0]),
            *(own.roots_at, own.twists_at, contents.halves_at, contents.chirp_at),
            *(length, own.twist_bits, own.twist_pitch, int(swaps and is_first), int(swaps and is_last)),
            *(sign, ScalarSlot(1 + at, None)),
            *sources.fused_arguments(load, store),
        )
        return Launch(shaped.source, (-(-lines // shaped.lines) * shaped.local,), (shaped.local,), arguments)

    def schedule(parameters: Parameters) -> Schedule:
        return Schedule(tuple(launch(at, parameters) for at in range(len(steps))), scratch)

    return Candidates(_tunable(problem, size, features, heuristics), schedule, is_exact=False)


def factors(problem: Problem, scale: float) -> list[float]:
    """What each launch multiplies its results by, so that the last ones are `scale` times the transform.

    In single precision a launch takes on as much of the scale as its sums may have grown by, with room to
    spare. So if the data and the results are in range, all between them is too.
    """
    plan, steps = problem.plan, _steps(problem)
    if plan.dtype != COMPLEX64:
        return [*[1.0] * (len(steps) - 1), scale]
    applied = sources.HEADROOM if problem.source.form == "TANGLED" or plan.convolves else 1.0
    found, is_filtered = [], False
    for step in steps[:-1]:
        done = math.prod(map(math.prod, plan.passes[: None if step.number is None else step.number + 1]))
        is_filtered |= step.filters or step.chirps_last
        if is_filtered:
            bound = max(scale, plan.size**-0.5) / 4
        else:  # the results do not bound a convolution's first transform, but by Parseval's theorem
            bound = max(scale / math.sqrt(done) if plan.convolves else scale, 1 / done)
        wanted = 2.0 ** math.floor(math.log2(bound)) / 4  # a power of two changes no digit
        found.append(wanted / applied)
        applied = wanted
    return [*found, scale / applied]


def source_side(form: str, length: int, strides: tuple[int, int, int]) -> Side:
    return Side(_SOURCE, form, length, strides)


def _needed(form: str, count: int) -> int:
    """The elements of an axis in memory, for a complex transform of `count`."""
    return {"PAIRS": 2 * count, "HALF": count // 2 + 1, "TANGLED": count + 1}.get(form, count)


def _steps(problem: Problem) -> list[_Step]:
    plan, last = problem.plan, len(problem.plan.passes) - 1
    numbers = range(last + 1)
    if not plan.convolves:
        steps = [_Step(number) for number in numbers]
    elif last == 0:
        steps = [_Step(0, chirps_first=True, chirps_last=True)]
    else:
        steps = [_Step(number, chirps_first=number == 0, filters=number == last) for number in numbers]
        steps += [_Step(number, chirps_last=number == last) for number in numbers]
    is_tangled = problem.kind == "from_real" and plan.is_paired and (last or plan.convolves)
    return [*steps, _Step(None)] if is_tangled else steps


def _sides(problem: Problem, steps: int, has_target: bool) -> list[Side]:
    """What the first step reads, and what each step writes."""
    plan, inner = problem.plan, problem.inner

    def dense(buffer: int, form: str, length: int) -> Side:
        return Side(buffer, form, length, (length * inner, inner, 1))

    if problem.kind == "from_real":
        form = "TANGLED" if plan.is_paired else "HALF"
    elif problem.kind == "to_real":
        form = "REAL" if not plan.is_paired else "PAIRS" if inner > 1 else "COMPLEX"
    else:
        form = "COMPLEX"
    # The steps write two buffers in turn. The target is one of them if it is large enough.
    is_roomy = has_target and not plan.convolves and form not in ("HALF", "REAL")
    buffers = (_SCRATCH, _TARGET if is_roomy else _SCRATCH + 1)
    between = [dense(buffers[left % 2], "COMPLEX", plan.size) for left in reversed(range(steps - 1))]
    return [problem.source, *between, dense(_TARGET, form, _needed(form, plan.points))]


def _tunable(problem: Problem, size: int, features: Features, heuristics: Heuristics) -> Tunable:
    plan = problem.plan
    access = "rows" if problem.inner == 1 and len(plan.passes) == 1 else "columns"
    access += "" if plan.in_registers else "-short"
    key = f"fft/{access}/{plan.dtype.itemsize}B/light/{tuning.size_class(size)}"
    heuristic = {"local": tuning.fitted((heuristics.local,), features), "items": 16}
    ranges = {} if features.is_cpu else {"local": choices.local_sizes(features)}
    if plan.in_registers:
        ranges["items"] = Choice((16, 32), (8, 16, 32))
    return Tunable(key, heuristic, ranges)

"""The tuner keys and the parameter ranges of the fused kernel families."""

from clarray.codegen.fused.space import Space
from clarray.spec import tuning
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Choice, Parameters, Tunable

_HEAVY_COST = 40
#: With fewer elements for each compute unit, a GPU's time is all latency.
FEWEST_PER_UNIT = 1024


def is_bound_by_latency(size: int, features: Features) -> bool:
    """Whether the plainest kernel is the quickest, both to run and to build."""
    return not features.is_cpu and size < FEWEST_PER_UNIT * features.compute_units


def powers_of_two(least: int, most: int) -> tuple[int, ...]:
    return tuple(n for n in (1 << bits for bits in range(most.bit_length())) if n >= least)


def local_sizes(features: Features) -> Choice:
    most = min(features.max_work_group_size, features.max_work_item_sizes[0])
    possible = powers_of_two(min(most, 16 if features.is_cpu else 32), min(most, 1024))
    likely = possible[::2] if features.is_cpu else possible[-4:]
    return Choice(tuple((n,) for n in likely), tuple((n,) for n in possible))


def natural_width(space: Space, heuristics: Heuristics) -> int:
    return max(1, min(16, heuristics.vector_bytes // space.itemsize))


def widths(natural: int) -> Choice:
    possible = powers_of_two(1, 16)
    return Choice(tuple(n for n in possible if natural // 2 <= n <= natural * 2), possible)


ITEMS = Choice((1, 2, 4), (1, 2, 4, 8))


def is_indirect(space: Space) -> bool:
    return any(operand.is_flat for operand in space.operands)


def is_heavy(space: Space) -> bool:
    return sum(i.source.cost for i in space.body.usual if i.kind == "apply") >= _HEAVY_COST


def tunable(
    family: str, access: str, space: Space, features: Features, local: int, **others: tuple[int, Choice]
) -> Tunable:
    """`others` gives the heuristic value and the range of each parameter beside the local size."""
    cost = "heavy" if is_heavy(space) else "light"
    access = "indirect" if is_indirect(space) and family == "map" else access
    key = f"{family}/{access}/{space.itemsize}B/{cost}/{tuning.size_class(space.size)}"
    heuristic: Parameters = {"local": tuning.fitted((local,), features)}
    heuristic.update({name: value for name, (value, _) in others.items()})
    choices = {"local": local_sizes(features)} | {name: choice for name, (_, choice) in others.items()}
    return Tunable(key, heuristic, choices)

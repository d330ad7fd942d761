"""What a kernel generator offers to the tuner."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from clarray.spec.features import Features

#: A value for each name. "local" is the local size, a tuple; the others are ints.
Parameters = dict[str, Any]

LEVELS = ("rapid", "normal", "exhaustive")


class Choice(NamedTuple):
    """The values of one parameter."""

    likely: tuple[Any, ...]
    #: Every value that the generator accepts. Any local size that fits the device is accepted too.
    possible: tuple[Any, ...]


class Tunable(NamedTuple):
    """A class of kernels that share their parameters."""

    key: str
    heuristic: Parameters
    choices: Mapping[str, Choice]

    def objection(self, parameters: Parameters, features: Features) -> str | None:
        """Why `parameters` cannot be launched, or None if they can."""
        for name, value in parameters.items():
            if name == "local":
                rank = len(self.heuristic["local"])
                if not (isinstance(value, tuple) and len(value) == rank):
                    return f"the local size must be a list of {rank}"
                if not fits(value, features):
                    return f"the local size {list(value)} is beyond the device's limits"
            elif name not in self.choices:
                return f"there is no parameter {name!r}"
            elif value not in self.choices[name].possible:
                return f"{name} must be one of {list(self.choices[name].possible)}"
        return None


def fits(local: tuple[int, ...], features: Features) -> bool:
    within = all(n <= limit for n, limit in zip(local, features.max_work_item_sizes, strict=False))
    return within and math.prod(local) <= features.max_work_group_size


def shrunk(local: tuple[int, ...]) -> tuple[int, ...]:
    """`local` with its longest side halved."""
    longest = local.index(max(local))
    return tuple(max(1, n // 2) if axis == longest else n for axis, n in enumerate(local))


def fitted(local: tuple[int, ...], features: Features) -> tuple[int, ...]:
    """`local`, made small enough for the device."""
    local = tuple(min(n, limit) for n, limit in zip(local, features.max_work_item_sizes, strict=False))
    while not fits(local, features):
        local = shrunk(local)
    return local


def size_class(elements: int) -> str:
    """Whether a launch is bound by its latency, works within the caches, or streams from memory."""
    return "small" if elements < 1 << 17 else "medium" if elements < 1 << 23 else "large"

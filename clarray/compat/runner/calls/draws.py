"""Random arrays. The generators are NumPy's, and so are their numbers wherever a script can repeat them.

Otherwise the generator gives a seed, with which the device draws.
"""

import functools
import inspect
import math
from typing import Any

import numpy as np

import clarray as ca
from clarray.compat.runner import state
from clarray.compat.runner.arrays.placing import Route

SOURCES: dict[type, type] = {
    np.random.Generator: ca.random.Generator,
    np.random.RandomState: ca.random.RandomState,
}
#: These stay NumPy's, so that data and labels are shuffled alike whatever their types.
_LEFT_TO_NUMPY = ("bytes", "permutation", "permuted", "seed", "shuffle", "spawn")
_MOST_STREAMS = 4096

#: The PCG64 streams that began without a seed. A copy is of the same stream, and a state from a file is not.
_unseeded_streams: set[int] = set()
_shared: Any = np.random.get_bit_generator()  # type: ignore[attr-defined]
_shared_seed = _shared.seed_seq


def note_unseeded(generator: np.random.Generator) -> np.random.Generator:
    if len(_unseeded_streams) < _MOST_STREAMS:
        _unseeded_streams.add(generator.bit_generator.state["state"]["inc"])
    return generator


def _is_unseeded(source: Any) -> bool:
    if type(source) is np.random.RandomState:
        return source._bit_generator is _shared and _shared.seed_seq is _shared_seed is not None
    bits = source.bit_generator
    return type(bits) is np.random.PCG64 and bits.state["state"]["inc"] in _unseeded_streams


def note_state_access() -> None:
    """A script that saves or sets the shared state means to repeat its numbers."""
    global _shared_seed
    _shared_seed = None


@functools.cache
def route_of(kind: type, name: str) -> Route | None:
    """For a method of a generator, which is its first argument."""
    ours = SOURCES[kind]
    if name in _LEFT_TO_NUMPY or name.endswith("_state") or name.startswith("_") or not hasattr(ours, name):
        return None
    parameters = list(inspect.signature(getattr(ours, name)).parameters)[1:]
    at = parameters.index("size") if "size" in parameters else None

    def size(*args: Any, **options: Any) -> Any:
        shape: Any = args if at is None else args[at] if at < len(args) else options.get("size")
        return math.prod(shape) if type(shape) in (tuple, list) else shape or 0

    return Route(f"numpy.random.{name}", None, getattr(kind, name), size=size)


def on_device(method: Any, route: Route) -> Route | None:
    """The route of a bound method, if its numbers may be the device's."""
    source = method.__self__
    if not (state.settings.device_random or _is_unseeded(source)):
        return None

    def ours(*args: Any, **options: Any) -> Any:
        seed = [int(word) for word in source.random(3) * 2**53]
        return getattr(SOURCES[type(source)](ca.random.Philox(seed)), method.__name__)(*args, **options)

    return Route(route.name, ours, method, size=route.size)

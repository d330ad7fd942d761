"""The constants of a plan, laid out in one array in the order in which the kernels read them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clarray.codegen.library.fft import roots
from clarray.codegen.library.fft.plan import Plan

#: A long real transform's twiddle is the product of one of so many, and one of their multiples.
FINE_HALVES = 1024
_MOST_EXACT_TWISTS = 1 << 14
_ALIGNMENT = 16


class PassTables(NamedTuple):
    roots_at: int
    #: The twiddles that join a pass to the earlier ones have a row for each element of a line. Each is
    #: the product of one of the first `1 << twist_bits` entries of its row, and one of the others.
    twists_at: int
    twist_bits: int
    twist_pitch: int


class Contents(NamedTuple):
    """Where each table starts."""

    passes: tuple[PassTables, ...]
    halves_at: int
    chirp_at: int


def make(plan: Plan) -> tuple[NDArray[Any], Contents]:
    sections: list[NDArray[Any]] = []

    def add(values: NDArray[Any]) -> int:
        start = sum(map(len, sections))
        sections.extend([values.astype(plan.dtype).ravel(), np.zeros(-values.size % _ALIGNMENT, plan.dtype)])
        return start

    passes, done = [], 1
    for radices in plan.passes:
        length = math.prod(radices)
        own = _stage_roots(radices) if plan.in_registers else _tile_table(radices, plan)
        bits, twists = _twists(length, done)
        passes.append(PassTables(add(own), add(twists), bits, twists.shape[1]))
        done *= length
    halves_at = add(_halves(plan)) if plan.is_paired else 0
    chirp_at = add(roots.chirp(plan.points)) if plan.convolves else 0
    return np.concatenate(sections), Contents(tuple(passes), halves_at, chirp_at)


def chirp_filter(table: NDArray[Any], contents: Contents, plan: Plan) -> NDArray[Any]:
    """What Bluestein's algorithm convolves with: the conjugate of the chirp, on both sides of 0."""
    chirp = table[contents.chirp_at :][: plan.points].conj()
    return np.concatenate([chirp, np.zeros(plan.size - 2 * plan.points + 1, plan.dtype), chirp[:0:-1]])


def _stage_roots(radices: tuple[int, ...]) -> NDArray[Any]:
    """Entry `r * done + k` turns element r of butterfly k, in the stage that joins transforms of `done`."""
    stages, done = [np.ones(1, complex)], 1
    for radix in radices:
        stages.append(roots.roots(np.outer(range(1, radix), range(done)).ravel(), done * radix))
        done *= radix
    return np.concatenate(stages)


def _tile_table(radices: tuple[int, ...], plan: Plan) -> NDArray[Any]:
    """The roots of unity, and then integers: each element's place before the stages, and the radices."""
    length = math.prod(radices)
    places = np.arange(length).reshape(radices, order="F").ravel()
    integers = np.array([*places, *radices, *[0] * (-(length + len(radices)) % 4)], np.int32)
    return np.concatenate([roots.roots(range(length), length).astype(plan.dtype), integers.view(plan.dtype)])


def _twists(length: int, done: int) -> tuple[int, NDArray[Any]]:
    if done == 1:
        return 0, np.empty((0, 0))
    bits = (done - 1).bit_length()
    bits = bits if length * done <= _MOST_EXACT_TWISTS else max(4, (bits + 1) // 2)
    coarse = -(-done // (_ALIGNMENT << bits)) * _ALIGNMENT
    phases = np.concatenate([np.arange(1 << bits), np.arange(coarse) << bits])
    return bits, roots.roots(np.outer(range(length), phases), length * done)


def _halves(plan: Plan) -> NDArray[Any]:
    """The twiddles that join the even and the odd elements of a real transform: all, or the two levels."""
    if len(plan.passes) == 1:
        return roots.roots(np.arange(plan.points), 2 * plan.points)
    return roots.roots(np.r_[:FINE_HALVES, : plan.points : FINE_HALVES], 2 * plan.points)

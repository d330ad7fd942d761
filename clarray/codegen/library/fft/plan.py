"""How a length is split: into passes over memory, and each of those into stages of butterflies."""

import math
from typing import NamedTuple

from clarray.ir.ops import spelling
from clarray.spec.dtypes import DType
from clarray.spec.features import Features

#: The radices that the kernel for any length has butterflies for. It takes other primes in a loop.
TILE_RADICES = (8, 4, 2, 3, 5)
#: A larger prime factor calls for Bluestein's convolution.
_LARGEST_CPU_PRIME, _LARGEST_GPU_PRIME = 97, 31
#: Up to this many elements, a kernel that is compiled for one length would not repay its compilation.
_SMALL = 1 << 16
_SMALLEST_GROUP = 32
#: The least that a GPU moves in one piece: when that saves splitting an axis, and when it is split.
SHORTEST_RUN_BYTES, _RUN_BYTES = 32, 64
#: On a CPU: the most that a tile takes of the cache, and the longest line that may leave lanes idle.
_TILE_BYTES, _LONGEST_LONE_LINE = 1 << 19, 1 << 10


class Plan(NamedTuple):
    """A complex transform of so many `points`. It is all that the tables depend on."""

    dtype: DType
    points: int
    #: Whether the elements are pairs of real numbers.
    is_paired: bool
    #: The radices of each pass.
    passes: tuple[tuple[int, ...], ...]
    #: The length that the passes transform: `points`, or that of Bluestein's convolution.
    size: int
    in_registers: bool

    @property
    def convolves(self) -> bool:
        return self.size != self.points


def make(dtype: DType, count: int, is_paired: bool, inner: int, outer: int, features: Features) -> Plan:
    """The plan for the middle axis of a dense array of shape (`outer`, `count`, `inner`)."""
    room, lines = tile_room(dtype, features), inner * outer
    size = _smooth_size(count, min(largest_prime(features), room))
    fits = size * (1 if size == count else 2) <= room
    is_small = fits and size * lines <= _SMALL
    if features.is_cpu or features.max_work_group_size < _SMALLEST_GROUP or is_small:
        is_lone = 2 * lines <= lanes(dtype, features) and size > _LONGEST_LONE_LINE
        lengths = (size,) if fits and not is_lone else _balanced(size, room, least=2)
        return Plan(dtype, count, is_paired, tuple(map(_tile_radices, lengths)), size, False)

    # Local memory holds one part of each element, and some gaps.
    room = min(features.local_memory * 8 // (5 * dtype.itemsize), features.max_work_group_size * 16)
    size = _smooth_size(count, min(largest_prime(features), room))
    if size * min(inner, SHORTEST_RUN_BYTES // dtype.itemsize) <= room:
        lengths = (size,)
    else:
        lengths = _balanced(size, room * dtype.itemsize // _RUN_BYTES)
    if inner == 1 and len(lengths) == 1:  # several work-items share a short row, and load side by side
        passes = [_balanced(size, min(16, max(4, size // 4)))]
    else:  # NVIDIA's GPUs have the registers to take many long lines in a small group
        has_registers = features.ptx and dtype.itemsize == 8
        passes = [_balanced(n, 32 if has_registers and n >= 512 else 16) for n in lengths]
    return Plan(dtype, count, is_paired, tuple(passes), size, True)


def lanes(dtype: DType, features: Features) -> int:
    """How many lines the kernel for any length takes at once."""
    width = features.vector_widths[dtype.itemsize.bit_length() - 2] if features.is_cpu else 1
    return min(width, spelling.power_of_two_below(max(1, features.local_memory // (16 * dtype.itemsize))))


def tile_room(dtype: DType, features: Features) -> int:
    """The longest line of that kernel. A driver may need a little local memory for itself."""
    return min(features.local_memory * 15 // 16, _TILE_BYTES) // (dtype.itemsize * lanes(dtype, features))


def largest_prime(features: Features) -> int:
    return _LARGEST_CPU_PRIME if features.is_cpu else _LARGEST_GPU_PRIME


def prime_factors(n: int) -> list[int]:
    """In rising order. Those too large for a butterfly are left in one piece."""
    factors = []
    for prime in range(2, min(n, _LARGEST_CPU_PRIME) + 1):
        while n % prime == 0:
            factors.append(prime)
            n //= prime
    return [*factors, n] if n > 1 else factors


def _smooth_size(count: int, largest: int) -> int:
    """`count` if butterflies can do it, else a length for its convolution. Few lengths need few kernels."""
    if max(prime_factors(count), default=1) <= largest:
        return count
    return min(odd * spelling.power_of_two_above(-(-(2 * count - 1) // odd)) for odd in (1, 3, 5))


def _balanced(n: int, limit: int, least: int = 1) -> tuple[int, ...]:
    """`n` as few factors of about one size, the largest first. Only a prime may exceed `limit`."""
    primes = prime_factors(n)[::-1]
    for count in range(least, len(primes)):
        factors = [1] * count
        for prime in primes:
            factors[factors.index(min(factors))] *= prime
        if all(factor <= limit or factor in primes for factor in factors):
            return tuple(sorted(factors, reverse=True))
    return tuple(primes) or (1,)


def _tile_radices(length: int) -> tuple[int, ...]:
    radices: list[int] = []
    for radix in TILE_RADICES:
        while length // math.prod(radices) % radix == 0:
            radices.append(radix)
    return (*radices, *prime_factors(length // math.prod(radices)))

"""The lengths that transform fastest: products of small primes."""

import functools
import operator

_REAL_PRIMES, _COMPLEX_PRIMES = (3, 5), (3, 5, 7, 11)


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` up that has no prime factor above 11, or above 5 for real data."""
    return _nearest(operator.index(target), bool(real), True)


def prev_fast_len(target: int, real: bool = False) -> int:
    """The greatest such length up to `target`."""
    return _nearest(operator.index(target), bool(real), False)


@functools.lru_cache(maxsize=1024)
def _nearest(target: int, real: bool, is_above: bool) -> int:
    if target < 0:
        raise ValueError(f"the target length must not be negative, but is {target}")
    if target >= 1 << 60:
        raise ValueError(f"the target length {target} is too large for a transform")
    if not target:
        return 0
    limit, odd_parts = 2 * target if is_above else target, [1]
    for prime in _REAL_PRIMES if real else _COMPLEX_PRIMES:
        for part in odd_parts:  # the list grows meanwhile, which gives the higher powers
            if part * prime <= limit:
                odd_parts.append(part * prime)  # noqa: PERF401
    if is_above:
        return min(part << ((target - 1) // part).bit_length() for part in odd_parts)
    return max(part << (target // part).bit_length() - 1 for part in odd_parts)

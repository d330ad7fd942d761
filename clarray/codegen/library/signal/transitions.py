"""Powers of the matrix that takes a recursive filter's state one sample on, where there is no input."""

import decimal
import functools
from typing import Any

import numpy as np

#: How many chunks' states one round of the scan combines.
RADIX = 4
#: Each squaring can cancel twice as many digits as the filter itself loses.
_CONTEXT = decimal.Context(prec=90, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
_as_decimals: Any = np.frompyfunc(decimal.Decimal, 1, 1)


def powers(sections: np.ndarray, span: int, rounds: int) -> np.ndarray | None:
    """The table of iir_carry.cl for chunks of `span` samples, or None if the filter grows too fast.

    `span` is a power of two, and `sections` is [n][2][order + 1]. A complex state counts as its two parts.
    """
    return _powers(sections.tobytes(), sections.shape, sections.dtype, span, rounds)


@functools.lru_cache(maxsize=64)
def _powers(
    data: bytes, shape: tuple[int, ...], dtype: np.dtype, span: int, rounds: int
) -> np.ndarray | None:
    sections, real = np.frombuffer(data, dtype).reshape(shape), np.finfo(dtype)
    if not np.isfinite(sections).all():
        return None
    with decimal.localcontext(_CONTEXT):
        power, table = _transition(sections), []
        # Within a section, growth beyond 1 / eps would cancel even twice the precision. From one section
        # to the next it is mere gain, which only must not overflow.
        own = np.arange(len(power)) // (len(power) // len(sections))
        limits = _as_decimals(np.where(own[:, None] == own, 1 / float(real.eps), float(real.max) / 4))
        for _ in range(span.bit_length() - 1):
            power = power @ power
            if (abs(power) > limits).any():
                return None
        for _ in range(rounds):
            multiple = power
            for _ in range(RADIX - 1):
                if (abs(multiple) > limits).any():
                    return None
                table.append(_split(multiple.T, real.dtype))
                multiple = multiple @ power
            power = multiple
    return np.ravel(table)


def _transition(sections: np.ndarray) -> np.ndarray:
    """One step of the filter, applied to the rows of the identity."""
    parts, order = 2 if sections.dtype.kind == "c" else 1, sections.shape[2] - 1
    size = len(sections) * order * parts
    states = _as_decimals(np.eye(size)).reshape(len(sections), order, parts, size)

    def times(number: complex, rows: np.ndarray) -> np.ndarray:
        block = np.array([[number.real, -number.imag], [number.imag, number.real]], float)
        return _as_decimals(block[:parts, :parts]) @ rows

    x, rows = states[0, 0] * 0, []
    for (b, a), state in zip(sections, states, strict=True):
        y = times(b[0], x) + state[0]
        rows += [
            times(b[k], x) - times(a[k], y) + (state[k] if k < order else 0) for k in range(1, order + 1)
        ]
        x = y
    return np.concatenate(rows)


def _split(exact: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The high and the low parts. Subnormal ones are dropped, which would slow a CPU."""
    high = exact.astype(float).astype(dtype)
    parts = np.array([high, (exact - _as_decimals(high.astype(float))).astype(float)], dtype)
    return np.where(abs(parts) < np.finfo(dtype).tiny, 0, parts)

"""Fourier transforms with SciPy's arguments. `overwrite_x` and `workers` change nothing."""

from collections.abc import Callable, Sequence
from typing import Any

from clarray.core.array import ClArray
from clarray.fft import transforms
from clarray.scipy.fft.arguments import checked_input, several_axes

Integers = int | Sequence[int] | None
Transform = Callable[[ClArray, int | None, int, str | None], ClArray]


def fft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The discrete Fourier transform along an axis, which is first cut or padded with zeros to `n` points."""
    return transforms.fft(checked_input(x, norm, workers, plan), n, axis, norm)


def ifft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The inverse of `fft`."""
    return transforms.ifft(checked_input(x, norm, workers, plan), n, axis, norm)


def rfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The `n // 2 + 1` terms of `fft` of real data that have no negative frequency."""
    return transforms.rfft(checked_input(x, norm, workers, plan), n, axis, norm)


def irfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The inverse of `rfft`: `n` real points, by default an even number."""
    return transforms.irfft(checked_input(x, norm, workers, plan), n, axis, norm)


def hfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The real spectrum of `n` points of a signal with Hermitian symmetry, from its first half."""
    return transforms.hfft(checked_input(x, norm, workers, plan), n, axis, norm)


def ihfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The inverse of `hfft`."""
    return transforms.ihfft(checked_input(x, norm, workers, plan), n, axis, norm)


def fftn(
    x: Any,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """`fft` along several axes, by default all, cut or padded to the lengths `s`."""
    return _complex(checked_input(x, norm, workers, plan), s, axes, norm, transforms.fft)


def ifftn(
    x: Any,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The inverse of `fftn`."""
    return _complex(checked_input(x, norm, workers, plan), s, axes, norm, transforms.ifft)


def rfftn(
    x: Any,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """`fftn` of real data, without the negative frequencies of the last of the `axes`."""
    return _from_real(checked_input(x, norm, workers, plan), s, axes, norm, transforms.rfft, transforms.fft)


def irfftn(
    x: Any,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The inverse of `rfftn`. `s` gives the lengths of the real result."""
    return _to_real(checked_input(x, norm, workers, plan), s, axes, norm, transforms.irfft, transforms.ifft)


def hfftn(
    x: Any,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The real spectrum of a signal with Hermitian symmetry, from half of the last of the `axes`."""
    return _to_real(checked_input(x, norm, workers, plan), s, axes, norm, transforms.hfft, transforms.fft)


def ihfftn(
    x: Any,
    s: Integers = None,
    axes: Integers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """The inverse of `hfftn`."""
    return _from_real(checked_input(x, norm, workers, plan), s, axes, norm, transforms.ihfft, transforms.ifft)


def fft2(
    x: Any,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """`fftn`, by default along the last two axes."""
    return fftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def ifft2(
    x: Any,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """`ifftn`, by default along the last two axes."""
    return ifftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def rfft2(
    x: Any,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """`rfftn`, by default along the last two axes."""
    return rfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def irfft2(
    x: Any,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """`irfftn`, by default along the last two axes."""
    return irfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def hfft2(
    x: Any,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """`hfftn`, by default along the last two axes."""
    return hfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def ihfft2(
    x: Any,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: Any = None,
) -> ClArray:
    """`ihfftn`, by default along the last two axes."""
    return ihfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def _complex(x: ClArray, s: Integers, axes: Integers, norm: str | None, transform: Transform) -> ClArray:
    for n, axis in several_axes(x, s, axes)[::-1]:
        x = transform(x, n, axis, norm)
    return x


def _from_real(
    x: ClArray, s: Integers, axes: Integers, norm: str | None, last: Transform, others: Transform
) -> ClArray:
    if not (steps := several_axes(x, s, axes)):
        raise ValueError("at least 1 axis must be transformed")
    x = last(x, *steps.pop(), norm)
    for n, axis in steps[::-1]:
        x = others(x, n, axis, norm)
    return x


def _to_real(
    x: ClArray, s: Integers, axes: Integers, norm: str | None, last: Transform, others: Transform
) -> ClArray:
    if not (steps := several_axes(x, s, axes)):
        raise ValueError("at least 1 axis must be transformed")
    length, last_axis = steps.pop()
    for n, axis in steps:
        x = others(x, n, axis, norm)
    return last(x, max(2 * length - 2, 1) if s is None else length, last_axis, norm)

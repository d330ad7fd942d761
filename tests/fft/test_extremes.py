"""Single precision near the ends of its range: results that fit are right."""

import numpy as np
import pytest
from comparing import flushes_subnormals, sample

import clarray as ca

CALLS = [
    ("fft", "ortho"),
    ("ifft", None),
    ("fft", None),
    ("rfft", "forward"),
    ("irfft", None),
    ("hfft", "ortho"),
]


def assert_right_at_both_ends(name, norm, n):
    """Huge and tiny rows lie side by side, so one scale for all of them would not do."""
    length = n // 2 + 1 if name in ("irfft", "hfft") else n
    rows = sample((4, length), "float64" if name == "rfft" else "complex128")
    rows[0] = rows[0, 0]  # all its terms add up
    rows[2] = rows[2, 0] * (np.arange(length) % 4 == 0)  # so do those of a first pass

    def peaks(x):
        return np.maximum(abs(x.real), abs(x.imag)).max(-1, keepdims=True)

    def transform(xp, x):
        return getattr(xp.fft, name)(x, n, norm=norm)

    ends = peaks(rows), peaks(transform(np, rows))
    rows *= np.where([[1], [1], [1], [0]], 3.3e38 / np.maximum(*ends), 1 / np.minimum(*ends))
    rows[3] *= 1e-29 if flushes_subnormals() else 1e-36
    single = rows.astype("float32" if name == "rfft" else "complex64")
    wanted = transform(np, single.astype(rows.dtype))
    assert (abs(transform(ca, single).get() - wanted) < 1e-5 * peaks(wanted)).all()


@pytest.mark.parametrize(("name", "norm"), CALLS)
def test_one_pass(name, norm, each_device):
    assert_right_at_both_ends(name, norm, 16)


@pytest.mark.slow
@pytest.mark.parametrize("n", [15, 101, 512])
@pytest.mark.parametrize(("name", "norm"), CALLS)
@pytest.mark.takes_turns("small_device")
def test_several_passes_and_convolutions(name, norm, n, small_device):
    assert_right_at_both_ends(name, norm, n)


def test_several_axes():
    found = ca.fft.ifft2(ca.full((4, 6), 3e38 + 3e38j, "complex64")).get()
    np.testing.assert_allclose(found.astype(complex) / 3e38, np.pad([[1 + 1j]], [(0, 3), (0, 5)]), atol=1e-6)

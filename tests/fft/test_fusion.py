"""Elementwise work in a transform's first load and last store."""

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca


def run(expression, xp, hosts):
    return eval(f"({expression},)", {"xp": xp, "fft": xp.fft, **{n: xp.array(x) for n, x in hosts.items()}})


def kernels(expression, shape):
    hosts = {"x": sample(shape), "k": sample(shape, seed=1)}
    with ca.profile() as counts:
        results = run(expression, ca, hosts)
    for result, wanted in zip(results, run(expression, np, hosts), strict=True):
        assert_same(result, wanted, 0, 1e-5 * abs(wanted).max())
    return [kernel.name for kernel in counts.kernels]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(32, 64), (45, 47)])
@pytest.mark.parametrize(
    "expression",
    [
        "fft.ifft2(fft.fft2(x * 2) * k).real + 1",
        "fft.irfft(fft.rfft(x.ravel() - 1) * 2j) * 3",
        "fft.fft(fft.ifftshift(x, 0) * k[0], axis=0).imag",
        "(f := fft.fft(x.T + 1, n=101)), abs(f)",
    ],
)
def test_no_kernel_runs_beside_the_transforms(each_device, expression, shape):
    assert all(name.startswith("fft") for name in kernels(expression, shape))


def test_a_long_transform_of_several_passes_needs_no_buffer_for_its_result(real_device):
    assert all(name.startswith("fft") for name in kernels("fft.fft(x * k).real * 2", (1 << 17,)))


@pytest.mark.slow
def test_fusing_changes_no_bit(each_device):
    x, k = ca.array(sample((32, 64))), ca.array(sample((32, 64), "complex64", seed=1))
    fused = (ca.fft.ifft(x * 3 * k).real * 7 + 1).get()
    ca.synchronize(scaled := x * 3 * k)
    ca.synchronize(back := ca.fft.ifft(scaled))
    assert_same(back.real * 7 + 1, fused)


def test_a_transform_waits_on_the_tape_and_reads_the_values_of_its_time():
    x = ca.array(host := sample(16, "complex64"))
    with ca.profile() as counts:
        spectrum = ca.fft.fft(x)
        x[3] = 0
        assert "fft" in ca.explain(spectrum)
        assert not counts.launches
    assert_same(spectrum, np.fft.fft(host), 0, 1e-4)

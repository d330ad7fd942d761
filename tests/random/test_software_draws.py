"""Draws in float64 on a device that lacks it."""

import numpy as np
import pytest
import variants
from snippets import each

import clarray as ca

SHAPES, CHANCES = np.array([1.1, 2.3, 3.7]), np.array([0.1, 0.3, 0.6])


def drawn(code, device):
    with device:
        names = {"ca": ca, "rng": ca.random.default_rng(1), "k": SHAPES, "p": CHANCES}
        return eval(code, names).get()


@pytest.fixture
def soft(device):
    return variants.without_float64(device)


@each("""
    rng.random(9, "f8")
    rng.random(out=ca.zeros(9, float))
    rng.uniform(0.1, k)
    rng.uniform(k[0], 9, 4)
    rng.triangular([0.1] * 3, ca.asarray(k), 9)
    rng.choice(3, 9, p=p)
""")
@pytest.mark.needs_float64
def test_the_bits_are_those_of_a_device_with_float64(device, soft, code):
    np.testing.assert_array_equal(drawn(code, soft), drawn(code, device), strict=True)


@each("""
    rng.standard_normal(9, "f8")
    rng.lognormal([0.1] * 3, k)
    rng.gumbel(k[0], 0.3)
    rng.multivariate_normal(k, [[1, 0.1, 0], [0.1, 1, 0], [0, 0, 1]])
""")
@pytest.mark.needs_float64
def test_with_the_host_s_functions_they_are_close(device, soft, host_fallback, code):
    with pytest.warns(ca.HostFallbackWarning):
        np.testing.assert_allclose(drawn(code, soft), drawn(code, device), 1e-12, strict=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "mean", "spread"),
    [
        ("rng.standard_gamma(2.5, 400, 'f8')", 2.5, 1.6),
        ("rng.beta(k[0], 0.5, 400)", 1.1 / 1.6, 0.3),
        ("rng.vonmises(k[0], 50, 400)", 1.1, 0.15),
        ("rng.poisson(k[0] * 1e16, 400) - 11 * 10**15", 0, 1.1e8),  # float32 would miss the mean
        ("rng.zipf(k[2], 400)", 1.152, 0.7),
        ("rng.multinomial(10, p, 400)[:, 1]", 3, 1.5),
    ],
)
def test_rejection_runs_on_the_host_and_is_repeatable(soft, host_fallback, code, mean, spread):
    with pytest.warns(ca.HostFallbackWarning):
        first, second = drawn(code, soft), drawn(code, soft)
    np.testing.assert_array_equal(first, second)
    assert first.itemsize == 8
    assert abs(first.mean() - mean) < spread / 5


@each("""
    rng.beta([0.5, 2], 0.3)
    rng.dirichlet([1, 2])
    rng.normal(k.astype("f4"), 2)
""")
def test_other_parameters_leave_it_float32(soft, code):
    assert drawn(code, soft).dtype == np.float32

"""Parameters and bounds near the ends of their types, and NumPy's generators as seeds."""

import functools

import numpy as np
import pytest
import variants

import clarray as ca

COUNT = 400
_without_float64 = functools.cache(lambda device: variants.variant(device, fp64=False))


@pytest.fixture(params=["float64", "no-float64"])
def rng(request, device):
    with _without_float64(device) if request.param == "no-float64" else device:
        yield ca.random.default_rng(3)


@pytest.mark.slow
@pytest.mark.parametrize("tiny", [1e-320, 1e-42])
def test_tiny_shapes_give_all_to_one_share(rng, tiny):
    shares = rng.beta(tiny, 3 * tiny, COUNT).get()
    assert set(shares) == {0, 1}
    assert abs(shares.mean() - 0.25) < 0.08
    shares = rng.dirichlet([tiny, 0, 3 * tiny], COUNT).get()
    assert set(shares.ravel()) == {0, 1}
    assert (shares.sum(1) == 1).all()
    assert not shares[:, 1].any()
    assert abs(shares[:, 0].mean() - 0.25) < 0.08


def test_ratios_of_variates_that_underflow(rng):
    ratios = rng.f(0.002, 0.002, COUNT).get()
    assert not np.isnan(ratios).any()
    assert abs((ratios > 1).mean() - 0.5) < 0.1
    # By the tail of the t distribution, 41% of these are beyond 3e38.
    assert abs((abs(rng.standard_t(0.01, COUNT).get()) > 3e38).mean() - 0.41) < 0.1


def test_huge_parameters(rng):
    np.testing.assert_allclose(rng.f(1e30, 1e30, 4).get(), 1, rtol=1e-5)
    np.testing.assert_allclose(rng.noncentral_chisquare(1e20, 3e20, 4).get(), 4e20, rtol=1e-5)
    assert (abs(rng.triangular(-1e30, 0, 1e30, 20).get()) < 1e30).all()
    assert (rng.wald(1e25, 1, 20).get() > 0).all()


@pytest.mark.parametrize(
    ("low", "high", "wanted"),
    [
        ([4, 2**64 - 2], [5, 2**64 - 1], [4, 2**64 - 2]),
        ([0, 2**64 - 1], [1, 2**64], [0, 2**64 - 1]),
        ([[0], [2**63 + 1]], [[1], [2**63 + 2]], [[0], [2**63 + 1]]),
        (np.array([3.0, 1e19]), [4, 10**19 + 1], [3, 10**19]),
    ],
)
def test_small_and_large_bounds_together(low, high, wanted):
    assert ca.random.default_rng(0).integers(low, high, dtype="uint64").tolist() == wanted
    assert (
        ca.random.RandomState(0).randint(ca.asarray(wanted, "uint64"), high, dtype="uint64").tolist()
        == wanted
    )


def test_bounds_at_the_ends_of_int64():
    integers = ca.random.default_rng(0).integers
    assert integers([-(2**63), 2**63 - 1], [1 - 2**63, 2**63]).tolist() == [-(2**63), 2**63 - 1]
    for low, high, dtype in [
        (0, [5, 2**63 + 1], "int64"),
        (0, [5, 2**64 + 1], "uint64"),
        ([-1, 2**63], 2**64, "uint64"),
        ([5, 0], [5, 2**64], "uint64"),
        (0, ca.asarray([5, 1e19], "float32"), "int64"),
    ]:
        with pytest.raises(ValueError, match=r"low|high"):
            integers(low, high, dtype=dtype)


@pytest.mark.parametrize("theirs", [np.random.default_rng, np.random.RandomState, np.random.MT19937])
@pytest.mark.parametrize("ours", [ca.random.default_rng, ca.random.RandomState])
def test_numpys_generators_as_seeds(theirs, ours):
    source = theirs(1)
    first, second, again = (ours(seed).bytes(8) for seed in (source, source, theirs(1)))
    assert first == again != second


def test_a_generator_over_numpys_bit_generator():
    made = ca.random.Generator(np.random.PCG64(1))
    assert made.bytes(8) == ca.random.default_rng(np.random.PCG64(1)).bytes(8)

"""What a seed gives, and the state behind it."""

import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import variants
from conftest import find_device

import clarray as ca
from clarray.core import elementwise
from clarray.ir.ops import random_ops
from clarray.random import Generator, Philox, RandomState, default_rng

# From the kat_vectors of Random123: two words of the counter, the key, and two words of the result.
KNOWN_ANSWERS = [
    (0x00000000, 0x00000000, 0x00000000, 0xFF1DAE59, 0x6CD10DF2),
    (0xFFFFFFFF, 0xFFFFFFFF, 0xFFFFFFFF, 0x2C3F628B, 0xAB4FD7AD),
    (0x243F6A88, 0x85A308D3, 0x13198A2E, 0xDD7CE038, 0xF62A4C12),
]


def apply(name, dtype, *operands):
    return elementwise.apply(elementwise.given_loop, operands, random_ops.loop(name, np.dtype(dtype)))


def test_philox_gives_the_published_answers(each_device):
    words = np.array(KNOWN_ANSWERS, "uint64").T
    bits = apply("bits", "uint64", ca.array(words[0] | words[1] << 32), ca.array(words[2]))
    assert bits.tolist() == (words[3] | words[4] << 32).tolist()


@pytest.mark.slow
@pytest.mark.needs_float64
def test_seeded_streams_never_change(each_device):
    """These values are a promise to users. If this test fails, mend the code."""
    rng = default_rng(0)
    assert rng.random(3).tolist() == [0.22664790537722335, 0.435222586497209, 0.9476226684278709]
    assert rng.random(3, "float32").tolist() == [0.9130633473396301, 0.8164451718330383, 0.8250695466995239]
    assert rng.integers(1000, size=4).tolist() == [117, 230, 440, 630]
    assert rng.standard_normal(3).tolist() == pytest.approx([1.27818250879, 0.84890728472, -0.33499369639])
    assert rng.standard_normal(3, "float32").tolist() == pytest.approx([-1.5672781, 1.4356972, 1.0088134])
    assert rng.permutation(8).tolist() == [2, 3, 4, 6, 7, 5, 1, 0]
    assert rng.gamma(2, size=2).tolist() == pytest.approx([2.29486678627, 2.32833832656])
    assert rng.poisson(50, 3).tolist() == [54, 46, 48]
    assert rng.binomial(100, 0.3, 3).tolist() == [29, 26, 33]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(1021,), (2, 519)])
def test_a_long_shuffle_is_the_order_of_its_whole_keys(each_simulator, shape):
    keys = np.frombuffer(default_rng(2).bytes(8 * math.prod(shape)), "<u8").reshape(shape)
    assert (np.diff(np.sort(keys >> 48)) == 0).any()  # some agree in the bits that are sorted first
    order = default_rng(2).permuted(ca.broadcast_to(ca.arange(shape[-1]), shape), axis=-1)
    np.testing.assert_array_equal(order.get(), keys.argsort(-1))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["integer", "gamma", "poisson", "binomial", "hypergeometric"])
def test_a_lane_gets_what_it_would_get_alone(real_device, name):
    """Neighbours take different methods, and different numbers of attempts."""
    floats = np.resize(np.float32([0.3, 2, 0, 9.5, 10, 40, 3e4]), 50)
    dtype, parameters = {
        "integer": ("uint64", [np.resize(np.uint64([0, 6, 2**63, 2**64 - 1, 3 << 62]), 50)]),
        "binomial": ("float32", [floats.astype(int) * 3, np.resize(np.float32([0.1, 0.5, 0.8, 1]), 50)]),
        "hypergeometric": ("float32", [floats.astype(int), np.arange(50) + 30, np.arange(50) % 31]),
    }.get(name, ("float32", [floats]))
    operands = [np.arange(50), np.full(50, 7), *parameters]
    together = apply(name, dtype, *map(ca.asarray, operands)).get()
    with find_device("simulator"):
        alone = apply(name, dtype, *map(ca.asarray, operands)).get()
    np.testing.assert_allclose(together, alone, 1e-4 if name == "gamma" else 0)


def test_values_follow_c_order_whatever_the_shape_or_the_output(each_simulator):
    line = default_rng(1).random(40).get()
    np.testing.assert_array_equal(default_rng(1).random((5, 7)).get().ravel(), line[:35])
    out = ca.empty((7, 5)).T
    assert default_rng(1).random(out=out) is out
    np.testing.assert_array_equal(out.get().ravel(), line[:35])
    low = ca.zeros((5, 7), order="F")
    np.testing.assert_array_equal(default_rng(1).uniform(low, 1).get().ravel(), line[:35])


def test_draws_fuse_and_no_seed_is_compiled_in():
    def hits(seed):
        rng = default_rng(seed)
        return int((rng.random((9, 11)) < rng.normal(0.5, 0.1, (9, 11))).sum())

    first = hits(1)
    with ca.profile() as profile:
        assert hits(2) != first
    assert (profile.launches, profile.compiles, profile.bytes_to_device) == (1, 0, 0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["gamma", "vonmises", "poisson", "zipf", "binomial", "hypergeometric"])
def test_rejection_ends_for_any_parameter(name, dtype):
    floats = ca.array([0, np.nan, np.inf, -np.inf, -1, 1e-38, 0.5, 1, 1e19, 3e38], dtype)
    counts = ca.array([0, 5, 2**63 - 1, -1, 7, 2**62, 2**63 - 1, 0, 1, 3])
    small = counts % 11 - 2
    parameters = {"binomial": (counts, floats), "hypergeometric": (small, small[::-1], 4)}.get(
        name, (floats,)
    )
    assert apply(name, dtype, ca.arange(10), 7, *parameters).get().shape == (10,)


@pytest.mark.parametrize("make", [default_rng, RandomState])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
def test_a_copy_goes_on_alike(make, clone):
    rng = make(3)
    first = rng.random(4).tolist()
    other = clone(rng)
    assert other.random(4).tolist() == rng.random(4).tolist() != first


def test_state_and_seeds():
    rng = default_rng([1, 2])
    state, first = rng.bit_generator.state, rng.random(4).tolist()
    rng.bit_generator.state = state
    alike = [rng, Generator(Philox(ca.array([1, 2]))), default_rng(ca.random.SeedSequence([1, 2]))]
    assert all(each.random(4).tolist() == first for each in [*alike, RandomState([1, 2])])
    assert default_rng(rng) is rng
    assert len({float(each.random()) for each in [rng, *rng.spawn(2), default_rng(), default_rng()]}) == 5
    with pytest.raises(ValueError):
        rng.bit_generator.state = np.random.default_rng().bit_generator.state
    for seed, error in [(-1, ValueError), (0.5, TypeError)]:
        with pytest.raises(error):
            default_rng(seed)


def test_the_functions_share_a_state():
    ca.random.seed(5)
    first, state, second = ca.random.rand(4).tolist(), ca.random.get_state(), ca.random.rand(4).tolist()
    assert first == default_rng(5).random(4).tolist() != second
    ca.random.set_state(state)
    assert ca.random.sample(4).tolist() == second


def test_threads_never_get_the_same_stream(device):
    def draw(rng):
        with device:
            return rng.random(4)

    shared, alone = default_rng(6), default_rng(6)
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(draw, [shared] * 40))
    assert sorted(x.tolist() for x in drawn) == sorted(draw(alone).tolist() for _ in range(40))


def test_a_device_without_float64(device):
    single = variants.variant(device, fp64=False)
    with single:
        rng = default_rng(0)
        uniform, scale = rng.random(3), ca.ones(3)
        assert "double" not in ca.explain(rng.standard_t(3, 3))
    np.testing.assert_array_equal(uniform.get(), default_rng(0).random(3, "float32").get(), strict=True)
    for drawn in (rng.normal([1, 2, 3], scale), rng.weibull(scale), rng.dirichlet(scale)):
        assert (drawn.device, drawn.get().dtype) == (single, np.float32)
    assert rng.choice(3, p=scale / 3).device == rng.multinomial(4, scale / 3).device == single


@pytest.mark.parametrize("width", [2, 4])
def test_short_rows_of_bounds_give_the_draws_of_a_flat_array(real_device, width):
    low, high = np.arange(width), np.array([[5], [40]])
    by_rows = default_rng(1).integers(ca.array(low), ca.array(high))
    flat = default_rng(1).integers(*(ca.array(each.ravel()) for each in np.broadcast_arrays(low, high)))
    np.testing.assert_array_equal(by_rows.get().ravel(), flat.get())

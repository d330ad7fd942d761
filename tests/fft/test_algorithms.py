"""Every way through the kernels, against NumPy's transforms in a higher precision."""

import math
import re

import numpy as np
import pytest
from comparing import narrowed, sample
from conftest import large

import clarray as ca
from clarray.codegen.fused.calls import Fusion
from clarray.codegen.library.fft import passes, plan, roots, sources, tables
from clarray.fft import axis
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics


def assert_accurate(name, shape, dtype, epsilons=2, **options):
    """The root-mean-square error is a few roundings, as pocketfft's is."""
    dtype = narrowed(dtype)
    host = sample(shape, dtype)
    got = getattr(ca.fft, name)(ca.asarray(host), **options).get()
    wider = np.float64 if host.real.dtype == np.float32 else np.longdouble
    exact = getattr(np.fft, name)(host.astype(np.result_type(host, wider)), **options)
    assert (got.shape, got.real.dtype) == (exact.shape, host.real.dtype)
    assert np.linalg.norm(got - exact) <= epsilons * np.finfo(dtype).eps * np.linalg.norm(exact)


@pytest.mark.parametrize("n", [*range(1, 18), 24, 25, 27, 31, 37, 49, 64, 74, 77])
def test_short_lengths(n):
    assert_accurate("fft", n, "complex64")
    assert_accurate("rfft", n, "float64")
    assert_accurate("irfft", n // 2 + 1, "complex128", n=n)


# One stage and several; one pass, two and three; a convolution in one pass and in several.
@pytest.mark.parametrize("n", [1, 7, 60, 128, 26 * 9, 37, 101])
def test_rows(small_device, n):
    assert_accurate("fft", (2, n), "complex64")


@pytest.mark.parametrize(("outer", "n", "inner"), [(2, 16, 5), (1, 45, 2), (2, 33, 3), (1, 1080, 1)])
def test_inner_axes(small_device, outer, n, inner):
    assert_accurate("ifft", (outer, n, inner), "complex128", axis=1)


@pytest.mark.slow
@pytest.mark.parametrize("n", [2, 40, 45, 37, 74, 432])
def test_real_rows(small_device, n):
    assert_accurate("rfft", (2, n), "float32")
    assert_accurate("irfft", (2, n // 2 + 1), "complex64", n=n)


@pytest.mark.parametrize(("length", "n"), [(9, 12), (70, 144)])
def test_real_columns_with_padding(small_device, length, n):
    assert_accurate("ihfft", (length, 3), "float64", n=n, axis=0)
    assert_accurate("hfft", (length // 2, 3), "complex128", n=n, axis=0)


@pytest.mark.parametrize("radix", [3, 9, 10, 14, 16, 25, 31, 32])
def test_butterflies(altered, monkeypatch, radix):
    monkeypatch.setattr(plan, "_balanced", lambda n, limit: (n,))
    with altered("gpu", ptx=False):
        assert_accurate("fft", (2, radix), "complex128")


def test_twiddles_in_two_levels(altered, monkeypatch):
    monkeypatch.setattr(tables, "_MOST_EXACT_TWISTS", 0)
    monkeypatch.setattr(tables, "FINE_HALVES", 16)
    with altered("cpu", local_memory=1000):
        assert_accurate("rfft", 2 * 19 * 18, "float32")


@pytest.mark.not_on_llvmpipe("gets a transform with 64-bit indices wrong")
def test_long_indices(altered, monkeypatch):
    monkeypatch.setattr(passes, "_LONGEST_INT_SPAN", 0)
    for model in ("gpu", "cpu"):
        with altered(model, local_memory=512):
            assert_accurate("rfft", (96, 2), "float32", axis=0)


@pytest.mark.parametrize("limit", [1, 32])
def test_small_work_groups(altered, limit):
    with altered("gpu", max_work_group_size=limit):
        assert_accurate("fft2", (6, 160), "complex64")


def test_a_kernel_whose_work_group_is_smaller_than_the_plan_expects(altered, monkeypatch):
    limited, candidates = Features(max_work_group_size=2), passes.candidates
    monkeypatch.setattr(passes, "candidates", lambda *given: candidates(*given[:3], limited, given[4]))
    with altered("gpu"):
        assert_accurate("rfft", (3, 120), "float32")


def test_without_float64(altered, monkeypatch):
    texts, kernel = [], sources._kernel

    def recorded(*arguments, **placeholders):
        texts.append((source := kernel(*arguments, **placeholders)).text)
        return source

    monkeypatch.setattr(sources, "_kernel", recorded)
    with altered("gpu", fp64=False):
        assert_accurate("fft", 41, "complex64")
        assert ca.fft.rfft(ca.arange(6)).dtype == np.complex64
        assert ca.fft.fftfreq(4).dtype == np.float32
    assert texts
    assert not any(re.search(r"double|\d\.\d+(e-\d+)?\b(?!f)", text) for text in texts)


def test_tuning_keeps_the_answer(altered):
    with altered("gpu"), ca.Tuner("update", "rapid") as tuner:
        assert_accurate("fft", (3, 32), "complex64")
    assert len(tuner) == 1


def test_on_the_real_device(real_device):
    assert_accurate("fft", (20, 7 * 360), "complex64")
    assert_accurate("fft", (1, 1 << 17), "complex64")
    assert_accurate("rfft", (9, 4096), "float64")


@large
@pytest.mark.parametrize(
    "shape", [(300, 4096), (20, 8192), (100, 1009), (1, 3**13), (1, 1 << 22), (2, 500009)]
)
@pytest.mark.parametrize("axis", [0, 1])
def test_large(shape, axis):
    assert_accurate("fft", shape, "complex64", 3.5, axis=axis)
    assert_accurate("rfft", shape, "float64", 3.5, axis=axis)
    if shape[axis] > 1:  # else there would be no points
        assert_accurate("irfft", shape, "complex64", 3.5, axis=axis)


@pytest.mark.parametrize("n", [7, 10**6, 2**40 + 15])
def test_roots_are_within_a_rounding(n):
    powers = np.random.default_rng(0).integers(0, n, 1000)
    exact = np.exp(-8j * np.arctan(np.longdouble(1)) * powers / n)
    assert (
        np.abs(roots.roots(powers, n) - exact).max() <= np.finfo(float).eps + 16 * np.finfo(exact.dtype).eps
    )
    assert roots.roots([0, n, 2 * n, 3 * n], 4 * n).tolist() == [1, -1j, -1, 1j]


def test_a_long_chirp():
    n = 200003
    assert roots.chirp(n)[-3:].tolist() == roots.roots([k * k for k in range(n - 3, n)], 2 * n).tolist()


H100 = Features(local_memory=49152, max_work_group_size=1024, max_work_item_sizes=(1024,) * 3, ptx=True)


@pytest.mark.parametrize(
    ("kind", "count", "inner", "launches"),
    [
        ("complex", 8192, 1, 1),
        ("from_real", 8192, 1, 1),
        ("to_real", 8192, 1, 1),
        ("complex", 4093, 1, 1),
        ("complex", 2048, 2048, 1),
        ("complex", 8192, 8192, 2),
        ("complex", 1 << 26, 1, 3),
    ],
)
def test_passes_over_memory_on_a_large_gpu(kind, count, inner, launches):
    chosen = plan.make(np.dtype("complex64"), count, kind != "complex", inner, 64, H100)
    source = passes.source_side(
        "TANGLED" if kind == "to_real" else "COMPLEX", count, (count * inner, inner, 1)
    )
    problem = passes.Problem(chosen, kind, False, 64, inner, source, 64 * count * inner)
    candidates = passes.candidates(problem, tables.make(chosen)[1], Fusion(), H100, Heuristics(256, 16, 64))
    assert len(candidates.schedule(candidates.tunable.heuristic).launches) == launches


@pytest.mark.parametrize("features", [H100, Features(), Features(is_cpu=True, vector_widths=(64, 32, 16, 8))])
def test_any_length_has_a_plan_of_small_radices(features):
    for count in [*range(1, 300), 97**3, 31**5, 2**31 - 1, 2**33]:
        chosen = plan.make(np.dtype("complex128"), count, False, 1, 1 << 20, features)
        radices = [radix for each in chosen.passes for radix in each]
        assert math.prod(radices) == chosen.size
        assert max(radices, default=1) <= plan.largest_prime(features)
        assert chosen.size == count or 2 * count - 1 <= chosen.size < 3 * count


def test_small_transforms_share_a_kernel():
    x = ca.asarray(sample((2, 30), "complex64"))
    ca.fft.fft(x)
    with ca.profile() as profile:
        for n in (5, 12, 29, 30):
            ca.fft.ifft(x, n)
        ca.fft.fft2(x)
    assert (profile.launches, profile.compiles) == (6, 0)


def test_tables_are_kept_within_bounds(altered, monkeypatch):
    def uploads(n):
        with ca.profile() as profile:
            ca.fft.fft(x, n)
        return profile.bytes_to_device > 0

    monkeypatch.setattr(axis, "_MOST_PLANS", 2)
    with altered("cpu", local_memory=1032):
        x = ca.asarray(sample(8, "complex64"))
        assert [uploads(n) for n in (4, 5, 4, 6, 4, 5)] == [True, True, False, True, False, True]
        monkeypatch.setattr(axis, "_MOST_BYTES", 1)
        assert [uploads(n) for n in (7, 7, 5)] == [True, True, True]


def test_tables_give_way_to_the_pool(altered):
    with altered("cpu", local_memory=1040) as device:
        pool = ca.get_default_memory_pool()

        def leave_tables():
            ca.fft.fft(ca.ones(101, "complex64")).get()
            device.synchronize()
            return pool.used_bytes()

        assert leave_tables() > 0
        pool.free_all_blocks()
        assert pool.total_bytes() == 0

        assert leave_tables() > 0
        pool.set_limit(1 << 20)
        assert ca.empty(1 << 20, "uint8").nbytes == pool.get_limit()

        pool.set_limit(1 << 15)  # whose share for tables is too small for these
        assert leave_tables() == 0
        pool.set_limit(0)

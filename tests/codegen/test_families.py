"""Every kernel family at sizes that fit no vector, tile or work-group, also where a group is one work-item.

Oclgrind's buffers have their exact sizes, so a stray access or a race fails a test like a wrong value.
"""

import functools
import math
import re

import numpy as np
import pytest
import variants
from comparing import check, sample

import clarray as ca
from clarray.codegen.library.linalg import blocking
from clarray.codegen.library.sort import networks

LONE = {"max_work_group_size": 1, "max_work_item_sizes": (1, 1, 1)}
MODELS = {
    "gpu": {},
    "lone-gpu": LONE,
    "lone-cpu": LONE | {"is_cpu": True, "vector_widths": (16, 16, 8, 4)},  # as Apple's is
}


@functools.cache
def variant_of(device, model):
    return variants.variant(device, **MODELS[model])


def whole(*shape, dtype="float32"):
    """Small whole numbers, whose sums are exact in any order."""
    return (sample(shape, "int8", seed=shape[0]) % 9 - 4).astype(dtype)


def dominant(*shape):
    return whole(*shape) + 4 * shape[-1] * np.eye(*shape[-2:], dtype="float32")


def quantized_product(xp, codes, x):
    if xp is np:
        return (codes * np.float32(0.5)) @ x, x[: len(codes)] @ (codes * np.float32(0.5))
    weights = codes.decorate(ca.TensorInfo(codes.shape, "int8", quantization=ca.Quantization(0.5)))
    return weights @ x, x[: len(codes)] @ weights


def spectra(xp, a):
    return xp.linalg.eigvalsh(a + a.T), xp.linalg.svdvals(a[1:]), abs(xp.linalg.qr(a[:, 1:], "r"))


#: A pattern for the name of a kernel that must run, the program, and its inputs at each size.
EXACT = {
    "map": ("map", lambda xp, a: a[1:] * 3 + a[:-1], [[whole(n, dtype="int8")] for n in (2, 18, 260)]),
    "tiled map": ("tiled", lambda xp, a, b: a + b.T, [[whole(17, 33), whole(33, 17)]]),
    "reduce": ("reduce", lambda xp, a: (a.sum(0), a.argmax(1)), [[whole(5, 67)], [whole(67, 5)]]),
    "split reduce": ("reduce", lambda xp, a: a.sum(), [[whole(8209)]]),
    "scan": ("scan", lambda xp, a: (a.cumsum(0), a.cumsum()), [[whole(61, 17, dtype="int64")]]),
    "sort": ("move_keys|sort_rows", lambda xp, a: a.argsort(stable=True), [[whole(2, 259, dtype="int8")]]),
    "network": ("sort_in", lambda xp, a: a.argsort(stable=True), [[whole(19, 13, dtype="int8")]]),
    "search": ("search", lambda xp, a: xp.arange(-3, 4).searchsorted(a), [[whole(67, dtype="int64")]]),
    "count": (
        "count_values|total_by_bin",
        lambda xp, a: xp.bincount(a + 4, minlength=37),
        [[whole(259, dtype="int8")]],
    ),
    "fold": ("fold", lambda xp, a: xp.divide.accumulate(a + 5), [[whole(5, 67)]]),
    "products": ("product", lambda xp, a, b: a @ b + 1, [[whole(17, 9), whole(9, 35)]]),
    "quantized": ("quantized", quantized_product, [[whole(19, 40, dtype="int8"), whole(40)]]),
}
ROUNDED = {
    "fft": ("fft", lambda xp, a: xp.fft.fft(a), [[whole(3, n, dtype="complex64")] for n in (15, 37)]),
    "lu": ("solve", lambda xp, a: xp.linalg.solve(a, a[..., :1] + 1), [[dominant(3, 5, 5)]]),
    "lu in panels": ("panel", lambda xp, a: xp.linalg.solve(a, a[0] + 1), [[dominant(19, 19)[::-1]]]),
    "cholesky": ("factor", lambda xp, a: xp.linalg.cholesky(a), [[dominant(3, 5, 5)]]),
    "orthogonal": ("panel", spectra, [[whole(5, 5)]]),
}


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("family", EXACT | ROUNDED)
def test_a_family_gives_numpy_s_values(device, monkeypatch, family, model):
    monkeypatch.setattr(blocking, "choose", lambda *_: blocking.Blocking(8, 4, 8, 50, 1))  # 19 is large
    if family == "sort":
        monkeypatch.setattr(networks, "longest", lambda *_: 0)
    name, program, sizes = (EXACT | ROUNDED)[family]
    with variant_of(device, model) as variant, ca.profile() as profile:
        for inputs in sizes:
            check(program, *inputs, atol=1e-4 * (family in ROUNDED))
    assert any(re.search(name, run.name) for run in profile.kernels)
    assert max(math.prod(run.local_size) for run in profile.kernels) <= variant.features.max_work_group_size


def test_random_numbers_are_the_same_on_each_model(device):
    def draws(model):
        with variant_of(device, model):
            rng = ca.random.default_rng(5)
            return rng.random(67, "float32").tolist(), rng.integers(0, 7, 67, "int8").tolist()

    floats, integers = draws("gpu")
    assert (len(set(floats)), set(integers)) == (67, set(range(7)))
    assert draws("lone-gpu") == draws("lone-cpu") == (floats, integers)


@pytest.mark.slow
@pytest.mark.parametrize("length", [64, 75, 2100])
def test_a_cpu_walks_along_rows(each_device, length):
    def program(xp, x, row):
        x[1:, :, 1:] += row
        return x, x * row[0] - x[:1]

    check(program, sample((3, 2, length + 1)), sample(length, seed=1))

"""Matrix products, plain and quantized. A CPU gets an eighth of each long side."""

import functools

import ml_dtypes  # noqa: F401  (NumPy learns the name bfloat16 from it)
import numpy as np
import pytest

import clarray as ca
from benchmarks.peers import library
from clarray.spec.stored_types import STORED_TYPES

_CHECKED_ROWS = 64
_TOLERANCES = {"bfloat16": 8e-3, "float16": 1e-3, "float32": 1e-5, "float64": 1e-13}

SHAPES = {
    **{
        f"{dtype} {side}": (dtype, (side, side), (side, side))
        for side in (8192, 8191, 1000)
        for dtype in ("float32", "float64", "float16", "bfloat16")
    },
    "matrix-vector": ("float32", (8192, 8192), (8192,)),
    "vector-matrix": ("float32", (8192,), (8192, 8192)),
    "batched 16 x 16": ("float32", (65536, 16, 16), (65536, 16, 16)),
    "skinny": ("float32", (1 << 20, 256), (256, 10)),
    "long": ("float32", (128, 1 << 20), (1 << 20, 128)),
}
WEIGHTS = {"int8": {"axis": 0}, "int4": {"block_size": 32}, "uint4": {"block_size": 32}}
WEIGHTS |= {name: {} for name, stored in STORED_TYPES.items() if stored.scale}


def is_cpu():
    return ca.current_device().features.is_cpu


def sized(shape):
    return tuple(n // 8 if is_cpu() and n > 1000 else n for n in shape)


@functools.lru_cache(maxsize=2)  # the libraries take turns at one case
def host_input(shape, dtype, seed):
    return (np.random.default_rng(seed).random(sized(shape), np.float32) - 0.5).astype(dtype)


def assert_near(got, left, right, tolerance):
    """Only some rows of a matrix are checked."""
    rows = slice(_CHECKED_ROWS if left.ndim == 2 else None)
    wanted = left[rows].astype("f8") @ right.astype("f8")
    assert np.linalg.norm(got[rows] - wanted) <= tolerance * np.linalg.norm(wanted)


@pytest.mark.parametrize("case", SHAPES)
def test_products(measure, case, name):
    dtype, *shapes = SHAPES[case]
    if dtype == "float16" and name == "numpy":
        pytest.skip("NumPy has no fast product of float16")
    if dtype == "bfloat16" and name != "clarray":
        pytest.skip("it is compared with our float16")
    peer = library(name)
    hosts = [host_input(shape, dtype, seed) for seed, shape in enumerate(shapes)]
    a, b = map(peer.to_device, hosts)
    row = f"{dtype} {len(a)}" if case.startswith(dtype) else case
    measure(
        "products",
        row,
        name,
        lambda: a @ b,
        lambda got: assert_near(peer.to_host(got), *hosts, _TOLERANCES[dtype]),
    )


def random_blocks(stored, shape):
    """Most block types can only be read, and any bytes will do if the float16 factors are modest."""
    random = np.random.default_rng(0)
    raw = random.integers(
        256, size=(shape[0] * shape[1] // 8 // stored.block, stored.block_bytes), dtype="u1"
    )
    for factor in filter(None, (stored.scale, stored.offset)):
        raw[:, factor.start : factor.start + 2].view("f2")[:, 0] = random.uniform(-0.01, 0.01, len(raw))
    return ca.tile(ca.asarray(raw), (8, 1)).decorate(ca.TensorInfo(shape, stored.name))


@pytest.mark.parametrize("weights", WEIGHTS)
def test_quantized_weights_times_a_vector(measure, weights, name):
    """The peer has the weights in the narrowest type that it multiplies quickly."""
    peer = library(name)
    dtype = "float16" if name == "cupy" else "float32"
    rows, vector = host_input((4096, 32768), "float32", 0), host_input((32768,), "float32", 1)
    w, x = peer.xp.tile(peer.to_device(rows.astype(dtype)), (8, 1)), peer.to_device(vector.astype(dtype))
    if name == "clarray":
        stored = STORED_TYPES[weights]
        w = random_blocks(stored, w.shape) if stored.scale else ca.quantize(w, weights, **WEIGHTS[weights])

    def check(got):
        assert_near(peer.to_host(got), peer.to_host(w[:_CHECKED_ROWS]), peer.to_host(x), _TOLERANCES[dtype])

    measure(f"weights {len(w)}", weights, name, lambda: w @ x, check)


def test_bytes_by_bytes(measure):
    a, b = (ca.quantize(host_input((8192, 8192), "float32", n), "int8", axis=n) for n in (0, 1))
    measure(
        "products",
        f"int8 {len(a)}",
        "clarray",
        lambda: a @ b,
        lambda got: assert_near(got.get(), a.get(), b.get(), 1e-6),
    )

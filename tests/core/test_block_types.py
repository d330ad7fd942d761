"""GGUF's block types, and the kernel for quantized matrices times vectors."""

import pickle

import numpy as np
import pytest
from blocks import BLOCK_TYPES, gguf_tensor
from comparing import assert_same, sample
from conftest import RUNS_LARGE

import clarray as ca
from clarray.codegen.library.quantized import product
from clarray.spec.stored_types import STORED_TYPES


def assert_product(actual, left, right):
    """Each sum is as good as its terms allow."""
    left, right = left.astype("f8"), right.astype("f8")
    assert actual.flags.c_contiguous
    assert (abs(actual.get() - left @ right) <= 4e-7 * (abs(left) @ abs(right))).all()


@pytest.fixture
def use(monkeypatch):
    """Sets parameters of the kernel, under a tuner of its own, so that no earlier launch is reused."""
    usual = product._parameters
    with ca.Tuner():
        yield lambda **own: monkeypatch.setattr(product, "_parameters", lambda *x: (usual(*x)[0] | own, {}))


def test_every_type_is_tested():
    assert set(BLOCK_TYPES) == {name for name, stored in STORED_TYPES.items() if stored.scale}


@pytest.mark.slow
@pytest.mark.parametrize("name", BLOCK_TYPES)
def test_values_have_the_bits_of_gguf(each_device, name):
    factors = [0.3, -0.0, 6e-8, -65504, np.inf, 0, -1.7]
    q, values = gguf_tensor(name, (7, 256 if "k" in name or "xs" in name else 32), 6, factors)
    got, is_nan = q.get(), np.isnan(values)
    np.testing.assert_array_equal(np.isnan(got), is_nan)
    np.testing.assert_array_equal(got.view("u4")[~is_nan], values.view("u4")[~is_nan])
    with pytest.raises(ValueError, match="read-only"):
        q[0] = 1


@pytest.mark.slow
@pytest.mark.parametrize("name", BLOCK_TYPES)
def test_times_vectors(each_simulator, name):
    q, values = gguf_tensor(name, (1031, 2304) if RUNS_LARGE else (11, 512))
    x, y = sample(q.shape[1]), sample(q.shape[0] - 2)
    with ca.profile() as counts:
        assert_product(q @ x, values, x)
        assert_product(y @ q[2:], y, values[2:])
    assert [run.name for run in counts.kernels].count("quantized_product") == 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["iq4_nl", "q4_k"])
def test_times_vectors_on_the_real_device(real_device, name):
    q, values = gguf_tensor(name, (70, 512), 2, [0.3, 6e-8, -65504, -1e-5, 0])
    x = sample((6, 512))
    assert_product(x @ q.T, x, values.T)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "skipped", "parameters"),
    [
        ("q4_k", 2, {}),
        ("q5_k", 4, {"unit": 16, "rounds": 2}),
        ("q6_k", 2, {"unit": 64}),
        ("q6_k", 0, {"local": (8,), "rounds": 2}),
        ("q3_k", 0, {"local": (4,), "items": 8, "rounds": 2}),
        ("q2_k", 6, {"local": (16,), "rounds": 2}),
        ("q5_0", 2, {"unit": 32, "local": (1,)}),
        ("q5_1", 8, {"unit": 8, "items": 1}),
        ("q8_0", 2, {"unit": 32, "rounds": 4}),
        ("q4_0", 0, {"unit": 16}),
    ],
)
def test_any_alignment_and_parameters(use, name, skipped, parameters):
    use(**parameters)
    (q, values), x = gguf_tensor(name, (3, 1280), skipped), sample(1280)
    assert_product(q @ x, values, x)


def test_many_vectors_and_long_lines(each_simulator):
    q, values = gguf_tensor("q4_1", (5, 2112))
    x, y = sample((2, 3, 64)), sample((2, 5))
    assert_product(x @ q[:, 32:96].T, x, values[:, 32:96].T)
    assert_product(q[:, :64] @ x[0].T, values[:, :64], x[0].T)
    assert_product(y @ q, y, values)


@pytest.mark.slow
def test_work_on_the_result_joins_the_kernel(each_simulator, use):
    use(local=(2,))
    (q, values), x, bias = gguf_tensor("q4_0", (515, 32)), sample((2, 32)), sample(515)
    on_device, offsets = ca.asarray(x), ca.asarray(bias)
    plain = (on_device * 2 @ q.T).get()
    with ca.profile() as counts:
        fused = ca.maximum(on_device * 2 @ q.T * 0.3 + offsets, 0).get()
    assert [run.name for run in counts.kernels] == ["map_multiply", "quantized_product"]
    np.testing.assert_array_equal(fused, np.maximum(plain * np.float32(0.3) + bias, 0))
    assert_product(ca.asarray(plain), x * 2, values.T)


def test_pending_operands_are_computed_once(use):
    use(local=(2,))
    codes, x = sample((1024, 8), "int8"), sample(8)
    info = ca.TensorInfo(codes.shape, "int8", quantization=ca.Quantization(0.5))
    result = (ca.asarray(codes) // 2).decorate(info) @ (ca.asarray(x) + 1) * 2
    assert_product(result, codes // 2, x + 1)


def test_views_and_pickles():
    q, values = gguf_tensor("q6_k", (3, 512))
    twin = pickle.loads(pickle.dumps(q[1:, 256:].T))
    assert twin.info.dtype == "q6_k"
    assert_same(twin[::-7, 1], values[2, 256:][::-7])


@pytest.mark.parametrize("call", [lambda: ca.TensorInfo(256, "iq2_xxs"), lambda: ca.quantize([1.0], "q8_k")])
def test_an_unknown_type_lists_ours(call):
    with pytest.raises((TypeError, ValueError), match=r"q4_0, q4_1, .* iq4_nl"):
        call()

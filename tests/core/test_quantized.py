"""Quantized views, against ONNX's reference evaluator and the gguf package."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from blocks import BLOCK_TYPES, gguf_tensor
from comparing import assert_same, sample
from conftest import RUNS_LARGE

import clarray as ca
from clarray.core.primitives import indirect

LIMITS = {
    "uint8": (0, 255),
    "int8": (-128, 127),
    "uint16": (0, 65535),
    "int16": (-32768, 32767),
    "uint4": (0, 15),
    "int4": (-8, 7),
}
#: The axis, the block size and the shape of the scales, for a tensor of 5 x 7.
GRAINS = [(None, None, ()), (0, None, (5,)), (-1, None, (7,)), (1, 3, (5, 3)), (0, 2, (3, 7))]


def onnx_run(operator, inputs, **attributes):
    onnx = pytest.importorskip("onnx")
    from onnx.reference import ReferenceEvaluator

    names, outputs = list(inputs), ["y", "scale", "zero"][: 3 if operator.startswith("Dynamic") else 1]
    given = {name: value for name, value in attributes.items() if value is not None}
    node = onnx.helper.make_node(operator, names, outputs, **given)
    return ReferenceEvaluator(node, opsets={"": 21}).run(None, inputs)


def as_codes(values, stored):
    """In the dtype that ONNX has for a stored type."""
    return np.asarray(values).astype(
        getattr(pytest.importorskip("ml_dtypes"), stored) if "4" in stored else stored
    )


def parameters(stored, shape, seed=0):
    rng, (low, high) = np.random.default_rng(seed), LIMITS[stored]
    scale = np.asarray(rng.uniform(2, 9, shape) / (high - low), "float32")
    return scale, np.asarray(rng.integers(low, high, shape, endpoint=True))


def codes_of(q):
    with q.map() as host:
        if q.info.dtype not in ("int4", "uint4"):
            return host.copy()
        nibbles = np.stack([host.reshape(-1) & 15, host.reshape(-1) >> 4], 1).astype("int8")
    return (nibbles if q.info.dtype == "uint4" else (nibbles ^ 8) - 8).reshape(-1)[: q.size].reshape(q.shape)


def made(stored="int8", shape=(6, 8), **grain):
    if stored in BLOCK_TYPES:
        return gguf_tensor(stored, shape)
    q = ca.quantize(sample(shape, seed=len(stored)), stored, **grain)
    return q, q.get()


@pytest.mark.parametrize(
    ("stored", "axis", "block_size", "shape"),
    [(stored, *GRAINS[number % 5]) for number, stored in enumerate(LIMITS)]
    + [(stored, *grain) for stored in ("int8", "uint4") for grain in GRAINS],
)
def test_onnx_rules(stored, axis, block_size, shape):
    (scale, zero), x = parameters(stored, shape), sample((5, 7))
    x[0, :4] = [0.5 * scale.flat[0], 1.5 * scale.flat[0], 1e4, -1e4]
    inputs = {"scale": scale, "zero": as_codes(zero, stored)}
    (codes,) = onnx_run("QuantizeLinear", {"x": x, **inputs}, axis=axis, block_size=block_size)
    (values,) = onnx_run("DequantizeLinear", {"x": codes, **inputs}, axis=axis, block_size=block_size)
    q = ca.quantize(x, stored, ca.Quantization(scale, zero, axis, block_size))
    np.testing.assert_array_equal(codes_of(q), codes.astype("int32"))
    assert_same(q, values)
    assert (q.dtype, str(q.info.dtype)) == (np.float32, stored)


@pytest.mark.parametrize("real", ["float16", "bfloat16", "float64"])
def test_the_scales_give_the_real_type(each_device, real):
    codes, scale = sample((3, 20), "int8"), np.array([0.1, -3, 0.7], real)
    q = ca.asarray(codes).decorate(ca.TensorInfo((3, 20), "int8", quantization=ca.Quantization(scale, 3, 0)))
    assert_same(q, (codes.astype("int32") - 3).astype(real) * scale[:, None])


def test_found_parameters_are_onnx_s():
    x = sample((9, 4)) + 1
    codes, scale, zero = onnx_run("DynamicQuantizeLinear", {"x": x})
    with ca.profile() as counts:
        q = ca.quantize(ca.asarray(x), "uint8")
    assert counts.bytes_to_host == 0
    assert q.info.quantization == ca.Quantization(float(scale), int(zero))
    np.testing.assert_array_equal(codes_of(q), codes)


@pytest.mark.parametrize(("stored", "grain"), [("int8", {"axis": 0}), ("uint4", {"block_size": 4})])
def test_found_parameters_cover_the_finite_values(stored, grain):
    x = sample((4, 10))
    x[0], x[1, :3] = 0, [np.nan, np.inf, -np.inf]
    q = ca.quantize(x, stored, **grain)
    got, step = q.get(), 8 / (LIMITS[stored][1] - LIMITS[stored][0])
    assert np.isfinite(got).all()
    assert not got[0].any()
    assert got[1, 0] == 0
    assert got[1, 1] == got[1, :4].max()
    assert np.abs(got - x)[np.isfinite(x)].max() <= step / 2 * 1.01


@pytest.mark.parametrize("name", ["q8_0", "q4_0"])
def test_gguf_blocks_are_made_as_gguf_makes_them(name):
    gguf, x = pytest.importorskip("gguf"), sample((3, 64))
    x[0, :32], x[1, :3] = 0, [127, 0.5, -2.5]
    with ca.quantize(x, name).map() as raw:
        np.testing.assert_array_equal(raw, gguf.quants.quantize(x, gguf.GGMLQuantizationType[name.upper()]))


VIEWS = {
    "transposed": lambda x: x.T,
    "rows": lambda x: x[::-2],
    "blocks": lambda x: x[1:, 32:].T,
    "row": lambda x: x[2],
    "column": lambda x: x[:, 37, None],
    "element": lambda x: x[1, 35, ...],
    "split": lambda x: x.reshape(2, 2, 64)[1],
    "broadcast": lambda x: np.broadcast_to(x[1], (2, 64)),
    "cut": lambda x: x[:, 3:40:2],
    "flat": lambda x: x.reshape(-1)[60:70],
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stored", "grain", "undescribed"),
    [
        ("int8", {}, ""),
        ("uint8", {"axis": 0}, "flat"),
        ("uint4", {"block_size": 16}, "cut flat"),
        ("q4_0", {}, "column element cut flat"),
    ],
)
def test_views_carry_their_scales(stored, grain, undescribed):
    q, values = made(stored, (4, 64), **grain)
    for name, view in VIEWS.items():
        assert_same(view(q), view(values))
        if name in undescribed.split():
            with pytest.raises(ValueError, match="TensorInfo"):
                _ = view(q).info
        else:
            assert_same(q.decorate(view(q).info), view(values))


@pytest.mark.slow
@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x: xp.where(x > 0, x, -x * x),
        lambda xp, x: x.max(0),
        lambda xp, x: x - x.max(1, keepdims=True),
        lambda xp, x: x[[3, 0, 3]],
        lambda xp, x: x[x > 0],
        lambda xp, x: x[2, 3],
        lambda xp, x: xp.sort(x, None),
        lambda xp, x: xp.concatenate([x, x.T.T]),
        lambda xp, x: xp.cumsum(x, 1),
        lambda xp, x: xp.fft.rfft(x),
        lambda xp, x: xp.linalg.solve(x[:, :6], x[:, 7]),
        lambda xp, x: xp.einsum("ij,kj", x, x),
        lambda xp, x: x.byteswap().byteswap(),
    ],
)
def test_any_operation_reads_one(function):
    q, values = made("uint4", block_size=3)
    assert_same(function(ca, q), function(np, values), atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "function",
    [
        lambda q, x: (q * q).sum(),
        lambda q, x: q.T.max(0) + q.min(1),
        lambda q, x: q[[1, 5]],
        lambda q, x: np.fft.rfft(q[0, :8]),
        lambda q, x: q @ x,
        lambda q, x: x.T[0] @ q.T,
    ],
)
def test_no_float_copy_is_made(function):
    (q, values), x = made("int4", (32, 64), axis=1), ca.ones((64, 5), "float32") + 0
    ca.synchronize()
    before = ca.get_default_memory_pool().used_bytes()
    with ca.profile() as counts:
        result = function(q, x)
    assert counts.peak_bytes - before < values.nbytes / 4
    assert_same(result, function(values, x.get()), rtol=1e-5, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("stored", ["int8", "int4"])
def test_writes_round_and_saturate(each_simulator, stored):
    q, (low, high) = ca.quantize(np.zeros((3, 5)), stored, ca.Quantization(0.5, 1)), LIMITS[stored]
    expected = np.zeros((3, 5), "float32")

    def write(xp, x, settle):
        for change in (
            lambda: x.__setitem__((0, slice(1, None)), xp.asarray([0.25, 0.75, 1e9, -np.inf])),
            lambda: x.__setitem__((slice(1, None), slice(None, None, 2)), 1.1),
            lambda: x.__iadd__(x[::-1]),
            lambda: x.__setitem__(([2, 1, 2], [1, 0, 1]), xp.asarray([1, np.nan, -2])),
            lambda: x.__setitem__(x > 1.5, -1),
        ):
            change()
            settle()

    def settle():
        expected[...] = (np.clip(np.rint(np.nan_to_num(expected.astype("f8") * 2)) + 1, low, high) - 1) / 2

    write(np, expected, settle)
    write(ca, q, lambda: None)
    np.testing.assert_array_equal(q.get(), expected)


def test_reads_and_writes_through_other_views_keep_their_order():
    codes = ca.arange(8, dtype="int8")
    q = codes.decorate(ca.TensorInfo(8, "int8", quantization=ca.Quantization(2.0)))
    before = q + 0
    codes[1:] = q[:-1]
    between = q + 0
    codes += 1
    del codes
    assert_same(before, np.arange(8, dtype="float32") * 2)
    assert_same(between, np.float32([0, 0, 4, 8, 12, 16, 20, 24]))
    assert_same(q, np.float32([2, 2, 6, 10, 14, 18, 22, 26]))


def test_scales_are_copied_and_are_in_no_kernel():
    scale, codes = np.float32([1, 2, 3]), ca.ones(3, "int8")
    q = codes.decorate(ca.TensorInfo(3, "int8", quantization=ca.Quantization(scale, 0, 0)))
    scale *= 2
    assert_same(q, np.float32([1, 2, 3]))
    with ca.profile() as counts:
        other = codes.decorate(ca.TensorInfo(3, "int8", quantization=ca.Quantization(scale, -1, 0)))
        assert_same(other, np.float32([4, 8, 12]))
    assert counts.compiles == 0


def test_requantizing():
    q, values = made("int8", axis=0)
    wanted = ca.Quantization(0.5, 8)
    assert_same(ca.quantize(q, "uint4", wanted), ca.quantize(values, "uint4", wanted).get())
    assert ca.dequantize(q).info == ca.TensorInfo(q.shape, "float32")


MATRICES = [
    ("int8", {"axis": 0}),
    ("uint8", {"axis": 1}),
    ("uint8", {}),
    ("int4", {"block_size": 32}),
    ("uint4", {"block_size": 8}),
    ("uint4", {"axis": 0, "block_size": 2}),
    ("int16", {}),
]


def assert_near(actual, expected):
    assert (actual.shape, actual.flags.c_contiguous) == (expected.shape, True)
    error = np.linalg.norm(actual.get().astype("f8") - expected)
    assert error <= 10 * float(ca.finfo(actual.dtype).eps) * np.linalg.norm(expected)


@pytest.mark.slow
@pytest.mark.parametrize(("stored", "grain"), MATRICES)
def test_times_vectors(each_simulator, stored, grain):
    q, values = made(stored, (1031, 2304) if RUNS_LARGE else (5, 256), **grain)
    values = values.astype("f8")
    x, y = sample((q.shape[1], 2)), sample(q.shape[0] - 2)
    assert_near(q @ ca.asarray(x), values @ x)
    assert_near(ca.asarray(y) @ q[2:], y @ values[2:])
    if RUNS_LARGE:
        assert_near(q @ q[:130].T, values @ values[:130].T)


def test_times_vectors_on_the_real_device(real_device):
    q, values = made("q4_0", (70, 64))
    assert_near(q @ ca.asarray(values[0]), values @ values[0].astype("f8"))
    assert_near(ca.asarray(values[:, 0]) @ q, values[:, 0] @ values.astype("f8"))


@pytest.mark.parametrize("stored", ["int8", "uint4"])
def test_lines_that_start_at_any_even_byte(stored):
    q, values = made(stored, (3, 44), axis=0)
    x = sample(40)
    product = q[:, 4:] @ x
    assert "quantized_product" in ca.explain(product)
    assert_near(product, values[:, 4:] @ x.astype("f8"))


@pytest.mark.parametrize(
    ("real", "shape", "block_size"),
    [("f2", (5, 2), 8), (ca.bfloat16, (5, 2), 8), ("f2", 16, None), (ca.bfloat16, 16, None)],
)
def test_weights_of_16_bits_times_a_vector(each_simulator, real, shape, block_size):
    scales = ca.Quantization(sample(shape).astype(real), 3, 1, block_size)
    q, x = ca.quantize(sample((5, 16)), "uint4", scales), sample(16).astype(real)
    assert q.dtype == (q @ x).dtype == real
    assert_near(q @ x, q.get().astype("f8") @ x.astype("f8"))
    assert_near(q @ x.astype("f4"), q.get().astype("f8") @ x.astype("f8"))


@pytest.mark.parametrize(("left", "right"), [("int8", "int8"), ("uint8", "int8"), ("uint8", "uint8")])
def test_bytes_by_bytes_are_summed_in_int32(left, right):
    m, k, n = (300, 500, 270) if RUNS_LARGE else (6, 9, 7)
    (a, first), (b, second) = made(left, (m, k), axis=0), made(right, (k, n), axis=1)
    product = a @ b
    assert "int sums[" in ca.explain(product) or ca.current_device().features.is_cpu
    assert_near(product, first.astype("f8") @ second)


def test_a_sum_that_int32_cannot_hold(real_device):
    codes = ca.full((2, 140_000), -128, "int8")
    q = codes.decorate(ca.TensorInfo(codes.shape, "int8", quantization=ca.Quantization(1.0)))
    assert_same(q @ q.T, np.full((2, 2), 128 * 128 * 140_000, "float32"), rtol=1e-6)


@pytest.mark.parametrize(("stored", "grain"), [("uint8", {}), ("int4", {"block_size": 16}), ("q8_0", {})])
def test_pickles_and_copies_stay_quantized(stored, grain):
    q, values = made(stored, (3, 64), **grain)
    for twin in (pickle.loads(pickle.dumps(q[1:].T)), copy.deepcopy(q[1:].T)):
        assert twin.info.dtype == q.info.dtype
        assert not ca.shares_memory(twin, q)
        assert_same(twin, values[1:].T)
    assert_same(pickle.loads(pickle.dumps(q.reshape(-1)[60:70])), values.reshape(-1)[60:70])


def test_a_stored_pickle_loads():
    q = pickle.loads((Path(__file__).parent / "data" / "quantized-v1.pickle").read_bytes())
    assert q.info == ca.TensorInfo((2, 3), "int4", quantization=ca.Quantization([0.5, 2], [1, -1], 0))
    assert_same(q, np.float32([[0, 0.5, 1], [2, -4, 16]]))


def test_it_prints_what_it_is():
    q = ca.quantize([0.5, 1], "int8", ca.Quantization(0.5))
    assert repr(q) == (
        "array([0.5, 1. ], dtype=float32,\n"
        "      stored='int8', quantization=Quantization(scale=0.5, zero_point=0))"
    )


def test_empty():
    q = ca.quantize(np.zeros((0, 5), "float32"), "uint4", block_size=2)
    assert_same(q.sum(0), np.zeros(5, "float32"))


@pytest.mark.parametrize(
    "call",
    [
        lambda: ca.Quantization(0.0),
        lambda: ca.Quantization(1e-60),
        lambda: ca.Quantization(np.nan),
        lambda: ca.Quantization(ca.asarray([1, np.inf]), axis=0),
        lambda: ca.Quantization(1j),
        lambda: ca.Quantization(1.0, 0.5),
        lambda: ca.Quantization([1, 2]),
        lambda: ca.Quantization([1, 2], [0, 0, 0], 0),
        lambda: ca.Quantization([1, 2], block_size=0),
        lambda: ca.TensorInfo(3, "int8", quantization=ca.Quantization([1, 2], axis=0)),
        lambda: ca.TensorInfo(2, "int8", quantization=ca.Quantization([1, 2], axis=1)),
        lambda: ca.TensorInfo((2, 5), "int8", quantization=ca.Quantization(np.ones((2, 2)), block_size=2)),
        lambda: ca.TensorInfo(2, "int4", quantization=ca.Quantization(1, 8)),
        lambda: ca.TensorInfo(2, "uint8", quantization=ca.Quantization([1, 1], ca.asarray([0, -1]), 0)),
        lambda: ca.TensorInfo(2, "float32", quantization=ca.Quantization(1)),
        lambda: ca.TensorInfo(32, "q4_0", quantization=ca.Quantization(1)),
        lambda: ca.TensorInfo((32, 16), "q4_0"),
        lambda: ca.TensorInfo(32, "q4_0", offset=1),
        lambda: ca.TensorInfo(2, ">i2"),
        lambda: ca.quantize([1.0], "uint4", ca.quantize([-9.0, 1], "uint8").info.quantization),
        lambda: ca.quantize([1.0], "int32"),
        lambda: ca.quantize([1.0], "int8", ca.Quantization(1), axis=0),
        lambda: ca.quantize(np.ones(256), "q4_k"),
        lambda: ca.quantize([1.0], "int8").view("int32"),
    ],
)
def test_bad_input(call):
    with pytest.raises(ValueError):
        call()


def test_wide_places_stay_outside_a_narrow_tensor(monkeypatch):
    monkeypatch.setattr(indirect, "index_dtype", lambda array: np.dtype("int64"))
    q = ca.quantize(np.zeros(8), "int8", ca.Quantization(1))
    q[ca.asarray([5, 5, 7])] = [1, 2, 3]
    assert q[ca.arange(8)].tolist() == [0, 0, 0, 0, 0, 2, 0, 3]


@pytest.mark.parametrize("real", ["float16", "bfloat16"])
def test_a_masked_write_keeps_codes_that_16_bits_cannot_tell_apart(real):
    raw = ca.asarray([30001, 20003, 5], "int16")
    q = raw.decorate(ca.TensorInfo(3, "int16", quantization=ca.Quantization(np.array(0.01, real))))
    q[ca.asarray([False, False, True])] = 0
    assert raw.tolist() == [30001, 20003, 0]


@pytest.mark.parametrize("stored", ["int8", "uint4"])
def test_the_largest_floats_stay_finite(stored):
    x = np.float32([1, -1]) * np.finfo("float32").max
    assert_same(ca.quantize(x, stored), x, rtol=0.13)


def test_scales_far_apart():
    a, b = (ca.quantize(np.full((8, 8), value, "float32"), "int8") for value in (1e37, 1e-30))
    assert_same(a @ b, np.full((8, 8), 8e7, "float32"), rtol=1e-5)


def test_a_copy_has_no_gaps_and_no_repeats():
    q, values = made("uint4", (16, 16), axis=1)
    twin = copy.deepcopy(ca.broadcast_to(q[0], (2, 16)))
    twin[0] = 0
    assert_same(twin[1], values[0])
    assert copy.deepcopy(q[:, 3]).info.strides == (0.5,)

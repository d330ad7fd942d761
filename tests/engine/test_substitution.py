"""Fusion through views: how many kernels a step takes, and that it has NumPy's bits."""

import dataclasses

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca
from clarray.engine.execute.planner import Planner
from clarray.engine.schedule import fusion, fusion_costs, plan
from clarray.engine.tape.recorder import tape_of

HELPERS = """
def lap(u): return xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1) - 4 * u
def inner(u): return u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
def written(u, key, value): u[key] = value; return u
def twice(f, u): return f(u, u)
windows = xp.lib.stride_tricks.sliding_window_view
"""


def launches(expression, shape=(24, 72), dtype="float32", rtol=0):
    hosts = {"a": sample(shape, dtype), "b": sample(shape, dtype, seed=1)}
    ours, theirs = ({"xp": xp, **{name: xp.array(x) for name, x in hosts.items()}} for xp in (ca, np))
    for scope in (ours, theirs):
        exec(HELPERS, scope)
    with ca.profile() as counts:
        results = eval(f"({expression},)", ours)
    for result, wanted in zip(results, eval(f"({expression},)", theirs), strict=True):
        assert_same(result, wanted, rtol, rtol and rtol * abs(wanted).max())
    return counts.launches


ONE_KERNEL = [
    "a + lap(a) * b, b - lap(b)",
    "lap(lap(a) - a)",
    "inner(xp.pad(a, 1, constant_values=3))",
    *(f"inner(xp.pad(a * b, 1, {mode!r}))" for mode in ("edge", "wrap", "reflect", "symmetric")),
    "xp.pad(a + 1, ((30, 2), (0, 150)), 'reflect')",
    "xp.add(*xp.gradient(a * b))",
    "xp.diff(xp.where(a[:, 1:] > 0, b[:, 1:], b[:, :-1]) * 2, axis=1)",
    "a * b + xp.concatenate([-a[:, 36:], a[:, :36]], axis=1)",
    "xp.stack([a + 1, b * 2, a - b], axis=-1)",
    "xp.stack([a + 1, b * 2])[1, ::-1] + 1",
    "xp.roll(a * 2, (12, 36), (0, 1)) + b",
    "(a * b).T[::2, 1:] + 1",
    "(a * b).reshape(8, -1)[:, 1:] - 1",
    "written(xp.zeros_like(a), (slice(1, -1), slice(1, -1)), inner(a)) + b",
    "(u := a - xp.roll(b, 1, 0)), b + xp.roll(u, -1, 0)",
]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(24, 72), (27, 72)])
@pytest.mark.parametrize("expression", ONE_KERNEL)
def test_a_step_is_one_kernel(each_device, expression, shape):
    if "reshape" in expression:
        shape = (24, 72)
    assert launches(expression, shape) == 1


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "float16", "float64", "complex64"])
@pytest.mark.parametrize("shape", [(9, 70), (140, 17)])
def test_borders_of_every_dtype(each_simulator, dtype, shape):
    assert launches("xp.roll(a + b, 1, 0) - xp.pad(xp.diff(a - b), ((0, 0), (1, 0)))", shape, dtype) == 1


@pytest.mark.parametrize("shape", [(24, 72), (131, 37)])
@pytest.mark.parametrize(
    "expression",
    [
        "xp.stack([g * a for g in xp.gradient(a * b)], -1) + b[..., None]",
        "xp.stack([xp.roll(a, n, 1) * b for n in (-1, 0, 1)])",
        "xp.stack([xp.stack([a, -b], -1), xp.stack([b, a], -1)], -1)",
        "xp.roll(xp.stack([a, b, a - b], -1), 1, (0, 2))",
        "xp.concatenate([a[..., None] * b[0, :3], b[..., None]], -1)",
    ],
)
def test_a_stack_is_made_in_one_pass(each_device, expression, shape):
    assert launches(expression, shape) == 1


@pytest.mark.parametrize("count", [3, 6])
def test_a_work_item_takes_all_channels_of_a_stack(each_simulator, count):
    root = ca.sqrt(ca.array(sample((24, 72))))
    source = ca.explain(ca.stack([root * n for n in range(count)], -1))
    # Otherwise each element chooses its part, which for many is faster on a GPU.
    assert ("where" not in source) == (count == 3 or each_simulator.features.is_cpu)


@pytest.mark.parametrize("shape", [(5, 128), (7, 149), (3, 9001)])
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_a_cpu_writes_large_results_past_its_caches(each_device, monkeypatch, shape, dtype):
    monkeypatch.setattr(plan, "LEAST_STREAMED", 64)
    monkeypatch.setattr(tape_of(), "_planner", Planner(each_device))
    assert launches("lap(a), a - xp.roll(b, 3, 1), inner(b), a * b", shape, dtype) <= 3
    a = ca.array(sample(shape, dtype))
    is_streamed = each_device.features.is_cpu and each_device.features.vectors
    source = ca.explain(a + ca.roll(a, 1, 0))
    assert ("stream_" in source) == ("fetch_ahead" in source) == is_streamed
    a += 1  # whose lines are in the cache already
    assert "stream_" not in ca.explain(a)


@pytest.mark.parametrize("shape", [(5, 128), (7, 149)])
@pytest.mark.parametrize(
    "expression",
    [
        "(c := a + xp.roll(b, 1, 1)), xp.add(a, c, out=a)",
        "(c := b + lap(a) * 2), xp.subtract(c, b, out=b)",
        "xp.pad(a[:, :126].reshape(-1, 42, 3), ((1, 1), (1, 1), (0, 0)))",
    ],
)
def test_a_streamed_result_beside_other_writes(each_device, monkeypatch, expression, shape):
    monkeypatch.setattr(plan, "LEAST_STREAMED", 64)
    monkeypatch.setattr(tape_of(), "_planner", Planner(each_device))
    assert launches(expression, shape) == 1


@pytest.mark.parametrize("made", ["a - a.min()", "a - a.max(1, keepdims=True)", "a.cumsum(1, 'int32') * b"])
@pytest.mark.parametrize(
    "read",
    [
        "xp.roll(c, 1, 1) + c",
        "xp.roll(c, 2, 0) * 3",
        "xp.pad(c, ((0, 0), (2, 0)))[:, :-2] - 1",
        "xp.pad(c, ((3, 3), (0, 0)), 'wrap')[:-6] * 2",
    ],
)
def test_work_after_a_reduction_is_kept_and_also_read_shifted(each_device, made, read):
    assert launches(f"(c := {made}), {read}", dtype="int32") <= 2


def test_many_interleaved_channels_are_not_unrolled(each_simulator):
    pixels = ca.array(sample((20, 20, 16)))
    mixed = ca.roll(pixels, 1, -1) + pixels
    assert ca.explain(mixed).count("global float *") == 1


def test_a_gpu_divides_an_index_rather_than_store_a_repeated_array(device):
    assert launches("xp.repeat(a + 1, 2, axis=0)[:24] * b") == 1 or device.features.is_cpu


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(40, 72), (259, 67), (260, 136)])
def test_totals_of_nearly_equal_shapes_share_a_kernel(each_device, shape):
    total = "abs(xp.diff(u, axis=0)).sum() + abs(xp.diff(u, axis=1)).max()"
    assert launches(f"twice(lambda u, _: {total}, a * b)", shape, "int32") <= 2


def test_a_large_stencil_is_stored_beside_its_total_and_its_extreme(each_simulator):
    assert launches("(u := lap(a)), u.argmax(), u.sum()", (260, 68), "int32") <= 2


@pytest.mark.parametrize(
    "expression",
    [
        "windows(xp.pad(a * b, 1, 'edge'), (3, 3)).sum((2, 3), 'int32')",
        "windows(a * b, 5, 1).max(-1) + 1",
        "(a[:, :, None] * b[0, :4]).argmin(2)",
    ],
)
def test_a_reduction_of_few_elements_is_a_map(each_device, monkeypatch, expression):
    monkeypatch.setattr(fusion_costs, "LARGE", 1024)
    assert launches(expression, (25, 72), "int32") == 1


def test_the_first_nan_or_extreme_of_few_elements_wins(each_simulator, monkeypatch):
    monkeypatch.setattr(fusion_costs, "LARGE", 16)
    host = np.random.default_rng(0).choice(np.array([np.nan, 1, 1, 2, 2, -np.inf], "float32"), (4, 61))
    for name in ("argmin", "argmax", "max", "min", "sum"):
        assert_same(getattr(ca.array(host), name)(0), getattr(host, name)(0))


@pytest.mark.parametrize(
    "expression",
    ["lap(xp.exp(xp.sin(a)))", "lap(lap(lap(lap(a) + a) + a) + a)", "xp.sin(a[0] + 1) + b"],
)
def test_costly_values_are_stored(expression):
    assert launches(expression, rtol=1e-5) == 2


def test_a_long_chain_behind_a_view_takes_no_deep_recursion():
    assert launches(f"(a{' + 1' * 120})[1:] * 2", dtype="int32") <= 3


def test_a_value_is_not_computed_again_from_what_has_changed(each_simulator):
    assert launches("twice(lambda t, _: (written(a, 3, 0)[1:] + t[:-1]), a * 2)") > 1


def test_a_kernel_has_no_more_arguments_than_the_device_takes(monkeypatch):
    ca.synchronize()
    planner = Planner(ca.current_device())
    planner._features = dataclasses.replace(planner._features, max_parameter_size=fusion.CALL_BYTES)
    monkeypatch.setattr(tape_of(), "_planner", planner)
    scalars = " + ".join(f"a * {n}.5" for n in range(40))
    assert launches(f"xp.roll({scalars}, 1, 1)[1:]") > 1


def test_a_failed_step_keeps_what_it_never_selects(each_simulator):
    hosts, pool = [sample((32, 32), seed=seed) for seed in range(2)], ca.get_default_memory_pool()
    a, b = map(ca.array, hosts)
    pool.free_all_blocks()  # or the limit would free the tables of transforms
    pool.set_limit(pool.used_bytes() + 100)
    try:
        first = ca.stack([a + 1, b * 2])[0, 1:] - 1
        del a, b
        with pytest.raises(ca.OutOfMemoryError):
            ca.synchronize()
    finally:
        pool.set_limit(0)
    assert_same(first, (hosts[0] + 1)[1:] - 1)

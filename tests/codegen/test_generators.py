"""Every kernel family, over the shapes and layouts that choose among its forms."""

import numpy as np
import pytest
from comparing import check, sample
from variants import variant

import clarray as ca

VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "inner": lambda x: x[1:, 1:],
    "reversed": lambda x: x[::-1, ::-1],
    "stepped": lambda x: x[::2, ::3],
}


def whole_numbers(shape, dtype="float32", seed=0):
    """Their sums are exact in any order."""
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype)


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 3, 16, 67, 1024, 1501])
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "float64", "complex64"])
def test_map_over_a_line(each_simulator, size, dtype):
    check(lambda xp, a, b: (a + b - 3, a == b), sample(size, dtype), sample(size, dtype, 1))


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(40, 3), (3, 40), (9, 32), (35, 70)])
@pytest.mark.parametrize("view", VIEWS)
def test_map_with_views_and_broadcasts(each_device, shape, view):
    def program(xp, a, b):
        a, b = VIEWS[view](a), VIEWS[view](b)
        result = a * b[0] + b[:, :1]
        b -= a
        return result, b

    check(program, sample(shape), sample(shape, seed=1))


@pytest.mark.parametrize("step", [2, 3, 4])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "float32", "float64"])
def test_close_lanes_are_loaded_to_the_very_end_of_a_buffer(each_device, step, dtype):
    def program(xp, a):
        return a[step - 1 :: step] * a[::step], a.reshape(4, -1)[1:, step - 1 :: step].max(1)

    check(program, sample(128 * step, dtype))


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(16, 16), (64, 128), (33, 71), (3, 20, 36)])
@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "complex128"])
def test_transposed_operands_go_through_tiles(each_device, shape, dtype):
    a, b = sample(shape, dtype), sample((*shape[:-2], shape[-1], shape[-2]), dtype, 1)
    assert "tiled_map" in ca.explain(ca.array(a) + ca.array(b).swapaxes(-1, -2))
    check(lambda xp, a, b: a + b.swapaxes(-1, -2), a, b)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(5, 3), (300, 3), (3, 300), (24, 64), (37, 53), (700, 20), (2, 5000)])
@pytest.mark.parametrize("view", ["whole", "transposed", "inner"])
def test_reductions_over_each_axis(each_simulator, shape, view):
    def program(xp, a):
        a = VIEWS[view](a)
        return [f(a, axis) for axis in (None, 0, 1) for f in (xp.sum, xp.max, xp.argmin)]

    check(program, whole_numbers(shape))


@pytest.mark.parametrize("axes", [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2)])
def test_reductions_over_several_axes(each_device, axes):
    check(lambda xp, a: (a[:, 1:].sum(axes), a.min(axes, keepdims=True)), sample((7, 10, 20), "int16"))


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(70_001,), (2, 36_000), (24_000, 3), (1_500, 48)])
def test_long_rows_are_split(each_device, shape):
    axis = int(np.argmax(shape))
    host = whole_numbers(shape)
    a = ca.array(host)
    with ca.profile() as counts:
        doubled = a * 2
        results = doubled, doubled.sum(axis) + 1, doubled.argmax(axis)
    assert counts.launches <= 2
    for result, expected in zip(results, (host * 2, host.sum(axis) * 2 + 1, host.argmax(axis)), strict=True):
        np.testing.assert_array_equal(result.get(), expected)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(50, 3), (6, 32), (5, 333), (3, 4096), (2, 9001)])
@pytest.mark.parametrize("axis", [0, 1])
def test_rows_are_revisited_in_one_kernel(each_device, shape, axis):
    def program(xp, a):
        low = a - a.min(axis, keepdims=True)
        a *= xp.expand_dims(low.sum(axis), axis)
        return a, low

    host = whole_numbers(shape, "int32")
    check(program, host)
    a = ca.array(host)
    with ca.profile() as counts:
        results = program(ca, a)
    is_split = max(shape) > 1024 and not each_device.features.long_loops
    assert counts.launches == 1 or is_split, results


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(7, 3), (300, 2), (4, 64), (21, 37), (3, 1500), (90, 32)])
@pytest.mark.parametrize("view", ["whole", "transposed", "inner"])
def test_scans(each_simulator, shape, view):
    check(lambda xp, a: [VIEWS[view](a).cumsum(axis) for axis in (None, 0, 1)], whole_numbers(shape))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "axis"), [((70_001,), 0), ((2, 36_000), 1), ((2_200, 32), 0), ((301, 243), None)]
)
def test_long_scans_with_work_before_and_after(each_device, shape, axis):
    check(lambda xp, a: (a[..., 1:] * 3).cumsum(axis) - 1, whole_numbers(shape, "int32"))


def test_float_sums_are_as_accurate_as_pairwise_ones(real_device):
    tenths = ca.array(np.full((2048, 4096), 0.1, "float32"))
    for axis, count in ((None, tenths.size), (0, 2048), (1, 4096)):
        np.testing.assert_allclose(tenths.sum(axis).get(), count * np.float64(np.float32(0.1)), rtol=4e-7)


def test_infinities_survive_a_compensated_sum(each_device):
    values = np.ones((3, 6000), "float32")
    values[0, 5], values[1, 5], values[1, 5000] = np.inf, np.inf, -np.inf
    check(lambda xp, a: a.sum(1), values)


@pytest.mark.slow
@pytest.mark.not_on_llvmpipe("cuts long loops short")
def test_indices_take_64_bits_when_needed(real_device):
    count = 2**31 + 1000
    steps = ca.arange(count)
    found = [steps.max(), steps[::-1].argmin(), steps[-3:] + 0]
    del steps
    assert "const long" in ca.explain(found[0])
    assert [x.tolist() for x in found] == [count - 1, count - 1, [count - 3, count - 2, count - 1]]


@pytest.mark.slow
def test_the_edge_of_a_vector_beside_barriers(real_device):
    """A GPU's kernels are the quickest way to have both, as users' own can on a CPU."""
    limits = {"compute_units": 16, "local_memory": 32768, "max_work_group_size": 256}
    with variant(real_device, is_cpu=False, **limits):
        check(lambda xp, v: v[v > 0], np.arange(1, 131_076))

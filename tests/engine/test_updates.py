"""Updates of part of an array, and masks that select several times."""

import gc
import itertools
import random

import numpy as np
import pytest
from comparing import assert_same, check, sample

import clarray as ca
from clarray.engine.schedule import placement
from clarray.spec.layout import are_apart


def test_views_that_are_apart_share_no_byte():
    host, source = np.zeros((5, 6, 4), "int16"), random.Random(0)
    whole = ca.array(host)
    picks = [0, 2, slice(None), slice(2), slice(2, None), slice(None, None, 2), slice(3, 0, -2)]
    keys = [(*(source.choice(picks) for _ in range(3)), ...) for _ in range(120)]
    found = 0
    for first, second in itertools.product(keys, repeat=2):
        a, b = whole[first], whole[second].T
        if are_apart(a._layout, b._layout, b._offset - a._offset):
            assert not np.shares_memory(host[first], host[second])
            found += 1
    assert found > len(keys) ** 2 // 4


def launches(statement, host):
    """Runs the statement on `u`, checks it against NumPy, and counts its kernels."""
    ours, theirs = ({"xp": xp, "u": xp.array(host), "v": xp.array(host[::-1].copy())} for xp in (ca, np))
    with ca.profile() as counts:
        exec(statement, ours)
    exec(statement, theirs)
    for name, value in theirs.items():
        if isinstance(value, np.ndarray):
            assert_same(ours[name], value)
    return counts.launches


@pytest.mark.parametrize(
    ("statement", "count"),
    [
        ("u[3:] -= u[2] * v[3:]", 1),
        ("u[:, 1] += u[:, 2] * u[:, 0]", 1),
        ("u[2:] -= u[2] * v[2:]", 2),
        ("u[:, 1] += u[1] * 2", 2),
    ],
)
def test_reads_that_an_update_leaves_alone_share_its_kernel(each_simulator, statement, count):
    assert launches(statement, sample((9, 9), "int32")) == count


@pytest.fixture
def widens(each_device, monkeypatch):
    monkeypatch.setattr(placement, "LEAST_SIZE", 2)


STENCIL = "u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]"


@pytest.mark.parametrize("shape", [(12, 32), (17, 19)])
@pytest.mark.parametrize(
    "statement",
    [
        f"u[1:-1, 1:-1] += 3 * ({STENCIL})",
        "u[1:] += u[:-1]",
        "u[:, :-2] = u[:, 2:] * v[0, 2:] + v[:, :1]",
        "u.T[1:] -= u.T[:-1] * v.T[:0:-1]",
        "u.ravel()[3:] = u.ravel()[:-3] * 2",
        "u[1:, 1:] = u[:0:-1, :0:-1] + 1",
        "u.ravel()[9:] = u.ravel()[:-9] + v.ravel()[9:]",
    ],
)
def test_an_update_of_nearly_all_takes_one_pass(widens, statement, shape):
    assert launches(statement, sample(shape)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int8", "int64", "float16", "complex64"])
@pytest.mark.parametrize(
    "statement",
    [
        f"held = {STENCIL}; u[1:-1, 1:-1] += held",
        "view = u[0]; u[1:] += u[:-1]; view += 1; u[:-1] -= u[1:]",
        "d = u[1:] - v[:-1]; v[:] = 0; v[2] = 1; u[:-1] += d",
        "v[1] = 5; u[1:] += u[:-1] * v[1:]; v[1:] += u[:-1]",
        "u[1:] = u[:-1] - u[1:].real.max(0)",
        "u[1:, 6:] += v[:6, ::3]; u[1:, 2:] += u[:-1, 2:] * v.T[:6]",
        "w = xp.zeros_like(u); w[1:-1] = u[2:] - u[:-2]",
        "u.view('uint8')[1:] ^= u.view('uint8')[:-1] & 1",
    ],
)
def test_widened_updates_have_numpy_s_values(widens, statement, dtype):
    assert launches(statement, (sample((7, 9), "int8") // 16).astype(dtype)) > 0


def test_a_loop_of_stencils_stores_one_array_for_two_steps(widens):
    def program(xp, u):
        for _ in range(4):
            c = u[1:-1, 1:-1]
            c += (1 + c) * u[2:, 1:-1] + (2 + c) * u[:-2, 1:-1] + (3 + c) * u[1:-1, 2:]
        return u

    host = sample((16, 32), "int32")
    u = ca.array(host)
    ca.synchronize()  # or what an earlier test left would be freed meanwhile
    gc.collect()
    before = ca.get_default_memory_pool().used_bytes()
    with ca.profile() as counts:
        assert_same(program(ca, u), program(np, host))
    assert (counts.launches, counts.peak_bytes - before) == (2, host.nbytes)


def test_a_mask_is_counted_once_for_all_its_selections():
    def program(xp, z, c):
        inside = z > 0
        z[inside] = z[inside] * z[inside] + c[inside]
        return z, c.T[inside.T], c[:, ::-1][inside], *xp.nonzero(inside)

    check(program, sample((5, 7)), sample((5, 7), seed=1))
    z = ca.array(sample((5, 7)))
    inside = z > 0
    with ca.profile() as counts:
        z[inside] = z[inside] * z[inside]
    assert counts.bytes_to_host == 4


@pytest.mark.parametrize("mask", ["u > 0", "u[:, 0] > 0"])
@pytest.mark.parametrize(
    "update",
    [
        "u[m] = u[m] * u[m] + v[m]",
        "u[m] += 1",
        "u[m] = v[::-1][m]",
        "u[m] = xp.where(v[m] > 1, u[m], 2).astype('int8')",
        "u[m] -= v[m] * v[0, 0]; v[m] *= 2",
    ],
)
def test_an_update_from_the_same_mask_gathers_nothing(mask, update):
    host = sample((8, 6))
    counting = launches(f"m = {mask}; int(m.sum(dtype='int32'))", host)
    assert launches(f"m = {mask}; {update}", host) <= counting + 1 + update.count("[0, 0]")


@pytest.mark.slow
@pytest.mark.parametrize("mask", ["u > 0", "u[:, 0] > 0"])
@pytest.mark.parametrize(
    "update",
    [
        "t = u[m]; u += 1; u[m] = t * 2",
        "t = v[m] * 2; v[1:] = 7; u[m] = t",
        "t = u[m] * 2; u[m] = t; w = t + 1",
        "t = u[m]; t[0] = 9; u[m] = t",
        "t = u[m]; t *= t; u[m] = t",
        "s = v[0, 0, ...]; t = u[m] + s; s += 1; u[m] = t",
        "t = u[m] + 1; m[...] = m[::-1].copy(); u[m] = t",
        "u[m] = u[m][::-1] + v[m]",
        "u[m] = u[::-1][m]",
        "u[m] = v[m[::-1]] + u[m]",
        "u[m] -= u[m].max(0)",
        "u[m] = u[m].view('int32')",
        "u[m] = u[m].astype('int32') // (m[m].astype('int32')[(...,) + (None,) * (2 - m.ndim)])",
        "m[m] = ~m[m]",
    ],
)
def test_an_update_through_a_mask_uses_the_values_that_were_picked(mask, update):
    assert launches(f"m = {mask}; {update}", sample((8, 6)))


def test_costly_work_on_few_elements_is_not_spread_over_all():
    x = ca.array(np.arange(4096, dtype="float32"))
    few = x < 8
    with ca.profile() as counts:
        x[few] = ca.exp(ca.sin(x[few]))
    assert any("scan" in run.name for run in counts.kernels)
    np.testing.assert_allclose(x[:9].get(), [*np.exp(np.sin(np.arange(8))), 8], 1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "view", ["x", "x[::-1]", "x.T", "x[:, ::2]", "x[..., 1:]", "x[:, None, 0]", "x[..., :0]"]
)
@pytest.mark.parametrize("ndim", [1, 2, 3])
def test_a_mask_over_leading_axes_picks_rows(view, ndim):
    def program(xp, x):
        x = eval(view)
        mask = xp.asarray(sample(x.shape[:ndim], "bool"))
        first, second = x[mask], x[mask]
        x[mask] = first[::-1]
        return first, second, x, x[xp.zeros_like(mask)]

    check(program, sample((4, 5, 3)))


def test_a_mask_keeps_no_memory_for_its_selections(real_device):
    x = ca.array(np.ones(1 << 16, "uint8"))
    mask, pool = x > 0, ca.get_default_memory_pool()
    ca.synchronize()
    before = pool.used_bytes()
    with ca.profile() as counts:
        assert [x[mask].get().size for _ in range(3)] == [x.size] * 3
    assert counts.peak_bytes < before + 2 * x.nbytes
    assert int((x[mask] + x[mask] + x[mask]).sum()) == 3 * x.size
    assert pool.used_bytes() == before


def by_a_map(mask):
    with mask.map() as host:
        host[0] = True


def by_a_raw_kernel(mask):
    ca.RawKernel("__kernel void first(__global uchar* m) { m[0] = 1; }", "first")(mask, global_size=1)


@pytest.mark.slow
@pytest.mark.parametrize("is_pinned", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda mask: mask.__setitem__(0, True),
        lambda mask: mask.view("uint8").__setitem__([0], 1),
        lambda mask: ca.logical_or(mask, ca.arange(4) == 0, out=mask),
        lambda mask: mask.set(np.array([True, True, False, True])),
        by_a_map,
        by_a_raw_kernel,
    ],
)
def test_a_changed_mask_selects_anew(change, is_pinned):
    x, mask = ca.arange(4), ca.array([False, True, False, True])
    if is_pinned:
        assert mask.buffer is not None
    assert [x[mask].tolist() for _ in range(3)] == [[1, 3]] * 3
    change(mask)
    assert [x[mask].tolist() for _ in range(3)] == [[0, 1, 3]] * 3


def test_the_indices_of_a_mask_are_not_the_user_s_to_change():
    x, mask = ca.arange(4), ca.array([False, True, False, True])
    for _ in range(3):
        (places,) = mask.nonzero()
        assert places.tolist() == x[mask].tolist() == [1, 3]
        places[:] = 0

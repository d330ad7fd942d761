"""Joining, splitting, rearranging and padding, against NumPy."""

import numpy as np
import pytest
from comparing import check, sample
from snippets import LAYOUTS, agree, each

import clarray as ca
from clarray.core.primitives import joins

INPUTS = {
    "a": sample((2, 3, 4)),
    "m": sample((3, 4), seed=1),
    "v": sample(4, seed=2),
    "i": np.array([3, 0, 2, 0]),
    "z": np.array(2.5, "float32"),
    "e": np.zeros((0, 4), "float32"),
}


def compare(code, **options):
    """`agree`, with the inputs that `code` names."""
    names = compile(code, "<table>", "exec").co_names
    agree(code, **options, **{name: value for name, value in INPUTS.items() if name in names})


@pytest.mark.slow
@each("""
    xp.concatenate([m, e, m], 0)
    xp.concat((v, i, [1, 2]))
    xp.concatenate([m, z, 3.0, v], axis=None)
    xp.concatenate(a, -1)
    xp.concatenate([v, v], dtype="int32", casting="unsafe")
    xp.concatenate([v, v], dtype="int32")  # TypeError
    xp.concatenate([i[2:], i[:2]], out=v, casting="unsafe")
    xp.concatenate([v, v], out=v)  # ValueError
    xp.concatenate([v], out=v, dtype="float32")  # TypeError
    xp.concatenate([])  # ValueError
    xp.concatenate([z, z])  # ValueError
    xp.concatenate([m, v])  # ValueError
    xp.concatenate([m, m.T])  # ValueError
    xp.concatenate([m, m], 2)  # AxisError
    xp.concatenate(x for x in [[1]])  # TypeError
    xp.stack([z, z]), xp.stack([e, e], 1), xp.stack([v, i], -1), xp.stack(m, 1)
    xp.stack([v, v, v], out=m)
    xp.stack([v, m])  # ValueError
    xp.stack([])  # ValueError
    xp.stack([v, v], 2)  # AxisError
    xp.hstack([v, z, 1]), xp.hstack([m, m]), xp.vstack([m, v, e]), xp.vstack([z, z])
    xp.dstack([v, v]), xp.dstack([m, m]), xp.column_stack([v, m.T]), xp.column_stack([z, z])
    xp.hstack([])  # ValueError
    xp.append(m, 1), xp.append(m, [v], 0), xp.append(e, [])
    xp.append(m, v, 0)  # ValueError
    xp.block([[m, m], [v, v]]), xp.block([z, v, 1]), xp.block([[[z]]]), xp.block(m)
    xp.block([[v], v])  # ValueError
    xp.block([[], []])  # ValueError
    xp.block([(v, v)])  # TypeError
    xp.atleast_1d(z, v) + xp.atleast_2d(z, v, a) + xp.atleast_3d(z, v, m, a, e)
    xp.atleast_2d([1, 2])
    xp.unstack(a, axis=1) + xp.unstack(v) + xp.unstack(e)
    xp.unstack(z)  # ValueError
    tuple(xp.split(a, 2, -1) + xp.split(v, [1, -1, 9]) + xp.split(v, i) + xp.array_split(m, 5))
    tuple(xp.hsplit(v, 2) + xp.hsplit(m, [1]) + xp.vsplit(m, 3) + xp.dsplit(a, 4) + xp.split(e, 2))
    xp.split(v, 3)  # ValueError
    xp.split(v, 0)  # ZeroDivisionError
    xp.array_split(v, 0)  # ValueError
    xp.split(v, 2, 1)  # IndexError
    xp.vsplit(v, 2)  # ValueError
    xp.hsplit(z, 1)  # ValueError
""")
def test_joining(code):
    compare(code)


@pytest.mark.slow
@each("""
    xp.tile(v, 2), xp.tile(v, (2, 1)), xp.tile(m, 1), xp.tile(z, ()), xp.tile(e, 2), xp.tile(m, (0, 2))
    xp.tile(v, -1)  # ValueError
    xp.repeat(v, 2), xp.repeat(z, 3), xp.repeat(m, [2], 0), xp.repeat(e, 2, 1), xp.repeat(v, 0)
    xp.repeat(m, i, 1), xp.repeat(m, [0, 2, 1], 0), xp.repeat(v, [0] * 4), xp.repeat(e, [], 0)
    xp.repeat(v, -i)  # ValueError
    xp.repeat(v, [1, 2])  # ValueError
    xp.repeat(v, v)  # TypeError
    xp.repeat(v, 2, 1)  # AxisError
    xp.roll(m, 5), xp.roll(m, (1, -6), (1, 1)), xp.roll(z, 1), xp.roll(e, 1, 0), xp.roll(v, 4, 0)
    xp.roll(v, i[0])
    m[...] = xp.roll(m, 1, 0) + xp.roll(m, -1, 1); m += xp.roll(m, 1, 1)
    r = xp.roll(v, 1); p = xp.pad(v, 1, "wrap"); t = xp.tile(v, 2); v[1:] = 0; r, p, t
    xp.roll(m, 1, 2)  # AxisError
    xp.roll(m, (1, 2, 3), (0, 1))  # ValueError
    x = a; tuple(xp.rot90(x, k, (2, 0)) for k in range(-1, 5))
    xp.rot90(m, 1, (0, -2))  # ValueError
    xp.rot90(v)  # ValueError
    xp.fliplr(a), xp.flipud(v), xp.matrix_transpose(a), xp.rollaxis(a, 2), xp.rollaxis(a, 0, 3)
    xp.rollaxis(a, 0, -1), xp.rollaxis(a, 1, 1)
    xp.rollaxis(a, 0, 4)  # AxisError
    xp.fliplr(v)  # ValueError
    xp.flipud(z)  # ValueError
    xp.matrix_transpose(v)  # ValueError
    xp.delete(m, -1), xp.delete(m, i, 1), xp.delete(v, slice(None, None, -2)), xp.delete(v, [])
    xp.delete(v, v > 0), xp.delete(z, 0), xp.delete(e, [1, 2], 1), xp.delete(v, [0, 1, 2, 3])
    xp.delete(v, 4)  # IndexError
    xp.delete(v, i + 1)  # IndexError
    xp.delete(v, [True])  # ValueError
    xp.delete(v, [1.0, 2.0])  # IndexError
    xp.insert(v, -1, 7), xp.insert(m, 1, [1, 2, 3], 1), xp.insert(m, [1], [1, 2, 3], 1), xp.insert(z, 1, v)
    xp.insert(v, i, v), xp.insert(m, [3, -3], v, 0), xp.insert(v, slice(2), 9), xp.insert(v, [], 1)
    xp.insert(e, [0, 0], v, 0), xp.insert(i, 0, 2.7), xp.insert(v, v > 0, 0)
    xp.insert(v, 5, 0)  # IndexError
    xp.insert(v, 1.5, 0)  # TypeError
    xp.insert(v, i + 2, 0)  # IndexError
    xp.insert(v, [[1]], 0)  # ValueError
    xp.insert(v, [1, 2], v)  # ValueError
    xp.resize(v, (3, 3)), xp.resize(m, 2), xp.resize(e, 3), xp.resize(z, 2), xp.resize(v, 0)
    xp.resize(v, -1)  # ValueError
    xp.trim_zeros(i), xp.trim_zeros(i[::-1], "F"), xp.trim_zeros(i, "f"), xp.trim_zeros(i * 0)
    m[0] = m[:, -1] = 0; xp.trim_zeros(m), xp.trim_zeros(m, axis=1), xp.trim_zeros(e), xp.trim_zeros(z)
    xp.trim_zeros(i, "x")  # ValueError
    xp.require(m), xp.require(m, None, "F"), xp.require(m.T, "float64", ["C", "W"])
    xp.require(m[1], None, "O")
    xp.require(xp.broadcast_to(v, (2, 4)), requirements=["writeable"])
    xp.require(m, None, "CF")  # ValueError
    xp.asarray_chkfinite(m), xp.asarray_chkfinite([1, 2])
    xp.asarray_chkfinite(v / 0)  # ValueError
""")
def test_rearranging(code):
    compare(code)


@pytest.mark.slow
@pytest.mark.parametrize("view", LAYOUTS)
@each("""
    xp.concatenate([x, x], 1), xp.stack([x, x], -1)
    xp.tile(x, 2), xp.repeat(x, 2, 1), xp.roll(x, (1, -1), (0, 2)), xp.resize(x, 30)
    xp.delete(x, [0, 0], 1), xp.insert(x, [2, 0], 5, 1)
    xp.pad(x, 1), xp.pad(x, (1, 2), "reflect")
""")
def test_any_layout(code, view):
    compare(f"x = {view}; {code}", strides="insert" not in code)


MODES = [
    "constant",
    "edge",
    "wrap",
    "reflect",
    "symmetric",
    "linear_ramp",
    "maximum",
    "minimum",
    "mean",
    "median",
]


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
@each("""
    xp.pad(m, ((1, 8), (9, 0)), mode), xp.pad(m[:1], 2, mode)
    xp.pad(i, (2, 3), mode), xp.pad(z, 1, mode), xp.pad(e, ((0, 0), (1, 1)), mode)
""")
def test_pad_modes(code, mode):
    compare(f"mode = {mode!r}; {code}", atol=1e-6)


@pytest.mark.parametrize("mode", MODES)
def test_only_a_constant_pads_an_empty_axis(mode):
    compare(f"xp.pad(e, 1, {mode!r})" + "  # ValueError" * (mode != "constant"))


@pytest.mark.slow
@each("""
    xp.pad(m, [[1], [2]], constant_values=((1, 2), (3, 4))), xp.pad(v, 1, constant_values=z)
    xp.pad(m, {-1: (1, 2)}), xp.pad(m, {0: 1})
    xp.pad(m, 2, "linear_ramp", end_values=(5, -1))
    xp.pad(m, 2, "maximum", stat_length=(1, 2)), xp.pad(v, 1, "mean", stat_length=9)
    xp.pad(i, (11, 2), "reflect", reflect_type="odd"), xp.pad(i, (1, 14), "symmetric", reflect_type="odd")
    xp.pad(m, 2, "reflect", reflect_type="odd"), xp.pad(v[:1], 2, "reflect", reflect_type="odd")
    xp.pad(m, 1, "empty")[1:-1, 1:-1]
    xp.pad(m, 1, lambda line, width, axis, options: line[: width[0]].fill(options["by"] + axis), by=7)
    xp.pad(v, 1, "maximum", stat_length=0)  # ValueError
    xp.pad(v, -1)  # ValueError
    xp.pad(v, 1.0)  # TypeError
    xp.pad(v, (1, 2, 3))  # ValueError
    xp.pad(v, 1, "other")  # ValueError
    xp.pad(v, 1, "edge", constant_values=1)  # ValueError
""")
def test_pad_options(code):
    compare(code, atol=1e-6)


@each("""
    xp.block([[x, x], [x, x]]), xp.tile(x, 2), xp.roll(x, 1), xp.resize(x, 9), xp.repeat(x, i, 0)
    xp.delete(x, i, 0), xp.insert(x, i, 0, 0), xp.trim_zeros(x), xp.asarray_chkfinite(x)
    xp.pad(x, 1), xp.pad(x, 1, "wrap"), xp.pad(x, 1, "mean"), xp.pad(x, 1, "linear_ramp")
""")
def test_data_stays_on_the_device(code):
    names = {"xp": ca, "x": ca.array(sample((24, 8))), "i": ca.arange(24) % 3}
    with ca.profile() as profile:
        ca.synchronize(*eval(code, names))
    assert profile.bytes_to_host < 100


def test_row_stack_is_vstack():
    assert ca.row_stack([[1, 2], [3, 4]]).tolist() == [[1, 2], [3, 4]]


@pytest.mark.slow
@pytest.mark.parametrize("channels", [2, 3])
def test_images_are_joined_by_whole_rows_of_pixels(each_device, monkeypatch, channels):
    monkeypatch.setattr(joins, "_FEWEST_MERGED", 1)

    def program(xp, x):
        widths = ((0, 2), (1, 9), (0, 0))
        padded = [xp.pad(x, widths, mode) for mode in ("constant", "wrap", "edge")]
        return *padded, xp.hstack([x, x[::-1, :1]]), xp.roll(x[:1], (1, -2), (0, 1)) // 2 + x[:1, ::-1]

    check(program, sample((3, 7, channels), "uint8"))

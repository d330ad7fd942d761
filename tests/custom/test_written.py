"""Kernels from the writer, run on arrays."""

import dataclasses
import itertools

import numpy as np
import pytest
from comparing import assert_same, sample

import clarray as ca
from clarray.codegen import KernelWriter, Sampler


def copier(dtype, height, width, border, shift=(0, 0), dilation=(1, 1), **declared):
    """Each work-item loads a tile `shift` away from its own, and stores it at its own."""
    writer = KernelWriter("copier")
    source, target = (writer.tensor(name, dtype, 2, **declared) for name in ("source", "target"))
    row, column = writer.global_id(1) * height, writer.global_id(0) * width
    there = Sampler(
        row * dilation[0] + shift[0], column * dilation[1] + shift[1], border=border, dilation=dilation
    )
    writer.store(target, Sampler(row, column, border="skip"), writer.load(source, there, height, width))
    kernel = ca.Kernel(writer)
    return lambda a, b: kernel(a, b, global_size=(-(-b.shape[1] // width), -(-b.shape[0] // height)))


def padded(host, border, by=40):
    for axis, mode in enumerate(border):
        widths = [(by, by) if other == axis else (0, 0) for other in range(2)]
        host = np.pad(host, widths, "edge" if mode == "clamp" else "constant")
    return host


@pytest.mark.parametrize("border", list(itertools.product(["skip", "clamp", "zero"], repeat=2)))
@pytest.mark.parametrize(("height", "width"), [(1, 1), (2, 4), (3, 5), (2, 16)])
@pytest.mark.parametrize("declared", [{}, {"contiguous": True}, {"storage": "image"}], ids=str)
def test_borders_at_sizes_that_are_no_multiple_of_the_tile(border, height, width, declared):
    host, target = sample((7, 19)), ca.empty((11, 23), "float32")
    copier("float32", height, width, border, (-2, -3), **declared)(ca.array(host), target)
    assert_same(target, padded(host, border)[38:49, 37:60])


def test_no_border_where_the_tile_stays_inside():
    host, target = sample((9, 21)), ca.empty((5, 13), "float32")
    copier("float32", 2, 4, "none", (1, 2))(ca.array(host), target)
    assert_same(target, host[1:6, 2:15])


@pytest.mark.parametrize("border", ["skip", "clamp", "zero"])
def test_stores_outside_are_dropped(border):
    writer = KernelWriter("stamp")
    writer.store(
        writer.tensor("x", "int32", 2),
        Sampler(-1, -1, border=border),
        writer.constant(np.arange(32).reshape(4, 8)),
    )
    whole = ca.zeros((4, 7), "int32")
    ca.Kernel(writer)(whole[1:3, 1:6], global_size=1)
    assert_same(whole, np.pad(np.arange(32, dtype="int32").reshape(4, 8)[1:3, 1:6], 1))


@pytest.mark.slow
@pytest.mark.parametrize("storage", ["buffer", "image"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "float16", "float32"])
def test_dilated_loads_between_views(each_device, storage, dtype):
    host, whole = sample((20, 12), dtype), ca.zeros((9, 14), dtype)
    copier(dtype, 2, 4, "zero", dilation=(2, 3), storage=storage)(ca.array(host).T[::-1], whole[1:8, ::2])
    expected = np.zeros((9, 14), dtype)
    expected[1:7, ::2] = host.T[::-1][::2, ::3]
    assert_same(whole, expected)


@pytest.mark.parametrize("dtype", ["bool", "int64", "float64", "complex64"])
def test_other_dtypes(dtype):
    host, target = sample((3, 7), dtype), ca.empty((3, 7), dtype)
    copier(dtype, 2, 1 if dtype == "complex64" else 4, "zero", contiguous=True)(ca.array(host), target)
    assert_same(target, host)


@pytest.mark.parametrize("storage", ["buffer", "image"])
def test_indirect_loads(storage):
    writer = KernelWriter("pick")
    table, picks = writer.tensor("table", "float32", 2, storage=storage), writer.tensor("picks", "int64", 1)
    rows, columns = writer.tensor("rows", "float32", 2), writer.tensor("columns", "float32", 2)
    chosen = writer.load(picks, Sampler(0), 1, 4)
    writer.store(rows, Sampler(0, 0), writer.load(table, Sampler(chosen.T, 0, border="zero"), 4, 5))
    writer.store(columns, Sampler(0, 0), writer.load(table, Sampler(0, chosen, border="clamp"), 6, 4))
    host, results = sample((6, 5)), (ca.empty((4, 5), "float32"), ca.empty((6, 4), "float32"))
    ca.Kernel(writer)(ca.array(host), ca.array([3, -1, 2**32, 1]), *results, global_size=1)
    assert_same(results[0], np.stack([host[3], np.zeros(5, "float32"), np.zeros(5, "float32"), host[1]]))
    assert_same(results[1], host[:, [3, 0, 4, 1]])


EXPRESSIONS = {
    "arithmetic": lambda a, b, where: (a - b) * 3 / (abs(b) + 1),
    "casts": lambda a, b, where: (a.astype("int16") // 2 % 3 << 1).astype("float32"),
    "functions": lambda a, b, where: np.exp(a) + np.hypot(a, b[:1]),
    "select": lambda a, b, where: where((a > b) & ~(a > 3), a, 0.5),
    "bounds": lambda a, b, where: np.clip(a, 0, None) + np.clip(b, None, 1),
    "sums": lambda a, b, where: a - b[:1].sum(-1) + b[:, :1].sum(-2),
    "product": lambda a, b, where: a[:, :3] @ b + a[:1].T.T,
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_tiles_compute_as_numpy_does(each_device, name):
    writer, hosts = (
        KernelWriter("tiles", features=each_device.features),
        [sample((3, 6), seed=k) for k in (0, 1)],
    )
    a, out = writer.tensor("a", "float32", 2), writer.tensor("out", "float32", 2)
    tiles = writer.load(a, Sampler(0, 0), 3, 6), writer.constant(hosts[1])
    writer.store(out, Sampler(0, 0), EXPRESSIONS[name](*tiles, writer.select))
    result = ca.empty((3, 6), "float32")
    ca.Kernel(writer)(out=result, a=ca.array(hosts[0]), global_size=1)
    assert_same(result, EXPRESSIONS[name](*hosts, np.where), rtol=1e-5, atol=1e-6)


def test_control_flow_and_raw_code(each_device):
    writer = KernelWriter("odd_minus_even")
    out, me, total = writer.tensor("out", "int32", 1), writer.global_id(), writer.variable(0)
    with writer.loop(me, 0, -1) as k:
        with writer.if_(k % 2 == 1):
            total += k
        with writer.else_():
            writer.raw(f"{total} -= {k};")
    writer.store(out, Sampler(me), total * writer.scalar("by", "int32"))
    result = ca.empty(7, "int32")
    ca.Kernel(writer)(result, 10, global_size=7)
    assert result.tolist() == [0, 10, -10, 20, -20, 30, -30]


def test_local_memory_and_barriers(each_device):
    writer = KernelWriter("mirror", features=each_device.features)
    x, board = writer.tensor("x", "float32", 1), writer.local("board", "float32", 8)
    writer.store(board, Sampler(writer.local_id()), writer.load(x, Sampler(writer.global_id())))
    writer.barrier()
    mirrored = writer.load(board, Sampler(writer.local_size() - 1 - writer.local_id()))
    writer.store(x, Sampler(writer.global_id()), mirrored + writer.group_id())
    kernel, values = ca.Kernel(writer), ca.arange(16, dtype="float32")
    with pytest.raises(ValueError, match="needs a local_size"):
        kernel(values, global_size=16)
    with pytest.raises(ValueError, match="multiple"):
        kernel(values, global_size=12, local_size=8)
    kernel(values, global_size=16, local_size=8)
    assert values.tolist() == [*range(7, -1, -1), *range(16, 8, -1)]


def incrementer(storage="buffer", **declared):
    writer = KernelWriter("increment")
    x, y = (writer.tensor(name, "int32", (None, 5), storage=storage, **declared) for name in "xy")
    here = Sampler(writer.global_id(1), writer.global_id(0))
    writer.store(y, here, writer.load(x, here) + writer.scalar("by", "int8"))
    return ca.Kernel(writer)


@pytest.mark.parametrize("storage", ["buffer", "image"])
def test_it_is_tuned_on_copies_and_ordered_with_the_tape(storage, tmp_path, monkeypatch):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))
    x = ca.arange(15, dtype="int32").reshape(3, 5)
    y = x if storage == "buffer" else x * 1
    before = y + 0
    with ca.Tuner("update", "rapid") as tuner, ca.profile() as counts:
        incrementer(storage)(x, y, 1, global_size=(5, 3))
    assert counts.tuning_launches > 0
    assert len(tuner) == 1
    assert len(counts.kernels[-1].local_size) == 2
    assert (y - before).tolist() == [[1] * 5] * 3


@pytest.mark.parametrize(
    ("error", "change"),
    [
        (TypeError, lambda x, y: (x, y)),
        (TypeError, lambda x, y: (x, y, 1, 1)),
        (TypeError, lambda x, y: (x.astype("float32"), y, 1)),
        (TypeError, lambda x, y: (x.get(), y, 1)),
        (TypeError, lambda x, y: (x, y, 0.5)),
        (OverflowError, lambda x, y: (x, y, 300)),
        (ValueError, lambda x, y: (x[:, 1:], y, 1)),
        (ValueError, lambda x, y: (x[0], y, 1)),
        (ValueError, lambda x, y: (x[:, ::-1], y, 1)),
        (ValueError, lambda x, y: (x, ca.broadcast_to(y[0], (3, 5)), 1)),
    ],
)
def test_bad_calls_launch_nothing(error, change):
    arguments = change(ca.ones((3, 5), "int32"), ca.zeros((3, 5), "int32"))
    with ca.profile() as counts, pytest.raises(error):
        incrementer(contiguous=True)(*arguments, global_size=(5, 3))
    assert counts.launches == 0


def test_a_device_without_images_says_so(device, monkeypatch):
    x = ca.ones((3, 5), "int32")
    monkeypatch.setattr(device, "features", dataclasses.replace(device.features, images=False))
    with pytest.raises(ca.DeviceError, match="no images"):
        incrementer("image")(x, x.copy(), 1, global_size=(5, 3))


def test_an_image_shares_memory_where_the_device_can(real_device, monkeypatch):
    copies = []
    enqueue_copy = ca.runtime.images.cl.enqueue_copy
    monkeypatch.setattr(
        ca.runtime.images.cl,
        "enqueue_copy",
        lambda *args, **named: (copies.append("region" in named), enqueue_copy(*args, **named))[1],
    )
    host, whole = sample((4, 256)), ca.zeros((4, 256), "float32")
    copier("float32", 1, 4, "zero", storage="image")(ca.array(host), whole[:, :250])
    assert sum(copies) == (0 if real_device.features.image_from_buffer else 3)
    assert_same(whole, np.pad(host[:, :250], [(0, 0), (0, 6)]))


def test_a_compile_error_shows_the_line(each_device):
    writer = KernelWriter("broken")
    writer.raw("int n = no_such_name;")
    with pytest.raises(ca.CompileError, match=r"line \d+: int n = no_such_name;") as raised:
        ca.Kernel(writer)(global_size=1)
    assert "no_such_name" in raised.value.log


def test_raw_code_refuses_a_view_that_it_does_not_address():
    writer = KernelWriter("fill")
    writer.raw(f"{writer.tensor('x', 'int32', 1).buffer(write=True)}[{writer.global_id()}] = 1;")
    kernel, x = ca.Kernel(writer), ca.zeros(4, "int32")
    for view in (x[2:], x[::2]):
        with pytest.raises(ValueError, match="pass a copy"):
            kernel(view, global_size=2)
    kernel(x[:2], global_size=2)
    assert x.tolist() == [1, 1, 0, 0]


def run_on_line(write, values=(0, 0, 0, 0), name="line"):
    writer = KernelWriter(name)
    write(writer, writer.tensor(name, "int32", 1), Sampler(0))
    x = ca.array(values, "int32")
    ca.Kernel(writer)(x, global_size=1)
    return x.tolist()


def test_load_once_sees_what_a_loop_or_raw_code_has_stored():
    def write(writer, x, here):
        writer.load_once(x, here)
        with writer.loop(3):
            writer.store(x, here, writer.load_once(x, here) + 1)
        writer.load_once(x, here)
        writer.raw(f"{x.buffer(write=True)}[{x.offset()}] *= 2;")
        writer.store(x, Sampler(1), writer.load_once(x, here))

    assert run_on_line(write) == [6, 6, 0, 0]


def test_tiles_that_are_passed_on_are_stretched_and_fixed():
    def write(writer, x, here):
        count = writer.variable(3)
        passed = writer.load_once(count, here, 1, 4)
        with writer.loop(count):
            count -= 1
        writer.store(x, here, np.where(passed > 0, np.clip(passed, 0, 2), 9) + count + writer.global_id() * 0)

    assert run_on_line(write) == [2] * 4


@pytest.mark.parametrize("name", ["dot", "clamp", "NAN", "step"])
def test_the_names_of_built_ins_can_be_used(each_device, name):
    def write(writer, x, here):
        first = writer.variable(writer.load(x, Sampler(9, border="clamp")), name=name)
        writer.store(x, here, np.maximum(first, writer.load(x, Sampler(first, border="clamp"))))

    assert run_on_line(write, (1, 2), name) == [2, 2]
    with pytest.raises(ValueError, match="no edge"):
        run_on_line(write, (), name)

"""`RawKernel`."""

import numpy as np
import pytest

import clarray as ca

SOURCE = """
typedef struct { int low; float high; } Pair;
kernel void axpy(float a, global const float *x, global float *y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}
kernel void kinds(global long *out, char a, unsigned int b, ulong c, float3 d, Pair e, constant int *f) {
    out[0] = a; out[1] = b; out[2] = c; out[3] = d.z; out[4] = e.low + e.high; out[5] = f[1] + EXTRA;
}
kernel void totals(global const int *x, global int *out, local int *board) {
    board[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) out[get_group_id(0)] = board[0] + board[1];
}
kernel void sizes(global int *out) {
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = get_global_size(0);
}
kernel __attribute__((reqd_work_group_size(2, 1, 1))) void pairs(global int *out) {
    out[get_global_id(0)] = get_local_size(0);
}
"""


def raw(name):
    return ca.RawKernel(SOURCE, name, ["-DEXTRA=100"])


def test_it_runs_between_earlier_readers_and_later_ones(each_device):
    x, y = ca.arange(7, dtype="float32"), ca.ones(7, "float32")
    before = y * 1
    raw("axpy")(2, x, y, global_size=7)
    assert (before.tolist(), (y * 1).tolist()) == ([1] * 7, [1, 3, 5, 7, 9, 11, 13])


def test_scalars_are_converted_by_the_signature(each_device):
    out, pair = ca.empty(6, "int64"), np.array((5, 2.0), "i4, f4")[()]
    raw("kinds")(
        out, -3, np.int64(2**32 - 1), 2**40, (1, 2, 7.0), pair, ca.array([0, 9], "int32"), global_size=1
    )
    assert out.tolist() == [-3, 2**32 - 1, 2**40, 7, 7, 109]


def test_local_memory(each_device):
    out = ca.empty(3, "int32")
    raw("totals")(ca.arange(6, dtype="int32"), out, 8, global_size=6, local_size=2)
    assert out.tolist() == [1, 5, 9]


def test_the_global_size_is_exact_and_a_required_local_size_is_used():
    grid, line = ca.zeros((3, 37), "int32"), ca.zeros(6, "int32")
    raw("sizes")(grid, global_size=(37, 3))
    raw("pairs")(line, global_size=6)
    assert (grid.tolist(), line.tolist()) == ([[37] * 37] * 3, [2] * 6)


@pytest.mark.slow
def test_tuning_applies_it_once(tmp_path, monkeypatch):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))
    x, y = ca.array(np.ones(1024, "float32")), ca.array(np.zeros(1024, "float32"))
    with ca.Tuner("update", "rapid"), ca.profile() as counts:
        ca.RawKernel(SOURCE.partition("kernel void kinds")[0], "axpy")(1, x, y, global_size=1024)
    assert counts.tuning_launches > 0
    assert y.tolist() == [1] * 1024


def test_a_const_pointer_takes_a_read_only_array_and_no_work_items_do_nothing():
    y = ca.zeros(3, "float32")
    raw("axpy")(1, ca.broadcast_to(ca.ones(3, "float32"), 3), y, global_size=3)
    raw("axpy")(1, y[:0], y, global_size=0)
    assert y.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda k, x: k(1, x, global_size=4)),
        (TypeError, lambda k, x: k(x, x, x, global_size=4)),
        (TypeError, lambda k, x: k(1, 2, x, global_size=4)),
        (TypeError, lambda k, x: k(1, x.view("int32"), x, global_size=4)),
        (ValueError, lambda k, x: k(1, x[1:], x, global_size=3)),
        (ValueError, lambda k, x: k(1, x[::2], x, global_size=2)),
        (ValueError, lambda k, x: k(1, x.reshape(2, 2).T, x, global_size=4)),
        (ValueError, lambda k, x: k(1, x, ca.broadcast_to(x, 4), global_size=4)),
        (ValueError, lambda k, x: k(1, x, x, global_size=4, local_size=3)),
        (ValueError, lambda k, x: k(1, x, x, global_size=2**20, local_size=2**20)),
        (ValueError, lambda k, x: k(1, x, x, global_size=-1)),
        (ValueError, lambda k, x: raw("totals")(*[x.view("int32")] * 2, 2**30, global_size=2, local_size=2)),
        (ValueError, lambda k, x: raw("missing")(global_size=1)),
        (ValueError, lambda k, x: raw("pairs")(x.view("int32"), global_size=4, local_size=4)),
    ],
)
def test_bad_calls_launch_nothing(error, call):
    x = ca.array([1, 2, 3, 4], "float32")
    with ca.profile() as counts, pytest.raises(error):
        call(raw("axpy"), x)
    assert counts.launches == 0


def test_a_compile_error_shows_the_log_and_the_line(each_device):
    with pytest.raises(ca.CompileError, match="line 2: int n = oops;") as raised:
        ca.RawKernel("kernel void f() {\n  int n = oops;\n}", "f")(global_size=1)
    assert "oops" in raised.value.log

"""A write through a mask leaves alone what the mask does not pick."""

import numpy as np
import pytest
from comparing import assert_same, check, sample

import clarray as ca

WRITES = [
    "w[m] = 100",
    "w[m] = (w[m] != 7) * 100",
    "xp.copyto(w, 100, where=m, casting='unsafe')",
    "xp.putmask(w, m, 100)",
    "xp.place(w, m, [100])",
    "xp.positive(w.dtype.type(100), out=w, where=m) if w.dtype != bool else None",
]


@pytest.mark.parametrize("write", [*WRITES[:3], WRITES[-1], "w[m] += 100", "w += 1", "t = w + 1; w[...] = t"])
def test_a_view_that_overlaps_itself(write):
    def program(xp, x):
        w = xp.lib.stride_tricks.sliding_window_view(x, 3, writeable=True)
        exec(write, {"xp": xp, "w": w, "m": xp.asarray(np.eye(7, 3, dtype=bool))})
        return x

    check(program, np.arange(9, dtype="float32"))


@pytest.mark.slow
@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize(("stored", "seen"), [("uint8", "bool"), ("uint16", "float16")])
def test_a_view_as_another_dtype_keeps_the_other_bits(real_device, write, stored, seen):
    def program(xp, x):
        exec(write, {"xp": xp, "w": x.view(seen), "m": xp.arange(12) % 3 == 0})
        return x

    check(program, (0x7C01 + 23 * np.arange(12)).astype(stored))  # as float16, NaNs with payloads


@pytest.mark.parametrize("write", WRITES)
def test_a_quantized_array_keeps_the_other_codes(write):
    codes = ca.array(np.arange(-6, 6, dtype="int16") * 5003)
    scale = np.array([0.5, 0.5, 3e38], "float32").repeat(4)  # the last ones decode to infinity
    real = codes.decorate(ca.TensorInfo(12, "int16", quantization=ca.Quantization(scale, axis=0)))
    before, picked = codes.get(), np.isin(np.arange(12), [0, 5])
    exec(write, {"xp": ca, "w": real, "m": ca.array(picked)})
    assert_same(codes, np.where(picked, 200, before).astype("int16"))


def test_a_long_chain_of_work_on_a_selection():
    def program(xp, x):
        everywhere = x == x
        picked = x[everywhere]
        for _ in range(120):
            picked = picked + 1
        x[everywhere] = picked
        return x

    check(program, sample(40, "int32"))


def test_a_remainder_is_not_taken_of_the_elements_left_out():
    x = ca.array(np.array([7, 1e38, 9, 11] * 8, "float32"))
    small = x < 100
    with ca.profile() as counts:
        x[small] = x[small] % 4
    assert any("scan" in run.name for run in counts.kernels)
    assert_same(x, np.array([3, 1e38, 1, 3] * 8, "float32"))

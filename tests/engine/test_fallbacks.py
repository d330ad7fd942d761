"""A vendor's kernel that the driver refuses gives way to a plainer one."""

import re

import numpy as np
import pytest
from variants import variant

import clarray as ca
from clarray.runtime import programs
from clarray.runtime.drivers.discovery import cl

HOPPER = {
    "is_cpu": False,
    "ptx": True,
    "ptx_arch": 90,
    "vector_widths": (1, 1, 1, 1),
    "local_memory": 48 << 10,
}
ARM_DOT = "cl_arm_integer_dot_product_accumulate_int8"


@pytest.fixture
def refuse(real_device, monkeypatch):
    """Makes the build of each source fail that a function picks, and gives the list of those."""
    if real_device._handle.local_mem_size < HOPPER["local_memory"]:
        pytest.skip("the device has less local memory than NVIDIA's")
    build = programs.Programs._build

    def refuse(picks):
        def choosy(self, text, *arguments, **options):
            if picks(text):
                refused.append(text)
                raise ca.CompileError("the assembler said no", "no", text)
            return build(self, text, *arguments, **options)

        refused = []
        monkeypatch.setattr(programs.Programs, "_build", choosy)
        return refused

    return refuse


def has_ptx(text):
    return re.search(r"mma.sync|wgmma|#if 1\s+int sum;\s+__asm__", text)


def check_product(side, stored, dtype=None):
    a, b = np.random.default_rng(side).integers(-3, 4, (2, side, side)).astype(stored)
    actual = ca.matmul(ca.asarray(a), ca.asarray(b), dtype=dtype).get()
    np.testing.assert_array_equal(actual, np.matmul(a, b, dtype=dtype))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("side", "stored", "dtype"),
    [(128, "f2", None), (128, "f4", None), (128, "f8", None), (128, "i1", "i4"), (32, "i1", "i4")],
)
def test_refused_ptx_is_tried_for_one_size_only(real_device, refuse, side, stored, dtype):
    refused = refuse(has_ptx)
    with variant(real_device, **HOPPER):
        with pytest.warns(RuntimeWarning, match="matmul/.* slower kernel, because the assembler said no"):
            check_product(side, stored, dtype)
        tried = len(refused)
        for more in range(8, 48, 8):  # enough sizes for their planning to be traced
            check_product(side + more, stored, dtype)
    assert len(refused) == len(set(refused)) == tried


def test_too_much_local_memory_leaves_the_tensor_cores_in_use(real_device, refuse):
    refused = refuse(has_ptx)
    with variant(real_device, **HOPPER, compute_units=1), pytest.warns(RuntimeWarning):
        check_product(256, "f2")
    first, second = (int(re.search(r"local uchar tiles\[(\d+)\]", text)[1]) for text in refused)
    assert second <= 48 << 10 < first


def test_a_refused_extension_is_done_without(real_device, refuse):
    refused = refuse(lambda text: ARM_DOT in text)
    arm = variant(real_device, is_cpu=False, ptx=False, ptx_arch=0, extensions=frozenset([ARM_DOT]))
    with arm, pytest.warns(RuntimeWarning):
        check_product(32, "i1", "i4")
    assert len(refused) == 1


def test_a_kernel_that_builds_but_cannot_be_made_gives_way_too(real_device, refuse, monkeypatch):
    build = programs.Programs._build

    class Unusable:
        def __init__(self, text):
            self.kernel_names = re.search(r"void (\w+)\(", text[text.rindex("kernel ") :])[1]

    def kernel(program, name, make=cl.Kernel):
        if isinstance(program, Unusable):
            raise cl.RuntimeError("out of resources")
        return make(program, name)

    monkeypatch.setattr(cl, "Kernel", kernel)
    monkeypatch.setattr(
        programs.Programs,
        "_build",
        lambda self, text, options: Unusable(text) if has_ptx(text) else build(self, text, options),
    )
    with variant(real_device, **HOPPER), pytest.warns(RuntimeWarning, match="could not make kernel"):
        check_product(128, "f4")


@pytest.mark.slow
def test_the_tuner_tunes_the_fallback(real_device, refuse, monkeypatch, tmp_path):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))
    refused = refuse(has_ptx)
    with variant(real_device, **HOPPER), ca.Tuner("update", "rapid") as tuner, pytest.warns(RuntimeWarning):
        check_product(128, "f4")
    tuner.save(tmp_path / "saved.json")
    assert re.findall(r"matmul/(\w+)", (tmp_path / "saved.json").read_text()) == ["tiles"]
    assert len(refused) <= 2


def test_an_error_of_every_kernel_is_raised_and_blames_no_ability(real_device, refuse, monkeypatch, tmp_path):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))  # a kernel that is cached is not built
    with variant(real_device, **HOPPER) as device:
        refused = refuse(lambda text: True)
        with pytest.raises(ca.CompileError, match="said no") as raised:
            (ca.asarray(np.ones(4, "f4")) + 1).get()
    assert refused == [raised.value.source] * 2  # when the tape runs, and again for the read
    assert not device._stream.programs.fallbacks

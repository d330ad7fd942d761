"""Small maps between larger work share a launch, and the kernels of a plan share a build."""

import numpy as np
import pytest
import variants
from comparing import assert_same, sample

import clarray as ca
from clarray.runtime import program_cache
from clarray.runtime.programs import Programs

WALLS = {
    "copies": "p[:, -1] = p[:, -2]; p[0] = p[1]; p[:, 0] = p[:, 1]; p[-1] = 0",
    "elements": "p[3, 4] += 2; q[1] = p[3, 4]; q[2:5] = q[1] * p[3, 3:6]",
    "temporaries": "p[0] = p[0, ::-1]; p[:, 1] = p[0, :47] - p[1, :47]",
    "other dtypes": "q[:] = (p[2, :6] > 0) + q.astype('int8'); p[1, :5] = abs(q[1:] * 1j)",
}


def run(statements, size=47):
    hosts = {"p": sample((size, 49)), "q": sample(6, seed=1)}
    ours, theirs = ({"xp": xp} | {name: xp.array(x) for name, x in hosts.items()} for xp in (ca, np))
    with ca.profile() as profile:
        exec(statements, ours)
    exec(statements, theirs)
    for name in hosts:
        assert_same(ours[name], theirs[name], rtol=1e-6)
    return profile


@pytest.mark.parametrize("walls", WALLS.values(), ids=WALLS)
def test_the_walls_of_a_grid_take_one_launch(each_device, walls):
    names = [kernel.name for kernel in run(f"p *= 2; {walls}").kernels]
    assert names == ["map_multiply", "sequence"] or not each_device.features.long_loops


def test_a_long_run_is_cut_to_the_arguments_that_a_kernel_takes(device):
    with variants.variant(device, max_parameter_size=1024):
        profile = run("p *= 2\nfor i in range(1, 24): p[i] = p[i - 1, ::-1] + i")
    assert 2 < profile.launches < 12 or not device.features.long_loops


def test_a_stencil_of_a_copy_needs_no_copy():
    step = "old = p.copy(); p[1:-1, 1:-1] = old[2:, 1:-1] + old[:-2, 1:-1] - old[1:-1, 2:]; del old"
    assert run(step).launches == 1


THREE_KERNELS = "p *= 3; q += p.max(0)[:6]; p[1:] -= p[:-1]; p[:, 0] = q.sum()"


def test_the_kernels_of_a_plan_are_built_and_stored_together(each_device, monkeypatch, tmp_path):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))

    def in_a_new_process():
        with variants.variant(each_device):
            return run(THREE_KERNELS)

    first = in_a_new_process()
    assert first.launches >= 3
    assert first.compiles == 1
    assert in_a_new_process().compiles == 0
    max(program_cache.files(), key=lambda file: file[1].st_size)[0].unlink()
    assert in_a_new_process().compiles > 0
    assert in_a_new_process().compiles == 0


def test_kernels_whose_helpers_have_one_name_are_built_apart(real_device, monkeypatch, tmp_path):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))
    host, failures, compile_ = np.ones((40, 40)), [], Programs._compile

    def watched(self, text, options):
        failures.append(text)
        program = compile_(self, text, options)
        failures.pop()
        return program

    monkeypatch.setattr(Programs, "_compile", watched)
    with variants.variant(real_device):
        a, b = ca.array(host, "float32"), ca.array(host, "int32")
        squares = a @ a, b @ b
        assert [square.get().max() for square in squares] == [40, 40]
    assert not failures


def test_another_process_may_store_a_kernel_while_it_is_being_gathered(device, monkeypatch, tmp_path):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))
    asked = set()
    monkeypatch.setattr(Programs, "is_stored", lambda self, source: source in asked or asked.add(source))
    with variants.variant(device):
        assert run(THREE_KERNELS).launches >= 3

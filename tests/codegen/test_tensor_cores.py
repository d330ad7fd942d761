"""Which NVIDIA path a product gets, and what its text assumes. Running them needs such a GPU."""

import numpy as np
import pytest
from conftest import large

import clarray as ca
from clarray.codegen.fused import families
from clarray.core.primitives import contraction
from clarray.engine.batch import Batch
from clarray.engine.schedule import placement, plan
from clarray.engine.storage import new_value, pending
from clarray.engine.tape.recorder import tape_of
from clarray.runtime.drivers import nvidia
from clarray.spec import dtypes, layout
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

HOPPER = Features(
    ptx=True, ptx_arch=90, compute_units=132, max_work_group_size=1024, max_work_item_sizes=(1024,) * 3
)


def candidates(left, right, stored, dtype=None, features=HOPPER):
    """For dense operands of these shapes, which take no memory."""
    inputs = [new_value(layout.dense(shape, dtypes.canonical(stored))) for shape in (left, right)]
    inputs[0].block = inputs[1].block = object()
    layouts = (value.layout for value in inputs)
    operation, result = contraction._check(tape_of(), *layouts, dtype and dtypes.canonical(dtype), False)
    product = pending(operation, inputs, ())
    product.layout, product.flags = result, 0
    placement.place(batch := Batch([product]))
    (step,), (sizes,) = plan.make(batch, features)
    return families.candidates(step.job(sizes), features, Heuristics(256, 16, 64))


@pytest.mark.parametrize(
    ("side", "stored", "dtype", "path"),
    [
        (256, "f2", None, "wgmma"),
        (120, "f2", None, "half"),
        (256, "bfloat16", None, "wgmma"),
        (64, "bfloat16", None, "tiles"),
        (256, "f2", "f4", "split"),
        (256, "f2", "f8", "double"),
        (256, "f4", None, "split"),
        (255, "f4", None, "tiles"),
        (256, "i1", "i4", "wgmma"),
        (120, "i1", "i4", "byte"),
        (256, "i2", None, "tiles"),
        (64, "f2", None, "tiles"),
    ],
)
def test_the_path(side, stored, dtype, path):
    assert candidates((side, side), (side, side), stored, dtype).tunable.key.split("/")[1] == path


@pytest.mark.parametrize(("stored", "name"), [("f2", "f16"), ("bfloat16", "bf16")])
@pytest.mark.parametrize(("side", "end"), [(120, ".f32"), (256, " {")])
def test_the_instruction_names_the_factors_type(side, end, stored, name):
    made = candidates((side, side), (side, side), stored)
    assert f".f32.{name}.{name}{end}" in made.schedule(made.tunable.heuristic).launches[-1].source.text


def test_a_padded_copy_can_need_wide_indices():
    made = candidates((100_000_000, 20), (20, 8), "f2")
    assert "const long top" in made.schedule(made.tunable.heuristic).launches[-1].source.text


def test_hoppers_instructions_are_uncovered_or_the_build_fails():
    ptx = b".version 8.0\n.target sm_90, texmode_independent\n\t//sm_90a wgmma.fence;\n"
    assert nvidia.uncovered(ptx, "") == b".version 8.0\n.target sm_90a, texmode_independent\n\twgmma.fence;\n"
    for other in (b"\x7fELF", ptx.replace(b"sm_90,", b"sm_100,"), ptx.replace(b"//sm_90a", b"")):
        with pytest.raises(ca.CompileError, match="not PTX"):
            nvidia.uncovered(other, "")


@large
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("stored", "dtype"), [("f2", None), ("bfloat16", None), ("i1", "i4")])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_every_layout_with_ragged_tiles(stored, dtype, orders):
    random = np.random.default_rng(0)
    for rows, k, columns in [(2056, 328, 3000), (201, 131, 77), (64, 5000, 136)]:
        a, b = (
            np.asarray(random.integers(-2, 3, shape).astype("f4"), order=order)
            for shape, order in zip([(rows, k), (k, columns)], orders, strict=True)
        )
        actual = ca.matmul(ca.asarray(a.astype(stored)), ca.asarray(b.astype(stored)), dtype=dtype).get()
        np.testing.assert_array_equal(actual.astype("f4"), (a @ b).astype(actual.dtype).astype("f4"))

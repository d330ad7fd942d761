"""Which NVIDIA path a product gets, and what its text assumes. Running them needs such a GPU."""

import pytest

from clarray.codegen.fused import families
from clarray.core.primitives import contraction
from clarray.engine.batch import Batch
from clarray.engine.schedule import placement, plan
from clarray.engine.storage import new_value, pending
from clarray.engine.tape.recorder import tape_of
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
        (256, "f2", None, "half"),
        (256, "bfloat16", None, "half"),
        (64, "bfloat16", None, "tiles"),
        (256, "f2", "f4", "split"),
        (256, "f2", "f8", "double"),
        (256, "f4", None, "split"),
        (255, "f4", None, "tiles"),
        (256, "i1", "i4", "byte"),
        (256, "i2", None, "tiles"),
        (64, "f2", None, "tiles"),
    ],
)
def test_the_path(side, stored, dtype, path):
    assert candidates((side, side), (side, side), stored, dtype).tunable.key.split("/")[1] == path


@pytest.mark.parametrize(("stored", "name"), [("f2", "f16"), ("bfloat16", "bf16")])
def test_the_instruction_names_the_factors_type(stored, name):
    made = candidates((256, 256), (256, 256), stored)
    assert f".f32.{name}.{name}.f32" in made.schedule(made.tunable.heuristic).launches[-1].source.text


def test_a_padded_copy_can_need_wide_indices():
    made = candidates((100_000_000, 20), (20, 8), "f2")
    assert "const long top" in made.schedule(made.tunable.heuristic).launches[-1].source.text

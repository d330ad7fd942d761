"""The text that the writer makes, and what it refuses. None of this needs a device."""

import re

import numpy as np
import pytest

from clarray.codegen import KernelWriter, Sampler
from clarray.spec.features import Features


def arguments(writer):
    signature = re.search(r"kernel void \w+\((.*?)\) \{", writer.source(), re.S)[1]
    return [part.split()[-1].lstrip("*") for part in signature.split(",") if part]


@pytest.fixture
def writer():
    return KernelWriter("example")


def test_the_text_of_a_small_kernel():
    writer = KernelWriter("scale", "Scales a line.")
    x = writer.tensor("x", "float32", 1, contiguous=True)
    here = Sampler(writer.global_id() * 4)
    writer.store(x, here, writer.load(x, here, 1, 4) * writer.scalar("by", "float32"))
    assert writer.source().splitlines()[2:] == [
        "// Scales a line.",
        "kernel void scale(",
        "        global float *x,",
        "        const int x_offset,",
        "        const float by) {",
        "    const float4 x_at = vload4(0, x + (x_offset + (int)get_global_id(0) * 4));",
        "    const float4 multiply_of = x_at * ((float4)(by));",
        "    vstore4(multiply_of, 0, x + (x_offset + (int)get_global_id(0) * 4));",
        "}",
    ]


def test_what_is_never_touched_adds_no_argument(writer):
    writer.tensor("idle", "float32", 2).dim(0)
    writer.scalar("unused", "int32")
    writer.comment("idle and unused are only mentioned here")
    assert arguments(writer) == []


def test_arguments_appear_once_in_order_of_first_use(writer):
    a, b = writer.tensor("a", "float32", 2), writer.tensor("b", "int8", 1)
    for text in (b.dim(0), a.stride(1), a.buffer(), b.dim(0), b.buffer(write=True), a.stride(-1), a.offset()):
        writer.raw(f"(void){text};")
    assert arguments(writer) == ["a", "b", "b_dim0", "a_stride1", "a_offset"]
    assert "global const float *a" in writer.source()
    assert "global char *b" in writer.source()


def test_dims_by_value_makes_literals_of_known_dims(writer):
    x = writer.tensor("x", "float32", (None, 37), dims_by_value=True)
    writer.load(x, Sampler(writer.global_id(1), writer.global_id(0), border="zero"))
    assert x.dim(1) == 37
    assert "< 37" in writer.source()
    assert [name for name in arguments(writer) if "dim" in name] == ["x_dim0"]


def test_load_once_loads_once_and_passes_tiles_on(writer):
    x, row = writer.tensor("x", "float32", 1), writer.global_id()
    first = writer.load_once(x, Sampler(row))
    assert writer.load_once(x, Sampler(row + 0)) is first
    assert writer.load_once(doubled := first * 2, Sampler(row)) is doubled
    assert writer.source().count("x[") == 1


def test_load_once_loads_again_when_the_tile_may_be_stale(writer):
    x, here = writer.tensor("x", "float32", 1), Sampler(0)
    with writer.if_(True):
        tiles = [writer.load_once(x, here)]
    tiles.append(writer.load_once(x, here))
    writer.store(x, here, 1)
    tiles.append(writer.load_once(x, here))
    writer.barrier()
    tiles.append(writer.load_once(x, here))
    assert len(set(map(id, tiles))) == 4


def test_names_are_scoped(writer):
    with writer.loop(3) as outer, writer.loop(outer) as inner:
        assert str(outer) != str(inner)
        tile = writer.constant(1.5) * inner
    for stale in (lambda: tile + 1, lambda: inner + 1, lambda: writer.raw(f"{tile};"), lambda: tile[0, 0]):
        with pytest.raises(ValueError, match="out of scope"):
            stale()


def test_a_device_without_float64_sees_no_double():
    writer = KernelWriter("narrow", features=Features(fp64=False))
    writer.store(writer.tensor("x", "float64", 0), Sampler(), writer.scalar("n", "int32") / 3 + 0.1)
    assert "double" not in writer.source()


def test_a_comment_cannot_become_code(writer):
    writer.comment("one\ntwo \\")
    assert writer.source().splitlines()[-3:] == ["    // one", "    // two", "}"]


MISTAKES = {
    "shapes": (ValueError, lambda w, x: w.constant(np.ones((2, 3))) + w.constant(np.ones((2, 4)))),
    "product": (ValueError, lambda w, x: w.constant(np.ones((2, 3))) @ w.constant(np.ones((2, 3)))),
    "assignment": (ValueError, lambda w, x: w.variable(0).assign(w.constant([1, 2]))),
    "lossy sum": (TypeError, lambda w, x: w.variable(0).__iadd__(0.75)),
    "too wide": (ValueError, lambda w, x: w.load(x, Sampler(0, 0), 1, 17)),
    "coordinates": (ValueError, lambda w, x: w.load(x, Sampler(0))),
    "index tile": (ValueError, lambda w, x: w.load(x, Sampler(w.constant([[0], [1]]), 0), 3, 1)),
    "float index": (TypeError, lambda w, x: Sampler(w.constant(0.5))),
    "border": (ValueError, lambda w, x: Sampler(0, border="wrap")),
    "python if": (TypeError, lambda w, x: bool(w.global_id() > 0)),
    "wide condition": (ValueError, lambda w, x: w.if_(w.constant([True, False])).__enter__()),
    "lone else": (ValueError, lambda w, x: w.else_().__enter__()),
    "name taken": (ValueError, lambda w, x: w.scalar("x", "int32")),
    "name is code": (ValueError, lambda w, x: w.scalar("a; b", "int32")),
    "keyword": (ValueError, lambda w, x: w.tensor("float4", "int32", 1)),
    "other writer": (ValueError, lambda w, x: KernelWriter("other").load(x, Sampler(0, 0))),
    "other writer's tile": (ValueError, lambda w, x: KernelWriter("other").constant(1) + w.constant(1)),
    "3-D image": (ValueError, lambda w, x: w.tensor("y", "float32", 3, storage="image")),
    "double image": (TypeError, lambda w, x: w.tensor("y", "float64", 2, storage="image")),
    "bits of floats": (TypeError, lambda w, x: w.constant(1.0) & 1),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes_raise_as_they_are_written(writer, mistake):
    error, make = MISTAKES[mistake]
    x = writer.tensor("x", "float32", 2)
    with pytest.raises(error):
        make(writer, x)


def test_an_image_is_read_or_written(writer):
    x = writer.tensor("x", "float32", 2, storage="image")
    tile = writer.load(x, Sampler(0, 0))
    with pytest.raises(ValueError, match="not both"):
        writer.store(x, Sampler(0, 0), tile)

"""Whatever text our parsers get, they understand it or raise a clear error. It leaks into no kernel."""

import functools
import itertools
import json
import operator
import random
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from comparing import DTYPES, assert_same, sample

import clarray as ca
from clarray.codegen import KernelWriter, Sampler
from clarray.routines.linear_algebra import subscripts
from clarray.runtime import programs

SAMPLE = Path(__file__).parent / "runtime/data/tuner-v1.json"
#: What text pasted from elsewhere brings along, and what would end a comment, a string or a line of C.
ODD = ["\0", "\n", "\r", "\t", "\xa0", "é", "٣", "\ud800", "\\", "*/", "//", "??/", '"', ";", "(", "#", "{}"]


def typos(texts, pieces, count):
    """Each is one of `texts` with up to three pieces put in, put in place of something, or cut out."""
    rng = random.Random(0)
    for _ in range(count):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(text))
            piece = rng.choice(rng.choice([pieces, pieces, ODD, [""]]))
            text = text[:at] + piece + text[at + rng.randrange(3) :]
        yield text


@pytest.fixture
def sources(monkeypatch):
    """The text of every program that is built."""
    texts, build = [], programs.Programs._build

    def noting(self, text, *args, **options):
        texts.append(text)
        return build(self, text, *args, **options)

    monkeypatch.setattr(programs.Programs, "_build", noting)
    return texts


def test_parameter_lists_are_read_as_written_or_refused():
    parameter = rf"\s*(raw\s+)?([A-Za-z]|{'|'.join(DTYPES)})\s+[A-Za-z_][A-Za-z0-9_]*\s*"
    accepted = 0
    for text in typos(["T x, raw float32 y", "int8 count", ""], [" ", ",", "raw ", "T", "x", "8", "_"], 3000):
        try:
            kernel = ca.ElementwiseKernel(text, "float32 out", "out = 1")
        except ValueError as error:
            assert re.search("parameter|type of|in_params holds", str(error)), text  # noqa: PT017
            continue
        parts = text.split(",") if text.strip() else []
        assert all(re.fullmatch(parameter, part) for part in parts), text
        assert kernel.nin == len(parts)
        accepted += 1
    assert accepted > 100


def test_einsum_takes_and_refuses_what_numpy_does():
    texts = ["ij,jk->ik", "...j,j...", "ii,Ai", "i...,...->...i", "ij,ij->"]
    operands, accepted = (sample((3, 3), "int32"), sample((3, 3), "int32", 1)), {}
    for text in typos(texts, [*"ijkA ,.->", "...", "->"], 4000):
        try:
            expected = np.einsum(text, *operands)
        except ValueError:
            expected = None
        try:
            parsed = subscripts.parse(text, ((3, 3), (3, 3)), False)
        except ValueError as error:
            assert expected is None or "\0" in text, text  # NumPy stops reading at a NUL
            assert str(error).startswith("einsum: ")  # noqa: PT017
            continue
        assert expected is not None, text
        labels = [[label % 52 for label in each] for each in (*parsed.inputs, parsed.output)]
        assert np.array_equal(np.einsum(operands[0], labels[0], operands[1], *labels[1:]), expected), text
        accepted[text] = expected
    assert len(accepted) > 100
    for text in list(accepted)[:6]:
        assert_same(ca.einsum(text, *map(ca.array, operands)), accepted[text])


def test_a_tuner_file_of_any_shape_loads_and_saves_or_is_refused(tmp_path):
    values = [None, True, 0, -1, 2**31, 1.5, float("nan"), "", "8", "\ud800", [], [[]], [0], {}, {"": {}}]
    text, path = SAMPLE.read_text(), tmp_path / "tuner.json"

    def places(node, trail=()):
        keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
        return [place for key in keys for place in [(*trail, key), *places(node[key], (*trail, key))]]

    refused, cases = 0, list(itertools.product(places(json.loads(text))[:13], values))
    for (*trail, last), value in cases:
        document = json.loads(text)
        functools.reduce(operator.getitem, trail, document)[last] = value
        path.write_text(json.dumps(document))
        tuner, again = ca.Tuner(), ca.Tuner()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "in the tuner file .* skipped")
            try:
                tuner.load(path)
            except ca.TunerFileError as error:
                assert str(path) in str(error)  # noqa: PT017
                refused += 1
                continue
            tuner.save(path)
            again.load(path)
        assert len(again) == len(tuner)
    assert 0 < refused < len(cases)


@pytest.mark.needs_vectors
@pytest.mark.parametrize(
    "entry", [{"width": "4; leak"}, {"leak": 1}, {"width": [4]}, {"local": 3}, {"items": 2**30}]
)
def test_a_tuner_entry_that_cannot_be_launched_reaches_no_kernel(device, tmp_path, sources, entry):
    entries = {"map/contiguous/4B/light/small": entry}
    block = {"name": f" {device.name} ", "driver": device.driver_version, "entries": entries}
    path, tuner = tmp_path / "tuner.json", ca.Tuner()
    path.write_text(json.dumps({"format": "clarray-tuner", "version": 1, "devices": [block]}))
    with pytest.warns(UserWarning, match="skipped|ignoring"):  # noqa: PT031
        tuner.load(path)
        with tuner:
            assert (ca.array([1, 2], "int32") * 3).tolist() == [3, 6]
    assert "leak" not in "".join(sources)


NAMED = {
    "ElementwiseKernel": lambda name: ca.ElementwiseKernel("T x", "T y", "y = x", name),
    "ReductionKernel": lambda name: ca.ReductionKernel("T x", "T y", "x", "a + b", "y = a", 0, name),
    "parameter": lambda name: ca.ElementwiseKernel(f"T {name}", "T y", "y = 1"),
    "macro": lambda name: ca.ElementwiseKernel("T x", "T y", "y = x", options=[f"-D{name}=1"]),
    "writer": KernelWriter,
    "tensor": lambda name: KernelWriter("k").tensor(name, "int8", 1),
    "scalar": lambda name: KernelWriter("k").scalar(name, "int8"),
    "local": lambda name: KernelWriter("k").local(name, "int8", 1),
    "variable": lambda name: KernelWriter("k").variable(0, name=name),
    "loop": lambda name: KernelWriter("k").loop(3, name=name).__enter__(),
}


@pytest.mark.parametrize("kind", NAMED)
def test_a_name_is_only_ever_a_name(kind):
    NAMED[kind]("one_two")
    for piece in ODD:
        with pytest.raises(ValueError, match=r"name|parameter|type of|holds|option"):
            NAMED[kind](f"one{piece}two")


@pytest.mark.parametrize("params", ["T int", "T _given_y", "T __LINE__", "i x"])
def test_names_that_generated_code_needs_are_refused(params):
    with pytest.raises(ValueError, match="is taken"):
        ca.ElementwiseKernel(params, "float32 y", "y = 1")


@pytest.mark.parametrize("value", ["1\n#undef T", "1\\", "1??/", "1 /* the rest", "1\0"])
def test_a_macro_cannot_reach_beyond_its_line(value):
    with pytest.raises(ValueError, match="option"):
        ca.ElementwiseKernel("T x", "T y", "y = x", options=[f"-DK={value}"])


def test_parameters_can_have_the_names_of_opencl_s_keywords():
    x = ca.array([1, 2], "float32")
    weigh = ca.ElementwiseKernel(
        "T half, raw T kernel", "T local", "local = half * kernel[kernel.size() - 1]"
    )
    least = ca.ReductionKernel("T global", "T private", "global", "min(a, b)", "private = a", np.inf)
    assert (weigh(x, x).tolist(), float(least(x))) == ([2, 4], 1)


def test_a_comment_stays_a_comment():
    writer = KernelWriter("k", "\n".join(f"{piece} head {piece}" for piece in ODD if piece not in "\0\ud800"))
    target = writer.tensor("target", "int32", 1)
    for ending in ("\\", "\\ ", "??/", "/*", "\rreturn;"):
        writer.comment(f"note {ending}")
        place = Sampler(writer.global_id())
        writer.store(target, place, writer.load(target, place) + 1)
    ca.Kernel(writer)(counts := ca.array([0], "int32"), global_size=1)
    assert counts.tolist() == [5]


def test_the_name_of_a_python_function_reaches_no_kernel(sources):
    def leak(x):
        return x * 5 - x // 7

    assert ca.vectorize(ca.fuse(leak, kernel_name="leak"))(ca.array([7], "uint16")).tolist() == [34]
    assert sources
    assert "leak" not in "".join(sources)


def test_a_long_name_does_not_abort_the_driver(real_device):
    x = ca.array([1, 2], "int32")
    assert ca.ElementwiseKernel("raw T x", "T y", "y = x[1 - i]", "k" * 300)(x, x * 0).tolist() == [2, 1]
    for make in (lambda name: ca.RawKernel("", name), lambda name: ca.Kernel(KernelWriter(name))):
        with pytest.raises(ValueError, match="200 characters"):
            make("k" * 201)

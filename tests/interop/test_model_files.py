"""`load_tensors`, on files that the formats' own packages write."""

import io
import json
import struct
import sys

import numpy as np
import pytest
from blocks import BLOCK_TYPES, gguf_rows
from comparing import assert_same, sample

import clarray as ca

gguf = pytest.importorskip("gguf")
safetensors = pytest.importorskip("safetensors.numpy")

TWO = {"first": sample((2, 32)), "second": sample((3, 8), "float16")}


def write_gguf(path, tensors, **options):
    """A tensor is an array, or the name of a type and its rows of bytes."""
    writer = gguf.GGUFWriter(path, "test", **options)
    writer.add_token_list(["a", "", "größer"])
    writer.add_token_scores([0.5, 1.0, 2.0])
    writer.add_array("nested", [[1, 2], [3]])
    for name, tensor in tensors.items():
        kind, data = tensor if isinstance(tensor, tuple) else (None, tensor)
        writer.add_tensor(name, data.copy(), raw_dtype=kind and gguf.GGMLQuantizationType[kind.upper()])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def write_safetensors(path, tensors):
    safetensors.save_file(tensors, path, {"format": "np"})
    return path


@pytest.fixture(params=["gguf", "safetensors"])
def file(request, tmp_path):
    return globals()[f"write_{request.param}"](tmp_path / f"model.{request.param}", TWO)


def assert_loads(path, expected):
    tensors = ca.load_tensors(path)
    assert set(tensors) == set(expected)
    for name, values in expected.items():
        assert (tensors[name].dtype, tensors[name].shape) == (values.dtype, values.shape)
        assert tensors[name].get().tobytes() == values.tobytes()


@pytest.mark.needs_float64
def test_every_dtype_of_safetensors(tmp_path):
    tensors = {code: sample((3, 5), code) for code in "?bBhHiIqQefd"}
    tensors |= {"bf": sample(7).astype(ca.bfloat16), "one": np.array(3, "i4"), "none": np.ones((0, 2), "f2")}
    assert_loads(str(write_safetensors(tmp_path / "no suffix", tensors)), tensors)


@pytest.mark.needs_float64
@pytest.mark.parametrize("order", list(gguf.GGUFEndian))
def test_every_plain_type_of_gguf(tmp_path, order):
    tensors = {code: sample((2, 3, 5), code) for code in ["i1", "i2", "i4", "i8", "f2", "f4", "f8"]}
    halves = sample((2, 3)).astype(ca.bfloat16)
    path = write_gguf(tmp_path / "no suffix", tensors | {"bf": ("bf16", halves.view("u2"))}, endianess=order)
    assert_loads(path, tensors | {"bf": halves})


def test_blocks_stay_as_they_are_stored(tmp_path):
    rows = {name: gguf_rows(name, (2, 256)) for name in BLOCK_TYPES}
    path = write_gguf(tmp_path / "a.gguf", {name: (name, raw) for name, (raw, _) in rows.items()})
    with ca.profile() as counts:
        tensors = ca.load_tensors(path)
    assert (counts.launches, counts.bytes_to_device) == (0, sum(raw.size for raw, _ in rows.values()))
    assert [tensor.info.dtype for tensor in tensors.values()] == list(tensors) == list(rows)
    for name, (_, values) in rows.items():
        assert_same(tensors[name][1, ::9], values[1, ::9])


def test_the_arrays_do_not_depend_on_the_file(file):
    tensors = ca.load_tensors(file)
    file.write_bytes(b"")
    tensors["first"] += 1
    assert_same(tensors["first"], TWO["first"] + 1)


def test_only_a_tensor_must_fit_a_buffer(file, device, monkeypatch):
    monkeypatch.setattr(device._stream.pool, "_largest", 256)
    assert_loads(file, TWO)
    monkeypatch.setattr(device._stream.pool, "_largest", 255)
    with pytest.raises(MemoryError, match="'first' does not fit"):
        ca.load_tensors(file)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_only_a_terminal_gets_a_progress_bar(file, monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    ca.load_tensors(file)
    assert "/304 " in stream.getvalue() if is_terminal else not stream.getvalue()


def test_a_file_that_is_cut_anywhere(file):
    whole = file.read_bytes()
    starts = {name: whole.index(values.tobytes()) for name, values in TWO.items()}
    for size in range(0, starts["second"] + TWO["second"].nbytes, 3):
        file.write_bytes(whole[:size])
        names = [name for name, start in starts.items() if start <= size]
        with pytest.raises(ValueError, match=f"'{names[-1]}' ends at .* truncated" if names else "truncated"):
            ca.load_tensors(file)


def test_a_damaged_header_gives_tensors_or_a_value_error(file):
    whole, refused = file.read_bytes(), 0
    for at in range(whole.index(TWO["first"].tobytes())):
        file.write_bytes(whole[:at] + bytes([whole[at] ^ (0x81, 0x02, 0x7F)[at % 3]]) + whole[at + 1 :])
        try:
            ca.load_tensors(file)
        except ValueError as error:
            assert str(file) in str(error)  # noqa: PT017
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"[3,8]", b"[3,9]", "'second' has 48 bytes, but F16 of shape .* takes 54"),
        (b"[3,8]", b"[-24]", "'second' lacks a valid"),
        (b"[256,304]", b"[250,298]", "'first' .* overlaps the tensor 'second'"),
        (b'"F16"', b'"F17"', "'second' has the type F17, but clarray reads only BOOL, .* BF16"),
        (b'[2,32],"data_offsets":[0,256]', b'[2,31],"data_offsets":[0,248]', "'second' starts at byte"),
    ],
)
def test_inconsistent_safetensors(tmp_path, old, new, message):
    path = write_safetensors(tmp_path / "a.safetensors", TWO)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(ValueError, match=message):
        ca.load_tensors(path)


@pytest.mark.parametrize(
    ("name", "lengths", "kind", "offset", "message"),
    [
        (b"second", (8, 3), 16, 256, "'second' has the type iq2_xxs, but clarray reads only f16, .* q6_k"),
        (b"second", (8, 3), 999, 256, "'second' has the type number 999"),
        (b"second", (8, 4), 2, 256, "'second' has the shape .* whole blocks of 32"),
        (b"second", (8, 3), 1, 224, "'first' .* overlaps the tensor 'second'"),
        (b"second", (8, 3), 1, 258, "'second' has the offset 258"),
        (b"second", (2**63, 2), 1, 256, "'second' ends at byte"),
        (b"second", (2**63, 0), 1, 256, "'second' of shape .* cannot be loaded"),
        (b"first_", (8, 3), 1, 256, "'first_' is listed twice"),
    ],
)
def test_inconsistent_gguf(tmp_path, name, lengths, kind, offset, message):
    path = write_gguf(tmp_path / "a.gguf", {"first_": TWO["first"], "second": TWO["second"]})
    listed = struct.Struct("<6sI2QIQ")
    old, new = listed.pack(b"second", 2, 8, 3, 1, 256), listed.pack(name, 2, *lengths, kind, offset)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(ValueError, match=message.replace("'first'", "'first_'")):
        ca.load_tensors(path)


def test_big_endian_blocks_are_refused(tmp_path):
    tensors = {"w": ("q4_0", gguf_rows("q4_0", (1, 32))[0])}
    with pytest.raises(ValueError, match="'w' has big-endian blocks"):
        ca.load_tensors(write_gguf(tmp_path / "a.gguf", tensors, endianess=gguf.GGUFEndian.BIG))


def test_a_split_gguf_model(tmp_path):
    write_gguf(tmp_path / "a.gguf", TWO, split_max_tensors=1)
    first, second = sorted(tmp_path.iterdir())
    assert_loads(first, TWO)
    assert_loads(second, TWO)
    with pytest.raises(ValueError, match="one of 2 parts"):
        ca.load_tensors(second.rename(tmp_path / "b.gguf"))
    with pytest.raises(FileNotFoundError, match=second.name):
        ca.load_tensors(first)


def test_shards(tmp_path):
    for name, values in TWO.items():
        write_safetensors(tmp_path / f"{name}.safetensors", {name: values})
    index, homes = tmp_path / "model.safetensors.index.json", {name: f"{name}.safetensors" for name in TWO}
    index.write_text(json.dumps({"weight_map": homes}))
    assert_loads(index, TWO)
    for home, error, message in [
        ("first.safetensors", ValueError, "'second' is said to be in first.safetensors, but is not"),
        ("third.safetensors", FileNotFoundError, "'second' is in third.safetensors, which is missing"),
        (f"../{tmp_path.name}/second.safetensors", ValueError, "no file in the index's folder"),
    ]:
        index.write_text(json.dumps({"weight_map": homes | {"second": home}}))
        with pytest.raises(error, match=message):
            ca.load_tensors(index)
    index.write_text("[]")
    with pytest.raises(ValueError, match="no index of shards"):
        ca.load_tensors(index)


def test_other_files(tmp_path):
    np.save(tmp_path / "a.npy", np.ones(3))
    with pytest.raises(ValueError, match="neither"):
        ca.load_tensors(tmp_path / "a.npy")
    with pytest.raises(FileNotFoundError):
        ca.load_tensors(tmp_path / "a.gguf")


def test_a_missing_package_is_named(file, monkeypatch):
    monkeypatch.setitem(sys.modules, file.suffix[1:], None)
    with pytest.raises(ImportError, match=f"pip install {file.suffix[1:]}"):
        ca.load_tensors(file)

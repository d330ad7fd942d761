"""Files and text."""

import io

import numpy as np
import pytest
from comparing import assert_same, sample
from snippets import LAYOUTS, agree, each

import clarray as ca


@pytest.mark.parametrize("view", [*LAYOUTS, "a[:0]", "a[0, 0, 0]"])
def test_npy_files_are_numpys(view, tmp_path):
    host, path = sample((2, 3, 4)), tmp_path / "a.npy"
    ca.save(path, eval(view, {"a": ca.array(host)}))
    assert_same(ca.load(path), eval(view, {"a": host}))
    np.testing.assert_array_equal(np.load(path), eval(view, {"a": host}), strict=True)


@pytest.mark.parametrize("write", [ca.savez, ca.savez_compressed])
def test_npz_files(write, tmp_path):
    host, path = sample((2, 3)), tmp_path / "a.npz"
    write(path, ca.array(host), rows=list(ca.array(host)), label="text")
    with ca.load(path) as archive:
        assert sorted(archive) == sorted(archive.files) == ["arr_0", "label", "rows"]
        assert (len(archive), "label" in archive, "other" in archive) == (3, True, False)
        assert_same(archive["arr_0"], host)
        assert_same(archive["rows"], host)
        with pytest.raises(KeyError):
            archive["other"]


def test_a_mapped_file_can_only_be_read(tmp_path):
    np.save(path := tmp_path / "a.npy", host := sample(5))
    assert_same(ca.load(path, mmap_mode="r"), host)
    with pytest.raises(NotImplementedError, match="mmap_mode"):
        ca.load(path, mmap_mode="r+")


def test_text_and_raw_files(tmp_path):
    host, text = sample((2, 3)), io.StringIO()
    ca.savetxt(text, ca.array(host).T, delimiter=",")
    assert_same(ca.loadtxt(io.StringIO(text.getvalue()), "float32", delimiter=",", unpack=True), host)
    host.tofile(tmp_path / "raw")
    assert_same(ca.fromfile(tmp_path / "raw", "float32", offset=4), host.ravel()[1:])


@each("""
    xp.genfromtxt(["1,,3", "4,5,6"], delimiter=",")
    xp.loadtxt(["1 x"])
    xp.frombuffer(bytearray(range(8)), ">i2", 3, 2).astype("int16")
    xp.frombuffer(b"abc", "int16")
    xp.fromiter(range(5), "float32", 3), xp.fromiter(a[0], int), xp.fromiter([], int)
    xp.fromstring("1, 2", int, sep=",")
    xp.array2string(a.T, precision=2, separator=";")
    xp.array_repr(a, 30, 3), xp.array_str(a[::-1], precision=1)
""")
def test_parsing_and_printing(code):
    agree(code, a=sample((2, 3)))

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
    xp.loadtxt(["1 x"])  # ValueError
    xp.frombuffer(bytearray(range(8)), ">i2", 3, 2).astype("int16")
    xp.frombuffer(b"abc", "int16")  # ValueError
    xp.fromiter(range(5), "float32", 3), xp.fromiter(a[0], int), xp.fromiter([], int)
    xp.fromstring("1, 2", int, sep=",")
    xp.array2string(a.T, precision=2, separator=";")
    xp.array_repr(a, 30, 3), xp.array_str(a[::-1], precision=1)
""")
def test_parsing_and_printing(code):
    agree(code, a=sample((2, 3)))


HOST_ONLY = {
    "text": np.array("first"),
    "objects": np.array([{"a": 1}, None]),
    "records": np.array([(1, 0.5)], "i2,f4"),
    "dates": np.array(["2024-02-29"], "datetime64[D]"),
    "bytes": np.array([b"ab"]),
}


@pytest.mark.parametrize("name", HOST_ONLY)
def test_what_no_device_holds_loads_as_numpys(name, tmp_path):
    ca.save(tmp_path / "a.npy", host := HOST_ONLY[name])
    ca.savez(tmp_path / "a.npz", host=host, numbers=ca.arange(2))
    with ca.load(tmp_path / "a.npz", allow_pickle=True) as archive:
        members = dict(archive)
    assert_same(members["numbers"], np.arange(2))
    for found in (members["host"], ca.load(tmp_path / "a.npy", allow_pickle=True)):
        assert type(found) is np.ndarray
        np.testing.assert_array_equal(found, host, strict=True)


def test_members_are_attributes_and_keep_their_order(tmp_path):
    ca.savez(path := tmp_path / "a.npz", columns=ca.array(host := sample((3, 2))).T)
    with ca.load(path) as archive:
        assert_same(archive.f.columns, host.T)
        assert archive.f.columns.flags.f_contiguous
        assert archive.zip.namelist() == ["columns.npy"]
        assert dir(archive.f) == ["columns"]
        assert not hasattr(archive.f, "rows")
    assert archive.zip is None


@pytest.mark.parametrize("read", [ca.loadtxt, ca.genfromtxt])
def test_unpacked_columns_keep_their_dtypes(read):
    lines, dtype = [f"{2**60 + 1} 0.5 ab", "2 1.5 c"], "i8,f4,U2"
    counts, sizes, names = read(lines, dtype=dtype, unpack=True)
    assert_same(counts, np.array([2**60 + 1, 2]))
    assert_same(sizes, np.float32([0.5, 1.5]))
    np.testing.assert_array_equal(names, np.array(["ab", "c"]), strict=True)
    assert read(lines, dtype=dtype)["f2"].tolist() == ["ab", "c"]


def test_a_table_with_a_mask_stays_in_numpy():
    assert ca.genfromtxt(["1,,3"], delimiter=",", usemask=True).mask.tolist() == [False, True, False]


def test_a_copy_that_numpy_would_share_refuses_writes(tmp_path):
    np.save(path := tmp_path / "a.npy", np.arange(3))
    for array in (ca.frombuffer(bytearray(3), "uint8"), ca.load(path, mmap_mode="r")):
        for target in (array, array[1:]):
            with pytest.raises(ValueError, match="read-only"):
                target[0] = 1
        assert array.copy().flags.writeable
    assert ca.load(path, mmap_mode="c").flags.writeable
    assert ca.load(path).flags.writeable

"""The methods that stand for routines, and the array API's namespace."""

import pickle

import numpy as np
import pytest
from comparing import assert_same, check, sample

import clarray as ca

CALLS = {
    "take": lambda x: x.take([2, 0], 1),
    "put": lambda x: (x.put([0, 5], [9, 8]), x)[1],
    "repeat": lambda x: x.repeat(2, 0),
    "round": lambda x: x.round(1),
    "diagonal": lambda x: (x.diagonal(1), x.trace()),
    "compress": lambda x: x.compress([False, True], 0),
    "choose": lambda x: ((x > 0).choose([x, 1]), (x > 0).choose(2, 3)),
    "partition": lambda x: (x.partition(1), x[:, 1], x.argpartition(1)[:, 1])[1:],
    "searching": lambda x: (x.argsort(), x[0].searchsorted(9), *x.nonzero()),
    "byteswap": lambda x: x.astype("int32").T.byteswap(),
    "byteswap of parts": lambda x: (x + 1j).byteswap(inplace=True).view("uint32"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_methods(name):
    check(lambda xp, x: CALLS[name](x), sample((3, 4)))


def test_files(tmp_path):
    host = sample((3, 4))
    x = ca.array(host).T
    x.tofile(tmp_path / "raw")
    x.dump(tmp_path / "pickled")
    assert (tmp_path / "raw").read_bytes() == host.T.tobytes()
    assert_same(pickle.loads((tmp_path / "pickled").read_bytes()), host.T)


@pytest.mark.needs_float64
def test_the_array_api_namespace(device):
    x, info = ca.zeros(1), ca.__array_namespace_info__()
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2025.12") is ca
    with pytest.raises(ValueError, match="1999"):
        x.__array_namespace__(api_version="1999.12")
    assert info.default_device() is device
    assert info.default_dtypes()["real floating"] == x.dtype
    assert info.dtypes(kind="real floating") == {"float32": np.float32, "float64": np.float64}

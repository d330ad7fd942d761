"""Where NumPy returns a scalar, clarray returns a read-only snapshot without dimensions."""

import numpy as np
import pytest
from comparing import assert_same, check
from snippets import agree, each

import clarray as ca

INPUTS = {"v": np.array([3, 0, -7, 2]), "f": np.array([2.5, -0.1, np.nan, 1234.5678], "float32")}


@each("""
    s, t = v[0], v.sum(); v[0] = 50; s, t
    s = t = v.sum(); s += 1; s, t
    s = v[0]; s *= 0.5; s
    s = v[0]; s += v; s
    z = w = v[0, ...]; z += 1; w
    z = xp.array(1.5); twice = z * 2; z[...] = 4; z, twice
    s = v[0]; z = xp.asarray(s); z += 1; s, z
    s = v[0]; z = s.reshape(1); z[0] = 9; s, z
    s = v[0]; z = s[...]; z[...] = 9; s, z
    v[0][...] = 1  # TypeError
    xp.add(v[0], 1, out=v[1])  # TypeError
    s = v[0]; s[()], s[None], s.ravel(), s.flatten()
    s = v[0]; s.copy(), copy.copy(s), copy.deepcopy(s), s.astype("int8"), s.view("uint64"), s.real, s.imag
    s = v[0]; s.T, s.transpose(), s.squeeze(), s.reshape(()), s.conj()
    s = v[0]; xp.array(s), xp.copy(s), xp.zeros_like(s), xp.broadcast_to(s, 2), xp.expand_dims(s, 0)
    s = v[0]; s.sum(), s.max(), s.mean(), s.argmax(), s.cumsum(), s.clip(0, 1), xp.flip(s)
    s = f[0] * 1j; s.real, s.imag, s.conj()
    pickle.loads(pickle.dumps(v[0])), pickle.loads(pickle.dumps(v[0, ...]))
    bool(v[0]), bool(v[1]), bool(f[2]), bool(v[:1]), bool(v[None, 1:2])
    int(f[0]), float(v[2]), complex(f[1]), float(f[1]), int(v[0] > 0), operator.index(v[2])
    round(f[0]), round(v[0]), math.floor(f[1]), math.ceil(f[1]), math.sqrt(f[0]), math.floor(v[2])
    float(round(f[3], 2)), int(round(v[2], -1))
    f"{f[3]:8.2f} {v[2]:+03d} {f[1]} {v[0] > 0} {f[1, ...]} {f[0, ...]:.3e} {v}"
    "%d %.1f %s" % (v[0], f[0], f[1])
    list(range(v[3], v[0] * 2)), "abcd"[v[3] :], "ab" * int(v[3]), [5, 6, 7][v[3]]
    "ab" * v[3]
    [1, 2] * v[3], v[3] * (1,), v[3, ...] * [1, 2], v[3] + [1, 2]
    [1, 2] * f[0]  # TypeError
    {3: "found"}[v[0]], hash(f[0]) == hash(2.5), v[0] in {3}, max(v), sorted(v.tolist())
    v.item(2), v.item(-1), v[None].item(0, 2), v[None].item((0, 2)), f[:1].item(), v[0].item(), v[0].tolist()
    v[::-1].reshape(2, 2).T.item(1)
    v.item()  # ValueError
    v.item(4)  # IndexError
    v.item(0, 0)  # ValueError
    v[None].item(0, 4)  # IndexError
    bool(v)  # ValueError
    int(v)  # TypeError
    int(f[2])  # ValueError
    operator.index(f[0])  # TypeError
    operator.index(v[:1])  # TypeError
    hash(v)  # TypeError
    hash(v[0, ...])  # TypeError
    f"{v:d}"  # TypeError
    len(v[0])  # TypeError
    iter(v[0])  # TypeError
    round(v)  # TypeError
""")
def test_scalars(code):
    agree(code, **INPUTS)


def test_a_scalar_stays_on_the_device():
    v = ca.array(INPUTS["v"])
    with ca.profile() as profile:
        scaled = v * v[0] - v.sum()
        ca.synchronize(scaled)
    assert profile.bytes_to_host == 0
    assert_same(scaled, INPUTS["v"] * 3 + 2)


@pytest.mark.parametrize("write", [lambda s: s.fill(1), lambda s: ca.copyto(s, 1)])
def test_a_scalar_cannot_be_written(write):
    total = ca.arange(4).sum()
    with pytest.raises(TypeError):
        write(total)
    assert int(total) == 6


def test_assigning_through_a_mask_into_a_scalar_changes_only_that_scalar():
    v = ca.arange(4)
    element = v[3]
    doubled = element * 2
    element[element > 0] = 7
    assert (int(element), int(doubled), v.tolist()) == (7, 6, [0, 1, 2, 3])


@pytest.mark.parametrize("dtype", ["int16", "uint64", "float32", "float64"])
def test_a_scalar_has_the_methods_of_numpy_s(dtype):
    ours, theirs = ca.full(2, 3, dtype).max(), np.dtype(dtype).type(3)
    for name in ("is_integer", "as_integer_ratio", "bit_count", "hex", "numerator", "denominator"):
        assert hasattr(ours, name) == hasattr(theirs, name)
        assert not hasattr(ca.ones(2, dtype), name)
        if callable(wanted := getattr(theirs, name, None)):
            assert getattr(ours, name)() == wanted()
        else:
            assert getattr(ours, name, None) == wanted


@pytest.mark.parametrize(
    "host", [np.int16([1, 2, 300]), np.ones((2, 3), "f4").cumsum(1).T, np.array(3), np.array(2.5, "f4")]
)
def test_bytes_are_those_of_the_memory(host):
    assert bytes(ca.asarray(host)) == bytes(host)
    if host.ndim:
        assert int.from_bytes(ca.asarray(host), "little") == int.from_bytes(host, "little")


@pytest.mark.slow
@pytest.mark.parametrize(
    "other", [None, "text", b"1", {}, object(), ..., len], ids=lambda x: type(x).__name__
)
def test_an_object_equals_no_element(other):
    check(
        lambda xp, x: (x == other, other != x, x[x != other], x[0, 0] == other), np.float32([[0, 1, np.nan]])
    )
    assert other not in ca.zeros(2)
    assert np.equal(ca.zeros(2), None).tolist() == [False, False]

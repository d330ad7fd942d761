"""`ClArray` as a chunk of Dask's arrays, within one process."""

import configparser
import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from comparing import assert_same, narrowed
from conftest import usable_devices
from snippets import each

import clarray as ca

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
protocol = pytest.importorskip("distributed.protocol")

from dask.sizeof import sizeof  # noqa: E402
from dask.tokenize import tokenize  # noqa: E402

ROOT = Path(__file__).parents[2]
MATRIX = np.random.default_rng(0).random((6, 8))
BLOCKS = np.random.default_rng(1).standard_normal((4, 64)).astype(np.float32)


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def replaced(x, key, value):
    x = x.copy()
    x[key] = value
    return x


@pytest.mark.slow
@each("""
    x * host + whole
    whole * x
    np.add(whole, x)
    whole @ x.T
    x.mean()
    x.mean(0, keepdims=True)
    x.var(1, ddof=1)
    x.std()
    da.nanmean(gaps, 0)
    da.nanvar(gaps)
    x.argmax(1)
    x.cumsum(0)
    x @ x.T
    da.tensordot(x, x, 2)
    da.einsum("ij,kj->ik", x, x)
    x.rechunk((2, 8))[1:5, ::-2]
    x[[4, 0, 2]]
    da.block([[x, x], [x, x]])
    x.map_overlap(lambda b: b + np.roll(b, 1, 0), depth=1, boundary="reflect")
    x.map_overlap(lambda b: b + np.roll(b, 1, 0), depth=1, boundary=0)
    da.percentile(x[0], [25, 50])
    da.full_like(x, 3)
    replaced(x, (slice(1, 4), 2), 7)
""")
def test_an_operation_gives_what_it_does_on_numpy_chunks(code):
    def built(xp):
        x, gaps = (da.from_array(xp.array(a), (3, 4)) for a in (MATRIX, replaced(MATRIX, (2, 3), np.nan)))
        return eval(code, {**globals(), "x": x, "gaps": gaps, "host": MATRIX, "whole": xp.array(MATRIX)})

    lazy = built(ca)
    assert type(lazy) is da.Array
    assert type(lazy._meta) is ca.ClArray
    assert_same(lazy.compute(), built(np).compute(), rtol=1e-12)


def test_threads_share_the_device_and_nothing_leaves_it(device):
    x = da.from_array(ca.array(MATRIX), (1, 4))
    lazy = ((x - x.mean(0)) ** 2).sum(1)
    with ca.profile() as profile:
        result = lazy.compute(scheduler="threads", num_workers=4)
    assert (profile.bytes_to_host, profile.bytes_to_device, result.device) == (0, 0, device)
    assert_same(result, ((MATRIX - MATRIX.mean(0)) ** 2).sum(1), rtol=1e-12)


@each("""
    xp.ones((4, 3), **chunks)
    xp.zeros((4, 3), dtype="i2", **chunks)
    xp.full((4, 3), 2.5, **chunks)
    xp.empty((4, 3), dtype="i4", **chunks) * 0
    xp.arange(3, 20, 2, **chunks)
""")
def test_the_backend_makes_chunks_on_the_device(code):
    with dask.config.set({"array.backend": "clarray"}):
        lazy = eval(code, {"xp": da, "chunks": {"chunks": 2}})
    assert type(lazy._meta) is ca.ClArray
    assert_same(lazy.compute(), eval(code, {"xp": np, "chunks": {}}))


@each("""
    da.random.default_rng(seed).random((2, 50), chunks=(1, 50))
    da.random.RandomState(seed).random_sample((2, 50), chunks=(1, 50))
    da.random.default_rng(ca.random.default_rng(seed)).random((2, 50), chunks=(1, 50))
""")
def test_random_chunks_follow_the_seed_and_differ_from_each_other(code):
    with dask.config.set({"array.backend": "clarray"}):
        first, again, other = (eval(code, globals(), {"seed": seed}).compute() for seed in (1, 1, 2))
    assert_same(first, again.get())
    assert len(np.unique([first.get(), other.get()])) == 200
    assert 0.35 < first.get().mean() < 0.65


def test_to_backend_goes_both_ways():
    there = da.from_array(MATRIX, 3).to_backend("clarray")
    assert there.to_backend("clarray") is there
    assert_same(there.compute(), MATRIX)
    back = there.to_backend("numpy").compute()
    assert type(back) is np.ndarray
    np.testing.assert_array_equal(back, MATRIX.astype(narrowed(float)))


def test_the_entry_point_names_the_backend():
    settings = configparser.ConfigParser()
    settings.read(ROOT / "setup.cfg")
    name, target = settings["options.entry_points"]["dask.array.backends"].strip().split(" = ")
    assert type(da.backends.array_creation_dispatch.dispatch(name)) is pkgutil.resolve_name(target)


@pytest.mark.slow
@pytest.mark.parametrize(
    "imports",
    [
        "import clarray; assert not {'dask', 'distributed'} & set(sys.modules); import distributed",
        "import distributed, dask.array, clarray",
        "import clarray.interop.dask.arrays, distributed",  # as the entry point and a pickle do
    ],
)
def test_the_order_of_the_imports_does_not_matter(imports):
    script = f"""
import sys
{imports}
import dask.array as da
from clarray import ClArray
from dask.sizeof import sizeof
from dask.tokenize import normalize_token
from distributed.protocol import dask_serialize
assert da.chunk_types.is_valid_chunk_type(ClArray)
for table in (sizeof, normalize_token, dask_serialize, da.dispatch.numel_lookup):
    assert table.dispatch(ClArray).__module__.startswith("clarray"), table
assert type(da.__loader__) is type(da.__spec__.loader) is type(sys.modules["dask"].__loader__)
"""
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", script], check=True, cwd=ROOT)


def test_the_size_is_that_of_the_stored_values():
    x = ca.zeros((100, 100), np.float32)
    assert (sizeof(x), sizeof(x.T), sizeof(x[:, 0])) == (40_000, 40_000, 400)
    assert sizeof(ca.broadcast_to(ca.zeros(100, np.float32), (1000, 100))) == 400
    assert sizeof(ca.quantize(BLOCKS, "q4_0")) == 8 * 18
    assert sizeof(ca.quantize(BLOCKS, "uint4", axis=1, block_size=32)) == 128 + 8 * 4 + 8


def test_a_small_slice_lets_go_of_its_chunk():
    chunk = da.from_array(ca.array(MATRIX), -1).map_blocks(abs)[:1].to_delayed().item().compute()
    assert chunk.buffer.size < MATRIX.nbytes


def test_a_token_follows_the_values(monkeypatch):
    monkeypatch.setattr("clarray.interop.dask.tokens._PIECE_BYTES", 40)
    x = ca.array(MATRIX)
    before = tokenize(x, ensure_deterministic=True)
    assert before == tokenize(ca.array(MATRIX, order="F"))
    assert before not in map(tokenize, (x.reshape(8, 6), x.view(np.int64), x[::-1], MATRIX))
    x.T[7, 5] += 1
    assert tokenize(x) != before
    x[...] = MATRIX
    assert tokenize(x) == before
    assert tokenize(x[:0]) != tokenize(x[:, :0])
    assert tokenize(x[0, 0]) != tokenize(x[0, 1])


def test_a_write_between_two_graphs_is_seen():
    x = ca.zeros(4)
    first = da.from_array(x, 2)
    x += 1
    second = da.from_array(x, 2)
    assert first.name != second.name
    assert_same(second.compute(), np.ones(4))


def test_a_quantized_token_follows_its_bytes():
    raw = ca.zeros(8, np.int8)
    q = raw.decorate(ca.TensorInfo((8,), np.int8, quantization=ca.Quantization(0.5)))
    before = tokenize(q)
    assert before != tokenize(ca.dequantize(q))
    raw[3] = 1
    assert tokenize(q) != before


def sent(value):
    return protocol.deserialize_bytes(protocol.serialize_bytes(value))


@each("""
    x
    x.T
    x[::-2, 1::3]
    x[:0]
    x[1, 2]
    x[1, 2, ...]
    x > 0.5
    x * 1j
    ca.broadcast_to(x[:, :1], (2, 6, 5))
""")
def test_a_chunk_arrives_as_it_left(code):
    chunk = eval(code, {"x": ca.array(MATRIX), "ca": ca})
    assert protocol.serialize(chunk)[0]["serializer"] == "dask"
    arrived = sent({"chunk": chunk})["chunk"]
    assert_same(arrived, chunk.get())
    assert arrived.flags.writeable == chunk.flags.writeable


def test_a_broadcast_is_sent_once():
    assert len(protocol.serialize_bytes(ca.broadcast_to(ca.array(MATRIX), (1000, 6, 8)))) < 2000


@pytest.mark.parametrize(
    ("dtype", "options"), [("int8", {"axis": 0}), ("uint4", {"axis": 1, "block_size": 32}), ("q4_0", {})]
)
def test_quantized_chunks_stay_quantized(dtype, options):
    q = ca.quantize(BLOCKS, dtype, **options)
    meta, real = ca.empty((0, 0), np.float32), q.get()
    x = da.from_array(BLOCKS, (2, 64)).map_blocks(ca.quantize, dtype, meta=meta, **options)
    arrived = sent(x.to_delayed()[1, 0].compute())
    assert arrived.info.dtype == q.info.dtype
    assert sizeof(arrived) < real[2:].nbytes / 3
    assert_same(arrived, real[2:])
    assert_same((x @ BLOCKS[0]).compute(), real @ BLOCKS[0], rtol=1e-5, atol=1e-5)


def test_a_spilled_chunk_goes_back_to_the_driver(tmp_path):
    spill = pytest.importorskip("distributed.spill")
    pool, store = ca.get_default_memory_pool(), spill.SpillBuffer(str(tmp_path), target=250_000)
    pool.free_all_blocks()
    before = pool.total_bytes()
    for number in range(6):
        store[number] = ca.array(np.full(100_000, number, np.uint8))
    assert sorted(store.fast) == [4, 5]
    assert 200_000 <= pool.total_bytes() - before < 250_000
    assert_same(store[1], np.full(100_000, 1, np.uint8))


def test_chunks_on_two_devices_are_refused_until_they_are_moved(device):
    other = next((each for each in usable_devices() if each is not device), None)
    if other is None:
        pytest.skip("needs two devices")
    here, there = (da.from_array(ca.array(MATRIX).to_device(each), 3) for each in (device, other))
    with pytest.raises(ValueError, match=r"mixes arrays on .* use to_device"):
        (here + there).compute()
    moved = (here + there.map_blocks(ca.ClArray.to_device, device)).compute()
    assert moved.device is device
    assert_same(moved, 2 * MATRIX)


def test_a_frame_can_be_made_of_chunks():
    pytest.importorskip("pyarrow")
    frames = pytest.importorskip("dask.dataframe")
    assert frames.dispatch.tolist(ca.arange(3)) == [0, 1, 2]
    frame = frames.from_dask_array(da.from_array(ca.array(MATRIX), (3, 8)), columns=list("abcdefgh"))
    np.testing.assert_array_equal(frame.compute().to_numpy(), MATRIX.astype(narrowed(float)))

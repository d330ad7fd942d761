"""bfloat16, against `ml_dtypes`."""

import io
import pickle

import ml_dtypes
import numpy as np
import pytest
from comparing import DTYPES, executing, flushes_subnormals, held, sample, ways

import clarray as ca

BF16 = np.dtype(ml_dtypes.bfloat16)


def assert_near(got, wanted, ulps=0, name=""):
    got, wanted = got.get(), np.asarray(wanted)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), name
    tolerance = {"rtol": ulps * 2.0**-7, "atol": ulps * 1e-38, "err_msg": name}
    np.testing.assert_allclose(got.astype(complex), wanted.astype(complex), **tolerance)


@pytest.mark.parametrize(
    ("names", "ulps"),
    [
        ("add subtract multiply divide sqrt square negative maximum less rint floor nextafter sign isnan", 0),
        ("exp log tanh", 1),
    ],
    ids=["exact", "math"],
)
def test_every_value(real_device, names, ulps):
    a = np.arange(1 << 16, dtype=np.uint16).view(BF16)
    if flushes_subnormals():
        a = a[~(abs(np.log2(abs(a.astype("f4")) + 1e-45)) > 50)]
    hosts = a, np.random.default_rng(0).permutation(a)
    given = [ca.asarray(x) for x in hosts]
    results = {name: getattr(ca, name)(*given[: getattr(np, name).nin]) for name in names.split()}
    for name, got in results.items():
        with np.errstate(all="ignore"):
            assert_near(got, getattr(np, name)(*hosts[: getattr(np, name).nin]), ulps, name)


@pytest.mark.slow
@pytest.mark.parametrize("other", DTYPES)
@pytest.mark.filterwarnings("ignore")
def test_promotion_and_casts(each_simulator, other):
    a, b = abs(sample(19)).astype(BF16), sample(19, other)
    for way in ways():
        with executing(way):
            x, y = ca.asarray(a), ca.asarray(b)
            assert_near(y.astype(BF16), b.astype(BF16))
            assert_near(x.astype(other), a.astype(other))
            if held([(a + b).dtype]) and ca.current_device().features.fp64:
                assert_near(x + y, a + b)


@pytest.mark.slow
def test_scalars_and_fused_chains_round_each_step(each_device):
    a = sample((5, 21)).astype(BF16)
    x = ca.asarray(a)
    assert_near(
        (x[:, 1:] * 0.1 + x[:, :-1]) / ca.bfloat16(3) - 1, (a[:, 1:] * 0.1 + a[:, :-1]) / BF16.type(3) - 1
    )
    assert float(x[1, 2]) == x[1, 2].item() == float(a[1, 2])
    assert_near(ca.full(3, 0.1, ca.bfloat16), np.full(3, 0.1, BF16))


@pytest.mark.slow
def test_sums_and_products_accumulate_in_float32(each_device):
    ones = ca.ones((8, 1024), ca.bfloat16)
    for total in (
        ones.sum(1),
        ones.cumsum(1)[:, -1],
        ones @ ones[0],
        (ones @ ones.T)[0],
        ones.mean(1) * 1024,
    ):
        assert_near(total, np.full(8, 1024, BF16))


CALLS = """
    a.max(1); a.argmin(); a.mean(); a.var(0); a.prod(0); xp.sort(a); xp.argsort(a, kind='stable')
    xp.median(a); xp.unique(a); xp.nansum(n); xp.nanmax(n, 0); xp.nanmean(n); xp.nan_to_num(n); xp.sort(n)
    xp.isclose(a, n); a.clip(-1, 1); xp.where(a > 0, a, 0.5); a[a > 0]; a[[2, 0]]; xp.pad(a, 1)
    xp.concatenate([a, n]); a.round(); xp.diff(a); xp.gradient(a)[1]; xp.tril(a); xp.einsum('ij,kj', a, a)
    xp.linalg.norm(a); xp.convolve(a[0], a[1]); xp.add.reduceat(a, [0, 2])
    xp.searchsorted(xp.sort(a[0]), a[1]); xp.percentile(a, 30); xp.median(n); a**2
    xp.arange(0, 2, 0.25, dtype=a.dtype); xp.eye(2, dtype=a.dtype); xp.linspace(0, 1, 5, dtype=a.dtype)
    a**1.5; xp.histogram(a, 3, (-4, 4))[0]; xp.fft.ifft(xp.fft.fft(a)).real; xp.partition(a[0], 2)[2]
    xp.modf(a)[0]; xp.vecdot(a, a); xp.matmul(a, a.T, dtype=a.dtype)
"""


@pytest.mark.slow
@pytest.mark.parametrize("code", [c.strip() for c in CALLS.replace("\n", ";").split(";") if c.strip()])
@pytest.mark.filterwarnings("ignore")
def test_routines_treat_it_as_float16(code):
    a = (sample((4, 6)) * 4).round() / 4
    hosts = {"a": a, "n": np.where(a > 2, np.nan, a)}
    like = eval(code, {"xp": np, **{name: x.astype("f2") for name, x in hosts.items()}})
    got = eval(code, {"xp": ca, **{name: ca.asarray(x, BF16) for name, x in hosts.items()}})
    assert got.dtype == (BF16 if like.dtype == "f2" else like.dtype)
    np.testing.assert_allclose(got.get().astype(float), like.astype(float), rtol=2e-2, atol=2e-2)


def test_exchange():
    a = sample((3, 4)).astype(BF16)
    x = ca.asarray(a)

    class Producer:
        """As PyTorch's tensors are: on the host, with DLPack's code for bfloat16."""

        def __dlpack_device__(self):
            return 1, 0

        def __dlpack__(self, **options):
            return x.__dlpack__(**options | {"dl_device": (1, 0)})

    class Sharer:
        __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__

    for copy in (ca.from_dlpack(Producer()), ca.from_dlpack(Sharer()), pickle.loads(pickle.dumps(x))):
        assert_near(copy, a)
    assert np.asarray(x).dtype == BF16
    assert ca.finfo(x.dtype).eps == 2**-7
    assert "bfloat16" in repr(x)


def test_files():
    x, single, archive = ca.asarray(a := sample((3, 4)).astype(BF16)), io.BytesIO(), io.BytesIO()
    ca.save(single, x)
    ca.savez(archive, x=x)
    assert_near(ca.load(io.BytesIO(single.getvalue())), a)
    assert_near(ca.load(io.BytesIO(archive.getvalue()))["x"], a)


def test_it_counts_among_the_floats():
    kinds = ["real floating", "numeric", ca.bfloat16, ("bool", BF16), "integral", ca.float32]
    assert [ca.isdtype(BF16, kind) for kind in kinds] == [True] * 4 + [False] * 2
    assert not ca.isdtype(ca.float32, ca.bfloat16)
    kinds = [ca.floating, ca.number, BF16, ca.integer, ca.float32, float]
    assert [ca.issubdtype(ca.bfloat16, kind) for kind in kinds] == [True] * 3 + [False] * 3
    assert ca.common_type(ca.ones(1, BF16)) is ca.bfloat16


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "ca.scipy.signal.convolve(a[0], a[1])",
        "ca.scipy.signal.fftconvolve(a, a)",
        "ca.scipy.special.logsumexp(a, 0)",
        "ca.scipy.fft.dct(a)",
        "ca.quantize(a, 'int8', ca.Quantization(abs(a[:, 0]) / 8 + 0.125, axis=0)) * 1",
    ],
)
def test_scipy_and_quantization_treat_it_as_float16(code):
    a = (sample((4, 6)) * 2).round() / 4
    got, like = (eval(code, {"ca": ca, "a": ca.asarray(a, dtype)}).get() for dtype in (BF16, "f2"))
    assert got.dtype == (BF16 if like.dtype == "f2" else like.dtype)
    np.testing.assert_allclose(got.astype(float), like.astype(float), rtol=2e-2, atol=2e-2)

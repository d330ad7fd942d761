"""`clarray.scipy.fft` against SciPy."""

import numpy as np
import pytest
from comparing import assert_same, sample
from snippets import each, expected_error

import clarray as ca
from clarray.scipy import fft

theirs = pytest.importorskip("scipy.fft")

INPUTS = {
    "x": sample(6),
    "m": sample((4, 5)),
    "cube": sample((2, 3, 4)),
    "z": sample((3, 4), "complex64"),
    "h": sample(4, "float16"),
    "i": sample(5, "int8"),
}


def agree(code, **inputs):
    def run(module, xp):
        return eval(code, {**vars(module), **{k: xp.array(v) for k, v in (inputs or INPUTS).items()}})

    if error := expected_error(code):
        for module, xp in ((theirs, np), (fft, ca)):
            with pytest.raises(error):
                run(module, xp)
        return
    expected = run(theirs, np)
    assert_same(run(fft, ca), expected, atol=20 * np.finfo(expected.dtype).eps * abs(expected).max(initial=1))


@each("""
    fft(x, 4, -1, "ortho", True, 2)
    ifft(z, axis=0, workers=-1)
    rfft(i)
    irfft(h)
    hfft(z, 5, norm="forward")
    ihfft(x[::-2])
    fft2(m.T, (4, 4))
    ifft2(z)
    fftn(cube, s=(2, -1))
    ifftn(cube, 4, 0)
    fftn(z, axes=())
    rfft2(m)
    rfftn(cube, axes=(2, 0))
    irfft2(z)
    irfftn(z[:, :1])
    irfftn(z, (5, 4), (1, 0), "ortho")
    hfft2(z)
    hfftn(z, (2, 5), norm="forward")
    ihfft2(m)
    ihfftn(cube, norm="ortho")
    fft(m[:0])
    fft(x, 0)  # ValueError
    fft(x[:0])  # ValueError
    fft(x, axis=1)  # IndexError
    fft(x, norm="both")  # ValueError
    fft(x, workers=0)  # ValueError
    fft(x, plan=1)  # NotImplementedError
    rfft(z)  # TypeError
    ihfftn(z)  # TypeError
    irfft(z[:, :1])  # ValueError
    rfftn(m, axes=())  # ValueError
    irfftn(m, axes=())  # ValueError
    fft2(x)  # ValueError
    fftn(m, axes=(0, -2))  # ValueError
    fftn(m, (2, 2, 2))  # ValueError
    fftn(m, (2, 2), 0)  # ValueError
    fftn(m, (2.0, 2))  # ValueError
""")
def test_fourier_transforms(code):
    agree(code)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["dct", "dst"])
def test_every_type_at_short_lengths(name, kind, each_simulator):
    for n in range(1 + (name == "dct" and kind == 1), 7):
        agree(f"{name}(x, {kind}, norm={'ortho' if n > 4 else None!r})", x=sample(n))


@each("""
    dct(i)
    dst(h, 3)
    dct(z, 2, 3)
    idct(m, 1, axis=0)
    idct(m.T, 2, 6, 0, "forward")
    idst(m[::-1, ::2], 3, norm="ortho", orthogonalize=False)
    idst(x, 1, norm="forward")
    dct(x, 1, orthogonalize=True)
    dst(x, 2, orthogonalize=True)
    dct(x[:0], n=2)
    dct(m[:0], n=2)
    dctn(m, norm="ortho")
    idctn(cube, axes=(1, 0))
    dstn(m, 4, (4, 3))
    idstn(cube, 2, 2)
    dct(x, 5)  # ValueError
    dct(x[:1], 1)  # RuntimeError
    dst(x, n=0)  # ValueError
    dctn(m, axes=(1, 1))  # ValueError
""")
def test_cosine_and_sine_transforms(code):
    agree(code)


@pytest.mark.slow
@pytest.mark.parametrize("code", ["dct(x)", "idst(x, axis=0)"])
def test_sizes_at_which_the_steps_fuse(code, real_device):
    agree(code, x=sample((96, 75)))


def test_the_reordering_fuses_into_a_gpus_transform():
    agree("idct(dct(x))", x=sample((33, 64)))


@each("""
    fht(m, 0.3, 0.5)
    ifht(x, 0.2, 1, 0.1)
    fht(x, 0.2, 0, 0.1, 0.3)
    ifht(m, 0.2, 2, -0.1, -0.4)
""")
def test_hankel_transforms(code):
    agree(code)


def test_a_singular_hankel_transform_warns():
    with pytest.warns(UserWarning, match="singular"):
        agree("fht(x, 0.2, -0.5, bias=-0.5)")


@pytest.mark.parametrize("name", ["next_fast_len", "prev_fast_len"])
def test_fast_lengths(name):
    for target in [*range(300), 10007, 2**31 - 1, np.int32(93059)]:
        for real in (False, True):
            assert getattr(fft, name)(target, real) == getattr(theirs, name)(target, real)
    with pytest.raises(ValueError):
        getattr(fft, name)(-1)
    with pytest.raises(TypeError):
        getattr(fft, name)(8.0)


def test_as_a_backend():
    x = INPUTS["x"]
    expected = theirs.dct(x, 3, norm="ortho")
    with theirs.set_backend(fft):
        assert type(theirs.dct(x)) is np.ndarray
    with theirs.set_backend(fft, only=True):
        assert_same(theirs.dct(x=ca.asarray(x), type=3, norm="ortho"), expected, atol=1e-5)
    with theirs.set_backend(fft, coerce=True):
        assert_same(theirs.dct(x, 3, norm="ortho"), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["dctn", "dstn", "idctn"])
def test_a_cpu_multiplies_short_lines_by_a_matrix(name, real_device):
    blocks = sample((210, 4, 5))
    for kind in (1, 2, 3, 4):
        for norm in (None, "ortho"):
            agree(f"{name}(x, {kind}, axes=(1, 2), norm={norm!r})", x=blocks)

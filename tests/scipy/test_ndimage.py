"""`clarray.scipy.ndimage` against SciPy. Each line of a table runs with both."""

import inspect
import warnings

import numpy as np
import pytest
from comparing import narrowed, sample
from snippets import expected_error

import clarray as ca
from clarray.codegen.library.ndimage.windows import network
from clarray.scipy import ndimage

theirs = pytest.importorskip("scipy.ndimage")

RNG = np.random.default_rng(0)
MODES = ["reflect", "constant", "nearest", "mirror", "wrap", "grid-mirror", "grid-constant", "grid-wrap"]
DTYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float64"]


def spiral(side):
    """One long path, whose parts meet late."""
    image = np.zeros((side, side), bool)
    for ring in range(0, side // 2, 2):
        image[ring, max(ring - 2, 0) : side - ring] = image[-1 - ring, ring : side - ring] = True
        image[ring : side - ring, -1 - ring] = image[ring + 2 : side - ring, ring] = True
    return image


#: Each side gets its own copies of these.
ARRAYS = {
    "line": sample(9),
    "x": sample((4, 5)),
    "d": sample((4, 5), "float64"),
    "wide": sample((2, 21), "float64"),
    "cube": sample((3, 2, 4)),
    "large": sample((18, 37)),
    "u": sample((4, 5), "uint8"),
    "i": sample((4, 5), "int8"),
    "z": sample((3, 4), "complex64"),
    "empty": np.zeros((0, 3), "float32"),
    "holed": np.where(np.arange(20).reshape(4, 5) == 7, np.nan, sample((4, 5))),
    "b": RNG.random((6, 7)) < 0.7,
    "sparse": RNG.random((6, 7)) < 0.15,
    "volume": RNG.random((3, 4, 5)) < 0.45,
    "noise": RNG.random((35, 37)) < 0.55,
    "few": RNG.random((3, 70)) < 0.03,
    "path": spiral(36),
    "labels": np.array([[1, 1, 0, 2, 2], [1, 0, 0, 2, 2], [0, 5, 5, 0, 0], [3, 5, 5, 0, 1]], "int32"),
    "runs": np.repeat(np.array([[2, 0, 1], [1, 1, 4]], "int32"), 7, axis=1),
    "on_device": sample((2, 3), "float64", 1),
    "points": RNG.uniform(-11, 15, (2, 24)),
    "halves": np.stack([np.arange(-9, 13, 0.5), np.arange(12, -10, -0.5)]),
}
#: These stay on the host.
CONSTANTS = {
    "np": np,
    "w": sample((2, 3), "float64", 2),
    "big": sample((7, 6), "float64", 3),
    "cross": np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]]),
    "ell": np.array([[1, 0, 0], [1, 1, 1]]),
    "full": np.ones((3, 3)),
    "disk": np.hypot(*np.ogrid[-4:5, -4:5]) <= 4,
    "turn": np.array([[0.9, 0.3], [-0.4, 1.1]]),
}


def run(module, xp, code):
    *statements, last = code.split("#")[0].split("; ")
    used = {
        name: xp.array(a, narrowed(a.dtype) if xp is ca else None)
        for name, a in ARRAYS.items()
        if name in code
    }
    scope = {name: getattr(module, name) for name in ndimage.__all__} | CONSTANTS | used | {"xp": xp}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec("\n".join(statements), scope)
        return eval(last, scope)


def assert_alike(actual, expected, tolerance):
    if isinstance(expected, dict):
        assert list(actual) == sorted(expected)
        actual, expected = ([each[key] for key in expected] for each in (actual, expected))
    if isinstance(expected, list | tuple) or getattr(expected, "dtype", None) == np.dtype(object):
        assert type(actual) is type(expected)
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair, tolerance)
    elif expected is None or isinstance(expected, slice):
        assert actual == expected
    else:
        is_on_device, expected = isinstance(actual, ca.ClArray), np.asarray(expected)
        actual = ca.asnumpy(actual)
        assert (actual.shape, actual.dtype) == (
            expected.shape,
            narrowed(expected.dtype) if is_on_device else expected.dtype,
        )
        is_narrow = not ca.current_device().features.fp64
        if expected.dtype.kind in "fc" and (tolerance or is_narrow):
            least = 5e-5 if is_narrow else 4 * np.finfo(expected.dtype).eps
            np.testing.assert_allclose(actual, expected, *[max(tolerance, least)] * 2)
        else:
            np.testing.assert_array_equal(actual, expected)


def agree(code, tolerance=0):
    if error := expected_error(code):
        for module, xp in ((theirs, np), (ndimage, ca)):
            with pytest.raises(error):
                run(module, xp, code)
    else:
        assert_alike(run(ndimage, ca, code), run(theirs, np, code), tolerance)


def table(text, *more):
    return pytest.mark.parametrize("code", [*(line.strip() for line in text.strip().splitlines()), *more])


def test_signatures_are_scipys():
    for name in ndimage.__all__:
        ours, expected = (inspect.signature(getattr(module, name)).parameters for module in (ndimage, theirs))
        assert [(p.name, p.kind, p.default) for p in ours.values()] == [
            (p.name, p.kind, p.default) for p in expected.values()
        ], name


@pytest.mark.slow
@pytest.mark.needs_float64
@table(
    """
    correlate1d(d, [1, 2.5, -3, 4], 0, origin=-2)
    convolve1d(d, [1, 2.5, -3, 4], origin=1)
    convolve1d(d, [0.3, 0, -0.3], 0)
    correlate1d(u, on_device[0], mode="constant", cval=-0.5)
    correlate1d(wide, big.ravel()[:41])
    correlate1d(holed, [1, 0, 1])
    correlate(holed, cross)
    correlate(holed, xp.asarray(cross))
    correlate(d, w, origin=(-1, 1))
    convolve(d, w, origin=(0, -1), mode="constant", cval=0.1)
    convolve(x, on_device, mode="constant", cval=0.1)
    convolve(wide, big, mode="wrap")
    convolve(u, big / 7, mode="mirror")
    correlate(cube, big[:6, :6].reshape(3, 4, 3), mode="nearest")
    correlate(cube, w, axes=(2, 0), origin=(0, -1))
    correlate(cube, big.ravel()[:35], axes=1, mode="wrap")
    correlate(x, np.zeros((2, 2)))
    correlate(x[0, 0, ...], np.array(3.0))
    correlate(empty, w), gaussian_filter(empty, 1), median_filter(empty, 3), maximum_filter(empty, 2)
    gaussian_filter(d, 1)
    gaussian_filter(wide, (0, 5))
    gaussian_filter(u * 0 + 255, 0.7)
    gaussian_filter(cube[::-1, :, ::2], (0.5, 0, 0.3), mode=["wrap", "reflect", "mirror"])
    gaussian_filter(x.T, 2, radius=(1, 2), output="float64")
    gaussian_filter(x, 0.6, axes=-1, order=1, truncate=2)
    y = gaussian_filter(x, 0); y[0] = 0; x, y
    gaussian_filter(x, 0.5, output=x) is x, x
    gaussian_filter1d(x[:2], 0.5, output=x[1:3]), x
    gaussian_filter(z, 0.5, mode="constant", cval=1 - 2j)
    uniform_filter(u, (2, 3), origin=(-1, 1))
    uniform_filter1d(u, 37), uniform_filter1d(i, 36, 0)
    uniform_filter(i, 3, mode="constant", cval=300, output=np.float32)
    sobel(x, 0), sobel(u), prewitt(cube, 1, mode="constant")
    sobel(b)
    laplace(u), laplace(cube, axes=(0, 2), mode=["wrap", "nearest"])
    gaussian_gradient_magnitude(u, 0.4)
    generic_gradient_magnitude(x, sobel), generic_laplace(x, prewitt, np.float64)
    f = lambda a, n, out, m, c, k, by: shift(a, k, out, by); generic_laplace(x, f, None, 0, 0, [1, 0])
    """,
    *(f"correlate1d(d[:3], np.arange(8.0), 0, mode='{mode}', cval=2)" for mode in MODES),
    *(f"correlate(x[:1, :3], big[:3, :5], mode='{mode}', cval=2)" for mode in MODES[:5]),
    *(f"convolve(i.astype('{dtype}') & 63, w)" for dtype in DTYPES[1:-1]),
    *(f"correlate1d(x, [0.5, -1.25], output=np.{dtype})" for dtype in ("bool", "uint8", "int64")),
)
def test_linear_filters_give_scipys_bits(code, each_simulator):
    agree(code)


@table("""
    correlate1d(x, on_device[0]), convolve1d(d, on_device[:, 0], 0)
    correlate(z, w + 1j * w[::-1], mode="constant", cval=2j)
    convolve(x, w * 1j + 1), correlate1d(x, [1j, 2]), convolve1d(z, [1j, 2])
    convolve(z, w, output=np.float64)
    uniform_filter(d, 3), uniform_filter(z, 2)
    uniform_filter1d(wide, 40, mode="mirror")
    gaussian_filter(d, 0.8, order=(2, 3))
    gaussian_laplace(d, 0.5), gaussian_laplace(cube, 0.4, axes=[1], radius=1)
    gaussian_gradient_magnitude(d, (0.4, 0.6), mode="nearest")
    vectorized_filter(x, xp.mean, size=(2, 3), origin=(-1, 1))
    vectorized_filter(cube, xp.max, footprint=ell, axes=(2, 0), mode="constant", cval=1)
    vectorized_filter(x, xp.sum, size=2, mode="valid", batch_memory=150)
    out = xp.empty((4, 5)); vectorized_filter(x, xp.min, size=3, axes=0, output=out); out
""")
def test_filters_that_round_otherwise(code):
    agree(code, 1e-6 if "vectorized" in code or "z" in code else 1e-13)


@pytest.mark.slow
@table(
    """
    minimum_filter1d(x, 4, 0, origin=1), maximum_filter1d(u, 1)
    maximum_filter1d(wide, 35, mode="constant", cval=-9), minimum_filter1d(wide, 38, origin=-17)
    maximum_filter(u, (2, 3), mode="constant", cval=100.5, output=np.float32)
    minimum_filter(u, footprint=ell, mode="constant", cval=70.9, origin=(0, 1))
    maximum_filter(cube, 2, axes=(2, 0), mode=["wrap", "nearest"])
    minimum_filter(b, 2), maximum_filter(sparse, footprint=xp.asarray(cross))
    maximum_filter(wide, footprint=disk, mode="nearest")
    minimum_filter((wide * 30).astype("int8"), footprint=disk, mode="wrap")
    median_filter(x, 3)
    median_filter(x.T[::-1], (2, 3), origin=(-1, 0), mode="constant", cval=0.5)
    median_filter(u, 5, mode="mirror")
    median_filter(wide, (5, 7), mode="wrap")
    median_filter(u, footprint=disk, mode="nearest")
    median_filter((wide[:1] * 30).astype("int8"), (3, 43), mode="wrap")
    rank_filter(x[:2], 100, (11, 12), mode="wrap")
    median_filter(large.ravel()[:60], 49), rank_filter(u.ravel().repeat(5).reshape(2, 50) // 16, 9, (1, 48))
    median_filter(line, 4), median_filter(cube, 3, axes=1)
    rank_filter(x, -2, footprint=cross), rank_filter(x, 0, 2), rank_filter(x, -1, footprint=ell)
    rank_filter(cube, 0, 2, axes=(0, 2), mode=["wrap", "mirror"])
    percentile_filter(x, -30, (1, 5)), percentile_filter(x, 100, 2)
    median_filter(x, (1, 3), output=x) is x, x
    grey_erosion(x, (2, 3)), grey_dilation(x, (2, 3))
    grey_dilation(x, footprint=ell, origin=(-1, 1))
    grey_erosion(d, structure=w), grey_dilation(d, footprint=ell, structure=w)
    grey_dilation(x, structure=w, mode="constant", cval=3)
    grey_erosion(u, structure=ell * 60), grey_dilation(i, structure=ell * 60.5)
    grey_erosion(b, structure=ell * 2, mode="constant", cval=2)
    grey_erosion(wide, structure=big, mode="wrap")
    grey_opening(x, 2), grey_closing(u, footprint=cross)
    morphological_gradient(u, 2), morphological_laplace(i, footprint=ell)
    out = xp.empty((4, 5)); morphological_gradient(x, 2, output=out) is out, out
    white_tophat(x, 2), black_tophat(u, 2), white_tophat(b, 2), black_tophat(b, 2)
    """,
    *(f"median_filter(i.astype('{dtype}')[:2], (1, 3))" for dtype in DTYPES if dtype != "uint64"),
)
def test_rank_filters_and_grey_morphology(code, each_simulator):
    agree(code)


def test_networks_select_from_all_zeros_and_ones():
    for count in range(2, 13):
        inputs = np.arange(2**count) >> np.arange(count)[:, None] & 1
        for rank in range(count):
            values = list(inputs)
            for low, high in network(count, rank):
                values[low], values[high] = values[low] & values[high], values[low] | values[high]
            assert (values[rank] == np.sort(inputs, 0)[rank]).all()


def test_nan_is_passed_on_by_extremes_and_ranks_last():
    line = ca.array([1, -np.nan, 3, 2, 5], "float32")
    np.testing.assert_array_equal(ndimage.minimum_filter(line, 3).get(), [np.nan] * 3 + [2, 2])
    np.testing.assert_array_equal(ndimage.median_filter(line, 3).get(), [1, 3, 3, 3, 5])
    np.testing.assert_array_equal(ndimage.uniform_filter(line * 3, 3).get(), [np.nan] * 3 + [10, 12])


@pytest.mark.slow
@table("""
    generate_binary_structure(3, 2), generate_binary_structure(0, 1), generate_binary_structure(2, 0)
    iterate_structure(cross, 3), iterate_structure(ell, 2, 1), iterate_structure(ell, 1)
    iterate_structure(np.array([[1, 0, 0, 1], [0, 1, 0, 0]]), 3)
    binary_erosion(b), binary_dilation(sparse)
    binary_erosion(b, ell, border_value=1, origin=(-1, 0)), binary_dilation(sparse, ell, origin=(0, 1))
    binary_erosion(b, np.ones((3, 4)), border_value=1), binary_dilation(sparse, np.ones((4, 3)))
    binary_dilation(few, disk), binary_erosion(~few, disk, border_value=1)
    binary_erosion(b, np.zeros((2, 2))), binary_dilation(b, np.zeros((2, 2)))
    binary_dilation(sparse, iterations=3, mask=b)
    binary_dilation(sparse, [[1, 0, 0]], 2), binary_erosion(holed, border_value=1)
    binary_dilation(volume, ell, axes=(0, 2)), binary_erosion(volume.T, axes=1)
    binary_erosion(b, iterations=0, mask=~sparse), binary_erosion(b, ell, -1, ~sparse, border_value=1)
    binary_opening(b, np.ones((2, 2))), binary_closing(sparse, iterations=2, border_value=1)
    out = xp.ones((6, 7), "float32"); binary_erosion(b, output=out) is out, out
    binary_dilation(sparse, output=sparse) is sparse, sparse, binary_erosion(b, output=np.int8)
    binary_hit_or_miss(b, [[1, 1]], [[0], [0], [1]]), binary_hit_or_miss(b, [[0, 1, 1]])
    binary_hit_or_miss(b, [[1, 0]], output=sparse), sparse
    binary_propagation(sparse, mask=b), binary_propagation(sparse, np.eye(3))
    binary_propagation(sparse, ell, b), binary_propagation(sparse & False, mask=b, border_value=1)
    binary_fill_holes(b), binary_fill_holes(b, full), binary_fill_holes(~volume, axes=(1, 2))
    binary_fill_holes(b, output=sparse), sparse
    binary_fill_holes(empty), binary_erosion(empty), binary_dilation(x[0, 0, ...])
""")
def test_binary_morphology(code, each_simulator):
    agree(code)


LABELLING = """
    label(b), label(sparse, full), label(b, np.eye(3)), label(b, np.zeros((3, 3)))
    label(b, [[0, 1, 0]] * 3), label(b.T, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    label(noise)
    label(~noise, full)
    label(path), label(noise, [[1, 0, 1], [1, 1, 1], [1, 0, 1]]), label(noise, np.eye(3))
    label(~few), label(~few.T)
    label(noise.ravel() | path.ravel()[1:])
    label(volume), label(~volume, np.ones((3, 3, 3))), label(volume.reshape(3, 2, 1, 2, 5))
    label(noise.reshape(5, 7, 37), generate_binary_structure(3, 1) | np.eye(3, dtype=bool)[:, None])
    label(holed), label(empty), label(x[0, 0, ...]), label(x[:1, :1] * 0), label(b[:, :1])
    label(b, output=np.uint8), label(sparse[:4, :5], output=x), x
    distance_transform_edt(b), distance_transform_edt(b, return_indices=True)
    distance_transform_edt(~few, return_indices=True)
    distance_transform_edt(~few.T[None], return_distances=False, return_indices=True)
    distance_transform_edt(~volume, (2, 0.5, 1.5), return_indices=True)
    distance_transform_edt(~few, (7.1, 0.3))
    distance_transform_edt(x, (2, 3), return_indices=True), distance_transform_edt(x)
    distance_transform_edt(~few[1]), distance_transform_edt(empty), distance_transform_edt(x[0, 0, ...])
    out = xp.empty((2, 6, 7), "int32"); distance_transform_edt(b, None, True, True, None, out), out
    out = xp.empty((6, 7)); distance_transform_edt(b, distances=out), out
"""


@pytest.mark.slow
@table(LABELLING)
def test_labels_and_distances(code, each_simulator):
    agree(code)


@pytest.mark.slow
@table("""
    sum_labels(d, labels, [2, 1, 4, 9, -1, 2, 0]), mean(x, labels, xp.arange(7))
    sum_labels(wide, runs, [[4, 1], [0, 3]]), mean(wide, runs, range(5)), maximum(wide, runs, [1, 4])
    variance(d, labels, [1, 5, 4]), standard_deviation(u, labels, [2])
    sum(u), sum(d, labels), sum(i, labels, 5), mean(u, labels, 2), mean(d), mean(d, labels, 8)
    variance(d), variance(u, labels), standard_deviation(d, labels, 5)
    mean(d, labels * 0.5, [0.5, 2.5, 0.7]), sum(d, labels * 100000, [200000, 7, 900000])
    sum(d, labels - 3, [-2, 0, 1]), sum(d, labels + 500, [501]), sum(b[:4, :5], labels > 1, [0, 1])
    sum(d, labels[0], [1, 2]), sum(d.T, labels.T, [5]), sum(d, labels, np.array([], int))
    minimum(x, labels, [1, 4, 5, 7]), maximum(i, labels, [3, 4, 0])
    minimum(holed, labels, [0, 1]), maximum(holed, labels, [0, 1]), maximum_position(holed, labels, [0])
    minimum(x), maximum(u, labels), minimum(holed, labels, 0), median(u, labels, 5), median(x)
    median(x, labels, [1, 2, 3, 0]), median(u, labels, [5, 4])
    minimum_position(x, labels, [1, 4, 5]), maximum_position(cube), minimum_position(u, labels, 2)
    extrema(x, labels, [2, 5]), extrema(i, labels)
    center_of_mass(abs(d), labels, [1, 5]), center_of_mass(u, labels, 2), center_of_mass(volume)
    find_objects(labels), find_objects(labels, 2), find_objects(labels - 1, 7), find_objects(labels * 0)
    find_objects(label(volume)[0].T), find_objects(u[0] % 4), find_objects(labels[0, 3, ...])
    find_objects(empty, 2), find_objects(labels * 0.75, 3)
    value_indices(labels), value_indices(i[0] // 64, ignore_value=0)
    histogram(x, -3, 3, 4), histogram(u, 0, 255, 3, labels), histogram(labels, 0, 5, 5, labels, 5)
    histogram(x, -2, 1, 3, labels, [5, 4, 3, 5, 9])
    labeled_comprehension(d, labels, [5, 4, 1], xp.mean, float, -1)
    labeled_comprehension(d, labels, 2, len, int, 0)
    labeled_comprehension(d, labels, [1, 2], lambda v, at: (v * at).sum(), float, 0, True)
    labeled_comprehension(d, labels, None, lambda v, at: at, float, 0, True)
    labeled_comprehension(d, labels, [2, 4], xp.sort, object, None)
""")
@pytest.mark.needs_float64
def test_measurements(code, each_simulator):
    agree(code, 1e-13)


@pytest.mark.slow
@table(
    """
    spline_filter(d[:3, :2], 4), spline_filter1d(x, 1), spline_filter1d(line, 2, mode="grid-wrap")
    spline_filter1d(wide, 5, mode="reflect"), spline_filter1d(z, 3, 0, np.complex128)
    map_coordinates(d, points.reshape(2, 4, 6)[:, ::2], order=5, prefilter=False, mode="mirror")
    map_coordinates(x, [[0, 3, np.nan, 3.01], [4, 0.5, 1, 1]], order=1, cval=7)
    map_coordinates(cube, np.ones((3, 2), "uint8"), order=2)
    map_coordinates(d[:1], points, order=2, mode="wrap"), map_coordinates(d, points[:, :0])
    affine_transform(d, turn, (0.3, -0.2), (3, 6), order=1, mode="nearest")
    affine_transform(d, [0.7, 1.3], 0.4, order=2, mode="mirror")
    affine_transform(x, xp.asarray([[0.9, 0.1, 0.5], [0, 1.2, -1], [0, 0, 1]]), order=1, cval=-3)
    affine_transform(cube, [[0.5, 0.1], [0.1, 0.2], [0.3, 0.9]], output_shape=(3, 3), order=1)
    affine_transform(x, turn, output=d[:2], order=1); d
    shift(d, (0.3, -1.6)), shift(line, 2, order=0), shift(empty, 1)
    shift(z, 0.25, order=1, cval=1j)
    shift(line.astype(float), -1.7, mode="nearest")
    shift(line.astype(float), 3.2, order=4, mode="grid-constant", cval=2)
    shift(wide[0], 0.6, mode="reflect", order=4)
    zoom(d, (1.5, 0.6)), zoom(x, 1), zoom(x, (0.25, 2), order=1)
    zoom(d, 1.3, order=2, mode="grid-wrap", grid_mode=True)
    zoom(u, 1.5), zoom(i, 1.5, order=1), zoom(b, 1.5, order=0)
    shift(u, 0.5, order=1), shift(i, (0.5, 0), order=1, cval=500), shift(x, 0.5, np.uint16, 1)
    rotate(large[:7], 3, order=1, reshape=False), zoom(large[:2], (1, 1.1), np.int8)
    map_coordinates(large, abs(points) / 4 + 2, order=4, prefilter=False)
    zoom(large > 0, 0.5, order=0), zoom(cube, (1.5, 1, 1), mode="nearest"), shift(x, (0, 1), prefilter=False)
    rotate(d, 30), rotate(x, 90, order=1), rotate(x, -270, order=0, reshape=False)
    rotate(cube, 200, (2, 0), order=2, mode="mirror")
    """,
    *(f"map_coordinates(d, halves, order=0, mode='{mode}', cval=9)" for mode in MODES),
    *(
        f"map_coordinates(d, points, order={1 + number % 5}, mode='{mode}', cval=9, prefilter=False)"
        for number, mode in enumerate(MODES)
    ),
)
def test_interpolation(code, each_simulator):
    agree(code, 1e-12)


@table("""
    fourier_gaussian(z, 1.5), fourier_gaussian(d, (0.5, 3)), fourier_gaussian(u, 1)
    fourier_gaussian(z, 0.7, 6), fourier_gaussian(x, 0.7, 7, 0, np.complex128)
    fourier_uniform(z, (2, 1.5)), fourier_uniform(d, (0, 3), 9), fourier_uniform(cube[:, :1], 2)
    fourier_ellipsoid(d, (3, 7)), fourier_ellipsoid(z, 2, 7), fourier_ellipsoid(line, 3)
    fourier_ellipsoid(cube, (0.2, 2, 3), output=np.float64), fourier_ellipsoid(empty, 1)
    fourier_shift(z, (0.5, -2)), fourier_shift(x, 1.25, 8), fourier_shift(empty, 1)
    fourier_shift(z, 1, output=z) is z, z
""")
def test_fourier_filters(code):
    agree(code, 1e-13)


@table("""
    gaussian_filter(x.astype("float16"), 1)  # RuntimeError
    gaussian_filter(x, (1, 2, 3))  # RuntimeError
    gaussian_filter(x, 1, mode="edge")  # RuntimeError
    gaussian_filter(x, 1, order=-1)  # ValueError
    gaussian_filter(x, 1, radius=1.5)  # ValueError
    gaussian_filter(x, 1, axes=(0, -2))  # ValueError
    gaussian_filter(x, 1, axes=[2])  # ValueError
    gaussian_filter(x, 1, output=x[1:])  # RuntimeError
    gaussian_filter(z, 1, output=x[:3, :4])  # RuntimeError
    gaussian_filter(x, 1, output=np.complex64)  # RuntimeError
    gaussian_filter1d(x, 1, 2)  # AxisError
    correlate1d(x, [])  # RuntimeError
    correlate1d(x, [1, 2], origin=1)  # ValueError
    correlate(x, [1, 2])  # RuntimeError
    correlate(x, w, mode=["wrap", "wrap"])  # RuntimeError
    correlate(x, w * 1j, cval=1j)  # ValueError
    convolve(x, w, origin=2)  # ValueError
    uniform_filter1d(x, 0)  # RuntimeError
    uniform_filter(x, 3, origin=2)  # ValueError
    minimum_filter(x)  # RuntimeError
    minimum_filter(z, 3)  # TypeError
    maximum_filter(x, footprint=full * 0)  # ValueError
    rank_filter(x, 9, 3)  # RuntimeError
    rank_filter(x, 1.5, 3)  # TypeError
    percentile_filter(x, 101, 3)  # RuntimeError
    vectorized_filter(x, xp.mean)  # ValueError
    vectorized_filter(x, xp.mean, size=3, cval=1)  # ValueError
    vectorized_filter(x, xp.mean, size=3, batch_memory=8)  # ValueError
    grey_erosion(x)  # ValueError
    binary_erosion(b, [1, 1])  # RuntimeError
    binary_erosion(b, iterations=1.5)  # TypeError
    binary_erosion(b, origin=2)  # IndexError
    binary_dilation(b, mask=x)  # RuntimeError
    label(z)  # TypeError
    label(b, [1, 1, 1])  # RuntimeError
    label(b, ell)  # ValueError
    label(b, np.triu(full))  # AssertionError
    label(b, output=x)  # ValueError
    label(xp.arange(300) % 2, output=np.int8)  # RuntimeError
    find_objects(x)  # TypeError
    value_indices(x)  # ValueError
    minimum(x, labels, 4)  # ValueError
    mean(x, b, [1])  # ValueError
    histogram(x, 0, 1, 2, None, 1)  # ValueError
    labeled_comprehension(x, labels, [1.5], len, int, 0)  # ValueError
    distance_transform_edt(b, return_distances=False)  # RuntimeError
    distance_transform_edt(b, distances=x)  # RuntimeError
    distance_transform_edt(b, (1, 2, 3))  # RuntimeError
    spline_filter(x, 1)  # RuntimeError
    shift(x, 1, order=6)  # RuntimeError
    shift(x[0, 0, ...], 1)  # RuntimeError
    zoom(x, -1)  # ValueError
    map_coordinates(x, points[:1])  # RuntimeError
    map_coordinates(x, points * 1j)  # TypeError
    affine_transform(x, full)  # ValueError
    affine_transform(x, big)  # RuntimeError
    rotate(line, 10)  # ValueError
    rotate(x, 10, (0, 2))  # ValueError
    fourier_ellipsoid(cube[None], 1)  # NotImplementedError
    fourier_shift(x, 1, output=np.float32)  # RuntimeError
    fourier_gaussian(z, 1, output=np.float32)  # RuntimeError
""")
def test_bad_input(code):
    agree(code)


@pytest.mark.parametrize(("mode", "expected"), [("nearest", np.nan), ("grid-constant", np.nan), ("wrap", 9)])
def test_a_point_that_is_nan(mode, expected):
    found = ndimage.map_coordinates(ca.ones(3, "f4"), [[np.nan, 1]], order=1, mode=mode, cval=9)
    np.testing.assert_array_equal(found.get(), [expected, 1])


@pytest.mark.needs_float64
def test_a_diagonal_turn_picks_scipys_element_among_equally_near_ones():
    agree("[rotate(large[:8, :7], angle, order=0) for angle in (45, 135, 225, -45)]")


@pytest.mark.parametrize("name", ["white_tophat", "black_tophat", "morphological_laplace"])
def test_the_output_may_be_the_input(name):
    x = ca.asarray(ARRAYS["x"])
    getattr(ndimage, name)(x, 3, output=x)
    np.testing.assert_array_equal(x.get(), getattr(theirs, name)(ARRAYS["x"], 3))


def test_points_far_outside_read_nothing_stray():
    x, points = ca.asarray(ARRAYS["x"]), [[1e30, -1e30, np.inf, -np.inf, 3e9]] * 2
    for mode in ("nearest", "reflect", "grid-constant", "grid-wrap"):
        found = ndimage.map_coordinates(x, points, order=1, mode=mode).get()
        assert (abs(found[[0, 1, 4]]) <= 4).all()


@pytest.mark.parametrize("mode", ["nearest", "grid-constant", "wrap", "grid-wrap", "mirror"])
def test_a_point_that_is_infinite(mode):
    agree(f"map_coordinates(line, [[np.inf, -np.inf, 1]], order=1, mode='{mode}', cval=9)")


@table("""
    generic_filter(d, np.mean, 3), generic_filter(u, xp.max, None, ell, "f4", "constant", 300.5)
    generic_filter(holed, np.nanmedian, (1, 3), origin=(0, 1)), generic_filter(cube, np.argmin, 2, axes=0)
    generic_filter(empty, np.std, 2), generic_filter(i, np.sum, 2, output=xp.zeros((4, 5)), mode="wrap")
    generic_filter(x, np.mean)  # RuntimeError
    generic_filter(x, np.mean, 3, origin=2)  # ValueError
    mean(d, labels, [1, np.nan])  # ValueError
    sum(d, labels, xp.array([np.nan, 1])), maximum(d, labels, [np.nan, 1])
""")
def test_generic_filters_and_odd_indices(code):
    agree(code, 1e-12)


def test_generic_filter_of_a_kernel_or_any_function(monkeypatch):
    x, kernel = ca.asarray(ARRAYS["x"]), ca.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a", "0")
    expected = theirs.generic_filter(ARRAYS["x"], lambda v: v @ v, footprint=CONSTANTS["cross"])
    assert_alike(ndimage.generic_filter(x, kernel, footprint=CONSTANTS["cross"]), expected, 1e-6)
    monkeypatch.setenv("CLARRAY_FALLBACK", "warn")
    with pytest.warns(ca.HostFallbackWarning):
        assert_alike(ndimage.generic_filter(x, lambda v: v @ v, footprint=CONSTANTS["cross"]), expected, 1e-6)


@pytest.mark.slow
@pytest.mark.needs_float64
@table("""
    large - gaussian_filter(large, 1), median_filter(large, 3), convolve(large, big)
    median_filter(large.repeat(3).ravel(), 51), laplace(xp.tile(large, (10, 10)).T)
    label(noise), label(path), distance_transform_edt(~path), binary_opening(noise)
    zoom(large, 1.3, np.int16), maximum(large, label(large > 0)[0], [1, 2, 3])
""")
def test_on_the_real_device(code, real_device):
    agree(code)


@pytest.mark.parametrize(
    ("code", "launches"),
    [
        ("xp.hypot(sobel(large, 0), sobel(large, 1))", 1),
        ("large - gaussian_filter(large, 0.5)", 2),
        ("binary_erosion(large > 0)", 1),
    ],
)
def test_filters_fuse(code, launches):
    scope = {name: getattr(ndimage, name) for name in ndimage.__all__}
    scope |= {"xp": ca, "large": ca.asarray(ARRAYS["large"])}
    with ca.profile() as counts:
        result = eval(code, scope)
    assert counts.launches <= launches
    assert_alike(result, run(theirs, np, code), 1e-6)

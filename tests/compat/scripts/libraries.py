"""Arrays to and from installed libraries. A case whose library is missing is skipped."""

import io
import zlib

import numpy as np
from harness import COUNT, SIDE, main, ramp, square


def case_scipy_writes_its_output():
    from scipy import ndimage

    smooth = np.zeros((SIDE, SIDE))
    ndimage.uniform_filter(square(), 3, output=smooth)
    print(
        smooth[1, 1],
        (smooth + 1)[2, 2],
        ndimage.shift(smooth, 0, order=0, output=smooth[::-1]).base is smooth,
    )


def case_scikit_learn_works_in_place():
    from sklearn.preprocessing import normalize

    x = ramp().reshape(-1, 4)
    print(normalize(x, "max", copy=False) is x, x[1])


def case_a_library_keeps_the_array():
    import pandas as pd
    from scipy import spatial

    x = ramp()
    column, tree = pd.Series(x, copy=False), spatial.KDTree(x[:, None])
    x += 2
    column.iloc[1] = -1
    print(column.sum(), x[:2], tree.data[0], (x + ramp())[:2])


def case_a_view_of_a_librarys_array():
    from scipy import linalg, sparse

    matrix = linalg.toeplitz([1.0] * SIDE)
    np.einsum("ii->i", matrix)[:] = 0
    kept = sparse.csr_array(square())
    np.asarray(kept.data).reshape(-1)[:2] = ramp()[5:7]
    print(matrix[:2, :2], kept[0, 1], (kept @ square())[0, 0], (square() @ kept)[0, 0], type(kept * square()))


def case_cython_takes_it():
    from skimage import draw, measure

    image = np.zeros((SIDE, SIDE))
    draw.set_color(image, draw.disk((40, 40), 9), [1.0])
    print(len(measure.find_contours(image, 0.5)), measure.label(image > 0).max(), image[40, 40])


def case_numba_compiles():
    import numba

    table = ramp()

    @numba.njit
    def halve(x, others):
        x[:2] = np.abs(x[:2] / 2) + table[1] + others[0][1]
        return x[1:]

    x = ramp()
    halve(x, (x,))[1] = 7
    doubled = numba.vectorize(lambda value: 2 * abs(value))
    print(x[:3], doubled(x)[:2])


def case_numba_compiles_a_class():
    import numba
    from numba.experimental import jitclass

    @jitclass([("values", numba.float64[:])])
    class Holder:
        def __init__(self, values):
            self.values = values

    x = ramp()
    holder = Holder(x)
    x += 1
    print(holder.values[:2])


def case_dask_goes_by_the_name_of_the_type():
    import dask.array as da

    x = square()
    chunked = da.from_array(x, SIDE // 2)
    da.store(chunked + 1, x)
    print(chunked, x[0, :2])


def case_pandas_goes_by_types():
    import pandas as pd

    x = ramp()
    frame = pd.DataFrame({"a": x, "b": x + 1})
    frame["c"] = x
    frame.loc[x < 1, "c"] += x[1:2]
    frame.index = x + 1
    limit = x + 1  # noqa: F841 (the query reads it)
    print(frame[x < 1], frame.index[x < 1], len(frame.iloc[lambda t: np.arange(len(t)) % 4 == 1]))
    print(
        (frame.a + x).rank().max(),
        (x + frame.a).nunique(),
        frame.groupby(x < 1).agg(np.mean),
        type(frame.values),
    )
    print(
        len(frame.query("a < @limit")),
        frame.assign(d=lambda t: x + 1).d.median(),
        (frame * square()[0, :3]).c.sum(),
    )


def case_small_arrays_and_scalars():
    import pandas as pd
    from scipy import linalg, sparse

    a, total = np.arange(3.0), ramp().sum()
    matrix = square()[:3, :3] + np.eye(3)
    frame = pd.DataFrame({"a": a, "g": list("xyx")})
    frame.loc[a > 1, "a"] = total
    print(frame, pd.DataFrame([{"sum": total}]).dtypes, np.sqrt(frame.a), pd.DataFrame(matrix) * matrix)
    print(frame.sample(2, random_state=np.random.default_rng(1)), frame.query("a > @a.size - 1"))
    print(linalg.solve(matrix, a), sparse.csr_matrix(matrix) @ a)


def case_xarray_shares_it():
    import xarray as xr

    x = square()
    field = xr.DataArray(x, dims=("y", "x"))
    field.values[0, 0] = -1
    field[0, 1] = -2
    x[0, 2] = -3
    print(x[0, :3], field, field.isel(y=xr.DataArray([0, 1]), x=xr.DataArray([2, 3])).values)


def case_einops_computes_on_the_device():
    import einops
    import opt_einsum

    x = square()
    pooled = einops.reduce(x, "(rows 2) columns -> rows columns", "sum")
    print(pooled[0, 0], opt_einsum.contract("ij,ij->i", x, x)[0])


def case_callbacks_get_and_give_arrays():
    from scipy import optimize
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.pipeline import make_pipeline
    from sklearn.tree import DecisionTreeRegressor

    class Shift(TransformerMixin, BaseEstimator):
        def fit(self, x, y=None):
            self.step_ = ramp()[:, None]
            return self

        def transform(self, x):
            return x + self.step_

    x = ramp()
    model = make_pipeline(Shift(), DecisionTreeRegressor(max_depth=1)).fit(x[:, None], x)
    fitted = optimize.least_squares(lambda p: x - p[0], [0.0], method="lm")
    print(model.predict(x[:, None])[0], fitted.x.round(), type(fitted.fun))


def case_pictures():
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from PIL import Image

    x = square()
    canvas = FigureCanvasAgg(Figure((1, 1), 40))
    axes = canvas.figure.add_subplot(xticks=[], yticks=[])
    axes.imshow(x)
    axes.plot(x[0], x[0])
    axes.contour(x)
    canvas.draw()
    picture = Image.fromarray(x.astype(np.uint8))
    print(zlib.crc32(canvas.buffer_rgba()), picture.getpixel((5, 0)), np.array(picture)[0, :3])


def case_files():
    import h5py

    x = square()
    with h5py.File(io.BytesIO(), "w") as file:
        file["x"] = x
        file.create_dataset("y", data=x)[...] = x + 1
        file["y"].read_direct(x)
        print(x[0, :2], file["x"][:][0, :2])
    np.savez(archive := io.BytesIO(), x=x)
    archive.seek(0)
    with np.load(archive) as loaded:
        print(type(loaded), loaded["x"][0, :2], dict(loaded)["x"].flags.writeable)


def case_functions_go_to_workers():
    import joblib

    x = ramp()
    tasks = (joblib.delayed(lambda start: (x + np.ones(COUNT))[start])(start) for start in range(2))
    print(joblib.Parallel(2)(tasks))


if __name__ == "__main__":
    main(globals())

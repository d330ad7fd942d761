"""Device arrays as the outputs of SciPy's functions."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from snippets import each

import clarray as ca

MODULES = {
    name.rpartition(".")[2]: pytest.importorskip(f"scipy.{name}")
    for name in ("ndimage", "sparse", "special", "spatial.distance")
}


@each("""
    ndimage.gaussian_filter(x, 1, output=out)
    ndimage.gaussian_filter(x, 1, 0, out)
    ndimage.sobel(out, output=out)
    ndimage.shift(host, 1, output=out[::-1].T)
    ndimage.label(x > 3, output=out)
    ndimage.distance_transform_edt(x > 3, distances=out)
    distance.cdist(x, x, out=out)
    distance.pdist(host, out=out[1])
    special.zeta(x + 2, 2, out)
    special.erf(x, out=out)
    sparse.csr_array(host).toarray(out=out)
""")
@pytest.mark.needs_float64
@pytest.mark.filterwarnings("ignore::clarray.HostFallbackWarning")
def test_outputs_are_written(code, host_fallback):
    def outcome(xp):
        host = np.arange(9.0).reshape(3, 3)
        out = xp.asarray(host**2 + 7)
        result = eval(code, {**MODULES, "host": host, "x": xp.asarray(host), "out": out})
        return out.tolist(), result is out

    assert outcome(ca) == outcome(np)


def test_a_read_only_output_is_refused():
    with pytest.raises((ValueError, RuntimeError), match=r"read-only|writ"):
        MODULES["ndimage"].sobel(np.ones(3, "float32"), output=ca.broadcast_to(ca.ones(1, "float32"), 3))


def test_the_functions_can_still_be_pickled():
    for function in (MODULES["ndimage"].sobel, MODULES["distance"].cdist):
        assert pickle.loads(pickle.dumps(function)) is function


def test_libraries_that_were_imported_first():
    script = """if True:
        import pandas
        from scipy.ndimage import maximum_filter
        import clarray as ca
        x = ca.asarray([1, 3, 2, 0])
        maximum_filter(x, 3, output=x)
        assert pandas.Series([5, 6, 7, 8]).iloc[x < 3].tolist() == [8]
    """
    pytest.importorskip("pandas")
    settings = {name: value for name, value in os.environ.items() if name != "SCIPY_ARRAY_API"}
    subprocess.run([sys.executable, "-c", script], env=settings, check=True)

"""How `clarray.scipy` loads, and what stands for the names that have no device version."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.fft
import scipy.interpolate
import scipy.signal
from comparing import assert_same

import clarray as ca

WITHOUT_SCIPY = """
import sys
sys.modules["scipy"] = None
import clarray as ca
assert "clarray.scipy" not in sys.modules
for name in ca.scipy.__all__:
    getattr(ca.scipy, name)
try:
    ca.scipy.signal.butter
except AttributeError as error:
    print(error)
"""


def test_it_loads_late_and_needs_no_scipy():
    run = subprocess.run([sys.executable, "-c", WITHOUT_SCIPY], capture_output=True, text=True, check=False)
    assert "pip install scipy" in run.stdout, run.stderr


def test_another_function_runs_on_the_host_with_a_warning(host_fallback):
    from clarray.scipy.signal import find_peaks

    with pytest.warns(ca.HostFallbackWarning, match="scipy.signal.find_peaks"):
        peaks, found = pickle.loads(pickle.dumps(find_peaks))(ca.asarray([0, 2.0, 1, 3, 0]), height=0)
    assert_same(peaks, [1, 3])
    assert_same(found["peak_heights"], [2.0, 3.0])


def test_the_fallback_can_be_forbidden():
    with pytest.raises(NotImplementedError, match="CLARRAY_FALLBACK"):
        ca.scipy.spatial.distance.euclidean(ca.ones(2), ca.ones(2))


def test_a_class_makes_scipys_own_object(host_fallback):
    kind = ca.scipy.interpolate.PchipInterpolator
    with pytest.warns(ca.HostFallbackWarning):
        made = kind(ca.arange(3), ca.arange(3) * 2)
    assert type(made) is scipy.interpolate.PchipInterpolator
    assert isinstance(made, kind)
    assert not isinstance(3, kind)

    class Derived(kind):
        pass

    assert Derived.__bases__ == (type(made),)


@pytest.mark.filterwarnings("error")
def test_design_and_windows_stay_on_the_host_and_do_not_warn():
    from clarray.scipy.signal.windows import hann

    ours = ca.scipy.signal
    sos = ours.butter(2, ca.asarray([0.25, 0.5], "f4"), "band", output="sos")
    assert {type(each) for each in (sos, hann(4), ours.get_window("hann", 4), ours.sosfilt_zi(sos))} == {
        np.ndarray
    }
    np.testing.assert_allclose(sos, scipy.signal.butter(2, [0.25, 0.5], "band", output="sos"))
    assert ours.windows.hann is hann
    assert ca.scipy.fft.set_backend is scipy.fft.set_backend
    assert ours.BadCoefficients is scipy.signal.BadCoefficients


@pytest.mark.parametrize("path", ["stats", "signal.nothing", "signal._sigtools", "spatial.transform"])
def test_other_names_are_missing(path):
    with pytest.raises(AttributeError):
        eval(f"ca.scipy.{path}")


def test_a_sparse_matrix_reaches_the_host_as_scipys(host_fallback):
    matrix = ca.scipy.sparse.csr_array(ca.asarray([[2.0, 0], [0, 4]]))
    with pytest.warns(ca.HostFallbackWarning, match="spsolve"):
        assert_same(ca.scipy.sparse.linalg.spsolve(matrix, ca.ones(2)), [0.5, 0.25])
    with pytest.warns(ca.HostFallbackWarning, match="connected_components"):
        count, labels = ca.scipy.sparse.csgraph.connected_components(matrix)
    assert (count, labels.tolist()) == (2, [0, 1])


@pytest.mark.filterwarnings("ignore::clarray.HostFallbackWarning")
def test_a_sparse_matrix_comes_back_if_we_have_its_format(host_fallback, tmp_path):
    sparse = ca.scipy.sparse
    sparse.save_npz(tmp_path / "a.npz", sparse.eye_array(3, format="csr") * 2)
    loaded, drawn = sparse.load_npz(tmp_path / "a.npz"), sparse.rand(4, 5, 0.5)
    assert (type(loaded), type(drawn), drawn.nnz) == (sparse.csr_array, sparse.coo_matrix, 10)
    assert_same(loaded @ ca.ones(3), [2.0] * 3)
    assert type(sparse.lil_array((2, 2))).__module__.startswith("scipy.")

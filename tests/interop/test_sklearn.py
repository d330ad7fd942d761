"""scikit-learn with array API dispatch. Its checks of every estimator run when `CLARRAY_DEVICE` is set."""

import contextlib
import os
import warnings

import numpy as np
import pytest
from comparing import assert_same

import clarray as ca

sklearn = pytest.importorskip("sklearn", minversion="1.9")

from sklearn import metrics  # noqa: E402
from sklearn.base import clone  # noqa: E402
from sklearn.calibration import CalibratedClassifierCV  # noqa: E402
from sklearn.decomposition import PCA  # noqa: E402
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis  # noqa: E402
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier  # noqa: E402
from sklearn.mixture import GaussianMixture  # noqa: E402
from sklearn.model_selection import (  # noqa: E402
    GridSearchCV,
    RandomizedSearchCV,
    cross_val_predict,
    train_test_split,
)
from sklearn.pipeline import make_pipeline, make_union  # noqa: E402
from sklearn.preprocessing import MinMaxScaler, StandardScaler  # noqa: E402
from sklearn.tree import DecisionTreeClassifier  # noqa: E402
from sklearn.utils import all_estimators, estimator_checks, get_tags  # noqa: E402
from sklearn.utils._array_api import NamespaceAndDevice, move_estimator_to  # noqa: E402
from sklearn.utils._test_common.instance_generator import _get_expected_failed_checks  # noqa: E402

IS_POINTED = bool(os.environ.get("CLARRAY_DEVICE"))
exhaustive = pytest.mark.skipif(not IS_POINTED, reason="too slow for the default run: set CLARRAY_DEVICE")

_rng = np.random.default_rng(0)
POINTS = (_rng.normal(size=(24, 3)) * [3, 2, 1] + 1).astype("float32")
VALUES = (POINTS @ [1, -2, 0.5] + _rng.normal(size=24)).astype("float32")
LABELS = (VALUES + 4 * _rng.normal(size=24) > np.median(VALUES)).astype("int64")


def agree(function, *inputs, tolerance=1e-4):
    """`function` gives on the device what it gives on NumPy arrays without dispatch."""
    expected = function(*inputs)
    with sklearn.config_context(array_api_dispatch=True):
        actual = function(*map(ca.asarray, inputs))
    pairs = zip(actual, expected, strict=True) if isinstance(expected, tuple | list) else [(actual, expected)]
    for ours, theirs in pairs:
        if isinstance(theirs, np.ndarray):
            assert_same(ours, theirs, tolerance, tolerance)
        else:
            assert float(ours) == pytest.approx(theirs, rel=tolerance, abs=tolerance)


@pytest.mark.parametrize("transformer", [StandardScaler(), MinMaxScaler(), PCA(2, whiten=True)], ids=repr)
def test_a_transformer(transformer):
    def there_and_back(points):
        fitted = clone(transformer).fit(points)
        return fitted.transform(points), fitted.inverse_transform(fitted.transform(points))

    agree(there_and_back, POINTS)


def test_a_pipeline_leaves_its_data_on_the_device():
    pipeline = make_pipeline(StandardScaler(), PCA(2), Ridge(solver="svd"))
    points, values = ca.asarray(POINTS), ca.asarray(VALUES)
    with sklearn.config_context(array_api_dispatch=True), ca.transfer_guard(), ca.profile() as counts:
        predicted = clone(pipeline).fit(points, values).predict(points)
    assert counts.bytes_to_host < VALUES.nbytes
    assert_same(predicted, pipeline.fit(POINTS, VALUES).predict(POINTS), 1e-4, 1e-4)


@pytest.mark.slow
def test_logistic_regression():
    def classify(points, labels):
        model = LogisticRegression(C=0.1).fit(points, labels)
        return model.coef_, model.predict_proba(points), model.predict(points), model.score(points, labels)

    agree(classify, POINTS, LABELS, tolerance=2e-3)


@pytest.mark.slow
def test_a_grid_search():
    def search(points, values):
        pipeline = make_pipeline(StandardScaler(), Ridge(solver="svd"))
        found = GridSearchCV(pipeline, {"ridge__alpha": [100.0, 0.1]}, cv=2, error_score="raise")
        found.fit(points, values)
        return found.best_params_["ridge__alpha"], found.best_score_, found.predict(points)

    agree(search, POINTS, VALUES)


def test_splitting():
    agree(lambda *data: train_test_split(*data, random_state=0), POINTS, LABELS)


@exhaustive
def test_cross_validation():
    agree(lambda *data: cross_val_predict(LinearDiscriminantAnalysis(), *data, cv=2), POINTS, LABELS)


def test_a_model_moves_between_the_host_and_a_device():
    model, points = Ridge().fit(POINTS, VALUES), ca.asarray(POINTS)
    with sklearn.config_context(array_api_dispatch=True):
        moved = move_estimator_to(model, ca, points.device)
        assert_same(moved.predict(points), model.predict(POINTS), 1e-4, 1e-4)
        np.testing.assert_array_equal(move_estimator_to(moved, np, "cpu").coef_, model.coef_, strict=True)


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(random_state=0), Ridge()], ids=repr)
def test_without_dispatch_an_estimator_runs_on_the_host(estimator):
    predicted = clone(estimator).fit(ca.asarray(POINTS), ca.asarray(LABELS)).predict(ca.asarray(POINTS))
    np.testing.assert_array_equal(predicted, estimator.fit(POINTS, LABELS).predict(POINTS), strict=True)


def test_nan_is_refused():
    with sklearn.config_context(array_api_dispatch=True), pytest.raises(ValueError, match="contains NaN"):
        PCA().fit(ca.asarray(np.where(POINTS > 4, np.nan, POINTS)))


def metrics_of(inputs, everyday, others):
    """One case for each name; those of `others` only in the exhaustive run."""
    return [
        pytest.param(name, inputs, id=name, marks=marks)
        for names, marks in [(everyday, ()), (others, exhaustive)]
        for name in names.split()
    ]


CHANCES = 1 / (1 + np.exp(-VALUES / 8))
METRICS = [
    *metrics_of(
        (LABELS, (VALUES > 0).astype("int64")),
        "accuracy_score f1_score confusion_matrix",
        "balanced_accuracy_score cohen_kappa_score hamming_loss jaccard_score multilabel_confusion_matrix "
        "precision_score recall_score zero_one_loss",
    ),
    *metrics_of(
        (LABELS, CHANCES),
        "log_loss",
        "average_precision_score brier_score_loss d2_brier_score d2_log_loss_score",
    ),
    *metrics_of((LABELS, CHANCES.astype("float64")), "roc_curve", "det_curve precision_recall_curve"),
    *metrics_of(
        (abs(VALUES) + 1, abs(POINTS[:, 1]) + 1),
        "mean_squared_error r2_score",
        "d2_absolute_error_score d2_pinball_score d2_tweedie_score explained_variance_score max_error "
        "mean_absolute_error mean_absolute_percentage_error mean_gamma_deviance mean_pinball_loss "
        "mean_poisson_deviance mean_squared_log_error mean_tweedie_deviance median_absolute_error "
        "root_mean_squared_error root_mean_squared_log_error",
    ),
    *metrics_of(
        abs(POINTS[:8]).astype("float64").reshape(2, 4, 3),
        "euclidean_distances rbf_kernel",
        "additive_chi2_kernel chi2_kernel cosine_distances cosine_similarity laplacian_kernel linear_kernel "
        "manhattan_distances paired_cosine_distances paired_euclidean_distances paired_manhattan_distances "
        "pairwise_distances pairwise_distances_argmin pairwise_kernels polynomial_kernel sigmoid_kernel",
    ),
    *metrics_of((POINTS, LABELS), "", "calinski_harabasz_score davies_bouldin_score"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "inputs"), METRICS)
def test_a_metric(name, inputs):
    agree(getattr(metrics, name, None) or getattr(metrics.pairwise, name), *inputs)


def tagged_estimators():
    """All that scikit-learn tags with their default arguments."""
    found = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        for _, kind in all_estimators():
            with contextlib.suppress(TypeError, AttributeError):  # it needs other estimators to wrap
                if get_tags(kind()).array_api_support:
                    found.append(kind())
    return found


CONFIGURED = [
    CalibratedClassifierCV(LinearDiscriminantAnalysis(), method="temperature", cv=2),
    GaussianMixture(2, init_params="random_from_data", reg_covar=0.1, max_iter=5),
    GridSearchCV(make_pipeline(PCA(4), LogisticRegression()), {"pca__whiten": [False, True]}, cv=2),
    PCA(3, svd_solver="covariance_eigh"),
    PCA(3, svd_solver="randomized", power_iteration_normalizer="QR"),
    RandomizedSearchCV(Ridge(), {"alpha": [0.1, 1.0]}, n_iter=2, cv=2),
    RidgeClassifier(solver="svd"),
    make_union(StandardScaler(), MinMaxScaler()),
]
ESTIMATORS = [*tagged_estimators(), *CONFIGURED] if IS_POINTED else [StandardScaler()]

HOST, DEVICE = NamespaceAndDevice("numpy", None), NamespaceAndDevice("clarray", None)
CHECKS = {
    "float32": ("check_array_api_input", "clarray", None, "float32"),
    "float64": ("check_array_api_input", "clarray", None, "float64"),
    "labels on the host": ("check_array_api_mixed_inputs", DEVICE, HOST),
    "labels on the device": ("check_array_api_mixed_inputs", HOST, DEVICE),
    "one namespace": ("check_array_api_same_namespace", "clarray"),
}


def applies(name, estimator):
    """Whether a check can pass with any library."""
    # These three refuse another namespace, but not in the words that the check looks for.
    if isinstance(estimator, CalibratedClassifierCV | GaussianMixture | GridSearchCV) and "same" in name:
        return False
    return get_tags(estimator).input_tags.two_d_array and name not in _get_expected_failed_checks(estimator)


CASES = [
    pytest.param(estimator, check, id=f"{type(estimator).__name__}-{check}")
    for estimator in ESTIMATORS
    for check, (name, *_) in CHECKS.items()
    if applies(name, estimator)
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "ignore::UserWarning:sklearn")
@pytest.mark.parametrize(("estimator", "check"), CASES)
def test_the_checks_of_scikit_learn(estimator, check):
    name, *arguments = CHECKS[check]
    if isinstance(estimator, CalibratedClassifierCV) and not ca.current_device().features.fp64:
        pytest.skip("its probabilities are float64 for any input")
    getattr(estimator_checks, name)(type(estimator).__name__, estimator, *arguments)


@exhaustive
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "ignore::UserWarning:sklearn")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_an_estimator_gives_its_values_on_numpy(estimator):
    """Those checks compare only shapes and dtypes, since their data is singular."""
    tags = get_tags(estimator)
    points = np.random.default_rng(1).normal(size=(24, 5)) * [5, 4, 3, 2, 1]
    points = points @ points.T if tags.input_tags.pairwise else points
    targets = abs(VALUES).astype("float64") if tags.estimator_type == "regressor" else LABELS

    def results(points, targets):
        model = clone(estimator)
        if "random_state" in model.get_params():
            model.set_params(random_state=0)
        if not tags.input_tags.two_d_array:
            return model.fit_transform(targets)
        model.fit(points, targets)
        methods = ("transform", "predict", "predict_proba", "decision_function", "score_samples")
        return [getattr(model, name)(points) for name in methods if hasattr(model, name)]

    agree(results, points, targets)

"""A script prints under `clarray run` what it prints under Python, though its arrays are on the device."""

import pytest

from tests.compat.running import PYTHON, RUNNER, cases_of, outcome_of

CASES = [
    (script, case)
    for script in ("language", "reaching", "libraries", "scipy_calls", "sparse_calls", "children")
    for case in cases_of(script)
]


@pytest.mark.slow
@pytest.mark.needs_float64
@pytest.mark.parametrize(("script", "case"), CASES)
def test_it_prints_what_python_does(script, case):
    expected, outcome = outcome_of(PYTHON, script, case), outcome_of(RUNNER, script, case)
    assert outcome["printed"].splitlines() == expected["printed"].splitlines()
    assert expected["printed"]
    assert outcome["launches"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("case", cases_of("doubles"))
def test_a_device_without_float64_narrows_nothing(case):
    outcome = outcome_of(RUNNER, "doubles", case, CLARRAY_DISABLE="fp64")
    assert outcome["printed"] == outcome_of(PYTHON, "doubles", case)["printed"]
    assert outcome["launches"] > 0

"""The manual's Python blocks run, its links lead somewhere, and its generated pages are current."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy

import clarray as ca
from clarray.core.registry import routines
from clarray.runtime.tuning import tuner
from docs import make_api, make_coverage, make_scipy_coverage
from tests import surface
from tests.compat import running

ROOT = Path(__file__).parents[1]
PAGES = {str(path.relative_to(ROOT)): path for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
#: Sizes that are meant for a cluster, and what the tests take instead.
SMALLER = {"(200_000, 20_000), chunks=(5000, -1)": "(4, 2), chunks=(2, -1)"}


def code_of(page):
    blocks = re.findall(r"^```py(?:thon)?\n(.*?)^```", PAGES[page].read_text("utf-8"), re.M | re.S)
    return "\n".join(blocks)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a page from top to bottom as a script, whose files and tuner entries no other test sees."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tuner, "cache_path", lambda: tmp_path / "tuner.json")
    monkeypatch.setattr(tuner, "_chosen", ca.Tuner())
    monkeypatch.setenv("CLARRAY_DEVICE", str(ca.current_device().index))  # for a cluster's workers

    def run(page):
        code = code_of(page)
        for large, small in SMALLER.items():
            code = code.replace(large, small)
        if "serve_cupy()" in code:  # that changes a process for good
            done = running.start(*running.PYTHON, "-c", code)
            assert done.returncode == 0, done.stderr
        else:
            exec(compile(code, page, "exec"), {"__name__": "__main__"})

    return run


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)])
def test_the_code_of_a_page_runs(page, run):
    run(page)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["README.md", "docs/custom-kernels.md", "docs/kernel-writer.md", "docs/execution.md"]
)
def test_a_page_with_kernels_runs_on_the_real_device(page, real_device, run):
    run(page)


def links_of(path):
    """Each link within the manual, as a file and a heading's anchor or ""."""
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", path.read_text("utf-8")):
        yield (path.parent / file).resolve() if file else path.resolve(), anchor


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    for page, path in PAGES.items():
        for file, anchor in links_of(path):
            assert file.exists(), f"{page} links to {file}"
            assert not anchor or anchor in anchors_of(file), f"{page} links to {file.name}#{anchor}"


def test_the_readme_lists_every_page():
    listed = {file for file, _ in links_of(ROOT / "README.md")}
    assert {path.resolve() for path in ROOT.glob("docs/*.md")} <= listed


@pytest.fixture(scope="module")
def entries():
    return list(surface.entries())


def test_the_api_reference_is_current(entries):
    assert make_api.PAGE.read_text("utf-8") == make_api.page(entries), "run `python -m docs.make_api`"


def test_the_api_reference_has_every_name_beyond_numpys(entries):
    # An old NumPy lacks some of the routines.
    own = {name for name in ca.__all__ if not hasattr(np, name) and name not in routines} - {"codegen"}
    own |= {f"codegen.{name}" for name in ca.codegen.__all__}
    missing = own - set(re.findall(r"`ca\.([\w.]+)[(`]", make_api.page(entries)))
    assert not missing, "add these to TOPICS in docs/make_api.py"


def test_the_coverage_page_is_current():
    made, kept = make_coverage.page(), make_coverage.PAGE.read_text("utf-8")
    assert "**Through the host (2):** `eig`, `eigvals`" in made
    if f"NumPy {np.__version__}'s" in kept:  # other versions have other names
        assert made == kept, "run `python -m docs.make_coverage`"


def test_the_coverage_of_scipy_is_current():
    made, kept = make_scipy_coverage.page(), make_scipy_coverage.PAGE.read_text("utf-8")
    standings = [make_scipy_coverage.standing("signal", name) for name in ("welch", "butter", "find_peaks")]
    assert standings == ["On the device", "SciPy's own", "Through the host"]
    if f"SciPy {scipy.__version__}'s" in kept:
        assert made == kept, "run `python -m docs.make_scipy_coverage`"

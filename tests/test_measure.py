"""`python -m benchmarks.measure` and `benchmarks.report`, on made-up figures."""

import shutil
import sys
import threading
import time

import pytest

from benchmarks import result_files, turns
from benchmarks.measure import parallel, running
from benchmarks.measure.groups import BY_NAME, GROUPS
from benchmarks.report import manual, tables, targets
from benchmarks.result_files import ROOT, ResultFile, Run
from clarray.cli.bench.results import Result

# The second case kills its process, and the third fails in one library.
CRASHING = """
import os, pytest

@pytest.mark.parametrize("name", ["clarray", "numpy"])
@pytest.mark.parametrize("case", "abcd")
def test_it(request, case, name):
    if (case, name) == ("b", "numpy"):
        os._exit(9)
    assert (case, name) != ("c", "numpy"), "wrong"
    request.node.user_properties.append(("result", ["work", case, name, 1.0]))
"""

# Each case notes the states of the other processes during its turn. The last one dies in it.
TAKING_TURNS = """
import os, pathlib, psutil, pytest, time
from benchmarks import turns

def others():
    ids = {int(path.stem) for path in pathlib.Path(os.environ[turns.VARIABLE]).glob("*.group")}
    return [psutil.Process(each) for each in ids - {os.getpid()}]

@pytest.mark.parametrize("case", "abcde")
def test_it(request, case):
    while case in "ab" and not others():
        time.sleep(0.01)
    with turns.alone():
        while case in "ab" and any(each.status() not in ("stopped", "zombie") for each in others()):
            time.sleep(0.01)
        if case == "e":
            os._exit(9)
    request.node.user_properties.append(("result", ["work", case, "clarray", 1.0]))
    pathlib.Path(__file__).with_name(case).touch()
    while not all(pathlib.Path(__file__).with_name(each).exists() for each in "ab"):
        time.sleep(0.01)
"""


def run_of(title="views, side 8", peer="numpy", date="2", is_complete=True, **ratios):
    run = Run("abc", date, {"numpy": "2"}, [], is_complete=is_complete)
    for row, ratio in ratios.items():
        run.results += [Result(title, row, "clarray", ratio and 0.001, kernels=1)]
        run.results += [Result(title, row, peer, 0.001 * (ratio or 1))]
    return run


def file_of(kind="cpu", **groups):
    return ResultFile("A chip (TM)", kind, "two cores", groups=groups)


def test_the_manual_is_up_to_date_with_the_result_files():
    assert not manual.outdated(ROOT, result_files.load_all()), "run: python -m benchmarks.report --write"


def test_markers_and_targets_name_groups():
    page = (ROOT / manual.PAGES[0]).read_text("utf-8")
    names = [name for _, name, _, _ in tables.BLOCK.findall(page)]
    assert set(names) == {*BY_NAME, *tables.OVERVIEWS}
    assert len(names) == page.count("<!-- figures") == page.count("<!-- end")
    assert {target.group for target in targets.load()} <= {group.name for group in GROUPS}


def test_a_table_stays_until_its_group_is_complete_on_that_kind_of_device():
    page = "a\n<!-- figures: views cpu -->\nold\n<!-- end -->\nb"
    others = [
        file_of("gpu", views=run_of(x=2)),
        file_of(views=run_of(is_complete=False, x=2), whole=run_of(x=2)),
    ]
    assert tables.filled(page, others) == page
    new = tables.filled(page, [file_of(views=run_of(x=2, y=8))])
    assert "old" not in new
    assert "| y | 1 | 1.00 | 8.00x |\n| geometric mean | | | **4.00x** |\n\n<!-- end -->\nb" in new


@pytest.mark.parametrize(
    ("run", "reached"),
    [
        (run_of(x=8, y=32), ("16.00x", "met")),
        (run_of(x=2, y=32), ("8.00x", "missed")),
        (run_of(x=16, y=None), ("16.00x", "1 failed; 1 of 2 compared")),
        (run_of(x=16, is_complete=False), ("16.00x", "not complete")),
        (run_of(x=16, peer="torch"), ("", "not measured")),
    ],
)
def test_a_target(run, reached):
    target = targets.Target("cpu", "views", "steps", "", "numpy", "mean", ">= 12")
    assert targets.line(target, file_of(views=run))[3:] == reached


def test_files_are_merged_saved_and_read(tmp_path):
    file = file_of(views=run_of(x=2), whole=run_of(x=2))
    file.merge(file_of(views=run_of(date="3", x=4), whole=run_of(date="1", x=4), small=run_of(x=None)))
    assert [run.date for run in file.groups.values()] == ["3", "2", "2"]
    file.save(tmp_path)
    assert result_files.load(tmp_path / "a-chip-tm.json") == file


def test_the_chart_follows_a_gpus_figures(tmp_path):
    (tmp_path / "docs").mkdir()
    for name in (*manual.PAGES, manual.CHART):
        shutil.copy(ROOT / name, tmp_path / name)
    groups = {name: run_of(peer="cupy", x=2) for name in ("twelve", "views", "whole", "small")}
    files = [file_of("gpu", **groups)]
    assert manual.CHART in manual.write(tmp_path, files)
    assert not manual.outdated(tmp_path, files)
    groups["small"].results += run_of(peer="cupy", y=3).results
    assert manual.CHART in manual.outdated(tmp_path, files)


def test_a_crash_costs_only_its_case(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "test_it.py").write_text(CRASHING)
    run = Run("abc", "", {}, ["-p", "pytest_benchmark.plugin", str(tmp_path / "test_it.py")])
    assert running.advance(run, 0, {}, lambda: None, threading.Event()) == "it ran out of time"
    assert not run.is_complete
    assert running.advance(run, 600, {}, lambda: None, threading.Event()) is None
    assert run.is_complete
    assert [result.row for result in run.results] == [*"aabcdd"]
    assert run.failures["test_it[b]"] == "the process ended with status 9"
    assert "wrong" in run.failures["test_it[c-numpy]"]


@pytest.mark.skipif(sys.platform == "win32", reason="it suspends process groups")
def test_parts_take_turns_and_are_joined_in_order(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "test_it.py").write_text(TAKING_TURNS)
    run = Run("abc", "", {}, ["-p", "pytest_benchmark.plugin", str(tmp_path / "test_it.py")])
    assert [reason for _, reason in parallel.advance([parallel.Job(run, 2, False)], 2, 600)] == [None]
    assert run.is_complete
    assert [result.row for result in run.results] == [*"abcd"]
    assert run.failures == {"test_it[e]": "the process ended with status 9"}


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")
def test_the_clock_of_first_calls_stands_during_turns(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setenv(turns.VARIABLE, str(tmp_path))
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    with turns.alone():
        now[0] += 5
    now[0] += 2
    assert turns.clock() == 2

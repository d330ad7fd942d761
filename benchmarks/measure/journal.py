"""A plugin of pytest that writes down what happens as it happens, and goes on where another run stopped.

A case is a test in all of its libraries. Each line of the journal is a JSON object with one key: `started`
or `finished` with a case, `result`, or `failed` or `skipped` with a test and the reason.
"""

import itertools
import json
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

_CASES_IN_SMOKE = 2


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--journal", type=Path, help="file to append to")
    parser.addoption("--after", help="leave out the cases up to this one")
    parser.addoption("--part", default="0/1", help="I/N: of every N cases only number I")
    parser.addoption("--smoke", action="store_true", help="only the first cases of each test")


def _case(item: pytest.Item) -> str:
    """The library, if there is one, is the last parameter."""
    library = item.callspec.params.get("name") if hasattr(item, "callspec") else None
    return item.name if library is None else re.sub(rf"-{library}(?=\]$)|\[{library}\]$", "", item.name)


def _write(config: pytest.Config, **event: Any) -> None:
    with config.getoption("journal").open("a", encoding="utf-8") as journal:
        print(json.dumps(event), file=journal)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    cases = []
    for _, tests in itertools.groupby(items, lambda item: item.originalname):
        cases += [*dict.fromkeys(map(_case, tests))][: _CASES_IN_SMOKE if config.getoption("smoke") else None]
    number, parts = map(int, config.getoption("part").split("/"))
    cases = cases[number::parts]
    if last := config.getoption("after"):
        if last not in cases:
            raise pytest.UsageError(f"there is no case {last}")
        cases = cases[cases.index(last) + 1 :]
    items[:] = [item for item in items if _case(item) in cases]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None, Any, Any]:
    _write(item.config, started=_case(item))
    outcome = yield
    for _, result in item.user_properties:
        _write(item.config, result=result)
    if nextitem is None or _case(nextitem) != _case(item):
        _write(item.config, finished=_case(item))
        if item.session.testsfailed:  # it may have spoilt the device's context for all later cases
            item.session.shouldstop = "the next case needs a new process"
    return outcome


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo) -> Generator[None, Any, Any]:
    report = yield
    if call.excinfo:
        reason = str(call.excinfo.value) if report.skipped else call.excinfo.exconly(tryshort=True)
        _write(item.config, **{report.outcome: [item.name, " ".join(reason.split())[:300]]})
    return report

"""Lets the runtime ask for deferred work to be started, without knowing who defers it."""

from collections.abc import Callable

starters: list[Callable[[], object]] = []


def start_all() -> None:
    for start in starters:
        start()

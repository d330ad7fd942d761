"""Lets the runtime ask for deferred work to be started, without knowing who defers it."""

from collections.abc import Callable

starters: list[Callable[[bool], object]] = []


def start_all(needs_all: bool = False) -> None:
    """Work that fails raises only for a caller that `needs_all` results."""
    for start in starters:
        start(needs_all)

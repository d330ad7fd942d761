"""NumPy's warnings of overflow, division by zero and NaN, for a script whose filters ask for each of them.

The device can find these only by waiting for each operation, so it does not look for them otherwise.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clarray.compat.runner import callers

#: The last filters that were found not to ask. Comparing with them takes no call.
quiet_filters: Sequence[Any] = []


def are_wanted() -> bool:
    global quiet_filters
    if warnings.filters == quiet_filters:
        return False
    for action, message, category, module, _ in warnings.filters:
        if issubclass(RuntimeWarning, category):
            if action in ("error", "always", "all"):
                return True
            if message is None and module is None:
                break
    quiet_filters = list(warnings.filters)
    return False


class _Log(list[str]):
    def write(self, line: str) -> None:
        self.append(line.removeprefix("Warning: ").rstrip())


def collected(function: Callable[..., Any], args: Sequence[Any], options: Any) -> tuple[Any, list[str]]:
    """The result of a call on the device, and what NumPy would have warned of."""
    modes, log = np.geterr(), _Log()
    if not {"call", "log"}.isdisjoint(modes.values()):  # the script has a handler of its own
        return function(*args, **options), log
    logged: dict[str, Any] = {kind: "log" for kind, mode in modes.items() if mode == "warn"}
    with np.errstate(call=log, **logged):
        return function(*args, **options), log


def give(messages: Sequence[str]) -> None:
    for message in messages:
        callers.call_as_caller(warnings.warn, (message, RuntimeWarning), {})

"""Points a compiler's errors at the lines that the user wrote. Not every driver honours `#line`."""

import contextlib
import re
from collections.abc import Iterator, Mapping

from clarray.ir.ops.user_code import MARKER
from clarray.spec.errors import CompileError

_MOST_QUOTED = 5
# Clang's "file:12:5: error", and the "line 12: error" of EDG's front end.
_ERROR = re.compile(r":(\d+):\d+: (?:fatal )?error|^error: [^\n]*?:(\d+):\d+|line (\d+): error", re.M)


@contextlib.contextmanager
def quoting(snippets: Mapping[str, str] | None = None) -> Iterator[None]:
    """Add to a `CompileError` the lines that its log names: of the source, or of the snippets in it."""
    try:
        yield
    except CompileError as error:
        numbers = [int("".join(groups)) for groups in _ERROR.findall(error.log)]
        lines = error.source.split("\n")
        quotes = dict.fromkeys(_quote(lines[:n], snippets or {}) for n in numbers if 0 < n <= len(lines))
        message = "\n".join([str(error), *list(quotes)[:_MOST_QUOTED]])
        raise CompileError(message, error.log, error.source) from None


def _quote(lines: list[str], snippets: Mapping[str, str]) -> str:
    """The last of `lines` as the user knows it."""
    for distance, line in enumerate(reversed(lines)):
        label = line.strip().removeprefix(MARKER)
        if distance and line.strip().startswith(MARKER) and label in snippets:
            own = snippets[label].split("\n")
            number = min(distance, len(own))  # a missing bracket is noticed only later
            return f"{label}, line {number}: {own[number - 1].strip()}"
    return f"line {len(lines)}: {lines[-1].strip()}"

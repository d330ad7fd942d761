"""Points a compiler's errors at the lines that the user wrote. Not every driver honours `#line`."""

import contextlib
import re
from collections.abc import Iterator, Mapping

from clarray.spec.errors import CompileError

_MOST_QUOTED = 5
_LONGEST_QUOTE = 200
# Clang's "file:12:5: error", and the "line 12: error" of EDG's front end.
_ERROR = re.compile(r":(\d+):\d+: (?:fatal )?error|^error: [^\n]*?:(\d+):\d+|line (\d+): error", re.M)
#: What the translator writes after each statement.
_ORIGIN = re.compile(r"  // (.+), line (\d+)$")


def quote(originals: Mapping[str, str], label: str, number: int) -> str:
    line = originals[label].split("\n")[number - 1]
    return f"{label}, line {number}: {line.strip()[:_LONGEST_QUOTE]}"


@contextlib.contextmanager
def quoting(originals: Mapping[str, str] | None = None) -> Iterator[None]:
    """Add to a `CompileError` the lines that its log names: of the source, or of its `originals`."""
    try:
        yield
    except CompileError as error:
        numbers = [int("".join(groups)) for groups in _ERROR.findall(error.log)]
        lines = error.source.split("\n")
        quotes = dict.fromkeys(_quote(lines[n - 1], n, originals) for n in numbers if 0 < n <= len(lines))
        message = "\n".join([str(error), *list(filter(None, quotes))[:_MOST_QUOTED]])
        raise CompileError(message, error.log, error.source) from None


def _quote(line: str, number: int, originals: Mapping[str, str] | None) -> str:
    if not originals:
        return f"line {number}: {line.strip()}"
    origin = _ORIGIN.search(line)
    return quote(originals, origin[1], int(origin[2])) if origin and origin[1] in originals else ""

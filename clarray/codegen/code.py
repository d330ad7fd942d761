"""The body of a kernel as it grows: its lines, its open blocks and its names."""

import contextlib
import re
from collections.abc import Iterator

_TYPES = r"(bool|u?char|u?short|u?int|u?long|half|float|double)(2|3|4|8|16)?"
_KEYWORDS = (
    "auto break case const constant continue default do else enum extern for generic global goto if inline "
    "kernel local pipe private read_only read_write register restrict return signed sizeof static struct "
    "switch typedef union unsigned void volatile while write_only true false size_t sampler_t event_t"
)
_RESERVED = re.compile("|".join([_TYPES, r"work_items\d", *_KEYWORDS.split()]))


class Scope:
    """A block of C. What is declared in it can be used until it closes."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.is_open = True


def check_name(name: str) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)):
        raise ValueError(f"{name!r} is not a name: use a letter, then letters, digits and underscores")
    if _RESERVED.fullmatch(name):
        raise ValueError(f"{name!r} is a reserved word")
    return name


class Code:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.root = self.scope = Scope(0)
        self._names: set[str] = set()
        self._uses_of_hint: dict[str, int] = {}

    def line(self, text: str) -> None:
        self.lines.append("    " * (self.scope.depth + 1) + text if text else "")

    @contextlib.contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.line(f"{head} {{".lstrip())
        outer = self.scope
        self.scope = inner = Scope(outer.depth + 1)
        try:
            yield
        finally:
            inner.is_open = False
            self.scope = outer
            self.line("}")

    def claim(self, name: str) -> str:
        """Take exactly this name."""
        if check_name(name) in self._names:
            raise ValueError(f"the name {name!r} is already used in this kernel")
        self._names.add(name)
        return name

    def fresh(self, hint: str) -> str:
        """Take `hint`, or `hint` with a number if that is taken."""
        name = check_name(hint)
        while name in self._names:
            self._uses_of_hint[hint] = count = self._uses_of_hint.get(hint, 0) + 1
            name = f"{hint}_{count}"
        self._names.add(name)
        return name

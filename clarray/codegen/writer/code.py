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
# OpenCL's functions and constants, which a kernel, an argument or a variable of that name would hide.
_BUILT_IN = re.compile(
    r"[A-Z][A-Z_0-9]{2,}|(as|convert|get|native|half|fast|atomic|atom|async|read|write|sub|work|cuda)_\w+"
    r"|v(load|store)\w*|a?(sin|cos|tan)(h|pi|2|2pi)?|(exp|log)(2|10|m1|1p|b)?|pow[nr]?|r?sqrt|erfc?|[lt]gamma"
    r"|f(abs|dim|ma|max|min|mod|ract|rexp)|(min|max)(mag)?|m(ad|ul)(24|_hi|_sat)?|r?hadd|shuffle2?|main"
    r"|is(equal|notequal|greater\w*|less\w*|finite|inf|nan|normal|ordered|unordered)|abs(_diff)?|add_sat"
    r"|cbrt|ceil|copysign|floor|hypot|ilogb|ldexp|modf|nan|nextafter|remainder|remquo|rint|rootn|round|sincos"
    r"|trunc|clamp|clz|ctz|popcount|rotate|upsample|degrees|radians|mix|step|smoothstep|sign|signbit|cross|dot"
    r"|distance|length|normalize|any|all|bitselect|select|barrier|mem_fence|prefetch|printf"
)


def spelled(name: str) -> str:
    """The C name for a name that a user chose."""
    return f"{name}_" if _BUILT_IN.fullmatch(check_name(name)) else name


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
        self.has_loop = False
        #: Which lines start a loop over the lanes of a vector.
        self.lane_loops: list[int] = []
        self.root = self.scope = Scope(0)
        self._names: set[str] = set()
        self._uses_of_hint: dict[str, int] = {}

    def line(self, text: str) -> None:
        self.lines.append("    " * (self.scope.depth + 1) + text if text else "")

    @contextlib.contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.has_loop |= head.startswith("for ")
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
        """Take this name, and return its spelling in C."""
        if (c_name := spelled(name)) in self._names:
            raise ValueError(f"the name {name!r} is already used in this kernel")
        self._names.add(c_name)
        return c_name

    def fresh(self, hint: str) -> str:
        """Take `hint`, or `hint` with a number if that is taken."""
        name = spelled(hint)
        while name in self._names:
            self._uses_of_hint[hint] = count = self._uses_of_hint.get(hint, 0) + 1
            name = f"{hint}_{count}"
        self._names.add(name)
        return name

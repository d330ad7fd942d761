"""The options of NVIDIA's compiler that mean something here."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clarray.custom.signature import check_texts

_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w ,.]*\))? *", re.ASCII)
_BEYOND_ONE_LINE = re.compile(r"[\n\r]|(\\|\?\?/)\s*$|/\*(?!.*\*/)")


class Options(NamedTuple):
    #: The -D options, as directives.
    macros: str
    #: Those of -I.
    folders: tuple[str, ...]


def checked(options: Sequence[str]) -> tuple[str, ...]:
    if isinstance(options, str) or not isinstance(options, Iterable):
        raise TypeError(f"options must be a sequence of strings, not {type(options).__name__}")
    options = tuple(options)
    check_texts(**{f"options[{at}]": option for at, option in enumerate(options)})
    return options


def parsed(options: Sequence[str]) -> Options:
    lines, folders, text = [], [], " ".join(checked(options)).strip()
    for option in re.split(r"\s+(?=--?[A-Za-z][\w-]*(?:[=(\s]|$)|-I)", text):
        if flag := re.match(r"-D\s*|--define-macro[=\s]+", option):
            name, equals, value = option[flag.end() :].partition("=")
            if not _MACRO.fullmatch(name) or _BEYOND_ONE_LINE.search(value):
                raise ValueError(f'cannot read the option {option!r}: write "-Dname=value", on one line')
            lines.append(f"#define {name} {value if equals else 1}\n")
        elif flag := re.match(r"-I\s*|--include-path[=\s]+", option):
            folders.append(option[flag.end() :])
    return Options("".join(lines), tuple(folders))

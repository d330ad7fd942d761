"""The subscripts of `einsum`, parsed and checked against the operands' shapes."""

import functools
import operator
import string
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from clarray.spec.layout import Shape

#: In NumPy's order: that of a sublist's numbers, and of an implicit output.
LETTERS = string.ascii_uppercase + string.ascii_lowercase

#: A label for each axis: a letter's place in `LETTERS`, or under an ellipsis the negative place from its end.
Labels = tuple[int, ...]


class Subscripts(NamedTuple):
    inputs: tuple[Labels, ...]
    output: Labels
    #: The length of each label's axes, after broadcasting.
    lengths: dict[int, int]


def split_arguments(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts as text, and the operands, from either form of the arguments."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and an operand, or an operand and its list of subscripts")
    if isinstance(arguments[0], str | bytes):
        text = arguments[0]
        return text if isinstance(text, str) else text.decode("ascii"), arguments[1:]
    text = ",".join(map(_spelled, arguments[1::2]))
    if len(arguments) % 2:
        return f"{text}->{_spelled(arguments[-1])}", arguments[:-1:2]
    return text, arguments[::2]


def _spelled(sublist: Any) -> str:
    def letter(subscript: Any) -> str:
        if isinstance(subscript, bool):
            raise TypeError("each subscript must be either an integer or an ellipsis")
        if not 0 <= (number := operator.index(subscript)) < len(LETTERS):
            raise ValueError(f"subscript {number} is not within the valid range [0, {len(LETTERS)})")
        return LETTERS[number]

    return "".join("..." if subscript is ... else letter(subscript) for subscript in sublist)


@functools.lru_cache(maxsize=1024)
def parse(text: str, shapes: tuple[Shape, ...], may_sum_ellipsis: bool) -> Subscripts:
    """Label every axis. NumPy lets the output leave out an ellipsis only when it is asked to optimize."""
    given, arrow, wanted = text.partition("->")
    terms = given.split(",")
    if len(terms) != len(shapes):
        raise ValueError(f"einsum: {text!r} has subscripts for {len(terms)} operands, not {len(shapes)}")
    inputs = tuple(_input_labels(term, shape) for term, shape in zip(terms, shapes, strict=True))
    counts = Counter(label for labels in inputs for label in labels)
    broadcast = sorted(label for label in counts if label < 0)
    if arrow:
        before, has_ellipsis, after = _letters(wanted)
        if broadcast and not (has_ellipsis or may_sum_ellipsis):
            raise ValueError(f"einsum: the output of {text!r} needs '...' for the broadcast dimensions")
        for label in before + after:
            if label not in counts:
                raise ValueError(f"einsum: the output subscript {LETTERS[label]!r} is in no input")
            if (before + after).count(label) > 1:
                raise ValueError(f"einsum: the output has the subscript {LETTERS[label]!r} more than once")
        output = (*before, *(broadcast if has_ellipsis else ()), *after)
    else:
        output = (*broadcast, *sorted(label for label, n in counts.items() if n == 1 and label >= 0))
    return Subscripts(inputs, output, _lengths(inputs, shapes))


def _letters(term: str) -> tuple[Labels, bool, Labels]:
    """The labels before an ellipsis, whether there is one, and the labels after it."""
    before, ellipsis, after = (part.replace(" ", "") for part in term.partition("..."))
    for character in before + after:
        if character not in LETTERS:
            raise ValueError(
                f"einsum: invalid subscript {character!r} in {term!r}: use letters and at most one '...'"
            )
    return tuple(map(LETTERS.index, before)), bool(ellipsis), tuple(map(LETTERS.index, after))


def _input_labels(term: str, shape: Shape) -> Labels:
    before, has_ellipsis, after = _letters(term)
    unnamed = len(shape) - len(before) - len(after)
    if unnamed < 0 or (unnamed and not has_ellipsis):
        raise ValueError(f"einsum: the subscripts {term!r} do not fit an operand of shape {shape}")
    return (*before, *range(-unnamed, 0), *after)


def _lengths(inputs: Sequence[Labels], shapes: Sequence[Shape]) -> dict[int, int]:
    lengths: dict[int, int] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        for label, n in zip(labels, shape, strict=True):
            name = repr(LETTERS[label] if label >= 0 else "...")
            if n != shape[labels.index(label)]:
                raise ValueError(f"einsum: the axes {name} of an operand of shape {shape} differ in length")
            if lengths.get(label, 1) == 1:
                lengths[label] = n
            elif n not in (1, lengths[label]):
                raise ValueError(
                    f"einsum: operands of the shapes {' '.join(map(str, shapes))} "
                    f"could not be broadcast together: {name} has the lengths {lengths[label]} and {n}"
                )
    return lengths

"""Index expressions have the values of the functions that they stand for, however they are simplified."""

import itertools
import random

import numpy as np
import pytest

from clarray.ir import index
from clarray.ir.index import Box, Span


def value(expression, point):
    def of(variable):
        if isinstance(variable, int):
            return point[variable]
        inner, size = value(variable.index, point), variable.size
        return {"quotient": inner // size, "wrap": inner % size, "clamp": min(max(inner, 0), size - 1)}[
            variable.kind
        ]

    return expression.constant + sum(factor * of(variable) for variable, factor in expression.terms.items())


def points(box):
    return itertools.product(*(range(*ends) for ends in box.ranges))


@pytest.mark.parametrize("border", ["wrap", "edge", "reflect", "symmetric"])
def test_borders_are_those_of_pad(border):
    for length, width in itertools.product(range(1, 6), range(12)):
        padded = np.pad(np.arange(length), width, border)
        for ends in itertools.combinations(range(len(padded) + 1), 2):
            own = Box([ends]).within(index.variable(0), Span(width, length, border))
            assert [value(own, [at]) for at in range(*ends)] == padded[slice(*ends)].tolist()


def test_nested_expressions_keep_their_values_and_their_bounds():
    source = random.Random(0)
    plain = {
        "quotient": lambda a, n: a // n,
        "wrap": lambda a, n: a % n,
        "clamp": lambda a, n: min(max(a, 0), n - 1),
    }
    for _ in range(400):
        box = Box([(low := source.randrange(4), low + source.randrange(1, 7)) for _ in range(2)])
        own, wanted = index.variable(0), {point: point[0] for point in points(box)}
        for _ in range(3):
            kind, size = source.choice(list(plain)), source.choice([1, 2, 5, 5, 12])
            shift, factors = (
                source.randrange(-9, 9),
                [source.choice([-3, -1, 1, 1, 7]), source.choice([0, 0, 1, -2])],
            )
            own = getattr(box, kind)(index.combination(shift, factors, [own, index.variable(1)]), size)
            wanted = {
                p: plain[kind](shift + factors[0] * v + factors[1] * p[1], size) for p, v in wanted.items()
            }
            low, high = box.bounds(own)
            assert all(low <= value(own, point) == v <= high for point, v in wanted.items())


def test_a_cut_parts_the_answers():
    for factor, bound in itertools.product([-3, -1, 1, 2], range(-20, 20)):
        box, own = index.whole([9]), index.combination(1, [factor], [index.variable(0)])
        if box.reaches(own, bound) is None:
            (cut,) = box.cuts[0]
            assert {Box([ends]).reaches(own, bound) for ends in ((0, cut), (cut, 9))} == {True, False}


def test_a_roll_back_is_no_roll():
    box, at = index.whole([10]), index.variable(0)
    assert box.within(box.within(at, Span(3, 10, "wrap")), Span(7, 10, "wrap")) == at

"""The comparisons with NumPy fail unless a test says which error it expects."""

import pytest
from comparing import check
from snippets import agree


@pytest.mark.parametrize(
    ("shape", "raises", "failure"),
    [(-1, None, ValueError), (-1, TypeError, ValueError), (1, ValueError, pytest.fail.Exception)],
)
def test_check_fails(shape, raises, failure):
    with pytest.raises(failure):
        check(lambda xp: xp.zeros(shape), raises=raises)


@pytest.mark.parametrize(
    "code",
    [
        "xp.zeros(-1)",
        "xp.zeros(-1)  # TypeError",
        "xp.zeros(-1)  # ValueError for others",
        "xp.zeros(1)  # ValueError",
        "xp.zeros(-1 if xp is np else 1)  # ValueError",
    ],
)
def test_agree_fails(code):
    with pytest.raises(AssertionError):
        agree(code, case="this")

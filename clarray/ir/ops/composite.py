"""Operations of several steps, which can read anywhere in whole tensors. A plan has the single steps."""

import functools
from typing import NamedTuple

from clarray.ir.ops.formulas import Formula, ScalarOp
from clarray.ir.ops.instructions import Instruction


class Composite(NamedTuple):
    name: str
    #: The last is the result. The source of a load or a gather is the number of an operand.
    steps: tuple[Instruction, ...]


@functools.cache
def formula(name: str, text: str) -> ScalarOp:
    """An exact operation on operands of one real type."""
    return ScalarOp(name, dict.fromkeys("iuf", Formula(text)), exact=True)

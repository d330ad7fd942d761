"""Random programs must give the same bits fused, unfused and with NumPy.

By default a few programs run, from a fixed seed. With `CLARRAY_TEST_SECONDS=60`, new ones are written for
that long on each device. A failure prints its program, less the statements that it does not need.
"""

import contextlib
import itertools
import math
import os
import random
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, seed, settings, strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from program_author import Author
from program_scope import CODED, outcome

import clarray as ca
from clarray.engine import shortcuts, sizes, widening
from clarray.engine.tape import LENGTH, tape_of

SECONDS = float(os.environ.get("CLARRAY_TEST_SECONDS", "0"))
SHAPES, SIDES = [(6,), (36,), (6, 6), (4, 6), (6, 4), (2, 3, 6), (3, 3, 4), (16, 17)], [2, 3, 5, 8, 16]
#: For real devices: enough for tiles, split rows and many work-groups.
LARGE_SHAPES, LARGE_SIDES = [(70_002,), (130, 264), (264, 130), (6, 9000), (9000, 6), (12, 33, 64)], [64, 131]
SHORTENING_SECONDS = 10


@pytest.fixture(autouse=True)
def _impatience(each_simulator, monkeypatch):
    """What waits for large arrays or frequent batches happens at once."""
    monkeypatch.setattr(tape_of(), "least_widened", 2)
    monkeypatch.setattr(widening, "LEAST_SHARE", 0)
    monkeypatch.setattr(shortcuts, "RUNS_FOR_A_SHORTCUT", 1)
    monkeypatch.setattr(sizes, "_MISSES_FOR_A_TRACE", 1)


def difference(lines, expected, tape_length):
    """What clarray does otherwise than expected, or None. A tape of length 1 fuses nothing."""
    reported = reports()
    try:
        with mock.patch.object(tape_of(), "length", tape_length):
            outcomes = [outcome(ca, lines) for _ in ("planned", "by shortcuts")]
    except Exception as error:
        return repr(error)
    if report := reports()[len(reported) :].strip():
        return f"Oclgrind reports {report[:600]}"
    for actual, (name, wanted) in itertools.product(outcomes, expected.items()):
        if bits(actual[name]) != bits(wanted):
            return f"{name} is\n{actual[name]!r}\nand not\n{wanted!r}"
    return None


def reports():
    log = Path(os.environ["OCLGRIND_LOG"])
    return log.read_text(errors="replace") if log.exists() else ""


def bits(x):
    return x.dtype, x.shape, x.tobytes()


def shortened(lines, tape_length):
    """Dropping statements is much quicker than Hypothesis's shrinking, which would write new ones."""
    end = time.process_time() + SHORTENING_SECONDS
    for number in reversed(range(len(lines))):
        shorter = lines[:number] + lines[number + 1 :]
        with contextlib.suppress(Exception):  # NumPy refuses what is left
            if time.process_time() < end and difference(shorter, outcome(np, shorter), tape_length):
                lines = shorter
    return lines


def verdict(lines, tape_length):
    """None if the program agrees with NumPy, fused and unfused. Else a report."""
    expected = outcome(np, lines)
    for length in (tape_length, 1):
        if problem := difference(lines, expected, length):
            lines = shortened(lines, length)
            problem = difference(lines, outcome(np, lines), length) or problem
            return "\n".join([*lines, f"With a tape of {length}: {problem}"])
    return None


def statements(*writers, needs=lambda author: True):
    """A rule that adds a statement from each of `writers`."""

    def add(self, entropy):
        # Hypothesis likes to repeat its numbers, which would repeat the statements.
        self.author.random.seed(entropy + self.author.random.getrandbits(64))
        for write in writers:
            self.author.add(write)

    add.__name__ = "_".join(write.__name__ for write in writers)
    return precondition(lambda self: needs(self.author))(rule(entropy=st.integers(0, 2**32))(add))


class Programs(RuleBasedStateMachine):
    """The rules only write the program. It runs at the end, since a check after each would empty the tape."""

    def __init__(self, salt, verdicts, end):
        super().__init__()
        self.salt, self.verdicts, self.end, self.author = salt, verdicts, end, None

    @initialize(entropy=st.integers(0, 2**32), tape_length=st.sampled_from([LENGTH, LENGTH, 24, 5]))
    def begin(self, entropy, tape_length):
        source = random.Random(f"{self.salt} {entropy}")
        is_large = SECONDS and ca.current_device().platform != "Oclgrind" and source.random() < 0.4
        sizes = (LARGE_SHAPES, LARGE_SIDES) if is_large else (SHAPES, SIDES)
        self.author = Author(source, *sizes, ca.current_device().features.fp64)
        self.tape_length = tape_length

    create = statements(Author.create, Author.compute)
    compute = statements(Author.compute, Author.compute)
    compute_and_forget = statements(Author.compute, Author.forget)
    alias = statements(Author.alias, Author.write)
    write = statements(Author.write, Author.write)
    reduce_into = statements(Author.reduce_into)
    squares = statements(Author.square_statement, Author.square_statement)
    masks = statements(Author.masked_statement, Author.masked_statement)
    quantize = statements(Author.quantize, Author.compute)
    write_quantized = statements(Author.write_quantized, needs=lambda author: author.names(CODED))
    look = statements(Author.write, Author.look)
    expose = statements(Author.compute, Author.expose)

    def teardown(self):
        if self.author and time.monotonic() < self.end:
            self.verdicts.append(verdict(self.author.lines, self.tape_length))


def explore(number, programs, end=math.inf):
    """The verdict on each program. A failure does not end the search."""
    options = settings(
        max_examples=programs,
        stateful_step_count=8,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    verdicts = []
    run_state_machine_as_test(seed(number)(lambda: Programs(number, verdicts, end)), settings=options)
    return verdicts


def test_random_programs_give_numpy_s_bits(each_simulator):
    end = time.monotonic() + SECONDS
    verdicts = [] if SECONDS else explore(int(each_simulator.features.is_cpu), 9)
    while time.monotonic() < end:
        verdicts += explore(random.getrandbits(32), 20, end)
    failures = list(filter(None, verdicts))
    print(f"{len(verdicts) - len(failures)} of {len(verdicts)} programs agree on {each_simulator.name}")
    assert verdicts
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)

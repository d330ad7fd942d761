"""Random programs must give NumPy's bits, wherever the tape is cut.

A seed decides the program, the device and the engine's settings. `CLARRAY_TEST_SEEDS=1000:6000` chooses other
seeds, and `CLARRAY_TEST_SEEDS=17` one. A failure prints its program, less what it does not need.
Some programs compute doubles in software; on a device without float64, a quarter do.
"""

import ast
import contextlib
import itertools
import os
import random
import time

import numpy as np
import pytest
import variants
from comparing import executing, setting, ways
from conftest import IS_POINTED, OCLGRIND_LOG, find_device
from program_author import Author
from program_scope import outcome
from stencil_author import StencilAuthor

import clarray as ca
from clarray.engine.caches import Cache
from clarray.engine.schedule import placement, plan, steps
from clarray.engine.tape import runner
from clarray.engine.tape.recorder import tape_of
from clarray.engine.tape.runner import LENGTH
from clarray.ir import operation, sizes

SHORTENING_SECONDS = 20
#: A real driver takes ten times as long to compile, and checks no bounds.
DEVICES = ["simulator", "simulated-cpu"] * 12 + ["real"]
#: A tape of length 1 fuses nothing.
TAPE_LENGTHS = [LENGTH] * 7 + [24, 5, 1]
PREAMBLE = "import clarray, program_scope; globals().update(program_scope.scope_of(clarray))"


def seeds():
    first, _, end = os.environ.get("CLARRAY_TEST_SEEDS", "0:300").partition(":")
    return range(int(first), int(end or int(first) + 1))


def lower_thresholds(monkeypatch):
    """What waits for large arrays or frequent batches happens at once."""
    monkeypatch.setattr(placement, "LEAST_SIZE", 2)
    monkeypatch.setattr(plan, "LEAST_STREAMED", 64)
    monkeypatch.setattr(steps, "MOST_INTERPRETED", 4)  # so that sequences form
    monkeypatch.setattr(sizes, "_MISSES_FOR_A_TRACE", 1)


def difference(lines, tape_length, runs, ways):
    """What clarray does otherwise than NumPy, or None. A second run takes its plans from the caches."""
    expected, reported = outcome(np, lines), reports()
    try:
        with setting(tape_of(), "length", tape_length):
            outcomes = [run(lines, way) for way in ways for _ in range(runs)]
    except Exception as error:
        return repr(error)
    if report := reports()[len(reported) :].strip():
        return f"Oclgrind reports {report[:600]}"
    for actual, (name, wanted) in itertools.product(outcomes, expected.items()):
        if problem := mismatch(actual[name], wanted):
            return f"{name} {problem}"
    return None


def run(lines, way):
    """With "auto", so few elements count as large that both ways to run meet in one program."""
    with executing(way), contextlib.ExitStack() as lowered:
        if way == "auto":
            lowered.enter_context(setting(tape_of(), "checked", Cache(1 << 15)))
            lowered.enter_context(setting(operation, "MOST_INTERPRETED", 24))
            lowered.enter_context(setting(runner, "WASTE_TO_BUILD", 0))
            lowered.enter_context(setting(runner, "_LEAST_INTERPRETED", 3))
        return outcome(ca, lines)


def reports():
    return OCLGRIND_LOG.read_text(errors="replace") if OCLGRIND_LOG.exists() else ""


def mismatch(actual, wanted):
    if (actual.dtype, actual.shape) != (wanted.dtype, wanted.shape):
        return f"is {actual.dtype} {actual.shape}, not {wanted.dtype} {wanted.shape}"
    if actual.dtype.kind == "c" and "llvmpipe" in ca.current_device().name:  # which takes x * 0 for +0
        actual, wanted = np.asarray(actual + 0), np.asarray(wanted + 0)
    wrong = np.argwhere(actual.view(f"V{actual.itemsize}") != wanted.view(f"V{wanted.itemsize}")).tolist()
    if not wrong:
        return None
    first = f"{actual[tuple(wrong[0])]!r}, not {wanted[tuple(wrong[0])]!r}"
    return f"of shape {wanted.shape} differs at {len(wrong)} indices, {wrong[:6]}: {first}"


def simpler_lines(line):
    """`line` with an operation or a statement left out. Nothing at all comes first."""
    yield ""
    for node in ast.walk(ast.parse(line)):
        match node:
            case ast.For(body=parts) | ast.Module(body=parts) if len(parts) > 1:
                yield from (line.replace(ast.get_source_segment(line, part), "pass", 1) for part in parts)
            # A constant stays, since `+ 0` settles the sign of a zero.
            case ast.BinOp(left, _, right) if not isinstance(right, ast.Constant):
                whole = ast.get_source_segment(line, node)
                yield from (
                    line.replace(whole, f"({ast.get_source_segment(line, x)})", 1) for x in (left, right)
                )


def shortened(lines, fails):
    end = time.process_time() + SHORTENING_SECONDS

    def still_fails(program):
        with contextlib.suppress(Exception):  # NumPy refuses what is left
            return time.process_time() < end and fails(program)

    for most in (1, None, 1):  # dropping whole lines is quickest
        for number in reversed(range(len(lines))):
            while lines[number]:
                options = itertools.islice(simpler_lines(lines[number]), most)
                programs = ([*lines[:number], line, *lines[number + 1 :]] for line in options)
                if not (found := next((p for p in programs if p != lines and still_fails(p)), None)):
                    break
                lines = found
    return [ast.unparse(ast.parse(line)) for line in lines if line]


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds())
def test_a_random_program_gives_numpy_s_bits(seed, monkeypatch):
    source = random.Random(seed)
    kind, tape_length, runs = source.choice(DEVICES), source.choice(TAPE_LENGTHS), source.choice([1, 2])
    lowers_thresholds, is_large = source.random() < 0.6, source.random() < 0.5 or not IS_POINTED
    device = find_device(kind)
    in_software = seed % 20 == 1 and kind != "real" if device.features.fp64 else seed % 4 == 1
    with variants.all_in_software(device) if in_software else device as device:
        if lowers_thresholds:
            lower_thresholds(monkeypatch)
        is_large &= device.platform != "Oclgrind"
        author = (StencilAuthor if seed % 3 else Author)(
            source, is_large, device.features.fp64, "float64" if in_software else None
        )
        author.write_program()
        own = [*ways(), *["auto"] * (seed % 4 == 0 and len(ways()) > 1)]
        if problem := difference(author.lines, tape_length, runs, own):
            lines = shortened(author.lines, lambda program: difference(program, tape_length, runs, own))
            report = [
                f"# CLARRAY_TEST_SEEDS={seed} on {device.name if IS_POINTED else kind}",
                f"# {tape_length=}, {runs=}, {lowers_thresholds=}, {in_software=}, ways {own}",
                PREAMBLE,
                *lines,
                f"# {difference(lines, tape_length, runs, own) or problem}",
                f"# Unfused, it {'fails too' if difference(lines, 1, runs, own) else 'agrees'}.",
            ]
            pytest.fail("\n".join(report), pytrace=False)


def test_a_failing_program_is_shortened():
    lines = ["a = 1", "b = 2", "c = 3; a = (b - a) * (c * 4)", "b = a"]

    def fails(program):
        exec("\n".join(program), scope := {})
        return scope["a"] == 12

    assert shortened(lines, fails) == ["c = 3\na = c * 4"]

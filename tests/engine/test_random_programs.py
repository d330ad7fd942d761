"""Random programs of views, overlapping writes, reductions and scans must give NumPy's values.

A program is a list of Python statements, so a failure prints its own reproduction. Only exact
arithmetic is used: integers wrap, and complex numbers are never multiplied or summed.
"""

import contextlib
import random

import numpy as np
import pytest

import clarray as ca
from clarray.engine.tape import tape_of

INTEGERS = ["int8", "uint8", "int16", "int32", "uint32", "int64"]
SHAPES = [(6,), (36,), (6, 6), (4, 6), (6, 4), (2, 3, 6), (3, 3, 4), (16, 17)]
NAMES = "abcdefg"
MOST_ELEMENTS = 600

# `$kind$` stands for any rule of that kind, and `#` for the side. Each first rule ends the nesting.
GRAMMAR = {
    "statement": [
        "$name$ = $square$",
        "$name$ = $square$ + 1",
        "$short$ = $line$",
        "$place$[...] += $square$",
        "$place$[...] = snapshot($square$)",
        "$row$[...] -= $line$",
        "$name$[1:] = $square$[:-1] * 3",
        "$place$[[1, 0, 1]] = snapshot($square$[[0, 1, 0]])",
        "$place$[[0, 1], [1, 0]] += $line$[:2]",
        "$place$[$square$ % 3 == 0] = 5",
        "$name$[:, 1:] -= $name$[:, 1:].$fold$(1, keepdims=True)",
    ],
    "square": [
        "$name$",
        "$place$",
        "($square$ $sign$ $square$)",
        "($square$ $sign$ $line$)",
        "($square$ $sign$ $line$[:, None])",
        "($line$[:, None] $sign$ $line$)",
        "($square$ - $square$.$fold$())",
        "$square$.cumsum($axis$)",
        "$square$[:, [k * k % # for k in range(#)]]",
        "$line$[$square$ % #]",
        "xp.sort($square$, $axis$)",
        "xp.arange(# * #).reshape(#, #)",
    ],
    "line": ["$short$", "$row$", "($line$ $sign$ $line$)", "$square$.$fold$($axis$)", "xp.full(#, 7)"],
    "place": ["$name$", "$name$.T", "$name$[::-1]"],
    "row": ["$short$", "$short$[::-1]", "$name$[0]", "$name$[:, -1]"],
}
WORDS = {"name": "abc", "short": "de", "sign": "+-*^", "axis": "01", "fold": ["sum", "max", "argmin"]}


def scope_of(xp):
    def data(shape, dtype, seed):
        return xp.array(np.random.default_rng(seed).integers(-99, 99, shape).astype(dtype))

    def snapshot(x):  # NumPy's own assignment mishandles some overlaps in one dimension
        return x.copy() if xp is np else x

    return {"xp": xp, "data": data, "snapshot": snapshot, "seen": [], "pin": lambda x: xp is np or x.buffer}


class Author:
    """Writes statements, and runs them with NumPy to learn the shapes."""

    def __init__(self, seed):
        self.random, self.scope = random.Random(seed), scope_of(np)
        self.pick = self.random.choice
        self.shapes = self.random.sample(SHAPES, 2)

    def program(self, length):
        lines = []
        while len(lines) < length:
            with contextlib.suppress(IndexError, OverflowError, TypeError, ValueError):
                line = self.statement()
                exec(line, self.scope)
                lines.append(line)
        return lines

    def value(self, text):
        return eval(text, self.scope)

    def name(self):
        return self.pick([name for name in NAMES if name in self.scope])

    def new(self):
        shape, dtype = self.pick(self.shapes), self.pick([*INTEGERS, "complex128"])
        upload = f"data({shape}, '{dtype}', {self.random.randrange(99)})"
        ramp = f"xp.arange({np.prod(shape)}, dtype='int32').reshape({shape})"
        return self.pick([upload, upload, ramp, f"xp.full({shape}, 3, '{dtype}')"])

    def window(self, extent, length):
        step = self.pick([step for step in (1, 1, 1, 2, 3) if (length - 1) * step < extent])
        start = self.random.randrange(extent - (length - 1) * step)
        return slice(start, start + (length - 1) * step + 1, step)

    def cropped(self, text, shape):
        """Windows of the last axes of `text`, as long as those of `shape` where they can be."""
        own = self.value(text).shape
        wanted = ((1,) * len(own) + shape)[len(shape) :]
        windows = [self.window(n, m if m <= n else 1) for n, m in zip(own, wanted, strict=True)]
        return f"{text}[{''.join(f'{w.start}:{w.stop}:{w.step}, ' for w in windows)}...]"

    def view(self, text=None):
        text = text or self.name()
        while self.random.random() < 0.4:
            x = self.value(text)
            text = self.pick(
                [
                    self.cropped(text, tuple(self.random.randint(1, n) for n in x.shape)),
                    self.cropped(text, tuple(max(1, n - 1) for n in x.shape)),
                    f"{text}.transpose({self.random.sample(range(x.ndim), x.ndim)})",
                    f"{text}{self.pick(['.T', '[::-1]', '[..., ::-1]', '[-1, ...]', '[..., None]'])}",
                    f"{text}.reshape({self.pick([-1, (2, -1), (-1, 3)])})",
                    f"xp.broadcast_to({text}, {(2, *x.shape)})",
                    text + self.reinterpretation(x.dtype),
                ]
            )
        return text

    def reinterpretation(self, dtype):
        if dtype.kind == "c":
            return self.pick([".real", ".imag"])
        narrower = [name for name in INTEGERS if np.dtype(name).itemsize <= dtype.itemsize]
        return f".view('{self.pick(narrower)}')" if dtype.kind in "iu" else ""

    def partner(self, text):
        """An operand that broadcasts to the shape of `text`."""
        if self.random.random() < 0.2:
            return str(self.random.randrange(9))
        return self.cropped(self.view(), self.value(text).shape)

    def expression(self, depth=2):
        x = self.expression(depth - 1) if depth and self.random.random() < 0.6 else self.view()
        array, y = self.value(x), self.partner(x)
        if array.dtype.kind not in "iu":
            return f"xp.maximum({x}.real, 0)" if self.random.random() < 0.3 else f"({x} - {y})"
        axis = self.random.randrange(array.ndim)
        axes = self.pick([axis, axis, None, tuple({axis, 0})])
        fold = self.pick(["sum", "max", "min", "prod"])
        sign = self.pick("+-*^" if self.value(f"xp.result_type({x}, {y}).kind") in "iu" else "+-")
        text = self.pick(
            [
                f"({x} {sign} {y})",
                f"({x} {sign} {y})",
                f"xp.where({x} > 2, {x}, {y})",
                f"{x}.astype('{self.pick(INTEGERS)}')",
                f"({x}[..., None] {sign} xp.reshape({y}, -1)[:5])",
                f"{x}.{fold}({axes}, dtype='int64')" if fold in ("sum", "prod") else f"{x}.{fold}({axes})",
                f"({x} - {x}.{fold}({axes}, keepdims=True))",
                f"{x}.argmax({axis})",
                f"{x}.cumsum({self.pick([axis, None])}, dtype='int32')",
            ]
        )
        result = self.value(text)
        if result.size > MOST_ELEMENTS or result.dtype.kind == "f":
            raise ValueError("too large, or not exact")
        return self.view(text) if result.ndim else f"xp.array({text})"

    def statement(self):
        name = self.pick(NAMES)
        if sum(each in self.scope for each in NAMES) < 2:
            return f"{name} = {self.new()}"
        kind = self.random.choices(["new", "compute", "view", "write", "other"], [1, 6, 2, 7, 2])[0]
        if kind == "other":
            line = self.pick(["del {}", "del {}", "del {}", "seen.append({}.tolist())", "pin({})"])
            return line.format(self.name())
        if kind != "write":
            text = {"new": self.new, "compute": self.expression, "view": self.view}[kind]()
            return f"{name} = {text}" if self.value(text).ndim else f"{name} = xp.array({text})"
        out = self.view()
        array = self.value(out)
        source = self.cropped(self.pick([self.expression, self.view])(), array.shape)
        if not np.can_cast(self.value(source).dtype, array.dtype, "same_kind"):
            raise TypeError("the cast would not be exact")
        return self.pick(
            [
                f"{out}[...] = snapshot({source})",
                f"{out}[...] += {source}",
                f"xp.subtract({source}, {self.partner(out)}, out={out}[...])",
                f"{out}[...] = {self.random.randrange(9)}",
            ]
        )


def square_program(seed, length):
    """Statements on squares and lines of one side, where all shapes fit, so that much is fused."""
    pick = random.Random(seed).choice
    side = pick([2, 3, 5, 8, 16])

    def expanded(kind, depth):
        if kind in WORDS:
            return pick(WORDS[kind])
        parts = pick(GRAMMAR[kind][: None if depth > 0 else 1]).split("$")
        return "".join(expanded(part, depth - 1) if at % 2 else part for at, part in enumerate(parts))

    lines = [f"{name} = data(({side}, {side}), 'int64', {ord(name)})" for name in "abc"]
    lines += [f"{name} = data({side}, 'int64', {ord(name)})" for name in "de"]
    return lines + [expanded("statement", 4).replace("#", str(side)) for _ in range(length)]


def outcome(xp, lines, run=exec):
    scope = scope_of(xp)
    for line in lines:
        run(line, scope)
    arrays = {name: np.asarray(scope[name]) for name in NAMES if name in scope}
    return scope["seen"], {name: (x.dtype, x.tolist()) for name, x in arrays.items()}


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.parametrize("is_square", [False, True])
def test_a_random_program_gives_numpy_s_values(each_simulator, monkeypatch, is_square, seed):
    lines = square_program(seed, 8) if is_square else Author(seed).program(16)
    monkeypatch.setattr(tape_of(), "length", (128, 128, 24, 5)[seed % 4])
    assert outcome(ca, lines) == outcome(np, lines), "\n".join(lines)

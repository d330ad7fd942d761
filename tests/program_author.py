"""Writes random programs whose every bit is determined, so that no comparison needs a tolerance.

A program is a list of Python statements. Each is tried with NumPy as it is written, which tells the shapes
and values. What NumPy refuses is left out, and so is all that may differ: NaN, a float that its integer
type cannot hold, float sums or complex products that would round, and doubles where the device has none.
"""

import math
import warnings

import numpy as np
from comparing import DTYPES
from program_scope import CODED, FREE, LINES, SQUARES, scope_of

# Statements in which all shapes fit, so that much is fused. `$kind$` stands for any rule of that kind, and
# `#` for the side. Each first rule ends the nesting.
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
        "xp.matmul($square$, $square$, out=$place$)",
    ],
    "masked": [
        "mask = $mask$; $place$[mask] = $picked$",
        "mask = $mask$; $place$[mask] $sign$= $picked$; $place$[mask] += 1",
        "mask = $mask$; picked = $picked$; $statement$; $place$[mask] = picked - $picked$",
        "mask = $mask$; picked = $picked$; mask[0] = mask[-1]; mask = mask[::-1]; $place$[mask] = picked",
    ],
    "mask": ["$square$ % 3 > 0", "$line$ % 3 > 0"],
    "picked": [
        "$place$[mask]",
        "$square$[mask]",
        "($picked$ $sign$ $picked$)",
        "($picked$ * 3)",
        "($picked$ - $picked$.$fold$(0))",
        "($picked$[::-1] + $picked$)",
    ],
    "square": [
        "$name$",
        "$place$",
        "($square$ $sign$ $square$)",
        "($square$ $sign$ $line$)",
        "($square$ $sign$ $line$[:, None])",
        "($line$[:, None] $sign$ $line$)",
        "($square$ - $square$.$fold$())",
        "($square$ @ $square$)",
        "$square$.cumsum($axis$)",
        "xp.ascontiguousarray($square$[:, [k * k % # for k in range(#)]])",
        "xp.ascontiguousarray($line$[$square$ % #])",
        "xp.sort($square$, $axis$)",
        "xp.arange(# * #).reshape(#, #)",
    ],
    "line": [
        "$short$",
        "$row$",
        "($line$ $sign$ $line$)",
        "$square$.$fold$($axis$)",
        "($square$ @ $line$)",
        "xp.full(#, 7)",
    ],
    "place": ["$name$", "$name$.T", "$name$[::-1]"],
    "row": ["$short$", "$short$[::-1]", "$name$[0]", "$name$[:, -1]"],
}
WORDS = {"name": SQUARES, "short": LINES, "sign": "+-*^", "axis": "01", "fold": ["sum", "max", "argmin"]}
_SHAPES, _SIDES = [(6,), (36,), (6, 6), (4, 6), (6, 4), (2, 3, 6), (3, 3, 4), (16, 17)], [2, 3, 5, 8, 16]
#: For real devices: enough for tiles, split rows and many work-groups.
_LARGE_SHAPES = [(70_002,), (130, 264), (264, 130), (6, 9000), (9000, 6), (12, 33, 64)]
_LARGE_SIDES = [64, 131]
_CODES = ["int8", "uint8", "int16", "uint16"]
_DOUBLES = ["float64", "complex128"]
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*"}
_ATTEMPTS = 20


def require(condition):
    if not condition:
        raise ValueError("the result would not be determined")


def _magnitudes(x):
    """Upper bounds for the elements, which must be multiples of 1/16."""
    parts = np.array([np.real(x), np.imag(x)], "float64")
    require((parts * 16 % 1 == 0).all())
    return np.abs(parts).sum(0)


def _require_exact(result, bound, step=1 / 16):
    """Multiples of `step` up to `bound` must be values of the result's type."""
    require(np.max(bound) < step * 2 ** np.finfo(result.dtype).nmant)


def _require_castable(x, dtype):
    require(x.dtype.kind != "c" or np.dtype(dtype).kind == "c")
    if x.dtype.kind == "f" and np.dtype(dtype).kind in "iu":
        require(np.iinfo(dtype).min <= float(x.min()) and float(x.max()) < np.iinfo(dtype).max)


class Author:
    """Writes programs that mix all dtypes, aliases, masks, products and quantized views."""

    def __init__(self, random, is_large, has_doubles, favourite=None):
        self.favourite = favourite
        self.random, self.is_large, self.lines = random, is_large, []
        self.held = [name for name in DTYPES if has_doubles or name not in _DOUBLES]
        self.begin()
        self._replay()

    def begin(self):
        shapes, sides = (_LARGE_SHAPES, _LARGE_SIDES) if self.is_large else (_SHAPES, _SIDES)
        self.shapes, self.side = self.random.sample(shapes, 2), self.pick(*sides)
        self.most_elements = 3 * max(map(math.prod, shapes))
        self.dtypes = self.random.sample(self.held, 3) + [self.favourite] * 3 * bool(self.favourite)
        self.lines += [f"{name} = {self.new()}" for name in FREE[:2]]
        self.lines += [f"{name} = data({(self.side,) * 2}, 'int64', {ord(name)})" for name in SQUARES]
        self.lines += [f"{name} = data({(self.side,)}, 'int64', {ord(name)})" for name in LINES]

    def write_program(self):
        for _ in range(self.random.randint(2, 6)):
            for write in self.pick(
                (self.create, self.compute),
                (self.compute, self.compute),
                (self.compute, self.forget),
                (self.compute, self.expose),
                (self.alias, self.write),
                (self.write, self.write),
                (self.write, self.look),
                (self.reduce_into,),
                (self.square_statement, self.square_statement),
                (self.masked_statement, self.masked_statement),
                (self.quantize, self.pick(self.compute, self.write_quantized)),
            ):
                self.add(write)

    def add(self, write):
        """Append the first statement from `write()` that is fit."""
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("error")
            for _ in range(_ATTEMPTS):
                line = None
                try:
                    line = write()
                    exec(line, self.scope)
                    for name in self.names(FREE):
                        self.checked(name)
                    for x in self.scope["seen"]:
                        require(x.dtype.name in self.held and not np.isnan(x).any())
                except (IndexError, OverflowError, TypeError, ValueError, Warning):
                    if line:
                        self._replay()
                else:
                    self.lines.append(line)
                    return

    def _replay(self):
        self.scope = scope_of(np)
        for line in self.lines:
            exec(line, self.scope)

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def value(self, text):
        return np.asarray(eval(text, self.scope))

    def checked(self, text):
        x = self.value(text)
        require(0 < x.size <= self.most_elements and x.ndim <= 5 and not np.isnan(x).any())
        require(x.dtype.name in self.held)
        return text

    def names(self, group):
        return [name for name in group if name in self.scope]

    def name(self):
        return self.pick(*self.names(FREE) * 4, *SQUARES)

    # Views

    def window(self, extent, length):
        step = self.pick(*(step for step in (1, 1, 1, 2, 3) if (length - 1) * step < extent))
        start = self.random.randrange(extent - (length - 1) * step)
        return f"{start}:{start + (length - 1) * step + 1}:{step}, "

    def cropped(self, text, shape):
        """Windows of `text` that broadcast to `shape`, and are as long as they can be."""
        own = self.value(text).shape
        extra = max(0, len(own) - len(shape))
        pairs = zip(own[extra:], shape[len(shape) - len(own) + extra :], strict=True)
        windows = "".join(self.window(n, m if m <= n else 1) for n, m in pairs)
        return text if own == shape else f"{text}[{'0, ' * extra}{windows}...]"

    def view(self, text=None):
        text = text or self.name()
        while self.chance(0.4):
            x = self.value(text)
            text = self.pick(
                self.cropped(text, tuple(self.random.randint(1, n) for n in x.shape)),
                self.cropped(text, tuple(max(1, n - 1) for n in x.shape)),
                f"{text}.transpose({self.random.sample(range(x.ndim), x.ndim)})",
                text + self.pick(".T", "[::-1]", "[..., ::-1]", "[-1, ...]", "[..., None]", ".diagonal()"),
                f"{text}.reshape({self.pick(-1, (2, -1), (-1, 3))})",
                f"xp.broadcast_to({text}, {(2, *x.shape)})",
                text if "real(" in text or text.startswith("t") else self.reinterpreted(text, x),
            )
        return self.checked(text)

    def reinterpreted(self, text, x):
        if x.dtype.kind == "b":
            return text
        if x.dtype.kind == "c" and self.chance(0.7):
            return text + self.pick(".real", ".imag")
        part = x.real.itemsize
        dtype = np.dtype(self.pick(*(name for name in self.held[1:] if np.dtype(name).itemsize <= part)))
        if not x.flags.c_contiguous or self.chance(0.5):
            return f"{text}.view('{dtype}')"
        size, skipped, gap = dtype.itemsize, self.pick(0, 1, 3), self.pick(0, 1)
        columns = self.pick(2, 3, 4)
        shape = (min(8, (x.nbytes // size - skipped) // (columns + gap)), columns)
        require(shape[0] > 0)
        return f"decorated({text}, {shape}, '{dtype}', {((columns + gap) * size, size)}, {skipped * size})"

    # Expressions

    def new(self):
        shape, dtype = self.pick(*self.shapes), self.pick(*self.dtypes)
        upload = f"data({shape}, '{dtype}', {self.random.randrange(99)})"
        ramp = f"xp.arange({math.prod(shape)}, dtype='int32').reshape({shape})"
        return self.pick(upload, upload, upload, ramp, f"xp.full({shape}, 3, '{dtype}')")

    def operand(self, depth=0):
        if depth and self.chance(0.6):
            return self.expression(depth - 1)
        coded = self.names(CODED)
        return self.view(f"real({self.pick(*coded)})" if coded and self.chance(0.3) else None)

    def fitting(self, shape, depth=0):
        """An operand that broadcasts to `shape`. Most are cropped to little, so the best of three."""
        options = [self.cropped(self.operand(depth), shape) for _ in range(3)]
        return max(options, key=lambda text: self.value(text).size)

    def partner(self, shape):
        if self.chance(0.2):
            return self.pick("2", "3", "7", "-1", "True", "0.75")
        return self.fitting(shape, self.chance(0.3))

    def mask(self, shape):
        return f"({self.fitting(shape)}.real > {self.pick(0, 2)})"

    def expression(self, depth=1, kind=None):
        """A new array or a scalar, or a view of one."""
        kind = kind or self.pick(*[Author.elementwise] * 4, Author.reduction, Author.product, Author.gather)
        x = self.operand(depth)
        text = self.checked(kind(self, x, self.value(x)))
        return self.view(text) if self.value(text).ndim else text

    def arithmetic(self, x, y, operations):
        operation, operands = self.pick(*operations), (self.value(x), self.value(y))
        result = self.value(f"xp.{operation}({x}, {y})")
        if result.dtype.kind == "c" and operation not in ("add", "subtract"):
            require(operation == "multiply")
            _require_exact(result, _magnitudes(operands[0]) * _magnitudes(operands[1]), 1 / 256)
        if result.dtype.kind == "f" and operation in ("maximum", "minimum"):
            require(not any(np.signbit(each[each == 0]).any() for each in operands))
        require(result.dtype.kind in "iu" or operation not in ("floor_divide", "remainder"))
        require(result.dtype.name in self.held and not np.isnan(result).any())
        return operation

    def elementwise(self, x, array):
        y, dtype = self.partner(array.shape), self.pick(*self.dtypes, *self.held)
        match self.random.randrange(10):
            case 0:
                require(y != "-1" or array.dtype.kind != "u")  # NumPy 2.4 wraps it, and we raise
                return f"xp.where({self.mask(array.shape)}, {x}, {y})"
            case 1:
                _require_castable(array, dtype)
                return f"{x}.astype('{dtype}')"
            case 2:
                require(array.dtype.kind != "c")
                return self.pick(f"(-{x})", f"abs({x})", f"(~{x})", f"xp.sqrt(abs({x}), dtype='float64')")
            case 3:
                require(np.result_type(array, eval(y, self.scope)).name in self.held)
                return f"({x} {self.pick('<', '==', '>=', '^', '&', '>>', '<<')} {y})"
            case 4:
                x, y = f"{x}[..., None]", f"xp.reshape({y}, -1)[:5]"
        rare = self.pick("divide", "maximum", "minimum", "floor_divide", "remainder")
        return f"xp.{self.arithmetic(x, y, [*_SIGNS, rare])}({x}, {y})"

    def with_plain_zeros(self, text):
        """Which zero comes of a sum or a maximum depends on the order."""
        x = self.value(text)
        has_zeros = x.dtype.kind in "fc" and (x.real == 0).any() | (x.dtype.kind == "c" and not x.imag.all())
        return f"({text} + 0)" if has_zeros else text

    def reduction(self, x, array):
        axis = self.random.randrange(array.ndim)
        axes = self.pick(axis, axis, None, tuple({axis, 0}))
        fold = self.pick("sum", "sum", "cumsum", "max", "min", "argmax", "prod", "any")
        keeps = fold != "cumsum" and self.chance(0.4)
        options = ", keepdims=True" * keeps
        if fold == "sum" and self.chance(0.2):
            options += f", where={self.mask(array.shape)}"
        text = f"{x}.{fold}({axes}{options})"
        if array.dtype.kind in "fc":
            require(fold != "prod")
            if fold.endswith("sum"):
                _require_exact(array, _magnitudes(array).sum(axes))
        text = self.with_plain_zeros(text)
        return f"({x} - {text})" if keeps and self.chance(0.7) else text

    def product(self, x, array):
        y = self.pick(f"{x}.T", self.operand(), self.operand())
        other = self.value(y)
        axis = max(0, other.ndim - 2)
        depth = min(array.shape[-1], other.shape[axis])
        rows, columns = array.size // array.shape[-1], other.size // other.shape[axis]
        require(rows * columns <= 1 << 26)  # or NumPy could run out of memory
        x = self.cropped(x, (*array.shape[:-1], depth))
        y = self.cropped(y, (*other.shape[:axis], depth, *other.shape[axis + 1 :]))
        result = self.value(text := f"({x} @ {y})")
        if result.dtype.kind in "fc":
            _require_exact(result, _magnitudes(self.value(x)) @ _magnitudes(self.value(y)), 1 / 256)
        return self.with_plain_zeros(text)

    def indices(self, length):
        picks = [self.random.randrange(-length, length) for _ in range(self.pick(1, 3, 6))]
        return self.pick(f"{picks}", f"xp.array({picks})")

    def gather(self, x, array):
        axis = self.random.randrange(array.ndim)
        text = self.pick(
            f"{x}[{':, ' * axis}{self.indices(array.shape[axis])}]",
            f"{x}[{x}.real > 1]",
            f"xp.concatenate([{x}, {x}[::-1]])",
            f"xp.roll({x}, 2, {axis})",
            f"xp.argsort({x}, {axis}, kind='stable')",
        )
        return f"xp.ascontiguousarray({text})"  # their order in memory may differ

    # Statements

    def create(self):
        return f"{self.pick(*FREE)} = {self.new()}"

    def compute(self, kind=None):
        text = self.expression(2, kind)
        return f"{self.pick(*FREE)} = {text if self.value(text).ndim else f'xp.array({text})'}"

    def alias(self):
        return f"{self.pick(*FREE)} = {self.view(self.view())}"

    def write(self, out=None, has_real_values=False):
        out = out or self.view()
        array = self.value(out)
        source = self.cropped(self.operand(2), array.shape) if self.chance(0.5) else self.fitting(array.shape)
        _require_castable(self.value(source), array.dtype)
        if has_real_values:  # a wider value would be rounded only once
            require(np.can_cast(self.value(source).dtype, array.dtype))
        mask = self.mask(array.shape)
        whole_mask = f"xp.broadcast_to({mask}, {array.shape})"
        match self.random.randrange(9):
            case 0 | 1:
                return f"{out}[...] = snapshot({source})"
            case 2 | 3:
                operation = self.arithmetic(out, source, _SIGNS)
                return f"{out}[...] {_SIGNS[operation]}= {source}"
            case 4 | 5:
                y = "3" if has_real_values else self.partner(array.shape)
                operation = self.arithmetic(source, y, [*_SIGNS, "maximum"])
                return f"xp.{operation}({source}, {y}, out={out}{self.pick('', f', where={mask}')})"
            case 6:
                return self.pick(
                    f"xp.copyto({out}, snapshot({source}), where={mask})",
                    f"{out}[{whole_mask}] = xp.broadcast_to({source}, {array.shape})[{whole_mask}]",
                )
            case 7:
                return f"{out}[{self.pick('...', whole_mask)}] = {self.random.randrange(9)}"
        require(array.ndim and array.flags.writeable)  # NumPy's `at` overlooks the flag
        rows = self.indices(len(array))
        values = f"xp.broadcast_to({source}, {array.shape})[::-1][{rows}]"
        if array.dtype.kind in "iu" and self.value(source).dtype == array.dtype and self.chance(0.5):
            return f"xp.add.at({out}, {rows}, {values})"
        return f"{out}[{rows}] = {values}"

    def reduce_into(self):
        x, out = self.operand(1), self.view()
        array, target = self.value(x), self.value(out)
        require(array.dtype.kind in "biu" and target.dtype.kind in "iu" and array.ndim)
        shape = tuple(map(min, array.shape[::-1], target.shape[::-1]))[::-1]
        x, out = self.cropped(x, shape), self.cropped(out, shape)
        if self.chance(0.5):
            return f"xp.cumsum({x}, -1, '{target.dtype}', out={out})"
        return f"xp.sum({x}, 0, '{target.dtype}', out={out}[0, ...])"

    def quantize(self):
        x, stored = self.view(), self.pick(*_CODES, "int4", "uint4")
        array, is_packed = self.value(x), stored.endswith("4")
        require(array.dtype.kind in "iu" and array.flags.writeable and array.ndim)
        require(array.flags.c_contiguous or not is_packed)
        codes = f"{x}.view('{'uint8' if is_packed else stored}')"
        require(self.value(codes).itemsize <= array.itemsize)
        require(self.value(codes).size * (1 + is_packed) <= self.most_elements)
        axis = self.random.randrange(array.ndim)
        grain = self.pick("", f", {axis}", f", {axis}, {self.pick(2, 4, 8)}")
        return f"{self.pick(*CODED)} = quantized({codes}, '{stored}', {self.pick(0, 3)}{grain})"

    def write_quantized(self):
        name = self.pick(*self.names(CODED))
        self.scope["t"] = self.value(f"real({name})")
        return f"with editing({name}) as t: {self.write(self.view('t'), has_real_values=True)}"

    def forget(self):
        require(len(self.names(FREE)) > 1)
        return f"del {self.pick(*self.names(FREE + CODED))}"

    def look(self):
        return f"seen.append(fetched({self.operand(1)}))"

    def expose(self):
        return self.pick(f"pin({self.name()})", f"mapped_fill({self.view()}, 1)")

    def square_statement(self):
        return self.expanded("statement", 4).replace("#", str(self.side))

    def masked_statement(self):
        return self.expanded("masked", 3).replace("#", str(self.side))

    def expanded(self, kind, depth):
        if kind in WORDS:
            return self.pick(*WORDS[kind])
        parts = self.pick(*GRAMMAR[kind][: None if depth > 0 else 1]).split("$")
        return "".join(self.expanded(part, depth - 1) if at % 2 else part for at, part in enumerate(parts))

"""Writes random steps of simulations: values that are read shifted, padded, joined and reshaped.

The floats use their whole mantissa, so any change in the order of operations shows. Sums and transforms get
small whole numbers, which makes them exact. Most statements continue from the last result and replace it,
so chains of pending values are long, and dropping a statement usually leaves a valid program.
"""

import math

from program_author import Author, require
from program_scope import FREE

_DTYPES = ["float32"] * 8 + ["float64", "int32"] * 2 + ["float16", "uint8", "int16", "int64", "complex64"]
_COPYING_MODES = ["constant", "edge", "wrap", "reflect", "symmetric"]
_WINDOWS = "xp.lib.stride_tricks.sliding_window_view"


def _sliced(x, cuts):
    """`x` with the slice `cuts[axis]` of each of those axes."""
    return f"{x}[{', '.join(cuts.get(axis, ':') for axis in range(max(cuts) + 1))}]"


def _trim(before, after):
    return f"{before or ''}:{-after or ''}"


class StencilAuthor(Author):
    def begin(self):
        self.shape, self.in_loop, self.latest = self.grid(), False, "a"
        self.most_elements = 3 * math.prod(self.shape) + 200
        self.dtype = self.favourite or self.pick(*(name for name in _DTYPES if name in self.held))
        self.lines += [f"{name} = noise({self.shape}, '{self.dtype}', {ord(name)})" for name in "ab"]

    def grid(self):
        between = self.random.randint
        wide = self.pick(between(64, 300), between(64, 100), 4 * between(16, 40), self.pick(64, 128, 256))
        if self.is_large:
            long, tall, deep = between(5000, 70_000), between(30, 140), between(8, 24)
            return self.pick((long,), (tall, wide), (wide, tall), (wide, wide), (deep, between(8, 24), wide))
        few, odd, side = max(4, 600 // wide), 2 * between(1, 9) + 1, self.pick(8, 16, 17, 24)
        return self.pick(
            (self.pick(odd, wide, 2 * wide),),
            (few, wide),
            (few, wide),
            self.pick((wide, 3), (side, side)),
            (odd, between(2, 19)),
            (between(3, 6), between(3, 6), between(3, 13)),
            (3, between(3, 4), self.pick(64, 67)),
        )

    def write_program(self):
        kinds = [self.assign] * 9 + [self.update] * 4 + [self.loop, self.loop, self.collect, self.alias]
        for _ in range(self.random.randint(2, 7)):
            self.add(self.pick(*kinds))
        # What is still held at the end must be stored, so dropping it lets more be fused.
        self.lines += [f"del {name}" for name in self.names(FREE) if name != self.latest and self.chance(0.6)]

    # Choices

    def name(self):
        return self.latest if self.latest in self.scope and self.chance(0.7) else self.pick(*self.names(FREE))

    def axis(self, x):
        return self.random.randrange(self.value(x).ndim)

    def axes(self, x):
        ndim = self.value(x).ndim
        return sorted(self.random.sample(range(ndim), self.pick(min(ndim, 3), self.random.randint(1, ndim))))

    def number(self, least, most):
        """In a loop, it may change from round to round."""
        if self.in_loop and self.chance(0.5):
            return f"({least} + i % {most - least + 1})"
        return str(self.random.randint(least, most))

    def weight(self, x):
        return self.pick("2", "3", "4") if self.value(x).dtype.kind in "biu" else self.pick("0.1", "0.7", "2")

    def weighted_sum(self, x, terms):
        self.random.shuffle(terms)
        first, *others = (f"{self.weight(x)} * {term}" if self.chance(0.3) else term for term in terms)
        return "(" + first + "".join(f" {self.pick(*'++-')} {term}" for term in others) + ")"

    def real(self, x):
        return f"{x}.real" if self.value(x).dtype.kind == "c" else x

    def whole(self, x):
        """Whole numbers from -9 to 9, which can be summed in any order."""
        if self.value(x := self.real(x)).dtype.kind != "f":
            return f"({x} % 10)"
        return f"xp.rint(xp.clip({x}, -9, 9)).astype('float32')"

    def like(self, x):
        """Another value that broadcasts to the shape of `x`."""
        shape, other = self.value(x).shape, self.pick(*self.names(FREE))
        if self.chance(0.4):
            other = self.checked(self.pick(self.rolled, self.flipped, self.mapped, self.transposed)(other))
        return self.cropped(other, shape)

    # Values read at other indices

    def rolled(self, x):
        shape, axes = self.value(x).shape, self.axes(x)
        shifts = [
            self.number(*self.pick((-2, 2), (-2, 2), (-2 * shape[axis], 2 * shape[axis]))) for axis in axes
        ]
        return self.pick(
            f"xp.roll({x}, {shifts[0]}, {axes[0]})",
            f"xp.roll({x}, {shifts[-1]}, -1)",
            f"xp.roll({x}, ({', '.join(shifts)},), {tuple(axes)})",
            f"xp.roll({x}, {shifts[0]})",
        )

    def flipped(self, x):
        return self.pick(f"xp.flip({x})", f"xp.flip({x}, {self.axis(x)})", f"{x}[..., ::-1]")

    def transposed(self, x):
        order = self.random.sample(range(ndim := self.value(x).ndim), ndim)
        return self.pick(f"{x}.T", f"{x}.transpose({order})", f"xp.rot90({x})" if ndim > 1 else x)

    def reshaped(self, x):
        array = self.value(x)
        factor = self.pick(*(n for n in range(1, 17) if array.size % n == 0))
        return self.pick(
            f"{x}.reshape({self.pick(-1, (factor, -1), (-1, factor), array.shape[::-1])})",
            f"{x}.reshape({self.pick((-1, array.shape[-1]), (len(array), -1))})",
            f"{x}.T.reshape({array.shape})",
            f"{x}.reshape({factor}, -1, order='F')",
            f"{x}.reshape(-1, {factor})[:, ::-1].reshape({array.shape})",
            f"{x}.reshape({factor}, -1).T.reshape({array.shape})",
        )

    def sliced(self, x):
        cuts = [f"{self.number(0, 3)}:", f":-{self.number(1, 3)}", "1:-1", "::2", "1::2", "::-2", "-2:0:-1"]
        return _sliced(x, {axis: self.pick(*cuts) for axis in self.axes(x)})

    def padded(self, x):
        array, axes = self.value(x), self.axes(x)
        mode = self.pick(*_COPYING_MODES * 2, "odd", "maximum", "minimum", "mean", "median", "ramp", "empty")
        if mode in ("mean", "ramp"):  # in the corners they would round twice
            x, axes = self.whole(x), axes[:1]
        # A width beyond the extent wraps or reflects more than once.
        most = [self.pick(2, 3, min(2 * n + 1, 9)) * (axis in axes) for axis, n in enumerate(array.shape)]
        widths = "[" + ", ".join(f"({self.number(0, n)}, {self.number(0, n)})" for n in most) + "]"
        match mode:
            case "constant":
                return f"xp.pad({x}, {widths}, constant_values={self.pick(0, 7, (1, 2))})"
            case "odd":
                return f"xp.pad({x}, {widths}, '{self.pick('reflect', 'symmetric')}', reflect_type='odd')"
            case "ramp":
                widths = [(4 * bool(n), 2 * bool(n)) for n in most]
                return f"(xp.pad({x}, {widths}, 'linear_ramp', end_values=8) + 0)"
            case "empty":
                return _sliced(f"xp.pad({x}, 1, 'empty')", dict.fromkeys(range(array.ndim), "1:-1"))
            case "maximum" | "minimum" | "mean" | "median":
                return (
                    f"(xp.pad({self.real(x)}, {widths}, '{mode}', stat_length={self.pick(None, 2, 3)}) + 0)"
                )
        return f"xp.pad({x}, {widths}, '{mode}')"

    def joined(self, x):
        axis, cut = self.axis(x), self.number(1, self.pick(2, 5, 40))
        head, tail = _sliced(x, {axis: f":{cut}"}), _sliced(x, {axis: f"{cut}:"})
        other = self.pick(self.mapped, self.flipped, self.like)(x)
        return self.pick(
            f"xp.concatenate([{self.weight(x)} * {tail}, {head}], {axis})",
            f"xp.concatenate([{_sliced(x, {axis: '-1:'})}, {x}, {head}], {axis})",
            f"xp.concatenate([xp.zeros_like({head}), {tail} + 1], {axis})",
            f"xp.concatenate([{x}, {other}], {self.pick(axis, axis, None)})",
            f"xp.stack([{x}, {other}], {self.pick(axis, -1)})",
            f"xp.stack([{x}, {other}], -1).reshape({(*self.value(x).shape[:-1], -1)})",
        )

    def repeated(self, x):
        axis, array = self.axis(x), self.value(x)
        halved = _sliced(x, {axis: self.pick("::2", ":")})
        return self.pick(
            f"xp.repeat({halved}, {self.number(1, 3)}, {self.pick(axis, axis, None)})",
            f"xp.repeat({x}, xp.arange({array.shape[axis]}) % 3, {axis})",
            f"xp.tile({halved}, {self.number(1, 3)})",
            f"xp.tile({halved}, {tuple(1 + (each == axis) for each in range(array.ndim))})",
            f"xp.tile({halved}, {(2, *[1] * array.ndim)})",
        )

    def differenced(self, x):
        axis = self.axis(x)
        ends = self.pick("", "", f", prepend={_sliced(x, {axis: '-1:'})}", f", append={x}.dtype.type(1)")
        return self.pick(
            f"xp.diff({x}, {self.pick(1, 1, 2, 3)}, {axis}{ends})",
            f"xp.diff({x}, axis={axis}{ends})",
            f"(xp.gradient({self.real(x)}, {self.pick(1.0, 0.3)}, axis={axis}) + 0)",
            f"sum(g * g for g in xp.gradient({self.real(x)}))" if self.value(x).ndim > 1 else x,
            f"(xp.gradient({self.whole(x)}, axis={axis}, edge_order=2) + 0)",
        )

    def windowed(self, x):
        axes = tuple(self.axes(x)[-2:])
        widths = tuple(self.pick(2, 3, 3, 5) for _ in axes)
        inner = tuple(range(-len(axes), 0))
        return self.pick(
            f"({_WINDOWS}({self.real(x)}, {widths}, {axes}).{self.pick('max', 'min')}({inner}) + 0)",
            f"({_WINDOWS}({self.whole(x)}, {widths}, {axes}).sum({inner}) + 0)",
            f"({_WINDOWS}({self.whole(x)}, 3, {axes[0]}) @ xp.array([1, 2, 1], 'int8') + 0)",
            f"({_WINDOWS}({x}, {self.number(2, 3)}, {axes[0]})[..., ::-1] * 2)",
        )

    # Arithmetic

    def offsets(self, x):
        """The points of a star or of a box, along some axes."""
        axes, reach = self.axes(x), self.pick(1, 1, 1, 2, 3)
        if self.chance(0.6):
            return axes, reach, [{}, *({axis: step} for axis in axes for step in (-reach, reach))]
        count = self.random.randint(2, 6)
        return axes, reach, [{a: self.random.randint(-reach, reach) for a in axes} for _ in range(count)]

    def stencil(self, x):
        """Over the interior, and the slices that select the interior."""
        axes, reach, points = self.offsets(x)
        cuts = [{a: _trim(reach + at.get(a, 0), reach - at.get(a, 0)) for a in axes} for at in points]
        inner = dict.fromkeys(axes, _trim(reach, reach))
        return self.weighted_sum(x, [_sliced(x, each) for each in cuts]), inner

    def shrinking_stencil(self, x):
        return self.stencil(x)[0]

    def periodic_stencil(self, x):
        points = self.offsets(x)[2]
        terms = [f"xp.roll({x}, {tuple(at.values())}, {tuple(at)})" if at else x for at in points]
        return self.weighted_sum(x, terms)

    def padded_stencil(self, x):
        self.scope["t"] = self.value(x)
        text, inner = self.stencil("t")
        widths = [(int(inner.get(axis, "0")[0]),) * 2 for axis in range(self.value(x).ndim)]
        return f"(lambda t: {text})(xp.pad({x}, {widths}, '{self.pick(*_COPYING_MODES)}'))"

    def mapped(self, x):
        real, weight = self.real(x), self.weight(x)
        return self.pick(
            f"({x} * {weight} + 1)",
            f"({real} * {real} - {real})",
            f"(1 - {x})",
            f"xp.sqrt(abs({real}))",
            f"xp.where({real} > 1, {x}, {weight} * {x})",
            f"({real} > 1).astype('{self.pick('uint8', 'float32')}')",
            f"{real}.astype('float32')",
        )

    def combined(self, x):
        y = self.like(x)
        return self.pick(
            f"({x} {self.pick(*'+-')} {y})",
            f"({self.real(x)} * {self.real(y)})",
            f"({self.real(x)} / (abs({self.real(y)}) + 2))",
            f"xp.where({self.real(y)} > 1, {x}, {y})",
        )

    # Reductions and calls. Adding 0 makes every zero positive, since its sign depends on the order.

    def reduced(self, x, keeps=False):
        axis = self.pick(self.axis(x), self.axis(x), None)
        options = f"{axis}{', keepdims=True' * keeps}"
        return self.pick(
            f"({self.whole(x)}.sum({options}) + 0)",
            f"({self.real(x)}.{self.pick('max', 'min')}({options}) + 0)",
            f"({self.real(x)} > 1).sum({options.replace('True', 'True, dtype=xp.int16')})",
            f"{self.real(x)}.argmin({options}).astype('int16')",
        )

    def centred(self, x):
        return f"({x} - {self.reduced(x, keeps=True)})"

    def called(self, x):
        axis, whole = self.axis(x), self.whole(x)
        return self.pick(
            f"(xp.sort({self.real(x)}, {axis}) + 0)",
            f"xp.argsort({self.real(x)}, {axis}, kind='stable').astype('int32')",
            f"({whole}.cumsum({axis}) + 0)",
            f"xp.searchsorted(xp.arange(-3, 4, dtype='float32'), {self.real(x)}).astype('int32')",
            f"xp.take({x}, xp.arange({self.value(x).shape[axis]}) * 7, {axis}, mode='wrap')",
            f"({whole} @ {whole}.reshape(-1)[:{self.value(x).shape[-1]}, None] + 0)",
        )

    def transformed(self, x):
        """A circular convolution of whole numbers, which rounding makes exact."""
        axis, whole = self.axis(x), f"{self.whole(x)}.astype('float32')"
        n, ndim = self.value(x).shape[axis], self.value(x).ndim
        taps = f"xp.array([1, -2, 3], 'float32').reshape({(-1, *[1] * (ndim - axis - 1))})"
        text = self.pick(
            f"xp.fft.ifft(xp.fft.fft({whole}, axis={axis}) * xp.fft.fft({taps}, {n}, 0), axis={axis}).real",
            f"xp.fft.irfft(xp.fft.rfft({whole}, axis={axis}) * xp.fft.rfft({taps}, {n}, 0), {n}, {axis})",
            f"xp.fft.ifftn(xp.fft.fftn({whole} * 2) * 3j).imag",
        )
        return f"(xp.rint({text}) + 0)"

    def step(self, x):
        stencils = [self.shrinking_stencil, self.periodic_stencil, self.padded_stencil]
        moves = [self.rolled, self.padded, self.padded, self.joined, self.joined, self.differenced]
        views = [self.flipped, self.transposed, self.reshaped, self.sliced, self.repeated, self.windowed]
        others = [self.mapped, self.combined, self.combined, self.centred, self.called, self.transformed]
        if len(x) > 1:  # these would repeat a long operand many times
            stencils, others = [self.padded_stencil], [self.mapped, self.combined]
        return self.checked(self.pick(*stencils * 3, *moves, *views, *others)(x))

    def expression(self, x):
        text = self.step(x)
        while len(text) < 60 and self.chance(0.5):
            text = self.step(text)
        require(self.value(text).size * 8 >= math.prod(self.shape))
        return text

    # Statements

    def assign(self):
        text = self.expression(x := self.name())
        self.latest = x if self.chance(0.6) else self.pick(*FREE)
        if self.value(text).base is not None:  # whether a reshape copies depends on the order in memory
            text = f"{text} {self.pick('+ 1', '* 2')}"
        return f"{self.latest} = {text}"

    def alias(self):
        view = self.pick(self.sliced, self.flipped, self.transposed)(self.name())
        return f"{self.pick(*FREE)} = {view}"

    def update(self, x=None):
        """A write to a part. Later statements read the whole."""
        x = x or self.name()
        axis, k = self.axis(x), self.number(1, 3)
        stencil, inner = self.stencil(x)

        def part(cut):
            return _sliced(x, {axis: cut})

        def copied(target, source):
            return f"{part(target)} = snapshot({part(source)})"

        interior, edge, other = _sliced(x, inner), self.pick("0", "-1", f":{k}", f"-{k}:"), self.like(x)
        require(self.value(other).dtype == self.value(x).dtype)
        line = self.pick(
            f"{interior} = {stencil}",
            f"{interior} += {self.weight(x)} * {stencil}",
            f"{interior} = {stencil}; {part('0')} = 1; {part('-1')} = 2",
            f"{part(edge)} = {self.random.randrange(9)}",
            f"{part(edge)} *= {self.weight(x)}",
            f"{copied('0', '1')}; {copied('-1', '-2')}",
            f"{copied('0', '-2')}; {copied('-1', '1')}",
            f"{x}[..., 0] = {x}[..., -1] = {x}[0] = {x}[-1] = 0",
            self.pick(copied(f"{k}:", f":-{k}"), copied(f":-{k}", f"{k}:"), copied(":", "::-1")),
            f"{part(f'{k}:')} {self.pick(*'+-')}= {part(f':-{k}')}",
            f"{part('1::2')} += {part(':-1:2')}; {part(':-1:2')} -= {part('1::2')}",
            f"{part(f':{k} + 2')} = 3; {part(f'{k}:-1')} += 1",
            f"{x}[{', '.join(str(n // 2) for n in self.value(x).shape)}] += 5",
            f"{x}[...] = {self.periodic_stencil(x)}",
            f"{x}[{self.real(self.rolled(x))} > 2] = 1",
            f"{interior} -= {_sliced(f'xp.broadcast_to({other}, {x}.shape)', inner)}",
            f"t = xp.zeros_like({x}); {_sliced('t', inner)} = {stencil}; {x} = t; del t",
            f"t = {x}.copy(); {_sliced('t', inner)} -= {stencil}; {x} = t; del t",
        )
        self.latest = x
        return line

    def loop(self):
        """Rounds whose shapes, shifts and offsets may change."""
        x, y = self.name(), self.pick(*self.names(FREE))
        self.in_loop, self.scope["i"] = True, 0
        try:
            moving = _sliced(x, {self.axis(x): self.pick("i:", "i:i + 3", ":i + 3", "i:2 * i + 3")})
            body = self.pick(
                lambda: f"{x} = {self.expression(x)} + 1",
                lambda: f"{x} = {self.expression(x)} + 1",
                lambda: self.update(x),
                lambda: f"{x} = {self.periodic_stencil(x)}; {self.update(x)}",
                lambda: f"{x}, {y} = {self.periodic_stencil(x)} - {y}, {x}",
                lambda: f"seen.append({self.step(moving)} + 1)",
                lambda: f"{self.update(x)}; seen.append({self.reduced(moving)})",
                lambda: f"{moving} += {self.rolled(moving)}",
                lambda: f"{x}[i + 1:, i + 1:] -= {self.real(x)}[i + 1:, i, None] * {x}[i, None, i + 1:].real",
            )()
        finally:
            self.in_loop = False
        self.latest = x
        return f"for i in range({self.pick(2, 3, 3, 4, 6)}): {body}"

    def collect(self):
        x = self.name()
        text = self.reduced(self.step(x) if self.chance(0.7) else x)
        return f"seen.append({self.pick(text, f'fetched({text})')})"

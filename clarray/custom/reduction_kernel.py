"""`ReductionKernel`, as CuPy has it: a map, a reduction and another map, which the tape fuses."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from clarray.core import views
from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.core.primitives import reducing
from clarray.custom import module, numbers, signature, snippets
from clarray.custom.cuda import translator
from clarray.custom.cuda.source.tokens import Piece, SourceError
from clarray.custom.module import Declared, Module, Snippet
from clarray.custom.options import parsed
from clarray.custom.snippets import FLAT_INDEX, Program
from clarray.engine.caches import Cache
from clarray.engine.tape.recorder import Tape
from clarray.ir.ops import spelling
from clarray.ir.ops.reducers import UserReducer
from clarray.routines.operands import as_given, tape_beside
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import INT64, DType
from clarray.spec.layout import Shape

_MAP, _REDUCE, _IDENTITY, _POST_MAP = range(4)
_SIZES = ("_in_ind_size", "_out_ind_size")
_MOST_BUILT = 256
_INDICES = ("_i", "_J", "_j")


class _Built(NamedTuple):
    program: Program
    reducer: UserReducer
    dtype: DType
    #: The counters that the map uses.
    indices: list[str]
    #: Whether a call is three tape entries, of which each reads only the one before.
    is_plain: bool


class ReductionKernel:
    """Maps each element by `map_expr`, combines `a` and `b` by `reduce_expr`, and ends with `post_map_expr`.

    `reduce_expr` must be associative and commutative, and `identity` neutral to it. Parameters are
    those of `ElementwiseKernel`. `reduce_type` is the type of `a` and `b`: by default that of the
    first output. The kernel fuses with the operations around it.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: Any,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        self.identity = _spelled(identity)
        self._texts = {
            "map_expr": map_expr,
            "reduce_expr": reduce_expr,
            "identity": self.identity or "",
            "post_map_expr": post_map_expr,
        }
        signature.check_texts(in_params=in_params, out_params=out_params, preamble=preamble, **self._texts)
        self._c_name = signature.check_kernel_name(name)
        self._signature = signature.Signature(
            in_params, out_params, ["_result", "_in_ind", "_out_ind", *_SIZES, *_INDICES]
        )
        if any(formal.type in ("a", "b") for formal in self._signature.all):
            raise ValueError("`a` and `b` are taken, and cannot be the type of a parameter")
        outputs = self._signature.outputs
        if not outputs or any(formal.is_raw or formal.name == "a" for formal in outputs):
            raise ValueError("a ReductionKernel needs an output, and none can be raw or be named `a`")
        self.name = self.__name__ = name
        self.reduce_type, self.preamble = outputs[0].type if reduce_type is None else reduce_type, preamble
        signature.check_texts(reduce_type=self.reduce_type)
        self.nin, self.nout = len(self._signature.inputs), len(outputs)
        self.nargs = self.nin + self.nout
        self._options = parsed(options)
        self._words: dict[str, set[str]] = {}
        self._built = Cache(_MOST_BUILT)

    def __repr__(self) -> str:
        return f"<clarray.ReductionKernel {self.name}>"

    def __call__(
        self,
        *args: Any,
        out: ClArray | None = None,
        axis: Any = None,
        keepdims: bool = False,
        stream: Any = None,
    ) -> Any:
        """Reduce the broadcast inputs over `axis`; by default over all axes."""
        if out is not None and (self.nout > 1 or len(args) > self.nin):
            raise ValueError("`out` is for a single output that is not given by position")
        args = args if out is None else (*args, out)
        tape, key = tape_beside(*args), None
        if len(args) == self.nin and (axis is None or type(axis) is int):
            key = (self, axis, bool(keepdims), *[x._layout if type(x) is ClArray else None for x in args])
            if chain := tape.checked.get(key):
                for operation, scalars in chain:
                    args = (wrap(tape.record(operation, args, scalars), operation.result, 0, WRITABLE),)
                return args[0]
        operands = self._signature.operands(self.name, args, tape)
        inputs, outputs, kinds = operands[: self.nin], operands[self.nin :], signature.kinds_of(operands)
        pairs = list(zip(self._signature.inputs, inputs, strict=True))
        shape = layout.broadcast_shapes(*(x.shape for f, x in pairs if type(x) is ClArray and not f.is_raw))
        axes = reducing.as_axes(tuple(axis) if isinstance(axis, list) else axis, len(shape))
        kept = tuple(1 if a in axes else n for a, n in enumerate(shape) if keepdims or a not in axes)
        length = math.prod(shape[a] for a in axes)
        if any(output.shape != kept for output in outputs):
            raise ValueError(f"the outputs of {self.name} must have the shape {kept}")
        if not (length or self.identity):
            raise ValueError(f"zero-size array to reduction operation {self.name} which has no identity")

        words = self._words or self._read_words(tape)
        # A reducer takes no scalars, so those that it names become constants in its code.
        fixed = tuple((f.name, x) for f, x in pairs if type(x) is not ClArray and f.name in words["reducer"])
        ranks = signature.raw_ranks(self._signature.inputs, inputs)
        form = (tape, kinds, ranks, repr(fixed))  # as numbers, 0.0 would equal -0.0, and a NaN nothing
        built = self._built.get(form) or self._built.keep(form, self._build(tape, kinds, ranks, fixed))
        program, reducer, dtype, counters, is_plain = built
        sizes = [math.prod(shape), math.prod(kept)]
        indices = [_index_array(name, shape, axes, tape) for name in counters]
        (mapped,) = program.run(_MAP, [*inputs, *sizes, *indices], (), shape)
        if length > 1 and sizes[1]:
            total = reducing.reduce(reducer, mapped, axes, dtype, keepdims)
        else:
            (total,) = program.run(_IDENTITY, (), (), kept)
            if length == 1:
                (total,) = program.run(_REDUCE, [total, views.reshape(mapped, kept)], (), kept)
        named = {f.name: x for f, x in pairs} | dict(zip(_SIZES, sizes, strict=True)) | {"_i": FLAT_INDEX}
        seen = [named[declared.name] for declared in program.module.snippets[_POST_MAP].inputs[1:]]
        results = program.run(_POST_MAP, [total, *seen], outputs, kept)
        is_chain = is_plain and length > 1 and sizes[1] and all(type(x) is ClArray for x in args)
        if key and is_chain:  # the checks above take ten times as long as the three entries
            entries = [x._storage.value for x in (mapped, total, results[0])]
            tape.checked.keep(key, [(entry.operation, entry.scalars) for entry in entries])
        return results[0] if self.nout == 1 else tuple(results)

    def _read_words(self, tape: Tape) -> dict[str, set[str]]:
        pieces = [*module.opening({}, self._options, self.preamble), *map(Piece._make, self._texts.items())]
        words = translator.words(pieces, tape.features, self._options.folders)
        self._words = words | {"reducer": (words["identity"] | words["reduce_expr"]) - {"a", "b"}}
        return self._words

    def _build(
        self,
        tape: Tape,
        kinds: tuple[Any, ...],
        ranks: tuple[int | None, ...],
        fixed: tuple[tuple[str, Any], ...],
    ) -> _Built:
        types, words = self._signature.resolve(kinds, tape), self._words
        opening = module.opening(signature.placeholders(types), self._options, self.preamble)
        texts = {label: Piece(label, text) for label, text in self._texts.items()}
        typedef, dtype, packed = self._reduce_type(opening, types, tape)
        inputs = snippets.declared(self._signature.inputs, ranks, types)
        outputs = snippets.declared(self._signature.outputs, [None] * self.nout, types)
        uniform = [d for d, kind in zip(inputs, kinds, strict=False) if d.is_raw or isinstance(kind, type)]
        counters = [name for name in _INDICES if name in words["map_expr"]]
        sizes, indices = ([Declared(name, INT64) for name in names] for names in (_SIZES, counters))
        a, b, result = (Declared(name, dtype, None, True, packed) for name in ("a", "b", "_result"))

        constants = {d.name: _constant(d, value) for d in inputs for name, value in fixed if name == d.name}

        def start(label: str) -> str:
            indexers = [name for name in ("_in_ind", "_out_ind") if name in words[label]]
            counts = "".join(f"const __Count {name} = {{{name}_size}};" for name in indexers)
            return counts + "".join(constants.values()) * (label in ("identity", "reduce_expr"))

        def expression(label: str, *names: Declared) -> Snippet:
            # The identity is a constructor's arguments.
            cast = "_type_reduce(" if label == "identity" else "static_cast<_type_reduce>(("
            before, after = f"{start(label)} _result = {cast}", ")" * cast.count("(")
            return Snippet(names, (result,), (Piece("", before), texts[label], Piece("", after)))

        # Only what is named, since a raw argument keeps the last map from fusing.
        seen = [d for d in (*uniform, Declared("_i", INT64)) if d.name in words["post_map_expr"] - {"a"}]
        parts = [
            expression("map_expr", *inputs, *sizes, *indices),
            expression("reduce_expr", a, b),
            expression("identity"),
            Snippet((a, *seen, *sizes), outputs, (Piece("", start("post_map_expr")), texts["post_map_expr"])),
        ]
        program = Program(
            functools.partial(Module, self._c_name, [*opening, *typedef], parts, self._options), tape
        )
        ops = program.module.ops
        reducer = UserReducer(self._c_name, ops[_REDUCE][0], lambda dtype: 0, ops[_IDENTITY][0])
        is_plain = self.nout == 1 and not (counters or seen or any(d.is_raw for d in inputs))
        return _Built(program, reducer, dtype, counters, is_plain)

    def _reduce_type(
        self, opening: list[Piece], types: dict[str, DType], tape: Tape
    ) -> tuple[list[Piece], DType, str]:
        """Its typedef, the dtype that holds it, and its name if that dtype holds only its bits."""
        dtype = (signature.NAMED_TYPES | types).get(self.reduce_type.strip())
        if dtype is None:
            typedef = [
                Piece("", "typedef"),
                Piece("reduce_type", self.reduce_type),
                Piece("", "_type_reduce;"),
            ]
            unit = translator.Translator([*opening, *typedef], tape.features, False, self._options.folders)
            with unit.reporting():
                type_ = next(unit.file_scope.own("_type_reduce")).type
                if (dtype := unit.dtype_of(type_)) is None:
                    size, most = unit.layout(type_)[0], 16 if tape.features.fp64 else 8
                    if size > most:
                        raise SourceError(
                            f"reduce_type can have {most} bytes on this device, but {type_} has {size}"
                        )
                    return typedef, dtypes.UINT64 if size <= 8 else dtypes.COMPLEX128, "_type_reduce"
        # Partial results in float16 would soon stop growing.
        dtype = signature.computed(spelling.held_as(dtype), tape)
        return [Piece("", f"typedef {module.seen_type(dtype)} _type_reduce;")], dtype, ""


def _spelled(identity: Any) -> str:
    """A number as C has it. A string is C already."""
    if identity is None or isinstance(identity, str):
        return identity or ""
    if (number := as_given(identity)).ndim or number.dtype.kind not in "biuf":
        raise TypeError(f"identity must be a real number or a string of C, not {identity!r}")
    words = {"True": "1", "False": "0", "inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}
    return words.get(str(identity), str(identity))


def _constant(declared: Declared, value: Any) -> str:
    number = numbers.converted(value, declared.dtype, declared.name)
    parts = (number.real, number.imag) if declared.dtype.kind == "c" else (number,)
    return f"const {module.seen_type(declared.dtype)} {declared.name}({', '.join(map(_spelled, parts))});"


def _index_array(name: str, shape: Shape, axes: tuple[int, ...], tape: Tape) -> ClArray:
    """One of CuPy's counters: `_i` of the result, `_J` within what is reduced, and `_j` of both."""
    if name == "_j":
        results = _index_array("_i", shape, axes, tape)
        return results + _index_array("_J", shape, axes, tape) * results.size
    return reducing.counter(
        tuple(n if (a in axes) == (name == "_J") else 1 for a, n in enumerate(shape)), INT64, tape
    )

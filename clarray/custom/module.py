"""A user's preamble and snippets, as functions of OpenCL C that generated kernels can call."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from clarray.custom.cuda import translator
from clarray.custom.cuda.source.tokens import Piece
from clarray.custom.options import Options
from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Formula, Term
from clarray.ir.ops.user_code import UserOp
from clarray.spec.dtypes import BOOL, DType
from clarray.spec.features import Features


class Declared(NamedTuple):
    """A name that a snippet can use."""

    name: str
    dtype: DType
    #: Of a raw array, which the snippet indexes itself. None for a single value.
    ndim: int | None = None
    #: Whether a snippet can assign to this input, for its own use.
    is_variable: bool = False
    #: The user's own type whose bits the dtype holds, if it is one.
    packed: str = ""

    @property
    def is_raw(self) -> bool:
        return self.ndim is not None


class Snippet(NamedTuple):
    inputs: tuple[Declared, ...]
    outputs: tuple[Declared, ...]
    body: tuple[Piece, ...]


class _Call(Formula):
    """A call of the function `text`, made only if the first operand is true.

    A kernel computes on zeros past an array's end, and those could make a user's loop run for ever.
    """

    def render(self, terms: Sequence[Term], result: DType, width: int, math_width: int) -> str:
        held, parts = spelling.type_name(result), []
        for lane in range(width):
            is_real, *operands = (term.lane(lane) for term in terms)
            parts.append(f"({held})({is_real} ? {self.text}({', '.join(operands)}) : ({held})(0))")
        return spelling.pack(result, width, parts)


def seen_type(dtype: DType) -> str:
    """The type that a snippet sees."""
    return "bool" if dtype == BOOL else dtype.name if dtype.kind == "c" else spelling.type_name(dtype)


def opening(types: Mapping[str, DType], options: Options, preamble: str) -> list[Piece]:
    """What stands before the snippets."""
    typedefs = "".join(f"typedef {seen_type(dtype)} {letter};" for letter, dtype in types.items())
    return [Piece("options", options.macros), Piece("", typedefs), Piece("preamble", preamble)]


class Module:
    """The snippets for one choice of the type placeholders.

    Snippet n is the function `functions[n]`. It takes each input, then a pointer to each output; a raw
    one of either is a pointer and its shape.
    """

    def __init__(
        self,
        name: str,
        before: Sequence[Piece],
        snippets: Sequence[Snippet],
        options: Options,
        features: Features,
    ) -> None:
        self.name, self.snippets = name, snippets
        pieces = [*before, *(piece for at, snippet in enumerate(snippets) for piece in _wrapped(at, snippet))]
        unit = translator.Translator(pieces, features, False, options.folders)
        with unit.reporting():
            entries = [unit.entry(f"_entry{at}", _spaces(snippet)) for at, snippet in enumerate(snippets)]
        self.functions = [entry.name for entry in entries]
        #: The user's texts, by their labels.
        self.originals = unit.originals
        self.may_write_inputs = unit.casts_away_const
        fusible = [at for at, s in enumerate(snippets) if not any(d.is_raw for d in (*s.inputs, *s.outputs))]
        self.text = "\n\n".join([unit.text(), *(line for at in fusible for line in self._by_output(at))])
        #: For each snippet without raw names, and each output: it takes the inputs, then the old outputs.
        self.ops = {
            at: [
                UserOp(
                    name,
                    dict.fromkeys("biufc", _Call(f"{entries[at].name}_{output}")),
                    1 + entries[at].cost,
                    False,
                    self.text,
                )
                for output in range(len(snippets[at].outputs))
            ]
            for at in fusible
        }

    def _by_output(self, number: int) -> list[str]:
        inputs, outputs, _ = self.snippets[number]
        types = [spelling.type_name(declared.dtype) for declared in (*inputs, *outputs)]
        parameters = ", ".join(f"{held} v{at}" for at, held in enumerate(types))
        passed = ", ".join(f"{'' if at < len(inputs) else '&'}v{at}" for at in range(len(types)))
        name = self.functions[number]
        return [
            f"static inline {types[at]} {name}_{output}({parameters}) {{ {name}({passed}); return v{at}; }}"
            for output, at in enumerate(range(len(inputs), len(types)))
        ]


def _spaces(snippet: Snippet) -> list[str]:
    """The address space of each pointer that the snippet's function takes."""
    raws = ["global" for declared in snippet.inputs if declared.is_raw]
    return raws + ["global" if declared.is_raw else "private" for declared in snippet.outputs]


def _wrapped(number: int, snippet: Snippet) -> list[Piece]:
    """In C++: the snippet as a function of its names, and a caller that takes what kernels have."""
    seen_parameters, parameters, before, after = [], [], [], []
    formals = (*snippet.inputs, *snippet.outputs)
    for at, (name, dtype, ndim, is_variable, packed) in enumerate(formals):
        is_input, seen = at < len(snippet.inputs), packed or seen_type(dtype)
        held = spelling.type_name(dtype) if dtype.kind == "c" or packed else seen
        if ndim is not None:
            dims = [f"_dim{at}_{axis}" for axis in range(ndim)]
            strides = ["*".join([f"(long)sizeof({seen})", *dims[axis + 1 :]]) for axis in range(ndim)]
            parameters += [f"{held}* _given{at}", *(f"long {dim}" for dim in dims)]
            fields = (
                f"({seen}*)_given{at}, {'*'.join(dims) or 1}, {{{','.join(dims)}}}, {{{','.join(strides)}}}"
            )
            seen = f"CArray<{seen}, {ndim}>"
            before.append(f"{seen} _seen{at} = {{{fields}}};")
        else:
            parameters.append(f"{held}{'' if is_input else '*'} _given{at}")
            given, back = f"{'' if is_input else '*'}_given{at}", f"_seen{at}"
            if packed:
                given, back = f"__repacked<{seen}>({given})", f"__repacked<{held}>({back})"
            elif dtype.kind == "c":
                given, back = f"__unpacked({given})", f"__packed({back})"
            before.append(f"{seen} _seen{at} = {given};")
            after += [] if is_input else [f"*_given{at} = {back};"]
        reference = "&" * (not is_input or ndim is not None)
        seen_parameters.append(f"{'const ' * (is_input and not is_variable)}{seen}{reference} {name}")
    call = f"_snippet{number}({', '.join(f'_seen{at}' for at in range(len(formals)))});"
    entry = f"void _entry{number}({', '.join(parameters)}) {{ {' '.join([*before, call, *after])} }}"
    start = f"void _snippet{number}({', '.join(seen_parameters)}) {{"
    return [Piece("", start), *snippet.body, Piece("", f"; }} {entry}")]

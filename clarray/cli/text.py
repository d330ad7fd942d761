"""How the commands print sizes, parameters and tables."""

from collections.abc import Sequence

from clarray.spec.tuning import Parameters


def size(nbytes: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if nbytes < 1024:
            return f"{nbytes:.0f} {unit}"
        nbytes /= 1024
    return f"{nbytes:.1f} GiB"


def parameters(chosen: Parameters) -> str:
    return " ".join(
        f"{name}={'x'.join(map(str, value)) if isinstance(value, tuple) else value}"
        for name, value in sorted(chosen.items())
    )


def table(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """`alignments` has a "<" or a ">" for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignments, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in rows)

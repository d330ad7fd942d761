"""Prints each target beside the figure in the result files, and writes the manual's tables from them."""

import argparse
from pathlib import Path

from benchmarks import result_files
from benchmarks.report import manual, targets
from clarray.cli.bench.results import table


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.report", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: those in benchmarks/results")
    parser.add_argument("--show", metavar="GROUP", help="print every figure of a group instead")
    parser.add_argument("--write", action="store_true", help="bring the manual's tables and chart up to date")
    options = parser.parse_args()
    if options.write and options.files:
        parser.error("--write takes its figures only from benchmarks/results")
    files = [result_files.load(path) for path in options.files] or result_files.load_all()
    if not files:
        parser.exit(message="There are no result files yet: `make measure` writes one.\n")
    for file in files:
        print(file.hardware)
        if not options.show:
            print(targets.listing(file), end="\n\n")
        elif (run := file.groups.get(options.show)) and run.results:
            print(table(run.results), *map(": ".join, (run.failures | run.skips).items()), "", sep="\n")
        else:
            print(f"It has no figures of {options.show}. Its groups are {', '.join(file.groups)}.\n")
    if options.write:
        print(f"Written: {', '.join(manual.write(result_files.ROOT, files)) or 'nothing'}.")


if __name__ == "__main__":
    main()

"""Shows how the working tree's kernels for the benchmarks differ from a commit's.

python benchmarks/kernel_diff.py [COMMIT] [--h100] [--only jacobi,slope] [--side 8192] [--counts]

Nothing is compiled or launched. Both trees get the working tree's programs.
"""

import argparse
import difflib
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]

#: What `kernel_dump.py` gives for each program: its `launches`, and the `sources` of its kernels in order.
Dump = dict[str, dict[str, Any]]


def dump(tree: Path, arguments: list[str]) -> Dump:
    """From a new process with an empty cache, so that no tuner file has a say."""
    with tempfile.TemporaryDirectory() as cache:
        paths = os.pathsep.join(filter(None, [str(tree), os.environ.get("PYTHONPATH")]))
        settings = {"PYTHONPATH": paths, "CLARRAY_CACHE_DIR": cache, "CLARRAY_TUNE": "none"}
        command = [sys.executable, str(ROOT / "benchmarks" / "kernel_dump.py"), *arguments]
        done = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def dump_of_commit(commit: str, arguments: list[str]) -> Dump:
    command = ["git", "archive", "--end-of-options", commit, "clarray", "kernels"]
    archive = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    with tempfile.TemporaryDirectory() as tree, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(tree)
        return dump(Path(tree), arguments)


def _text(program: dict[str, Any]) -> list[str]:
    return "\n".join(program.get("sources", [])).splitlines()


def diff_lines(old: Dump, new: Dump) -> Iterator[str]:
    for name in new:
        yield from difflib.unified_diff(
            _text(old[name]), _text(new[name]), f"a/{name}", f"b/{name}", lineterm=""
        )


def count_lines(old: Dump, new: Dump) -> Iterator[str]:
    def cells(program: dict[str, Any]) -> tuple[int | str, ...]:
        if "error" in program:
            return "failed", "-", "-"
        return program["launches"], len(program["sources"]), len(_text(program))

    yield f"{'':20}{'launches':>14}{'kernels':>14}{'lines':>14}"
    for name in new:
        pairs = zip(cells(old[name]), cells(new[name]), strict=True)
        counts = "".join(f"{a if a == b else f'{a} -> {b}':>14}" for a, b in pairs)
        note = new[name].get("error") or old[name].get("error") or "changed" * (old[name] != new[name])
        yield f"{name:20}{counts}  {note}".rstrip()
    yield f"{sum(old[name] != new[name] for name in new)} of {len(new)} programs changed."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit", nargs="?", default="HEAD")
    parser.add_argument("--h100", action="store_true", help="generate for an H100, not the current device")
    parser.add_argument("--only", default="", help="names of programs, with commas")
    parser.add_argument("--side", type=int, help="of the inputs (default: 4096, or 8192 with --h100)")
    parser.add_argument("--counts", action="store_true", help="leave out the diff of the source")
    options = parser.parse_args()
    side = options.side or (8192 if options.h100 else 4096)
    arguments = ["h100" if options.h100 else "current", str(side), *filter(None, options.only.split(","))]
    try:
        new, old = dump(ROOT, arguments), dump_of_commit(options.commit, arguments)
    except subprocess.CalledProcessError as error:  # it has said why
        sys.exit(error.returncode)
    print(*(() if options.counts else diff_lines(old, new)), *count_lines(old, new), sep="\n")


if __name__ == "__main__":
    main()

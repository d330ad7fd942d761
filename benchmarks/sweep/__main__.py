"""Times everyday calls of every topic beside CuPy on a GPU, or else beside NumPy, and checks each result.

python -m benchmarks.sweep [--topics sorting,writing] [--only TEXT] [--growth] [--json FILE]

First calls include compiling only with an empty `CLARRAY_CACHE_DIR` and `CUPY_CACHE_DIR`.
"""

import argparse
import json
import statistics
import sys
import textwrap
from pathlib import Path

import clarray as ca
from benchmarks.sweep.calls import TOPICS
from benchmarks.sweep.measuring import Call, Figures, measure
from clarray.cli.bench.libraries import Clarray, CuPy, NumPy, has_cupy

_GROWTH = 10


def _options():
    parser = argparse.ArgumentParser(
        "python -m benchmarks.sweep", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--topics", help=f"some of {','.join(TOPICS)}")
    parser.add_argument("--file", type=Path, help="other calls, one on a line as in calls.py")
    parser.add_argument("--only", action="append", help="calls whose code has this text; may be repeated")
    parser.add_argument("--elements", type=int, help="default: 2**20 on a CPU, and 2**24 on a GPU")
    parser.add_argument("--seconds", type=float, default=0.05, help="how long to repeat each call")
    parser.add_argument("--growth", action="store_true", help=f"also run at {_GROWTH} times the size")
    parser.add_argument("--profile", action="store_true", help="also print the times of clarray's kernels")
    parser.add_argument("--json", type=Path, help="file for all the figures")
    options = parser.parse_args()
    known = {options.file.stem: options.file.read_text()} if options.file else TOPICS
    topics = options.topics.split(",") if options.topics else known
    if unknown := [topic for topic in topics if topic not in known]:
        parser.error(f"there is no topic {unknown[0]!r}")
    if options.elements is not None and options.elements < 2**14:
        parser.error("--elements must be at least 16384")
    calls = [Call(topic, line) for topic in topics for line in known[topic].splitlines() if line.strip()]
    options.calls = [call for call in calls if any(text in call.code for text in options.only or [""])]
    if not options.calls:
        parser.error("no call has that text")
    return options


def _megabytes(figures):
    return "-" if figures.peak_bytes is None else f"{figures.peak_bytes / 2**20:.1f}"


def _row(call, ours, theirs):
    times = f"{theirs.seconds / ours.seconds:6.2f} {ours.seconds * 1e3:8.3f} {theirs.seconds * 1e3:8.3f}"
    memory = f"{_megabytes(ours):>7} {_megabytes(theirs):>7}"
    return f"{times} {ours.first_seconds * 1e3:6.0f} {ours.kernels:4} {memory}  {call.code}"


def _growth(small, large):
    if not isinstance(large, Figures):
        return large
    memory = (
        f", memory x{large.peak_bytes / small.peak_bytes:.1f}"
        if small.peak_bytes and large.peak_bytes
        else ""
    )
    return f"time x{large.seconds / small.seconds:.1f}{memory}"


def _profile(function):
    function()
    with ca.profile() as profile:
        _held = function()
    return textwrap.indent(str(profile), " " * 9)


def _summary(title, rows):
    ratios = {call.code: theirs.seconds / ours.seconds for call, ours, theirs in rows}
    first = [sum(row[column].first_seconds for row in rows) for column in (1, 2)]
    worst = min(ratios, key=ratios.get)
    return (
        f"{title:13} {len(rows):5} {statistics.geometric_mean(ratios.values()):6.2f} "
        f"{statistics.median(ratios.values()):6.2f} {first[0]:7.2f} {first[1]:7.2f} "
        f"{ratios[worst]:6.2f}  {worst}"
    )


def main():
    options, device = _options(), ca.current_device()
    libraries = [Clarray(), CuPy() if has_cupy() else NumPy()]
    n, peer = options.elements or 2 ** (20 if device.features.is_cpu else 24), libraries[1].name
    print(f"{device.name}, {n} elements. The ratio is {peer}'s time over clarray's.")
    print(f" ratio       ms {peer:>8}  first runs     MiB {peer:>7}")
    rows, records, failures = [], [], 0
    for call in options.calls:
        runs = {n: measure(call, libraries, n, options.seconds)}
        ours, theirs = runs[n].values()
        if isinstance(ours, Figures) and isinstance(theirs, Figures):
            rows.append((call, ours, theirs))
            print(_row(*rows[-1]), flush=True)
            if options.profile:
                print(_profile(call.bound(libraries[0], n)))
            if options.growth:
                large = runs[n * _GROWTH] = measure(call, libraries, n * _GROWTH, options.seconds)
                print(" " * 8, "; ".join(f"{name}: {_growth(runs[n][name], large[name])}" for name in large))
        else:
            errors = "; ".join(f"{name}: {text}" for name, text in runs[n].items() if isinstance(text, str))
            print(f"{'-':>6}  {call.code}  ({errors})", flush=True)
        for size, run in runs.items():
            failures += isinstance(run["clarray"], str)
            found = {name: {"error": x} if isinstance(x, str) else x._asdict() for name, x in run.items()}
            records.append({"topic": call.topic, "call": call.code, "elements": size, **found})
    if options.json:
        options.json.write_text(json.dumps({"device": device.name, "peer": peer, "calls": records}, indent=1))
    print(f"\ntopic         calls   mean median first s {peer:>7}  worst")
    for topic in dict.fromkeys(row[0].topic for row in rows):
        print(_summary(topic, [row for row in rows if row[0].topic == topic]))
    if rows:
        print(_summary("all", rows))
    return f"{failures} calls failed in clarray" if failures else 0


if __name__ == "__main__":
    sys.exit(main())

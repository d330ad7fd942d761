"""`clarray run`: an unchanged NumPy or CuPy script, on the device."""

import contextlib
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import clarray as ca
from clarray.cli import text
from clarray.compat.runner import ledger, state
from clarray.runtime import profiler

_MOST_KERNELS = 15
_PATIENT_SECONDS = 1.0


def run(
    profile: bool,
    cupy: bool,
    float32: bool,
    device_random: bool,
    module: Sequence[str] | None,
    code: Sequence[str] | None,
    command: Sequence[str],
) -> int:
    from clarray.compat.runner import starting  # the other commands should not wait for it

    prepare: Callable[..., starting.Start]
    if module is not None:
        prepare, words, lacking = starting.of_module, [*module, *command], "-m needs a module"
    elif code is not None:
        prepare, words, lacking = starting.of_code, [*code, *command], "-c needs code"
    else:
        words = list(command[1:] if command[:1] == ["--"] else command)
        prepare, lacking = starting.of_file, "run needs a script, -m module or -c code"
    if not words:
        raise ValueError(lacking)
    settings = state.Settings(float32=float32, device_random=device_random, cupy=cupy)
    start = prepare(words[0], words[1:], settings)
    if sys.stderr and sys.stderr.isatty():
        profiler.compile_watchers.append(_notice_if_slow)
    try:
        with _profiling() if profile else contextlib.nullcontext():
            return start()
    except KeyboardInterrupt:
        # Python must get it: only its exit by the signal is safe, and quick, while a kernel runs.
        sys.excepthook = lambda *_: None  # the traceback has been printed
        raise


@contextlib.contextmanager
def _profiling() -> Iterator[None]:
    counts = ca.profile()
    ledger.current = calls = ledger.Ledger(counts)
    try:
        with counts:
            yield
    finally:
        calls.note_holders()
        with contextlib.suppress(OSError, ValueError):  # the script may have closed it
            sys.stdout.flush()
        print(_report(counts, calls), file=sys.__stderr__)


@contextlib.contextmanager
def _notice_if_slow() -> Iterator[None]:
    """The script may have redirected `sys.stderr`, and the notice is no part of its output."""
    notice = "clarray: compiling a kernel, which later runs will find in the cache"
    timer = threading.Timer(_PATIENT_SECONDS, lambda: print(notice, file=sys.__stderr__, flush=True))
    timer.daemon = True
    with contextlib.suppress(RuntimeError):  # no thread starts once the interpreter is exiting
        timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _report(profile: profiler.Profile, calls: ledger.Ledger) -> str:
    launches = Counter(run.name for run in profile.kernels)
    seconds = dict.fromkeys(launches, 0.0)
    for run in profile.kernels:
        seconds[run.name] += run.seconds
    names = sorted(seconds, key=lambda name: -seconds[name])
    kernels = [(name, str(launches[name]), f"{seconds[name] * 1e3:.3f} ms") for name in names]
    totals = f"{profile.launches} launches, {sum(seconds.values()) * 1e3:.3f} ms, {profile.compiles} compiles"
    fetches = calls.fetched_bytes.most_common()
    moved = text.size(profile.bytes_to_device), text.size(profile.bytes_to_host)
    lines = [
        "",
        f"On the device: {totals}, at most {text.size(profile.peak_bytes)} in use",
        *_rows(kernels[:_MOST_KERNELS]),
        *([f"  and {len(kernels) - _MOST_KERNELS} more"] if len(kernels) > _MOST_KERNELS else []),
        f"Fell back to the host: {profile._fallbacks.total()} calls",
        *_rows([(name, str(count), "") for name, count in profile._fallbacks.most_common()]),
        f"Fetched for code on the host: {calls.fetches.total()} arrays",
        *_rows([(name, str(calls.fetches[name]), text.size(nbytes)) for name, nbytes in fetches]),
        f"Held on the host: {text.size(calls.held_bytes.total())}",
        *_rows([(name, "", text.size(nbytes)) for name, nbytes in calls.held_bytes.most_common()]),
        f"Transferred: {moved[0]} to the device, {moved[1]} to the host",
    ]
    return "\n".join(lines)


def _rows(rows: list[tuple[str, str, str]]) -> list[str]:
    return [f"  {line}" for line in text.table(rows, "<>>").splitlines()] if rows else []

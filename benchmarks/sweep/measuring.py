"""Runs one of the sweep's calls in clarray and in a peer, and checks both results against NumPy's."""

import ast
import contextlib
import signal
import time
from typing import NamedTuple

import numpy as np

from benchmarks import turns
from benchmarks.sweep import inputs
from clarray.cli.bench.libraries import NumPy
from clarray.cli.bench.timing import Trial

# After these, the threads of NumPy's BLAS spin for a while on the cores that a CPU device needs.
_WITH_BLAS = ("convolution", "products", "linalg")
_BLAS_REST = 0.15
#: Seconds of the process's own CPU time.
_PATIENCE = 12


class Figures(NamedTuple):
    """What one library took for one call."""

    first_seconds: float
    seconds: float
    peak_bytes: int | None
    kernels: int | None


class Call:
    def __init__(self, topic, line):
        self.topic = topic
        self.code, _, self._compared = (part.strip() for part in line.partition("#"))
        used = {node.id for node in ast.walk(ast.parse(self.code)) if isinstance(node, ast.Name)}
        self._inputs = sorted(used & inputs.NAMES)

    def bound(self, library, n):
        """A function that makes the call, on inputs of its own."""
        scope = {name: library.to_device(inputs.on_host(name, n)) for name in self._inputs}
        scope.update(inputs.sizes(n), xp=library.xp, rng=library.xp.random.default_rng(0))
        *statements, result = self.code.split("; ")
        written = [name for name in self._inputs if name.startswith("out")]
        parameters = ", ".join(f"{name}={name}" for name in written)
        exec(f"def call({parameters}): {'; '.join([*statements, f'return {result}'])}", scope)
        library.wait(None)
        return scope["call"]

    def compared(self, library, result, n):
        """The arrays on the host that stand for a result."""
        is_several = isinstance(result, tuple | list)
        parts = [
            library.to_host(part) if hasattr(part, "get") else np.array(part)
            for part in (result if is_several else [result])
        ]
        if self.topic == "random":  # each library has its own streams
            return [np.array([part.size / n, part.mean(), part.std()], "f8") for part in parts]
        if not self._compared:
            return parts
        scope = {name: inputs.on_host(name, n) for name in self._inputs}
        found = eval(
            self._compared, {**scope, **inputs.sizes(n), "np": np, "r": parts if is_several else parts[0]}
        )
        return [np.asarray(part) for part in (found if isinstance(found, tuple) else [found])]

    def check(self, library, got, expected, n):
        has_our_dtypes = library.name == "clarray" and library.xp.current_device().features.fp64
        for part, wanted in zip(got, expected, strict=True):
            assert part.shape == wanted.shape, f"shape {part.shape}, not {wanted.shape}"
            assert part.dtype == wanted.dtype or not has_our_dtypes, f"{part.dtype}, not {wanted.dtype}"
            if np.array_equal(part, wanted):
                continue
            assert wanted.dtype.kind in "fc", f"{np.count_nonzero(part != wanted)} elements differ"
            # Half of the digits, since the libraries sum in different orders.
            bound = max(np.finfo(each.dtype).eps for each in (part, wanted)) ** 0.5
            bound = 10 / n**0.5 if self.topic == "random" else bound
            scale = 1 if self.topic == "random" else np.nanmax(abs(wanted))
            if not abs(part - wanted).max() <= bound * scale:
                np.testing.assert_allclose(part, wanted, rtol=bound, atol=bound * scale)


def measure(call, libraries, n, seconds):
    """The figures of each library by its name, or else the text of its error."""
    figures, results = {}, {}
    for library in libraries:
        try:
            figures[library.name], results[library] = _timed(call, library, n, seconds)
        except Exception as error:  # CuPy lacks some calls
            figures[library.name] = f"{type(error).__name__}: {error}"
        if not libraries[-1].is_host:  # the two share a GPU's memory
            library.release()
    host = next((library for library in results if library.is_host), None)
    expected = results.pop(host) if host else call.compared(NumPy(), call.bound(NumPy(), n)(), n)
    for library, got in results.items():
        try:
            call.check(library, got, expected, n)
        except (AssertionError, ValueError) as error:
            figures[library.name] = f"wrong result: {' '.join(str(error).split())[:200]}"
    if host and call.topic in _WITH_BLAS:
        time.sleep(_BLAS_REST)
    return figures


@contextlib.contextmanager
def _patience():
    """Gives up on a call that takes hours, as CuPy's `unique` of rows does."""

    def give_up(*_):
        raise TimeoutError(f"it took more than {_PATIENCE} s")

    if not hasattr(signal, "SIGPROF"):
        yield
        return
    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, _PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _timed(call, library, n, seconds):
    function = call.bound(library, n)
    with _patience() if library.name == "cupy" else contextlib.nullcontext():
        started = turns.clock()
        result = function()
        library.wait(result)
        first = turns.clock() - started
    compared = call.compared(library, result, n)
    del result
    trial = Trial(library, function)
    if library.is_host and first > seconds:  # NumPy has nothing to warm up, and a slow call little noise
        with turns.alone():
            return Figures(first, min(first, trial.time_once()), None, None), compared
    footprint = trial.warm_up(lambda result: None)
    with turns.alone():
        return Figures(first, trial.median(seconds), *footprint), compared

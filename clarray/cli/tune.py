"""`clarray tune`: tunes the standard kernels, or those of a script, whatever is stored for them."""

import time
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

import clarray as ca
from clarray.cli import standard_kernels, text
from clarray.compat import script as scripts
from clarray.runtime.tuning.search import Outcome
from clarray.runtime.tuning.tuner import cache_path
from clarray.spec.tuning import Parameters, Tunable


class _Retuner(ca.Tuner):
    """Tunes each key once, and keeps a line about each."""

    def __init__(self, level: str) -> None:
        super().__init__("update", level)
        self.rows: list[tuple[str, ...]] = []
        #: A bar that counts keys.
        self.progress: tqdm | None = None
        self._met: set[tuple[ca.Device, str]] = set()

    def _wants(self, device: ca.Device, tunable: Tunable, stored_level: int) -> bool:
        is_new = (device, tunable.key) not in self._met
        self._met.add((device, tunable.key))
        return is_new

    def _report(self, tunable: Tunable, default: Parameters, outcome: Outcome, seconds: float) -> None:
        chosen, before, after = outcome
        times = f"{before * 1e3:.4f}", f"{after * 1e3:.4f}", f"{before / after if after else 1:.2f}x"
        verdict = text.parameters(chosen) + (" (kept)" if chosen == default else "")
        self.rows.append((tunable.key, *times, f"{seconds:.1f}", verdict))
        if self.progress is not None:
            self.progress.update()


def run(level: str, output: str | None, script: str | None, args: Sequence[str]) -> int:
    started = time.perf_counter()
    if script is not None and not Path(script).is_file():
        raise FileNotFoundError(f"there is no script {script}")
    device, tuner = ca.current_device(), _Retuner(level)
    device._open()
    if output is not None:
        tuner.save(output)  # a bad path should fail before the work, not after
    print(f"Tuning on {device.name} ({device.target}) at level {level}.", flush=True)
    try:
        return _tune_standard(tuner, device) if script is None else _tune_script(tuner, script, args)
    finally:  # what was tuned before an error or Ctrl-C is stored too
        if tuner.rows:
            heading = ("kernels", "before ms", "after ms", "gain", "took s", "parameters")
            print(text.table([heading, *tuner.rows], "<>>>><"))
            print(f"Entries go to {cache_path()}{f' and {output}' if output else ''}.")
        if output is not None:
            tuner.save(output)
        print(f"Tuned {len(tuner.rows)} kinds of kernel in {time.perf_counter() - started:.1f} s.")


def _tune_standard(tuner: _Retuner, device: ca.Device) -> int:
    suites = standard_kernels.suites(device, tuner.level)
    total = sum(len(suite.programs) for suite in suites)
    with tqdm(total=total, unit="program", leave=False, disable=None) as progress:
        for suite in suites:
            with ca.Tuner():  # the kernel that makes the data must not be the one to tune its key
                inputs = suite.inputs()
            for name, program in suite.programs.items():
                progress.set_description(f"{name}, {suite.dtype}")
                with tuner:
                    ca.synchronize(program(*inputs))
                progress.update()
            del inputs
            ca.get_default_memory_pool().free_all_blocks()
    return 0


def _tune_script(tuner: _Retuner, script: str, args: Sequence[str]) -> int:
    previous = ca.get_tuner()
    with tqdm(desc="tuned", unit=" kinds of kernel", leave=False, disable=None) as tuner.progress:
        ca.set_tuner(tuner)  # unlike `with`, this reaches the script's threads
        try:
            return scripts.run(script, args)
        finally:
            ca.set_tuner(previous)

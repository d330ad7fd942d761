"""Where every launch gets its parameters: what was tuned, else the target's table, else a heuristic."""

from __future__ import annotations

import functools
import os
import threading
import time
import warnings
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from types import TracebackType

from clarray.runtime import deferred
from clarray.runtime.device import Device
from clarray.runtime.tuning import search, tuner_file
from clarray.runtime.tuning.tuner_file import DeviceKey, Tables
from clarray.spec import settings
from clarray.spec.errors import OutOfMemoryError
from clarray.spec.tuning import LEVELS, Parameters, Tunable

_MODES = ("use", "update")
_SHIPPED = Path(__file__).with_name("tables")
#: The field of an entry that says how thoroughly it was searched for: 1, 2 or 3.
_LEVEL = "level"

_lock = threading.RLock()
_entered: ContextVar[tuple[Tuner, ...]] = ContextVar("clarray_tuners", default=())
_chosen: Tuner | None = None
_tuners: weakref.WeakSet[Tuner] = weakref.WeakSet()


class Tuner:
    """Chooses local sizes, vector widths and tile sizes. Put it to work by `with tuner:` or `set_tuner`.

    In mode "use" it only reads. In mode "update" it times candidates for each kind of kernel that it
    has no entry for, the more of them the higher the `level`: "rapid", "normal" or "exhaustive".
    What it finds goes into the default cache too, which every tuner falls back on.
    """

    def __init__(self, mode: str = "use", level: str = "normal") -> None:
        if mode not in _MODES:
            raise ValueError(f"mode must be one of {_MODES}, not {mode!r}")
        if level not in LEVELS:
            raise ValueError(f"level must be one of {LEVELS}, not {level!r}")
        self._mode, self._level = mode, level
        self._tables: Tables = {}
        self._loaded_for: set[DeviceKey] = set()
        self._warned: set[object] = set()
        #: Changes whenever an answer may, so that callers know when to ask again.
        self._stamp = object()
        with _lock:
            _tuners.add(self)

    @property
    def mode(self) -> str:
        """With "use" it only reads entries; with "update" it also tunes the keys that lack one."""
        return self._mode

    @property
    def level(self) -> str:
        """How widely it searches: "rapid", "normal" or "exhaustive"."""
        return self._level

    def __repr__(self) -> str:
        return f"<clarray.Tuner mode={self._mode!r} level={self._level!r}, {len(self)} entries>"

    def __len__(self) -> int:
        """The number of entries, over all devices, that `save` would write."""
        return sum(map(len, self._tables.values()))

    def __bool__(self) -> bool:
        return True  # or `tuner or other` would pass over a new one

    def __enter__(self) -> Tuner:
        deferred.start_all()
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        try:
            if kind is None:
                deferred.start_all()
        finally:
            _entered.set(_entered.get()[:-1])

    def load(self, path: str | os.PathLike[str]) -> None:
        """Add a file's entries to this tuner's; the file's win. A failure raises `TunerFileError`."""
        tables = tuner_file.read(path)
        with _lock:
            _merge(self._tables, tables)
            self._loaded_for.update(tables)
            self._stamp = object()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this tuner's entries to a file, keeping its others. A failure raises `TunerFileError`."""
        deferred.start_all()
        with _lock:
            tuner_file.merge_into(path, self._tables)

    def _parameters(
        self, device: Device, tunable: Tunable, bench: Callable[[], search.Bench] | None
    ) -> Parameters:
        """The parameters for a kind of kernel. Without a `bench` nothing is tuned."""
        stored, level = self._stored(device, tunable)
        default = stored or self._untuned(device, tunable)
        if self._mode == "use" or bench is None or not self._wants(device, tunable, level):
            return default
        started = time.perf_counter()
        try:
            rivals = (self._untuned(device, tunable), tunable.heuristic)
            outcome = search.search(tunable, default, self._level, bench(), rivals)
        except OutOfMemoryError:  # no room for the copies; the work itself may still fit
            return default
        if outcome is None:
            return default
        # The stored parameters took part, so what a wider search found out still holds.
        level = max(level, LEVELS.index(self._level) + 1)
        entry = {_key(device): {tunable.key: outcome.parameters | {_LEVEL: level}}}
        with _lock:
            _merge(self._tables, entry)
            _merge(self._cache(), entry)
            tuner_file.merge_into_cache(self._cache_path(), entry)
            for other in _tuners:
                if other is not self:
                    other._stamp = object()
        self._report(tunable, default, outcome, time.perf_counter() - started)
        return outcome.parameters

    def _wants(self, device: Device, tunable: Tunable, stored_level: int) -> bool:
        """Whether to tune a key whose entry has this level; 0 means that there is none."""
        return stored_level <= LEVELS.index(self._level)

    def _report(self, tunable: Tunable, default: Parameters, outcome: search.Outcome, seconds: float) -> None:
        """Told of each search, for subclasses."""

    def _cache_path(self) -> Path:
        return cache_path()

    def _cache(self) -> Tables:
        with _lock:
            return _read_cache(self._cache_path())

    def _untuned(self, device: Device, tunable: Tunable) -> Parameters:
        entry = _shipped(device.target.arch).get(tunable.key, {}) if device._uses_tables else {}
        parameters = _without_level(entry)
        # A table was measured on one model, and may not fit another.
        return tunable.heuristic | ({} if tunable.objection(parameters, device.features) else parameters)

    def _stored(self, device: Device, tunable: Tunable) -> tuple[Parameters | None, int]:
        key = _key(device)
        for tables in (self._tables, self._cache()):
            if (entry := tables.get(key, {}).get(tunable.key)) is None:
                continue
            parameters = _without_level(entry)
            if objection := tunable.objection(parameters, device.features):
                self._ignore(device, tunable, objection)
                continue
            if self._mode == "update":  # so that `save` covers all that the program launched
                with _lock:
                    _merge(self._tables, {key: {tunable.key: entry}})
            level = entry.get(_LEVEL)
            return tunable.heuristic | parameters, level if isinstance(level, int) else len(LEVELS)
        for other in list(self._loaded_for):
            if other.name == key.name and other != key and tunable.key in self._tables[other]:
                self._warn(
                    other,
                    f"the tuner's entries for {key.name} were measured with driver {other.driver}, "
                    f"not {key.driver}, and are not used: tune again",
                )
        return None, 0

    def _ignore(self, device: Device, tunable: Tunable, reason: str) -> None:
        self._warn(
            (device, tunable.key), f"ignoring the tuner's entry {tunable.key!r} for {device.name}: {reason}"
        )

    def _warn(self, topic: object, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warnings.warn(message, stacklevel=2)


def cache_path() -> Path:
    return settings.cache_dir() / "tuner.json"


def _key(device: Device) -> DeviceKey:
    return DeviceKey(device.name, device.driver_version)


def _merge(into: Tables, tables: Tables) -> None:
    for device, table in tables.items():
        into.setdefault(device, {}).update(table)


def _without_level(entry: Parameters) -> Parameters:
    return {name: value for name, value in entry.items() if name != _LEVEL}


_read_cache = functools.lru_cache(maxsize=16)(tuner_file.read_cache)


@functools.cache
def _shipped(arch: str) -> dict[str, Parameters]:
    path = _SHIPPED / f"{arch}.json"
    return next(iter(tuner_file.read(path).values()), {}) if path.is_file() else {}


def get_tuner() -> Tuner:
    """The tuner of the innermost `with tuner:`, else that of `set_tuner`, else the default one."""
    global _chosen
    if entered := _entered.get():
        return entered[-1]
    if _chosen is None:
        with _lock:
            if _chosen is None:
                level = settings.tune_level()
                default = Tuner() if level == "none" else Tuner("update", level)
                default._tables = default._cache()
                _chosen = default
    return _chosen


def set_tuner(tuner: Tuner | None) -> None:
    """Use `tuner` from now on, in all threads. None brings back the default one."""
    global _chosen
    if tuner is not None and not isinstance(tuner, Tuner):
        raise TypeError(f"expected a Tuner or None, not {type(tuner).__name__}")
    deferred.start_all()
    _chosen = tuner

"""The `CLARRAY_*` environment variables, read when they are needed."""

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    """The folder of compiled programs and `tuner.json`. It may not exist, or not be writable."""
    chosen = os.environ.get("CLARRAY_CACHE_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("clarray")


def device_choice() -> str:
    """An index or a part of a device's name; empty for the best device."""
    return os.environ.get("CLARRAY_DEVICE", "").strip()


def fusion_enabled() -> bool:
    return _one_of("CLARRAY_FUSION", ("1", "0")) == "1"


def execution() -> str:
    return _one_of("CLARRAY_EXECUTION", ("auto", "compile", "interpret"))


def keeps_float64() -> bool:
    return _one_of("CLARRAY_FLOAT64", ("keep", "narrow")) == "keep"


def uses_compiled() -> bool:
    return _one_of("CLARRAY_COMPILED", ("1", "0")) == "1"


def allows_fallback() -> bool:
    return _one_of("CLARRAY_FALLBACK", ("warn", "error")) == "warn"


def tune_level() -> str:
    return _one_of("CLARRAY_TUNE", ("none", "rapid", "normal", "exhaustive"))


def disabled_features() -> frozenset[str]:
    words = os.environ.get("CLARRAY_DISABLE", "").lower().replace(",", " ").split()
    return frozenset(words)


def _one_of(name: str, allowed: tuple[str, ...]) -> str:
    """The variable's value; the first allowed one if it is unset."""
    value = os.environ.get(name, "").strip().lower() or allowed[0]
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {os.environ[name]!r}")
    return value

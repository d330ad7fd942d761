"""Reading and safely writing the tuner's file, whose format is described in docs/tuner-file.md.

Writers replace the whole file under a lock, so readers need none.
"""

import json
import numbers
import os
import re
import stat
import sys
import time
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from clarray.spec.errors import TunerFileError

FORMAT = "clarray-tuner"
VERSION = 1

_MAX_BYTES = 64 << 20
_MAX_DEPTH = 32
_MAX_VALUE = 2**31 - 1
_LOCK_SECONDS = 30.0
_CACHE_LOCK_SECONDS = 10.0


class DeviceKey(NamedTuple):
    name: str
    driver: str


Parameters = dict[str, int | tuple[int, ...]]
Tables = dict[DeviceKey, dict[str, Parameters]]

_Document = dict[str, Any]
_AnyPath = str | os.PathLike[str]


class _RefusedError(Exception):
    """The file cannot be used, and must be left as it is."""


class _CorruptError(_RefusedError):
    """The file's content is of no use to any version."""


def read(path: _AnyPath) -> Tables:
    """The file's entries. Malformed ones are skipped with a warning; a bad file raises `TunerFileError`."""
    with _naming(path, "read"):
        document = _load(_resolve(path))
        if document is None:
            raise _RefusedError("it is empty")
    return _tables(document, path)


def merge_into(path: _AnyPath, tables: Tables) -> None:
    """Add `tables` to the file, or create it. A failure raises `TunerFileError` and changes nothing."""
    with _naming(path, "write"):
        file = _resolve(path)
        try:
            with _locked(file, _LOCK_SECONDS):
                _store(file, _load_if_present(file), tables)
        finally:
            _remove_idle_lock(file)


def read_cache(path: _AnyPath) -> Tables:
    """Like `read`, but trouble gives a warning and no entries, and a corrupt file is set aside."""
    try:
        with _naming(path, "read"):
            file = _resolve(path)
            try:
                document = _load_if_present(file)
            except _CorruptError as cause:
                try:
                    # Look again under the lock: another process may have put a good file there.
                    with _locked(file, _CACHE_LOCK_SECONDS):
                        document = _load_or_set_aside(file)
                except OSError:
                    raise cause from None
    except TunerFileError as error:
        warnings.warn(f"{error}; continuing without it", stacklevel=2)
        return {}
    return _tables(document, path) if document else {}


def merge_into_cache(path: _AnyPath, tables: Tables) -> None:
    """Like `merge_into`, but trouble gives a warning, and a corrupt file is set aside."""
    try:
        with _naming(path, "write"):
            file = _resolve(path)
            with _locked(file, _CACHE_LOCK_SECONDS):
                _store(file, _load_or_set_aside(file), tables)
    except TunerFileError as error:
        warnings.warn(f"{error}; the new entries are not saved", stacklevel=2)


def remove(path: _AnyPath) -> None:
    """Delete the file, the corrupt copies that were set aside, and what its writers left behind."""
    with _naming(path, "remove"):
        file = _resolve(path)
        if not file.parent.is_dir():
            return
        aside = re.compile(rf"{re.escape(file.name)}\.corrupt-[0-9a-f]{{12}}")
        try:
            with _locked(file, _LOCK_SECONDS):
                _remove_stale_temporaries(file)
                for name in (file.name, *filter(aside.fullmatch, os.listdir(file.parent))):
                    file.with_name(name).unlink(missing_ok=True)
        finally:
            _remove_idle_lock(file)


@contextmanager
def _naming(path: _AnyPath, verb: str) -> Iterator[None]:
    """Turn every failure into a `TunerFileError` that names the file and the cause."""
    try:
        yield
    # ValueError: a path with a NUL in it. NotImplementedError: a file system without locks.
    except (_RefusedError, OSError, ValueError, NotImplementedError) as error:
        if isinstance(error, filelock.Timeout):
            cause = f"another process holds {error.lock_file}"
        else:
            cause = getattr(error, "strerror", None) or str(error)
        raise TunerFileError(f"cannot {verb} the tuner file {os.fspath(path)}: {cause}") from error


# The format


def _parse(data: bytes) -> _Document | None:
    """The checked document; None if there is only white space."""
    try:
        text = data.decode(json.detect_encoding(data))
        if not text.strip():
            return None
        document = json.loads(text, parse_int=_parse_int)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise _CorruptError(f"it is not JSON: line {line} is not {error.encoding} text") from None
    except json.JSONDecodeError as error:
        raise _CorruptError(
            f"it is not JSON: line {error.lineno}, column {error.colno}: {error.msg}"
        ) from None
    except RecursionError:
        raise _CorruptError("it is nested too deeply") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _CorruptError(f'it is not a tuner file: it lacks "format": "{FORMAT}"')
    version = document.get("version")
    if isinstance(version, bool) or not isinstance(version, int | float) or not version >= 1:
        raise _CorruptError('its "version" is not a number of 1 or more')
    if version > VERSION:
        raise _RefusedError(
            f"it has the newer version {version}, and this clarray knows {VERSION}: upgrade clarray"
        )
    if not isinstance(document.get("devices"), list):
        raise _CorruptError('its "devices" is not a list')
    if _is_deeper(document, _MAX_DEPTH):  # or it might load and then fail to be written back
        raise _CorruptError("it is nested too deeply")
    return document


def _parse_int(digits: str) -> int | float:
    # int() raises on thousands of digits, which would let one entry fail the file.
    return int(digits) if len(digits) < 600 else float(digits)


def _is_deeper(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper(child, depth - 1) for child in children)


def _tables(document: _Document, path: _AnyPath) -> Tables:
    tables: Tables = {}
    skipped = []
    for number, block in enumerate(document["devices"], 1):
        device = _device(block)
        if device is None:
            skipped.append(
                f'device {number} (it needs the strings "name" and "driver", and an object "entries")'
            )
            continue
        table = tables.setdefault(device, {})
        for key, entry in block["entries"].items():
            try:
                table[key] = _parameters(entry)
            except _RefusedError as cause:
                skipped.append(f"{key!r} of {device.name!r} ({cause})")
    if skipped:
        listed = ", ".join(skipped[:3]) + (f" and {len(skipped) - 3} more" if len(skipped) > 3 else "")
        warnings.warn(f"in the tuner file {os.fspath(path)}, skipped {listed}", stacklevel=3)
    return tables


def _device(block: object) -> DeviceKey | None:
    match block:
        case {"name": str(name), "driver": str(driver), "entries": dict()}:
            return DeviceKey(name.strip(), driver.strip())  # drivers pad them, and people copy that
    return None


def _parameters(entry: object) -> Parameters:
    if not isinstance(entry, dict):
        raise _RefusedError("an entry must be an object")
    return {
        name: tuple(_count(name, item) for item in value)
        if isinstance(value, list | tuple) and value
        else _count(name, value)
        for name, value in entry.items()
    }


def _count(name: str, value: object) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Integral)
        or not 1 <= int(value) <= _MAX_VALUE
    ):
        raise _RefusedError(f"{name!r} must hold whole numbers from 1 to {_MAX_VALUE}, not {value!r:.40}")
    return int(value)


def _merge(document: _Document, tables: Tables) -> None:
    blocks = document["devices"]
    # Where a device is listed twice, its last block wins on reading, so that one is updated.
    by_device = {_device(block): block for block in blocks}
    for device, table in tables.items():
        if table and device not in by_device:
            by_device[device] = {"name": device.name, "driver": device.driver, "entries": {}}
            blocks.append(by_device[device])
        for key, parameters in table.items():
            by_device[device]["entries"][key] = _parameters(parameters)
    blocks.sort(key=lambda block: _device(block) or ())


def _render(document: _Document) -> str:
    """Sorted JSON with one entry per line, so that files can be compared and edited."""
    blocks = _indented("[]", [_render_block(block) for block in document["devices"]])
    return _render_object(document, ("format", "version"), "devices", blocks) + "\n"


def _render_block(block: Any) -> str:
    if _device(block) is None:
        return _one_line(block)
    entries = _indented("{}", [_member(key, block["entries"]) for key in sorted(block["entries"])])
    return _render_object(block, ("name", "driver"), "entries", entries)


def _render_object(fields: dict[str, Any], first: tuple[str, ...], last: str, last_text: str) -> str:
    names = [*first, *sorted(fields.keys() - {*first, last})]
    return _indented("{}", [*(_member(name, fields) for name in names), f'"{last}": {last_text}'])


def _member(name: str, fields: dict[str, Any]) -> str:
    return f"{_one_line(name)}: {_one_line(fields[name])}"


def _one_line(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def _indented(brackets: str, items: list[str]) -> str:
    body = ("\n" + ",\n".join(items)).replace("\n", "\n  ")
    return f"{brackets[0]}{body}\n{brackets[1]}" if items else brackets


# The storage


def _resolve(path: _AnyPath) -> Path:
    """The file behind any links, so that it is what gets replaced, and all its names share one lock."""
    file = Path(os.path.realpath(os.path.expanduser(path)))
    with suppress(FileNotFoundError):
        mode = file.stat().st_mode
        if not stat.S_ISREG(mode):  # a pipe would block, and a device must never be replaced
            raise _RefusedError("it is a folder" if stat.S_ISDIR(mode) else "it is not a regular file")
    return file


def _load(file: Path) -> _Document | None:
    if file.stat().st_size > _MAX_BYTES:
        raise _CorruptError(f"it is not a tuner file: it is larger than {_MAX_BYTES >> 20} MiB")
    return _parse(file.read_bytes())


def _load_if_present(file: Path) -> _Document | None:
    try:
        return _load(file)
    except FileNotFoundError:
        return None


def _load_or_set_aside(file: Path) -> _Document | None:
    """Call with the lock held."""
    try:
        return _load_if_present(file)
    except _CorruptError as cause:
        aside = file.with_name(f"{file.name}.corrupt-{uuid.uuid4().hex[:12]}")
        _replace(file, aside)
        warnings.warn(f"the tuner cache {file} was set aside as {aside.name}: {cause}", stacklevel=3)
        return None


def _store(file: Path, document: _Document | None, tables: Tables) -> None:
    """Call with the lock held."""
    document = document or {"format": FORMAT, "version": VERSION, "devices": []}
    _merge(document, tables)
    mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else None
    if mode is not None and not os.access(file, os.W_OK):  # renaming over it would succeed
        raise _RefusedError("it is read-only")
    _remove_stale_temporaries(file)
    temporary = file.with_name(f".{file.name}.{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as stream:
            if mode is not None:
                with suppress(OSError):  # some file systems have no modes
                    temporary.chmod(mode)
            stream.write(_render(document).encode("ascii"))
            stream.flush()
            os.fsync(stream.fileno())
        _replace(temporary, file)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _remove_stale_temporaries(file: Path) -> None:
    """Only the lock's holder writes one, so any that exists was left by a killed process."""
    pattern = re.compile(rf"\.{re.escape(file.name)}\.[0-9a-f]{{32}}\.tmp")
    with suppress(OSError):
        for name in filter(pattern.fullmatch, os.listdir(file.parent)):
            file.with_name(name).unlink()


def _replace(source: Path, destination: Path) -> None:
    # Windows refuses while a reader or a virus scanner has either file open.
    for _ in range(20 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return os.replace(source, destination)
        time.sleep(0.05)
    return os.replace(source, destination)


def _lock_path(file: Path) -> Path:
    return file.with_name(f".{file.name}.lock")


@contextmanager
def _locked(file: Path, seconds: float) -> Iterator[None]:
    file.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(_lock_path(file))
    with lock.acquire(timeout=seconds, poll_interval=0.01):
        yield


def _remove_idle_lock(file: Path) -> None:
    """Delete the lock file unless another process holds it, in which case that one will."""
    if sys.platform == "win32":
        return
    import fcntl

    # Not through filelock: some versions also delete on release, and would hit the next holder's file.
    path = _lock_path(file)
    with suppress(OSError), path.open("r+b") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(stream.fileno()), path.stat()):
            path.unlink()

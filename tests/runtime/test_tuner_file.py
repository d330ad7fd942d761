import json
import os
import random
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import filelock
import numpy as np
import pytest

from clarray.runtime.tuning import tuner_file
from clarray.runtime.tuning.tuner_file import DeviceKey, merge_into, merge_into_cache, read, read_cache
from clarray.spec.errors import TunerFileError

pytestmark = pytest.mark.filterwarnings("error")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")

SAMPLE = Path(__file__).parent / "data" / "tuner-v1.json"
TEXT = SAMPLE.read_text()
MALI = DeviceKey("Mali-G610 r0p0", "3.0")
H100 = DeviceKey("NVIDIA H100 80GB HBM3", "580.65.06")
TABLES = {
    H100: {
        "reduce/rows/4B/light/large": {"local": (512,)},
        "map/contiguous/4B/light/large": {"local": (256,), "width": 4, "items": 1},
    },
    MALI: {"map/strided/4B/light/large": {"local": (16, 4), "width": 4, "items": 2}},
}
NEW = {DeviceKey("new", "1"): {"key": {"width": 8}}}
NEWER = b'{"format": "clarray-tuner", "version": 2, "tables": {}}'
CORRUPT = {
    "not JSON: line 3": b'{\n"format": "clarray-tuner",\n',
    "not JSON: line 2 is not utf-8": b'{\n"caf\xe9": 1}',
    "not JSON": bytes(64),
    "not a tuner file": b'{"name": "a package.json"}',
    "lacks": b"[1, 2]",
    '"version"': b'{"format": "clarray-tuner", "version": true, "devices": []}',
    '"devices"': b'{"format": "clarray-tuner", "version": 1, "devices": {}}',
    "nested": b"[" * 200_000,
    "too deeply": b'{"format": "clarray-tuner", "version": 1, "devices": %s}' % (b"[" * 99 + b"]" * 99),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tuner.json"


def start(code, *arguments):
    """Run `code` in a new process, with the module under test as `tf`."""
    prelude = "import os, sys, time\nfrom clarray.runtime.tuning import tuner_file as tf\n"
    command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
    root = Path(tuner_file.__file__).parents[3]
    return subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_the_version_1_sample_loads():
    assert read(SAMPLE) == read_cache(str(SAMPLE)) == TABLES


def test_the_layout_is_sorted_with_one_entry_per_line(tmp_path):
    path = tmp_path / "new" / "folders" / "tuner.json"
    merge_into(path, TABLES)
    assert path.read_text() == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_an_editors_copy_loads(path, encoding):
    text = json.dumps(json.loads(TEXT), indent="\t").replace("\n", "\r\n").replace("256", "256.0")
    path.write_bytes(text.encode(encoding))
    assert read(path) == TABLES
    assert type(read(path)[H100]["map/contiguous/4B/light/large"]["local"][0]) is int


def test_any_name_and_numpy_integers_round_trip(path):
    tables = {DeviceKey('顯示卡 "\n\ud800', ""): {"a\\b": {"tile": (np.int64(8), 8)}}}
    merge_into(path, tables)
    assert read(path) == tables


@pytest.mark.parametrize("cause", [*CORRUPT, "newer version 2"])
def test_a_bad_file_raises_and_is_never_overwritten(path, cause):
    data = CORRUPT.get(cause, NEWER)
    path.write_bytes(data)
    for action in read, lambda path: merge_into(path, NEW):
        with pytest.raises(TunerFileError, match=rf"tuner\.json.*{cause}"):
            action(path)
    assert path.read_bytes() == data


def test_bad_paths_raise_and_the_cache_only_warns(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(TunerFileError, match=r"missing\.json"):
        read(tmp_path / "missing.json")
    for path in tmp_path, tmp_path / "file" / "tuner.json", tmp_path / "nul\0":
        with pytest.raises(TunerFileError):
            read(path)
        with pytest.raises(TunerFileError):
            merge_into(path, NEW)
        with pytest.warns(UserWarning, match="not saved"):
            merge_into_cache(path, NEW)
    with pytest.warns(UserWarning, match="a folder"):
        assert read_cache(tmp_path) == {}


def test_an_empty_file_can_be_saved_to(path):
    path.write_text("\n")
    with pytest.raises(TunerFileError, match="empty"):
        read(path)
    assert read_cache(path) == {}
    merge_into(path, NEW)
    assert read(path) == NEW


def test_damage_raises_nothing_else(path):
    rng = random.Random(0)
    pieces = [b"", b"null", b"[]", b"{}", b"-", b"e999", b"\xff", b"\0", b'"', b"\\ud800", b".5"]
    for _ in range(500):
        at = rng.randrange(len(TEXT))
        path.write_bytes(TEXT[:at].encode() + rng.choice(pieces) + TEXT[at + rng.randrange(5) :].encode())
        with warnings.catch_warnings(), suppress(TunerFileError):
            warnings.simplefilter("ignore")
            read(path)


@pytest.mark.parametrize(
    "value",
    [
        "0",
        "[-4]",
        "true",
        "2.5",
        '"64"',
        "null",
        "[]",
        "[[8]]",
        "{}",
        "NaN",
        "1e999",
        "4294967296",
        "9" * 5000,
    ],
    ids=lambda value: value[:10],
)
def test_a_malformed_entry_is_skipped(path, value):
    path.write_text(TEXT.replace("[512]", value))
    with pytest.warns(UserWarning, match=r"tuner\.json.*reduce/rows.*local"):
        tables = read(path)
    assert list(tables[H100]) == ["map/contiguous/4B/light/large"]
    assert tables[MALI] == TABLES[MALI]


def test_merging_keeps_what_it_does_not_understand(path):
    document = json.loads(TEXT)
    document["comment"] = {"by": "a colleague"}
    document["devices"][0]["note"] = "fan on"
    document["devices"][0]["entries"].update(odd={"layout": "tiled"}, odder=3)
    document["devices"][:0] = [7, {"name": "no driver"}]
    path.write_text(json.dumps(document))
    merge_into(path, {H100: {"reduce/rows/4B/light/large": {"width": 2}}})
    document["devices"][-1]["entries"]["reduce/rows/4B/light/large"] = {"width": 2}
    assert json.loads(path.read_text()) == document
    with pytest.warns(UserWarning, match="device 1.*device 2.*odd.*and 1 more"):
        assert read(path)[MALI] == TABLES[MALI]


def test_new_entries_win_in_a_device_listed_twice(path):
    document = json.loads(TEXT)
    document["devices"] *= 2
    path.write_text(json.dumps(document))
    table = {"map/strided/4B/light/large": {"width": 1}}
    merge_into(path, {MALI: table})
    assert read(path) == {**TABLES, MALI: table}


def test_an_entry_that_would_not_load_is_not_saved(path):
    with pytest.raises(TunerFileError, match="width"):
        merge_into(path, {MALI: {"key": {"width": 0}}})
    assert not path.exists()


@posix_only
def test_saving_follows_links_keeps_the_mode_and_leaves_nothing(path):
    path.write_text(TEXT)
    path.chmod(0o640)
    link = path.with_name("link.json")
    link.symlink_to(path.name)
    merge_into(link, NEW)
    assert link.is_symlink()
    assert read(path) == TABLES | NEW
    assert path.stat().st_mode & 0o777 == 0o640
    assert set(path.parent.iterdir()) == {path, link}


@posix_only
def test_a_pipe_is_neither_read_nor_replaced(path):
    os.mkfifo(path)
    for action in read, lambda path: merge_into(path, NEW):
        with pytest.raises(TunerFileError, match="not a regular file"):
            action(path)


def test_a_read_only_file_is_not_replaced(path, monkeypatch):
    path.write_text(TEXT)
    monkeypatch.setattr(os, "access", lambda *_: False)  # a mode would not bind root
    with pytest.raises(TunerFileError, match="read-only"):
        merge_into(path, NEW)


def test_a_full_disk_leaves_the_file_as_it_was(path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path.write_text(TEXT)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(TunerFileError, match="No space"):
        merge_into(path, NEW)
    assert path.read_text() == TEXT
    assert not list(path.parent.glob("*.tmp"))


def test_a_held_lock_times_out_and_stays(path, monkeypatch):
    monkeypatch.setattr(tuner_file, "_LOCK_SECONDS", 0.05)
    lock = path.with_name(".tuner.json.lock")
    with filelock.FileLock(lock):
        with pytest.raises(TunerFileError, match="another process holds"):
            merge_into(path, NEW)
        assert lock.exists()


def test_a_missing_cache_is_empty(tmp_path):
    assert read_cache(tmp_path / "clarray" / "tuner.json") == {}
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("cause", CORRUPT)
def test_a_corrupt_cache_is_set_aside(path, cause):
    path.write_bytes(CORRUPT[cause])
    with pytest.warns(UserWarning, match=f"set aside.*{cause}"):
        assert read_cache(path) == {}
    assert read_cache(path) == {}
    path.write_bytes(CORRUPT[cause])
    with pytest.warns(UserWarning, match="set aside"):
        merge_into_cache(path, NEW)
    assert read_cache(path) == NEW
    assert [file.read_bytes() for file in path.parent.glob("*.corrupt-*")] == [CORRUPT[cause]] * 2


def test_a_newer_cache_is_left_alone(path):
    path.write_bytes(NEWER)
    with pytest.warns(UserWarning, match="newer"):
        assert read_cache(path) == {}
    with pytest.warns(UserWarning, match="newer"):
        merge_into_cache(path, NEW)
    assert path.read_bytes() == NEWER


@pytest.mark.slow
@pytest.mark.parametrize("merge", ["merge_into", "merge_into_cache"])
def test_eight_processes_lose_nothing(path, merge):
    code = f"""
print(flush=True)
sys.stdin.read()
for i in range(20):
    key = sys.argv[2] + "/" + str(i)
    tf.{merge}(sys.argv[1], {{tf.DeviceKey("new", "1"): {{key: {{"items": i + 1}}}}}})
    assert key in tf.read(sys.argv[1])["new", "1"]
"""
    path.write_text(TEXT)
    workers = [start(code, path, number) for number in range(8)]
    for worker in workers:
        worker.stdout.readline()
        worker.stdout.close()
    for worker in workers:  # all are ready: let them go together
        worker.stdin.close()
    assert [worker.wait(120) for worker in workers] == [0] * 8
    table = {f"{number}/{i}": {"items": i + 1} for number in range(8) for i in range(20)}
    assert read(path) == {**TABLES, DeviceKey("new", "1"): table}


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_process_killed_while_saving_loses_nothing(path, step):
    code = f"""
os.{step} = lambda *_: (print("saving", flush=True), time.sleep(120))
tf.merge_into(sys.argv[1], {{tf.DeviceKey("killed", "1"): {{"key": {{"items": 1}}}}}})
"""
    path.write_text(TEXT)
    with start(code, path) as worker:
        said = worker.stdout.readline()
        worker.kill()
    assert said.strip() == b"saving"
    assert path.read_text() == TEXT
    assert list(path.parent.glob("*.tmp"))
    merge_into(path, NEW)
    assert read(path) == TABLES | NEW
    assert not list(path.parent.glob("*.tmp"))

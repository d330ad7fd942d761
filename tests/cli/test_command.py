"""The `clarray` command."""

import dataclasses
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import clarray as ca
from clarray.cli import doctor, main, standard_kernels
from clarray.runtime import device as device_module
from clarray.runtime.drivers import discovery
from clarray.runtime.tuning import trials, tuner, tuner_file
from clarray.runtime.tuning.tuner_file import DeviceKey
from clarray.spec.tuning import size_class


@pytest.fixture(autouse=True)
def folder(device, tmp_path, monkeypatch):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(tuner, "_chosen", None)
    return tmp_path / "cache"


@pytest.fixture
def command(capsys):
    def run(*arguments, status=0):
        returned = main([str(argument) for argument in arguments])
        printed = "".join(capsys.readouterr())
        assert returned == status, printed
        return printed

    return run


def in_new_process(*arguments, stdout=subprocess.PIPE, **settings):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | settings
    line = [sys.executable, "-m", "clarray", *arguments]
    return subprocess.run(
        line, env=environment, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False
    )


@pytest.mark.parametrize("arguments", [[], ["polish"], ["tune", "--level", "fast"], ["cache", "clear", "x"]])
def test_bad_usage(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert "usage: clarray" in capsys.readouterr().err


def test_devices(command, device):
    printed = command("devices")
    assert f"{device.index}: {device.name} (default)" in printed
    assert all(str(each.target) in printed for each in ca.devices())
    assert "float64" in printed


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize(
    ("name", "unbuffered"), [("devices", ""), ("devices", "1"), ("cache", ""), ("--help", "")]
)
def test_a_reader_that_leaves_ends_the_command_quietly(closed_pipe, name, unbuffered):
    done = in_new_process(name, stdout=closed_pipe, PYTHONUNBUFFERED=unbuffered)
    assert (done.returncode, done.stderr) == (141, "")


def test_a_scripts_broken_pipe_is_its_own(closed_pipe, tmp_path):
    (script := tmp_path / "script.py").write_text("print('lost', flush=True)")
    done = in_new_process("run", str(script), stdout=closed_pipe)
    assert "BrokenPipeError" in done.stderr
    assert "script.py" in done.stderr


@pytest.mark.parametrize("setting", ["CLARRAY_DEVICE", "CLARRAY_DISABLE", "CLARRAY_TUNE"])
def test_a_bad_setting_is_named_without_a_traceback(setting):
    done = in_new_process("doctor", **{setting: "nonsense"})
    assert done.returncode == 1
    assert done.stderr.startswith(f"clarray: {setting}")


def test_doctor(command):
    assert "All checks passed" in command("doctor")


def test_doctor_reports_a_wrong_result_and_an_unwritable_cache(command, folder, monkeypatch):
    folder.write_text("")
    monkeypatch.setattr(doctor, "_CHECKS", {"adding": lambda xp, a: a + (xp is ca)})
    with pytest.warns(UserWarning, match="tuner.json"):
        printed = command("doctor", status=1)
    assert "adding: FAILED" in printed
    assert "cannot be written" in printed


@pytest.mark.parametrize("name", ["doctor", "devices", "tune"])
def test_without_a_device_the_cure_is_given(command, monkeypatch, name):
    with monkeypatch.context() as patch:
        patch.delenv("CLARRAY_DEVICE", raising=False)
        patch.setattr(device_module, "_discovered", tuple)
        patch.setattr(ca, "current_device", device_module._default.__wrapped__)
        assert discovery.driver_advice() in command(name, status=1)


# tune


@pytest.fixture
def quick(monkeypatch):
    """Equal times for all candidates, which saves running them again and again."""
    monkeypatch.setattr(trials.Trials, "time", lambda self, parameters: 1e-3)


def test_tune_stores_what_it_shows(command, device, folder, tmp_path, quick):
    if not discovery.is_simulator(device._handle):
        pytest.skip("the standard kernels take too long at their real sizes")
    printed = command("tune", "--level", "rapid", "--output", tmp_path / "table.json")
    (table,) = tuner_file.read(tmp_path / "table.json").values()
    assert len(table) == 4
    assert all(printed.count(key) == 1 for key in table)
    assert printed.splitlines()[-1].startswith("Tuned 4 kinds of kernel in")
    assert tuner_file.read(folder / "tuner.json") == tuner_file.read(tmp_path / "table.json")


def test_tune_runs_a_script_and_tunes_afresh_each_key_once(command, device, tmp_path, quick):
    (tmp_path / "beside_the_script.py").write_text("STEP = 2")
    (script := tmp_path / "script.py").write_text(
        "import sys, clarray as ca\n"
        "from beside_the_script import STEP\n"
        "x = ca.asarray([1, 2], 'int32')\n"
        "x += STEP\n"
        "print(__name__, sys.argv[1:], x.tolist(), (x * x).tolist())\n"
    )
    before = sys.argv.copy(), sys.path.copy(), ca.get_tuner()
    for _ in range(2):
        printed = command("tune", "--level", "rapid", script, "--level", "7")
        assert "__main__ ['--level', '7'] [3, 4] [9, 16]" in printed
        assert printed.count("/4B/light/small") == 1
    assert (sys.argv, sys.path, ca.get_tuner()) == before


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("1 / 0", 1, "ZeroDivisionError"),
        ("raise SystemExit(3)", 3, "Tuned 0"),
        ("raise SystemExit('why')", 1, "why"),
    ],
)
def test_tune_passes_on_a_scripts_failure(command, tmp_path, text, status, message):
    (script := tmp_path / "script.py").write_text(text)
    assert message in command("tune", script, status=status)


def test_tune_refuses_bad_paths_before_any_work(command, folder, tmp_path):
    assert "there is no script" in command("tune", tmp_path / "missing.py", status=1)
    assert "it is a folder" in command("tune", "--output", tmp_path, status=1)
    assert not (folder / "tuner.json").exists()


def imagined(device, gibibytes, is_cpu=False, fp64=True):
    handle = SimpleNamespace(
        name="", platform=SimpleNamespace(name=""), host_unified_memory=is_cpu, global_mem_cache_size=1 << 20
    )
    features = dataclasses.replace(device.features, is_cpu=is_cpu, fp64=fp64)
    return SimpleNamespace(_handle=handle, features=features, memory=int(gibibytes * 2**30))


@pytest.mark.parametrize(
    ("traits", "expected"),
    [
        ((80,), ["float32 large", "float64 large", "float32 medium"]),
        ((4, True), ["float32 large", "float64 large", "float32 medium"]),
        ((1, False, False), ["float32 large", "float32 medium"]),
        ((0.25,), ["float32 medium"]),
    ],
)
def test_the_standard_sizes_suit_the_device(device, traits, expected):
    suites = standard_kernels.suites(pretended := imagined(device, *traits), "normal")
    assert [f"{suite.dtype} {size_class(suite.side**2)}" for suite in suites] == expected
    assert all(6 * suite.side**2 * suite.dtype.itemsize < pretended.memory for suite in suites)


@pytest.mark.needs_vectors
def test_the_standard_programs_cover_every_family(device):
    keys = set()

    class Listener(ca.Tuner):
        def _wants(self, device, tunable, stored_level):
            keys.add(tunable.key.removesuffix("/small").replace("/4B", "").replace("-short", ""))
            return False

    suite = standard_kernels.suites(imagined(device, 80), "rapid")[0]._replace(side=16)
    inputs = suite.inputs()
    assert 0.5 <= inputs[0].get().min() < inputs[0].get().max() <= 1.5
    for program in suite.programs.values():
        with Listener("update"):
            ca.synchronize(program(*inputs))
    maps = [f"map/{access}" for access in ("contiguous", "lines", "strided", "transposed")]
    assert keys >= {f"{kind}/{cost}" for kind in (*maps, "revisit/rows") for cost in ("light", "heavy")}
    assert keys >= {"scan/whole/light", *(f"reduce/{a}/light" for a in ("whole", "rows", "columns"))}


# cache

PROGRAMS = {f"programs/{'a' * 40}.bin", "pocl/AB/CDEF/program.bc", "pocl/tempfile_8crugE"}
TUNER = {"tuner.json", "tuner.json.corrupt-0123456789ab"}
FOREIGN = {"notes.txt", "tuner.json.mine", "programs/firmware.bin", "pocl/src/main.c"}


def fill(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(bytes(1024))


@pytest.mark.parametrize(("part", "kept"), [((), set()), (("programs",), TUNER), (("tuner",), PROGRAMS)])
def test_clear_deletes_only_what_is_ours(command, folder, part, kept):
    fill(folder, PROGRAMS | TUNER | FOREIGN)
    command("cache", "clear", *part)
    left = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert left - {".tuner.json.lock"} == kept | FOREIGN


def test_clear_knows_all_that_a_real_run_leaves(command, real_device, folder):
    (script := folder.with_name("script.py")).write_text("import clarray as ca; print(ca.arange(3))")
    done = in_new_process("tune", "--level=rapid", str(script), CLARRAY_DEVICE=str(real_device.index))
    assert "[0 1 2]" in done.stdout, done.stderr
    assert "tuner: 1 entries" in command("cache")
    command("cache", "clear")
    assert {path.name for path in folder.iterdir()} <= {".tuner.json.lock"}


def test_a_missing_cache_is_not_created(command, folder):
    assert "tuner: 0 entries" in command("cache", "show")
    command("cache", "clear")
    assert not folder.exists()


def test_show(command, folder):
    fill(folder, PROGRAMS | FOREIGN)
    tuner_file.merge_into(folder / "tuner.json", {DeviceKey("Chip", "7"): {"key": {"local": (8, 4), "n": 2}}})
    printed = command("cache")
    for part in ("programs: 1, 1 KiB", "PoCL's programs: 2 KiB", "Chip, driver 7", "key  local=8x4 n=2"):
        assert part in printed


def test_show_leaves_a_corrupt_file_alone(command, folder):
    fill(folder, ["tuner.json"])
    assert "cannot read the tuner file" in command("cache")
    assert [path.name for path in folder.iterdir()] == ["tuner.json"]

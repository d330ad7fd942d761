"""Runs a user's script in this process, as `python script.py` would."""

import runpy
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

import clarray as ca


def run(path: str, args: Sequence[str]) -> int:
    """The script's exit status. Its errors are printed, not raised."""
    argv, search_path = sys.argv, sys.path.copy()
    sys.argv = [path, *args]
    sys.path.insert(0, str(Path(path).resolve().parent))
    try:
        names = runpy.run_path(path, run_name="__main__")
        ca.synchronize()  # while the script's arrays are still held
        del names
    except SystemExit as stop:
        ca.synchronize()
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        sys.argv, sys.path[:] = argv, search_path
    return 0

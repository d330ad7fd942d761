"""The `clarray` command. Each subcommand is a module with a `run` that returns the exit status."""

import argparse
import os
import sys
from collections.abc import Sequence

import clarray as ca
from clarray.cli import cache, devices, doctor, run, tune
from clarray.cli.bench import command as bench
from clarray.spec.tuning import LEVELS


def main(argv: Sequence[str] | None = None) -> int:
    command = None
    try:
        try:
            arguments = vars(_parser().parse_args(argv))
            command = arguments.pop("run")
            return command(**arguments)
        finally:
            if command is not run.run and sys.stdout:  # a script's output ends as it does under Python
                sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits
        return 141  # a shell's status for SIGPIPE
    except (ca.DeviceError, ca.OutOfMemoryError, OSError, ValueError) as error:  # ValueError: a bad setting
        print(f"clarray: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        if command is run.run:  # a script ends as it does under Python
            raise
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="clarray",
        description="NumPy on any OpenCL device.",
        epilog="CLARRAY_DEVICE, an index or a part of a name, chooses the device.",
    )
    parser.add_argument("--version", action="version", version=f"clarray {ca.__version__}")
    commands = parser.add_subparsers(title="commands", required=True)

    commands.add_parser("devices", help="list the devices and their abilities").set_defaults(run=devices.run)
    commands.add_parser("doctor", help="test the device, or say how to get one").set_defaults(run=doctor.run)
    commands.add_parser("bench", help="time the device beside NumPy, in a minute").set_defaults(run=bench.run)

    running = commands.add_parser(
        "run",
        help="run a NumPy or CuPy script on the device",
        usage="clarray run [options] (script | -m module | -c code) [args ...]",
    )
    running.add_argument("--profile", action="store_true", help="end with what ran where, and what was moved")
    running.add_argument("--cupy", action="store_true", help="serve CuPy to libraries, and leave NumPy alone")
    running.add_argument("--float32", action="store_true", help="narrow large float64 arrays, for speed")
    running.add_argument("--device-random", action="store_true", help="draw seeded numbers on the device too")
    running.add_argument(
        "-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as python -m does"
    )
    running.add_argument("-c", dest="code", nargs=argparse.REMAINDER, help="run a string, as python -c does")
    running.add_argument("command", nargs=argparse.REMAINDER, metavar="script", help="and its arguments")
    running.set_defaults(run=run.run)

    tuning = commands.add_parser("tune", help="find and store the fastest kernel parameters")
    tuning.add_argument("--level", choices=LEVELS, default="normal", help="how widely to search (normal)")
    tuning.add_argument("--output", metavar="FILE", help="also save the entries in this file")
    tuning.add_argument("script", nargs="?", help="tune what this script launches, not the standard kernels")
    tuning.add_argument("args", nargs=argparse.REMAINDER, default=[], help="the script's arguments")
    tuning.set_defaults(run=tune.run)

    caching = commands.add_parser("cache", help="show or clear the compiled programs and tuned parameters")
    caching.set_defaults(run=cache.show)
    actions = caching.add_subparsers(title="actions")
    actions.add_parser("show", help="show what is stored (the default)")
    clearing = actions.add_parser("clear", help="delete what is stored")
    clearing.add_argument("part", nargs="?", choices=("all", "programs", "tuner"), default="all")
    clearing.set_defaults(run=cache.clear)
    return parser

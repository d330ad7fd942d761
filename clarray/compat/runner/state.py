"""What the parts of the runner know about this process."""

import weakref
from dataclasses import dataclass
from pathlib import Path
from types import CodeType

#: An array of fewer elements is not worth a trip to the device.
LARGE = 1 << 16


@dataclass(frozen=True)
class Settings:
    """What the command was asked for. A spawned child gets the same."""

    #: The modules in and below these are the script's.
    roots: tuple[Path, ...] = ()
    #: The script's own file, which may lie elsewhere.
    main_file: str = ""
    float32: bool = False
    device_random: bool = False
    #: It is a CuPy program, whose files get no hooks.
    cupy: bool = False


settings = Settings()
#: False in a CuPy program, a forked child, and a library's worker that was only sent some functions.
has_device = False
#: The device has no float64 and the script has not given it up, so doubles stay in NumPy.
keeps_doubles = False
#: The size of the device's largest buffer. A larger array stays in NumPy.
most_bytes = 0
#: Until the first one is made, most hooks have nothing to do.
has_proxies = False
#: The operations on a few elements since the last large one.
tiny_steps = 0
#: The code that has hooks, by its identity. A file's name would not do: many share "<string>".
codes: dict[int, weakref.ref[CodeType]] = {}
#: The names of its modules.
modules = {"__main__", "__mp_main__"}
#: Until the first loan, no array needs to be asked whether it is lent.
has_loans = False

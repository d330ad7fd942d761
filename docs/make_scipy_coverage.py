"""Writes scipy-coverage.md: where each public name of the installed SciPy's modules runs."""

import importlib
from pathlib import Path
from types import ModuleType

import scipy

from clarray.interop.scipy_names import MODULES, HostCallable
from docs.make_coverage import paragraph

STANDINGS = ("On the device", "Through the host", "SciPy's own")
PAGE = Path(__file__).with_name("scipy-coverage.md")


def standing(module: str, name: str) -> str:
    ours = importlib.import_module(f"clarray.scipy.{module}")
    if name in ours.__all__:
        return STANDINGS[0]
    found = getattr(ours, name)
    return STANDINGS[1] if isinstance(found, HostCallable) and not found._is_design else STANDINGS[2]


def page() -> str:
    rows, sections = [f"| module | {' | '.join(STANDINGS)} |", "|---|---|---|---|"], []
    for module in MODULES:
        theirs = importlib.import_module(f"scipy.{module}")
        groups: dict[str, list[str]] = {title: [] for title in STANDINGS}
        for name in sorted(set(theirs.__all__)):
            if not (name.startswith("_") or isinstance(getattr(theirs, name), ModuleType)):
                groups[standing(module, name)].append(name)
        counts = " | ".join(str(len(names)) for names in groups.values())
        rows.append(f"| [`{module}`](#{module.replace('.', '')}) | {counts} |")
        sections += [f"## {module}", *(paragraph(*group) for group in groups.items() if group[1])]
    introduction = (
        f"SciPy {scipy.__version__}'s public names. `python -m docs.make_scipy_coverage` writes this page.\n"
        "[scipy.md](scipy.md#where-a-name-runs) explains the three kinds."
    )
    return "\n\n".join(["# Coverage of SciPy", introduction, "\n".join(rows), *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())

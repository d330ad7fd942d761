"""Compiles each module that has a `.pxd` beside it. Where that fails, the same files run uncompiled."""

import json
import os
import sys
import tempfile
import zlib
from pathlib import Path

from setuptools import Extension, find_namespace_packages, setup
from setuptools.command.build_ext import build_ext

SOURCES = sorted(path.with_suffix(".py") for path in Path("clarray").rglob("*.pxd"))
DIRECTIVES = {"language_level": 3, "annotation_typing": False, "initializedcheck": False}


class Build(build_ext):
    def run(self) -> None:
        if not self.editable_mode or self._recorded() != manifest():
            self._manifest().unlink(missing_ok=True)
            self.parallel = os.cpu_count()
            try:
                super().run()
            except Exception as error:  # no compiler, no headers, or another Python than CPython
                print(f"clarray will run uncompiled: {error}", file=sys.stderr)
                self.extensions = []
                return
            # It comes last, since the modules work only all together.
            self._manifest().write_text(manifest())

    def build_extensions(self) -> None:
        from Cython.Build import cythonize

        self._try_compiler()  # first, since Cython takes half a minute or more
        # Each keeps its own name inside, but lies apart, so that Python does not find it by itself.
        modules = [Extension(".".join(path.with_suffix("").parts), [str(path)]) for path in SOURCES]
        # Cython does not notice when a `.pxd` that a module imports has changed.
        translated = cythonize(
            modules, force=True, build_dir=self.build_temp, compiler_directives=DIRECTIVES, quiet=True
        )
        for extension, module in zip(self.extensions, translated, strict=True):
            extension.sources = module.sources
            if self.compiler.compiler_type == "unix":  # more would only make the build longer
                extension.extra_compile_args = ["-O2", "-g0", "-w", *["-fno-plt"] * (sys.platform == "linux")]
        super().build_extensions()

    def _try_compiler(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text("#include <Python.h>\n")
            self.compiler.compile([str(source)], output_dir=folder)

    def _manifest(self) -> Path:
        return Path(self.get_ext_fullpath(self.extensions[0].name)).with_name(
            f"{sys.implementation.cache_tag}.json"
        )

    def _recorded(self) -> str:
        return self._manifest().read_text() if self._manifest().exists() else ""


def manifest() -> str:
    """By module, a checksum of what it was compiled from."""
    return json.dumps(
        {
            ".".join(path.with_suffix("").parts): zlib.crc32(
                path.read_bytes() + path.with_suffix(".pxd").read_bytes()
            )
            for path in SOURCES
        }
    )


setup(
    # Beside extensions, setuptools finds no packages by itself.
    packages=["clarray.kernels", *find_namespace_packages(include=["clarray", "clarray.*"])],
    ext_modules=[Extension(f"clarray.compiled.{path.stem}", [], optional=False) for path in SOURCES],
    cmdclass={"build_ext": Build},
)

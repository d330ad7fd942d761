"""`%load_ext clarray`. Work is deferred, so cells and the timing magics have to wait for it."""

import ast
import functools
import importlib
from collections.abc import Callable
from typing import Any

from clarray.compat.serving import serve_cupy
from clarray.engine.tape import recorder
from clarray.routines.support.execution import synchronize

_PREFIX = "_clarray_"
_IMPORT = f"from {__name__} import start as {_PREFIX}start, waiting as {_PREFIX}waiting"
#: These follow the setup of `%timeit`, in IPython's `def inner(_it, _timer)`.
_AFTER_SETUP = f"{_IMPORT}; _timer = {_PREFIX}waiting(_timer); {_PREFIX}is_used = True"
#: A statement that leaves the device alone pays for this only in its first round.
_AFTER_ROUND = f"if {_PREFIX}is_used: {_PREFIX}is_used = {_PREFIX}start()"

Rewrite = Callable[[ast.Module], None]


def load_ipython_extension(shell: Any) -> None:
    serve_cupy()
    unload_ipython_extension(shell)
    shell.events.register("post_run_cell", _end_cell)
    for magics in shell.magics_manager.magics.values():
        magics["time"] = _rewriting(shell, "time", _wait_at_end)
        magics["timeit"] = _rewriting(shell, "timeit", _wait_in_timer, _start_each_round)


def unload_ipython_extension(shell: Any) -> None:
    """CuPy stays served, since libraries hold its modules."""
    if _end_cell in shell.events.callbacks["post_run_cell"]:
        shell.events.unregister("post_run_cell", _end_cell)
        for magics in shell.magics_manager.magics.values():
            for name in ("time", "timeit"):
                magics[name] = getattr(magics[name], "original", magics[name])


def _end_cell(result: Any) -> None:
    if isinstance(result.error_in_exec, KeyboardInterrupt):  # the user has asked not to wait
        return
    try:
        synchronize()
    except (Exception, KeyboardInterrupt) as error:  # it is the cell's error, not that of a callback
        if result.success:
            result.error_in_exec = error
            importlib.import_module("IPython").get_ipython().showtraceback(exception_only=True)


def _rewriting(shell: Any, name: str, *rewrites: Rewrite) -> Any:
    """A magic whose pieces of code each go through one of `rewrites`, in the order of their parsing."""
    magic = shell.find_line_magic(name)

    @functools.wraps(magic)
    def timed(*args: Any, **options: Any) -> Any:
        synchronize()  # earlier work is not to be counted
        shell.ast_transformers.append(transformer := _Transformer(list(rewrites)))
        try:
            return magic(*args, **options)
        finally:
            shell.ast_transformers.remove(transformer)

    vars(timed)["original"] = magic
    return timed


class _Transformer:
    def __init__(self, rewrites: list[Rewrite]) -> None:
        self._rewrites = rewrites

    def visit(self, tree: ast.Module) -> ast.Module:
        if self._rewrites:  # further trees are those of magics inside the timed code
            self._rewrites.pop(0)(tree)
        return tree


def _parsed(code: str, beside: ast.AST | None) -> list[ast.stmt]:
    """Statements that a traceback shows at the user's last line."""
    statements = ast.parse(code).body
    for statement in statements if beside else ():
        for node in ast.walk(statement):
            ast.copy_location(node, beside)  # type: ignore[arg-type]
    return statements


def _wait_at_end(tree: ast.Module) -> None:
    """`%time` runs in the user's namespace, so this binds no name. The last expression stays its value."""
    if not tree.body:
        return
    (wait,) = _parsed(
        f"__import__('importlib').import_module('{__name__}').finished()", last := tree.body[-1]
    )
    if isinstance(last, ast.Expr):
        tree.body.pop()
        wait.value.args.append(last.value)  # type: ignore[attr-defined]
    tree.body.append(wait)


def _wait_in_timer(setup: ast.Module) -> None:
    setup.body += _parsed(_AFTER_SETUP, None)


def _start_each_round(tree: ast.Module) -> None:
    """Or the rounds would fuse, and one that overwrites another's result would spare its work."""
    tree.body += _parsed(_AFTER_ROUND, tree.body[-1] if tree.body else None)


def finished(result: Any = None) -> Any:
    synchronize()
    return result


def start() -> bool:
    """Start the pending work, and say whether there was any."""
    is_pending = any(tape.entries for tape in recorder._tapes.values())
    recorder.start_all()
    return is_pending


def waiting(clock: Callable[[], float]) -> Callable[[], float]:
    def read() -> float:
        synchronize()
        return clock()

    return read

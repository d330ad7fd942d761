"""Runs a block's threads in lockstep, for kernels in which only some of them reach a barrier.

CUDA lets threads return before `__syncthreads()`, and lets one warp shuffle while the others do something
else. OpenCL wants every work-item at every barrier. So in the functions that have barriers, all threads go
through all branches and loops, and those that would not be there are idle. `idle` is 0 for an active
thread, and otherwise the number of the point at which it resumes.
"""

import contextlib
from collections.abc import Iterator, Sequence

from clarray.custom.cuda.layers.calls import Instance
from clarray.custom.cuda.layers.divergence import LOOPS
from clarray.custom.cuda.layers.statements import Statements
from clarray.custom.cuda.semantics.c_types import BOOL, INT, VOID, Argument, Type
from clarray.custom.cuda.semantics.scopes import Function, Scope
from clarray.custom.cuda.semantics.values import ASSIGNMENT, UNARY, Value
from clarray.custom.cuda.source.syntax import Node
from clarray.custom.cuda.source.tokens import SourceError

_NOTHING = Value("(void)0", VOID, UNARY)
_RETURNED = -1
_VOTE = "__block_any"


class Lockstep(Statements):
    #: The functions with barriers, as `name(`. Empty if the kernel needs no lockstep.
    collective: frozenset[str] = frozenset()

    @property
    def _is_together(self) -> bool:
        """Whether idle threads come to this point."""
        return self.frame.is_lockstep and not self.frame.skip

    def _resume_point(self) -> int:
        return next(self._numbers) + 1

    def body(self, function: Function, scope: Scope) -> list[str]:
        frame = self.frame
        frame.is_lockstep = function.name != _VOTE and bool(function.node["body"].all_words & self.collective)
        if frame.is_lockstep and frame.is_constructor:
            raise SourceError("a barrier or a warp function in a constructor is not supported")
        super().body(function, scope)
        if frame.is_lockstep and frame.returned:
            self.emit(f"return {frame.returned.text};")
        # Where its optimiser follows `idle` across barriers, PoCL loses track of the threads' variables.
        return ["volatile " * self.features.is_cpu + "int idle"] * frame.is_lockstep

    def called(self, instance: Instance, arguments: Sequence[Value], result: Type) -> Value:
        """A call with barriers is taken out of its expression, which only the active threads evaluate."""
        if not instance.is_lockstep:
            return super().called(instance, arguments, result)
        if not self._is_together:
            raise SourceError("a barrier or a warp function in an operator's overload is not supported")
        held = [self.temporary(argument.type) for argument in arguments]
        for copy, argument in zip(held, arguments, strict=True):
            self.emit(f"if (!idle) {copy.text} = {argument.at(ASSIGNMENT)};")
        call = super().called(instance, [*held, Value(f"idle ? {_RETURNED} : 0", INT)], result)
        made = _NOTHING if result == VOID else Value(self.temporary(result).text, result)
        self.emit(f"{call.text};" if result == VOID else f"{made.text} = {call.text};")
        return made

    def built_in(
        self, name: str, given: Sequence[Value], explicit: Sequence[Argument] | None
    ) -> Value | None:
        value = super().built_in(name, given, explicit)
        if value and name == "__barrier" and self._is_together:
            self.emit(f"{value.text};")
            return _NOTHING
        return value

    def expression(self, node: Node, scope: Scope) -> Value:
        if self._is_together:
            is_lazy = node.kind == "binary_expression" and node["operator"].text in ("&&", "||")
            if is_lazy or node.kind in ("conditional_expression", "comma_expression"):
                later = set[str]().union(*(part.all_words for part in node.named[1:]))
                if names := later & self.collective:
                    problem = "needs a statement of its own, not a place after `&&`, `||`, `?` or a comma"
                    raise SourceError(f"`{min(names)[:-1]}` {problem}", node.token)
        return super().expression(node, scope)

    @contextlib.contextmanager
    def _active(self) -> Iterator[None]:
        """What is emitted inside is for the active threads only."""
        frame = self.frame
        frame.skip = label = self.unique("skip")
        with self._braces("if (!idle)"):
            yield
        frame.skip = ""
        if any(f"goto {label};" in line for line in frame.lines):
            self.emit(f"{label}:;")

    def statement(self, node: Node, scope: Scope) -> None:
        if not self._is_together or not node.kind.endswith(("statement", "loop")):
            super().statement(node, scope)
        elif node.kind in ("goto_statement", "labeled_statement") or "goto" in node.all_words:
            raise SourceError("`goto` is not supported where only some threads reach a barrier")
        elif not node.all_words & self.collective:
            with self._active():
                super().statement(node, scope)
        elif node.kind in LOOPS:
            with self._braces(""):
                self._loop(node, Scope(scope))
        elif node.kind == "if_statement" and "constexpr" not in node.words:
            self._branches(node, scope)
        elif node.kind == "expression_statement":
            self._effect(node.named[0], scope)
        elif node.kind in ("compound_statement", "if_statement", "return_statement"):
            super().statement(node, scope)
        else:
            raise SourceError(
                f"a barrier in a `{node.token.text}` is not supported where only some threads reach it"
            )

    def _effect(self, node: Node, scope: Scope) -> None:
        if (value := self.expression(node, scope)) is not _NOTHING:
            self.emit(f"if (!idle) {value.address or value.text};", node.token)

    def _idle_unless(self, condition: Node, point: int, scope: Scope) -> None:
        self.emit(
            f"if (!idle && !{self._condition(condition, scope).at(UNARY)}) idle = {point};", condition.token
        )

    def _branches(self, node: Node, scope: Scope) -> None:
        point = self._resume_point()
        self._idle_unless(node["condition"], point, scope)
        self._emit_compound(node["consequence"], scope)
        if otherwise := node.get("alternative"):
            self.emit(f"idle = idle == {point} ? 0 : idle ? idle : {point};")
            self._emit_compound(otherwise.named[0], scope)
        self.emit(f"if (idle == {point}) idle = 0;")

    def _loop(self, node: Node, scope: Scope) -> None:
        """It runs for as long as any thread does."""
        after, again = self._resume_point(), self._resume_point()
        start, condition, update = (node.get(field) for field in ("initializer", "condition", "update"))
        if start:
            (self.statement if start.kind == "declaration" else self._effect)(start, scope)
        with self._braces("for (;;)"), self.jumping({"break": after, "continue": again}):
            if condition and node.kind != "do_statement":
                self._idle_unless(condition, after, scope)
            vote = self.call(_VOTE, next(scope.lookup(_VOTE)), [Value("!idle", BOOL, UNARY)])
            self.emit(f"if (!{vote.text}) break;")
            self._emit_compound(node["body"], scope)
            self.emit(f"if (idle == {again}) idle = 0;")
            if update:
                self._effect(update, scope)
            if condition and node.kind == "do_statement":
                self._idle_unless(condition, after, scope)
        self.emit(f"if (idle == {after}) idle = 0;")

    def _emit_break(self, node: Node, scope: Scope) -> None:
        word = node.token.text
        if point := next((jumps[word] for jumps in reversed(self.frame.jumps) if word in jumps), None):
            self.emit(f"idle = {point}; goto {self.frame.skip};", node.token)
        else:
            super()._emit_break(node, scope)

    _emit_continue = _emit_break

    def leave(self, value: Value | None, node: Node) -> None:
        frame = self.frame
        if not frame.is_lockstep:
            super().leave(value, node)
            return
        if value and value.type != VOID:
            frame.returned = frame.returned or self.temporary(value.type)
            value = Value(
                f"{frame.returned.text} = {self.convert(value, frame.returned.type).at(ASSIGNMENT)}", VOID
            )
        steps = f"{value.text}; " if value else ""
        steps += f"idle = {_RETURNED};"
        self.emit(f"{steps} goto {frame.skip};" if frame.skip else f"if (!idle) {{ {steps} }}", node.token)

    def define(self, declaration: str, variable: Value, value: Value | None, declarator: Node) -> None:
        if not self._is_together or value is None:
            super().define(declaration, variable, value, declarator)
            return
        start = self.initializer(value, variable.type)
        super().define(declaration, variable, None, declarator)
        with self._active():
            self.store(variable, start)

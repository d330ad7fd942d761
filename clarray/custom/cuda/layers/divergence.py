"""Tells whether some threads of a block may miss a barrier. It goes by names alone, and errs towards yes.

A variable is varying if it may differ between the threads of a block. A function is known as `name(`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clarray.custom.cuda.layers.declarations import signature_in
from clarray.custom.cuda.layers.type_names import STRUCTS, declared_name, plain_name
from clarray.custom.cuda.source.syntax import Node

LOOPS = ("for_statement", "while_statement", "do_statement")
_ANY_LOOP = (*LOOPS, "for_range_loop")
_CONTAINERS = ("declaration_list", "linkage_specification", "namespace_definition", "template_declaration")
_ALWAYS_VARYING = re.compile(r"threadIdx|(get_(local|global)_id|atomic[A-Z_]\w+|atom_\w+)\(")

#: A variable, with the words that its new value depends on.
_Flow = tuple[str, set[str]]


class _Definition(NamedTuple):
    parameters: list[Node]
    body: Node
    is_method: bool


class Functions:
    """The functions that some trees define."""

    def __init__(self, roots: Iterable[Node]) -> None:
        self._definitions: dict[str, list[_Definition]] = defaultdict(list)
        self._words: dict[str, set[str]] = defaultdict(set)
        self._structs: list[Node] = []
        for root in roots:
            self._collect(root, in_struct=False)
        #: Those that have a barrier, themselves or in what they call.
        self.collective = self._callers({"__barrier("})

    def _collect(self, parent: Node, in_struct: bool) -> None:
        for node in parent.named:
            if node.kind == "function_definition" and node.get("body"):
                signature = signature_in(node["declarator"])
                declared = declared_name(signature) or node["declarator"]
                parameters = signature["parameters"].named if signature else []
                is_method = in_struct or declared.kind == "qualified_identifier"
                name = f"{plain_name(declared)}("
                self._definitions[name].append(_Definition(parameters, node["body"], is_method))
                self._words[name] |= node["body"].all_words
            elif node.kind.endswith((*_CONTAINERS, "specifier", "type_definition")):
                if node.kind in STRUCTS and node.token.label and node.get("body"):
                    self._structs.append(node)
                self._collect(node, in_struct or node.kind in STRUCTS)

    def _callers(self, names: set[str]) -> set[str]:
        while more := {name for name, words in self._words.items() if words & names} - names:
            names |= more
        return names

    def may_diverge(self, kernel: str) -> bool:
        """At a barrier of this kernel's. Those of a warp always do."""
        reached = [f"{kernel}("]
        for name in reached:
            reached += self._words[name] & self.collective - set(reached)
        if "__syncwarp(" in reached:
            return True
        users = [
            (name, each) for name in reached for each in self._definitions[name] if each.body.token.label
        ]
        sources = self._sources()
        varying = {name: set(sources) for name in reached}
        settled = 0
        while (count := sum(map(len, varying.values()))) > settled:
            settled = count
            for name, definition in users:
                self._propagate(definition, varying[name], varying)
        return any(self._diverges(each.body, varying[name], set()) for name, each in users)

    def _sources(self) -> set[str]:
        """The words that vary everywhere: a thread's index, atomics, and functions and structs with those."""
        words = set[str]().union(*self._words.values(), *(each.all_words for each in self._structs))
        sources = self._callers({"threadIdx", *filter(_ALWAYS_VARYING.fullmatch, words)})
        structs = (each.get("name") for each in self._structs if each.all_words & sources)
        return self._callers(sources | {plain_name(name) for name in structs if name})

    def _propagate(self, function: _Definition, own: set[str], varying: dict[str, set[str]]) -> None:
        """Add a function's varying variables to `own`, and its callees' parameters to theirs."""
        if function.is_method:  # its object may be any
            fields = (node for struct in self._structs for node in struct["body"].named)
            own.update(["this"], *(_names(node) for node in fields if node.kind == "field_declaration"))
        nodes = list(_descendants(function.body))
        shared = {name for node in nodes if "__shared__" in node.words for name in _names(node)}
        defaults = [(name, each.all_words) for each in function.parameters for name in _names(each)]
        flows = [*defaults, *self._flows(function.body)]
        while more := {target for target, sources in flows if sources & own} - own - shared:
            own |= more
        for call in (node for node in nodes if node.kind == "call_expression"):
            for parameter, argument in self._bindings(call):
                if _callee(call) in varying and argument.all_words & own:
                    varying[_callee(call)].update(_names(parameter))

    def _bindings(self, call: Node) -> Iterator[tuple[Node, Node]]:
        """Each parameter with its argument, for every overload."""
        for each in self._definitions.get(_callee(call), ()):
            yield from zip(each.parameters, call["arguments"].named, strict=False)

    def _flows(self, body: Node) -> Iterator[_Flow]:
        stack = [(body, set[str]())]
        while stack:
            node, control = stack.pop()
            yield from _declared_flows(node)
            for target in self._written(node):
                yield _root(target), node.all_words | control
            if node.kind == "pointer_expression" and node.token.text == "&":  # any code may write to it
                yield _root(node), {"threadIdx"}
            if condition := node.get("condition"):
                control = control | condition.all_words
            if node.kind in _ANY_LOOP:
                control = control | _exit_conditions(node["body"])
            stack += [(child, control) for child in node.named]

    def _written(self, node: Node) -> Iterator[Node]:
        """The operands that an expression may write to."""
        if node.kind in ("assignment_expression", "update_expression"):
            yield node.get("left") or node["argument"]
        elif node.kind == "call_expression":
            yield from (argument for parameter, argument in self._bindings(node) if _is_alias(parameter))
            if node["function"].kind == "field_expression":
                yield node["function"]

    def _diverges(self, node: Node, varying: set[str], ahead: set[str]) -> bool:
        """`ahead` has the kinds of jump that would pass a barrier from here."""
        has_barrier = bool(node.all_words & self.collective)
        if node.kind in _ANY_LOOP:
            jumps = {"break", "continue"}
            ahead = ahead | jumps | {"return", "goto"} if has_barrier else ahead - jumps
        condition = node.get("condition")
        if condition and condition.all_words & varying and (has_barrier or node.all_words & ahead):
            return True
        for child in reversed(node.named):
            is_statement = child.kind.endswith(("statement", "loop", "else_clause"))
            if is_statement and self._diverges(child, varying, ahead):
                return True
            if child.all_words & self.collective:
                ahead = ahead | {"return", "goto"}
        return False


def _descendants(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named)


def _names(declaration: Node) -> list[str]:
    return [name.text for name in map(declared_name, declaration.all("declarator")) if name]


def _root(expression: Node) -> str:
    """The variable of which an lvalue is a part, or through which it is reached."""
    return next((node.text for node in _descendants(expression) if node.kind == "identifier"), "")


def _callee(call: Node) -> str:
    return f"{plain_name(call['function'].get('field') or call['function'])}("


def _is_alias(declaration: Node) -> bool:
    """Whether it declares a pointer or a reference that can be written through."""
    parts = (each.get("declarator") if each.get("value") else each for each in declaration.all("declarator"))
    is_indirect = any(part and part.all_words & {"*", "&", "["} for part in parts)
    return is_indirect and "const" not in declaration.words


def _declared_flows(node: Node) -> Iterator[_Flow]:
    if node.kind not in ("declaration", "for_range_loop"):
        return
    for declarator in node.all("declarator"):
        if (name := declared_name(declarator)) is None:
            continue
        yield name.text, node["type"].all_words
        if value := declarator.get("value") or node.get("right"):
            yield name.text, value.all_words
            if _is_alias(node) and value.kind != "initializer_list":
                yield _root(value), {name.text}


def _exit_conditions(node: Node) -> set[str]:
    """The words that decide whether a loop's body is left by `break` or `continue`."""
    if node.kind in _ANY_LOOP or not node.all_words & {"break", "continue"}:
        return set()
    own = condition.all_words if (condition := node.get("condition")) else set()
    return own.union(*map(_exit_conditions, node.named))

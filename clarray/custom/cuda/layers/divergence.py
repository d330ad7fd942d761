"""Tells whether some threads of a block may miss a barrier. It goes by names alone, and errs towards yes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from clarray.custom.cuda.layers.declarations import signature_in
from clarray.custom.cuda.layers.type_names import declared_name, plain_name
from clarray.custom.cuda.source.syntax import Node

LOOPS = ("for_statement", "while_statement", "do_statement")
_CONTAINERS = ("declaration_list", "linkage_specification", "namespace_definition", "template_declaration")


class Functions:
    """The bodies of the functions in some trees, by `name(`."""

    def __init__(self, roots: Iterable[Node]) -> None:
        self._bodies: dict[str, list[Node]] = defaultdict(list)
        self._words: dict[str, set[str]] = defaultdict(set)
        for node in (node for root in roots for node in _definitions(root)):
            name = plain_name(declared_name(signature_in(node["declarator"])) or node["declarator"]) + "("
            self._bodies[name].append(node["body"])
            self._words[name] |= node["body"].all_words
        #: Those that have a barrier, themselves or in what they call.
        self.collective = self._callers({"__barrier("})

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
        per_thread = self._callers({"threadIdx", "atomicAdd(", "atomicCAS(", "atomicExch(", "atomicInc("})
        bodies = [body for name in reached for body in self._bodies[name] if body.token.label]
        return any(self._diverges(body, _varying(body, set(per_thread)), set()) for body in bodies)

    def _diverges(self, node: Node, varying: set[str], ahead: set[str]) -> bool:
        """`ahead` has the kinds of jump that would pass a barrier from here."""
        has_barrier = bool(node.all_words & self.collective)
        if node.kind in LOOPS:
            ahead = (
                ahead | {"return", "goto", "break", "continue"}
                if has_barrier
                else ahead - {"break", "continue"}
            )
        condition = node.get("condition")
        if condition and condition.all_words & varying and (has_barrier or node.all_words & ahead):
            return True
        for child in reversed(node.named):
            if child.kind.endswith(("statement", "else_clause")) and self._diverges(child, varying, ahead):
                return True
            if child.all_words & self.collective:
                ahead = ahead | {"return", "goto"}
        return False


def _definitions(node: Node) -> Iterator[Node]:
    for child in node.named:
        if child.kind == "function_definition":
            yield from [child] if child.get("body") else ()
        elif child.kind.endswith((*_CONTAINERS, "specifier", "type_definition")):
            yield from _definitions(child)


def _varying(body: Node, names: set[str]) -> set[str]:
    """Add to `names` the variables that may differ between threads."""
    flows = list(_flows(body))
    shared = {
        name.text
        for node in _descendants(body)
        if node.kind == "declaration" and "__shared__" in node.words
        for name in map(declared_name, node.all("declarator"))
        if name
    }
    while more := {target for target, sources in flows if sources & names} - names - shared:
        names |= more
    return names


def _descendants(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += node.named


def _flows(body: Node) -> Iterator[tuple[str, set[str]]]:
    """Each variable that is assigned, with the words that its new value depends on."""
    stack = [(body, set[str]())]
    while stack:
        node, control = stack.pop()
        if node.kind == "init_declarator" and (name := declared_name(node)):
            yield name.text, node["value"].all_words
        elif node.kind in ("assignment_expression", "update_expression"):
            target = node.get("left") or node["argument"]
            yield target.token.text, node.all_words | control
        elif node.kind == "call_expression":
            addresses = (each for each in node["arguments"].named if each.token.text == "&")
            yield from ((each["argument"].text, node.all_words) for each in addresses if each.get("argument"))
        if condition := node.get("condition"):
            control = control | condition.all_words
        stack += [(child, control) for child in node.named]

"""Syntax trees, from tree-sitter's grammar of CUDA C++."""

import bisect
import functools
import itertools
from collections.abc import Iterator
from typing import Any

from clarray.custom.cuda.source import hints
from clarray.custom.cuda.source.hints import Names
from clarray.custom.cuda.source.tokens import SourceError, Token


class Node:
    """A node of tree-sitter's, over our tokens. `kind` and the names of fields are the grammar's."""

    def __init__(self, node: Any, tree: "Tree", field: str | None = None) -> None:
        self._node, self._tree, self.field = node, tree, field
        self.kind: str = node.type
        self.is_named: bool = node.is_named

    @functools.cached_property
    def children(self) -> list["Node"]:
        node = self._node
        return [
            Node(child, self._tree, node.field_name_for_child(n)) for n, child in enumerate(node.children)
        ]

    @functools.cached_property
    def named(self) -> list["Node"]:
        """The children other than punctuation, keywords and hints."""
        return [child for child in self.children if child.is_named and (child.children or child.token.text)]

    @functools.cached_property
    def token(self) -> Token:
        """The first."""
        return self._tree.tokens[self._tree.index(self._node.start_byte)]

    @property
    def span(self) -> slice:
        return slice(self._tree.index(self._node.start_byte), self._tree.index(self._node.end_byte - 1) + 1)

    @functools.cached_property
    def alignment(self) -> "Node | None":
        """What an attribute asks for: before any braces, or right after the node if that is a struct."""
        tokens, span = self._tree.tokens, self.span
        end = next((at + 1 for at in range(span.start, span.stop) if tokens[at].text == "{"), span.stop)
        for token in (*tokens[span.start : end], *[tokens[span.stop]] * self.kind.endswith("specifier")):
            if token.alignment:
                return parse_expression(
                    [token._replace(text=text, alignment=()) for text in token.alignment], self._tree.names
                )
        return None

    @functools.cached_property
    def text(self) -> str:
        return " ".join(token.text for token in self._tree.tokens[self.span] if token.text)

    @functools.cached_property
    def all_words(self) -> set[str]:
        """Its tokens, except the names of fields. A name that may be called is there as `name(` too."""
        texts = [token.text for token in self._tree.tokens[self.span]]
        shown = self._tree.shown[self.span]
        calls = {f"{name}(" for name, after in zip(texts, shown[1:], strict=False) if after in ("(", "<")}
        return calls | {
            text for before, text in itertools.pairwise(["", *texts]) if before not in (".", "->")
        }

    @functools.cached_property
    def words(self) -> set[str]:
        """The qualifiers and other keywords among the children."""
        return {
            child.token.text
            for child in self.children
            if not child.is_named
            or child.kind.endswith(("qualifier", "class_specifier", "function_specifier"))
        }

    def get(self, field: str) -> "Node | None":
        return next((child for child in self.children if child.field == field), None)

    def __getitem__(self, field: str) -> "Node":
        if (child := self.get(field)) is None:
            raise unsupported(self)
        return child

    def all(self, field: str) -> list["Node"]:
        return [child for child in self.children if child.field == field]

    def first(self, kind: str) -> "Node | None":
        return next((child for child in self.children if child.kind == kind), None)


class Tree:
    def __init__(self, tokens: list[Token], known: Names) -> None:
        hinted = hints.Hints(hints.without_attributes(tokens), known)
        self.names, self.tokens = hinted.names, [*(token for token, _ in hinted.shown), Token("")]
        self.shown = [text for _, text in hinted.shown]
        # The grammar has the brackets of `operator()` and `operator[]` as one token.
        texts = [text.encode() + b" " * (text not in ("(", "[")) for text in self.shown]
        self._starts = [0, *itertools.accumulate(map(len, texts))]
        root = _new_parser().parse(b"".join(texts)).root_node
        if root.has_error:
            raise self._syntax_error(root)
        self.root = Node(root, self)

    def index(self, byte: int) -> int:
        return max(0, bisect.bisect_right(self._starts, byte) - 1)

    def _syntax_error(self, root: Any) -> SourceError:
        *_, node = _path_to_error(root)
        at = self.index(node.start_byte - node.is_missing)
        if node.is_error and node.child_count > 8:  # the parser gave up on it all, at its end
            at = self.index(node.end_byte - 1)
        users = (token for token in (*self.tokens[at::-1], *self.tokens[at:]) if token.label and token.text)
        token = next(users, self.tokens[at])
        problem = f"`{node.type}` is missing after" if node.is_missing else "cannot read the code near"
        return SourceError(f"syntax error: {problem} `{token.text}`", token)


def _path_to_error(node: Any) -> Iterator[Any]:
    while node is not None:
        yield node
        node = next((child for child in node.children if child.has_error), None)


def _new_parser() -> Any:
    import tree_sitter  # only programs with kernels of their own pay for these
    import tree_sitter_cuda

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_cuda.language()))


def parse_expression(tokens: list[Token], known: Names) -> Node:
    before, after = ([Token(text) for text in texts] for texts in (("int", "_", "=", "("), (")", ";")))
    return Tree([*before, *tokens, *after], known).root.named[0]["declarator"]["value"]


_CONSTRUCTS = {
    "gnu_asm_expression": "inline assembly",
    "lambda_expression": "a lambda",
    "new_expression": "`new`",
    "delete_expression": "`delete`",
    "destructor_name": "a destructor",
    "variadic_type_parameter_declaration": "a variadic template",
    "variadic_parameter_declaration": "a variadic template",
    "template_template_parameter_declaration": "a template as a template's parameter",
    "bitfield_clause": "a bit field",
    "function_declarator": "a pointer to a function",
    "abstract_function_declarator": "a pointer to a function",
}


def unsupported(node: Node) -> SourceError:
    construct = _CONSTRUCTS.get(node.kind) or f"the {node.kind.replace('_', ' ')} `{node.text[:40]}`"
    return SourceError(f"{construct} is not supported", node.token)

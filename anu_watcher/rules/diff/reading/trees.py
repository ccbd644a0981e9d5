"""Reads statements from a tree-sitter syntax tree. Only those that are looked at are ever taken apart."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from importlib import import_module
from weakref import WeakSet

import tree_sitter
from tree_sitter import Node

from anu_watcher.rules.diff.reading.languages import Language
from anu_watcher.rules.diff.reading.statements import MAX_DEPTH, Statement

# The grammars' names for a node whose children are statements, and for one that is itself nested in a statement.
_BLOCKS = frozenset(
    {"block", "statement_block", "statement_list", "body_statement", "block_body", "then", "compound_statement"}
    | {"do_group", "class_body", "constructor_body", "interface_body", "enum_body", "enum_body_declarations"}
    | {"declaration_list", "field_declaration_list", "enum_variant_list", "var_spec_list", "match_block"}
    | {"switch_body", "switch_block"}
)
_CLAUSES = frozenset(
    {"elif_clause", "else_clause", "except_clause", "catch_clause", "finally_clause", "elsif", "else", "when"}
    | {"expression_case", "type_case", "default_case", "communication_case", "case_item"}
    | {"method_elem", "const_spec"}
)
# These have no block: their statements simply follow a keyword.
_OPENING_KEYWORD = {
    "if_statement": "then",
    "elif_clause": "then",
    "else_clause": "else",
    "else": "else",
    "case_item": ")",
    "switch_case": ":",
    "switch_default": ":",
}
_COMMENTS = frozenset({"comment", "line_comment", "block_comment"})
_DECORATORS = frozenset({"attribute_item", "decorator"})
_DIRECTIVE = re.compile(rb"#!/|//go:")

# Common valid syntax that a grammar rejects. The parser sees a plain name in its place.
_AHEAD_OF_GRAMMAR = {
    "go": re.compile(rb"\bnew(?=\((?!\[|map\[|chan |struct|func|interface))"),
    "javascript": re.compile(rb"""(?<=typeof )import\(['"][^'"\n]*['"]\)"""),
    "shell": re.compile(rb"""\$\{\w+:?[-+](?:[^{}'"`\n\\$]|\$\w){1,2000}\}"""),
}


def _within_grammar(language: Language, source: bytes) -> bytes:
    """The source with every byte and line where it was."""
    pattern = _AHEAD_OF_GRAMMAR.get(language.name)
    return pattern.sub(lambda match: b"_" * len(match[0]), source) if pattern else source


@cache
def _grammar(module: str, function: str) -> tree_sitter.Language:
    return tree_sitter.Language(getattr(import_module(module), function)())


class Tree:
    def __init__(self, language: Language, text: str) -> None:
        assert language.grammar
        self.language = language
        # Bytes that are not UTF-8, as in a Latin-1 comment, become escapes that any grammar accepts there.
        self.source = text.encode(errors="backslashreplace") + b"\n"
        parser = tree_sitter.Parser(_grammar(*language.grammar))
        self.root = parser.parse(_within_grammar(language, self.source)).root_node
        self._nested: WeakSet[Statement] = WeakSet()

    def release(self) -> None:
        """Parts each statement from its parent. The collector cannot see how large a tree such a pair keeps alive."""
        for statement in list(self._nested):
            statement.parent = None

    def statements(self) -> list[Statement]:
        return self.group(self.root.named_children, None)

    def group(self, nodes: Iterable[Node], parent: Statement | None) -> list[Statement]:
        """Makes a statement of each node, together with the decorators before it."""
        statements: list[Statement] = []
        together = []
        for node in nodes:
            if self.is_comment(node):
                continue
            together.append(node)
            if node.type not in _DECORATORS:
                statements.append(_TreeStatement(self, together, parent))
                together = []
        if parent:
            self._nested.update(statements)
        return statements

    def is_comment(self, node: Node) -> bool:
        if node.type in _COMMENTS:
            return not _DIRECTIVE.match(self.source, node.start_byte)
        if self.language.name != "python" or node.type != "expression_statement" or node.child_count != 1:
            return False
        value = node.children[0]
        return value.type == "string" and all(part.type != "interpolation" for part in value.children)

    def errors(self) -> list[tuple[int, int]]:
        """The first and last line of each stretch that the grammar rejects."""
        found = []
        pending = [self.root] if self.root.has_error else []
        while pending:
            node = pending.pop()
            flawed = [child for child in node.children if child.has_error]
            if node.is_error or not flawed:
                found.append(_span(node, node))
            else:
                pending += flawed
        return sorted(found)

    def misindented(self, first: int, last: int) -> int | None:
        """A line near these at which Python's indentation is wrong. The grammar forgives that, and Python does not."""
        pending = [self.root]
        while pending:
            node = pending.pop()
            if node.type in ("module", "block") and (line := _out_of_line(node)):
                return line
            for child in node.named_children:
                start, end = _span(child, child)
                if start <= last + 1 and end >= first - 1:
                    pending.append(child)
        return None


def _out_of_line(block: Node) -> int | None:
    statements = [child for child in block.named_children if not child.is_extra]
    if not statements:
        return _span(block, block)[0] if block.type == "block" else None
    column = statements[0].start_point[1] if block.type == "block" else 0
    previous_row = -1
    for statement in statements:
        row, own_column = statement.start_point
        if row > previous_row and own_column != column:
            return row + 1
        previous_row = statement.end_point[0]
    return None


def _span(first: Node, last: Node) -> tuple[int, int]:
    return first.start_point[0] + 1, last.end_point[0] + 1


class _TreeStatement(Statement):
    def __init__(self, tree: Tree, nodes: list[Node], parent: Statement | None) -> None:
        super().__init__(tree.language, parent, _span(nodes[0], nodes[-1]))
        self._tree = tree
        self._nodes = nodes

    @property
    def source(self) -> bytes:
        return self._tree.source[self._nodes[0].start_byte : self._nodes[-1].end_byte]

    @cached_property
    def lines(self) -> list[str]:
        pieces = []
        position = self._nodes[0].start_byte
        for node in self._foreign:
            pieces.append(self._tree.source[position : node.start_byte])
            position = node.end_byte
        pieces.append(self._tree.source[position : self._nodes[-1].end_byte])
        lines = b" ".join(pieces).decode(errors="replace").split("\n")
        return [line.strip() for line in lines if line.strip(" \t,;")]

    @cached_property
    def children(self) -> list[Statement]:
        return self._tree.group(self._foreign, self)

    @cached_property
    def _foreign(self) -> list[Node]:
        """The comments and nested statements within this one, in order."""
        found = []
        pending = list(self._nodes)
        for node in pending:
            for child, is_nested in _parts(node):
                if (is_nested and self.depth < MAX_DEPTH) or child.type in _COMMENTS:
                    found.append(child)
                elif child.child_count:
                    pending.append(child)
        # Rust's attributes are nodes of their own, and a comment may stand between two of them.
        sibling = self._nodes[0]
        while sibling != self._nodes[-1] and sibling.next_named_sibling:
            sibling = sibling.next_named_sibling
            if sibling.type in _COMMENTS:
                found.append(sibling)
        return sorted(found, key=lambda node: node.start_byte)


def _parts(node: Node) -> Iterator[tuple[Node, bool]]:
    """Each named child, and whether it is a statement of its own."""
    is_body = node.type in _BLOCKS
    keyword = _OPENING_KEYWORD.get(node.type)
    for child in node.children:
        if child.is_named:
            yield child, (is_body and child.type not in _BLOCKS) or child.type in _CLAUSES
        elif child.type == keyword:
            is_body = True
